#include <inttypes.h>

#include "base/status.h"
#include "ops/pdist.h"
#include "ops/rows.h"

enum { BUFFER_X, BUFFER_GRAD, BUFFER_DISTANCES, BUFFER_OUT, BUFFER_COUNT };

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_gradient_plan *plan = &((const ms_backward_plan *)base)->engine;
    ms_gradient_job job = plan->job;
    job.pairs.a.data = job.pairs.b.data = call->buffers[BUFFER_X].data;
    job.grad.data = call->buffers[BUFFER_GRAD].data;
    job.distances.data = call->buffers[BUFFER_DISTANCES].data;
    job.out[0].data = call->buffers[BUFFER_OUT].data;
    ms_run_gradient(plan, &job, workspace, team);
}

static const ms_operator BACKWARD = {"pdist_backward", sizeof(ms_backward_plan), run};

/* Describes a vector with an entry for every pair, as a single row. */
static midspan_status check_pairs(ms_points *pairs, ms_extent *extent, const char *name,
                                  const midspan_tensor *tensor, int64_t rows) {
    ms_view view;
    MS_TRY(ms_view_of_input(&view, name, tensor));
    MS_TRY(ms_check_float(name, &view, 1));
    if (view.count != ms_pair_count(rows))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "%s has shape (%" PRId64 "); it must be (%" PRId64 ") for %" PRId64 " rows",
                       name, view.count, ms_pair_count(rows), rows);
    *pairs = (ms_points){NULL, view.dtype, view.swapped, 1, view.count, 0, view.strides[0]};
    *extent = view.extent;
    return MIDSPAN_OK;
}

static midspan_status check_output(ms_backward_plan *plan, const midspan_tensor *out) {
    const int64_t shape[] = {plan->engine.job.pairs.a.rows, plan->engine.job.pairs.a.columns};
    ms_view view;
    MS_TRY(ms_view_of_output(&view, "out", out));
    MS_TRY(ms_check_float("out", &view, 2));
    if (view.shape[0] != shape[0] || view.shape[1] != shape[1])
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "out has shape %s; it must be %s, as x has",
                       ms_format_shape(view.shape, 2).text, ms_format_shape(shape, 2).text);
    plan->engine.job.out[0] =
        (ms_points){NULL, view.dtype, false, shape[0], shape[1], view.strides[0], view.strides[1]};
    plan->out_extent = view.extent;
    return MIDSPAN_OK;
}

midspan_status ms_backward_plan_init(ms_backward_plan *plan, const midspan_tensor *x, double p,
                                     const midspan_tensor *grad, const midspan_tensor *distances,
                                     const midspan_tensor *out,
                                     const midspan_pdist_options *options, ms_isa isa,
                                     int64_t band_entries) {
    MS_GUARD_FLOAT_MODE;
    static const midspan_pdist_options defaults;
    options = options ? options : &defaults;
    *plan = (ms_backward_plan){0};
    ms_gradient_job *job = &plan->engine.job;
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    if (options->range)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "options.range is set; it must be null, as the backward takes every pair");
    MS_TRY(ms_plan_init(&plan->base, &BACKWARD, &options->execution));
    MS_TRY(ms_check_points(&job->pairs.a, &plan->x_extent, "x", x, NULL));
    const ms_norm norm = {options->metric, p, options->squared, options->propagate_nan};
    MS_TRY(ms_check_norm(norm));
    MS_TRY(ms_check_differentiable(norm));
    MS_TRY(check_pairs(&job->grad, &plan->grad_extent, "grad", grad, job->pairs.a.rows));
    if (distances)
        MS_TRY(check_pairs(&job->distances, &plan->distances_extent, "distances", distances,
                           job->pairs.a.rows));
    MS_TRY(check_output(plan, out));
    job->pairs = ms_triangle(job->pairs.a);
    ms_choose_metric(&plan->engine.metric, norm, &job->pairs, out->dtype);
    plan->engine.threads = plan->base.threads;
    ms_plan_gradient(&plan->engine, isa, band_entries);
    plan->base.threads = plan->engine.threads;
    ms_plan_reserve(&plan->base, plan->engine.workspace_bytes);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_backward_plan *plan, const void *x, const void *grad,
                       const void *distances, void *out) {
    return (ms_call){{[BUFFER_X] = {"x", x, plan->x_extent, false},
                      [BUFFER_GRAD] = {"grad", grad, plan->grad_extent, false},
                      [BUFFER_DISTANCES] = {"distances", distances, plan->distances_extent, false},
                      [BUFFER_OUT] = {"out", out, plan->out_extent, true}},
                     BUFFER_COUNT};
}

midspan_status midspan_pdist_backward(const midspan_tensor *x, double p, const midspan_tensor *grad,
                                      const midspan_tensor *distances, const midspan_tensor *out,
                                      const midspan_pdist_options *options) {
    ms_backward_plan plan;
    MS_TRY(ms_backward_plan_init(&plan, x, p, grad, distances, out, options, ms_isa_default(), 0));
    const ms_call call =
        call_of(&plan, x->data, grad->data, distances ? distances->data : NULL, out->data);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_plan_pdist_backward(midspan_plan **plan, const midspan_tensor *x, double p,
                                           const midspan_tensor *grad,
                                           const midspan_tensor *distances,
                                           const midspan_tensor *out,
                                           const midspan_pdist_options *options) {
    ms_backward_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_backward_plan_init(&made, x, p, grad, distances, out, options, ms_isa_default(), 0));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_run_pdist_backward(const midspan_plan *plan, const void *x, const void *grad,
                                          const void *distances, void *out, void *workspace,
                                          size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &BACKWARD));
    ms_call call = call_of((const ms_backward_plan *)plan, x, grad, distances, out);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
