/* The median filter and the rolling median, which share one kind of plan. */
#ifndef MS_OPS_SLIDING_H
#define MS_OPS_SLIDING_H

#include "window/engine.h"

typedef struct ms_sliding_plan {
    midspan_plan base;
    ms_extent x, out;
    ms_window_plan window; /* unset if the output is empty */
} ms_sliding_plan;

/* Both check the arguments and plan. */
midspan_status ms_plan_median_filter(ms_sliding_plan *plan, const midspan_tensor *x,
                                     const int64_t *size, const midspan_tensor *out,
                                     const midspan_filter_options *options,
                                     ms_window_tuning tuning);
midspan_status ms_plan_rolling_median(ms_sliding_plan *plan, const midspan_tensor *x,
                                      int64_t window, int axis, const midspan_tensor *out,
                                      const midspan_rolling_options *options,
                                      ms_window_tuning tuning);

#endif
