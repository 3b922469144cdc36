#include "base/status.h"
#include "ops/selection.h"

midspan_status ms_plan_median(ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options, ms_select_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    MS_TRY(ms_check_selection(plan, x, values, indices, options, NULL, tuning.isa));
    ms_schedule_select(&plan->select, &plan->base, &tuning);
    plan->base.threads = plan->select.threads;
    return MIDSPAN_OK;
}

midspan_status midspan_median(const midspan_tensor *x, const midspan_tensor *values,
                              const midspan_tensor *indices,
                              const midspan_select_options *options) {
    ms_selection_plan plan;
    MS_TRY(ms_plan_median(&plan, x, values, indices, options, ms_usual_tuning()));
    return ms_select_once(&plan, x, values, indices);
}

midspan_status midspan_plan_median(midspan_plan **plan, const midspan_tensor *x,
                                   const midspan_tensor *values, const midspan_tensor *indices,
                                   const midspan_select_options *options) {
    ms_selection_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_median(&made, x, values, indices, options, ms_usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}
