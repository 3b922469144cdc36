#include "base/status.h"
#include "ops/sets.h"

enum { A, B, FIRST, SECOND, DISTANCES, COUNT };

static const char *const NAMES[] = {"i", "j", "distances"};

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_within_plan *plan = (const ms_within_plan *)base;
    const ms_pairs pairs = ms_pairs_at(&plan->sets, call->buffers[A].data, call->buffers[B].data);
    ms_pair_list list = plan->list;
    list.i.data = (char *)call->buffers[FIRST].data;
    list.j.data = (char *)call->buffers[SECOND].data;
    list.distances.data = (char *)call->buffers[DISTANCES].data;
    *(int64_t *)call->buffers[COUNT].data =
        ms_find_within(&plan->sets.engine, &pairs, plan->radius, list, workspace, team);
}

static const ms_operator WITHIN = {"within", sizeof(ms_within_plan), run};

midspan_status ms_plan_within(ms_within_plan *plan, const midspan_tensor *a,
                              const midspan_tensor *b, double radius, double p,
                              const midspan_tensor *i, const midspan_tensor *j,
                              const midspan_tensor *distances, const midspan_cdist_options *options,
                              ms_distance_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    MS_TRY(ms_check_sets(&plan->sets, &WITHIN, a, b, p, options, NULL));
    if (!(radius >= 0))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "radius is %g; it must be from 0 to infinity", radius);
    plan->radius = radius;
    ms_view view;
    MS_TRY(ms_view_of_output(&view, "i", i));
    plan->list.capacity = view.count;
    const midspan_tensor *outputs[] = {i, j, distances};
    ms_vector *vectors[] = {&plan->list.i, &plan->list.j, &plan->list.distances};
    for (int n = 0; n < COUNT - FIRST; n++) {
        MS_TRY(ms_check_result(&view, NAMES[n], outputs[n], FIRST + n != DISTANCES,
                               &plan->list.capacity, 1));
        *vectors[n] = ms_vector_of(&view);
        plan->extents[n] = view.extent;
    }
    ms_plan_sets(&plan->sets, distances->dtype, tuning);
    return MIDSPAN_OK;
}

static midspan_status call_of(ms_call *call, const ms_within_plan *plan, const void *a,
                              const void *b, void *const outputs[], const int64_t *count) {
    MS_TRY(ms_call_of_sets(call, &plan->sets, a, b));
    for (int n = 0; n < COUNT - FIRST; n++)
        call->buffers[call->count++] = (ms_buffer){NAMES[n], outputs[n], plan->extents[n], true};
    call->buffers[call->count++] = (ms_buffer){"count", count, {0, sizeof *count}, true};
    return MIDSPAN_OK;
}

midspan_status midspan_within(const midspan_tensor *a, const midspan_tensor *b, double radius,
                              double p, const midspan_tensor *i, const midspan_tensor *j,
                              const midspan_tensor *distances, int64_t *count,
                              const midspan_cdist_options *options) {
    ms_within_plan plan;
    ms_call call;
    MS_TRY(ms_plan_within(&plan, a, b, radius, p, i, j, distances, options, ms_usual_distances()));
    MS_TRY(call_of(&call, &plan, a->data, b ? b->data : NULL,
                   (void *[]){i->data, j->data, distances->data}, count));
    return ms_plan_run_once(&plan.sets.base, &call);
}

midspan_status midspan_plan_within(midspan_plan **plan, const midspan_tensor *a,
                                   const midspan_tensor *b, double radius, double p,
                                   const midspan_tensor *i, const midspan_tensor *j,
                                   const midspan_tensor *distances,
                                   const midspan_cdist_options *options) {
    ms_within_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_within(&made, a, b, radius, p, i, j, distances, options, ms_usual_distances()));
    return ms_plan_publish(plan, &made.sets.base);
}

midspan_status midspan_run_within(const midspan_plan *plan, const void *a, const void *b, void *i,
                                  void *j, void *distances, int64_t *count, void *workspace,
                                  size_t workspace_size) {
    ms_call call;
    MS_TRY(ms_plan_expect(plan, &WITHIN));
    MS_TRY(call_of(&call, (const ms_within_plan *)plan, a, b, (void *[]){i, j, distances}, count));
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
