/* The regime for many rows: pack x once, then share out regions of the upper triangle. */
#include <stdatomic.h>

#include "pdist/plan.h"

enum {
    PACK_TASK_VALUES = 1 << 15,
    TASKS_PER_THREAD = 8,
    MOST_PADDING_BYTES = 4 << 20,
    LONGEST_TASK_NS = 20 * 1000 * 1000,
    PAIR_COLUMNS = 16, /* the root and the store of a pair cost about as much as these terms */
};

static bool may_use_gram(const ms_pdist_plan *plan) {
    return ms_has_gram_form(&plan->norm) &&
           (plan->regime == MS_PDIST_GRAM || plan->regime == MS_PDIST_GRAM_ALWAYS);
}

static int64_t sample_panels(const ms_pdist_plan *plan) {
    return ms_ceil_div(MS_GRAM_SAMPLE_ROWS, plan->kernels->panel_rows);
}

/* The rows i that a range touches. */
typedef struct row_range {
    int64_t first;
    int64_t end;
} row_range;

static row_range rows_of_range(int64_t rows, const ms_condensed *out) {
    if (out->stop - out->start == ms_pair_count(rows))
        return (row_range){0, rows - 1};
    return (row_range){ms_row_of_entry(rows, out->start), ms_row_of_entry(rows, out->stop - 1) + 1};
}

static void choose_regions(ms_pdist_plan *plan, double pair_ns) {
    ms_panel_plan *layout = &plan->panel;
    const int64_t panel = plan->kernels->panel_rows;
    const int64_t row_bytes = panel * plan->kernels->real_size;
    const row_range i_rows = rows_of_range(plan->x.rows, &plan->out);
    const int64_t i_panels = ms_ceil_div(i_rows.end, panel) - i_rows.first / panel;
    const int64_t task_area = (int64_t)(LONGEST_TASK_NS / (pair_ns * (double)(panel * panel))) + 1;

    /* Short rows are bound by their output: a region's totals then stay in the first-level cache.
     * Longer ones want each block of a j panel used by many i panels while it is there. */
    const bool short_rows = plan->x.columns <= 32 || plan->norm.term == MS_TERM_SCALED_POWER;
    int64_t band = short_rows ? 1 : ms_max(768 / row_bytes, 1);
    int64_t width =
        short_rows ? ms_max(24576 / (panel * row_bytes), 1) : ms_max(1152 / row_bytes, 1);
    band = ms_min(band, i_panels);
    width = ms_min(width, layout->panels);

    const int64_t wanted_tasks = plan->base.threads > 1 ? plan->base.threads * TASKS_PER_THREAD : 1;
    const int64_t area = ms_clamp(i_panels * layout->panels / 2 / wanted_tasks, 1, task_area);
    while (band * width > area && plan->base.threads + (area == task_area) > 1)
        if (band > width)
            band = ms_ceil_div(band, 2);
        else
            width = ms_ceil_div(width, 2);
    layout->band_panels = band;
    layout->region_panels = width;
    /* Spans cost nothing to cut finer than regions, and then the threads end closer together. */
    layout->span_panels = ms_max(area / (band * width * (short_rows ? 1 : 4)), 1) * width;
}

void ms_plan_panels(ms_pdist_plan *plan) {
    ms_panel_plan *layout = &plan->panel;
    const ms_pdist_kernels *kernels = plan->kernels;
    const int64_t rows = plan->x.rows;
    const int64_t columns = plan->x.columns;
    layout->panels = ms_ceil_div(rows, kernels->panel_rows);

    const double pair_ns = ms_pdist_term_ns(plan) * ((double)columns + PAIR_COLUMNS);
    ms_pdist_limit_threads(&plan->base, pair_ns * (double)(plan->out.stop - plan->out.start) +
                                            0.2 * (double)rows * (double)columns);
    choose_regions(plan, pair_ns);

    midspan_plan *base = &plan->base;
    const int64_t row_bytes = ms_saturating_mul(columns, kernels->real_size);
    const int64_t panel_bytes = ms_saturating_mul(row_bytes, kernels->panel_rows);
    const int64_t padding =
        ms_saturating_mul(row_bytes, layout->panels * kernels->panel_rows - rows);
    layout->narrow = padding > (plan->regime == MS_PDIST_PANELS_NARROW ? 0 : MOST_PADDING_BYTES);
    const int64_t beyond =
        layout->narrow ? (int64_t)kernels->panel_rows * kernels->real_size : padding;
    int64_t stagger = panel_bytes % 1024 == 0 ? MS_STAGGER_BYTES : 0;
    if (stagger * layout->panels > MOST_PADDING_BYTES / 2)
        stagger = 0;
    layout->pitch = ms_saturating_add(panel_bytes, stagger) / kernels->real_size;
    layout->packed =
        ms_plan_reserve(base, ms_saturating_add(ms_saturating_mul(row_bytes, rows),
                                                beyond + stagger * (layout->panels - 1)));
    if (may_use_gram(plan)) {
        layout->sample = ms_plan_reserve(base, panel_bytes * sample_panels(plan));
        layout->centre = ms_plan_reserve(base, row_bytes);
        layout->norms =
            ms_plan_reserve(base, layout->panels * kernels->panel_rows * kernels->real_size);
    }
    layout->scratch_bytes =
        ms_round_up(kernels->region_bytes(&plan->norm, columns, may_use_gram(plan),
                                          layout->band_panels, layout->region_panels),
                    MS_CACHE_LINE);
    layout->scratch = ms_plan_reserve(base, layout->scratch_bytes * base->threads);
}

typedef struct panel_run {
    const ms_pdist_plan *plan;
    const ms_pdist_job *job;
    ms_panels panels;
    char *scratch;
    row_range i_rows;
    int64_t first_panel; /* earlier rows have no pair in the range */
    int64_t panels_per_pack;
    atomic_bool all_finite;
    int64_t bands;
    int64_t spans;
} panel_run;

static bool sample_allows_gram(const panel_run *run, void *values, ms_gram *gram) {
    const ms_packed sample = {values, run->job->x.columns,
                              run->job->x.columns * run->plan->kernels->panel_rows, -1, 0};
    const ms_pdist_kernels *kernels = run->plan->kernels;
    /* An odd step stays out of phase with most periodic orders of rows. */
    ms_points rows = run->job->x;
    const int64_t step = rows.rows / MS_GRAM_SAMPLE_ROWS;
    rows.row_stride *= step > 1 ? (step - 1) | 1 : 1;
    rows.rows = ms_min(rows.rows, MS_GRAM_SAMPLE_ROWS);
    for (int64_t panel = 0; panel < sample_panels(run->plan); panel++)
        kernels->pack(&rows, panel, &sample);
    return kernels->gram_prepare(&sample, gram);
}

static void pack_task(void *context, int64_t task, int worker) {
    (void)worker;
    panel_run *run = context;
    const ms_pdist_kernels *kernels = run->plan->kernels;
    const ms_points *x = &run->job->x;

    const int64_t first = run->first_panel + task * run->panels_per_pack;
    for (int64_t panel = first;
         panel < ms_min(first + run->panels_per_pack, run->plan->panel.panels); panel++) {
        kernels->pack(x, panel, &run->panels.packed);
        if (run->panels.gram)
            kernels->gram_norms(&run->panels, panel);
        if (run->plan->norm.finite_term != run->plan->norm.term &&
            !kernels->survey(&run->panels.packed, panel))
            atomic_store(&run->all_finite, false);
    }
}

/* Threads that start at neighbouring bands would fault in the same fresh pages of the output, so
 * tasks take turns among bands that lie far apart. */
static void region_task(void *context, int64_t task, int worker) {
    const panel_run *run = context;
    const ms_panel_plan *layout = &run->plan->panel;
    const int64_t panel = run->plan->kernels->panel_rows;
    const int64_t streams = run->plan->base.threads;
    const int64_t turn = task / streams;
    const int64_t band = task % streams * ms_ceil_div(run->bands, streams) + turn / run->spans;
    const int64_t first = run->first_panel + band * layout->band_panels;
    const int64_t begin = first + turn % run->spans * layout->span_panels;
    const int64_t end = ms_min(begin + layout->span_panels, layout->panels);
    ms_region region = {.i_begin = ms_max(first * panel, run->i_rows.first),
                        .i_end = ms_min((first + layout->band_panels) * panel, run->i_rows.end)};
    const ms_pdist_sink *sink = run->job->sink;
    char *scratch = run->scratch + worker * layout->scratch_bytes;
    if (band >= run->bands)
        return;
    for (region.j_begin = begin; region.j_begin < end; region.j_begin = region.j_end) {
        /* Subnormal values can make a span a hundred times slower than planned. */
        if (region.j_begin > begin && ms_cancelled((ms_cancel){ms_cancelled_here, NULL}))
            return;
        region.j_end = ms_min(region.j_begin + layout->region_panels, end);
        const int64_t count =
            run->plan->kernels->run_region(run->job, &run->panels, &region, scratch);
        if (sink)
            sink->take(sink->context, worker, region.i_begin, scratch, count);
    }
}

void ms_run_panels(const ms_pdist_plan *plan, const ms_pdist_job *job, char *workspace,
                   ms_team *team) {
    const ms_panel_plan *layout = &plan->panel;
    const int64_t panel = plan->kernels->panel_rows;
    const row_range i_rows = rows_of_range(job->x.rows, &job->out);
    panel_run run = {
        .plan = plan,
        .job = job,
        .panels = {.packed = {workspace + layout->packed, job->x.columns, layout->pitch,
                              layout->narrow ? layout->panels - 1 : -1, job->x.rows % panel}},
        .scratch = workspace + layout->scratch,
        .i_rows = i_rows,
        .first_panel = i_rows.first / panel,
        .panels_per_pack = ms_ceil_div(PACK_TASK_VALUES, panel * job->x.columns),
        .all_finite = true};
    ms_gram gram;
    if (may_use_gram(plan)) {
        gram = (ms_gram){.term = plan->norm.p == 2 ? MS_TERM_PRODUCT : MS_TERM_LARGER,
                         .centre = workspace + layout->centre,
                         .norms = workspace + layout->norms,
                         .guard = ms_gram_guard(&plan->norm, job->x.columns)};
        if (sample_allows_gram(&run, workspace + layout->sample, &gram) ||
            plan->regime == MS_PDIST_GRAM_ALWAYS)
            run.panels.gram = &gram;
    }
    const int64_t panels = layout->panels - run.first_panel;
    const double start = team->stage_start;
    const double end = team->stage_end;
    ms_team_stage(team, start, start);
    if (!ms_parallel(team, ms_ceil_div(panels, run.panels_per_pack), pack_task, &run))
        return;
    run.panels.term = run.panels.gram                ? run.panels.gram->term
                      : atomic_load(&run.all_finite) ? plan->norm.finite_term
                                                     : plan->norm.term;
    run.bands = ms_ceil_div(ms_ceil_div(i_rows.end, panel) - run.first_panel, layout->band_panels);
    run.spans = ms_ceil_div(panels, layout->span_panels);
    ms_team_stage(team, start, end);
    ms_parallel(team, ms_round_up(run.bands, plan->base.threads) * run.spans, region_task, &run);
}
