/* What median and k-th value share: one kind of plan, its checks and its run. */
#ifndef MS_OPS_SELECTION_H
#define MS_OPS_SELECTION_H

#include "select/engine.h"

typedef struct ms_selection_plan {
    midspan_plan base;
    ms_extent x, values, indices;
    int64_t k;
    ms_select_plan select;
} ms_selection_plan;

midspan_status ms_check_even(midspan_even even);

/* Describes the source, and asks for the median. `options` and `indices` may be null. `if_empty`
 * names the operation if it has no result for an empty float array. */
midspan_status ms_check_selection(ms_selection_plan *plan, const midspan_tensor *x,
                                  const midspan_tensor *values, const midspan_tensor *indices,
                                  const midspan_select_options *options, const char *if_empty,
                                  ms_isa isa);

midspan_status ms_select_once(const ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices);

/* Both check the arguments and plan. */
midspan_status ms_plan_median(ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options, ms_select_tuning tuning);
midspan_status ms_plan_kthvalue(ms_selection_plan *plan, const midspan_tensor *x, int64_t k,
                                const midspan_tensor *values, const midspan_tensor *indices,
                                const midspan_select_options *options, ms_select_tuning tuning);

#endif
