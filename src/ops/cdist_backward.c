#include "ops/cdist_backward.h"

#include "base/status.h"
#include "ops/rows.h"

enum { A, B, GRAD, DISTANCES, OUT_A, OUT_B, TENSORS };

static const char *const NAMES[] = {"a", "b", "grad", "distances", "out_a", "out_b"};

static ms_points *matrix_in(ms_gradient_job *job, int tensor) {
    return (ms_points *[]){&job->pairs.a,   &job->pairs.b, &job->grad,
                           &job->distances, &job->out[0],  &job->out[1]}[tensor];
}

typedef struct backward_run {
    const ms_cdist_backward_plan *plan;
    const ms_call *call;
} backward_run;

static void run_item(const void *context, const int64_t *offsets, char *workspace, ms_team *team) {
    const backward_run *run = context;
    ms_gradient_job job = run->plan->engine.job;
    for (int tensor = A; tensor < TENSORS; tensor++)
        if (run->plan->places[tensor] >= 0)
            matrix_in(&job, tensor)->data =
                ms_buffer_at(run->call, tensor, offsets[run->plan->places[tensor]]);
    ms_run_gradient(&run->plan->engine, &job, workspace, team);
}

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_cdist_backward_plan *plan = (const ms_cdist_backward_plan *)base;
    if (plan->extents[OUT_A].high > 0 || plan->extents[OUT_B].high > 0)
        ms_run_batch(&plan->batch, run_item, &(backward_run){plan, call}, workspace, team);
}

static const ms_operator BACKWARD = {"cdist_backward", sizeof(ms_cdist_backward_plan), run};

static midspan_status check_matrices(ms_cdist_backward_plan *plan, int tensor,
                                     const midspan_tensor *given) {
    ms_gradient_job *job = &plan->engine.job;
    const ms_pairs *pairs = &job->pairs;
    const int64_t shape[] = {tensor == OUT_B ? pairs->b.rows : pairs->a.rows,
                             tensor < OUT_A ? pairs->b.rows : pairs->a.columns};
    ms_view view;
    MS_TRY((tensor < OUT_A ? ms_view_of_input : ms_view_of_output)(&view, NAMES[tensor], given));
    MS_TRY(ms_check_float(NAMES[tensor], &view, -1));
    plan->places[tensor] = plan->batch.tensors;
    MS_TRY(ms_batch_expect(&plan->batch, NAMES[tensor], &view, shape, 2));
    *matrix_in(job, tensor) = ms_matrix_of(&view);
    plan->extents[tensor] = view.extent;
    return MIDSPAN_OK;
}

typedef struct item_planning {
    ms_gradient_plan *engine;
    ms_isa isa;
    int64_t band_entries;
} item_planning;

static ms_item_cost plan_item(const void *context, int threads) {
    const item_planning *item = context;
    item->engine->threads = threads;
    ms_plan_gradient(item->engine, item->isa, item->band_entries);
    return (ms_item_cost){item->engine->threads, item->engine->work_ns,
                          item->engine->workspace_bytes};
}

midspan_status ms_plan_cdist_backward(ms_cdist_backward_plan *plan, ms_backward_tensors tensors,
                                      double p, const midspan_cdist_options *options, ms_isa isa,
                                      int64_t band_entries) {
    MS_GUARD_FLOAT_MODE;
    const midspan_tensor *const *given = tensors.of;
    if (!given[B])
        return MS_FAIL(MIDSPAN_ERROR_NULL,
                       "b is null; for the square matrix, pass a twice and add the two gradients");
    if (!given[OUT_A] && !given[OUT_B])
        return MS_FAIL(MIDSPAN_ERROR_NULL, "out_a and out_b are null; at least one must be given");
    ms_sets_plan sets;
    ms_batch_begin(&plan->batch);
    MS_TRY(ms_check_sets(&sets, &BACKWARD, given[A], given[B], p, options, &plan->batch));
    MS_TRY(ms_check_differentiable(sets.norm));
    plan->base = sets.base;
    ms_gradient_job *job = &plan->engine.job;
    /* The backward makes its own choice of which set goes first. */
    const ms_pairs *pairs = &sets.engine.pairs;
    plan->engine = (ms_gradient_plan){.job.pairs = {pairs->exchanged ? pairs->b : pairs->a,
                                                    pairs->exchanged ? pairs->a : pairs->b,
                                                    .entries = pairs->entries}};
    for (int tensor = A; tensor < TENSORS; tensor++) {
        plan->places[tensor] = tensor <= B ? tensor : -1;
        plan->extents[tensor] = tensor == A   ? sets.a_extent
                                : tensor == B ? sets.b_extent
                                              : (ms_extent){0, 0};
        if (tensor == GRAD || (tensor > GRAD && given[tensor]))
            MS_TRY(check_matrices(plan, tensor, given[tensor]));
    }
    ms_choose_metric(&plan->engine.metric, sets.norm, &job->pairs, job->grad.dtype);
    ms_plan_items(&plan->batch, plan_item, &(item_planning){&plan->engine, isa, band_entries},
                  &plan->base);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_cdist_backward_plan *plan, const void *const *addresses) {
    ms_call call = {.count = TENSORS};
    for (int tensor = A; tensor < TENSORS; tensor++)
        call.buffers[tensor] =
            (ms_buffer){NAMES[tensor], addresses[tensor], plan->extents[tensor], tensor >= OUT_A};
    return call;
}

midspan_status midspan_cdist_backward(const midspan_tensor *a, const midspan_tensor *b, double p,
                                      const midspan_tensor *grad, const midspan_tensor *distances,
                                      const midspan_tensor *out_a, const midspan_tensor *out_b,
                                      const midspan_cdist_options *options) {
    const ms_backward_tensors tensors = {{a, b, grad, distances, out_a, out_b}};
    ms_cdist_backward_plan plan;
    MS_TRY(ms_plan_cdist_backward(&plan, tensors, p, options, ms_isa_default(), 0));
    const void *addresses[TENSORS];
    for (int tensor = A; tensor < TENSORS; tensor++)
        addresses[tensor] = tensors.of[tensor] ? tensors.of[tensor]->data : NULL;
    const ms_call call = call_of(&plan, addresses);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_plan_cdist_backward(midspan_plan **plan, const midspan_tensor *a,
                                           const midspan_tensor *b, double p,
                                           const midspan_tensor *grad,
                                           const midspan_tensor *distances,
                                           const midspan_tensor *out_a, const midspan_tensor *out_b,
                                           const midspan_cdist_options *options) {
    const ms_backward_tensors tensors = {{a, b, grad, distances, out_a, out_b}};
    ms_cdist_backward_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_cdist_backward(&made, tensors, p, options, ms_isa_default(), 0));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_run_cdist_backward(const midspan_plan *plan, const void *a, const void *b,
                                          const void *grad, const void *distances, void *out_a,
                                          void *out_b, void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &BACKWARD));
    const ms_cdist_backward_plan *own = (const ms_cdist_backward_plan *)plan;
    ms_call call = call_of(own, (const void *[]){a, b, grad, distances, out_a, out_b});
    for (int tensor = OUT_A; tensor < TENSORS; tensor++)
        if (call.buffers[tensor].data && own->places[tensor] < 0)
            return MS_FAIL(MIDSPAN_ERROR_VALUE, "%s is given, but the plan was made without it",
                           NAMES[tensor]);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
