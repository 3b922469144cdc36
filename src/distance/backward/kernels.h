/* What the backward's kernels offer, once for each instruction set and precision.
 *
 * A row's gradient is a sum over its partners. One visit to a pair feeds both its rows: a term is
 * added for the row of `a` and subtracted for the row of `b`. */
#ifndef MS_DISTANCE_BACKWARD_KERNELS_H
#define MS_DISTANCE_BACKWARD_KERNELS_H

#include "distance/metric.h"

enum {
    MS_GRADIENT_SIDE = 48,                   /* the rows and the partners of a tile */
    MS_GRADIENT_ROWS = 2 * MS_GRADIENT_SIDE, /* the most that a block has */
    MS_GRADIENT_COLUMNS = 128,
};

/* A float for each pair, from those of `first_row` on: a matrix, or for a triangle a single row. */
typedef struct ms_pair_values {
    ms_points values;
    int64_t first_row;
} ms_pair_values;

/* Where the sums of some rows go, in the working precision. */
typedef struct ms_sums {
    ms_points values; /* with no address if they are not wanted */
    int64_t first_row;
    bool started; /* else they are overwritten */
} ms_sums;

/* How a column's |difference| / distance is raised to a power. */
typedef struct ms_ratio_power {
    double exponent;
    bool chained;    /* else it is by logarithms */
    bool drops_tiny; /* the power of a ratio that is not a normal number counts as 0 */
    ms_chain chain;
} ms_ratio_power;

typedef struct ms_slope_powers {
    ms_ratio_power root; /* of a slope: the whole can overflow where its weighted term does not */
    ms_ratio_power term; /* of the distance */
} ms_slope_powers;

/* Rows of `a` against partners in `b`. If those are one set, only later partners count. */
typedef struct ms_gradient_block {
    ms_operands job;
    const ms_slope_powers *powers;
    const ms_pair_values *grad;
    const ms_pair_values *distances; /* null at p = 1 */
    midspan_range rows;
    midspan_range partners;
    ms_sums row_sums; /* written last, so they may lie among the partners' */
    ms_sums partner_sums;
} ms_gradient_block;

typedef struct ms_gradient_kernels {
    int64_t scratch_bytes;
    /* True if it left out pairs that are beyond the working precision. */
    bool (*add_block)(const ms_gradient_block *block, midspan_range columns, void *scratch);
    /* Adds those pairs, over all columns, once add_block has been through them. */
    void (*add_left_out)(const ms_gradient_block *block, void *scratch);
    /* Adds a value for each of those columns to a row of sums. */
    void (*add_row)(const ms_sums *sums, int64_t row, midspan_range columns, const void *values);
} ms_gradient_kernels;

#endif
