/* The argument checks that every call on pairs of rows shares. */
#ifndef MS_OPS_ROWS_H
#define MS_OPS_ROWS_H

#include "ops/batch.h"

/* A rank below 0 allows any. */
midspan_status ms_check_float(const char *name, const ms_view *view, int rank);

/* Describes a set of rows, but for its address. With no batch, it may have no leading axes. */
midspan_status ms_check_points(ms_points *points, ms_extent *extent, const char *name,
                               const midspan_tensor *tensor, ms_batch *batch);

midspan_status ms_check_norm(ms_norm norm);
midspan_status ms_check_differentiable(ms_norm norm);

/* Checks an output of a given shape: of int64 if it is for `indices`, else of any float type. */
midspan_status ms_check_result(ms_view *view, const char *name, const midspan_tensor *tensor,
                               bool indices, const int64_t *shape, int rank);

/* A view's last axis, or its last two. Axes of length 1 count as dense. */
MS_INLINE ms_vector ms_vector_of(const ms_view *view) {
    const int last = view->rank - 1;
    return (ms_vector){NULL, view->dtype,
                       view->shape[last] > 1 ? view->strides[last] : view->item_size};
}

MS_INLINE ms_points ms_matrix_of(const ms_view *view) {
    const int64_t *shape = view->shape + view->rank - 2;
    return (ms_points){NULL,
                       view->dtype,
                       view->swapped,
                       shape[0],
                       shape[1],
                       view->strides[view->rank - 2],
                       ms_vector_of(view).stride};
}

/* What cdist, nearest and within share: one or two sets of rows, and how to measure them. */
typedef struct ms_sets_plan {
    midspan_plan base;
    ms_distance_plan engine;
    ms_norm norm;
    int64_t a_rows; /* the caller's, which the engine may have exchanged */
    int64_t b_rows;
    ms_extent a_extent;
    ms_extent b_extent;
} ms_sets_plan;

/* Sets all but the engine's metric and schedule. */
midspan_status ms_check_sets(ms_sets_plan *plan, const ms_operator *op, const midspan_tensor *a,
                             const midspan_tensor *b, double p,
                             const midspan_cdist_options *options, ms_batch *batch);

/* Completes a plan with no batch. */
void ms_plan_sets(ms_sets_plan *plan, midspan_dtype out_dtype, ms_distance_tuning tuning);

/* Starts a call with a and b as its first buffers. Refuses a `b` that the plan does not have. */
midspan_status ms_call_of_sets(ms_call *call, const ms_sets_plan *plan, const void *a,
                               const void *b);

/* The engine's pairs at their addresses. */
ms_pairs ms_pairs_at(const ms_sets_plan *plan, const char *a, const char *b);

#endif
