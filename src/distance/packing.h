/* A set of rows in panels: its layout, and filling it. */
#ifndef MS_DISTANCE_PACKING_H
#define MS_DISTANCE_PACKING_H

#include "distance/plan.h"

MS_INLINE bool ms_may_use_gram(const ms_distance_plan *plan) {
    return plan->regime == MS_DISTANCE_GRAM || plan->regime == MS_DISTANCE_GRAM_ALWAYS;
}

/* Reserves room in `bytes`. Unless it is `padded`, a last panel of very long rows is narrow. */
ms_packing ms_plan_packing(const ms_distance_plan *plan, int64_t *bytes, int64_t rows, bool padded);

/* Panel `number` of a set, of which `base` holds those from `first` on. */
MS_INLINE ms_panel ms_panel_at(const ms_distance_kernels *kernels, const ms_packing *set,
                               char *base, int64_t first, int64_t number) {
    const int64_t slot = number - first;
    const int64_t side = kernels->panel_rows;
    return (ms_panel){base + set->values + slot * set->pitch_bytes,
                      slot == set->panels - 1 ? set->last_step : side, number * side,
                      base + set->norms + slot * set->norm_bytes,
                      (ms_form *)(base + set->forms + slot * set->form_bytes)};
}

/* Fills a panel. False if it has a value that the metric's faster term does not take. */
bool ms_pack(const ms_distance_kernels *kernels, const ms_operands *job, const ms_gram *gram,
             const ms_points *x, const ms_panel *panel);

/* The same on all threads, for some panels of `a` and the first few of `b`. */
bool ms_pack_sets(const ms_distance_run *run, const ms_gram *gram, midspan_range a_panels,
                  int64_t b_panels);

#endif
