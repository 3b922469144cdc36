/* What one cell of a table holds. No locale has a say. */
#ifndef MIDSPAN_CLI_CELL_H
#define MIDSPAN_CLI_CELL_H

#include "input/span.h"

#include <stdint.h>

typedef enum cell_kind {
    CELL_EMPTY,
    CELL_SPECIAL, /* NaN, NA or inf: a value among numbers, and a label among words */
    CELL_NUMBER,
    CELL_WORD,
    CELL_KINDS
} cell_kind;

/* What a number's spelling says about the file's decimal mark. */
typedef enum number_form {
    FORM_WHOLE,          /* 1234, which says nothing */
    FORM_POINT,          /* 1.5 */
    FORM_POINT_OR_GROUP, /* 1.234 */
    FORM_GROUPED_POINT,  /* 1,234.5 or 1,234,567 */
    FORM_COMMA,
    FORM_COMMA_OR_GROUP,
    FORM_GROUPED_COMMA,
    FORM_COUNT
} number_form;

typedef struct cell {
    span text;
    double value; /* NaN for an empty cell or a word */
    uint8_t kind, form;
    bool quoted, rounded; /* `rounded`: float64 cannot hold the number's whole part */
} cell;

/* Fills in a cell from its text. The mark in 1.234 or 1,234 is decimal unless it is `thousands`. */
void cell_classify(cell *c, char thousands);

#endif
