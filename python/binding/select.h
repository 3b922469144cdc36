/* One way for every selection: medians, k-th values, quantiles and MADs. */
#ifndef BINDING_SELECT_H
#define BINDING_SELECT_H

#include "binding.h"

typedef enum statistic { MEDIAN, KTHVALUE, QUANTILE, MAD } statistic;

/* A call's arguments, whichever function they came through. */
typedef struct request {
    statistic wanted;
    bool skip_nan;
    PyObject *x, *k, *axis, *keepdims, *even, *return_indices, *ties, *where, *out, *threads;
    /* These are checked already. */
    PyArrayObject *q; /* contiguous float64, of the caller's shape */
    midspan_quantile_method method;
    bool picks;
    double scale;
} request;

PyObject *answer_selection(const request *given);

#endif
