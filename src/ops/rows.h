/* The argument checks that every call on pairs of rows shares. */
#ifndef MS_OPS_ROWS_H
#define MS_OPS_ROWS_H

#include "base/view.h"
#include "distance/pairs.h"

midspan_status ms_check_float(const char *name, const ms_view *view, int rank);

/* Describes x, but for its address. */
midspan_status ms_check_points(ms_points *points, ms_extent *extent, const midspan_tensor *x);

midspan_status ms_check_p(double p, bool squared);

#endif
