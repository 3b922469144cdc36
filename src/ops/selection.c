#include "ops/selection.h"

#include <inttypes.h>
#include <string.h>

#include "base/dtype.h"
#include "base/status.h"

enum { X, WHERE, MASK, VALUES, INDICES, COUNTS, ARGUMENTS };

static void run(const midspan_plan *base, const ms_call *call, char *workspace, ms_team *team) {
    const ms_selection_plan *plan = (const ms_selection_plan *)base;
    const ms_buffer *buffers = call->buffers;
    ms_select_job job = {&plan->select,
                         plan,
                         {buffers[X].data, buffers[WHERE].data, buffers[MASK].data},
                         (char *)buffers[VALUES].data,
                         (char *)buffers[INDICES].data,
                         .team = team,
                         .counts = (char *)buffers[COUNTS].data};
    job.workspace = workspace;
    (plan->run ? plan->run : ms_run_select)(&job);
}

static const ms_operator SELECTION = {"median, kthvalue, quantile or mad",
                                      sizeof(ms_selection_plan), run};

midspan_status ms_check_even(midspan_even even) {
    if (even != MIDSPAN_EVEN_LOWER && even != MIDSPAN_EVEN_MEAN)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "even is %d; it must be MIDSPAN_EVEN_LOWER or MIDSPAN_EVEN_MEAN", (int)even);
    return MIDSPAN_OK;
}

static midspan_status check_options(const midspan_select_options *options) {
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_check_even(options->even));
    if (options->ties != MIDSPAN_TIES_FIRST && options->ties != MIDSPAN_TIES_STABLE)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "ties is %d; it must be MIDSPAN_TIES_FIRST or MIDSPAN_TIES_STABLE",
                       (int)options->ties);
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

static midspan_status check_type(const ms_view *values, const ms_view *x,
                                 const ms_selection *call) {
    if (x->dtype == MIDSPAN_BOOL)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "x has type bool; it must hold numbers or times");
    const bool widened = call->mean && ms_dtype_is_integer(x->dtype);
    const midspan_dtype dtype = widened ? MIDSPAN_FLOAT64 : x->dtype;
    const bool may_widen = call->listed && dtype != MIDSPAN_TIME64 && dtype != MIDSPAN_FLOAT64;
    if (values->dtype != dtype && !(may_widen && values->dtype == MIDSPAN_FLOAT64))
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "values has type %s; it must be %s%s for %sx of type %s",
                       ms_dtype_name(values->dtype), ms_dtype_name(dtype),
                       may_widen ? " or float64" : "", widened ? "a mean of " : "",
                       ms_dtype_name(x->dtype));
    return MIDSPAN_OK;
}

/* An output has x's shape, with the reduced axes dropped or at length 1. `ranks` is the length of
 * an axis before those, or negative. */
static midspan_status check_shape(const char *name, const ms_view *output, const ms_view *x,
                                  uint64_t reduced, int64_t ranks) {
    const int first = ranks >= 0;
    int64_t kept[MIDSPAN_MAX_RANK + 1];
    int64_t dropped[MIDSPAN_MAX_RANK + 1];
    kept[0] = dropped[0] = ranks;
    int rank = first;
    for (int axis = 0; axis < x->rank; axis++) {
        kept[first + axis] = 1;
        if (!(reduced >> axis & 1))
            kept[first + axis] = dropped[rank++] = x->shape[axis];
    }
    if (!has_shape(output, dropped, rank) && !has_shape(output, kept, first + x->rank))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has shape %s; it must be %s or %s", name,
                       ms_format_shape(output->shape, output->rank).text,
                       ms_format_shape(dropped, rank).text,
                       ms_format_shape(kept, first + x->rank).text);
    return MIDSPAN_OK;
}

static midspan_status check_indices(ms_view *indices, const midspan_tensor *tensor,
                                    const ms_view *values) {
    MS_TRY(ms_view_of_output(indices, "indices", tensor));
    if (indices->dtype != MIDSPAN_INT64)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "indices has type %s; it must be int64",
                       ms_dtype_name(indices->dtype));
    if (!has_shape(indices, values->shape, values->rank))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "indices has shape %s; it must be %s, as values is",
                       ms_format_shape(indices->shape, indices->rank).text,
                       ms_format_shape(values->shape, values->rank).text);
    return MIDSPAN_OK;
}

static midspan_status check_mask(ms_view *mask, const char *name, const midspan_tensor *tensor,
                                 const ms_view *x) {
    MS_TRY(ms_view_of_input(mask, name, tensor));
    if (mask->dtype != MIDSPAN_BOOL)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "%s has type %s; it must be boolean", name,
                       ms_dtype_name(mask->dtype));
    bool broadcasts = mask->rank <= x->rank;
    for (int axis = 0; broadcasts && axis < mask->rank; axis++)
        broadcasts =
            mask->shape[axis] == 1 || mask->shape[axis] == x->shape[axis + x->rank - mask->rank];
    if (!broadcasts)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has shape %s; it must broadcast to x's shape %s",
                       name, ms_format_shape(mask->shape, mask->rank).text,
                       ms_format_shape(x->shape, x->rank).text);
    return MIDSPAN_OK;
}

static midspan_status check_counts(ms_view *counts, const midspan_tensor *tensor, const ms_view *x,
                                   uint64_t reduced) {
    MS_TRY(ms_view_of_output(counts, "counts", tensor));
    if (counts->dtype != MIDSPAN_INT64 && counts->dtype != MIDSPAN_BOOL)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "counts has type %s; it must be int64 or bool",
                       ms_dtype_name(counts->dtype));
    return check_shape("counts", counts, x, reduced, -1);
}

static midspan_status check_length(int64_t *length, const ms_view *x, uint64_t reduced,
                                   const ms_selection *call, bool global) {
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
    if (*length == 0 && (call->needs_elements || ms_dtype_is_integer(x->dtype)))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "x has shape %s, which is empty; it must have elements for %s of %s",
                       ms_format_shape(x->shape, x->rank).text, call->name,
                       ms_dtype_name(x->dtype));
    return MIDSPAN_OK;
}

typedef struct views {
    ms_view x, values, indices, counts, where, mask;
} views;

static midspan_status check_optional(views *all, const midspan_tensor *indices,
                                     const midspan_select_options *options, uint64_t reduced) {
    if (indices)
        MS_TRY(check_indices(&all->indices, indices, &all->values));
    if (options->where)
        MS_TRY(check_mask(&all->where, "where", options->where, &all->x));
    if (options->mask)
        MS_TRY(check_mask(&all->mask, "mask", options->mask, &all->x));
    if (options->counts)
        return check_counts(&all->counts, options->counts, &all->x, reduced);
    if ((options->where || options->mask) && ms_dtype_is_integer(all->values.dtype))
        return MS_FAIL(MIDSPAN_ERROR_NULL,
                       "counts is null; with where or mask it must be given for values of type %s, "
                       "which has no NaN for a slice with nothing left",
                       ms_dtype_name(all->values.dtype));
    return MIDSPAN_OK;
}

/* Leaves one rank's part of an output, and returns the step to the next. */
static int64_t drop_first_axis(ms_view *view) {
    const int64_t step = view->strides[0];
    view->count = 1;
    for (int axis = 1; axis < view->rank; axis++) {
        view->count *= view->shape[axis - 1] = view->shape[axis];
        view->strides[axis - 1] = view->strides[axis];
    }
    view->rank--;
    return step;
}

static ms_extent extent_of(const ms_view *view) {
    return view ? view->extent : (ms_extent){0};
}

static void describe(ms_selection_plan *plan, views *all, const ms_selection *call,
                     const midspan_select_options *options, uint64_t reduced) {
    const ms_select_views operands = {&all->x,
                                      &all->values,
                                      call->indices ? &all->indices : NULL,
                                      options->counts ? &all->counts : NULL,
                                      options->where ? &all->where : NULL,
                                      options->mask ? &all->mask : NULL};
    plan->x = all->x.extent;
    plan->where = extent_of(operands.where);
    plan->mask = extent_of(operands.mask);
    plan->values = all->values.extent;
    plan->indices = extent_of(operands.indices);
    plan->counts = extent_of(operands.counts);
    plan->run = NULL;
    plan->index_step = call->listed && call->indices ? drop_first_axis(&all->indices) : 0;
    const int64_t rank_step = call->listed ? drop_first_axis(&all->values) : 0;
    ms_fold_axes(&plan->select.source.layout, &operands, reduced);
    plan->select.source.layout.rank_step = rank_step;
}

midspan_status ms_check_selection(ms_selection_plan *plan, const ms_selection *call, ms_isa isa) {
    static const midspan_select_options defaults = {0};
    const midspan_select_options *options = call->options ? call->options : &defaults;
    views all;
    uint64_t reduced;
    int64_t length;
    MS_TRY(ms_view_of_input(&all.x, "x", call->x));
    MS_TRY(check_options(options));
    MS_TRY(ms_plan_init(&plan->base, &SELECTION, &options->execution));
    MS_TRY(check_axes(&reduced, all.x.rank, options, call->indices));
    MS_TRY(check_length(&length, &all.x, reduced, call, options->axis_count == 0));
    MS_TRY(ms_view_of_output(&all.values, "values", call->values));
    MS_TRY(check_type(&all.values, &all.x, call));
    MS_TRY(check_shape("values", &all.values, &all.x, reduced, call->listed ? call->ranks : -1));
    MS_TRY(check_optional(&all, call->indices, options, reduced));

    describe(plan, &all, call, options, reduced);
    plan->select.source.type = ms_key_type_of(all.x.dtype, all.x.swapped, isa);
    plan->select.question =
        (ms_question){.length = length,
                      .ranks = 1,
                      .nan_rule = options->skip_nan ? MS_NAN_SKIPPED : MS_NAN_WINS,
                      .mean = call->mean,
                      .indexed = call->indices,
                      .stable = call->indices && options->ties == MIDSPAN_TIES_STABLE,
                      .widened = all.values.dtype != all.x.dtype,
                      .counts = options->counts ? all.counts.dtype : 0};
    return MIDSPAN_OK;
}

void ms_schedule_selection(ms_selection_plan *plan, ms_select_tuning tuning) {
    ms_schedule_select(&plan->select, &plan->base, &tuning);
    plan->base.threads = plan->select.threads;
}

static ms_call call_of(const ms_selection_plan *plan, ms_inputs inputs, void *values, void *indices,
                       void *counts) {
    return (ms_call){{[X] = {"x", inputs.x, plan->x, false},
                      [WHERE] = {"where", inputs.where, plan->where, false},
                      [MASK] = {"mask", inputs.mask, plan->mask, false},
                      [VALUES] = {"values", values, plan->values, true},
                      [INDICES] = {"indices", indices, plan->indices, true},
                      [COUNTS] = {"counts", counts, plan->counts, true}},
                     ARGUMENTS};
}

static void *data_of(const midspan_tensor *tensor) {
    return tensor ? tensor->data : NULL;
}

midspan_status ms_select_once(const ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options) {
    const ms_inputs inputs = {x->data, options ? data_of(options->where) : NULL,
                              options ? data_of(options->mask) : NULL};
    const ms_call call = call_of(plan, inputs, values->data, data_of(indices),
                                 options ? data_of(options->counts) : NULL);
    return ms_plan_run_once(&plan->base, &call);
}

static midspan_status check_planned(const char *name, const void *address, bool planned) {
    if (address && !planned)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "%s is %p; it must be null for a plan made without %s",
                       name, address, name);
    return MIDSPAN_OK;
}

midspan_status midspan_run_select_masked(const midspan_plan *plan, const void *x, const void *where,
                                         const void *mask, void *values, void *indices,
                                         void *counts, void *workspace, size_t workspace_size) {
    MS_TRY(ms_plan_expect(plan, &SELECTION));
    const ms_selection_plan *selection = (const ms_selection_plan *)plan;
    const ms_select_plan *select = &selection->select;
    MS_TRY(check_planned("where", where, select->source.layout.has_where));
    MS_TRY(check_planned("mask", mask, select->source.layout.has_mask));
    MS_TRY(check_planned("indices", indices, select->question.indexed));
    MS_TRY(check_planned("counts", counts, select->question.counts));
    ms_call call = call_of(selection, (ms_inputs){x, where, mask}, values, indices, counts);
    return ms_plan_run(plan, &call, workspace, workspace_size);
}

midspan_status midspan_run_select(const midspan_plan *plan, const void *x, void *values,
                                  void *indices, void *workspace, size_t workspace_size) {
    return midspan_run_select_masked(plan, x, NULL, NULL, values, indices, NULL, workspace,
                                     workspace_size);
}
