#include <math.h>

#include "base/status.h"
#include "ops/selection.h"

midspan_status ms_plan_mad(ms_selection_plan *plan, const midspan_tensor *x, double scale,
                           const midspan_tensor *values, const midspan_select_options *options,
                           ms_select_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    if (!(scale > 0) || isinf(scale))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "scale is %g; it must be positive and finite", scale);
    const ms_selection call = {x, values, NULL, options, "a MAD", .mean = true};
    MS_TRY(ms_check_selection(plan, &call, tuning.isa));
    plan->select.question.deviations = true;
    plan->select.question.scale = scale;
    ms_schedule_selection(plan, tuning);
    return MIDSPAN_OK;
}

midspan_status midspan_mad(const midspan_tensor *x, double scale, const midspan_tensor *values,
                           const midspan_select_options *options) {
    ms_selection_plan plan;
    MS_TRY(ms_plan_mad(&plan, x, scale, values, options, ms_usual_tuning()));
    return ms_select_once(&plan, x, values, NULL, options);
}

midspan_status midspan_plan_mad(midspan_plan **plan, const midspan_tensor *x, double scale,
                                const midspan_tensor *values,
                                const midspan_select_options *options) {
    ms_selection_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_mad(&made, x, scale, values, options, ms_usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}
