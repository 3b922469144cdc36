/* A separator holds if it gives the header and the rows one width. Two that hold must agree. */
#include "steps.h"

enum { SAMPLE_ROWS = 1000, SAMPLE_BYTES = 1 << 20, LEAST_SAMPLE_ROWS = 8 };

typedef struct reading {
    char separator;
    const char *name;
    int rows; /* of the table's width, with the header */
    bool headed, holds, splits, words, ruled_out;
    uint64_t digest;    /* of the values and their places */
    witness first, odd; /* `odd` is a row that would be spelled otherwise if it were two numbers */
} reading;

static bool is_odd(span text) {
    for (const char *c = text.begin; c + 2 < text.end; c++)
        if ((*c == ',' || *c == ' ') && c[1] == '0' && is_digit(c[2]))
            return true;
    return span_has_any(text, " ") && span_has_any(text, ",");
}

static void add_row(reading *tried, const row *r) {
    for (const cell *c = r->cells; c < r->cells + row_used_width(r); c++) {
        uint64_t bits;
        memcpy(&bits, &c->value, sizeof bits);
        if (c->kind != CELL_WORD)
            tried->digest = (tried->digest + (bits ^ bits >> 32) + 1) * 0x9E3779B97F4A7C15;
        /* The blanks in "1, 2" are padding, and a label with a tab is written in quotes. */
        else if (!c->quoted && row_has_values(r))
            tried->ruled_out |= tried->separator != ' ' ? span_has_any(c->text, "\t")
                                                        : strchr(",;|", *c->text.begin) ||
                                                              strchr(",;|", c->text.end[-1]);
    }
    tried->splits |= r->width > 1;
    tried->words |= r->counts[CELL_WORD] > 0;
    if (!tried->odd.line && r->width == 1 && is_odd(r->cells[0].text))
        tried->odd = (witness){r->line, r->text};
}

static reading try_separator(cursor at, char separator, const char *name) {
    at.separator = separator;
    layout top = layout_find(at);
    const row *first = &top.first;
    reading tried = {separator, name, .first = {first->line, first->text}};
    tried.holds = first->width && top.kind != HEADER_MISFIT;
    /* A title has commas and blanks too, so above an empty line they prove nothing. */
    tried.headed =
        tried.holds && top.kind == HEADER_NAMES && !(top.set_off && strchr(", \n", separator));
    span names = {top.header.text.begin, top.data.rest.begin};
    if (separator == SEPARATOR_NONE && top.kind == HEADER_NAMES)
        tried.holds &= !is_digit(*names.begin) &&
                       !span_has_any(names, at.options->decimal == ',' ? "\t;|" : "\t;|,");
    tried.rows = tried.headed;
    bool quotes = false;
    row r = {0};
    while (row_next(&top.data, &r)) {
        bool fits = row_fits(&r, first);
        tried.holds &= fits;
        tried.rows += fits && (tried.headed || row_has_values(&r));
        quotes |= separator == at.options->decimal && span_has_any(r.text, "\"");
        add_row(&tried, &r);
    }
    tried.ruled_out |= separator == at.options->decimal && !quotes;
    if (tried.ruled_out) { /* It serves only if nothing else finds a number. */
        tried.rows = tried.rows > 0;
        tried.headed = tried.holds = false;
    }
    row_free(&r);
    layout_free(&top);
    return tried;
}

/* Rows come first, or a separator could hold by taking a ragged table for the title of its last
 * line. Of those that fail, the nearest gives the most useful message. */
static int merit(const reading *r) {
    return r->splits ? 1 + r->rows * 4 + r->headed * 2 + r->holds : 0;
}

static cursor sample_of(cursor at) {
    cursor end = at;
    row r = {0};
    end.separator = SEPARATOR_NONE;
    for (int rows = 1; rows <= SAMPLE_ROWS && row_next(&end, &r); rows++)
        if (rows >= LEAST_SAMPLE_ROWS && end.rest.begin - at.rest.begin > SAMPLE_BYTES)
            break;
    at.rest.end = r.width ? end.rest.begin : at.rest.end;
    row_free(&r);
    return at;
}

bool separator_choose(cursor *at) {
    static const char *const names[] = {"tab", "semicolon", "bar", "comma", "space"};
    cursor sample = sample_of(*at);
    reading whole = try_separator(sample, SEPARATOR_NONE, "none"), best = whole, rival = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        reading next = try_separator(sample, "\t;|, "[i], names[i]);
        bool level =
            next.rows == best.rows && next.holds && best.holds && next.splits && best.splits;
        if (level && next.digest != best.digest) {
            rival = next;
        } else if (merit(&next) > merit(&best)) {
            best = next;
            rival.name = level ? rival.name : NULL;
        }
    }
    /* Each row may be one number, as 1,5 or 1 200 is. That needs a name above it, or an odd row. */
    if (whole.holds && !whole.words && whole.digest != best.digest) {
        bool told = at->options->header || at->options->decimal == ',';
        bool ragged = best.rows < whole.rows - 1;
        if (best.ruled_out || (whole.headed && !best.headed && (told || ragged))) {
            best = whole;
            rival.name = NULL;
        } else if (whole.headed || (best.holds && whole.odd.line)) {
            rival = whole;
        }
    }
    at->separator = best.separator;
    witness doubt = rival.odd.line ? rival.odd : best.first;
    return !rival.name || *at->out_of_memory ||
           FAIL(at->file, doubt.line,
                "\"%s\" is ambiguous, as it can be split in two ways; "
                "pass --separator %s or --separator %s%s",
                SHOWN(doubt.text), rival.name, best.name,
                best.separator == ',' || rival.separator == ',' ? ", or --decimal comma" : "");
}
