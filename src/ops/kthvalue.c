#include <inttypes.h>

#include "base/status.h"
#include "ops/selection.h"

static ms_rank kth(const void *context, int64_t which, int64_t kept) {
    (void)which, (void)kept;
    return (ms_rank){((const ms_selection_plan *)context)->k - 1, 0};
}

midspan_status ms_plan_kthvalue(ms_selection_plan *plan, const midspan_tensor *x, int64_t k,
                                const midspan_tensor *values, const midspan_tensor *indices,
                                const midspan_select_options *options, ms_select_tuning tuning) {
    MS_GUARD_FLOAT_MODE;
    if (options && options->skip_nan)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "skip_nan is true; it must be false for kthvalue, which orders NaN last");
    if (options && options->even == MIDSPAN_EVEN_MEAN)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "even is mean; it must be lower for kthvalue");
    if (options && (options->where || options->mask || options->counts))
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "where, mask or counts is given; each must be null for kthvalue");
    const ms_selection call = {x, values, indices, options, "kthvalue", .needs_elements = true};
    MS_TRY(ms_check_selection(plan, &call, tuning.isa));
    ms_question *question = &plan->select.question;
    if (k < 1 || k > question->length)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "k is %" PRId64 "; it must be 1 to %" PRId64, k,
                       question->length);
    plan->k = k;
    question->rule = kth;
    question->nan_rule = MS_NAN_LAST;
    question->keeps_bits = true;
    ms_schedule_selection(plan, tuning);
    return MIDSPAN_OK;
}

midspan_status midspan_kthvalue(const midspan_tensor *x, int64_t k, const midspan_tensor *values,
                                const midspan_tensor *indices,
                                const midspan_select_options *options) {
    ms_selection_plan plan;
    MS_TRY(ms_plan_kthvalue(&plan, x, k, values, indices, options, ms_usual_tuning()));
    return ms_select_once(&plan, x, values, indices, options);
}

midspan_status midspan_plan_kthvalue(midspan_plan **plan, const midspan_tensor *x, int64_t k,
                                     const midspan_tensor *values, const midspan_tensor *indices,
                                     const midspan_select_options *options) {
    ms_selection_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_kthvalue(&made, x, k, values, indices, options, ms_usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}
