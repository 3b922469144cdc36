#include "ops/sliding.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/status.h"

enum { LARGEST_BOX = INT32_MAX };

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_sliding_plan *plan = (const ms_sliding_plan *)base;
    if (plan->out.low != plan->out.high)
        ms_run_window(&(ms_window_job){&plan->window, call->buffers[0].data,
                                       (char *)call->buffers[1].data, workspace, .team = team});
}

static const ms_operator SLIDING = {"median_filter or rolling_median", sizeof(ms_sliding_plan),
                                    run};

static midspan_status check_input(ms_view *view, const midspan_tensor *x) {
    MS_TRY(ms_view_of_input(view, "x", x));
    if (!ms_dtype_is_float(view->dtype) && !ms_dtype_is_integer(view->dtype))
        return MS_FAIL(MIDSPAN_ERROR_TYPE,
                       "x has type %s; a sliding median needs a float or an integer type",
                       ms_dtype_name(view->dtype));
    return MIDSPAN_OK;
}

static midspan_status check_shape(const ms_view *out, const ms_view *x,
                                  const midspan_range *range) {
    int64_t shape[MIDSPAN_MAX_RANK];
    memcpy(shape, x->shape, (size_t)x->rank * sizeof *shape);
    if (range &&
        (x->rank == 0 || range->start < 0 || range->start > range->stop || range->stop > shape[0]))
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "range is %" PRId64 " to %" PRId64
                       "; it must lie along the first axis of x, of shape %s",
                       range->start, range->stop, ms_format_shape(shape, x->rank).text);
    if (range)
        shape[0] = range->stop - range->start;
    if (out->rank != x->rank || memcmp(out->shape, shape, (size_t)x->rank * sizeof *shape) != 0)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "out has shape %s; it must be %s",
                       ms_format_shape(out->shape, out->rank).text,
                       ms_format_shape(shape, x->rank).text);
    return MIDSPAN_OK;
}

/* Checks the output and plans, for a plan that has its rule. */
static midspan_status plan_box(ms_sliding_plan *plan, const ms_view *x, const int64_t *sides,
                               int64_t *backs, const midspan_range *range,
                               const midspan_tensor *out, const ms_window_tuning *tuning) {
    const bool widened = plan->window.rule.min_count && !ms_dtype_is_float(x->dtype);
    const midspan_dtype dtype = widened ? MIDSPAN_FLOAT64 : x->dtype;
    ms_view view;
    MS_TRY(ms_view_of_output(&view, "out", out));
    if (view.dtype != dtype)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "out has type %s; it must be %s for x of type %s",
                       ms_dtype_name(view.dtype), ms_dtype_name(dtype), ms_dtype_name(x->dtype));
    MS_TRY(check_shape(&view, x, range));
    plan->x = x->extent;
    plan->out = view.extent;
    if (view.count == 0) {
        plan->base.threads = 1;
        return MIDSPAN_OK;
    }
    if (range)
        backs[0] -= range->start;
    ms_fold_box(&plan->window.box, x, &view, sides, backs);
    ms_schedule_window(&plan->window, &plan->base, x, tuning);
    return MIDSPAN_OK;
}

static midspan_status check_size(const int64_t *size, int rank) {
    if (rank > 0 && !size)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "size is null; it must hold %d sides", rank);
    int64_t values = 1;
    int64_t longest = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (size[axis] < 1)
            return MS_FAIL(MIDSPAN_ERROR_VALUE, "size is %s; each side must be 1 or more",
                           ms_format_shape(size, rank).text);
        values = ms_saturating_mul(values, size[axis]);
        longest = ms_max(longest, size[axis]);
    }
    if (values > LARGEST_BOX || values / longest > MS_LARGEST_LAYER)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "size is %s, which is too large; the sides must multiply to at most %d, "
                       "and without the longest to at most %d",
                       ms_format_shape(size, rank).text, LARGEST_BOX, MS_LARGEST_LAYER);
    return MIDSPAN_OK;
}

/* Floats are rounded, but not to infinity. */
static midspan_status element_of(char *element, double cval, midspan_dtype dtype) {
    const int size = (int)midspan_dtype_size(dtype);
    if (ms_dtype_is_float(dtype)) {
        ms_store_real(element, dtype, cval);
        if (isinf(ms_load_real(element, dtype, false)) && !isinf(cval))
            return MS_FAIL(MIDSPAN_ERROR_VALUE, "cval is %g; it must be in the range of %s", cval,
                           ms_dtype_name(dtype));
        return MIDSPAN_OK;
    }
    const bool is_unsigned = ms_dtype_is_unsigned(dtype);
    const double end = ldexp(1, 8 * size - !is_unsigned);
    if (!(cval >= (is_unsigned ? 0 : -end) && cval < end && cval == floor(cval)))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "cval is %.15g; it must be an integer that %s can hold",
                       cval, ms_dtype_name(dtype));
    ms_store_bits(element, size, is_unsigned ? (uint64_t)cval : (uint64_t)(int64_t)cval);
    return MIDSPAN_OK;
}

static midspan_status check_border(ms_window_rule *rule, const midspan_filter_options *options,
                                   midspan_dtype dtype, ms_isa isa) {
    if ((unsigned)options->mode > MIDSPAN_BORDER_CONSTANT)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "mode is %d; it must be a midspan_border",
                       (int)options->mode);
    const ms_key_type type = ms_key_type_of(dtype, false, isa);
    char element[sizeof(int64_t)];
    if (options->cval_element)
        memcpy(element, options->cval_element, (size_t)type.size);
    else
        MS_TRY(element_of(element, options->cval, dtype));
    int64_t key[1 + MS_KEY_SLACK / sizeof(int64_t)] = {0};
    if (type.kernels->load(&(ms_matrix){element, 1, 1, 0, 0}, &type.format, key, 1))
        type.kernels->order_nans(key, 1, type.format.infinity);
    *rule = (ms_window_rule){options->mode, ms_key_at((const char *)key, 0, type.size), 0};
    return MIDSPAN_OK;
}

midspan_status ms_plan_median_filter(ms_sliding_plan *plan, const midspan_tensor *x,
                                     const int64_t *size, const midspan_tensor *out,
                                     const midspan_filter_options *options,
                                     ms_window_tuning tuning) {
    static const midspan_filter_options defaults = {0};
    options = options ? options : &defaults;
    MS_GUARD_FLOAT_MODE;
    ms_view view;
    MS_TRY(check_input(&view, x));
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, &SLIDING, &options->execution));
    MS_TRY(check_size(size, view.rank));
    MS_TRY(check_border(&plan->window.rule, options, view.dtype, tuning.isa));
    int64_t sides[MIDSPAN_MAX_RANK];
    int64_t backs[MIDSPAN_MAX_RANK];
    for (int axis = 0; axis < view.rank; axis++) {
        /* Repeating every value equally often does not move the median. */
        const bool repeats = view.shape[axis] == 1 && options->mode != MIDSPAN_BORDER_CONSTANT;
        sides[axis] = repeats ? 1 : size[axis];
        backs[axis] = sides[axis] / 2;
    }
    return plan_box(plan, &view, sides, backs, options->range, out, &tuning);
}

midspan_status ms_plan_rolling_median(ms_sliding_plan *plan, const midspan_tensor *x,
                                      int64_t window, int axis, const midspan_tensor *out,
                                      const midspan_rolling_options *options,
                                      ms_window_tuning tuning) {
    static const midspan_rolling_options defaults = {0};
    options = options ? options : &defaults;
    MS_GUARD_FLOAT_MODE;
    ms_view view;
    MS_TRY(check_input(&view, x));
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, &SLIDING, &options->execution));
    if (view.rank == 0)
        return MS_FAIL(MIDSPAN_ERROR_AXIS, "x has rank 0; it must have an axis to roll along");
    if (axis < -view.rank || axis >= view.rank)
        return MS_FAIL(MIDSPAN_ERROR_AXIS, "axis is %d; it must be %d to %d for x of rank %d", axis,
                       -view.rank, view.rank - 1, view.rank);
    if (window < 1)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "window is %" PRId64 "; it must be 1 or more", window);
    if (options->min_count < 0 || options->min_count > window)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "min_count is %" PRId64 "; it must be 1 to the window, %" PRId64,
                       options->min_count, window);
    plan->window.rule = (ms_window_rule){MIDSPAN_BORDER_CONSTANT, 0,
                                         options->min_count ? options->min_count : window};
    int64_t sides[MIDSPAN_MAX_RANK];
    int64_t backs[MIDSPAN_MAX_RANK] = {0};
    for (int other = 0; other < view.rank; other++)
        sides[other] = 1;
    /* No window finds a value further away than the axis is long. */
    axis += axis < 0 ? view.rank : 0;
    const int64_t reach = ms_max(view.shape[axis] - 1, 0);
    const int64_t ahead = options->center ? (window - 1) / 2 : 0;
    backs[axis] = ms_min(window - 1 - ahead, reach);
    sides[axis] = backs[axis] + 1 + ms_min(ahead, reach);
    return plan_box(plan, &view, sides, backs, options->range, out, &tuning);
}

static ms_window_tuning usual_tuning(void) {
    return (ms_window_tuning){.isa = ms_isa_default()};
}

static ms_call call_of(const ms_sliding_plan *plan, const void *x, void *out) {
    return (ms_call){{{"x", x, plan->x, false}, {"out", out, plan->out, true}}, 2};
}

midspan_status midspan_median_filter(const midspan_tensor *x, const int64_t *size,
                                     const midspan_tensor *out,
                                     const midspan_filter_options *options) {
    ms_sliding_plan plan;
    MS_TRY(ms_plan_median_filter(&plan, x, size, out, options, usual_tuning()));
    const ms_call call = call_of(&plan, x->data, out->data);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_rolling_median(const midspan_tensor *x, int64_t window, int axis,
                                      const midspan_tensor *out,
                                      const midspan_rolling_options *options) {
    ms_sliding_plan plan;
    MS_TRY(ms_plan_rolling_median(&plan, x, window, axis, out, options, usual_tuning()));
    const ms_call call = call_of(&plan, x->data, out->data);
    return ms_plan_run_once(&plan.base, &call);
}

midspan_status midspan_plan_median_filter(midspan_plan **plan, const midspan_tensor *x,
                                          const int64_t *size, const midspan_tensor *out,
                                          const midspan_filter_options *options) {
    ms_sliding_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_median_filter(&made, x, size, out, options, usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_plan_rolling_median(midspan_plan **plan, const midspan_tensor *x,
                                           int64_t window, int axis, const midspan_tensor *out,
                                           const midspan_rolling_options *options) {
    ms_sliding_plan made;
    MS_TRY(ms_plan_begin(plan));
    MS_TRY(ms_plan_rolling_median(&made, x, window, axis, out, options, usual_tuning()));
    return ms_plan_publish(plan, &made.base);
}

midspan_status midspan_run_sliding(const midspan_plan *plan, const void *x, void *out,
                                   void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &SLIDING));
    ms_call call = call_of((const ms_sliding_plan *)plan, x, out);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
