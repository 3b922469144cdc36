#include "distance/engine.h"

#include "distance/sinks/condensed.h"
#include "runtime/dispatch.h"

MS_DECLARE_KERNELS(ms_distance_kernels, ms_distance_float32);
MS_DECLARE_KERNELS(ms_distance_kernels, ms_distance_float64);

enum {
    /* Timed with each regime forced, from 2 to 200 rows: padding and packing lose to the sums
     * across lanes once a row has this many columns for each pair and lane of a panel. */
    MOST_FEW_ROWS = 160,
    FEW_ROWS_COLUMNS = 3,
    /* Below these sizes the sample and the guard eat the gain; above, they take megabytes. */
    LEAST_GRAM_PAIRS = 96 * 95 / 2,
    LEAST_COUNTERPART_PAIRS = 192 * 191 / 2,
    LEAST_GRAM_ROWS = 12,
    LEAST_OUTLIER_ROWS = 48, /* a row's outliers meet a whole panel, however empty */
    GUARD_COLUMNS = 12,      /* the guard takes what these save, */
    FULL_GAIN_COLUMNS = 64,  /* so rows shorter than this need more pairs */
    MOST_GRAM_ROWS = 1 << 19,
    MOST_GRAM_COLUMNS = 1 << 19,
    /* Few rows gain from it too, while their packed copy stays in the last-level cache. */
    MOST_FEW_GRAM_COLUMNS = 1 << 13,
    /* Short rows are bound by their output, which an exchange would have to transpose. They gain
     * only if the second set would leave most of a panel empty. */
    MOST_EXCHANGED_SHORT_ROWS = 12,
};

const ms_distance_kernels *ms_distance_kernels_for(ms_isa isa, bool wide) {
    static const ms_distance_kernels *const tables[][MS_ISA_COUNT] = {
        MS_KERNELS_BY_ISA(ms_distance_float32), MS_KERNELS_BY_ISA(ms_distance_float64)};
    return tables[wide][isa];
}

ms_pairs ms_rectangle(ms_points a, ms_points b) {
    const bool exchanged =
        b.rows < a.rows && b.rows <= (a.columns > MS_SHORT_COLUMNS ? MS_MOST_STREAMING_ROWS
                                                                   : MOST_EXCHANGED_SHORT_ROWS);
    return (ms_pairs){exchanged ? b : a, exchanged ? a : b, false, exchanged, {0, a.rows * b.rows}};
}

static bool gains_from_gram(const ms_distance_plan *plan, ms_isa isa, int64_t fewer, int64_t more) {
    const ms_term term = plan->metric.gram_term;
    const int64_t saved = ms_min(plan->pairs.a.columns, FULL_GAIN_COLUMNS) - GUARD_COLUMNS;
    const int64_t least = term == MS_TERM_PRODUCT ? LEAST_GRAM_PAIRS : LEAST_COUNTERPART_PAIRS;
    /* At p = 1 the gain needs a maximum in one instruction. */
    return term && !(term == MS_TERM_LARGER && isa == MS_ISA_PORTABLE) && saved > 0 &&
           ms_all_entries(&plan->pairs) >= least * (FULL_GAIN_COLUMNS - GUARD_COLUMNS) / saved &&
           fewer >= (term == MS_TERM_OUTLIERS ? LEAST_OUTLIER_ROWS : LEAST_GRAM_ROWS) &&
           (more <= MOST_GRAM_ROWS || fewer <= MS_MOST_STREAMING_ROWS) &&
           plan->pairs.a.columns <= MOST_GRAM_COLUMNS;
}

static ms_distance_regime best_regime(const ms_distance_plan *plan, ms_isa isa) {
    const int64_t fewer = ms_min(plan->pairs.a.rows, plan->pairs.b.rows);
    const int64_t more = ms_max(plan->pairs.a.rows, plan->pairs.b.rows);
    const int64_t columns = plan->pairs.a.columns;
    const bool gram = gains_from_gram(plan, isa, fewer, more);
    if (more <= MOST_FEW_ROWS && !(gram && columns <= MOST_FEW_GRAM_COLUMNS) &&
        columns > FEW_ROWS_COLUMNS * fewer * more / plan->kernels->panel_rows)
        return MS_DISTANCE_FEW_ROWS;
    return gram ? MS_DISTANCE_GRAM : MS_DISTANCE_PANELS;
}

void ms_plan_distances(ms_distance_plan *plan, int threads, ms_isa isa, ms_distance_regime regime) {
    MS_ASSERT(plan->pairs.a.columns == plan->pairs.b.columns);
    plan->kernels = ms_distance_kernels_for(isa, plan->metric.wide);
    plan->regime = regime == MS_DISTANCE_AUTO ? best_regime(plan, isa) : regime;
    if (plan->pairs.a.columns == 0 ||
        (plan->metric.preparation == MS_AS_BITS && plan->regime == MS_DISTANCE_FEW_ROWS) ||
        (!plan->metric.gram_term &&
         (plan->regime == MS_DISTANCE_GRAM || plan->regime == MS_DISTANCE_GRAM_ALWAYS)))
        plan->regime = MS_DISTANCE_PANELS;
    plan->threads = threads;
    plan->workspace_bytes = 0;
    plan->work_ns = 0;
    if (plan->pairs.entries.start == plan->pairs.entries.stop) {
        plan->threads = 1;
        return;
    }
    (plan->regime == MS_DISTANCE_FEW_ROWS ? ms_plan_few_rows : ms_plan_panels)(plan);
    plan->scratch = ms_reserve(&plan->workspace_bytes, plan->scratch_bytes * plan->threads);
}

void ms_run_distances(const ms_distance_plan *plan, const ms_pairs *pairs, const ms_sink *sink,
                      char *workspace, ms_team *team) {
    if (pairs->entries.start == pairs->entries.stop)
        return;
    MS_ASSERT(pairs->entries.start >= plan->pairs.entries.start &&
              pairs->entries.stop <= plan->pairs.entries.stop);
    /* A larger plan may have more threads than this one has scratch for. */
    const int threads = team->threads;
    team->threads = (int)ms_min(threads, plan->threads);
    (plan->regime == MS_DISTANCE_FEW_ROWS ? ms_run_few_rows : ms_run_panels)(
        &(ms_distance_run){plan, pairs, sink, workspace, team});
    team->threads = threads;
}

void ms_run_condensed(const ms_distance_plan *plan, const void *x, midspan_range entries,
                      ms_vector out, char *workspace, ms_team *team) {
    ms_pairs pairs = plan->pairs;
    pairs.a.data = pairs.b.data = x;
    pairs.entries = entries;
    const ms_condensed_sink sink = ms_condensed(&pairs, &plan->metric, out);
    ms_run_distances(plan, &pairs, &sink.base, workspace, team);
}
