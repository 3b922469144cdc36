/* One fault in a valid call. Each way to add one returns the status that it must get, or MIDSPAN_OK
 * if it does not apply to the scene. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "select/reference.h"

/* An int outside [low, high]. */
static int int_outside(choices *from, int low, int high) {
    const int any = (int)choose_extreme(from);
    return any < low || any > high ? any : any % 2 ? low - 1 : high + 1;
}

static int64_t choose_negative(choices *from) {
    const int64_t any = choose_extreme(from);
    return any < 0 ? any : -1 - any;
}

static midspan_status spoil_header(view *v, choices *from, role as) {
    midspan_tensor *t = &v->tensor;
    switch (choose_below(from, 6)) {
    case 0:
        t->dtype = (midspan_dtype)int_outside(from, MIDSPAN_FLOAT16, MIDSPAN_TIME64);
        return MIDSPAN_ERROR_TYPE;
    case 1:
        t->rank = int_outside(from, 0, MIDSPAN_MAX_RANK);
        return MIDSPAN_ERROR_SHAPE;
    case 2:
        t->shape = NULL;
        return t->rank > 0 ? MIDSPAN_ERROR_NULL : MIDSPAN_OK;
    case 3:
        t->flags |= (uint64_t)2 << choose_below(from, 63);
        return MIDSPAN_ERROR_VALUE;
    case 4:
        t->flags = MIDSPAN_BYTE_SWAPPED;
        return as >= OUT && element_bytes(t->dtype) > 1 ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    default:
        t->data = NULL;
        return v->count > 0 ? MIDSPAN_ERROR_NULL : MIDSPAN_OK;
    }
}

static midspan_status spoil_axis(view *v, choices *from, role as) {
    if (v->tensor.rank == 0)
        return MIDSPAN_OK;
    const int64_t axis = choose_below(from, v->tensor.rank);
    const int64_t size = element_bytes(v->tensor.dtype);
    const int64_t length = v->shape[axis];
    const bool steps = length > 1 && v->count > 0;
    v->tensor.shape = v->shape;
    v->tensor.strides = v->strides;
    switch (choose_below(from, 6)) {
    case 0:
        v->shape[axis] = choose_negative(from);
        return MIDSPAN_ERROR_SHAPE;
    case 1:
        v->shape[axis] = INT64_MAX - choose_below(from, INT64_MAX - INT64_MAX / size + (size == 1));
        return size > 1 ? MIDSPAN_ERROR_SHAPE : MIDSPAN_OK;
    case 2:
        v->shape[axis] += length > 0 && one_in(from, 2) ? -1 : 1;
        v->tensor.strides = NULL;
        return as >= OUT || as == GRAD || as == DISTANCES ? MIDSPAN_ERROR_SHAPE : MIDSPAN_OK;
    case 3: {
        const int64_t stride = v->strides[axis] = choose_extreme(from);
        const __int128 reach = (stride < 0 ? -(__int128)stride : stride) * (length - 1) + size;
        return steps && reach > INT64_MAX ? MIDSPAN_ERROR_SHAPE : MIDSPAN_OK;
    }
    case 4: /* to below address 0 */
        v->strides[axis] = -(INT64_MAX / 2 / (length + 1));
        return steps && as < OUT ? MIDSPAN_ERROR_SHAPE : MIDSPAN_OK;
    default:
        v->strides[axis] = choose_below(from, 2 * size - 1) - (size - 1);
        return steps && as >= OUT ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    }
}

/* Moves an output so that one of its bytes is one of the other view's. */
static midspan_status spoil_address(scene *s, choices *from, role as) {
    view *moved = &s->views[s->request.tensors[INDICES] && one_in(from, 2) ? INDICES : OUT];
    const view *other = &s->views[as];
    if (moved == other || moved->count == 0 || other->count == 0)
        return MIDSPAN_OK;
    uintptr_t bytes[2];
    for (int i = 0; i < 2; i++) {
        const view *v = i ? moved : other;
        const int64_t position = one_in(from, 2) ? v->count - 1 : choose_below(from, v->count);
        bytes[i] = (uintptr_t)element_of(v, position) +
                   (uintptr_t)choose_below(from, element_bytes(v->tensor.dtype));
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    moved->tensor.data = (void *)((uintptr_t)moved->tensor.data + bytes[0] - bytes[1]);
    return MIDSPAN_ERROR_VALUE;
}

static midspan_status spoil_distances(scene *s, choices *from) {
    request *r = &s->request;
    switch (choose_below(from, 8)) {
    case 0:
        r->p = one_in(from, 2) ? NAN : -r->p - 5e-324;
        return r->metric == MIDSPAN_MINKOWSKI ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 1:
        r->squared = true;
        return r->p != 2 || r->metric != MIDSPAN_MINKOWSKI ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 2:
        s->views[X].tensor.dtype = (midspan_dtype)(MIDSPAN_INT8 + choose_below(from, 8));
        return MIDSPAN_ERROR_TYPE;
    case 3:
        s->views[X].tensor.rank = (int)choose_below(from, 2);
        return MIDSPAN_ERROR_SHAPE;
    case 4:
        r->even = (midspan_even)int_outside(from, 0, 1);
        return r->operation == PDIST_MEDIAN ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 5:
        r->metric = (midspan_metric)int_outside(from, 0, MIDSPAN_CANBERRA);
        return is_of_sets(r->operation) ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 6:
        r->radius = one_in(from, 2) ? NAN : -r->radius - 5e-324;
        r->k = one_in(from, 2) ? choose_negative(from) + 1 : INT64_MAX;
        return r->operation == NEAREST || r->operation == WITHIN ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    default: {
        const int64_t rows = s->views[X].shape[0];
        const int64_t start = s->range.start = choose_extreme(from);
        const int64_t stop = s->range.stop = choose_extreme(from);
        const bool valid = 0 <= start && start <= stop && stop <= rows * (rows - 1) / 2;
        r->range = &s->range;
        return r->operation == BACKWARD || (r->operation == PDIST && !valid) ? MIDSPAN_ERROR_VALUE
                                                                             : MIDSPAN_OK;
    }
    }
}

static midspan_status spoil_selection(scene *s, choices *from) {
    request *r = &s->request;
    const int axes = s->views[X].tensor.rank ? s->views[X].tensor.rank : 1;
    r->axes = s->axes;
    switch (choose_below(from, 10)) {
    case 0:
        s->axes[r->axis_count++] = int_outside(from, -axes, axes - 1);
        return MIDSPAN_ERROR_AXIS;
    case 1:
        s->axes[r->axis_count] = s->axes[0] < 0 ? s->axes[0] + axes : s->axes[0] - axes;
        return r->axis_count++ > 0 ? MIDSPAN_ERROR_AXIS : MIDSPAN_OK;
    case 2:
        r->axis_count = int_outside(from, 0, MIDSPAN_MAX_RANK);
        return MIDSPAN_ERROR_AXIS;
    case 3:
        r->axes = NULL;
        return r->axis_count > 0 ? MIDSPAN_ERROR_NULL : MIDSPAN_OK;
    case 4:
        r->even = (midspan_even)int_outside(from, 0, 1);
        return MIDSPAN_ERROR_VALUE;
    case 5:
        r->ties = (midspan_ties)int_outside(from, 0, 1);
        return MIDSPAN_ERROR_VALUE;
    case 6:
        r->even = MIDSPAN_EVEN_MEAN;
        return r->operation == KTHVALUE || r->tensors[INDICES] ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 7:
        s->views[OUT].tensor.dtype = (midspan_dtype)(1 + s->views[OUT].tensor.dtype % 12);
        s->views[OUT].tensor.strides = NULL;
        return s->views[OUT].tensor.dtype != MIDSPAN_FLOAT64 || r->operation != QUANTILE
                   ? MIDSPAN_ERROR_TYPE
                   : MIDSPAN_OK;
    case 8:
        r->scale = s->q[choose_below(from, r->q_count)] = one_in(from, 2) ? NAN : -5e-324;
        r->q = s->q;
        return r->operation == QUANTILE || r->operation == MAD ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    default:
        r->k = choose_extreme(from);
        return r->operation == KTHVALUE && s->views[X].count > 0 &&
                       (r->k < 1 || r->k > length_of(s))
                   ? MIDSPAN_ERROR_VALUE
                   : MIDSPAN_OK;
    }
}

static midspan_status spoil_sliding(scene *s, choices *from) {
    request *r = &s->request;
    const int rank = s->views[X].tensor.rank;
    switch (choose_below(from, 4)) {
    case 0:
        r->size[0] = choose_negative(from) + 1;
        return rank > 0 ? MIDSPAN_ERROR_VALUE : MIDSPAN_OK;
    case 1:
        r->mode = (midspan_border)int_outside(from, 0, MIDSPAN_BORDER_CONSTANT);
        r->min_count = choose_negative(from);
        return MIDSPAN_ERROR_VALUE;
    case 2:
        s->axes[0] = int_outside(from, -rank, rank - 1);
        r->axes = s->axes;
        return r->operation == ROLLING ? MIDSPAN_ERROR_AXIS : MIDSPAN_OK;
    default:
        s->range = (midspan_range){choose_extreme(from), choose_extreme(from)};
        r->range = &s->range;
        return s->range.start < 0 || s->range.start > s->range.stop ||
                       s->range.stop > s->views[X].shape[0]
                   ? MIDSPAN_ERROR_VALUE
                   : MIDSPAN_OK;
    }
}

static midspan_status spoil(scene *s, choices *from) {
    request *r = &s->request;
    role as = (role)choose_below(from, ROLES);
    as = r->tensors[as] ? as : X;
    switch (choose_below(from, 12)) {
    case 0:
        r->tensors[as] = NULL;
        return as == X || as == GRAD || as == OUT || (as > OUT && is_of_sets(r->operation))
                   ? MIDSPAN_ERROR_NULL
                   : MIDSPAN_OK;
    case 1:
        r->execution.threads = (int)choose_extreme(from) | INT32_MIN;
        return MIDSPAN_ERROR_VALUE;
    case 2:
        *(one_in(from, 2) ? &r->reserved : &r->execution.reserved[choose_below(from, 4)]) =
            (uint64_t)1 << choose_below(from, 64);
        return MIDSPAN_ERROR_VALUE;
    case 3:
        return spoil_address(s, from, as);
    case 4:
    case 5:
        return spoil_header(&s->views[as], from, as);
    case 6:
    case 7:
    case 8:
        return spoil_axis(&s->views[as], from, as);
    default:
        return is_selection(r->operation) ? spoil_selection(s, from)
               : is_sliding(r->operation) ? spoil_sliding(s, from)
                                          : spoil_distances(s, from);
    }
}

static void check_bad_workspaces(const request *r) {
    midspan_plan *plan;
    REQUIRE(request_plan(r, &plan) == MIDSPAN_OK);
    const size_t size = midspan_plan_workspace_size(plan);
    if (size > 0) {
        char *workspace = malloc(size - 1);
        REQUIRE(request_run(r, plan, workspace, size - 1) == MIDSPAN_ERROR_VALUE);
        REQUIRE(request_run(r, plan, NULL, size) == MIDSPAN_ERROR_NULL);
        if (r->tensors[X]->data)
            REQUIRE(request_run(r, plan, r->tensors[X]->data, size) == MIDSPAN_ERROR_VALUE);
        free(workspace);
    }
    midspan_plan_destroy(plan);
}

void check_refusal(scene *s, choices *from) {
    check_bad_workspaces(&s->request);
    scene *faulty = memcpy(&(scene){0}, s, sizeof *s);
    for (role i = X; i < ROLES; i++)
        faulty->request.tensors[i] = s->request.tensors[i] ? &faulty->views[i].tensor : NULL;
    const midspan_status wanted = spoil(faulty, from);
    if (wanted != MIDSPAN_OK) {
        REQUIRE(request_call(&faulty->request) == wanted);
        REQUIRE(request_plan_and_run(&faulty->request, GUARD_AFTER) == wanted);
    }
    REQUIRE(is_untouched(s, false));
}
