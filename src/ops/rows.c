#include "ops/rows.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/status.h"

midspan_status ms_check_float(const char *name, const ms_view *view, int rank) {
    if (!ms_dtype_is_float(view->dtype))
        return MS_FAIL(MIDSPAN_ERROR_TYPE,
                       "%s has type %s; pdist takes float16, bfloat16, float32 or float64", name,
                       ms_dtype_name(view->dtype));
    if (view->rank != rank)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE, "%s has rank %d, with shape %s; it must have rank %d",
                       name, view->rank, ms_format_shape(view->shape, view->rank).text, rank);
    return MIDSPAN_OK;
}

midspan_status ms_check_points(ms_points *points, ms_extent *extent, const midspan_tensor *x) {
    ms_view view;
    MS_TRY(ms_view_of_input(&view, "x", x));
    MS_TRY(ms_check_float("x", &view, 2));
    if (view.shape[0] > (int64_t)1 << 32)
        return MS_FAIL(MIDSPAN_ERROR_SHAPE,
                       "x has %" PRId64
                       " rows, whose pairs overflow 63 bits; it may have up to 2^32",
                       view.shape[0]);
    *points = (ms_points){NULL,          view.dtype,      view.swapped,   view.shape[0],
                          view.shape[1], view.strides[0], view.strides[1]};
    *extent = view.extent;
    return MIDSPAN_OK;
}

midspan_status ms_check_p(double p, bool squared) {
    if (!(p >= 0))
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "p is %g; it must be from 0 to infinity", p);
    if (squared && p != 2)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "squared is set and p is %.17g; squared needs p = 2",
                       p);
    return MIDSPAN_OK;
}
