/* How the stream regime's two stages walk a batch of long slices. Private to that regime. */
#ifndef MS_SELECT_STREAM_H
#define MS_SELECT_STREAM_H

#include "select/run.h"

typedef struct batch {
    const ms_select_job *job;
    const ms_select_plan *plan;
    ms_tile tile;
    int64_t groups;
    int64_t chunks;
    int64_t sample_size;
    ms_stream_slice *slices;
    int64_t *matches; /* for stable ties: how often each slice's key occurs in each chunk */
} batch;

/* Tasks go across the slices first, which is the order of memory where slices interleave. */
typedef struct piece {
    int64_t number; /* along the slices */
    int64_t first_slice;
    int64_t slices;
    const char *source;
} piece;

static inline piece piece_of(const batch *run, int64_t task) {
    const int64_t first = task % run->groups * run->plan->group;
    return (piece){task / run->groups, first, ms_min(run->plan->group, run->tile.slices - first),
                   run->job->x + run->tile.start.x + first * run->tile.step.x};
}

/* One block of a piece, as rows of keys. */
typedef struct block {
    int64_t start;
    int64_t count;
    int64_t end; /* of the chunk */
    bool has_nan;
    char *keys;
    ms_cancel cancel;
} block;

static inline block before_first_block(const batch *run, const piece *part, int worker) {
    const ms_select_plan *plan = run->plan;
    const int64_t start = part->number * plan->stream.chunk;
    return (block){.start = start,
                   .end = start + ms_min(plan->stream.chunk, plan->question.length - start),
                   .keys = ms_worker_scratch(run->job, worker),
                   .cancel = ms_team_cancel(run->job->team, worker)};
}

static inline bool next_block(const ms_select_plan *plan, block *next) {
    next->start += next->count;
    next->count = ms_min(plan->stream.block, next->end - next->start);
    return next->count > 0 && !ms_cancelled(next->cancel);
}

static inline void load_block(const ms_select_plan *plan, const piece *part, block *next) {
    next->has_nan =
        ms_load_slices(plan, part->source, part->slices, next->start, next->count, next->keys);
}

static inline bool load_next_block(const batch *run, const piece *part, block *next) {
    if (!next_block(run->plan, next))
        return false;
    load_block(run->plan, part, next);
    return true;
}

static inline char *row_of(const ms_select_plan *plan, const block *loaded, int64_t row) {
    return loaded->keys + row * plan->pitch * plan->item_size;
}

static inline int64_t order_nans(const ms_select_plan *plan, const block *loaded, char *row) {
    return loaded->has_nan ? plan->kernels->order_nans(row, loaded->count, plan->format.infinity)
                           : 0;
}

/* The stages. Each reports progress from `start` to `end`, and returns false if cancelled. */
bool ms_stream_find_keys(batch *run, ms_team *team, double start, double end);
bool ms_stream_find_positions(batch *run, ms_team *team, double start, double end);

#endif
