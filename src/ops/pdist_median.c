#include "ops/pdist_median.h"

#include "base/element.h"
#include "base/status.h"
#include "ops/selection.h"
#include "pdist/arguments.h"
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
        kept_ns + copying * ms_pdist_term_ns(&plan->pdist) * (double)plan->pdist.x.columns;
    const double quickest = pow(spread * kept_ns / (2 * drawn_ns), 2.0 / 3);
    const double fitting = pow(spread / (filling * (double)most), 2);
    ms_plan_sample(&plan->sample, &plan->base, &plan->pdist,
                   fmin(fmax(quickest, fitting), (double)most), most, tuning->isa);
    const double room = fmin(margin * spread / sqrt((double)plan->sample.size), (double)most);
    plan->search = (ms_search_plan){.slices = 1,
                                    .ranks = 1,
                                    .sample = plan->sample.size,
                                    .capacity = ms_max((int64_t)room, plan->sample.size),
                                    .block = BLOCK,
                                    .sigmas = SIGMAS,
                                    .skew = tuning->skew,
                                    .threads = plan->base.threads};
    ms_reserve_search(&plan->search, size, &plan->base);
}

static void schedule(ms_fusion_plan *plan, bool mean, const ms_fusion_tuning *tuning) {
    const int64_t pairs = plan->pdist.out.stop;
    ms_select_plan *select = &plan->select;
    select->question = (ms_question){.length = pairs, .ranks = 1, .mean = mean};
    select->source.type = ms_key_type_of(plan->pdist.out.dtype, false, tuning->isa);
    const int size = select->source.type.size;
    plan->pdist_workspace = ms_plan_reserve(&plan->base, plan->pdist.base.scratch_bytes);
    plan->fused = plan->pdist.regime != MS_PDIST_FEW_ROWS && pairs > 0 &&
                  (tuning->always || pairs > STORED_BYTES / size);
    if (!plan->fused) {
        plan->stored = ms_plan_reserve(&plan->base, pairs * size);
        ms_fold_vector(&select->source.layout, pairs, size);
        ms_schedule_select(select, &plan->base, &(ms_select_tuning){.isa = tuning->isa});
    }
    plan->base.threads = (int)ms_max(plan->pdist.base.threads, plan->fused ? 1 : select->threads);
    if (plan->fused && plan->pdist.x.columns > 0)
        plan_search(plan, tuning);
}

typedef struct fusion {
    const ms_fusion_plan *plan;
    ms_pdist_job job;
    ms_search search;
    _Atomic int64_t nan_row; /* no earlier row has a NaN distance */
} fusion;

static void draw_sample(void *context) {
    const fusion *run = context;
    ms_draw_sample(&run->plan->sample, &run->job.x, ms_sample_of(&run->search, 0),
                   run->search.workspace, run->search.team);
}

static void push(void *context, int worker, int64_t first_row, const void *distances,
                 int64_t count) {
    fusion *run = context;
    if (ms_search_push(&run->search, worker, 0, distances, count, &run->search.type->format))
        return;
    ms_search_count_nans(&run->search, 0, 1);
    ms_lower_to(&run->nan_row, first_row);
}

static void pass(void *context) {
    fusion *run = context;
    ms_pdist_job job = run->job;
    job.sink = &(ms_pdist_sink){push, run};
    ms_pdist_run(&run->plan->pdist, &job, run->search.workspace + run->plan->pdist_workspace,
                 run->search.team);
}

/* A median has the bits of the first NaN. */
static void store_first_nan(const fusion *run, char *out) {
    const ms_fusion_plan *plan = run->plan;
    ms_team *team = run->search.team;
    ms_pdist_job job = run->job;
    job.out.data = ms_sample_of(&run->search, 0);
    job.out.stop = ms_row_start(job.x.rows, run->nan_row);
    while (job.out.stop < plan->pdist.out.stop && !team->cancelled) {
        job.out.start = job.out.stop;
        job.out.stop += ms_min(plan->search.capacity, plan->pdist.out.stop - job.out.start);
        ms_pdist_run(&plan->pdist, &job, run->search.workspace + plan->pdist_workspace, team);
        for (int64_t at = 0; at < job.out.stop - job.out.start && !team->cancelled; at++)
            if (isnan(ms_load_real(job.out.data + at * job.out.stride, job.out.dtype, false))) {
                memcpy(out, job.out.data + at * job.out.stride, (size_t)job.out.stride);
                return;
            }
    }
}

int ms_run_fusion(const ms_fusion_plan *plan, const void *x, char *out, char *workspace,
                  ms_team *team) {
    const ms_select_plan *select = &plan->select;
    const ms_key_type *type = &select->source.type;
    ms_pdist_job job = {.x = plan->pdist.x, .out = plan->pdist.out, .norm = &plan->pdist.norm};
    job.x.data = x;
    if (!plan->fused) {
        job.out.data = workspace + plan->stored;
        ms_pdist_run(&plan->pdist, &job, workspace + plan->pdist_workspace, team);
        ms_team_stage(team, 1, 1);
        if (!team->cancelled)
            ms_run_select(&(ms_select_job){select, .x = job.out.data, .values = out,
                                           .workspace = workspace, .team = team});
        return 1;
    }
    if (job.x.columns == 0) {
        ms_store_real(out, type->dtype, 0);
        return 0;
    }
    fusion run = {plan, job, .nan_row = INT64_MAX,
                  .search = {&plan->search, type, &select->question, .workspace = workspace,
                             .team = team, .slices = 1, .ranks = 1, .sample = draw_sample,
                             .pass = pass, .source = &run}};
    if (!ms_run_search(&run.search, 0, 1))
        return run.search.passes;
    const ms_key_pair keys = ms_search_result(&run.search, 0, 0).keys;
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
    ms_pdist_plan *pdist = &plan->pdist;
    ms_view result;
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, &FUSION, &options->execution));
    MS_TRY(ms_check_points(&pdist->x, &pdist->x_extent, x));
    MS_TRY(ms_check_p(p, options->squared));
    MS_TRY(ms_view_of_output(&result, "out", out));
    MS_TRY(ms_check_float("out", &result, 0));
    MS_TRY(ms_check_even(options->even));
    plan->out_extent = result.extent;

    const midspan_pdist_options asked = {.squared = options->squared,
                                         .propagate_nan = options->propagate_nan};
    pdist->base = (midspan_plan){.threads = plan->base.threads};
    pdist->out =
        (ms_condensed){NULL, out->dtype, result.item_size, 0, ms_pair_count(pdist->x.rows)};
    pdist->norm = ms_choose_norm(p, &asked, pdist->x.dtype, out->dtype, pdist->x.columns);
    ms_pdist_schedule(pdist, tuning->isa, tuning->regime);
    schedule(plan, options->even == MIDSPAN_EVEN_MEAN, tuning);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_fusion_plan *plan, const void *x, void *out) {
    return (ms_call){{{"x", x, plan->pdist.x_extent, false}, {"out", out, plan->out_extent, true}},
                     2};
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
