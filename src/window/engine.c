#include "window/engine.h"

#include "select/result.h"
#include "window/block.h"
#include "window/core.h"
#include "window/gaps.h"

/* Planning another regime would cost a job this short more than it could gain. */
static const double SHORT_JOB_NANOSECONDS = 5e3;

static const ms_window_method *const METHODS[MS_WINDOW_REGIME_COUNT] = {
    [MS_WINDOW_SQUARES] = &ms_window_squares,
    [MS_WINDOW_NETWORKS] = &ms_window_networks,
    [MS_WINDOW_HISTOGRAMS] = &ms_window_histograms,
    [MS_WINDOW_RANKS] = &ms_window_ranks,
    [MS_WINDOW_CORES] = &ms_window_cores};

/* A rolling window of floats that must be full is a filter with NaN outside. */
static void apply_rule(ms_window_plan *plan) {
    const int64_t values = plan->box.values;
    const int64_t min_count = plan->rule.min_count;
    const int64_t infinity = plan->type.format.infinity;
    plan->out_size = min_count && !infinity ? (int)sizeof(double) : plan->type.size;
    plan->has_gaps = min_count && (min_count != values || !infinity);
    plan->planes = 1;
    if (min_count)
        plan->planes = values % 2 == 0 ? 2 : min_count < values ? 3 : 1;
    if (min_count || ms_fills_with_nan(plan))
        plan->rule.fill = ms_quiet_nan_key(infinity);
}

static double try_regime(ms_window_plan *plan, ms_window_regime regime, int threads,
                         const ms_window_limits *limits) {
    plan->regime = regime;
    plan->threads = threads;
    plan->batch = 1;
    plan->shared_bytes = 0;
    for (int a = 0; a < plan->box.rank; a++)
        plan->box.axis[a].unit = 1;
    return METHODS[regime]->plan(plan, limits);
}

/* Planning for cores reshapes the box, so it works on a copy until it is chosen. */
static MS_NOINLINE double time_of(const ms_window_plan *plan, ms_window_regime regime, int threads,
                                  const ms_window_limits *limits) {
    ms_window_plan copy;
    memcpy(&copy, plan,
           (size_t)((const char *)&plan->box.axis[plan->box.rank] - (const char *)plan));
    return try_regime(&copy, regime, threads, limits);
}

void ms_schedule_window(ms_window_plan *plan, midspan_plan *owner, const ms_view *x,
                        const ms_window_tuning *tuning) {
    plan->type = ms_key_type_of(x->dtype, x->swapped, tuning->isa);
    apply_rule(plan);
    plan->isa = tuning->isa;
    plan->kernels = ms_window_kernels_for(plan, plan->type.size);
    plan->out_kernels = ms_window_kernels_for(plan, plan->out_size);
    plan->dropped = 0;
    const ms_window_limits limits = {
        ms_max(MS_FREE_WORKSPACE, x->count / MS_INPUT_PER_WORKSPACE * x->item_size),
        tuning->block_keys ? tuning->block_keys : INT64_MAX, tuning->tile_side};
    ms_window_regime best = MS_WINDOW_RANKS;
    double least = INFINITY;
    for (ms_window_regime regime = MS_WINDOW_SQUARES; regime < MS_WINDOW_REGIME_COUNT; regime++) {
        if (least < SHORT_JOB_NANOSECONDS && !tuning->regime)
            break;
        double time = time_of(plan, regime, owner->threads, &limits);
        if (regime == tuning->regime && time < INFINITY)
            time = 0;
        if (time < least) {
            least = time;
            best = regime;
        }
    }
    MS_ASSERT(least < INFINITY);
    plan->nanoseconds = try_regime(plan, best, owner->threads, &limits);
    owner->threads = plan->threads;
    plan->shared = ms_plan_reserve(owner, plan->shared_bytes + plan->threads * plan->worker_bytes);
}

static ms_contents load_block(ms_window_batch *batch, const int64_t *corner, char *keys) {
    const ms_window_plan *plan = batch->job->plan;
    const ms_box_axis *axis = &plan->box.axis[plan->box.longest];
    if (plan->dropped)
        return ms_load_with_short_core(batch, corner);
    const int64_t first = corner[plan->box.longest] - axis->back;
    return (ms_contents){
        ms_load_layers(batch->job, corner, 0, ms_block_extent(&plan->box.axis[0]), keys),
        {ms_max(-first, 0), ms_min(axis->x_length - first, ms_block_extent(axis))},
        plan->rule.min_count};
}

/* On Zen 1, a scalar pass costs for each key what vector passes do for so many bytes. */
enum { SCALAR_PASS_BYTES = 48 };

/* Each pass doubles how far along an axis a key speaks for. This uses up the keys. */
static void give_nans(const ms_window_plan *plan, char *keys, char *results) {
    const ms_box *box = &plan->box;
    for (const ms_box_axis *axis = box->axis; axis < box->axis + box->rank; axis++) {
        if (axis->pitch == 1 && axis->side >= (int64_t)1 << (SCALAR_PASS_BYTES / plan->type.size)) {
            plan->kernels->spread_nans_far(keys, box->keys, axis->side, plan->type.format.infinity);
            continue;
        }
        for (int64_t reach = 1; reach < axis->side; reach *= 2) {
            const int64_t distance = ms_min(reach, axis->side - reach) * axis->pitch;
            plan->kernels->spread_nans(keys, box->keys - distance, distance);
        }
    }
    plan->kernels->copy_nans(results, keys, ms_result_span(box), plan->type.format.infinity);
}

static void take_means(const ms_window_plan *plan, char *lower, char *upper, char *means) {
    const int size = plan->type.size;
    const int64_t span = ms_result_span(&plan->box);
    if (plan->type.format.infinity) {
        plan->kernels->store_means(means, lower, upper, span, plan->type.format);
        return;
    }
    const int64_t padded = ms_round_up(span, MS_CACHE_LINE / size);
    plan->kernels->store(&(ms_matrix){lower, 1, padded, 0, size}, &plan->type.format, lower, 0);
    if (upper != lower)
        plan->kernels->store(&(ms_matrix){upper, 1, padded, 0, size}, &plan->type.format, upper, 0);
    ms_store_results(&plan->type, &(ms_question){.mean = true}, means, plan->out_size,
                     &(ms_neighbours){lower, upper, .count = span});
}

static void finish_block(const ms_window_batch *batch, const int64_t *corner,
                         const ms_contents *contents, int64_t offset) {
    const ms_window_plan *plan = batch->job->plan;
    char *keys = batch->keys + offset;
    char *results = batch->results + offset;
    char *means = batch->keys + plan->means;
    const bool gaps = ms_any_gaps(plan, contents);
    char *lower = results + (plan->planes == 3 && !gaps ? ms_plane_bytes(plan) : 0);
    char *upper = results + (plan->planes > 1 ? ms_plane_bytes(plan) : 0);
    ms_gap_counts counts;
    if (gaps) {
        counts = ms_count_gaps(plan, contents, keys, (int32_t *)(batch->keys + plan->gaps));
        if (plan->planes > 1)
            plan->kernels->pick_middles(&counts, results, plan->planes, ms_plane_bytes(plan));
    } else if (contents->has_nan) {
        give_nans(plan, keys, results);
    }
    if (!plan->rule.min_count || (plan->type.format.infinity && lower == upper && !gaps)) {
        ms_store_block(batch->job, corner, lower, &plan->type.format);
        return;
    }
    take_means(plan, lower, upper, means);
    if (gaps)
        ms_blank_sparse(plan, contents, &counts, means);
    ms_store_block(batch->job, corner, means, &ms_already_keys);
}

static int64_t batch_count(const ms_window_plan *plan) {
    return ms_ceil_div(plan->box.blocks, plan->batch);
}

/* Tasks that run together write far apart. Threads that meet the same fresh page each clear one.
 * The last batch goes first, as both ends of a series are slow. */
static int64_t batch_of(const ms_window_plan *plan, int64_t task) {
    const int64_t part = task % plan->threads;
    const int64_t longer_parts = batch_count(plan) % plan->threads;
    const int64_t turn = part * (batch_count(plan) / plan->threads) + ms_min(part, longer_parts) +
                         task / plan->threads;
    return (turn > 0 ? turn : batch_count(plan)) - 1;
}

static void run_batch(void *context, int64_t task, int worker) {
    const ms_window_job *job = context;
    const ms_window_plan *plan = job->plan;
    char *own = job->workspace + plan->shared + plan->shared_bytes + worker * plan->worker_bytes;
    ms_window_batch batch = {job,
                             own,
                             own + plan->results,
                             own + plan->scratch,
                             ms_team_cancel(job->team, worker),
                             {INT64_MIN, INT64_MAX}};
    const int64_t first = batch_of(plan, task) * plan->batch;
    const int64_t count = ms_min(plan->batch, plan->box.blocks - first);
    ms_contents contents[MS_SLOT_BYTES];
    int64_t corner[MIDSPAN_MAX_RANK];
    for (int64_t i = 0; i < count; i++) {
        char *keys = batch.keys + i * plan->block_bytes;
        ms_block_corner(&plan->box, first + i, corner);
        contents[i] = load_block(&batch, corner, keys);
        if (plan->planes > 1 && ms_any_gaps(plan, &contents[i]))
            ms_mark_gaps(plan, &contents[i], keys, (int32_t *)(own + plan->gaps));
    }
    METHODS[plan->regime]->find(&batch);
    if (ms_cancelled(batch.cancel))
        return;
    for (int64_t i = 0; i < count; i++) {
        ms_block_corner(&plan->box, first + i, corner);
        finish_block(&batch, corner, &contents[i], i * plan->block_bytes);
    }
}

void ms_run_window(ms_window_job *job) {
    const ms_window_plan *plan = job->plan;
    if (METHODS[plan->regime]->prepare)
        METHODS[plan->regime]->prepare(job);
    ms_parallel(job->team, batch_count(plan), run_batch, job);
}
