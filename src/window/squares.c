/* The squares regime: two equal sides, small enough for a compiled network. */
#include "window/plan.h"

enum {
    BLOCK_BYTES = 128 << 10, /* keys and results take half of L2 */
    ROW_BYTES = 4 << 10, /* with half as much, 3 x 3 waits for memory and takes a third longer */
};

/* Measured on Zen 1, for a vector of windows and the cube of the side. */
static const double VECTOR_NANOSECONDS = 0.16;

/* The other axis that the box extends along, if it is a square; else 0. */
static int second_axis(const ms_box *box) {
    const int64_t side = box->axis[box->longest].side;
    if (side < 2 || side > MS_LARGEST_SQUARE || box->values != side * side)
        return 0;
    for (int a = box->longest + 1; a < box->rank; a++)
        if (box->axis[a].side == side)
            return a;
    return 0;
}

static double plan_squares(ms_window_plan *plan, const ms_window_limits *limits) {
    ms_box *box = &plan->box;
    const int size = plan->type.size;
    if (!second_axis(box))
        return INFINITY;
    box->axis[box->longest].unit = 2;
    ms_cut_blocks(box, (ms_block_wish){ms_min(BLOCK_BYTES / size, limits->block_keys), 1,
                                       .row_keys = ROW_BYTES / size});
    const int64_t pitch = box->axis[box->longest].pitch;
    const int64_t vectors = box->keys / pitch * ms_ceil_div(pitch, plan->type.kernels->lanes);
    return ms_lay_out(plan, limits, 0,
                      VECTOR_NANOSECONDS * ms_exchange_cost(plan) *
                          (double)(vectors * box->values * box->axis[box->longest].side));
}

static void find(const ms_window_batch *batch) {
    const ms_window_plan *plan = batch->job->plan;
    const ms_box_axis *down = &plan->box.axis[plan->box.longest];
    const int64_t step = plan->box.axis[second_axis(&plan->box)].pitch;
    const int size = plan->type.size;
    for (int64_t at = 0; at < plan->box.keys; at += ms_block_extent(down) * down->pitch) {
        const ms_image image = {batch->keys + at * size, down->pitch, step, down->outputs,
                                down->pitch - (down->side - 1) * step};
        plan->kernels->filter_squares(&image, (int)down->side, batch->results + at * size);
    }
}

const ms_window_method ms_window_squares = {plan_squares, NULL, find};
