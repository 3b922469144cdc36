/* The plans of pdist and of its backward. Tests make them with a regime or bands of their choice.
 */
#ifndef MS_OPS_PDIST_H
#define MS_OPS_PDIST_H

#include "distance/backward/gradient.h"
#include "ops/batch.h"

typedef struct ms_pdist_plan {
    midspan_plan base;
    ms_distance_plan engine;
    ms_vector out;
    ms_extent x_extent;
    ms_extent out_extent;
    ms_batch batch;
} ms_pdist_plan;

midspan_status ms_pdist_plan_init(ms_pdist_plan *plan, const midspan_tensor *x, double p,
                                  const midspan_tensor *out, const midspan_pdist_options *options,
                                  ms_isa isa, ms_distance_regime regime);

typedef struct ms_backward_plan {
    midspan_plan base;
    ms_gradient_plan engine;
    ms_extent x_extent;
    ms_extent grad_extent;
    ms_extent distances_extent;
    ms_extent out_extent;
} ms_backward_plan;

midspan_status ms_backward_plan_init(ms_backward_plan *plan, const midspan_tensor *x, double p,
                                     const midspan_tensor *grad, const midspan_tensor *distances,
                                     const midspan_tensor *out,
                                     const midspan_pdist_options *options, ms_isa isa,
                                     int64_t band_entries);

#endif
