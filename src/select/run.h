/* What the regimes share while a selection runs. */
#ifndef MS_SELECT_RUN_H
#define MS_SELECT_RUN_H

#include "select/paging.h"
#include "select/plan.h"
#include "select/search.h"

typedef struct ms_select_job {
    const ms_select_plan *plan;
    const char *x;
    char *values;
    char *indices;
    char *workspace;
    ms_team *team;
    ms_paging paging;
} ms_select_job;

void ms_run_select(const midspan_plan *plan, const ms_call *call, char *workspace, ms_team *team);

/* The regimes. */
void ms_select_lanes_task(void *context, int64_t task, int worker);
void ms_select_rows_task(void *context, int64_t task, int worker);
void ms_select_stream(const ms_select_job *job, ms_team *team);

/* Offsets in a worker's scratch in the lanes regime. The keys come first. */
typedef struct ms_lane_scratch {
    int64_t results;
    int64_t sorted;
    int64_t offsets;
    int64_t bytes;
} ms_lane_scratch;
ms_lane_scratch ms_lane_scratch_of(const ms_select_plan *plan);

/* One slice of a batch in the stream regime. */
typedef struct ms_stream_slice {
    ms_search search;
    _Atomic int64_t position; /* the least found so far; -1 if none is needed */
    int64_t only_chunk;       /* for stable ties, the chunk that holds the position; else -1 */
    int64_t skip;             /* the matches before it in that chunk */
} ms_stream_slice;

MS_INLINE char *ms_worker_scratch(const ms_select_job *job, int worker) {
    return job->workspace + job->plan->scratch + worker * job->plan->worker_bytes;
}

typedef struct ms_tile {
    ms_place start;
    ms_place step; /* from one slice to the next */
    int64_t slices;
} ms_tile;
ms_tile ms_tile_at(const ms_select_plan *plan, int64_t number);

/* Loads `count` positions from `first` of neighbouring slices, a row of `plan->pitch` keys for
 * each. True if there is a NaN. */
bool ms_load_slices(const ms_select_plan *plan, const char *slice, int64_t slices, int64_t first,
                    int64_t count, void *keys);

/* Whether every slice is one unbroken run of memory. */
MS_INLINE bool ms_is_contiguous(const ms_select_plan *plan) {
    const ms_axes *reduced = &plan->layout.reduced;
    return reduced->count == 1 && reduced->axis[0].step.x == plan->item_size;
}

/* The ranks to select in a slice with this many NaNs: 0 if the result is the first NaN, 2 if it is
 * the mean of *rank and the next, else 1. */
MS_INLINE int ms_ranks_wanted(const ms_question *question, int64_t nans, int64_t *rank) {
    const int64_t numbers = question->length - nans;
    *rank = question->nan_rule == MS_NAN_SKIPPED ? (numbers - 1) / 2 : question->rank;
    if (question->nan_rule == MS_NAN_WINS ? nans > 0
                                          : question->nan_rule == MS_NAN_SKIPPED && !numbers)
        return 0;
    return question->mean && numbers % 2 == 0 ? 2 : 1;
}

/* Whether the result needs the key's position: a zero's sign and a NaN's bits are not in it. */
MS_INLINE bool ms_needs_position(const ms_select_plan *plan, int64_t key) {
    return plan->question.indexed ||
           (plan->format.infinity && (key == 0 || key > plan->format.infinity));
}

uint64_t ms_element_of_key(const ms_select_plan *plan, int64_t key);

/* Writes one slice's result. `position` is -1 if it was not needed. */
void ms_store_result(const ms_select_job *job, ms_place place, int64_t key, int64_t upper_key,
                     int64_t position);

#endif
