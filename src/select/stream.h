/* What the stream regime's plan and run share. */
#ifndef MS_SELECT_STREAM_H
#define MS_SELECT_STREAM_H

#include "select/plan.h"

/* What a slice needs after its first search. */
typedef struct ms_hunt {
    _Atomic int64_t position; /* the least found so far; -1 if none is needed */
    int64_t only_chunk;       /* for stable ties, the chunk that holds the position; else -1 */
    int64_t skip;             /* the matches before it in that chunk */
    ms_key_pair middles;      /* for deviations */
} ms_hunt;

void ms_plan_stream(ms_select_plan *plan, midspan_plan *owner);

#endif
