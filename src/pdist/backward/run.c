#include "pdist/backward/run.h"

#include <math.h>
#include <stdatomic.h>

#include "base/element.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float32);
MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float64);

static const ms_gradient_kernels *const FLOAT32_KERNELS[] = MS_KERNELS_BY_ISA(ms_gradient_float32);
static const ms_gradient_kernels *const FLOAT64_KERNELS[] = MS_KERNELS_BY_ISA(ms_gradient_float64);

enum {
    BAND_ENTRIES = 1 << 21,
    FEWEST_BAND_ROWS = 2 * MS_GRADIENT_ROWS,
    SHORTEST_TASK_NS = 20 * 1000,
    BLOCKS_PER_THREAD = 4,
};

static bool is_all_zero(const ms_backward_plan *plan) {
    return plan->norm.p == 0 || plan->grad.columns == 0 || plan->out.columns == 0;
}

static bool needs_float64(const ms_backward_plan *plan) {
    const double p = plan->norm.p;
    /* A slope magnifies the distance's rounding p times, and the root of a small p its own. */
    return plan->forward.x.dtype == MIDSPAN_FLOAT64 || plan->grad.dtype == MIDSPAN_FLOAT64 ||
           plan->out.dtype == MIDSPAN_FLOAT64 || p < 0.5 || (p > 16 && !isinf(p));
}

/* Narrower ones have lost digits; and at any other p, finding them is the lesser part of the work,
 * while one that is a last place off would break a tie. */
static bool can_use(const ms_backward_plan *plan, const ms_points *given) {
    const ms_condensed *wanted = &plan->forward.out;
    return plan->norm.p == 2 && !plan->norm.squared && given->dtype == wanted->dtype &&
           given->column_stride == wanted->stride && !given->swapped;
}

static void schedule_forward(ms_backward_plan *plan, bool propagate_nan, ms_isa isa) {
    ms_pdist_plan *forward = &plan->forward;
    const midspan_pdist_options options = {.propagate_nan = propagate_nan};
    forward->base = (midspan_plan){.threads = plan->base.threads};
    forward->norm = ms_choose_norm(plan->norm.p, &options, forward->x.dtype, forward->out.dtype,
                                   forward->x.columns);
    ms_pdist_schedule(forward, isa, MS_PDIST_AUTO);
    plan->forward_workspace = ms_plan_reserve(&plan->base, forward->base.scratch_bytes);
    plan->distances = ms_plan_reserve(&plan->base, plan->band_entries * forward->out.stride);
}

void ms_schedule_backward(ms_backward_plan *plan, const ms_points *given, bool propagate_nan,
                          ms_isa isa) {
    midspan_plan *base = &plan->base;
    if (is_all_zero(plan)) {
        base->threads = 1;
        return;
    }
    const double p = plan->norm.p;
    const int64_t rows = plan->out.rows;
    const int64_t pairs = plan->grad.columns;
    const bool wide = needs_float64(plan);
    const int64_t real_size = wide ? sizeof(double) : sizeof(float);
    plan->kernels = (wide ? FLOAT64_KERNELS : FLOAT32_KERNELS)[isa];
    plan->forward.out =
        (ms_condensed){NULL, wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32, real_size, 0, pairs};
    if (plan->band_entries == 0)
        plan->band_entries = ms_max(BAND_ENTRIES, FEWEST_BAND_ROWS * rows);
    plan->band_entries = ms_clamp(plan->band_entries, rows - 1, pairs);
    plan->term_ns = (p == 2 ? 0.4 : p == 1 || isinf(p) ? 1 : 6) / plan->kernels->lanes;
    ms_pdist_limit_threads(base, plan->term_ns * 2 * (double)(pairs + 4 * rows) *
                                     (double)(plan->out.columns + plan->kernels->lanes));
    plan->finds_distances = p != 1 && !can_use(plan, given);
    if (plan->finds_distances)
        schedule_forward(plan, propagate_nan, isa);
    if (plan->out.dtype != plan->forward.out.dtype)
        plan->sums = ms_plan_reserve(base, ms_saturating_mul(rows * real_size, plan->out.columns));
    plan->scratch_bytes = ms_round_up(plan->kernels->scratch_bytes, MS_CACHE_LINE);
    plan->scratch = ms_plan_reserve(base, plan->scratch_bytes * base->threads);
}

typedef struct backward_run {
    const ms_backward_plan *plan;
    ms_gradient_band band;
    ms_points out;
    char *scratch;
    int64_t inner_rows; /* of a block inside the band, which has far more partners than one after */
    int64_t inner_blocks;
    int64_t blocks;
    int64_t task_columns;
    atomic_bool left_out;
} backward_run;

static ms_gradient_block block_of(const backward_run *run, int64_t number) {
    const ms_gradient_band *band = &run->band;
    if (number < run->inner_blocks) {
        const int64_t first = band->first_row + number * run->inner_rows;
        return (ms_gradient_block){first, ms_min(first + run->inner_rows, band->end_row), 0, 0};
    }
    const int64_t first = band->end_row + (number - run->inner_blocks) * MS_GRADIENT_ROWS;
    return (ms_gradient_block){first, ms_min(first + MS_GRADIENT_ROWS, band->x.rows), 0, 0};
}

static void block_task(void *context, int64_t task, int worker) {
    backward_run *run = context;
    const int64_t parts = ms_ceil_div(run->out.columns, run->task_columns);
    ms_gradient_block block = block_of(run, task / parts);
    block.end_column = task % parts * run->task_columns;
    const int64_t end = ms_min(block.end_column + run->task_columns, run->out.columns);
    while (block.end_column < end) {
        block.first_column = block.end_column;
        block.end_column = ms_min(block.first_column + MS_GRADIENT_COLUMNS, end);
        if (run->plan->kernels->add_block(&run->band, &block,
                                          run->scratch + worker * run->plan->scratch_bytes))
            atomic_store(&run->left_out, true);
    }
}

static void left_out_task(void *context, int64_t task, int worker) {
    const backward_run *run = context;
    const int64_t row = run->band.first_row + task;
    run->plan->kernels->add_left_out(&run->band, &(ms_gradient_block){row, row + 1, 0, 0},
                                     run->scratch + worker * run->plan->scratch_bytes);
}

static void store_task(void *context, int64_t task, int worker) {
    (void)worker;
    const backward_run *run = context;
    const int64_t first = task * MS_GRADIENT_ROW_STEP;
    for (int64_t row = first; row < ms_min(first + MS_GRADIENT_ROW_STEP, run->out.rows); row++) {
        const ms_condensed to = ms_row_of(&run->out, row);
        run->plan->kernels->store(&to, 0, ms_coordinate(&run->band.sums, row, 0), to.stop);
    }
}

static void add_band(backward_run *run, ms_team *team) {
    const ms_gradient_band *band = &run->band;
    const int64_t rows = band->end_row - band->first_row;
    const int64_t chunks = ms_ceil_div(band->x.columns, MS_GRADIENT_COLUMNS);
    const int64_t wanted_blocks =
        team->threads > 1 ? ms_ceil_div((int64_t)team->threads * BLOCKS_PER_THREAD, chunks) : 1;
    run->inner_rows = ms_clamp(ms_round_up(ms_ceil_div(rows, wanted_blocks), MS_GRADIENT_ROW_STEP),
                               MS_GRADIENT_ROW_STEP, MS_GRADIENT_ROWS);
    run->inner_blocks = ms_ceil_div(rows, run->inner_rows);
    run->blocks = run->inner_blocks + ms_ceil_div(band->x.rows - band->end_row, MS_GRADIENT_ROWS);
    const double chunk_ns =
        run->plan->term_ns * (double)(run->inner_rows * rows * MS_GRADIENT_COLUMNS);
    run->task_columns = ((int64_t)(SHORTEST_TASK_NS / chunk_ns) + 1) * MS_GRADIENT_COLUMNS;
    atomic_store(&run->left_out, false);
    ms_parallel(team, run->blocks * ms_ceil_div(band->x.columns, run->task_columns), block_task,
                run);
    if (atomic_load(&run->left_out))
        ms_parallel(team, band->x.rows - band->first_row, left_out_task, run);
}

/* Moves on to the most whole rows that fit, in whole blocks if that is more than one. */
static void next_band(const ms_backward_plan *plan, ms_gradient_band *band) {
    const int64_t rows = band->x.rows;
    band->first_row = band->end_row;
    band->distances.start = ms_row_start(rows, band->first_row);
    if (plan->grad.columns - band->distances.start <= plan->band_entries) {
        band->end_row = rows;
    } else {
        band->end_row = ms_row_of_entry(rows, band->distances.start + plan->band_entries);
        if (band->end_row - band->first_row > MS_GRADIENT_ROWS)
            band->end_row -= band->end_row % MS_GRADIENT_ROWS;
    }
    band->distances.stop = ms_row_start(rows, ms_min(band->end_row, rows - 1));
}

static void store_zeros(const ms_points *out) {
    for (int64_t row = 0, stored = 0; out->columns > 0 && row < out->rows; row++)
        for (int64_t column = 0; column < out->columns; column++) {
            if (ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, stored++, 1 << 16))
                return;
            ms_store_real((char *)ms_coordinate(out, row, column), out->dtype, 0);
        }
}

void ms_run_backward(const ms_backward_plan *plan, const void *x, const void *grad,
                     const void *distances, void *out, char *workspace, ms_team *team) {
    backward_run run = {.plan = plan, .out = plan->out};
    run.out.data = out;
    if (is_all_zero(plan)) {
        store_zeros(&run.out);
        return;
    }
    const ms_pdist_plan *forward = &plan->forward;
    ms_gradient_band *band = &run.band;
    *band = (ms_gradient_band){forward->x, plan->grad, &plan->norm, 0, 0, forward->out, run.out};
    band->x.data = x;
    band->grad.data = grad;
    band->distances.data = workspace + plan->distances;
    run.scratch = workspace + plan->scratch;
    const bool converts = plan->out.dtype != forward->out.dtype;
    if (converts) {
        band->sums.data = workspace + plan->sums;
        band->sums.dtype = forward->out.dtype;
        band->sums.column_stride = forward->out.stride;
        band->sums.row_stride = forward->out.stride * plan->out.columns;
    }
    while (band->end_row < band->x.rows && !team->cancelled) {
        next_band(plan, band);
        const double start = (double)band->distances.start / (double)plan->grad.columns;
        const double end = (double)band->distances.stop / (double)plan->grad.columns;
        const double split = start + (end - start) / 3;
        ms_team_stage(team, start, split);
        if (!plan->finds_distances && plan->norm.p != 1)
            band->distances.data = (char *)distances + band->distances.start * forward->out.stride;
        if (plan->finds_distances)
            ms_pdist_run(forward, &(ms_pdist_job){band->x, band->distances, &forward->norm, NULL},
                         workspace + plan->forward_workspace, team);
        ms_team_stage(team, split, end);
        add_band(&run, team);
    }
    if (converts)
        ms_parallel(team, ms_ceil_div(run.out.rows, MS_GRADIENT_ROW_STEP), store_task, &run);
}
