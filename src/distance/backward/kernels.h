/* What the backward's kernels offer, once for each instruction set and precision.
 *
 * A row's gradient is a sum over its partners. Each pair is visited once for each of its rows, so
 * no two tasks add to one place, and the order of a sum depends on the shape alone. */
#ifndef MS_DISTANCE_BACKWARD_KERNELS_H
#define MS_DISTANCE_BACKWARD_KERNELS_H

#include "distance/metric.h"

enum {
    MS_GRADIENT_ROWS = 48,     /* the most that a block has, and the partners taken at a time */
    MS_GRADIENT_ROW_STEP = 12, /* a multiple of every register tile's height */
    MS_GRADIENT_COLUMNS = 128,
    MS_WEIGHTS = MS_GRADIENT_ROWS * MS_GRADIENT_ROWS,
};

/* The incoming gradients and the distances of a block's rows and some partners, in the working
 * precision. They lie whichever way they are adjacent in the source. */
typedef struct ms_weights {
    void *grads;
    void *distances; /* 0 in a place with no pair; at p = 1, only their signs count */
    int64_t first;
    int64_t partners;
    int64_t row_step; /* the source sets these four */
    int64_t partner_step;
    int64_t places; /* those that are set */
    bool has_holes; /* a row is its own partner */
} ms_weights;

typedef struct ms_weight_source {
    void (*load)(const struct ms_weight_source *source, midspan_range rows, ms_weights *weights);
} ms_weight_source;

/* Rows of `a` against partners in `b`. Unless those start at 0, it adds to the sums. */
typedef struct ms_gradient_block {
    ms_operands job;
    const ms_weight_source *source;
    const ms_points *sums; /* in the working precision */
    midspan_range rows;
    midspan_range partners;
} ms_gradient_block;

typedef struct ms_gradient_kernels {
    int64_t scratch_bytes;
    /* True if it left out pairs that are beyond the working precision. */
    bool (*add_block)(const ms_gradient_block *block, midspan_range columns, void *scratch);
    /* Adds those pairs, for a block of one row, over all columns. */
    void (*add_left_out)(const ms_gradient_block *block, void *scratch);
} ms_gradient_kernels;

#endif
