#include "ops/rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/dtype.h"
#include "base/status.h"

static midspan_status check_rank(const char *name, const ms_view *view, int rank, bool or_more) {
    if (view->rank < rank || (view->rank > rank && !or_more))
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has rank %d, with shape %s; it must have rank %d%s",
                       name, view->rank, ms_format_shape(view->shape, view->rank).text, rank,
                       or_more ? " or more" : "");
    return MIDSPAN_OK;
}

midspan_status ms_check_float(const char *name, const ms_view *view, int rank) {
    if (!ms_dtype_is_float(view->dtype))
        return MS_FAIL(MIDSPAN_ERROR_TYPE,
                       "%s has type %s; distances take float16, bfloat16, float32 or float64", name,
                       ms_dtype_name(view->dtype));
    return check_rank(name, view, rank, rank < 0);
}

midspan_status ms_check_result(ms_view *view, const char *name, const midspan_tensor *tensor,
                               bool indices, const int64_t *shape, int rank) {
    MS_TRY(ms_view_of_output(view, name, tensor));
    if (indices && view->dtype != MIDSPAN_INT64)
        return MS_FAIL(MIDSPAN_ERROR_TYPE, "%s has type %s; it must be int64", name,
                       ms_dtype_name(view->dtype));
    MS_TRY(indices ? check_rank(name, view, rank, false) : ms_check_float(name, view, rank));
    if (memcmp(view->shape, shape, (size_t)rank * sizeof *shape) != 0)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has shape %s; it must be %s", name,
                       ms_format_shape(view->shape, rank).text, ms_format_shape(shape, rank).text);
    return MIDSPAN_OK;
}

midspan_status ms_check_points(ms_points *points, ms_extent *extent, const char *name,
                               const midspan_tensor *tensor, ms_batch *batch) {
    ms_view view;
    MS_TRY(ms_view_of_input(&view, name, tensor));
    if (view.dtype != MIDSPAN_BOOL)
        MS_TRY(ms_check_float(name, &view, -1));
    MS_TRY(check_rank(name, &view, 2, batch));
    *points = ms_matrix_of(&view);
    *extent = view.extent;
    if (points->rows > (int64_t)1 << 32)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "%s has %" PRId64
                       " rows, whose pairs overflow 63 bits; it may have up to 2^32",
                       name, points->rows);
    return batch ? ms_batch_broadcast(batch, name, &view, 2) : MIDSPAN_OK;
}

midspan_status ms_check_norm(ms_norm norm) {
    if ((unsigned)norm.metric >= MS_METRICS)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "metric is %d; it must be a midspan_metric",
                       (int)norm.metric);
    if (norm.metric != MIDSPAN_MINKOWSKI)
        return norm.squared
                   ? MS_FAIL(MIDSPAN_ERROR_VALUE,
                             "squared is set and the metric is no p-norm; squared needs p = 2")
                   : MIDSPAN_OK;
    if (!(norm.p >= 0))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "p is %g; it must be from 0 to infinity", norm.p);
    if (norm.squared && norm.p != 2)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "squared is set and p is %.17g; squared needs p = 2",
                       norm.p);
    return MIDSPAN_OK;
}

midspan_status ms_check_differentiable(ms_norm norm) {
    if (norm.metric != MIDSPAN_MINKOWSKI)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "metric is %d; only the p-norms have a gradient",
                       (int)norm.metric);
    return MIDSPAN_OK;
}

midspan_status ms_check_sets(ms_sets_plan *plan, const ms_operator *op, const midspan_tensor *a,
                             const midspan_tensor *b, double p,
                             const midspan_cdist_options *options, ms_batch *batch) {
    static const midspan_cdist_options defaults;
    options = options ? options : &defaults;
    ms_points first, second;
    MS_TRY(ms_check_reserved("options", options->reserved, sizeof options->reserved));
    MS_TRY(ms_plan_init(&plan->base, op, &options->execution));
    MS_TRY(ms_check_points(&first, &plan->a_extent, "a", a, batch));
    MS_TRY(ms_check_points(&second, &plan->b_extent, "b", b ? b : a, batch));
    if (first.columns != second.columns)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "a has %" PRId64 " columns and b has %" PRId64
                       "; they must have the same number",
                       first.columns, second.columns);
    if (b && ms_saturating_mul(first.rows, second.rows) == INT64_MAX)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "a has %" PRId64 " rows and b has %" PRId64 ", whose pairs overflow 63 bits",
                       first.rows, second.rows);
    if (!b)
        plan->b_extent = (ms_extent){0, 0};
    plan->a_rows = first.rows;
    plan->b_rows = second.rows;
    plan->engine.pairs = b ? ms_rectangle(first, second) : ms_triangle(first);
    plan->norm = (ms_norm){options->metric, p, options->squared, options->propagate_nan};
    return ms_check_norm(plan->norm);
}

void ms_plan_sets(ms_sets_plan *plan, midspan_dtype out_dtype, ms_distance_tuning tuning) {
    ms_choose_metric(&plan->engine.metric, plan->norm, &plan->engine.pairs, out_dtype);
    ms_plan_distances(&plan->engine, plan->base.threads, tuning.isa, tuning.regime);
    plan->base.threads = plan->engine.threads;
    ms_plan_reserve(&plan->base, plan->engine.workspace_bytes);
}

midspan_status ms_call_of_sets(ms_call *call, const ms_sets_plan *plan, const void *a,
                               const void *b) {
    *call = (ms_call){{{"a", a, plan->a_extent, false}, {"b", b, plan->b_extent, false}}, 2};
    if (b && plan->engine.pairs.upper)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "b is %p; it must be null for a plan made without b",
                       b);
    return MIDSPAN_OK;
}

ms_pairs ms_pairs_at(const ms_sets_plan *plan, const char *a, const char *b) {
    ms_pairs pairs = plan->engine.pairs;
    pairs.a.data = pairs.exchanged ? b : a;
    pairs.b.data = pairs.exchanged || pairs.upper ? a : b;
    return pairs;
}
