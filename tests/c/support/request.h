/* The operators behind one face, for tests that treat them alike. */
#ifndef TESTS_SUPPORT_REQUEST_H
#define TESTS_SUPPORT_REQUEST_H

#include <midspan/midspan.h>

#include "support/guarded.h"

/* The fuzzer draws from those before OPERATIONS. CDIST measures x against x, by correlation at p =
 * 2, and the next two measure x on its own. WITHIN's radius is 0.025, and its i and j are the rows
 * of the indices. FILTER's box is p x p, and ROLLING's window is p along the first of the axes. */
typedef enum operation {
    PDIST,
    BACKWARD,
    PDIST_MEDIAN,
    MEDIAN,
    KTHVALUE,
    OPERATIONS,
    CDIST,
    NEAREST,
    WITHIN,
    FILTER,
    ROLLING
} operation;

typedef enum role { X, GRAD, DISTANCES, OUT, INDICES, ROLES } role;

/* An operator ignores the fields that it does not take. */
typedef struct request {
    operation operation;
    const midspan_tensor *tensors[ROLES];
    double p;
    int64_t k;
    bool squared, propagate_nan, skip_nan;
    const midspan_range *range;
    const int *axes;
    int axis_count;
    midspan_even even;
    midspan_ties ties;
    midspan_execution execution;
    uint64_t reserved; /* the last word of the options */
} request;

static inline bool is_selection(operation asked) {
    return asked == MEDIAN || asked == KTHVALUE;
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
