#include "ops/pdist.h"

#include <inttypes.h>

#include "base/status.h"
#include "ops/rows.h"

enum { BUFFER_X, BUFFER_OUT, BUFFER_COUNT };

typedef struct pdist_run {
    const ms_pdist_plan *plan;
    const ms_call *call;
} pdist_run;

static void run_item(const void *context, const int64_t *offsets, char *workspace, ms_team *team) {
    const pdist_run *run = context;
    const ms_distance_plan *engine = &run->plan->engine;
    ms_vector out = run->plan->out;
    out.data = ms_buffer_at(run->call, BUFFER_OUT, offsets[BUFFER_OUT]);
    ms_run_condensed(engine, ms_buffer_at(run->call, BUFFER_X, offsets[BUFFER_X]),
                     engine->pairs.entries, out, workspace, team);
}

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_pdist_plan *plan = (const ms_pdist_plan *)base;
    if (plan->out_extent.low != plan->out_extent.high)
        ms_run_batch(&plan->batch, run_item, &(pdist_run){plan, call}, workspace, team);
}

static const ms_operator PDIST = {"pdist", sizeof(ms_pdist_plan), run};

static midspan_status check_output(ms_pdist_plan *plan, const midspan_tensor *out,
                                   const midspan_range *asked) {
    const int64_t pairs = plan->engine.pairs.entries.stop;
    const midspan_range range = asked ? *asked : (midspan_range){0, pairs};
    if (range.start < 0 || range.start > range.stop || range.stop > pairs)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "the range has start %" PRId64 " and stop %" PRId64
                       "; it must have 0 <= start <= stop <= %" PRId64,
                       range.start, range.stop, pairs);
    ms_view view;
    MS_TRY(ms_view_of_output(&view, "out", out));
    MS_TRY(ms_check_float("out", &view, plan->batch.rank + 1));
    if (plan->batch.rank == 0 && view.count != range.stop - range.start)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "out has shape (%" PRId64 "); it must be (%" PRId64 ") for %s%" PRId64
                       " rows",
                       view.count, range.stop - range.start, asked ? "this range of " : "",
                       plan->engine.pairs.a.rows);
    MS_TRY(ms_batch_expect(&plan->batch, "out", &view, (int64_t[]){range.stop - range.start}, 1));
    plan->out = ms_vector_of(&view);
    plan->engine.pairs.entries = range;
    plan->out_extent = view.extent;
    return MIDSPAN_OK;
}

midspan_status ms_pdist_plan_init(ms_pdist_plan *plan, const midspan_tensor *x, double p,
                                  const midspan_tensor *out, const midspan_pdist_options *options,
                                  ms_isa isa, ms_distance_regime regime) {
    MS_GUARD_FLOAT_MODE;
    static const midspan_pdist_options defaults;
    options = options ? options : &defaults;
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, &PDIST, &options->execution));
    ms_points rows;
    ms_batch_begin(&plan->batch);
    MS_TRY(ms_check_points(&rows, &plan->x_extent, "x", x, &plan->batch));
    plan->engine.pairs = ms_triangle(rows);
    const ms_norm norm = {options->metric, p, options->squared, options->propagate_nan};
    MS_TRY(ms_check_norm(norm));
    MS_TRY(check_output(plan, out, options->range));
    ms_choose_metric(&plan->engine.metric, norm, &plan->engine.pairs, out->dtype);
    ms_plan_batch(&plan->batch, &plan->engine, &plan->base, isa, regime);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_pdist_plan *plan, const void *x, void *out) {
    return (ms_call){{[BUFFER_X] = {"x", x, plan->x_extent, false},
                      [BUFFER_OUT] = {"out", out, plan->out_extent, true}},
                     BUFFER_COUNT};
}

midspan_status midspan_pdist(const midspan_tensor *x, double p, const midspan_tensor *out,
                             const midspan_pdist_options *options) {
    ms_pdist_plan plan;
    MS_TRY(ms_pdist_plan_init(&plan, x, p, out, options, ms_isa_default(), MS_DISTANCE_AUTO));
    const ms_call call = call_of(&plan, x->data, out->data);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_plan_pdist(midspan_plan **plan, const midspan_tensor *x, double p,
                                  const midspan_tensor *out, const midspan_pdist_options *options) {
    ms_pdist_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_pdist_plan_init(&made, x, p, out, options, ms_isa_default(), MS_DISTANCE_AUTO));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_run_pdist(const midspan_plan *plan, const void *x, void *out,
                                 void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &PDIST));
    ms_call call = call_of((const ms_pdist_plan *)plan, x, out);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
