#include "distance/packing.h"

enum {
    MOST_PADDING_BYTES = 4 << 20,
    CROWDED_BYTES = 1024, /* panels a multiple of this apart share their cache sets */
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
                      .norm_bytes = ms_may_use_gram(plan) || metric->of_union ? side * size : 0,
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

bool ms_pack(const ms_distance_kernels *kernels, const ms_operands *job, const ms_gram *gram,
             const ms_points *x, const ms_panel *panel) {
    const ms_metric *metric = job->metric;
    kernels->pack(job, x, panel);
    if (gram || metric->of_union)
        kernels->find_norms(job, gram, panel);
    return metric->finite_term == metric->term ||
           kernels->survey(panel->values, metric->columns * panel->step);
}
