/* A band of packed rows against a span of panels, a block at a time. */
#ifndef MS_DISTANCE_BLOCK_H
#define MS_DISTANCE_BLOCK_H

#include "distance/plan.h"

MS_INLINE ms_panel ms_panel_at(const ms_distance_run *run, const ms_packing *set, int64_t number) {
    const ms_distance_kernels *kernels = run->plan->kernels;
    const int64_t first_row = number * kernels->panel_rows;
    return (ms_panel){run->workspace + set->values + number * set->pitch_bytes,
                      number == set->panels - 1 ? set->last_step : kernels->panel_rows, first_row,
                      run->workspace + set->norms +
                          (set->norms ? first_row * kernels->real_size : 0)};
}

/* Lays out a thread's scratch. */
void ms_plan_blocks(ms_distance_plan *plan, bool gram);

/* Finds the wanted pairs of some rows i with some j panels, and hands them to the sink. */
void ms_run_blocks(const ms_distance_run *run, ms_term term, const ms_gram *gram,
                   midspan_range rows, midspan_range panels, int worker);

#endif
