#include "window/plan.h"

#include "runtime/dispatch.h"

enum {
    BYTES_PER_THREAD = 2 << 20, /* beside the limit on the workspace */
    FIXED_BYTES = 64 << 10,     /* what a sort takes beside its share for each key */
    /* Even shares of the work make the time rise and fall, so a search goes on past this many. */
    SLOWER_TRIES = 3,
};

MS_DECLARE_KERNELS(ms_window_kernels, ms_window_8);
MS_DECLARE_KERNELS(ms_window_kernels, ms_window_16);
MS_DECLARE_KERNELS(ms_window_kernels, ms_window_32);
MS_DECLARE_KERNELS(ms_window_kernels, ms_window_64);

const ms_window_kernels *ms_window_kernels_for(const ms_window_plan *plan, int lane_size) {
    static const ms_window_kernels *const tables[][MS_ISA_COUNT] = {
        MS_KERNELS_BY_ISA(ms_window_8), MS_KERNELS_BY_ISA(ms_window_16),
        MS_KERNELS_BY_ISA(ms_window_32), MS_KERNELS_BY_ISA(ms_window_64)};
    return tables[__builtin_ctz((unsigned)lane_size)][plan->isa];
}

/* Measured on Zen 1: a byte's way from x into a block and out again, and what a block costs beside
 * its bytes. */
static const double BYTE_NANOSECONDS = 0.12;
static const double BLOCK_NANOSECONDS = 300;

static bool takes_means(const ms_window_plan *plan) {
    return plan->has_gaps || plan->planes > 1;
}

double ms_lay_out(ms_window_plan *plan, const ms_window_limits *limits, int64_t scratch_bytes,
                  double task_nanoseconds) {
    const ms_box *box = &plan->box;
    if (box->keys > limits->workspace + (int64_t)BYTES_PER_THREAD * plan->threads)
        return INFINITY;
    /* An odd number of lines, so that the blocks of a batch fall in different cache sets. */
    const int64_t lines = ms_ceil_div(box->keys * plan->type.size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->block_bytes = (lines | 1) * MS_CACHE_LINE;
    int64_t bytes = ms_plane_bytes(plan);
    const int64_t counts =
        plan->has_gaps ? box->keys + box->axis[box->longest].pitch + MS_KEY_SLACK : 0;
    plan->results = ms_reserve(&bytes, plan->planes * ms_plane_bytes(plan));
    plan->gaps = ms_reserve(&bytes, counts * (int64_t)sizeof(int32_t));
    plan->means =
        ms_reserve(&bytes, takes_means(plan) ? box->keys * plan->out_size + MS_KEY_SLACK : 0);
    plan->scratch = ms_reserve(&bytes, scratch_bytes);
    plan->worker_bytes = bytes;

    const int64_t tasks = ms_ceil_div(box->blocks, plan->batch);
    const double task =
        task_nanoseconds + (double)ms_min(plan->batch, box->blocks) *
                               (BLOCK_NANOSECONDS + BYTE_NANOSECONDS * (double)plan->block_bytes);
    plan->threads = ms_useful_threads((int)ms_min(plan->threads, tasks), task * (double)tasks);
    if (bytes > BYTES_PER_THREAD) {
        const int64_t spare = limits->workspace - plan->shared_bytes;
        plan->threads = (int)ms_min(plan->threads, spare / (bytes - BYTES_PER_THREAD));
    }
    return plan->threads < 1 ? INFINITY : task * (double)ms_ceil_div(tasks, plan->threads);
}

int64_t ms_most_keys(const ms_window_plan *plan, const ms_window_limits *limits,
                     int64_t scratch_per_key, int64_t scratch) {
    const int64_t per_key = scratch_per_key + (1 + plan->planes) * plan->type.size +
                            (plan->has_gaps ? (int)sizeof(int32_t) : 0) +
                            (takes_means(plan) ? plan->out_size : 0);
    const int64_t bytes =
        BYTES_PER_THREAD + limits->workspace / plan->threads - FIXED_BYTES - scratch;
    return ms_min(ms_min(bytes / per_key, MS_MOST_SORTED_KEYS), limits->block_keys);
}

double ms_plan_quickest(ms_window_plan *plan, const ms_window_limits *limits, int64_t keys,
                        int64_t scratch_per_key, ms_block_planner *planner) {
    double least = INFINITY;
    int64_t best_keys = 0;
    int best_threads = plan->threads;
    for (int threads = plan->threads; threads > 0; threads /= 2) {
        plan->threads = threads;
        const int64_t most = ms_min(keys, ms_most_keys(plan, limits, scratch_per_key, 0));
        double previous = INFINITY;
        int slower = 0;
        for (int64_t tried = most; slower < SLOWER_TRIES && tried >= plan->box.values;) {
            plan->threads = threads;
            const double time = planner(plan, limits, tried);
            if (time < least) {
                least = time;
                best_keys = tried;
                best_threads = threads;
            }
            slower += time > previous;
            previous = fmin(previous, time);
            tried = ms_min(tried, plan->box.keys) * 3 / 4;
        }
        if (most == keys)
            break;
    }
    plan->threads = best_threads;
    return planner(plan, limits, best_keys);
}
