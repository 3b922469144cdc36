#include "support/request.h"

static midspan_status submit_pdist(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT];
    const midspan_tensor *grad = r->tensors[GRAD], *distances = r->tensors[DISTANCES];
    const midspan_pdist_options pdist = {r->squared, r->propagate_nan, r->range, r->execution,
                                         .reserved[2] = r->reserved};
    const midspan_pdist_median_options fused = {r->squared, r->propagate_nan, r->even, r->execution,
                                                .reserved[2] = r->reserved};
    if (r->operation == PDIST)
        return planning ? midspan_plan_pdist(plan, x, r->p, out, &pdist)
                        : midspan_pdist(x, r->p, out, &pdist);
    if (r->operation == BACKWARD)
        return planning ? midspan_plan_pdist_backward(plan, x, r->p, grad, distances, out, &pdist)
                        : midspan_pdist_backward(x, r->p, grad, distances, out, &pdist);
    return planning ? midspan_plan_pdist_median(plan, x, r->p, out, &fused)
                    : midspan_pdist_median(x, r->p, out, &fused);
}

static midspan_status submit_sets(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *a = r->tensors[X], *b = r->tensors[OTHER], *out = r->tensors[OUT];
    const midspan_tensor *i = r->tensors[INDICES], *j = r->tensors[PARTNERS];
    const midspan_cdist_options options = {r->squared, r->propagate_nan, r->metric, r->execution,
                                           .reserved[3] = r->reserved};
    if (r->operation == CDIST)
        return planning ? midspan_plan_cdist(plan, a, b, r->p, out, &options)
                        : midspan_cdist(a, b, r->p, out, &options);
    if (r->operation == NEAREST)
        return planning ? midspan_plan_nearest(plan, a, b, r->k, r->p, out, i, &options)
                        : midspan_nearest(a, b, r->k, r->p, out, i, &options);
    return planning ? midspan_plan_within(plan, a, b, r->radius, r->p, i, j, out, &options)
                    : midspan_within(a, b, r->radius, r->p, i, j, out, r->found, &options);
}

static midspan_status submit_selection(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT], *indices = r->tensors[INDICES];
    const midspan_select_options options = {r->axes,           r->axis_count,    r->skip_nan,
                                            r->even,           r->ties,          r->execution,
                                            r->tensors[WHERE], r->tensors[MASK], r->tensors[COUNTS],
                                            {r->reserved}};
    if (r->operation == MEDIAN)
        return planning ? midspan_plan_median(plan, x, out, indices, &options)
                        : midspan_median(x, out, indices, &options);
    if (r->operation == KTHVALUE)
        return planning ? midspan_plan_kthvalue(plan, x, r->k, out, indices, &options)
                        : midspan_kthvalue(x, r->k, out, indices, &options);
    if (r->operation == MAD)
        return planning ? midspan_plan_mad(plan, x, r->scale, out, &options)
                        : midspan_mad(x, r->scale, out, &options);
    return planning
               ? midspan_plan_quantile(plan, x, r->q, r->q_count, r->method, out, indices, &options)
               : midspan_quantile(x, r->q, r->q_count, r->method, out, indices, &options);
}

static midspan_status submit_sliding(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT];
    const midspan_filter_options filter = {
        r->mode, 0, r->cval, r->range, r->execution, .reserved[3] = r->reserved};
    const midspan_rolling_options rolling = {r->min_count, r->center, r->range, r->execution,
                                             .reserved[3] = r->reserved};
    if (r->operation == FILTER)
        return planning ? midspan_plan_median_filter(plan, x, r->size, out, &filter)
                        : midspan_median_filter(x, r->size, out, &filter);
    return planning ? midspan_plan_rolling_median(plan, x, *r->size, *r->axes, out, &rolling)
                    : midspan_rolling_median(x, *r->size, *r->axes, out, &rolling);
}

/* Makes the one call, unless `planning`. */
static midspan_status submit(const request *r, bool planning, midspan_plan **plan) {
    if (is_selection(r->operation))
        return submit_selection(r, planning, plan);
    if (is_sliding(r->operation))
        return submit_sliding(r, planning, plan);
    return (is_of_sets(r->operation) ? submit_sets : submit_pdist)(r, planning, plan);
}

midspan_status request_call(const request *r) {
    return submit(r, false, NULL);
}

midspan_status request_plan(const request *r, midspan_plan **plan) {
    return submit(r, true, plan);
}

midspan_status request_run(const request *r, const midspan_plan *plan, void *workspace,
                           size_t size) {
    void *data[ROLES];
    for (role i = X; i < ROLES; i++)
        data[i] = r->tensors[i] ? r->tensors[i]->data : NULL;
    switch (r->operation) {
    case CDIST:
        return midspan_run_cdist(plan, data[X], data[OTHER], data[OUT], workspace, size);
    case NEAREST:
        return midspan_run_nearest(plan, data[X], data[OTHER], data[OUT], data[INDICES], workspace,
                                   size);
    case WITHIN:
        return midspan_run_within(plan, data[X], data[OTHER], data[INDICES], data[PARTNERS],
                                  data[OUT], r->found, workspace, size);
    case FILTER:
    case ROLLING:
        return midspan_run_sliding(plan, data[X], data[OUT], workspace, size);
    case PDIST:
        return midspan_run_pdist(plan, data[X], data[OUT], workspace, size);
    case BACKWARD:
        return midspan_run_pdist_backward(plan, data[X], data[GRAD], data[DISTANCES], data[OUT],
                                          workspace, size);
    case PDIST_MEDIAN:
        return midspan_run_pdist_median(plan, data[X], data[OUT], workspace, size);
    default:
        return midspan_run_select_masked(plan, data[X], data[WHERE], data[MASK], data[OUT],
                                         data[INDICES], data[COUNTS], workspace, size);
    }
}

midspan_status request_plan_and_run(const request *r, guard_side side) {
    midspan_plan *plan;
    midspan_status status = request_plan(r, &plan);
    if (status != MIDSPAN_OK)
        return status;
    const size_t size = midspan_plan_workspace_size(plan);
    const guarded workspace = guarded_alloc(size, side);
    status = request_run(r, plan, size ? workspace.data : NULL, size);
    guarded_free(workspace);
    midspan_plan_destroy(plan);
    return status;
}
