#include "ops/batch.h"

#include <string.h>

#include "base/status.h"

enum {
    MOST_ITEM_BYTES = 2 << 20, /* the workspace that a thread may have */
    ITEMS_PER_THREAD = 4,      /* with fewer, the last would keep the other threads waiting */
    TASK_NS = 50 * 1000,
    ITEM_NS = 300, /* starting the engine */
};

static ms_shape_text text_of(const ms_batch *batch, const int64_t *inner_shape, int inner) {
    int64_t shape[MIDSPAN_MAX_RANK + 2];
    for (int axis = 0; axis < batch->rank + inner; axis++)
        shape[axis] = axis < batch->rank ? batch->shape[batch->rank - 1 - axis]
                                         : inner_shape[axis - batch->rank];
    return ms_format_shape(shape, batch->rank + inner);
}

midspan_status ms_batch_broadcast(ms_batch *batch, const char *name, const ms_view *view,
                                  int inner) {
    MS_ASSERT(batch->tensors < MS_BATCH_TENSORS);
    const int rank = view->rank - inner;
    for (int axis = 0; axis < ms_min(rank, batch->rank); axis++) {
        const int64_t length = view->shape[rank - 1 - axis];
        if (length != 1 && batch->shape[axis] != 1 && length != batch->shape[axis])
            return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                           "%s has batch shape %s, which does not broadcast with %s", name,
                           ms_format_shape(view->shape, rank).text, text_of(batch, NULL, 0).text);
    }
    for (; batch->rank < rank; batch->rank++) {
        batch->shape[batch->rank] = 1;
        memset(batch->strides[batch->rank], 0, sizeof *batch->strides);
    }
    batch->count = 1;
    for (int axis = 0; axis < batch->rank; axis++) {
        if (axis < rank && batch->shape[axis] == 1)
            batch->shape[axis] = view->shape[rank - 1 - axis];
        batch->strides[axis][batch->tensors] = axis < rank ? view->strides[rank - 1 - axis] : 0;
        batch->count = ms_saturating_mul(batch->count, batch->shape[axis]);
    }
    batch->tensors++;
    return MIDSPAN_OK;
}

midspan_status ms_batch_expect(ms_batch *batch, const char *name, const ms_view *view,
                               const int64_t *shape, int inner) {
    bool fits = view->rank == batch->rank + inner;
    for (int axis = 0; fits && axis < view->rank; axis++)
        fits = view->shape[axis] == (axis < batch->rank ? batch->shape[batch->rank - 1 - axis]
                                                        : shape[axis - batch->rank]);
    if (!fits)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has shape %s; it must be %s", name,
                       ms_format_shape(view->shape, view->rank).text,
                       text_of(batch, shape, inner).text);
    return ms_batch_broadcast(batch, name, view, inner);
}

void ms_plan_items(ms_batch *batch, ms_item_planner plan, const void *context,
                   midspan_plan *owner) {
    ms_item_cost item = plan(context, owner->threads);
    if (batch->count > 1 && item.workspace_bytes / item.threads <= MOST_ITEM_BYTES) {
        const double item_ns = item.work_ns + ITEM_NS;
        const int threads = (int)ms_min(
            ms_useful_threads(owner->threads, item_ns * (double)batch->count), batch->count);
        if (threads > item.threads || batch->count >= (int64_t)ITEMS_PER_THREAD * item.threads) {
            item = plan(context, 1);
            if (item.workspace_bytes <= MOST_ITEM_BYTES) {
                batch->threads = threads;
                batch->task_items = (int64_t)(TASK_NS / item_ns) + 1;
            } else {
                item = plan(context, owner->threads);
            }
        }
    }
    owner->threads = (int)ms_max(batch->threads, item.threads);
    batch->item_bytes = item.workspace_bytes;
    ms_plan_reserve(owner, batch->count ? item.workspace_bytes * batch->threads : 0);
}

typedef struct distance_planning {
    ms_distance_plan *item;
    ms_distance_tuning tuning;
} distance_planning;

static ms_item_cost plan_distances(const void *context, int threads) {
    const distance_planning *asked = context;
    ms_distance_plan *item = asked->item;
    ms_plan_distances(item, threads, asked->tuning.isa, asked->tuning.regime);
    return (ms_item_cost){item->threads, item->work_ns, item->workspace_bytes};
}

void ms_plan_batch(ms_batch *batch, ms_distance_plan *item, midspan_plan *owner, ms_isa isa,
                   ms_distance_regime regime) {
    ms_plan_items(batch, plan_distances, &(distance_planning){item, {isa, regime}}, owner);
}

typedef struct batch_run {
    const ms_batch *batch;
    ms_item_fn run;
    const void *context;
    char *workspace;
    ms_team *team;
} batch_run;

static void run_item(const batch_run *all, int64_t item, char *workspace, ms_team *team) {
    const ms_batch *batch = all->batch;
    int64_t offsets[MS_BATCH_TENSORS] = {0};
    for (int axis = 0; axis < batch->rank; item /= batch->shape[axis++])
        for (int tensor = 0; tensor < batch->tensors; tensor++)
            offsets[tensor] += item % batch->shape[axis] * batch->strides[axis][tensor];
    all->run(all->context, offsets, workspace, team);
}

static void items_task(void *context, int64_t task, int worker) {
    const batch_run *all = context;
    const ms_batch *batch = all->batch;
    ms_team alone = {.threads = 1, .outer = ms_team_cancel(all->team, worker)};
    const int64_t end = ms_min((task + 1) * batch->task_items, batch->count);
    for (int64_t item = task * batch->task_items; item < end && !alone.cancelled; item++)
        run_item(all, item, all->workspace + worker * batch->item_bytes, &alone);
}

void ms_run_batch(const ms_batch *batch, ms_item_fn run, const void *context, char *workspace,
                  ms_team *team) {
    batch_run all = {batch, run, context, workspace, team};
    if (batch->threads > 1) {
        ms_parallel(team, ms_ceil_div(batch->count, batch->task_items), items_task, &all);
        return;
    }
    for (int64_t item = 0; item < batch->count && !team->cancelled; item++) {
        ms_team_stage(team, (double)item / (double)batch->count,
                      (double)(item + 1) / (double)batch->count);
        run_item(&all, item, workspace, team);
        if (item + 1 < batch->count)
            (void)ms_cancelled(ms_team_cancel(team, 0));
    }
}
