#include "distance/backward/plan.h"

#include <math.h>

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
    /* Narrower tasks keep more threads busy, but each weighs its pairs again. */
    LEAST_TASK_COLUMNS = 32,
    MOST_SPANS = 128, /* each share adds a rounding */
    MOST_SHARE_BYTES = 8 << 20,
    /* Tracks are added until so many tasks could run at once, or their memory runs out. */
    WANTED_TASKS = 400,
    MOST_TRACK_BYTES = 12 << 20,
    LEAST_TRACKED_NS = 10 * 1000 * 1000,
    ROW_PAIRS = 4, /* reading and writing a row costs about as much as these pairs */
};

ms_gradient_job ms_oriented(const ms_gradient_job *job) {
    ms_gradient_job turned = *job;
    if (job->pairs.a.rows > job->pairs.b.rows) {
        turned = (ms_gradient_job){job->pairs,
                                   ms_transposed(job->grad),
                                   ms_transposed(job->distances),
                                   {job->out[1], job->out[0]}};
        turned.pairs.a = job->pairs.b;
        turned.pairs.b = job->pairs.a;
    }
    return turned;
}

static double pair_ns(const ms_gradient_plan *plan, int64_t columns) {
    return plan->term_ns * (double)(columns + 2 * (int64_t)plan->forward.kernels->lanes);
}

/* A triangle's first span must hold its slab's own rows. */
static int64_t span_of(const ms_gradient_plan *plan, bool shortest) {
    const ms_pairs *pairs = &plan->forward.pairs;
    const int64_t spans = ms_min(MOST_SHARE_BYTES / plan->share_bytes + 1, MOST_SPANS);
    const double partner_ns = pair_ns(plan, ms_min(pairs->a.columns, MS_GRADIENT_COLUMNS)) *
                              (double)(ms_min(pairs->a.rows, MS_GRADIENT_ROWS) + ROW_PAIRS);
    const int64_t least =
        ms_max(MS_GRADIENT_ROWS, shortest ? 0 : (int64_t)(SHORTEST_TASK_NS / partner_ns));
    return ms_round_up(ms_max(least, ms_ceil_div(pairs->b.rows, spans)), MS_GRADIENT_SIDE);
}

static int64_t tracks_of(const ms_gradient_plan *plan, bool forced) {
    const ms_pairs *pairs = &plan->forward.pairs;
    const int64_t tasks =
        ms_ceil_div(pairs->b.rows, plan->span) * ms_ceil_div(pairs->a.columns, MS_GRADIENT_COLUMNS);
    const int64_t affordable =
        MOST_TRACK_BYTES / ms_saturating_add(plan->track_share_bytes, plan->copy_bytes) + 1;
    const int64_t slabs = ms_ceil_div(pairs->a.rows, MS_GRADIENT_ROWS);
    if (!forced && plan->work_ns < LEAST_TRACKED_NS)
        return 1;
    const int64_t most =
        ms_min(ms_min(ms_ceil_div(WANTED_TASKS, tasks), affordable), MS_MOST_TRACKS);
    return ms_ceil_div(slabs, ms_ceil_div(slabs, most)); /* no more than those rounds need */
}

static void set_ratio_power(ms_ratio_power *power, double exponent, bool drops_tiny, bool wide) {
    power->exponent = exponent;
    power->drops_tiny = drops_tiny;
    power->chained = exponent <= MS_LONGEST_CHAIN &&
                     (!wide || (exponent > 0 && 2 * exponent == (int)(2 * exponent)));
    if (power->chained)
        ms_set_chain(&power->chain, exponent, wide);
}

void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries) {
    const ms_gradient_job job = ms_oriented(&plan->job);
    const ms_metric *metric = &plan->metric;
    const ms_points *a = &job.pairs.a;
    const int64_t partners = job.pairs.b.rows;
    const int64_t pairs = ms_all_entries(&job.pairs);
    int64_t *bytes = &plan->workspace_bytes;
    *bytes = 0;
    plan->all_zero = metric->slope == MS_SLOPE_NONE || pairs == 0 || a->columns == 0;
    if (plan->all_zero) {
        plan->threads = 1;
        return;
    }
    const bool wide = metric->wide || metric->wide_slope || job.grad.dtype == MIDSPAN_FLOAT64 ||
                      job.out[0].dtype == MIDSPAN_FLOAT64 || job.out[1].dtype == MIDSPAN_FLOAT64;
    ms_distance_plan *forward = &plan->forward;
    forward->pairs = job.pairs;
    ms_choose_metric(&forward->metric,
                     (ms_norm){metric->kind, metric->p, false, metric->propagate_nan}, &job.pairs,
                     wide ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32);
    MS_ASSERT(forward->metric.wide == wide);
    /* Whether a distance just overflows is slow to decide, and either answer serves. */
    forward->metric.log_infinity = INFINITY;
    const ms_distance_kernels *kernels = forward->kernels = ms_distance_kernels_for(isa, wide);
    plan->kernels = KERNELS[wide][isa];
    if (metric->slope == MS_SLOPE_POWER) {
        const double half = metric->slope_exponent / 2;
        set_ratio_power(&plan->powers.root, half, half >= 1, wide);
        set_ratio_power(&plan->powers.term, metric->exponent, true, wide);
    }
    plan->band_entries =
        ms_clamp(band_entries ? band_entries
                              : ms_max(BAND_ENTRIES, ms_saturating_mul(MS_GRADIENT_ROWS, partners)),
                 partners - job.pairs.upper, pairs);
    plan->term_ns = SLOPE_NS[metric->slope] / kernels->lanes;
    plan->work_ns = pair_ns(plan, a->columns) * ((double)pairs + ROW_PAIRS * (double)partners);
    plan->threads = ms_useful_threads(plan->threads, plan->work_ns);
    plan->share_bytes =
        ms_saturating_mul(ms_min(a->rows, MS_GRADIENT_ROWS) * kernels->real_size, a->columns);
    plan->span = span_of(plan, band_entries != 0);
    plan->track_share_bytes = (ms_ceil_div(partners, plan->span) - 1) * plan->share_bytes;
    plan->copy_bytes = ms_saturating_mul(partners * a->columns, kernels->real_size);
    plan->tracks = tracks_of(plan, band_entries != 0);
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
    for (int set = 0; set < 2; set++) {
        plan->converts[set] =
            job.out[set].rows > 0 && job.out[set].dtype != forward->metric.out_dtype;
        if (plan->converts[set])
            plan->sums[set] = ms_reserve(
                bytes, ms_saturating_mul(job.out[set].rows * a->columns, kernels->real_size));
    }
    if (job.out[0].rows > 0)
        plan->shares = ms_reserve(bytes, plan->tracks * plan->track_share_bytes);
    if (job.out[!job.pairs.upper].rows > 0)
        plan->copies = ms_reserve(bytes, (plan->tracks - 1) * plan->copy_bytes);
    plan->scratch_bytes = ms_round_up(plan->kernels->scratch_bytes, MS_CACHE_LINE);
    plan->scratch = ms_reserve(bytes, plan->scratch_bytes * plan->threads);
}

/* The time of the thread with the most tasks, if those have this many columns. */
static double longest_share(const ms_gradient_plan *plan, int64_t blocks, int64_t width) {
    const int64_t columns = plan->forward.pairs.b.columns;
    return (double)ms_ceil_div(blocks * ms_ceil_div(columns, width), plan->threads) *
           pair_ns(plan, ms_min(width, columns));
}

/* Columns do not meet in any sum, so how they are cut may depend on the threads. */
int64_t ms_gradient_task_columns(const ms_gradient_plan *plan, int64_t rows, int64_t blocks) {
    const ms_points *b = &plan->forward.pairs.b;
    const double chunk_ns = pair_ns(plan, MS_GRADIENT_COLUMNS) * (double)(rows + ROW_PAIRS) *
                            (double)ms_min(b->rows, plan->span);
    int64_t width = ((int64_t)(SHORTEST_TASK_NS / chunk_ns) + 1) * MS_GRADIENT_COLUMNS;
    if (width == MS_GRADIENT_COLUMNS)
        for (int64_t narrower = width / 2; narrower >= LEAST_TASK_COLUMNS; narrower /= 2)
            if (longest_share(plan, blocks, narrower) < longest_share(plan, blocks, width))
                width = narrower;
    return width;
}
