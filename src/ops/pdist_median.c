#include "ops/pdist_median.h"

#include "base/element.h"
#include "base/status.h"
#include "distance/sinks/stream.h"
#include "ops/rows.h"
#include "ops/selection.h"
#include "select/result.h"

enum {
    /* Up to here the distances stay in cache, and storing them is as quick as sampling. */
    STORED_BYTES = 8 << 20,
    /* Enough for 100,000 rows of float64 in one pass. The selection needs twice as much again. */
    MOST_KEPT_BYTES = 72 << 20,
    BLOCK = 2048, /* screened at once: half of L1 in float64 */
};

static const float SIGMAS = 3.5F; /* about 1 call in 2000 misses */

/* A bracket keeps pairs * SIGMAS / sqrt(sample) distances. The sample balances the time to draw it
 * against the time to keep those, and is large enough for them to fit. */
static void plan_search(ms_fusion_plan *plan, const ms_fusion_tuning *tuning) {
    const double kept_ns = 2, copying = 4, filling = 0.85, margin = 1.5;
    const int size = plan->select.source.type.size;
    const int64_t most = tuning->capacity ? tuning->capacity : MOST_KEPT_BYTES / size;
    const double spread = (double)plan->select.question.length * SIGMAS;
    const double drawn_ns =
        kept_ns + copying * ms_term_ns(&plan->pdist) * (double)plan->pdist.pairs.a.columns;
    const double quickest = pow(spread * kept_ns / (2 * drawn_ns), 2.0 / 3);
    const double fitting = pow(spread / (filling * (double)most), 2);
    ms_plan_sample(&plan->sample, &plan->base, &plan->pdist,
                   fmin(fmax(quickest, fitting), (double)most), most, tuning->isa);
    const double room = fmin(margin * spread / sqrt((double)plan->sample.size), (double)most);
    plan->search = (ms_search_plan){.slices = 1,
                                    .bands = 1,
                                    .sample = plan->sample.size,
                                    .capacity = ms_max((int64_t)room, plan->sample.size),
                                    .block = BLOCK,
                                    .sigmas = SIGMAS,
                                    .skew = tuning->skew,
                                    .threads = plan->base.threads};
    ms_reserve_search(&plan->search, size, &plan->base);
}

static void schedule(ms_fusion_plan *plan, bool mean, const ms_fusion_tuning *tuning) {
    const int64_t pairs = plan->pdist.pairs.entries.stop;
    ms_select_plan *select = &plan->select;
    select->question = (ms_question){.length = pairs, .ranks = 1, .mean = mean, .keeps_bits = true};
    select->source.type = ms_key_type_of(plan->pdist.metric.out_dtype, false, tuning->isa);
    const int size = select->source.type.size;
    plan->pdist_workspace = ms_plan_reserve(&plan->base, plan->pdist.workspace_bytes);
    plan->fused = plan->pdist.regime != MS_DISTANCE_FEW_ROWS && pairs > 0 &&
                  (tuning->always || pairs > STORED_BYTES / size);
    if (!plan->fused) {
        plan->stored = ms_plan_reserve(&plan->base, pairs * size);
        ms_fold_vector(&select->source.layout, pairs, size);
        ms_schedule_select(select, &plan->base, &(ms_select_tuning){.isa = tuning->isa});
    }
    plan->base.threads = (int)ms_max(plan->pdist.threads, plan->fused ? 1 : select->threads);
    if (plan->fused && plan->pdist.pairs.a.columns > 0)
        plan_search(plan, tuning);
}

typedef struct fusion {
    const ms_fusion_plan *plan;
    ms_pairs pairs;
    ms_search search;
    _Atomic int64_t nan_row; /* no earlier row has a NaN distance */
} fusion;

static void draw_sample(void *context) {
    const fusion *run = context;
    ms_draw_sample(&run->plan->sample, &run->pairs.a, ms_sample_of(&run->search, 0),
                   run->search.workspace, run->search.team);
}

static void push(void *context, int worker, int64_t first_row, const void *distances,
                 int64_t count) {
    fusion *run = context;
    if (ms_search_push(&run->search, worker, 0, distances, count, &run->search.type->format))
        return;
    ms_search_count_gaps(&run->search, 0, (ms_gaps){.nans = 1});
    ms_lower_to(&run->nan_row, first_row);
}

static void pass(void *context) {
    fusion *run = context;
    const ms_stream_sink sink = ms_stream_to(push, run, run->search.type->dtype);
    ms_run_distances(&run->plan->pdist, &run->pairs, &sink.base,
                     run->search.workspace + run->plan->pdist_workspace, run->search.team);
}

/* A median has the bits of the first NaN. */
static void store_first_nan(const fusion *run, char *out) {
    const ms_fusion_plan *plan = run->plan;
    const int64_t end = run->pairs.entries.stop;
    ms_team *team = run->search.team;
    const ms_vector found = {ms_sample_of(&run->search, 0), run->search.type->dtype,
                             run->search.type->size};
    midspan_range part = {0, ms_row_start(run->pairs.a.rows, run->nan_row)};
    while (part.stop < end && !team->cancelled) {
        part =
            (midspan_range){part.stop, part.stop + ms_min(plan->search.capacity, end - part.stop)};
        ms_run_condensed(&plan->pdist, run->pairs.a.data, part, found,
                         run->search.workspace + plan->pdist_workspace, team);
        for (int64_t at = 0; at < part.stop - part.start && !team->cancelled; at++)
            if (isnan(ms_load_real(found.data + at * found.stride, found.dtype, false))) {
                memcpy(out, found.data + at * found.stride, (size_t)found.stride);
                return;
            }
    }
}

int ms_run_fusion(const ms_fusion_plan *plan, const void *x, char *out, char *workspace,
                  ms_team *team) {
    const ms_select_plan *select = &plan->select;
    const ms_key_type *type = &select->source.type;
    ms_pairs pairs = plan->pdist.pairs;
    pairs.a.data = pairs.b.data = x;
    if (!plan->fused) {
        const ms_vector stored = {workspace + plan->stored, type->dtype, type->size};
        ms_run_condensed(&plan->pdist, x, pairs.entries, stored, workspace + plan->pdist_workspace,
                         team);
        ms_team_stage(team, 1, 1);
        if (!team->cancelled)
            ms_run_select(&(ms_select_job){select, .inputs.x = stored.data, .values = out,
                                           .workspace = workspace, .team = team});
        return 1;
    }
    if (pairs.a.columns == 0) {
        ms_store_real(out, type->dtype, plan->pdist.metric.of_no_columns);
        return 0;
    }
    fusion run = {plan, pairs, .nan_row = INT64_MAX,
                  .search = {&plan->search, type, &select->question, .workspace = workspace,
                             .team = team, .slices = 1, .bands = 1, .starts = {0, 1},
                             .sample = draw_sample, .pass = pass, .source = &run}};
    if (!ms_run_search(&run.search, 0, 1))
        return run.search.passes;
    const ms_key_pair keys = ms_search_result(&run.search, 0).keys;
    ms_store_value(type, &select->question, out, ms_element_of_key(type, keys.lower), keys.upper);
    if (run.nan_row != INT64_MAX)
        store_first_nan(&run, out);
    return run.search.passes;
}

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    ms_run_fusion((const ms_fusion_plan *)base, call->buffers[0].data,
                  (char *)call->buffers[1].data, workspace, team);
}

static const ms_operator FUSION = {"pdist_median", sizeof(ms_fusion_plan), run};

midspan_status ms_fusion_plan_init(ms_fusion_plan *plan, const midspan_tensor *x, double p,
                                   const midspan_tensor *out,
                                   const midspan_pdist_median_options *options,
                                   const ms_fusion_tuning *tuning) {
    MS_GUARD_FLOAT_MODE;
    static const midspan_pdist_median_options defaults;
    options = options ? options : &defaults;
    ms_points rows;
    ms_view result;
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, &FUSION, &options->execution));
    MS_TRY(ms_check_points(&rows, &plan->x_extent, "x", x, NULL));
    const ms_norm norm = {options->metric, p, options->squared, options->propagate_nan};
    MS_TRY(ms_check_norm(norm));
    MS_TRY(ms_view_of_output(&result, "out", out));
    MS_TRY(ms_check_float("out", &result, 0));
    MS_TRY(ms_check_even(options->even));
    plan->out_extent = result.extent;

    plan->pdist.pairs = ms_triangle(rows);
    ms_choose_metric(&plan->pdist.metric, norm, &plan->pdist.pairs, out->dtype);
    ms_plan_distances(&plan->pdist, plan->base.threads, tuning->isa, tuning->regime);
    schedule(plan, options->even == MIDSPAN_EVEN_MEAN, tuning);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_fusion_plan *plan, const void *x, void *out) {
    return (ms_call){{{"x", x, plan->x_extent, false}, {"out", out, plan->out_extent, true}}, 2};
}

midspan_status midspan_pdist_median(const midspan_tensor *x, double p, const midspan_tensor *out,
                                    const midspan_pdist_median_options *options) {
    ms_fusion_plan plan;
    const ms_fusion_tuning usual = {.isa = ms_isa_default()};
    MS_TRY(ms_fusion_plan_init(&plan, x, p, out, options, &usual));
    const ms_call call = call_of(&plan, x->data, out->data);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_plan_pdist_median(midspan_plan **plan, const midspan_tensor *x, double p,
                                         const midspan_tensor *out,
                                         const midspan_pdist_median_options *options) {
    ms_fusion_plan made;
    const ms_fusion_tuning usual = {.isa = ms_isa_default()};
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_fusion_plan_init(&made, x, p, out, options, &usual));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_run_pdist_median(const midspan_plan *plan, const void *x, void *out,
                                        void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &FUSION));
    ms_call call = call_of((const ms_fusion_plan *)plan, x, out);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
