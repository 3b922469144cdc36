/* The geometry of a sliding box, and of the blocks that the output is cut into.
 *
 * A block's keys are all that its windows cover, borders included, dense and in row-major order.
 * Its results have the same pitches: each lies at the place of its window's first key. */
#ifndef MS_WINDOW_BOX_H
#define MS_WINDOW_BOX_H

#include "base/view.h"

typedef struct ms_box_axis {
    int64_t length; /* of the output */
    int64_t x_length;
    int64_t side;
    int64_t back; /* the window of output i starts at element i - back */
    int64_t x_step, out_step;
    int64_t unit;    /* a block's outputs are a multiple of this */
    int64_t outputs; /* of a block */
    int64_t pitch;   /* in a block, in keys */
} ms_box_axis;

typedef struct ms_box {
    int rank;    /* at least 2 */
    int longest; /* the outermost axis with the longest side */
    int64_t values;
    int64_t keys; /* in a block */
    int64_t blocks;
    ms_box_axis axis[MIDSPAN_MAX_RANK]; /* outermost in x first */
} ms_box;

/* Orders the axes, and joins those that the box does not extend along. The output has elements. */
void ms_fold_box(ms_box *box, const ms_view *x, const ms_view *out, const int64_t *sides,
                 const int64_t *backs);

/* What blocks should be like. Each has at least one unit on every axis, whatever that takes. */
typedef struct ms_block_wish {
    int64_t most_keys;
    int64_t least_blocks;
    int64_t row_keys;    /* neighbours in x to take before anything else */
    uint64_t fixed_axes; /* a bit for each that keeps to one unit */
} ms_block_wish;

/* Sets the outputs from the units, and then calls ms_measure_blocks(). */
void ms_cut_blocks(ms_box *box, ms_block_wish wish);

/* Sets the pitches, keys and blocks from the outputs. */
void ms_measure_blocks(ms_box *box);

/* The index of a block's first output on each axis. */
void ms_block_corner(const ms_box *box, int64_t block, int64_t *corner);

MS_INLINE int64_t ms_block_extent(const ms_box_axis *axis) {
    return axis->outputs + axis->side - 1;
}

int64_t ms_block_outputs(const ms_box *box);

/* The places from a block's first result to its last. */
int64_t ms_result_span(const ms_box *box);

#endif
