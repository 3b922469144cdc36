#include "select/plan.h"

/* Tasks of this many elements take from 10 microseconds to a few milliseconds. */
enum { SMALLEST_TASK = 16 << 10, LARGEST_TASK = 1 << 20, TASKS_PER_THREAD = 16 };

int64_t ms_task_elements(const ms_select_plan *plan, int64_t total) {
    return ms_clamp(total / ((int64_t)plan->threads * TASKS_PER_THREAD), SMALLEST_TASK,
                    LARGEST_TASK);
}

/* An odd number of cache lines, so that the rows of a group fall in different cache sets. */
int64_t ms_row_pitch(const ms_select_plan *plan, int64_t keys) {
    const int size = plan->source.type.size;
    const int64_t lines = ms_ceil_div(keys * size + MS_KEY_SLACK, MS_CACHE_LINE) | 1;
    return lines * MS_CACHE_LINE >> __builtin_ctz((unsigned)size);
}

void ms_cut_tiles(ms_select_plan *plan, int64_t width) {
    const ms_layout *layout = &plan->source.layout;
    const int64_t length = layout->kept.axis[plan->tiles.axis].length;
    plan->tiles.width = ms_min(width, length);
    plan->tiles.count = layout->slices / length * ms_ceil_div(length, plan->tiles.width);
}

void ms_share_tiles(ms_select_plan *plan) {
    plan->tiles_per_task = ms_ceil_div(ms_task_elements(plan, ms_select_elements(plan)),
                                       plan->tiles.width * plan->question.length);
    plan->threads =
        (int)ms_min(plan->threads, ms_ceil_div(plan->tiles.count, plan->tiles_per_task));
}

void ms_reserve_for_workers(ms_select_plan *plan, midspan_plan *owner, int64_t bytes) {
    plan->worker_bytes = ms_round_up(bytes, MS_CACHE_LINE);
    plan->scratch = ms_plan_reserve(owner, plan->worker_bytes * plan->threads);
}

midspan_range ms_begin_tiles(const ms_select_job *job, int64_t task, int worker) {
    const int64_t first = task * job->plan->tiles_per_task;
    const int64_t end = first + job->plan->tiles_per_task;
    if (job->paging.slab_tiles)
        ms_page_ahead(&job->paging, first, end, ms_team_cancel(job->team, worker));
    return (midspan_range){first, ms_min(end, job->plan->tiles.count)};
}
