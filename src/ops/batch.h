/* Leading axes that broadcast, and how their items share the threads. */
#ifndef MS_OPS_BATCH_H
#define MS_OPS_BATCH_H

#include "distance/engine.h"

enum { MS_BATCH_TENSORS = 6 };

/* Axes are listed from the last. Tensors are numbered in the order in which they are added. */
typedef struct ms_batch {
    int rank;
    int tensors;
    int64_t count;
    int threads; /* above 1 if each item goes to one thread */
    int64_t task_items;
    int64_t item_bytes; /* of workspace */
    int64_t shape[MIDSPAN_MAX_RANK];
    int64_t strides[MIDSPAN_MAX_RANK][MS_BATCH_TENSORS];
} ms_batch;

MS_INLINE void ms_batch_begin(ms_batch *batch) {
    batch->rank = batch->tensors = 0;
    batch->count = batch->task_items = batch->threads = 1;
    batch->item_bytes = 0;
}

/* Broadcasts all but the view's last `inner` axes with the batch so far. */
midspan_status ms_batch_broadcast(ms_batch *batch, const char *name, const ms_view *view,
                                  int inner);

/* Adds a view whose shape must be the whole batch's, then `shape`. */
midspan_status ms_batch_expect(ms_batch *batch, const char *name, const ms_view *view,
                               const int64_t *shape, int inner);

typedef struct ms_item_cost {
    int threads;
    double work_ns; /* on one thread */
    int64_t workspace_bytes;
} ms_item_cost;

/* Plans an item for up to this many threads. */
typedef ms_item_cost (*ms_item_planner)(const void *context, int threads);

/* Plans one item, for one thread or for all, and sets the owner's threads and workspace. */
void ms_plan_items(ms_batch *batch, ms_item_planner plan, const void *context, midspan_plan *owner);

/* The same for an item of distances. */
void ms_plan_batch(ms_batch *batch, ms_distance_plan *item, midspan_plan *owner, ms_isa isa,
                   ms_distance_regime regime);

/* Gets each tensor's offset in bytes. */
typedef void (*ms_item_fn)(const void *context, const int64_t *offsets, char *workspace,
                           ms_team *team);

void ms_run_batch(const ms_batch *batch, ms_item_fn run, const void *context, char *workspace,
                  ms_team *team);

#endif
