#include "distance/packing.h"

enum {
    MOST_PADDING_BYTES = 4 << 20,
    CROWDED_BYTES = 1024, /* panels a multiple of this apart share their cache sets */
    TASK_VALUES = 1 << 15,
    PIECE_COLUMNS = 2048, /* whole vectors at any step, and about a task's values */
    WANTED_PIECES = 512,  /* of a set; they order the norms' sums, so threads have no say */
};

static int64_t pieces_of(const ms_metric *metric, const ms_packing *set) {
    return set->piece_columns < metric->columns ? ms_ceil_div(metric->columns, set->piece_columns)
                                                : 1;
}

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
    set.piece_columns = metric->columns;
    if (metric->columns > PIECE_COLUMNS && !padded)
        set.piece_columns = ms_round_up(
            ms_ceil_div(metric->columns, ms_ceil_div(WANTED_PIECES, set.panels)), PIECE_COLUMNS);
    set.norms = ms_reserve(bytes, set.panels * set.norm_bytes * pieces_of(metric, &set));
    set.forms = ms_reserve(bytes, set.panels * set.form_bytes);
    return set;
}

static bool has_norms(const ms_metric *metric, const ms_gram *gram) {
    return gram || ms_has_own_norms(metric);
}

static bool pack_columns(const ms_distance_kernels *kernels, const ms_operands *job,
                         const ms_gram *gram, const ms_points *x, const ms_panel *panel,
                         midspan_range columns) {
    kernels->pack(job, gram, x, panel, columns);
    return gram || (job->metric->tame_term == job->metric->term && job->metric->least_tame == 0) ||
           kernels->survey(job->metric, panel->values,
                           (columns.stop - columns.start) * panel->step);
}

bool ms_pack(const ms_distance_kernels *kernels, const ms_operands *job, const ms_gram *gram,
             const ms_points *x, const ms_panel *panel) {
    const ms_metric *metric = job->metric;
    const int64_t rows = ms_min(kernels->panel_rows, x->rows - panel->first_row);
    for (int64_t row = 0; ms_has_forms(metric) && row < rows; row++)
        kernels->find_form(job, x, panel->first_row + row, &panel->forms[row]);
    const midspan_range columns = {0, metric->columns};
    const bool tame = pack_columns(kernels, job, gram, x, panel, columns);
    if (has_norms(metric, gram))
        kernels->find_norms(job, gram, panel, columns);
    return tame;
}

typedef enum step { WHOLE_PANELS, FORMS, PIECES, NARROW_NORMS, JOINED_NORMS } step;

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
    const ms_packing *set = in_a ? &plan->panel.a : &plan->panel.b;
    ms_panel panel = ms_panel_at(kernels, set, shared->run->workspace, 0,
                                 in_a ? of_a : of_a - shared->a_panels.stop);
    const int64_t piece_bytes = set->panels * set->norm_bytes;
    const midspan_range piece = {part * set->piece_columns,
                                 ms_min((part + 1) * set->piece_columns, job.metric->columns)};
    /* A narrow panel's spare lanes reach into the next piece, so its norms wait for that. */
    const bool narrow = panel.step < kernels->panel_rows;
    bool tame = true;
    if (shared->step == WHOLE_PANELS) {
        tame = ms_pack(kernels, &job, shared->gram, x, &panel);
    } else if (shared->step == FORMS) {
        if (panel.first_row + part < x->rows)
            kernels->find_form(&job, x, panel.first_row + part, &panel.forms[part]);
    } else if (shared->step == JOINED_NORMS) {
        kernels->join(MS_TERM_POWER_1, panel.norms, panel.norms, piece_bytes,
                      pieces_of(job.metric, set));
    } else if (piece.start < piece.stop) {
        panel.values = (char *)panel.values + piece.start * panel.step * kernels->real_size;
        panel.norms = (char *)panel.norms + part * piece_bytes;
        if (shared->step == PIECES)
            tame = pack_columns(kernels, &job, shared->gram, x, &panel, piece);
        if (has_norms(job.metric, shared->gram) && narrow == (shared->step == NARROW_NORMS))
            kernels->find_norms(&job, shared->gram, &panel, piece);
    }
    if (!tame)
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
    const ms_packing *b = b_panels > 0 ? &plan->panel.b : &plan->panel.a;
    const int64_t pieces = ms_max(pieces_of(metric, &plan->panel.a), pieces_of(metric, b));
    if (pieces > 1) {
        const bool narrow = ms_min(plan->panel.a.last_step, b->last_step) < side;
        run_parts(&shared, FORMS, ms_has_forms(metric) ? side : 0);
        run_parts(&shared, PIECES, pieces);
        run_parts(&shared, NARROW_NORMS, has_norms(metric, gram) && narrow ? pieces : 0);
        run_parts(&shared, JOINED_NORMS, has_norms(metric, gram));
    } else {
        shared.parts = ms_ceil_div(TASK_VALUES, side * ms_min(run->pairs->a.columns, TASK_VALUES));
        ms_parallel(run->team, ms_ceil_div(shared.panels, shared.parts), panels_task, &shared);
    }
    return shared.all_tame;
}
