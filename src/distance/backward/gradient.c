#include "distance/backward/gradient.h"

#include <stdatomic.h>

#include "base/element.h"
#include "distance/output.h"
#include "distance/sinks/condensed.h"

enum { ROW_TASK_VALUES = 1 << 14 }; /* for a task that only adds or converts */

typedef struct track {
    int64_t number;
    midspan_range slab;
    int64_t spans;
    ms_points sums[2]; /* as the run's, but for its copy of the partners' */
    bool started;
    int64_t first_partner; /* that it has ever had */
} track;

typedef struct gradient_run {
    const ms_gradient_plan *plan;
    ms_gradient_job job;
    ms_team *team;
    char *workspace;
    ms_pair_values grad;
    ms_pair_values distances;
    ms_points sums[2];
    track tracks[MS_MOST_TRACKS];
    int64_t busy_tracks;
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

static ms_sums share_of(const gradient_run *run, const track *t, int64_t span) {
    if (span == 0 || !t->sums[0].data)
        return (ms_sums){t->sums[0], 0, run->job.pairs.upper};
    const int64_t offset =
        t->number * run->plan->track_share_bytes + (span - 1) * run->plan->share_bytes;
    return (ms_sums){sums_at(run, run->plan->shares + offset, t->slab.stop - t->slab.start),
                     t->slab.start, false};
}

static ms_gradient_block block_of(const gradient_run *run, const track *t, int64_t span,
                                  int worker) {
    const ms_pairs *pairs = &run->job.pairs;
    const int64_t first = (pairs->upper ? t->slab.start : 0) + span * run->plan->span;
    return (ms_gradient_block){{&pairs->a, pairs->upper ? &pairs->a : &pairs->b, &run->plan->metric,
                                ms_team_cancel(run->team, worker)},
                               &run->plan->powers,
                               &run->grad,
                               run->plan->metric.slope == MS_SLOPE_SIGN ? NULL : &run->distances,
                               t->slab,
                               {first, ms_min(first + run->plan->span, pairs->b.rows)},
                               share_of(run, t, span),
                               {t->sums[!pairs->upper], 0, t->started}};
}

/* Takes the track's part out of a task's number. No later track has more spans than the first. */
static const track *track_of(const gradient_run *run, int64_t *task) {
    const track *t = &run->tracks[*task % run->busy_tracks];
    *task /= run->busy_tracks;
    return t;
}

static char *scratch_of(const gradient_run *run, int worker) {
    return run->workspace + run->plan->scratch + worker * run->plan->scratch_bytes;
}

/* A long span's terms are summed in stretches, or their roundings would pile up. */
static void add_span(gradient_run *run, ms_gradient_block block, midspan_range columns,
                     int worker) {
    enum { STRETCH = 32 * MS_GRADIENT_SIDE };
    const int64_t end = block.partners.stop;
    do {
        block.partners.stop = ms_min(block.partners.start + STRETCH, end);
        if (run->plan->kernels->add_block(&block, columns, scratch_of(run, worker)))
            atomic_store(&run->left_out, true);
        block.row_sums.started = true;
        block.partners.start = block.partners.stop;
    } while (block.partners.start < end && !ms_cancelled(block.job.cancel));
}

static void block_task(void *context, int64_t task, int worker) {
    gradient_run *run = context;
    const track *t = track_of(run, &task);
    const int64_t spans = run->tracks[0].spans;
    if (task % spans >= t->spans)
        return;
    const ms_gradient_block block = block_of(run, t, task % spans, worker);
    const int64_t begin = task / spans * run->task_columns;
    const int64_t end = ms_min(begin + run->task_columns, block.job.a->columns);
    for (int64_t column = begin; column < end; column += MS_GRADIENT_COLUMNS)
        add_span(run, block, (midspan_range){column, ms_min(column + MS_GRADIENT_COLUMNS, end)},
                 worker);
}

static void left_out_task(void *context, int64_t task, int worker) {
    const gradient_run *run = context;
    const track *t = track_of(run, &task);
    if (task >= t->spans)
        return;
    ms_gradient_block block = block_of(run, t, task, worker);
    block.row_sums.started = block.partner_sums.started = true;
    run->plan->kernels->add_left_out(&block, scratch_of(run, worker));
}

/* The shares lie in plain rows, so those of a task are added as one run. */
static void share_task(void *context, int64_t task, int worker) {
    (void)worker;
    const gradient_run *run = context;
    const ms_gradient_kernels *kernels = run->plan->kernels;
    const track *t = track_of(run, &task);
    const int64_t columns = t->sums[0].columns;
    const int64_t first = task * run->task_rows;
    const int64_t end = ms_min(first + run->task_rows, t->slab.stop - t->slab.start);
    if (t->spans == 1 || first >= end)
        return;
    const ms_sums total = {share_of(run, t, 1).values, 0, true};
    for (int64_t span = 2; span < t->spans; span++) {
        const ms_sums share = share_of(run, t, span);
        kernels->add_row(&total, first, (midspan_range){0, (end - first) * columns},
                         ms_coordinate(&share.values, first, 0));
    }
    for (int64_t row = first; row < end; row++)
        kernels->add_row(&(ms_sums){t->sums[0], 0, true}, t->slab.start + row,
                         (midspan_range){0, columns}, ms_coordinate(&total.values, row, 0));
}

static void copies_task(void *context, int64_t task, int worker) {
    (void)worker;
    const gradient_run *run = context;
    const int set = !run->job.pairs.upper;
    const ms_sums total = {run->sums[set], 0, true};
    const int64_t end = ms_min((task + 1) * run->task_rows, total.values.rows);
    for (const track *t = run->tracks + 1; t < run->tracks + run->plan->tracks && t->started; t++)
        for (int64_t row = ms_max(task * run->task_rows, t->first_partner); row < end; row++)
            run->plan->kernels->add_row(&total, row, (midspan_range){0, total.values.columns},
                                        ms_coordinate(&t->sums[set], row, 0));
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
static void run_rows(gradient_run *run, int64_t sets, int64_t rows, int64_t row_values,
                     ms_task_fn task) {
    run->task_rows = ms_ceil_div(ROW_TASK_VALUES, row_values);
    ms_team_stage(run->team, run->team->stage_end, run->team->stage_end);
    ms_parallel(run->team, sets * ms_ceil_div(rows, run->task_rows), task, run);
}

/* Takes a slab of these rows on each track, as far as they go. */
static void add_slabs(gradient_run *run, midspan_range rows) {
    const ms_pairs *pairs = &run->job.pairs;
    const int64_t columns = pairs->a.columns;
    const int64_t tracks = run->busy_tracks = ms_ceil_div(rows.stop - rows.start, MS_GRADIENT_ROWS);
    int64_t blocks = 0;
    for (track *t = run->tracks; t < run->tracks + tracks; t++) {
        const int64_t start = rows.start + t->number * MS_GRADIENT_ROWS;
        const int64_t first_partner = pairs->upper ? start : 0;
        t->slab = (midspan_range){start, ms_min(start + MS_GRADIENT_ROWS, rows.stop)};
        blocks += t->spans = ms_ceil_div(pairs->b.rows - first_partner, run->plan->span);
        t->first_partner = t->started ? t->first_partner : first_partner;
    }
    const int64_t spans = run->tracks[0].spans;
    const int64_t slab_rows = run->tracks[0].slab.stop - rows.start;
    run->task_columns = ms_gradient_task_columns(run->plan, slab_rows, blocks);
    atomic_store(&run->left_out, false);
    ms_parallel(run->team, tracks * spans * ms_ceil_div(columns, run->task_columns), block_task,
                run);
    if (atomic_load(&run->left_out))
        ms_parallel(run->team, tracks * spans, left_out_task, run);
    if (spans > 1 && run->sums[0].data)
        run_rows(run, tracks, slab_rows, spans * columns, share_task);
    for (track *t = run->tracks; t < run->tracks + tracks; t++)
        t->started = true;
}

static void lay_tracks(gradient_run *run) {
    const int set = !run->job.pairs.upper;
    for (int64_t n = 0; n < run->plan->tracks; n++) {
        run->tracks[n] = (track){n, .sums = {run->sums[0], run->sums[1]}};
        if (n > 0 && run->sums[set].data)
            run->tracks[n].sums[set] = sums_at(
                run, run->plan->copies + (n - 1) * run->plan->copy_bytes, run->sums[set].rows);
    }
}

static int64_t first_entry(const ms_pairs *pairs, int64_t row) {
    return pairs->upper ? ms_row_start(pairs->a.rows, ms_min(row, pairs->a.rows - 1))
                        : row * pairs->b.rows;
}

/* The most whole rows whose distances fit, in whole slabs for all tracks if they can be. */
static midspan_range band_from(const ms_gradient_plan *plan, int64_t first) {
    const ms_pairs *pairs = &plan->forward.pairs;
    const int64_t start = first_entry(pairs, first);
    if (ms_all_entries(pairs) - start <= plan->band_entries)
        return (midspan_range){first, pairs->a.rows};
    const int64_t end = pairs->upper ? ms_row_of_entry(pairs->a.rows, start + plan->band_entries)
                                     : first + plan->band_entries / pairs->b.rows;
    const int64_t round = plan->tracks * MS_GRADIENT_ROWS;
    const int64_t step = end - first >= round             ? round
                         : end - first > MS_GRADIENT_ROWS ? MS_GRADIENT_ROWS
                                                          : 1;
    return (midspan_range){first, end - (end - first) % step};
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
    if (plan->all_zero) {
        for (int set = 0; set < 2; set++)
            store_zeros(&job->out[set], ms_team_cancel(team, 0));
        return;
    }
    gradient_run run = {plan, ms_oriented(job), .team = team};
    run.workspace = workspace;
    const ms_pairs *pairs = &run.job.pairs;
    run.grad.values = run.job.grad;
    run.distances.values = run.job.distances;
    for (int set = 0; set < 2; set++) {
        run.sums[set] = plan->converts[set] ? sums_at(&run, plan->sums[set], run.job.out[set].rows)
                                            : run.job.out[set];
        ms_touch_output(&run.sums[set], team);
    }
    const double start = team->stage_start;
    const double per_entry = (team->stage_end - start) / (double)ms_all_entries(pairs);
    team->stage_end = start;
    lay_tracks(&run);
    for (int64_t row = 0; row < pairs->a.rows && !team->cancelled;) {
        const midspan_range band = band_from(plan, row);
        const int64_t last = first_entry(pairs, band.stop);
        const double end = start + per_entry * (double)last;
        if (plan->finds_distances) {
            advance(team, 1.0 / 3, end);
            find_distances(&run, band);
        }
        while (row < band.stop && !team->cancelled) {
            const midspan_range rows = {row,
                                        ms_min(row + plan->tracks * MS_GRADIENT_ROWS, band.stop)};
            const int64_t done = first_entry(pairs, row);
            advance(team,
                    (double)(first_entry(pairs, rows.stop) - done) / (double)ms_max(last - done, 1),
                    end);
            add_slabs(&run, rows);
            row = rows.stop;
        }
    }
    if (plan->tracks > 1 && run.sums[!pairs->upper].data)
        run_rows(&run, 1, pairs->b.rows, plan->tracks * pairs->a.columns, copies_task);
    for (; run.converted < 2; run.converted++)
        if (plan->converts[run.converted])
            run_rows(&run, 1, run.sums[run.converted].rows, pairs->a.columns, store_task);
}
