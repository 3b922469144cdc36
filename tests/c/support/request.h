/* The operators behind one face, for tests that treat them alike. */
#ifndef TESTS_SUPPORT_REQUEST_H
#define TESTS_SUPPORT_REQUEST_H

#include <midspan/midspan.h>

#include "support/guarded.h"

typedef enum operation {
    PDIST,
    BACKWARD,
    PDIST_MEDIAN,
    MEDIAN,
    KTHVALUE,
    QUANTILE,
    MAD,
    CDIST,
    NEAREST,
    WITHIN,
    FILTER,
    ROLLING,
    OPERATIONS
} operation;

/* Inputs, then outputs. X and OTHER are the two sets, and INDICES and PARTNERS within's i and j. */
typedef enum role {
    X,
    OTHER,
    GRAD,
    DISTANCES,
    WHERE,
    MASK,
    OUT,
    INDICES,
    PARTNERS,
    COUNTS,
    ROLES
} role;

/* An operator ignores the fields that it does not take. */
typedef struct request {
    operation operation;
    const midspan_tensor *tensors[ROLES];
    double p, radius, scale;
    midspan_metric metric;
    int64_t *found; /* within's count */
    int64_t k, q_count, min_count;
    const double *q;
    midspan_quantile_method method;
    int64_t size[MIDSPAN_MAX_RANK]; /* the first is a rolling window, along the first of the axes */
    midspan_border mode;
    const void *cval;
    bool squared, propagate_nan, skip_nan, center;
    const midspan_range *range;
    const int *axes;
    int axis_count;
    midspan_even even;
    midspan_ties ties;
    midspan_execution execution;
    uint64_t reserved; /* the last word of the options */
} request;

static inline bool is_selection(operation asked) {
    return asked >= MEDIAN && asked <= MAD;
}

static inline bool is_of_sets(operation asked) {
    return asked >= CDIST && asked <= WITHIN;
}

static inline bool is_sliding(operation asked) {
    return asked == FILTER || asked == ROLLING;
}

midspan_status request_call(const request *r);
midspan_status request_plan(const request *r, midspan_plan **plan);
midspan_status request_run(const request *r, const midspan_plan *plan, void *workspace,
                           size_t size);

/* Plans, and runs in a workspace of exactly the stated size. */
midspan_status request_plan_and_run(const request *r, guard_side side);

#endif
