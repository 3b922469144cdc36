#include "select/run.h"

#include "base/element.h"
#include "select/mean.h"

ms_tile ms_tile_at(const ms_select_plan *plan, int64_t number) {
    const ms_axes *kept = &plan->layout.kept;
    ms_tile tile = {plan->layout.origin, kept->axis[plan->tile_axis].step, 0};
    for (int a = kept->count - 1; a >= 0; a--) {
        const ms_axis *axis = &kept->axis[a];
        const int64_t width = a == plan->tile_axis ? plan->tile_width : 1;
        int64_t index = number;
        if (a > 0) {
            const int64_t count = ms_ceil_div(axis->length, width);
            index = number % count;
            number /= count;
        }
        tile.start = ms_advance(tile.start, axis->step, index * width);
        if (a == plan->tile_axis)
            tile.slices = ms_min(width, axis->length - index * width);
    }
    return tile;
}

bool ms_load_slices(const ms_select_plan *plan, const char *slice, int64_t slices, int64_t first,
                    int64_t count, void *keys) {
    const ms_axes *reduced = &plan->layout.reduced;
    const ms_axis *run = ms_innermost(reduced);
    const int64_t slice_step = plan->layout.kept.axis[plan->tile_axis].step.x;
    bool has_nan = false;
    for (int64_t done = 0; done < count;) {
        const int64_t position = first + done;
        const int64_t within = reduced->count > 1 ? position % run->length : position;
        ms_matrix part = {slice + ms_offset_of(reduced, position), slices,
                          ms_min(run->length - within, count - done), slice_step, run->step.x};
        /* A lone slice takes many whole runs at once, as they may be short. */
        const bool stacked = slices == 1 && reduced->count > 1 && part.columns == run->length;
        if (stacked) {
            const ms_axis *outer = run - 1;
            part.rows = ms_min((count - done) / run->length,
                               outer->length - position / run->length % outer->length);
            part.row_step = outer->step.x;
        }
        has_nan |= plan->kernels->load(&part, &plan->format, (char *)keys + done * plan->item_size,
                                       stacked ? part.columns : plan->pitch);
        done += stacked ? part.rows * part.columns : part.columns;
    }
    return has_nan;
}

uint64_t ms_element_of_key(const ms_select_plan *plan, int64_t key) {
    if (plan->format.infinity && key < 0)
        return (uint64_t)(-key | ~ms_largest_key(plan->item_size));
    return (uint64_t)(key ^ plan->format.flip);
}

void ms_store_result(const ms_select_job *job, ms_place place, int64_t key, int64_t upper_key,
                     int64_t position) {
    const ms_select_plan *plan = job->plan;
    const uint64_t element =
        position < 0
            ? ms_element_of_key(plan, key)
            : ms_load_bits(job->x + place.x + ms_offset_of(&plan->layout.reduced, position),
                           plan->item_size, plan->format.swapped);
    if (plan->question.mean) {
        char middles[2][sizeof element];
        ms_store_bits(middles[0], plan->item_size, element);
        ms_store_bits(middles[1], plan->item_size, ms_element_of_key(plan, upper_key));
        ms_store_means(job->values + place.values, 0, plan->dtype, middles[0], middles[1], 1);
    } else {
        ms_store_bits(job->values + place.values, plan->item_size, element);
    }
    if (plan->question.indexed)
        ms_store_bits(job->indices + place.indices, sizeof position, (uint64_t)position);
}

/* Only the global median of floats has a result when x is empty. */
static void run_empty(const ms_select_job *job) {
    if (job->plan->question.length > 0)
        return;
    ms_store_real(job->values, job->plan->dtype, NAN);
    if (job->plan->question.indexed)
        ms_store_bits(job->indices, sizeof(int64_t), 0);
}

static void tiles_task(void *context, int64_t task, int worker) {
    const ms_select_job *job = context;
    const ms_select_plan *plan = job->plan;
    ms_paging paging = job->paging;
    paging.cancel = ms_team_cancel(job->team, worker);
    if (paging.slab_tiles)
        ms_page_ahead(plan, job->x, paging, task * plan->tiles_per_task,
                      (task + 1) * plan->tiles_per_task);
    if (plan->regime == MS_SELECT_LANES)
        ms_select_lanes_task(context, task, worker);
    else
        ms_select_rows_task(context, task, worker);
}

void ms_run_select(const midspan_plan *plan, const ms_call *call, char *workspace, ms_team *team) {
    ms_select_job job = {.plan = (const ms_select_plan *)plan,
                         .x = call->buffers[0].data,
                         .values = (char *)call->buffers[1].data,
                         .indices = (char *)call->buffers[2].data};
    job.workspace = workspace;
    job.team = team;
    const ms_select_regime regime = job.plan->regime;
    if (regime == MS_SELECT_EMPTY) {
        run_empty(&job);
        return;
    }
    job.paging = ms_start_paging(job.plan, job.x, ms_team_cancel(team, 0));
    if (regime == MS_SELECT_STREAM)
        ms_select_stream(&job, team);
    else
        ms_parallel(team, ms_ceil_div(job.plan->tiles, job.plan->tiles_per_task), tiles_task, &job);
}
