/* Which columns are kept, and their names. */
#include "steps.h"

enum { MOST_LABEL_NOTES = 10 };

static bool has_names(const layout *top) {
    return top->kind == HEADER_NAMES || top->kind == HEADER_COMMENT;
}

static cell name_of(const layout *top, size_t index) {
    index -= top->row_names;
    return has_names(top) && index < top->header.width ? top->header.cells[index]
                                                       : (cell){.text = span_of("")};
}

/* A name goes before a number, so that a column called 2020 can be chosen. */
static bool find_column(const layout *top, const cell *wanted, size_t *index) {
    const char *file = top->data.file;
    excerpt shown = span_excerpt(wanted->text);
    size_t width = top->first.width, named = 0;
    for (size_t i = 0; i < width && wanted->kind != CELL_EMPTY; i++)
        if (span_equals(name_of(top, i).text, wanted->text) && !named++)
            *index = i;
    char *end;
    size_t number = strtoul(shown.text, &end, 10);
    bool numbered = !*end && number >= 1 && number <= width;
    if (named == 1 && numbered && *index != number - 1)
        NOTE(file, 0, "took \"%s\" as the name of column %zu", shown.text, *index + 1);
    if (named)
        return named == 1 || FAIL(file, 0, "%zu columns are named \"%s\"; give a number from 1",
                                  named, shown.text);
    *index = number - 1;
    return numbered ||
           FAIL(file, 0, "there is no column \"%s\"; give a number from 1 to %zu, or %s%s",
                shown.text, width,
                has_names(top) ? "a name from: " : "pass --header if the first row has names",
                has_names(top) ? SHOWN(top->header.text) : "");
}

static bool add_column(table *t, size_t index) {
    t->columns[t->width++] = (column){.index = index};
    return true;
}

static bool drop_column(table *t, size_t index) {
    size_t kept = 0;
    for (size_t i = 0; i < t->width; i++)
        if (t->columns[i].index != index)
            t->columns[kept++] = t->columns[i];
    t->width = kept;
    return kept || FAIL(t->top->data.file, 0, "--drop leaves no column; drop fewer");
}

/* A list is a row of CSV, so a name with a comma can be quoted. */
static bool apply(table *t, const repeats *lists, bool (*action)(table *, size_t)) {
    cursor at = t->top->data;
    at.separator = ',';
    row list = {0};
    bool done = true;
    for (int i = 0; done && i < lists->count; i++) {
        span text = span_of(lists->values[i]);
        done = (row_split(at, text, &list) && list.text.end == text.end) ||
               FAIL(at.file, 0, "%s the list \"%s\"; give names or numbers with commas between",
                    *at.out_of_memory ? "out of memory for" : "cannot read", SHOWN(text));
        for (size_t j = 0, index = 0; done && j < list.width; j++)
            done = find_column(t->top, &list.cells[j], &index) && action(t, index);
    }
    row_free(&list);
    return done;
}

bool columns_choose(table *t) {
    const text_options *options = t->top->data.options;
    size_t room = t->top->first.width;
    for (int i = 0; i < options->columns.count; i++)
        room += strlen(options->columns.values[i]);
    if (!(t->columns = calloc(room, sizeof *t->columns)))
        return FAIL(t->top->data.file, 0, "out of memory");
    while (!options->columns.count && t->width < room)
        add_column(t, t->width);
    return apply(t, &options->columns, add_column) && apply(t, &options->drop, drop_column);
}

/* pandas and R number the rows in a first column, which alone has no name. */
static bool has_index(const table *t) {
    const layout *top = t->top;
    bool whole = top->kind == HEADER_NAMES && t->columns[0].index == 0 && t->used > 1 &&
                 name_of(top, 0).kind == CELL_EMPTY && row_filled(&top->header) + 1 == t->used;
    for (size_t i = 0; whole && i < t->height; i++) {
        double value = t->values[i * t->width];
        whole = value >= 0 && value == floor(value);
    }
    return whole;
}

static bool is_left_out(const table *t, const column *c) {
    return c->word.line || (c->index >= t->used && !t->top->data.options->columns.count);
}

bool columns_keep_numbers(table *t) {
    const char *file = t->top->data.file;
    bool asked_for = t->top->data.options->columns.count;
    if (!asked_for && has_index(t))
        t->columns[0].word = t->columns[0].number;
    size_t labels = 0, kept = 0;
    for (const column *c = t->columns; c < t->columns + t->width; c++) {
        if (c->word.line && asked_for)
            return FAIL(file, c->word.line,
                        "column %zu has only labels, as \"%s\"; take it out of --columns",
                        c->index + 1, SHOWN(c->word.text));
        if (c->word.line && labels++ < MOST_LABEL_NOTES)
            NOTE(file, 0, "left out column %zu, which holds labels such as \"%s\"", c->index + 1,
                 SHOWN(c->word.text));
        kept += !is_left_out(t, c);
    }
    if (labels > MOST_LABEL_NOTES)
        NOTE(file, 0, "left out %zu columns of labels in all", labels);
    if (kept + labels < t->width && t->top->kind != HEADER_NAMES)
        NOTE(file, 0, "left out the empty cells that end every row");
    double *to = t->values;
    for (size_t i = 0; kept < t->width && i < t->height; i++)
        for (size_t j = 0; j < t->width; j++)
            if (!is_left_out(t, &t->columns[j]))
                *to++ = t->values[i * t->width + j];
    for (size_t i = 0, j = 0; j < kept; i++)
        if (!is_left_out(t, &t->columns[i]))
            t->columns[j++] = t->columns[i];
    t->width = kept;
    return kept || FAIL(file, 0, "no column of numbers is left; choose with --columns");
}

bool columns_name(const table *t, char **names) {
    const text_options *options = t->top->data.options;
    if (!options->names && !(options->names_if_any && has_names(t->top)))
        return true;
    if (!has_names(t->top))
        return FAIL(t->top->data.file, 0,
                    "--names needs a header with a cell for each column; if the first row is one, "
                    "pass --header");
    size_t size = t->width;
    for (size_t i = 0; i < t->width; i++)
        size += span_size(name_of(t->top, t->columns[i].index).text);
    char *to = *names = malloc(size);
    for (size_t i = 0; to && i < t->width; i++) {
        cell name = name_of(t->top, t->columns[i].index);
        for (const char *c = name.text.begin; c < name.text.end && *c; c++) {
            *to++ = *c;
            c += name.quoted && span_starts_with((span){c, name.text.end}, "\"\"");
        }
        *to++ = '\0';
    }
    return to || FAIL(t->top->data.file, 0, "out of memory");
}
