#include "window/plan.h"

/* Measured on Zen 3: a byte's way from x into a block and out again, and what a block costs beside
 * its bytes. */
static const double BYTE_NANOSECONDS = 0.06;
static const double BLOCK_NANOSECONDS = 150;

double ms_lay_out(ms_window_plan *plan, const ms_window_limits *limits, int64_t scratch_bytes,
                  double task_nanoseconds) {
    const ms_box *box = &plan->box;
    if (box->keys > limits->workspace + (int64_t)MS_WINDOW_BYTES_PER_THREAD * plan->threads)
        return INFINITY;
    /* An odd number of lines, so that the blocks of a batch fall in different cache sets. */
    const int64_t lines = ms_ceil_div(box->keys * plan->type.size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->block_bytes = (lines | 1) * MS_CACHE_LINE;
    int64_t bytes = ms_plane_bytes(plan);
    const int64_t counts = plan->has_gaps ? box->keys + box->axis[box->longest].pitch : 0;
    plan->results = ms_reserve(&bytes, plan->planes * ms_plane_bytes(plan));
    plan->gaps = ms_reserve(&bytes, counts * (int64_t)sizeof(int32_t));
    plan->means =
        ms_reserve(&bytes, plan->rule.min_count ? box->keys * plan->out_size + MS_KEY_SLACK : 0);
    plan->scratch = ms_reserve(&bytes, scratch_bytes);
    plan->worker_bytes = bytes;

    const int64_t tasks = ms_ceil_div(box->blocks, plan->batch);
    const double task =
        task_nanoseconds + (double)ms_min(plan->batch, box->blocks) *
                               (BLOCK_NANOSECONDS + BYTE_NANOSECONDS * (double)plan->block_bytes);
    plan->threads = ms_useful_threads((int)ms_min(plan->threads, tasks), task * (double)tasks);
    if (bytes > MS_WINDOW_BYTES_PER_THREAD) {
        const int64_t spare = limits->workspace - plan->shared_bytes;
        plan->threads = (int)ms_min(plan->threads, spare / (bytes - MS_WINDOW_BYTES_PER_THREAD));
    }
    return plan->threads < 1 ? INFINITY : task * (double)ms_ceil_div(tasks, plan->threads);
}
