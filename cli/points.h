/* What the commands for distances share. */
#ifndef MIDSPAN_CLI_POINTS_H
#define MIDSPAN_CLI_POINTS_H

#include "jobs.h"

/* The entries that a part of a result has at least, so that a call's start-up does not show. */
enum { LEAST_PART = 1 << 22 };

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Makes each input a matrix of floats or booleans, or says why they cannot be compared. */
bool points_prepare(job *j);

/* The second input, or else the first. */
const array *points_others(const job *j);

midspan_dtype points_result_type(const job *j);

/* How many entries to compute at once, if a row of the result has this many. */
int64_t points_part_length(int64_t row_length);

/* Some rows of a matrix. */
typedef struct band {
    midspan_tensor tensor;
    int64_t shape[2], strides[2];
} band;

const midspan_tensor *points_band(band *b, const array *x, int64_t first, int64_t count);

const midspan_tensor *points_all(band *b, const array *x);

/* The progress bar's share for computing these rows of the first input; writing them follows. */
share points_computing(const job *j, int64_t first, int64_t count);

/* Adds a result's part that was computed in this share. */
bool points_write(writer *w, const array *part, share computing);

midspan_cdist_options points_options(const job *j, share *covered);

#endif
