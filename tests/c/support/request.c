#include "support/request.h"

static midspan_status submit_within(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT];
    const midspan_cdist_options options = {.execution = r->execution};
    const midspan_tensor i = {r->tensors[INDICES]->data, MIDSPAN_INT64, 1, out->shape, NULL, 0};
    const midspan_tensor j = {
        (char *)i.data + 8 * out->shape[0], MIDSPAN_INT64, 1, out->shape, NULL, 0};
    const double radius = 0.025;
    return planning ? midspan_plan_within(plan, x, NULL, radius, r->p, &i, &j, out, &options)
                    : midspan_within(x, NULL, radius, r->p, &i, &j, out, &(int64_t){0}, &options);
}

static midspan_status submit_sliding(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT];
    const int64_t size[] = {(int64_t)r->p, (int64_t)r->p};
    const midspan_filter_options filter = {.execution = r->execution};
    const midspan_rolling_options rolling = {.min_count = 1, .execution = r->execution};
    if (r->operation == FILTER)
        return planning ? midspan_plan_median_filter(plan, x, size, out, &filter)
                        : midspan_median_filter(x, size, out, &filter);
    return planning ? midspan_plan_rolling_median(plan, x, *size, *r->axes, out, &rolling)
                    : midspan_rolling_median(x, *size, *r->axes, out, &rolling);
}

/* Makes the one call, unless `planning`. */
static midspan_status submit(const request *r, bool planning, midspan_plan **plan) {
    const midspan_tensor *x = r->tensors[X], *out = r->tensors[OUT];
    const midspan_tensor *grad = r->tensors[GRAD], *distances = r->tensors[DISTANCES];
    const midspan_tensor *indices = r->tensors[INDICES];
    const midspan_pdist_options pdist = {r->squared, r->propagate_nan, r->range, r->execution,
                                         .reserved[2] = r->reserved};
    const midspan_pdist_median_options fused = {r->squared, r->propagate_nan, r->even, r->execution,
                                                .reserved[2] = r->reserved};
    const midspan_select_options select = {r->axes,
                                           r->axis_count,
                                           r->skip_nan,
                                           r->even,
                                           r->ties,
                                           r->execution,
                                           .reserved = {r->reserved}};
    const midspan_cdist_options sets = {
        .metric = r->operation == CDIST && r->p == 2 ? MIDSPAN_CORRELATION : MIDSPAN_MINKOWSKI,
        .execution = r->execution};
    switch (r->operation) {
    case CDIST:
        return planning ? midspan_plan_cdist(plan, x, x, r->p, out, &sets)
                        : midspan_cdist(x, x, r->p, out, &sets);
    case NEAREST:
        return planning ? midspan_plan_nearest(plan, x, NULL, r->k, r->p, out, indices, &sets)
                        : midspan_nearest(x, NULL, r->k, r->p, out, indices, &sets);
    case WITHIN:
        return submit_within(r, planning, plan);
    case FILTER:
    case ROLLING:
        return submit_sliding(r, planning, plan);
    case PDIST:
        return planning ? midspan_plan_pdist(plan, x, r->p, out, &pdist)
                        : midspan_pdist(x, r->p, out, &pdist);
    case BACKWARD:
        return planning ? midspan_plan_pdist_backward(plan, x, r->p, grad, distances, out, &pdist)
                        : midspan_pdist_backward(x, r->p, grad, distances, out, &pdist);
    case PDIST_MEDIAN:
        return planning ? midspan_plan_pdist_median(plan, x, r->p, out, &fused)
                        : midspan_pdist_median(x, r->p, out, &fused);
    case MEDIAN:
        return planning ? midspan_plan_median(plan, x, out, indices, &select)
                        : midspan_median(x, out, indices, &select);
    default:
        return planning ? midspan_plan_kthvalue(plan, x, r->k, out, indices, &select)
                        : midspan_kthvalue(x, r->k, out, indices, &select);
    }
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
        return midspan_run_cdist(plan, data[X], data[X], data[OUT], workspace, size);
    case NEAREST:
        return midspan_run_nearest(plan, data[X], NULL, data[OUT], data[INDICES], workspace, size);
    case WITHIN:
        return midspan_run_within(plan, data[X], NULL, data[INDICES],
                                  (char *)data[INDICES] + 8 * r->tensors[OUT]->shape[0], data[OUT],
                                  &(int64_t){0}, workspace, size);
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
        return midspan_run_select(plan, data[X], data[OUT], data[INDICES], workspace, size);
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
