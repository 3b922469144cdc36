#include "distance/packing.h"

enum {
    MOST_PADDING_BYTES = 4 << 20,
    CROWDED_BYTES = 1024, /* panels a multiple of this apart share their cache sets */
    TASK_VALUES = 1 << 15,
    PIECE_COLUMNS = 2048, /* whole vectors at any step, and about a task's values */
    TASKS_PER_THREAD = 4, /* with fewer panels than that, each is packed in pieces */
};

ms_packing ms_plan_packing(const ms_distance_plan *plan, int64_t *bytes, int64_t rows,
                           bool padded) {
    const ms_metric *metric = &plan->metric;
    const int64_t side = plan->kernels->panel_rows;
    const int64_t size = plan->kernels->real_size;
    const int64_t row_bytes = ms_saturating_mul(metric->columns, size);
    ms_packing set = {.panels = ms_ceil_div(rows, side),
                      .pitch_bytes = ms_saturating_mul(row_bytes, side),
                      .last_step = side,
                      .norm_bytes =
                          ms_may_use_gram(plan) || ms_has_own_norms(metric) ? side * size : 0,
                      .form_bytes = ms_has_forms(metric) ? side * (int64_t)sizeof(ms_form) : 0};
    int64_t padding = ms_saturating_mul(row_bytes, set.panels * side - rows);
    if (!padded && padding > (plan->regime == MS_DISTANCE_NARROW ? 0 : MOST_PADDING_BYTES)) {
        set.last_step = rows % side;
        padding = side * size;
    }
    if (set.pitch_bytes % CROWDED_BYTES == 0 &&
        set.panels <= MOST_PADDING_BYTES / 2 / MS_STAGGER_BYTES) {
        set.pitch_bytes += MS_STAGGER_BYTES;
        padding += MS_STAGGER_BYTES * (set.panels - 1);
    }
    set.values = ms_reserve(bytes, ms_saturating_add(ms_saturating_mul(row_bytes, rows), padding));
    set.norms = ms_reserve(bytes, set.panels * set.norm_bytes);
    set.forms = ms_reserve(bytes, set.panels * set.form_bytes);
    return set;
}

static bool has_norms(const ms_metric *metric, const ms_gram *gram) {
    return gram || ms_has_own_norms(metric);
}

static bool pack_columns(const ms_distance_kernels *kernels, const ms_operands *job,
                         const ms_points *x, ms_panel panel, midspan_range columns) {
    panel.values = (char *)panel.values + columns.start * panel.step * kernels->real_size;
    kernels->pack(job, x, &panel, columns);
    return (job->metric->tame_term == job->metric->term && job->metric->least_tame == 0) ||
           kernels->survey(job->metric, panel.values, (columns.stop - columns.start) * panel.step);
}

bool ms_pack(const ms_distance_kernels *kernels, const ms_operands *job, const ms_gram *gram,
             const ms_points *x, const ms_panel *panel) {
    const ms_metric *metric = job->metric;
    const int64_t rows = ms_min(kernels->panel_rows, x->rows - panel->first_row);
    for (int64_t row = 0; ms_has_forms(metric) && row < rows; row++)
        kernels->find_form(job, x, panel->first_row + row, &panel->forms[row]);
    const bool tame = pack_columns(kernels, job, x, *panel, (midspan_range){0, metric->columns});
    if (has_norms(metric, gram))
        kernels->find_norms(job, gram, panel);
    return tame;
}

typedef enum step { WHOLE_PANELS, FORMS, PIECES, NORMS } step;

typedef struct packing_run {
    const ms_distance_run *run;
    const ms_gram *gram;
    midspan_range a_panels;
    int64_t panels; /* those of a, then those of b */
    step step;
    int64_t parts; /* of a panel; but whole ones go this many to a task */
    atomic_bool all_tame;
} packing_run;

static void pack_part(packing_run *shared, int64_t number, int64_t part, int worker) {
    const ms_distance_plan *plan = shared->run->plan;
    const ms_distance_kernels *kernels = plan->kernels;
    const ms_operands job = ms_operands_of(shared->run, worker);
    const int64_t of_a = shared->a_panels.start + number;
    const bool in_a = of_a < shared->a_panels.stop;
    const ms_points *x = in_a ? job.a : job.b;
    const ms_panel panel =
        ms_panel_at(kernels, in_a ? &plan->panel.a : &plan->panel.b, shared->run->workspace, 0,
                    in_a ? of_a : of_a - shared->a_panels.stop);
    const midspan_range piece = {part * PIECE_COLUMNS,
                                 ms_min((part + 1) * PIECE_COLUMNS, job.metric->columns)};
    if (shared->step == NORMS)
        kernels->find_norms(&job, shared->gram, &panel);
    else if (shared->step == FORMS && panel.first_row + part < x->rows)
        kernels->find_form(&job, x, panel.first_row + part, &panel.forms[part]);
    else if ((shared->step == PIECES && !pack_columns(kernels, &job, x, panel, piece)) ||
             (shared->step == WHOLE_PANELS && !ms_pack(kernels, &job, shared->gram, x, &panel)))
        atomic_store(&shared->all_tame, false);
}

static void part_task(void *context, int64_t task, int worker) {
    packing_run *shared = context;
    pack_part(shared, task / shared->parts, task % shared->parts, worker);
}

static void panels_task(void *context, int64_t task, int worker) {
    packing_run *shared = context;
    const int64_t end = ms_min((task + 1) * shared->parts, shared->panels);
    for (int64_t number = task * shared->parts; number < end; number++)
        pack_part(shared, number, 0, worker);
}

static void run_parts(packing_run *shared, step next, int64_t parts) {
    shared->step = next;
    shared->parts = parts;
    if (parts > 0)
        ms_parallel(shared->run->team, shared->panels * parts, part_task, shared);
}

bool ms_pack_sets(const ms_distance_run *run, const ms_gram *gram, midspan_range a_panels,
                  int64_t b_panels) {
    const ms_distance_plan *plan = run->plan;
    const ms_metric *metric = &plan->metric;
    const int64_t side = plan->kernels->panel_rows;
    packing_run shared = {run, gram, a_panels, a_panels.stop - a_panels.start + b_panels,
                          .all_tame = true};
    if (metric->columns == 0)
        return true;
    if (metric->columns > PIECE_COLUMNS && plan->threads > 1 &&
        shared.panels < (int64_t)TASKS_PER_THREAD * plan->threads) {
        run_parts(&shared, FORMS, ms_has_forms(metric) ? side : 0);
        run_parts(&shared, PIECES, ms_ceil_div(metric->columns, PIECE_COLUMNS));
        run_parts(&shared, NORMS, has_norms(metric, gram));
    } else {
        shared.parts = ms_ceil_div(TASK_VALUES, side * ms_min(run->pairs->a.columns, TASK_VALUES));
        ms_parallel(run->team, ms_ceil_div(shared.panels, shared.parts), panels_task, &shared);
    }
    return shared.all_tame;
}
