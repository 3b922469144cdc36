/* The plan of cdist's backward. Tests make it with bands of their choice. */
#ifndef MS_OPS_CDIST_BACKWARD_H
#define MS_OPS_CDIST_BACKWARD_H

#include "distance/backward/gradient.h"
#include "ops/batch.h"

enum { MS_CDIST_BACKWARD_TENSORS = 6 };

/* In the order of the call's arguments, with null for one that is left out. */
typedef struct ms_backward_tensors {
    const midspan_tensor *of[MS_CDIST_BACKWARD_TENSORS];
} ms_backward_tensors;

typedef struct ms_cdist_backward_plan {
    midspan_plan base;
    ms_gradient_plan engine;
    ms_extent extents[MS_CDIST_BACKWARD_TENSORS];
    int places[MS_CDIST_BACKWARD_TENSORS]; /* in the batch; -1 if left out */
    ms_batch batch;
} ms_cdist_backward_plan;

midspan_status ms_plan_cdist_backward(ms_cdist_backward_plan *plan, ms_backward_tensors tensors,
                                      double p, const midspan_cdist_options *options, ms_isa isa,
                                      int64_t band_entries);

#endif
