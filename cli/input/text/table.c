/* The rows of data, gathered into a matrix. */
#include "progress.h"
#include "steps.h"

enum { CELLS_BETWEEN_PROGRESS = 1 << 18 };

static void keep_first(witness *w, int64_t line, span text) {
    if (!w->line)
        *w = (witness){line, text};
}

static bool refuse_ragged(const table *t, int64_t line, size_t width) {
    const row *first = &t->top->first;
    char separator = t->top->data.separator;
    bool narrow = t->top->kind != HEADER_NAMES && width + first->width == 3;
    return FAIL(t->top->data.file, line,
                "a ragged row: it has %zu cell%s, but line %" PRId64 " has %zu; mend it, or %s",
                width, width == 1 ? "" : "s", first->line, first->width,
                narrow && separator == ',' ? "if the commas are decimal, pass --decimal comma"
                : separator == ' '         ? "if the file is one column, pass --separator none"
                                           : "say where the table starts with --skip-rows");
}

/* A separator at the end of a row adds no column. */
static bool check_width(table *t, const row *r) {
    size_t used = row_used_width(r);
    if (used > t->top->first.width)
        return refuse_ragged(t, r->line, r->width);
    if (used > t->used)
        t->used = used;
    if (r->width < t->narrowest) {
        t->narrowest = r->width;
        t->narrowest_line = r->line;
    }
    return t->narrowest >= t->used || refuse_ragged(t, t->narrowest_line, t->narrowest);
}

static bool refuse_mixed(const layout *top, const column *c) {
    bool at_top = c->word.line == top->first.line && top->kind != HEADER_NAMES;
    return FAIL(top->data.file, c->word.line,
                "\"%s\" in column %zu is not a number, but line %" PRId64 " has %s there; "
                "%sif it marks a gap, pass it to --na; or else pass --drop %zu",
                SHOWN(c->word.text), c->index + 1, c->number.line, SHOWN(c->number.text),
                at_top ? "if this line is a header, pass --header; " : "", c->index + 1);
}

static bool add_row(table *t, const row *r) {
    if (t->height == t->capacity) {
        t->capacity += t->capacity / 2 + 1;
        double *larger = t->capacity > SIZE_MAX / sizeof *larger / t->width
                             ? NULL
                             : realloc(t->values, t->capacity * t->width * sizeof *larger);
        if (!larger)
            return FAIL(t->top->data.file, r->line, "out of memory; a .npy file would be mapped");
        t->values = larger;
    }
    double *value = t->values + t->height++ * t->width;
    for (column *seen = t->columns; seen < t->columns + t->width; seen++) {
        static const cell missing = {.value = NAN};
        const cell *c = seen->index < r->width ? &r->cells[seen->index] : &missing;
        *value++ = c->value;
        if (c->kind == CELL_NUMBER) {
            keep_first(&seen->number, r->line, c->text);
            keep_first(&t->forms[c->form], r->line, c->text);
            if (c->rounded)
                keep_first(&t->rounded, r->line, c->text);
        } else if (c->kind == CELL_WORD) {
            keep_first(&seen->word, r->line, c->text);
        }
        if (seen->word.line && seen->number.line)
            return refuse_mixed(t->top, seen);
    }
    return true;
}

/* Only the last row is left out as a total, so this looks at what follows. */
static bool take_total(table *t, const row *r, cursor below) {
    static const char *const totals[] = {"total", "totals", "total:", "grand total", "sum",
                                         "summe", "gesamt", "totaal", "totale",      NULL};
    for (size_t i = 0; r->counts[CELL_WORD] && t->height && i < r->width; i++) {
        if (r->cells[i].kind == CELL_WORD && span_is_among(r->cells[i].text, totals)) {
            row next = {0};
            bool last = !row_next(&below, &next);
            row_free(&next);
            keep_first(last ? &t->total : &t->inner_total, r->line, r->cells[i].text);
            return last;
        }
    }
    return false;
}

/* Looks among the lines that were passed over, up to `end`, for any that might be data. */
static void watch_skipped(table *t, cursor at, const char *end) {
    row r = {0};
    while (at.rest.begin < end) {
        int64_t line = at.line;
        span text = cursor_take_line(&at);
        if (!row_split(at, text, &r))
            continue;
        if (!row_filled(&r) && r.width > 1 && t->height && end < at.rest.end)
            keep_first(&t->empty_row, line, r.text);
        bool alone = r.width == 1 && row_filled(&r) && t->height && !span_has_any(text, " ");
        if ((alone || r.counts[CELL_NUMBER]) && row_fits(&r, &t->top->first) && !t->comment_rows++)
            t->comment_row = (witness){line, r.text};
    }
    row_free(&r);
}

static bool read_rows(table *t, cursor at) {
    const layout *top = t->top;
    t->height = t->comment_rows = 0;
    t->narrowest = top->first.width;
    t->used = top->kind == HEADER_NAMES ? row_used_width(&top->header) : 0;
    progress_begin("reading");
    row r = {0};
    bool read = true;
    cursor above = at;
    for (size_t cells = 0; read && row_next(&at, &r); cells += r.width, above = at) {
        if (r.line > above.line)
            watch_skipped(t, above, r.text.begin);
        read = take_total(t, &r, at) || (check_width(t, &r) && add_row(t, &r));
        if (cells > CELLS_BETWEEN_PROGRESS) {
            progress_show(1 - (double)span_size(at.rest) / (double)span_size(top->data.rest));
            cells = 0;
        }
    }
    row_free(&r);
    if (r.fault || !read)
        return read && FAIL(at.file, r.line, "%s", r.fault);
    watch_skipped(t, above, at.rest.end);
    return !*at.out_of_memory || FAIL(at.file, 0, "out of memory");
}

static bool is_year(double value) {
    return value >= 1800 && value <= 2200 && value == floor(value);
}

/* Names that are numbers cannot be told from data. They are likely beside a label, as years above
 * other numbers, and as whole numbers above fractions. */
static bool might_be_names(const table *t) {
    size_t numbers = 0, years = 0, wholes = 0, fractions = 0, labels = 0;
    for (size_t i = 0; i < t->width; i++) {
        double value = t->values[i], below = t->values[t->width + i];
        labels += t->columns[i].word.line > 0;
        numbers += !isnan(value);
        wholes += value == floor(value);
        years += is_year(value) && !is_year(below);
        fractions += below > floor(below);
    }
    if (t->top->kind == HEADER_NAMES)
        return years > 1 && years == numbers;
    return labels || (wholes == numbers &&
                      (2 * years > numbers || (numbers > 1 && 2 * fractions >= numbers)));
}

static void note_at(const table *t, witness w, const char *before, const char *after) {
    if (w.line)
        NOTE(t->top->data.file, w.line, "%s\"%s\"%s", before, SHOWN(w.text), after);
}

bool table_read(table *t) {
    const layout *top = t->top;
    cursor at = top->data;
    if (!read_rows(t, at) || !marks_settle(t->forms, &at, &at.thousands) ||
        (at.thousands && !read_rows(t, at)))
        return false;
    if (!at.options->header && !at.options->no_header && t->height > 1 && might_be_names(t))
        note_at(t, (witness){top->first.line, top->first.text}, "read ",
                top->kind == HEADER_NAMES ? " as data; if it is a header too, pass --skip-rows"
                                          : " as data; if it names the columns, pass --header");
    if (t->comment_rows)
        NOTE(at.file, t->comment_row.line,
             "left out as a comment: \"%s\", and %" PRId64 " more like it; "
             "if such lines are rows, pass --no-comments",
             SHOWN(t->comment_row.text), t->comment_rows - 1);
    note_at(t, t->empty_row, "left out ", ", a row of empty cells, and any like it");
    note_at(t, t->inner_total, "read the row ", " as data, as it is not the last");
    note_at(t, t->total, "left out the last row, ", "");
    note_at(t, t->rounded, "float64 cannot hold ", "; it is rounded, as are any like it");
    return true;
}
