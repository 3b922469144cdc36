#include "base/element.h"
#include "base/status.h"
#include "distance/output.h"
#include "distance/sinks/dense.h"
#include "ops/sets.h"

enum { A, B, OUT };

typedef struct cdist_run {
    const ms_cdist_plan *plan;
    const ms_call *call;
} cdist_run;

static void run_item(const void *context, const int64_t *offsets, char *workspace, ms_team *team) {
    const cdist_run *run = context;
    const ms_distance_plan *engine = &run->plan->sets.engine;
    const ms_pairs pairs = ms_pairs_at(&run->plan->sets, ms_buffer_at(run->call, A, offsets[A]),
                                       ms_buffer_at(run->call, B, offsets[B]));
    ms_points out = run->plan->out;
    out.data = ms_buffer_at(run->call, OUT, offsets[OUT]);
    ms_touch_output(&out, team);
    const ms_dense_sink sink = ms_dense(&pairs, &engine->metric, out);
    ms_run_distances(engine, &pairs, &sink.base, workspace, team);
    for (int64_t row = 0; pairs.upper && row < out.rows && !team->cancelled; row++)
        ms_store_real((char *)ms_coordinate(&out, row, row), out.dtype, 0);
}

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_cdist_plan *plan = (const ms_cdist_plan *)base;
    if (plan->out.rows > 0 && plan->out.columns > 0)
        ms_run_batch(&plan->batch, run_item, &(cdist_run){plan, call}, workspace, team);
}

static const ms_operator CDIST = {"cdist", sizeof(ms_cdist_plan), run};

midspan_status ms_plan_cdist(ms_cdist_plan *plan, const midspan_tensor *a, const midspan_tensor *b,
                             double p, const midspan_tensor *out,
                             const midspan_cdist_options *options, ms_distance_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    ms_sets_plan *sets = &plan->sets;
    ms_view view;
    ms_batch_begin(&plan->batch);
    MS_TRY(ms_check_sets(sets, &CDIST, a, b, p, options, &plan->batch));
    MS_TRY(ms_view_of_output(&view, "out", out));
    MS_TRY(ms_check_float("out", &view, -1));
    MS_TRY(ms_batch_expect(&plan->batch, "out", &view, (int64_t[]){sets->a_rows, sets->b_rows}, 2));
    plan->out = ms_matrix_of(&view);
    plan->out_extent = view.extent;
    ms_choose_metric(&sets->engine.metric, sets->norm, &sets->engine.pairs, view.dtype);
    ms_plan_batch(&plan->batch, &sets->engine, &sets->base, tuning.isa, tuning.regime);
    return MIDSPAN_OK;
}

static midspan_status call_of(ms_call *call, const ms_cdist_plan *plan, const void *a,
                              const void *b, void *out) {
    MS_TRY(ms_call_of_sets(call, &plan->sets, a, b));
    call->buffers[call->count++] = (ms_buffer){"out", out, plan->out_extent, true};
    return MIDSPAN_OK;
}

midspan_status midspan_cdist(const midspan_tensor *a, const midspan_tensor *b, double p,
                             const midspan_tensor *out, const midspan_cdist_options *options) {
    ms_cdist_plan plan;
    ms_call call;
    MS_TRY(ms_plan_cdist(&plan, a, b, p, out, options, ms_usual_distances()));
    MS_TRY(call_of(&call, &plan, a->data, b ? b->data : NULL, out->data));
    return ms_plan_run_once(&plan.sets.base, &call);
}

midspan_status midspan_plan_cdist(midspan_plan **plan, const midspan_tensor *a,
                                  const midspan_tensor *b, double p, const midspan_tensor *out,
                                  const midspan_cdist_options *options) {
    ms_cdist_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_cdist(&made, a, b, p, out, options, ms_usual_distances()));
    return ms_plan_publish(plan, &made.sets.base);
}

midspan_status midspan_run_cdist(const midspan_plan *plan, const void *a, const void *b, void *out,
                                 void *workspace, size_t workspace_size) {
    ms_call call;
    MS_TRY(ms_plan_expect(plan, &CDIST));
    MS_TRY(call_of(&call, (const ms_cdist_plan *)plan, a, b, out));
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
