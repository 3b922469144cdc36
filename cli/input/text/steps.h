/* The steps of the reader, in their order. Each reports its own refusal. */
#ifndef MIDSPAN_CLI_STEPS_H
#define MIDSPAN_CLI_STEPS_H

#include "report.h"
#include "rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define SHOWN(s) (span_excerpt(s).text)

/* Text that a message can point to. Line 0 means that there is none. */
typedef struct witness {
    int64_t line;
    span text;
} witness;

typedef enum header_kind {
    HEADER_NONE,
    HEADER_NAMES,   /* it has a cell for each column */
    HEADER_COMMENT, /* so has the comment above the data, as numpy.savetxt writes it */
    HEADER_TITLE,
    HEADER_MISFIT
} header_kind;

/* Where the titles and the header end and the data starts. */
typedef struct layout {
    cursor data;
    row header, first; /* `first` is the first row with values, of width 0 if there is none */
    header_kind kind;
    bool set_off;         /* an empty line follows the header */
    bool row_names;       /* the header has no cell for the first column, as R writes it */
    int64_t last_detail;  /* the end of the lines with numbers above the header, or 0 */
    witness doubtful_row; /* left out with the header, though it might be data */
} layout;

typedef struct column {
    size_t index;         /* in the file */
    witness word, number; /* the first of each */
} column;

/* The chosen columns of the rows of data. */
typedef struct table {
    const layout *top;
    column *columns;
    double *values; /* a NaN stands for each label */
    size_t height, width, capacity;
    size_t used, narrowest; /* the file's columns with a name or a value; a row's fewest cells */
    int64_t narrowest_line, comment_rows;
    witness forms[FORM_COUNT], rounded, comment_row, empty_row, total, inner_total;
} table;

/* Drops a byte-order mark. UTF-16 and UTF-32 become UTF-8 in `*buffer`, for the caller to free. */
bool decode(const char *file, span *text, char **buffer);

bool separator_choose(cursor *at);

/* Finding says nothing, so that each separator can be tried. Free the layout afterwards. */
layout layout_find(cursor at);
bool layout_check(const layout *top);
void layout_free(layout *top);

/* Obeys --columns and --drop. */
bool columns_choose(table *t);

/* Refuses ragged rows, columns that mix words with numbers, and doubtful decimal marks. */
bool table_read(table *t);

/* Sets `*thousands` if numbers such as 1,234 must be read again as whole ones. */
bool marks_settle(const witness forms[FORM_COUNT], const cursor *at, char *thousands);

/* Leaves out the columns that are not data, and says so. */
bool columns_keep_numbers(table *t);
bool columns_name(const table *t, char **names);

#endif
