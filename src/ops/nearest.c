#include <inttypes.h>

#include "base/status.h"
#include "distance/sinks/nearest.h"
#include "ops/sets.h"

enum { A, B, DISTANCES, INDICES };

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_nearest_plan *plan = (const ms_nearest_plan *)base;
    const ms_pairs pairs = ms_pairs_at(&plan->sets, call->buffers[A].data, call->buffers[B].data);
    ms_points distances = plan->distances;
    ms_points indices = plan->indices;
    distances.data = call->buffers[DISTANCES].data;
    indices.data = call->buffers[INDICES].data;
    ms_find_nearest(&plan->sets.engine, &pairs, distances, indices, workspace,
                    workspace + plan->heaps, team);
}

static const ms_operator NEAREST = {"nearest", sizeof(ms_nearest_plan), run};

midspan_status ms_plan_nearest(ms_nearest_plan *plan, const midspan_tensor *a,
                               const midspan_tensor *b, int64_t k, double p,
                               const midspan_tensor *distances, const midspan_tensor *indices,
                               const midspan_cdist_options *options, ms_distance_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    ms_sets_plan *sets = &plan->sets;
    MS_TRY(ms_check_sets(sets, &NEAREST, a, b, p, options, NULL));
    const int64_t partners = ms_max(sets->b_rows - !b, 0);
    if (k < 1 || k > partners)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "k is %" PRId64 "; it must be at least 1 and at most %" PRId64
                       ", the number of %s",
                       k, partners, b ? "rows of b" : "other rows of a");
    const int64_t shape[] = {sets->a_rows, k};
    ms_view view;
    MS_TRY(ms_check_result(&view, "distances", distances, false, shape, 2));
    plan->distances = ms_matrix_of(&view);
    plan->distances_extent = view.extent;
    MS_TRY(ms_check_result(&view, "indices", indices, true, shape, 2));
    plan->indices = ms_matrix_of(&view);
    plan->indices_extent = view.extent;
    ms_plan_sets(sets, distances->dtype, tuning);
    plan->heaps = ms_plan_reserve(&sets->base, ms_nearest_bytes(sets->a_rows));
    return MIDSPAN_OK;
}

static midspan_status call_of(ms_call *call, const ms_nearest_plan *plan, const void *a,
                              const void *b, void *distances, void *indices) {
    MS_TRY(ms_call_of_sets(call, &plan->sets, a, b));
    call->buffers[call->count++] =
        (ms_buffer){"distances", distances, plan->distances_extent, true};
    call->buffers[call->count++] = (ms_buffer){"indices", indices, plan->indices_extent, true};
    return MIDSPAN_OK;
}

midspan_status midspan_nearest(const midspan_tensor *a, const midspan_tensor *b, int64_t k,
                               double p, const midspan_tensor *distances,
                               const midspan_tensor *indices,
                               const midspan_cdist_options *options) {
    ms_nearest_plan plan;
    ms_call call;
    MS_TRY(ms_plan_nearest(&plan, a, b, k, p, distances, indices, options, ms_usual_distances()));
    MS_TRY(call_of(&call, &plan, a->data, b ? b->data : NULL, distances->data, indices->data));
    return ms_plan_run_once(&plan.sets.base, &call);
}

midspan_status midspan_plan_nearest(midspan_plan **plan, const midspan_tensor *a,
                                    const midspan_tensor *b, int64_t k, double p,
                                    const midspan_tensor *distances, const midspan_tensor *indices,
                                    const midspan_cdist_options *options) {
    ms_nearest_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_nearest(&made, a, b, k, p, distances, indices, options, ms_usual_distances()));
    return ms_plan_publish(plan, &made.sets.base);
}

midspan_status midspan_run_nearest(const midspan_plan *plan, const void *a, const void *b,
                                   void *distances, void *indices, void *workspace,
                                   size_t workspace_size) {
    ms_call call;
    MS_TRY(ms_plan_expect(plan, &NEAREST));
    MS_TRY(call_of(&call, (const ms_nearest_plan *)plan, a, b, distances, indices));
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
