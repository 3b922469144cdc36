#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "ops/selection.h"

/* ---- The methods ---- */

/* What becomes of a position between two ranks. Those from DOWN on pick an element. */
typedef enum rounding { NONE, HALFWAY, UP_OR_HALFWAY, DOWN, UP, NEAREST_EVEN, UP_OR_ODD } rounding;

/* The position is that of Hyndman and Fan, "Sample quantiles in statistical packages", 1996. */
typedef struct recipe {
    const char *name;
    double alpha, beta;
    rounding rounding;
} recipe;

static const recipe METHODS[] = {
    [MIDSPAN_QUANTILE_LINEAR] = {"linear", 1, 1, NONE},
    [MIDSPAN_QUANTILE_LOWER] = {"lower", 1, 1, DOWN},
    [MIDSPAN_QUANTILE_HIGHER] = {"higher", 1, 1, UP},
    [MIDSPAN_QUANTILE_NEAREST] = {"nearest", 1, 1, NEAREST_EVEN},
    [MIDSPAN_QUANTILE_MIDPOINT] = {"midpoint", 1, 1, HALFWAY},
    [MIDSPAN_QUANTILE_INVERTED_CDF] = {"inverted_cdf", 0, 1, UP},
    [MIDSPAN_QUANTILE_AVERAGED_INVERTED_CDF] = {"averaged_inverted_cdf", 0, 1, UP_OR_HALFWAY},
    [MIDSPAN_QUANTILE_CLOSEST_OBSERVATION] = {"closest_observation", -0.5, 1.5, UP_OR_ODD},
    [MIDSPAN_QUANTILE_INTERPOLATED_INVERTED_CDF] = {"interpolated_inverted_cdf", 0, 1, NONE},
    [MIDSPAN_QUANTILE_HAZEN] = {"hazen", 0.5, 0.5, NONE},
    [MIDSPAN_QUANTILE_WEIBULL] = {"weibull", 0, 0, NONE},
    [MIDSPAN_QUANTILE_MEDIAN_UNBIASED] = {"median_unbiased", 1.0 / 3, 1.0 / 3, NONE},
    [MIDSPAN_QUANTILE_NORMAL_UNBIASED] = {"normal_unbiased", 3.0 / 8, 3.0 / 8, NONE}};

enum { METHOD_COUNT = sizeof METHODS / sizeof *METHODS };

static bool always_picks(const recipe *how) {
    return how->rounding >= DOWN;
}

/* The steps round as NumPy's do, so a method that picks takes the same element. Each step rises
 * with q. */
static ms_rank rank_of(const recipe *how, double q, int64_t count) {
    const double last = (double)(count - 1);
    const double position =
        how->alpha == 1 ? last * q
                        : (double)count * q + (how->alpha + q * (1 - how->alpha - how->beta)) - 1;
    if (position < 0 || position >= last)
        return (ms_rank){position < 0 ? 0 : count - 1, 0};
    const int64_t index = (int64_t)position;
    const double fraction = position - (double)index;
    switch (how->rounding) {
    case NONE:
        return (ms_rank){index, fraction};
    case HALFWAY:
        return (ms_rank){index, fraction > 0 ? 0.5 : 0};
    case UP_OR_HALFWAY:
        return (ms_rank){index + (fraction > 0), fraction > 0 ? 0 : 0.5};
    case DOWN:
        return (ms_rank){index, 0};
    case UP:
        return (ms_rank){index + (fraction > 0), 0};
    case NEAREST_EVEN:
        return (ms_rank){index + (fraction > 0.5 || (fraction == 0.5 && index % 2)), 0};
    default:
        return (ms_rank){index + (fraction > 0 || index % 2 == 0), 0};
    }
}

static midspan_status check_method(midspan_quantile_method number) {
    if ((size_t)number >= METHOD_COUNT)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "method is %d; it must be a midspan_quantile_method",
                       (int)number);
    return MIDSPAN_OK;
}

static midspan_status check_q(double q) {
    if (!(q >= 0 && q <= 1))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "q is %.*g; it must be 0 to 1%s",
                       q > 1 && q < 1.001 ? 17 : 6, q,
                       q > 1 && q <= 100 ? " (divide a percentile by 100)" : "");
    return MIDSPAN_OK;
}

midspan_status midspan_quantile_method_named(const char *name, midspan_quantile_method *method,
                                             bool *picks) {
    if (!name || !method)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "%s is null; it must be an address",
                       name ? "method" : "name");
    char known[256];
    size_t used = 0;
    for (int i = 0; i < METHOD_COUNT; i++) {
        if (strcmp(name, METHODS[i].name) != 0)
            continue;
        *method = (midspan_quantile_method)i;
        if (picks)
            *picks = always_picks(&METHODS[i]);
        return MIDSPAN_OK;
    }
    for (int i = 0; i < METHOD_COUNT; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "",
                                 METHODS[i].name);
    return MS_FAIL(MIDSPAN_ERROR_VALUE, "method is '%.40s'; it must be one of %s", name, known);
}

midspan_status midspan_quantile_rank(double q, midspan_quantile_method method, int64_t count,
                                     int64_t *rank, double *fraction) {
    MS_GUARD_FLOAT_MODE;
    MS_TRY(check_q(q));
    MS_TRY(check_method(method));
    if (count < 1)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "count is %" PRId64 "; it must be 1 or more", count);
    if (!rank || !fraction)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "%s is null; it must be an address",
                       rank ? "fraction" : "rank");
    const ms_rank found = rank_of(&METHODS[method], q, count);
    *rank = found.index;
    *fraction = found.fraction;
    return MIDSPAN_OK;
}

/* ---- The operation ---- */

typedef struct quantile_plan {
    ms_selection_plan selection;
    const recipe *how;
    int64_t count;
    ms_target targets[]; /* in rising order */
} quantile_plan;

typedef struct rule_context {
    const recipe *how;
    const ms_target *targets;
} rule_context;

static ms_rank rule(const void *context, int64_t which, int64_t kept) {
    const rule_context *list = context;
    return rank_of(list->how, list->targets[which].q, kept);
}

/* The engine finds the index of one rank at a time. */
static void run(ms_select_job *whole) {
    const quantile_plan *plan = whole->context;
    const ms_select_plan *select = whole->plan;
    const int64_t at_once = select->question.ranks;
    for (int64_t first = 0; first < plan->count && !whole->team->cancelled; first += at_once) {
        const rule_context list = {plan->how, plan->targets + first};
        ms_select_job job = *whole;
        job.context = &list;
        job.targets = list.targets;
        if (select->question.indexed && select->source.layout.slices > 0)
            job.indices += list.targets->slot * plan->selection.index_step;
        ms_team_stage(job.team, (double)first / (double)plan->count,
                      (double)(first + at_once) / (double)plan->count);
        ms_run_select(&job);
    }
}

static int by_q(const void *left, const void *right) {
    const ms_target *a = left;
    const ms_target *b = right;
    return (a->q > b->q) - (a->q < b->q);
}

static midspan_status check_list(const double *q, int64_t count) {
    if (count < 0)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "q_count is %" PRId64 "; it must be 0 or more", count);
    if (count > 0 && !q)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "q is null; it must hold q_count (%" PRId64 ") numbers",
                       count);
    return MIDSPAN_OK;
}

static midspan_status fill_plan(quantile_plan *plan, const double *q, const ms_selection *call,
                                ms_select_tuning tuning) {
    for (int64_t i = 0; i < plan->count; i++) {
        plan->targets[i] = (ms_target){q[i], i};
        MS_TRY(check_q(plan->targets[i].q));
    }
    if (call->indices && call->mean)
        return MS_FAIL(
            MIDSPAN_ERROR_VALUE,
            "method is %s, which has no indices; it must pick an element if they are wanted",
            plan->how->name);
    if (plan->count == 0 && call->options && call->options->counts)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "q_count is 0; it must be 1 or more if counts are wanted");
    MS_TRY(ms_check_selection(&plan->selection, call, tuning.isa));
    qsort(plan->targets, (size_t)plan->count, sizeof *plan->targets, by_q);
    ms_question *question = &plan->selection.select.question;
    question->ranks = call->indices ? 1 : ms_max(plan->count, 1);
    question->rule = rule;
    plan->selection.run = run;
    ms_schedule_selection(&plan->selection, tuning);
    return MIDSPAN_OK;
}

midspan_status ms_plan_quantile(ms_selection_plan **plan, const midspan_tensor *x, const double *q,
                                int64_t q_count, midspan_quantile_method method,
                                const midspan_tensor *values, const midspan_tensor *indices,
                                const midspan_select_options *options, ms_select_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    MS_TRY(check_list(q, q_count));
    MS_TRY(check_method(method));
    const int64_t bytes =
        ms_saturating_add(sizeof(quantile_plan), ms_saturating_mul(q_count, sizeof(ms_target)));
    quantile_plan *made = bytes < PTRDIFF_MAX ? malloc((size_t)bytes) : NULL;
    if (!made)
        return MS_FAIL(MIDSPAN_ERROR_MEMORY, "out of memory for a plan of %" PRId64 " quantiles",
                       q_count);
    made->how = &METHODS[method];
    made->count = q_count;
    const ms_selection call = {x,
                               values,
                               indices,
                               options,
                               "a quantile",
                               .mean = !always_picks(made->how),
                               .listed = true,
                               .ranks = q_count};
    const midspan_status status = fill_plan(made, q, &call, tuning);
    if (status == MIDSPAN_OK)
        *plan = &made->selection;
    else
        free(made);
    return status;
}

midspan_status midspan_quantile(const midspan_tensor *x, const double *q, int64_t q_count,
                                midspan_quantile_method method, const midspan_tensor *values,
                                const midspan_tensor *indices,
                                const midspan_select_options *options) {
    ms_selection_plan *plan;
    MS_TRY(ms_plan_quantile(&plan, x, q, q_count, method, values, indices, options,
                            ms_usual_tuning()));
    const midspan_status status = ms_select_once(plan, x, values, indices, options);
    free(plan);
    return status;
}

midspan_status midspan_plan_quantile(midspan_plan **plan, const midspan_tensor *x, const double *q,
                                     int64_t q_count, midspan_quantile_method method,
                                     const midspan_tensor *values, const midspan_tensor *indices,
                                     const midspan_select_options *options) {
    ms_selection_plan *made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_quantile(&made, x, q, q_count, method, values, indices, options,
                            ms_usual_tuning()));
    return ms_plan_adopt(plan, &made->base);
}
