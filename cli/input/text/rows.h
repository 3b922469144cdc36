/* Text split into rows of cells, with quotes, comments and empty rows dealt with. */
#ifndef MIDSPAN_CLI_ROWS_H
#define MIDSPAN_CLI_ROWS_H

#include "cell.h"
#include "text.h"

/* A place in the text. Copy it to look ahead. */
typedef struct cursor {
    const char *file;
    const text_options *options;
    const cell *gaps;    /* one for each --na */
    bool *out_of_memory; /* shared, so that a look ahead that fails cannot pass for an answer */
    span rest;
    int64_t line;
    char separator, thousands;
    bool comments;
} cursor;

/* Start from {0}. Each read reuses the memory. */
typedef struct row {
    const char *fault; /* why the last read failed, unless the text had ended */
    int64_t line;
    span text;
    cell *cells;
    size_t width, capacity;
    size_t counts[CELL_KINDS];
} row;

/* False at the end of the text or at a fault. */
bool row_next(cursor *at, row *r);

/* Reads `line` alone, in the manner of `at` but with no comments. */
bool row_split(cursor at, span line, row *r);

void row_free(row *r);

static inline size_t row_filled(const row *r) {
    return r->width - r->counts[CELL_EMPTY];
}

static inline bool row_has_values(const row *r) {
    return r->counts[CELL_NUMBER] || (r->counts[CELL_SPECIAL] && !r->counts[CELL_WORD]);
}

/* Whether it is a spreadsheet's error, such as #DIV/0! or #NAME?. */
bool is_spreadsheet_error(span text);

/* The width without the empty cells at the end. */
size_t row_used_width(const row *r);

/* Whether it is as wide as `first`, but for empty cells at the end. */
bool row_fits(const row *r, const row *first);

/* The next line as it stands, without its line end. */
span cursor_take_line(cursor *at);

int64_t last_line_number(span text);

#endif
