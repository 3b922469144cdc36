#include "distance/backward/gradient.h"

#include <stdatomic.h>

#include "base/element.h"
#include "distance/backward/triangle.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float32);
MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float64);

static const ms_gradient_kernels *const KERNELS[][MS_ISA_COUNT] = {
    MS_KERNELS_BY_ISA(ms_gradient_float32), MS_KERNELS_BY_ISA(ms_gradient_float64)};

/* For a vector of terms, timed on Zen 3. */
static const double SLOPE_NS[] = {
    [MS_SLOPE_LINEAR] = 0.4, [MS_SLOPE_SIGN] = 1, [MS_SLOPE_TIE] = 1, [MS_SLOPE_POWER] = 6};

enum {
    BAND_ENTRIES = 1 << 21,
    FEWEST_BAND_ROWS = 2 * MS_GRADIENT_ROWS,
    SHORTEST_TASK_NS = 20 * 1000,
    BLOCKS_PER_THREAD = 4,
    ROW_PAIRS = 4, /* reading and writing a row costs about as much as these pairs */
};

static bool is_all_zero(const ms_gradient_plan *plan) {
    return plan->metric.slope == MS_SLOPE_NONE || plan->job.grad.columns == 0 ||
           plan->job.x.columns == 0;
}

void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries) {
    const ms_gradient_job *job = &plan->job;
    const ms_metric *metric = &plan->metric;
    const int64_t rows = job->x.rows;
    const int64_t pairs = job->grad.columns;
    int64_t *bytes = &plan->workspace_bytes;
    *bytes = 0;
    if (is_all_zero(plan)) {
        plan->threads = 1;
        return;
    }
    const bool wide = metric->wide_slope || job->x.dtype == MIDSPAN_FLOAT64 ||
                      job->grad.dtype == MIDSPAN_FLOAT64 || job->out.dtype == MIDSPAN_FLOAT64;
    ms_distance_plan *forward = &plan->forward;
    forward->pairs = ms_triangle(job->x);
    forward->metric =
        ms_unsquared(metric, &forward->pairs, wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32);
    const ms_distance_kernels *kernels = forward->kernels = ms_distance_kernels_for(isa, wide);
    plan->kernels = KERNELS[wide][isa];
    plan->band_entries =
        ms_clamp(band_entries ? band_entries : ms_max(BAND_ENTRIES, FEWEST_BAND_ROWS * rows),
                 rows - 1, pairs);
    plan->term_ns = SLOPE_NS[metric->slope] / kernels->lanes;
    plan->threads =
        ms_useful_threads(plan->threads, plan->term_ns * 2 * (double)(pairs + ROW_PAIRS * rows) *
                                             (double)(job->x.columns + kernels->lanes));
    /* Narrower distances have lost digits; and at any other p, finding them is the lesser part of
     * the work, while one that is a last place off would break a tie. */
    const bool given =
        metric->slope == MS_SLOPE_LINEAR && !metric->squared && !job->distances.swapped &&
        ms_is_working(&forward->metric,
                      (ms_vector){NULL, job->distances.dtype, job->distances.column_stride});
    plan->finds_distances = metric->slope != MS_SLOPE_SIGN && !given;
    if (plan->finds_distances) {
        ms_plan_distances(forward, plan->threads, isa, MS_DISTANCE_AUTO);
        ms_reserve(bytes, forward->workspace_bytes);
    }
    plan->distances =
        ms_reserve(bytes, plan->finds_distances * plan->band_entries * kernels->real_size);
    if (job->out.dtype != forward->metric.out_dtype)
        plan->sums =
            ms_reserve(bytes, ms_saturating_mul(rows * kernels->real_size, job->x.columns));
    plan->scratch_bytes = ms_round_up(plan->kernels->scratch_bytes, MS_CACHE_LINE);
    plan->scratch = ms_reserve(bytes, plan->scratch_bytes * plan->threads);
}

typedef struct gradient_run {
    const ms_gradient_plan *plan;
    const ms_gradient_job *job;
    ms_team *team;
    char *scratch;
    ms_triangle_source source;
    ms_points sums;
    int64_t inner_rows; /* of a block inside the band, which has far more partners than one after */
    int64_t inner_blocks;
    int64_t task_columns;
    atomic_bool left_out;
} gradient_run;

/* The rows lie all inside the band or all after it. */
static ms_gradient_block block_of(const gradient_run *run, int64_t first, int64_t rows,
                                  int worker) {
    const ms_points *x = &run->job->x;
    const midspan_range band = run->source.band;
    const bool inside = first < band.stop;
    return (ms_gradient_block){{x, x, &run->plan->metric, ms_team_cancel(run->team, worker)},
                               &run->source.base,
                               &run->sums,
                               {first, ms_min(first + rows, inside ? band.stop : x->rows)},
                               {band.start, inside ? x->rows : band.stop}};
}

static void block_task(void *context, int64_t task, int worker) {
    gradient_run *run = context;
    const midspan_range band = run->source.band;
    const int64_t parts = ms_ceil_div(run->sums.columns, run->task_columns);
    const int64_t after = task / parts - run->inner_blocks;
    const ms_gradient_block block =
        after < 0
            ? block_of(run, band.start + task / parts * run->inner_rows, run->inner_rows, worker)
            : block_of(run, band.stop + after * MS_GRADIENT_ROWS, MS_GRADIENT_ROWS, worker);
    const int64_t begin = task % parts * run->task_columns;
    const int64_t end = ms_min(begin + run->task_columns, run->sums.columns);
    for (int64_t column = begin; column < end; column += MS_GRADIENT_COLUMNS)
        if (run->plan->kernels->add_block(
                &block, (midspan_range){column, ms_min(column + MS_GRADIENT_COLUMNS, end)},
                run->scratch + worker * run->plan->scratch_bytes))
            atomic_store(&run->left_out, true);
}

static void left_out_task(void *context, int64_t task, int worker) {
    const gradient_run *run = context;
    const ms_gradient_block block = block_of(run, run->source.band.start + task, 1, worker);
    run->plan->kernels->add_left_out(&block, run->scratch + worker * run->plan->scratch_bytes);
}

static void store_task(void *context, int64_t task, int worker) {
    (void)worker;
    const gradient_run *run = context;
    const int64_t first = task * MS_GRADIENT_ROW_STEP;
    for (int64_t row = first; row < ms_min(first + MS_GRADIENT_ROW_STEP, run->sums.rows); row++) {
        const ms_vector out = ms_row_of(&run->job->out, row);
        run->source.kernels->store(&out, 0, ms_coordinate(&run->sums, row, 0), run->sums.columns);
    }
}

static void add_band(gradient_run *run) {
    const ms_points *x = &run->job->x;
    const midspan_range band = run->source.band;
    const int64_t rows = band.stop - band.start;
    const int64_t threads = run->team->threads;
    const int64_t chunks = ms_ceil_div(x->columns, MS_GRADIENT_COLUMNS);
    const int64_t wanted_blocks =
        threads > 1 ? ms_ceil_div(threads * BLOCKS_PER_THREAD, chunks) : 1;
    run->inner_rows = ms_clamp(ms_round_up(ms_ceil_div(rows, wanted_blocks), MS_GRADIENT_ROW_STEP),
                               MS_GRADIENT_ROW_STEP, MS_GRADIENT_ROWS);
    run->inner_blocks = ms_ceil_div(rows, run->inner_rows);
    const int64_t blocks = run->inner_blocks + ms_ceil_div(x->rows - band.stop, MS_GRADIENT_ROWS);
    const double chunk_ns =
        run->plan->term_ns * (double)(run->inner_rows * rows * MS_GRADIENT_COLUMNS);
    run->task_columns = ((int64_t)(SHORTEST_TASK_NS / chunk_ns) + 1) * MS_GRADIENT_COLUMNS;
    atomic_store(&run->left_out, false);
    ms_parallel(run->team, blocks * ms_ceil_div(x->columns, run->task_columns), block_task, run);
    if (atomic_load(&run->left_out))
        ms_parallel(run->team, x->rows - band.start, left_out_task, run);
}

/* The most whole rows that fit, in whole blocks if that is more than one. */
static midspan_range band_from(const ms_gradient_plan *plan, int64_t first) {
    const int64_t rows = plan->job.x.rows;
    const int64_t start = ms_row_start(rows, first);
    if (plan->job.grad.columns - start <= plan->band_entries)
        return (midspan_range){first, rows};
    const int64_t end = ms_row_of_entry(rows, start + plan->band_entries);
    return (midspan_range){first,
                           end - (end - first > MS_GRADIENT_ROWS ? end % MS_GRADIENT_ROWS : 0)};
}

static void store_zeros(const ms_points *out, ms_cancel cancel) {
    for (int64_t row = 0, stored = 0; out->columns > 0 && row < out->rows; row++)
        for (int64_t column = 0; column < out->columns; column++) {
            if (ms_cancelled_at(cancel, stored++, 1 << 16))
                return;
            ms_store_real((char *)ms_coordinate(out, row, column), out->dtype, 0);
        }
}

void ms_run_gradient(const ms_gradient_plan *plan, const ms_gradient_job *job, char *workspace,
                     ms_team *team) {
    if (is_all_zero(plan)) {
        store_zeros(&job->out, ms_team_cancel(team, 0));
        return;
    }
    const int64_t rows = job->x.rows;
    const ms_distance_kernels *kernels = plan->forward.kernels;
    const ms_vector found = {workspace + plan->distances, plan->forward.metric.out_dtype,
                             kernels->real_size};
    gradient_run run = {plan,
                        job,
                        team,
                        workspace + plan->scratch,
                        {{ms_load_triangle}, kernels, rows, .grad = job->grad},
                        .sums = job->out};
    const bool converts = job->out.dtype != found.dtype;
    if (converts)
        run.sums =
            (ms_points){workspace + plan->sums,        found.dtype, false, rows, job->x.columns,
                        found.stride * job->x.columns, found.stride};
    while (run.source.band.stop < rows && !team->cancelled) {
        const midspan_range band = run.source.band = band_from(plan, run.source.band.stop);
        const midspan_range entries = {ms_row_start(rows, band.start),
                                       ms_row_start(rows, ms_min(band.stop, rows - 1))};
        const double start = (double)entries.start / (double)job->grad.columns;
        const double end = (double)entries.stop / (double)job->grad.columns;
        const double split = start + (end - start) / 3;
        ms_team_stage(team, start, split);
        if (plan->finds_distances) {
            ms_run_condensed(&plan->forward, job->x.data, entries, found, workspace, team);
            run.source.distances = found.data;
        } else if (plan->metric.slope != MS_SLOPE_SIGN) {
            run.source.distances = ms_coordinate(&job->distances, 0, entries.start);
        }
        ms_team_stage(team, split, end);
        add_band(&run);
    }
    if (converts)
        ms_parallel(team, ms_ceil_div(rows, MS_GRADIENT_ROW_STEP), store_task, &run);
}
