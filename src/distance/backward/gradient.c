#include "distance/backward/gradient.h"

#include <math.h>
#include <stdatomic.h>

#include "base/element.h"
#include "distance/sinks/condensed.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float32);
MS_DECLARE_KERNELS(ms_gradient_kernels, ms_gradient_float64);

static const ms_gradient_kernels *const KERNELS[][MS_ISA_COUNT] = {
    MS_KERNELS_BY_ISA(ms_gradient_float32), MS_KERNELS_BY_ISA(ms_gradient_float64)};

/* For a vector of terms, timed on Zen 3. */
static const double SLOPE_NS[] = {
    [MS_SLOPE_LINEAR] = 0.4, [MS_SLOPE_SIGN] = 0.4, [MS_SLOPE_TIE] = 1, [MS_SLOPE_POWER] = 6};

enum {
    BAND_ENTRIES = 1 << 21,
    SHORTEST_TASK_NS = 20 * 1000,
    MOST_SPANS = 128, /* each share adds a rounding */
    MOST_SHARE_BYTES = 8 << 20,
    ROW_PAIRS = 4,             /* reading and writing a row costs about as much as these pairs */
    ROW_TASK_VALUES = 1 << 14, /* for a task that only adds or converts */
};

static ms_points transposed(ms_points matrix) {
    return (ms_points){matrix.data, matrix.dtype,         matrix.swapped,   matrix.columns,
                       matrix.rows, matrix.column_stride, matrix.row_stride};
}

/* The larger set goes second, where threads share it out. */
static ms_gradient_job oriented(const ms_gradient_job *job) {
    ms_gradient_job turned = *job;
    if (job->pairs.a.rows > job->pairs.b.rows) {
        turned = (ms_gradient_job){job->pairs,
                                   transposed(job->grad),
                                   transposed(job->distances),
                                   {job->out[1], job->out[0]}};
        turned.pairs.a = job->pairs.b;
        turned.pairs.b = job->pairs.a;
    }
    return turned;
}

static bool is_all_zero(const ms_gradient_plan *plan) {
    return plan->metric.slope == MS_SLOPE_NONE || ms_all_entries(&plan->job.pairs) == 0 ||
           plan->job.pairs.a.columns == 0;
}

static bool is_converted(const ms_gradient_plan *plan, const ms_points *out) {
    return out->rows > 0 && out->dtype != plan->forward.metric.out_dtype;
}

static double pair_ns(const ms_gradient_plan *plan, int64_t columns) {
    return plan->term_ns * (double)(columns + 2 * (int64_t)plan->forward.kernels->lanes);
}

static int64_t share_bytes(const ms_gradient_plan *plan) {
    const ms_points *a = &plan->forward.pairs.a;
    return ms_saturating_mul(ms_min(a->rows, MS_GRADIENT_ROWS) * plan->forward.kernels->real_size,
                             a->columns);
}

/* A triangle's first span must hold its slab's own rows. */
static int64_t span_of(const ms_gradient_plan *plan, bool shortest) {
    const ms_pairs *pairs = &plan->forward.pairs;
    const int64_t spans = ms_min(MOST_SHARE_BYTES / share_bytes(plan) + 1, MOST_SPANS);
    const double partner_ns = pair_ns(plan, ms_min(pairs->a.columns, MS_GRADIENT_COLUMNS)) *
                              (double)(ms_min(pairs->a.rows, MS_GRADIENT_ROWS) + ROW_PAIRS);
    const int64_t least =
        ms_max(MS_GRADIENT_ROWS, shortest ? 0 : (int64_t)(SHORTEST_TASK_NS / partner_ns));
    return ms_round_up(ms_max(least, ms_ceil_div(pairs->b.rows, spans)), MS_GRADIENT_SIDE);
}

void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries) {
    const ms_gradient_job job = oriented(&plan->job);
    const ms_metric *metric = &plan->metric;
    const ms_points *a = &job.pairs.a;
    const int64_t partners = job.pairs.b.rows;
    const int64_t pairs = ms_all_entries(&job.pairs);
    int64_t *bytes = &plan->workspace_bytes;
    *bytes = 0;
    if (is_all_zero(plan)) {
        plan->threads = 1;
        return;
    }
    const bool wide = metric->wide_slope || a->dtype == MIDSPAN_FLOAT64 ||
                      job.pairs.b.dtype == MIDSPAN_FLOAT64 || job.grad.dtype == MIDSPAN_FLOAT64 ||
                      job.out[0].dtype == MIDSPAN_FLOAT64 || job.out[1].dtype == MIDSPAN_FLOAT64;
    ms_distance_plan *forward = &plan->forward;
    forward->pairs = job.pairs;
    forward->metric = ms_unsquared(metric, &job.pairs, wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32);
    /* Whether a distance just overflows is slow to decide, and either answer serves. */
    forward->metric.log_infinity = INFINITY;
    const ms_distance_kernels *kernels = forward->kernels = ms_distance_kernels_for(isa, wide);
    plan->kernels = KERNELS[wide][isa];
    plan->band_entries =
        ms_clamp(band_entries ? band_entries
                              : ms_max(BAND_ENTRIES, ms_saturating_mul(MS_GRADIENT_ROWS, partners)),
                 partners - job.pairs.upper, pairs);
    plan->term_ns = SLOPE_NS[metric->slope] / kernels->lanes;
    plan->work_ns = pair_ns(plan, a->columns) * ((double)pairs + ROW_PAIRS * (double)partners);
    plan->threads = ms_useful_threads(plan->threads, plan->work_ns);
    plan->span = span_of(plan, band_entries != 0);
    /* Narrower distances have lost digits; and at any other p, finding them is the lesser part of
     * the work, while one that is a last place off would break a tie. */
    const bool given = metric->slope == MS_SLOPE_LINEAR && !metric->squared &&
                       job.distances.dtype == forward->metric.out_dtype;
    plan->finds_distances = metric->slope != MS_SLOPE_SIGN && !given;
    if (plan->finds_distances) {
        ms_plan_distances(forward, plan->threads, isa, MS_DISTANCE_AUTO);
        ms_reserve(bytes, forward->workspace_bytes);
        plan->distances =
            ms_reserve(bytes, ms_saturating_mul(plan->band_entries, kernels->real_size));
    }
    for (int set = 0; set < 2; set++)
        if (is_converted(plan, &job.out[set]))
            plan->sums[set] = ms_reserve(
                bytes, ms_saturating_mul(job.out[set].rows * a->columns, kernels->real_size));
    if (job.out[0].rows > 0)
        plan->shares =
            ms_reserve(bytes, (ms_ceil_div(partners, plan->span) - 1) * share_bytes(plan));
    plan->scratch_bytes = ms_round_up(plan->kernels->scratch_bytes, MS_CACHE_LINE);
    plan->scratch = ms_reserve(bytes, plan->scratch_bytes * plan->threads);
}

typedef struct gradient_run {
    const ms_gradient_plan *plan;
    ms_gradient_job job;
    ms_team *team;
    char *workspace;
    ms_pair_values grad;
    ms_pair_values distances;
    ms_points sums[2];
    midspan_range slab;
    int64_t spans;
    int64_t task_columns;
    int64_t task_rows;
    int converted; /* the set whose sums are being stored */
    atomic_bool left_out;
} gradient_run;

/* Rows of sums in the workspace. */
static ms_points sums_at(const gradient_run *run, int64_t offset, int64_t rows) {
    const int64_t size = run->plan->forward.kernels->real_size;
    const int64_t columns = run->job.pairs.a.columns;
    return (ms_points){run->workspace + offset,
                       run->plan->forward.metric.out_dtype,
                       false,
                       rows,
                       columns,
                       size * columns,
                       size};
}

static ms_sums share_of(const gradient_run *run, int64_t span) {
    if (span == 0 || !run->sums[0].data)
        return (ms_sums){run->sums[0], 0, run->job.pairs.upper};
    return (ms_sums){sums_at(run, run->plan->shares + (span - 1) * share_bytes(run->plan),
                             run->slab.stop - run->slab.start),
                     run->slab.start, false};
}

static ms_gradient_block block_of(const gradient_run *run, int64_t span, int worker) {
    const ms_pairs *pairs = &run->job.pairs;
    const int64_t first = (pairs->upper ? run->slab.start : 0) + span * run->plan->span;
    return (ms_gradient_block){{&pairs->a, pairs->upper ? &pairs->a : &pairs->b, &run->plan->metric,
                                ms_team_cancel(run->team, worker)},
                               &run->grad,
                               run->plan->metric.slope == MS_SLOPE_SIGN ? NULL : &run->distances,
                               run->slab,
                               {first, ms_min(first + run->plan->span, pairs->b.rows)},
                               share_of(run, span),
                               {run->sums[!pairs->upper], 0, run->slab.start > 0}};
}

static char *scratch_of(const gradient_run *run, int worker) {
    return run->workspace + run->plan->scratch + worker * run->plan->scratch_bytes;
}

static void block_task(void *context, int64_t task, int worker) {
    gradient_run *run = context;
    const ms_gradient_block block = block_of(run, task % run->spans, worker);
    const int64_t begin = task / run->spans * run->task_columns;
    const int64_t end = ms_min(begin + run->task_columns, block.job.a->columns);
    for (int64_t column = begin; column < end; column += MS_GRADIENT_COLUMNS)
        if (run->plan->kernels->add_block(
                &block, (midspan_range){column, ms_min(column + MS_GRADIENT_COLUMNS, end)},
                scratch_of(run, worker)))
            atomic_store(&run->left_out, true);
}

static void left_out_task(void *context, int64_t task, int worker) {
    const gradient_run *run = context;
    ms_gradient_block block = block_of(run, task, worker);
    block.row_sums.started = block.partner_sums.started = true;
    run->plan->kernels->add_left_out(&block, scratch_of(run, worker));
}

/* The shares lie in plain rows, so those of a task are added as one run. */
static void share_task(void *context, int64_t task, int worker) {
    (void)worker;
    const gradient_run *run = context;
    const ms_gradient_kernels *kernels = run->plan->kernels;
    const int64_t columns = run->sums[0].columns;
    const int64_t first = task * run->task_rows;
    const int64_t end = ms_min(first + run->task_rows, run->slab.stop - run->slab.start);
    const ms_sums total = {share_of(run, 1).values, 0, true};
    for (int64_t span = 2; span < run->spans; span++) {
        const ms_sums share = share_of(run, span);
        kernels->add_row(&total, first, (midspan_range){0, (end - first) * columns},
                         ms_coordinate(&share.values, first, 0));
    }
    for (int64_t row = first; row < end; row++)
        kernels->add_row(&(ms_sums){run->sums[0], 0, true}, run->slab.start + row,
                         (midspan_range){0, columns}, ms_coordinate(&total.values, row, 0));
}

static void store_task(void *context, int64_t task, int worker) {
    (void)worker;
    const gradient_run *run = context;
    const ms_points *sums = &run->sums[run->converted];
    const int64_t first = task * run->task_rows;
    for (int64_t row = first; row < ms_min(first + run->task_rows, sums->rows); row++) {
        const ms_vector out = ms_row_of(&run->job.out[run->converted], row);
        run->plan->forward.kernels->store(&out, 0, ms_coordinate(sums, row, 0), sums->columns);
    }
}

/* Progress stands still through it. */
static void run_rows(gradient_run *run, int64_t rows, int64_t row_values, ms_task_fn task) {
    run->task_rows = ms_ceil_div(ROW_TASK_VALUES, row_values);
    ms_team_stage(run->team, run->team->stage_end, run->team->stage_end);
    ms_parallel(run->team, ms_ceil_div(rows, run->task_rows), task, run);
}

static void add_slab(gradient_run *run) {
    const ms_pairs *pairs = &run->job.pairs;
    const int64_t columns = pairs->a.columns;
    const int64_t rows = run->slab.stop - run->slab.start;
    const int64_t partners = pairs->b.rows - (pairs->upper ? run->slab.start : 0);
    const double chunk_ns = pair_ns(run->plan, MS_GRADIENT_COLUMNS) * (double)(rows + ROW_PAIRS) *
                            (double)ms_min(partners, run->plan->span);
    run->spans = ms_ceil_div(partners, run->plan->span);
    run->task_columns = ((int64_t)(SHORTEST_TASK_NS / chunk_ns) + 1) * MS_GRADIENT_COLUMNS;
    atomic_store(&run->left_out, false);
    ms_parallel(run->team, run->spans * ms_ceil_div(columns, run->task_columns), block_task, run);
    if (atomic_load(&run->left_out))
        ms_parallel(run->team, run->spans, left_out_task, run);
    if (run->spans > 1 && run->sums[0].data)
        run_rows(run, rows, run->spans * columns, share_task);
}

static int64_t first_entry(const ms_pairs *pairs, int64_t row) {
    return pairs->upper ? ms_row_start(pairs->a.rows, ms_min(row, pairs->a.rows - 1))
                        : row * pairs->b.rows;
}

/* The most whole rows whose distances fit, in whole slabs if that is more than one. */
static midspan_range band_from(const ms_gradient_plan *plan, int64_t first) {
    const ms_pairs *pairs = &plan->forward.pairs;
    const int64_t start = first_entry(pairs, first);
    if (ms_all_entries(pairs) - start <= plan->band_entries)
        return (midspan_range){first, pairs->a.rows};
    const int64_t end = pairs->upper ? ms_row_of_entry(pairs->a.rows, start + plan->band_entries)
                                     : first + plan->band_entries / pairs->b.rows;
    return (midspan_range){
        first, end - (end - first > MS_GRADIENT_ROWS ? (end - first) % MS_GRADIENT_ROWS : 0)};
}

static void find_distances(gradient_run *run, midspan_range band) {
    const ms_distance_plan *forward = &run->plan->forward;
    ms_pairs pairs = run->job.pairs;
    pairs.entries =
        (midspan_range){first_entry(&pairs, band.start), first_entry(&pairs, band.stop)};
    const ms_vector found = {run->workspace + run->plan->distances, forward->metric.out_dtype,
                             forward->kernels->real_size};
    const ms_condensed_sink sink = ms_condensed(&pairs, &forward->metric, found);
    ms_run_distances(forward, &pairs, &sink.base, run->workspace, run->team);
    run->distances = (ms_pair_values){{found.data, found.dtype, .column_stride = found.stride,
                                       .row_stride = found.stride * pairs.b.rows},
                                      band.start};
}

static void store_zeros(const ms_points *out, ms_cancel cancel) {
    for (int64_t row = 0, stored = 0; out->columns > 0 && row < out->rows; row++)
        for (int64_t column = 0; column < out->columns; column++) {
            if (ms_cancelled_at(cancel, stored++, 1 << 16))
                return;
            ms_store_real((char *)ms_coordinate(out, row, column), out->dtype, 0);
        }
}

/* Gives the next stage of the progress its part of what is left. */
static void advance(ms_team *team, double part, double end) {
    ms_team_stage(team, team->stage_end, team->stage_end + (end - team->stage_end) * part);
}

void ms_run_gradient(const ms_gradient_plan *plan, const ms_gradient_job *job, char *workspace,
                     ms_team *team) {
    if (is_all_zero(plan)) {
        for (int set = 0; set < 2; set++)
            store_zeros(&job->out[set], ms_team_cancel(team, 0));
        return;
    }
    gradient_run run = {plan, oriented(job), .team = team};
    run.workspace = workspace;
    const ms_pairs *pairs = &run.job.pairs;
    run.grad.values = run.job.grad;
    run.distances.values = run.job.distances;
    for (int set = 0; set < 2; set++)
        run.sums[set] = is_converted(plan, &run.job.out[set])
                            ? sums_at(&run, plan->sums[set], run.job.out[set].rows)
                            : run.job.out[set];
    const double start = team->stage_start;
    const double per_entry = (team->stage_end - start) / (double)ms_all_entries(pairs);
    team->stage_end = start;
    while (run.slab.stop < pairs->a.rows && !team->cancelled) {
        const midspan_range band = band_from(plan, run.slab.stop);
        const int64_t last = first_entry(pairs, band.stop);
        const double end = start + per_entry * (double)last;
        if (plan->finds_distances) {
            advance(team, 1.0 / 3, end);
            find_distances(&run, band);
        }
        while (run.slab.stop < band.stop && !team->cancelled) {
            run.slab =
                (midspan_range){run.slab.stop, ms_min(run.slab.stop + MS_GRADIENT_ROWS, band.stop)};
            const int64_t done = first_entry(pairs, run.slab.start);
            advance(team,
                    (double)(first_entry(pairs, run.slab.stop) - done) /
                        (double)ms_max(last - done, 1),
                    end);
            add_slab(&run);
        }
    }
    for (; run.converted < 2; run.converted++)
        if (is_converted(plan, &run.job.out[run.converted]))
            run_rows(&run, run.sums[run.converted].rows, pairs->a.columns, store_task);
}
