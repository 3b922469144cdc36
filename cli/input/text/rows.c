#include "rows.h"

#include <math.h>
#include <stdlib.h>

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool separates(char c, char separator) {
    return c == separator || (separator == ' ' && c == '\t');
}

static bool at_line_end(span s) {
    return s.begin == s.end || is_line_end(*s.begin);
}

static void skip_to_line_end(span *s) {
    while (!at_line_end(*s) && *s->begin)
        s->begin++;
}

static void skip_padding(span *s, char separator) {
    while (s->begin < s->end && is_blank(*s->begin) && (*s->begin != separator || separator == ' '))
        s->begin++;
}

static void take_line_end(cursor *at) {
    span_take(&at->rest, "\r");
    span_take(&at->rest, "\n");
    at->line++;
}

span cursor_take_line(cursor *at) {
    span line = {at->rest.begin, at->rest.begin};
    for (; !at_line_end(at->rest); at->rest.begin++)
        line.end++;
    take_line_end(at);
    return line;
}

int64_t last_line_number(span text) {
    int64_t line = 1;
    for (const char *c = text.begin; c < text.end; c++)
        line += *c == '\r' || (*c == '\n' && (c == text.begin || c[-1] != '\r'));
    return line;
}

bool is_spreadsheet_error(span text) {
    static const char *const bare[] = {"N/A", "NV", NULL};
    if (!span_take(&text, "#"))
        return false;
    bool capitals = span_size(text) >= 3 && text.begin[1] >= 'A' && text.begin[1] <= 'Z' &&
                    !memchr(text.begin, ' ', span_size(text));
    return (capitals && (text.end[-1] == '!' || text.end[-1] == '?')) || span_is_among(text, bare);
}

/* A number matches by its value, so that --na -999 takes -999.0 too. */
static bool is_gap(const cursor *at, const cell *c) {
    for (const cell *gap = at->gaps; gap < at->gaps + at->options->na.count; gap++)
        if (span_equals(c->text, gap->text) || c->value == gap->value)
            return true;
    return false;
}

/* Whether a cell that starts with the mark of a comment stands for a value. */
static bool is_marked_value(span s, const cursor *at) {
    span word = {s.begin, s.begin};
    for (; !at_line_end(s) && !separates(*s.begin, at->separator) && span_size(word) < 16;
         s.begin++)
        word.end++;
    /* A spreadsheet shows a number that is too wide for its cell as #####. */
    bool too_wide = span_starts_with(word, "###") && word.end[-1] == '#' && at->separator != ' ' &&
                    !at_line_end(s) && *s.begin == at->separator;
    return too_wide || is_spreadsheet_error(word) || is_gap(at, &(cell){word, .value = NAN});
}

static inline bool starts_comment(span s, const cursor *at, const char *mark) {
    return span_starts_with(s, mark) && at->comments && !is_marked_value(s, at);
}

/* Whether a remark starts here, after a value and a blank. */
static bool starts_remark(span s, span before, const cursor *at) {
    if (span_size(before) == 0 || span_size(before) > 64 || !is_blank(before.end[-1]))
        return false;
    cell value = {.text = before};
    cell_classify(&value, 0);
    return value.kind != CELL_WORD && starts_comment(s, at, "#");
}

/* Takes what is left of a cell, up to a separator, a line end or a NUL. */
static span take_bare(span *s, const cursor *at) {
    char separator = at->separator;
    span text = {s->begin, s->begin};
    for (;; text.end++) {
        /* Digits, letters and points are above the signs that need a closer look. */
        while (text.end < s->end && (unsigned char)*text.end > '#' && *text.end != separator)
            text.end++;
        s->begin = text.end;
        if (at_line_end(*s) || separates(*text.end, separator) || !*text.end)
            break;
        if (*text.end == '#' && starts_remark(*s, text, at)) {
            skip_to_line_end(s);
            break;
        }
    }
    while (text.end > text.begin && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static bool take_quoted(span *s, cursor *at, cell *c) {
    const char *open = s->begin++;
    do {
        const char *quote = memchr(s->begin, '"', span_size(*s));
        if (!quote)
            return false;
        s->begin = quote + 1;
    } while (span_take(s, "\""));
    c->text = (span){open + 1, s->begin - 1};
    int64_t breaks = last_line_number(c->text) - 1;
    at->line += breaks;
    span after = take_bare(s, at);
    if (span_size(after) == 0)
        return true;
    c->text = (span){open, after.end};
    /* Two stray quotes would otherwise swallow the rows between them. */
    return !breaks;
}

/* Returns the fault, or null. So does take_record. */
static const char *take_cells(span *s, cursor *at, row *r) {
    for (;; s->begin++) {
        skip_padding(s, at->separator);
        if (at->separator == ' ' && starts_comment(*s, at, "#"))
            skip_to_line_end(s);
        if (at->separator == ' ' && at_line_end(*s))
            return NULL;
        if (r->width == r->capacity) {
            cell *more = realloc(r->cells, (r->capacity += r->capacity + 16) * sizeof *more);
            *at->out_of_memory |= !more;
            r->cells = more ? more : r->cells;
        }
        if (*at->out_of_memory)
            return "out of memory";
        cell *c = &r->cells[r->width++];
        *c = (cell){.quoted = span_starts_with(*s, "\"")};
        if (!c->quoted)
            c->text = take_bare(s, at);
        else if (!take_quoted(s, at, c))
            return "a quote is not closed: it is a stray, or the file is truncated; mend it";
        cell_classify(c, at->thousands);
        if (is_gap(at, c))
            *c = (cell){c->text, NAN, CELL_SPECIAL, .quoted = c->quoted};
        r->counts[c->kind]++;
        if (at_line_end(*s) || !*s->begin)
            return NULL;
    }
}

/* Reads a line, or several if a quoted cell has line breaks. A comment gives no cells. */
static const char *take_record(cursor *at, row *r) {
    const char *begin = at->rest.begin;
    size_t left = span_size(at->rest);
    span s = {begin, begin + (left > TEXT_LINE_LIMIT ? TEXT_LINE_LIMIT + 1 : left)};
    r->line = at->line;
    r->width = 0;
    memset(r->counts, 0, sizeof r->counts);
    span_take(&s, "\xEF\xBB\xBF"); /* Files that were joined keep their byte-order marks. */
    skip_padding(&s, at->separator);
    const char *fault = NULL;
    if (starts_comment(s, at, "#") || starts_comment(s, at, "%") || starts_comment(s, at, "//"))
        skip_to_line_end(&s);
    else
        fault = take_cells(&s, at, r);
    if (fault || s.begin - begin > TEXT_LINE_LIMIT)
        return fault ? fault : TEXT_TOO_LONG;
    if (!at_line_end(s))
        return "a NUL byte: the file is binary or damaged; save it again as text";
    r->text = (span){begin, s.begin};
    at->rest.begin = s.begin;
    take_line_end(at);
    return NULL;
}

bool row_next(cursor *at, row *r) {
    while (span_size(at->rest) && !(r->fault = take_record(at, r))) {
        /* In a single column, writers quote an empty cell to tell it from an empty row. */
        if (row_filled(r) || (r->width == 1 && r->cells[0].quoted))
            return true;
    }
    r->width = 0;
    return false;
}

bool row_split(cursor at, span line, row *r) {
    at.rest = line;
    at.comments = false;
    return !take_record(&at, r);
}

void row_free(row *r) {
    free(r->cells);
}

size_t row_used_width(const row *r) {
    size_t width = r->width;
    while (width && r->cells[width - 1].kind == CELL_EMPTY)
        width--;
    return width;
}

bool row_fits(const row *r, const row *first) {
    return row_used_width(r) <= first->width && r->width >= row_used_width(first);
}
