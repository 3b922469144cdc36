#include "base/status.h"
#include "ops/selection.h"

midspan_status ms_plan_median(ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options, ms_select_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    const bool mean = options && options->even == MIDSPAN_EVEN_MEAN;
    if (mean && indices)
        return MS_FAIL(
            MIDSPAN_ERROR_VALUE,
            "even is mean, which has no indices; it must be lower if indices are wanted");
    const ms_selection call = {x, values, indices, options, "a median", .mean = mean};
    MS_TRY(ms_check_selection(plan, &call, tuning.isa));
    plan->select.question.keeps_bits = !ms_masks_in(&plan->select.source);
    ms_schedule_selection(plan, tuning);
    return MIDSPAN_OK;
}

midspan_status midspan_median(const midspan_tensor *x, const midspan_tensor *values,
                              const midspan_tensor *indices,
                              const midspan_select_options *options) {
    ms_selection_plan plan;
    MS_TRY(ms_plan_median(&plan, x, values, indices, options, ms_usual_tuning()));
    return ms_select_once(&plan, x, values, indices, options);
}

midspan_status midspan_plan_median(midspan_plan **plan, const midspan_tensor *x,
                                   const midspan_tensor *values, const midspan_tensor *indices,
                                   const midspan_select_options *options) {
    ms_selection_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_median(&made, x, values, indices, options, ms_usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}
