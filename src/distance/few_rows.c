/* The regime for few, long rows: threads share out the columns, and their sums are then added. */
#include <string.h>

#include "distance/plan.h"

enum {
    CHUNK_BYTES = 320 << 10, /* all rows of a chunk stay in the second-level cache */
    PARTIALS_BYTES = 8 << 20,
    GROUP_NS = 6 * 1000,
    /* Each group's sums are stored and added up, so past the fewest, each has several chunks. */
    FEWEST_GROUPS = 16,
    MOST_GROUPS = 1024,
    GROUP_CHUNKS = 4,
    TASKS_PER_THREAD = 3, /* with fewer, the rows are cut too, though stripes repeat the copies */
    SUMMED_PARTIALS = 1 << 13, /* by one task */
    ROW_TERMS = 4,             /* reading a value costs about as much as these terms */
    CROWDED_BYTES = 2048,      /* rows a multiple of this apart share their cache sets */
};

void ms_plan_few_rows(ms_distance_plan *plan) {
    ms_few_rows_plan *layout = &plan->few;
    const ms_distance_kernels *kernels = plan->kernels;
    const int64_t rows = plan->pairs.a.rows + (plan->pairs.upper ? 0 : plan->pairs.b.rows);
    const int64_t columns = plan->pairs.a.columns;
    const int64_t pairs = ms_all_entries(&plan->pairs);
    const int64_t step = (int64_t)MS_CHUNK_VECTORS * kernels->lanes;
    const int64_t widest = ms_clamp(CHUNK_BYTES / (rows * kernels->real_size) / step * step, step,
                                    (int64_t)plan->metric.chunk * kernels->lanes);
    layout->chunk = ms_round_up(ms_ceil_div(columns, ms_ceil_div(columns, widest)), step);

    const double column_ns = ms_term_ns(plan) * (double)(pairs + ROW_TERMS * rows);
    const int64_t chunks = ms_ceil_div(columns, layout->chunk);
    layout->group_bytes = ms_round_up(pairs * (int64_t)sizeof(ms_partial), MS_CACHE_LINE);
    const int64_t most_groups =
        ms_clamp(PARTIALS_BYTES / layout->group_bytes, 1,
                 ms_clamp(chunks / GROUP_CHUNKS, FEWEST_GROUPS, MOST_GROUPS));
    const int64_t group_chunks =
        ms_max((int64_t)(GROUP_NS / (column_ns * (double)layout->chunk)) + 1,
               ms_ceil_div(chunks, most_groups));
    layout->group_columns = group_chunks * layout->chunk;
    layout->groups = ms_ceil_div(chunks, group_chunks);
    plan->work_ns = column_ns * (double)columns;
    plan->threads = ms_useful_threads(plan->threads, plan->work_ns);
    const int64_t stripes =
        plan->threads > 1 ? ms_ceil_div((int64_t)TASKS_PER_THREAD * plan->threads, layout->groups)
                          : 1;
    layout->stripe_rows = ms_round_up(ms_ceil_div(plan->pairs.a.rows, stripes), MS_STRIPE_ROWS);

    int64_t *bytes = &plan->workspace_bytes;
    const int64_t padded = ms_round_up(pairs, kernels->lanes);
    layout->partials = ms_reserve(bytes, layout->groups * layout->group_bytes);
    layout->partners = ms_reserve(bytes, plan->pairs.a.rows * (int64_t)sizeof(ms_partners));
    layout->forms =
        ms_reserve(bytes, ms_has_forms(&plan->metric) * rows * (int64_t)sizeof(ms_form));
    layout->wanted = ms_reserve(bytes, padded);
    layout->totals = ms_reserve(bytes, padded * kernels->real_size);
    layout->largest = ms_reserve(bytes, padded * kernels->real_size);
    layout->results = ms_reserve(bytes, padded * kernels->real_size);
    layout->pitch_bytes = layout->chunk * kernels->real_size;
    if (layout->pitch_bytes % CROWDED_BYTES == 0)
        layout->pitch_bytes += MS_STAGGER_BYTES;
    plan->scratch_bytes = rows * layout->pitch_bytes;
}

typedef struct few_rows_run {
    const ms_distance_run *run;
    ms_pass pass;
    ms_form *forms; /* or null */
    void *totals;   /* where the pass's sums go */
    int64_t task_pairs;
} few_rows_run;

static ms_partial *group_partials(const ms_distance_run *run, int64_t group) {
    const ms_few_rows_plan *layout = &run->plan->few;
    return (ms_partial *)(run->workspace + layout->partials + group * layout->group_bytes);
}

MS_INLINE int64_t first_pair(const ms_pass *pass, const ms_operands *job, int64_t row) {
    return row < job->a->rows ? pass->partners[row].place + pass->partners[row].begin : pass->pairs;
}

/* A triangle's longest stripes come first. */
static void group_task(void *context, int64_t task, int worker) {
    const few_rows_run *shared = context;
    const ms_distance_run *run = shared->run;
    const ms_few_rows_plan *layout = &run->plan->few;
    const ms_operands job = ms_operands_of(run, worker);
    const int64_t row = task / layout->groups * layout->stripe_rows;
    const int64_t column = task % layout->groups * layout->group_columns;
    const midspan_range rows = {row, ms_min(row + layout->stripe_rows, job.a->rows)};
    const int64_t first = first_pair(&shared->pass, &job, rows.start);
    ms_partial *partials = group_partials(run, task % layout->groups);
    memset(partials + first, 0,
           (size_t)(first_pair(&shared->pass, &job, rows.stop) - first) * sizeof *partials);
    run->plan->kernels->add_columns(
        &job, &shared->pass, rows,
        (midspan_range){column, ms_min(column + layout->group_columns, job.a->columns)}, partials,
        ms_scratch_of(run, worker));
}

static void set_real(const ms_distance_plan *plan, void *array, int64_t index, double value) {
    if (plan->metric.wide)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

static void sum_task(void *context, int64_t task, int worker) {
    (void)worker;
    const few_rows_run *shared = context;
    const ms_distance_run *run = shared->run;
    const int64_t first = task * shared->task_pairs;
    const int64_t end = ms_min(first + shared->task_pairs, shared->pass.pairs);
    const ms_term term = shared->pass.term;
    ms_partial *sums = group_partials(run, 0);
    for (int64_t group = 1; group < run->plan->few.groups; group++) {
        const ms_partial *partials = group_partials(run, group);
        for (int64_t pair = first; pair < end; pair++)
            ms_partial_add(&sums[pair], term, partials[pair].sum);
    }
    for (int64_t pair = first; pair < end; pair++)
        set_real(run->plan, shared->totals, pair, sums[pair].sum);
}

/* False if cancelled. */
static bool find_totals(few_rows_run *shared, ms_term term, void *totals) {
    const ms_distance_run *run = shared->run;
    const ms_distance_plan *plan = run->plan;
    const int64_t pairs = shared->pass.pairs;
    const int64_t stripes = ms_ceil_div(run->pairs->a.rows, plan->few.stripe_rows);
    shared->pass.term = term;
    shared->totals = totals;
    shared->task_pairs = SUMMED_PARTIALS / plan->few.groups;
    for (int64_t pair = pairs; pair < ms_round_up(pairs, plan->kernels->lanes); pair++)
        set_real(plan, totals, pair, 0);
    return ms_parallel(run->team, plan->few.groups * stripes, group_task, shared) &&
           ms_parallel(run->team, ms_ceil_div(pairs, shared->task_pairs), sum_task, shared);
}

/* Totals a term, if there is one, and finishes the pairs that it can. True if any is left. */
static bool run_stage(few_rows_run *shared, ms_stage stage, ms_term term, void *totals) {
    const ms_distance_plan *plan = shared->run->plan;
    return (!term || find_totals(shared, term, totals)) &&
           plan->kernels->finish_pairs(&plan->metric, &shared->pass, stage);
}

static void form_task(void *context, int64_t row, int worker) {
    const few_rows_run *shared = context;
    const ms_operands job = ms_operands_of(shared->run, worker);
    const bool of_a = row < job.a->rows;
    shared->run->plan->kernels->find_form(&job, of_a ? job.a : job.b,
                                          of_a ? row : row - job.a->rows, &shared->forms[row]);
}

static void settle_task(void *context, int64_t i, int worker) {
    const few_rows_run *shared = context;
    const ms_distance_plan *plan = shared->run->plan;
    const ms_operands job = ms_operands_of(shared->run, worker);
    const ms_partners row = shared->pass.partners[i];
    const ms_form *forms = shared->forms;
    for (int64_t j = row.begin; j < row.end; j++)
        if (shared->pass.wanted[row.place + j] && !ms_cancelled(job.cancel))
            set_real(plan, shared->pass.results, row.place + j,
                     plan->kernels->settle_pair(
                         &job, i, j, forms ? &forms[i] : NULL,
                         forms ? &forms[j + (job.b == job.a ? 0 : job.a->rows)] : NULL));
}

void ms_run_few_rows(const ms_distance_run *run) {
    const ms_distance_plan *plan = run->plan;
    const ms_few_rows_plan *layout = &plan->few;
    const ms_metric *metric = &plan->metric;
    const ms_pairs *pairs = run->pairs;
    const int64_t rows = pairs->a.rows;
    char *base = run->workspace;
    ms_partners *partners = (ms_partners *)(base + layout->partners);
    ms_form *forms = ms_has_forms(metric) ? (ms_form *)(base + layout->forms) : NULL;
    few_rows_run shared = {run,
                           {MS_TERM_NONE, layout->chunk, layout->pitch_bytes, partners, forms,
                            ms_all_entries(pairs), (bool *)(base + layout->wanted),
                            base + layout->totals, base + layout->largest, base + layout->results},
                           .forms = forms};
    const ms_pass *pass = &shared.pass;
    for (int64_t i = 0; i < rows; i++)
        partners[i] = ms_all_partners(pairs, i);
    memset(pass->wanted, false, (size_t)ms_round_up(pass->pairs, plan->kernels->lanes));
    memset(pass->wanted + pairs->entries.start, true,
           (size_t)(pairs->entries.stop - pairs->entries.start));
    if (forms)
        ms_parallel(run->team, rows + (pairs->upper ? 0 : pairs->b.rows), form_task, &shared);
    if (metric->divisor_term)
        find_totals(&shared, metric->divisor_term, pass->largest);

    /* Nearly always the first stage settles every pair. */
    if ((!metric->term || run_stage(&shared, MS_STAGE_PLAIN, metric->term, pass->totals)) &&
        (!metric->largest_term ||
         (run_stage(&shared, MS_STAGE_LARGEST, metric->largest_term, pass->largest) &&
          run_stage(&shared, MS_STAGE_SCALED, metric->scaled_term, pass->totals))))
        ms_parallel(run->team, rows, settle_task, &shared);
    for (int64_t i = 0; i < rows; i++)
        partners[i] = ms_wanted_partners(pairs, i);
    if (!run->team->cancelled)
        run->sink->take(run->sink, &(ms_block){plan->kernels, 0, 0, rows, partners, pass->results,
                                               pairs->upper ? 0 : pairs->b.rows});
}
