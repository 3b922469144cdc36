#include "window/box.h"

#include <stdlib.h>

/* A broadcast axis has no place in memory, so it goes outermost. */
static int64_t stride_order(const ms_box_axis *axis) {
    return axis->x_step ? llabs(axis->x_step) : INT64_MAX;
}

static bool continues(int64_t outer_step, int64_t inner_step, int64_t inner_length) {
    int64_t reach;
    return !__builtin_mul_overflow(inner_step, inner_length, &reach) && reach == outer_step;
}

static bool is_plain(const ms_box_axis *axis) {
    return axis->side == 1 && axis->length == axis->x_length;
}

static void join_axes(ms_box *box) {
    int kept = 0;
    for (int a = 0; a < box->rank; a++) {
        ms_box_axis inner = box->axis[a];
        const ms_box_axis *outer = &box->axis[kept ? kept - 1 : 0];
        if (kept && is_plain(outer) && is_plain(&inner) &&
            continues(outer->x_step, inner.x_step, inner.length) &&
            continues(outer->out_step, inner.out_step, inner.length)) {
            inner.x_length = inner.length *= outer->length;
            kept--;
        }
        box->axis[kept++] = inner;
    }
    box->rank = kept;
}

void ms_fold_box(ms_box *box, const ms_view *x, const ms_view *out, const int64_t *sides,
                 const int64_t *backs) {
    box->rank = 0;
    for (int a = 0; a < x->rank; a++) {
        if (x->shape[a] == 1 && sides[a] == 1)
            continue;
        const ms_box_axis axis = {out->shape[a], x->shape[a],   sides[a],
                                  backs[a],      x->strides[a], .out_step = out->strides[a]};
        int place = box->rank++;
        for (; place > 0 && stride_order(&box->axis[place - 1]) < stride_order(&axis); place--)
            box->axis[place] = box->axis[place - 1];
        box->axis[place] = axis;
    }
    join_axes(box);
    for (; box->rank < 2; box->rank++) {
        if (box->rank == 1)
            box->axis[1] = box->axis[0];
        box->axis[0] = (ms_box_axis){.length = 1, .x_length = 1, .side = 1};
    }
    box->values = 1;
    box->longest = 0;
    for (int a = 0; a < box->rank; a++) {
        box->values *= box->axis[a].side;
        if (box->axis[a].side > box->axis[box->longest].side)
            box->longest = a;
    }
}

void ms_measure_blocks(ms_box *box) {
    box->keys = box->blocks = 1;
    for (ms_box_axis *axis = box->axis + box->rank; axis-- > box->axis;) {
        axis->pitch = box->keys;
        box->keys = ms_saturating_mul(box->keys, ms_block_extent(axis));
        box->blocks *= ms_ceil_div(axis->length, axis->outputs);
    }
}

/* The innermost axis that is not whole while rows are short; then the one whose windows reach
 * furthest out of the block for its size. Null if none may grow. */
static ms_box_axis *axis_to_grow(ms_box *box, int64_t row_keys, const bool *stuck) {
    ms_box_axis *best = NULL;
    bool in_row = true;
    for (int a = box->rank - 1; a >= 0; a--) {
        ms_box_axis *axis = &box->axis[a];
        if (axis->outputs >= axis->length)
            continue;
        if (!stuck[a]) {
            if (in_row && axis->outputs < ms_ceil_div(row_keys, axis->pitch))
                return axis;
            if (!best || (double)(axis->side - 1) * (double)best->outputs >
                             (double)(best->side - 1) * (double)axis->outputs)
                best = axis;
        }
        in_row = false;
    }
    return best;
}

void ms_cut_blocks(ms_box *box, ms_block_wish wish) {
    for (int a = 0; a < box->rank; a++)
        box->axis[a].outputs = box->axis[a].unit;
    ms_measure_blocks(box);
    bool stuck[MIDSPAN_MAX_RANK];
    for (int a = 0; a < MIDSPAN_MAX_RANK; a++)
        stuck[a] = wish.fixed_axes >> a & 1;
    for (ms_box_axis *axis; (axis = axis_to_grow(box, wish.row_keys, stuck));) {
        const int64_t room = wish.most_keys / (box->keys / ms_block_extent(axis)) - axis->side + 1;
        const int64_t others = box->blocks / ms_ceil_div(axis->length, axis->outputs);
        const int64_t share = ms_ceil_div(axis->length, ms_ceil_div(wish.least_blocks, others));
        const int64_t wanted = ms_round_up(ms_min(2 * axis->outputs, share), axis->unit);
        const int64_t grown = ms_min(wanted, room / axis->unit * axis->unit);
        stuck[axis - box->axis] = grown <= axis->outputs;
        axis->outputs = ms_max(axis->outputs, grown);
        ms_measure_blocks(box);
    }
    /* As many blocks, but even, so that little of the last one lies past the end. */
    for (ms_box_axis *axis = box->axis; axis < box->axis + box->rank; axis++)
        axis->outputs = ms_round_up(
            ms_ceil_div(axis->length, ms_ceil_div(axis->length, axis->outputs)), axis->unit);
    ms_measure_blocks(box);
}

void ms_block_corner(const ms_box *box, int64_t block, int64_t *corner) {
    for (int a = box->rank - 1; a >= 0; a--) {
        const int64_t count = ms_ceil_div(box->axis[a].length, box->axis[a].outputs);
        corner[a] = block % count * box->axis[a].outputs;
        block /= count;
    }
}

int64_t ms_block_outputs(const ms_box *box) {
    int64_t outputs = 1;
    for (int a = 0; a < box->rank; a++)
        outputs *= box->axis[a].outputs;
    return outputs;
}

int64_t ms_result_span(const ms_box *box) {
    int64_t span = 1;
    for (int a = 0; a < box->rank; a++)
        span += (box->axis[a].outputs - 1) * box->axis[a].pitch;
    return span;
}
