#include "ops/selection.h"

#include <string.h>

#include "base/dtype.h"
#include "base/status.h"

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_selection_plan *plan = (const ms_selection_plan *)base;
    ms_run_select(&(ms_select_job){&plan->select, plan, call->buffers[0].data,
                                   (char *)call->buffers[1].data, (char *)call->buffers[2].data,
                                   workspace, .team = team});
}

static const ms_operator SELECTION = {"median or kthvalue", sizeof(ms_selection_plan), run};

midspan_status ms_check_even(midspan_even even) {
    if (even != MIDSPAN_EVEN_LOWER && even != MIDSPAN_EVEN_MEAN)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "even is %d; it must be MIDSPAN_EVEN_LOWER or MIDSPAN_EVEN_MEAN", (int)even);
    return MIDSPAN_OK;
}

static midspan_status check_options(const midspan_select_options *options, bool indexed) {
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_check_even(options->even));
    if (options->ties != MIDSPAN_TIES_FIRST && options->ties != MIDSPAN_TIES_STABLE)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "ties is %d; it must be MIDSPAN_TIES_FIRST or MIDSPAN_TIES_STABLE",
                       (int)options->ties);
    if (options->even == MIDSPAN_EVEN_MEAN && indexed)
        return MS_FAIL(
            MIDSPAN_ERROR_VALUE,
            "even is mean, which has no indices; it must be lower if indices are wanted");
    return MIDSPAN_OK;
}

/* Sets a bit for each reduced axis. A 0-d input counts as having one axis. */
static midspan_status check_axes(uint64_t *reduced, int rank, const midspan_select_options *options,
                                 bool indexed) {
    const int axes = (int)ms_max(rank, 1);
    if (options->axis_count < 0 || options->axis_count > MIDSPAN_MAX_RANK)
        return MS_FAIL(MIDSPAN_ERROR_AXIS, "axis_count is %d; it must be 0 to %d for x of rank %d",
                       options->axis_count, axes, rank);
    if (options->axis_count > 0 && !options->axes)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "axes is null; it must hold axis_count (%d) axes",
                       options->axis_count);
    *reduced = options->axis_count == 0 ? UINT64_MAX : 0;
    for (int i = 0; i < options->axis_count; i++) {
        const int axis = options->axes[i];
        if (axis < -axes || axis >= axes)
            return MS_FAIL(MIDSPAN_ERROR_AXIS, "axis is %d; it must be %d to %d for x of rank %d",
                           axis, -axes, axes - 1, rank);
        const uint64_t bit = (uint64_t)1 << (axis < 0 ? axis + axes : axis);
        if (*reduced & bit)
            return MS_FAIL(MIDSPAN_ERROR_AXIS, "axis %d is repeated; each must be named once",
                           axis);
        *reduced |= bit;
    }
    if (indexed && options->axis_count > 1 && options->axis_count < rank)
        return MS_FAIL(MIDSPAN_ERROR_AXIS,
                       "%d of %d axes are reduced; for indices it must be one axis or all",
                       options->axis_count, rank);
    return MIDSPAN_OK;
}

static bool has_shape(const ms_view *view, const int64_t *shape, int rank) {
    return view->rank == rank && memcmp(view->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static midspan_status check_values(const ms_view *values, const ms_view *x, uint64_t reduced,
                                   bool mean) {
    const bool widened = mean && !ms_dtype_is_float(x->dtype);
    const midspan_dtype dtype = widened ? MIDSPAN_FLOAT64 : x->dtype;
    if (values->dtype != dtype)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "values has type %s; it must be %s for %sx of type %s",
                       ms_dtype_name(values->dtype), ms_dtype_name(dtype),
                       widened ? "a mean of " : "", ms_dtype_name(x->dtype));
    int64_t kept[MIDSPAN_MAX_RANK];
    int64_t dropped[MIDSPAN_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        kept[axis] = 1;
        if (!(reduced >> axis & 1))
            kept[axis] = dropped[rank++] = x->shape[axis];
    }
    if (!has_shape(values, dropped, rank) && !has_shape(values, kept, x->rank))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "values has shape %s; it must be %s or %s",
                       ms_format_shape(values->shape, values->rank).text,
                       ms_format_shape(dropped, rank).text, ms_format_shape(kept, x->rank).text);
    return MIDSPAN_OK;
}

static midspan_status check_indices(const ms_view *indices, const ms_view *values) {
    if (indices->dtype != MIDSPAN_INT64)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "indices has type %s; it must be int64",
                       ms_dtype_name(indices->dtype));
    if (!has_shape(indices, values->shape, values->rank))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "indices has shape %s; it must be %s, as values is",
                       ms_format_shape(indices->shape, indices->rank).text,
                       ms_format_shape(values->shape, values->rank).text);
    return MIDSPAN_OK;
}

static midspan_status check_length(int64_t *length, const ms_view *x, uint64_t reduced,
                                   const char *if_empty, bool global) {
    *length = 1;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!(reduced >> axis & 1))
            continue;
        if (x->shape[axis] == 0 && !global)
            return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                           "x has shape %s, so axis %d is empty; a reduced axis must have elements",
                           ms_format_shape(x->shape, x->rank).text, axis);
        *length *= x->shape[axis];
    }
    if (*length == 0 && (if_empty || !ms_dtype_is_float(x->dtype)))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "x has shape %s, which is empty; it must have elements for %s of %s",
                       ms_format_shape(x->shape, x->rank).text, if_empty ? if_empty : "a median",
                       ms_dtype_name(x->dtype));
    return MIDSPAN_OK;
}

midspan_status ms_check_selection(ms_selection_plan *plan, const midspan_tensor *x,
                                  const midspan_tensor *values, const midspan_tensor *indices,
                                  const midspan_select_options *options, const char *if_empty,
                                  ms_isa isa) {
    static const midspan_select_options defaults = {0};
    options = options ? options : &defaults;
    const bool mean = options->even == MIDSPAN_EVEN_MEAN;
    ms_view x_view, values_view, indices_view;
    uint64_t reduced;
    int64_t length;
    MS_TRY(ms_view_of_input(&x_view, "x", x));
    MS_TRY(check_options(options, indices));
    MS_TRY(ms_plan_init(&plan->base, &SELECTION, &options->execution));
    MS_TRY(check_axes(&reduced, x_view.rank, options, indices));
    MS_TRY(check_length(&length, &x_view, reduced, if_empty, options->axis_count == 0));
    MS_TRY(ms_view_of_output(&values_view, "values", values));
    MS_TRY(check_values(&values_view, &x_view, reduced, mean));
    if (indices) {
        MS_TRY(ms_view_of_output(&indices_view, "indices", indices));
        MS_TRY(check_indices(&indices_view, &values_view));
    }

    plan->x = x_view.extent;
    plan->values = values_view.extent;
    plan->indices = indices ? indices_view.extent : (ms_extent){0};
    plan->select.question =
        (ms_question){.length = length,
                      .ranks = 1,
                      .nan_rule = options->skip_nan ? MS_NAN_SKIPPED : MS_NAN_WINS,
                      .mean = mean,
                      .indexed = indices,
                      .stable = indices && options->ties == MIDSPAN_TIES_STABLE};
    ms_source *source = &plan->select.source;
    source->type = ms_key_type_of(x_view.dtype, x_view.swapped, isa);
    ms_fold_axes(&source->layout, &x_view, reduced, &values_view, indices ? &indices_view : NULL);
    return MIDSPAN_OK;
}

static ms_call call_of(const ms_selection_plan *plan, const void *x, void *values, void *indices) {
    return (ms_call){{{"x", x, plan->x, false},
                      {"values", values, plan->values, true},
                      {"indices", indices, plan->indices, true}},
                     3};
}

midspan_status ms_select_once(const ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices) {
    const ms_call call = call_of(plan, x->data, values->data, indices ? indices->data : NULL);
    return ms_plan_run_once(&plan->base, &call);
}

midspan_status midspan_run_select(const midspan_plan *plan, const void *x, void *values,
                                  void *indices, void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &SELECTION));
    const ms_selection_plan *selection = (const ms_selection_plan *)plan;
    if (indices && !selection->select.question.indexed)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "indices is %p; it must be null for a plan made without indices", indices);
    ms_call call = call_of(selection, x, values, indices);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}
