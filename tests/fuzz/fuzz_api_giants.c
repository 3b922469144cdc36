/* Calls that agree with themselves, at any size. Planning must refuse exactly those that overflow,
 * and the sanitizers watch its arithmetic on the others. */
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "select/reference.h"

enum { MOST_BYTES = 16 << 20 };

int64_t choose_giant_length(choices *from) {
    if (!one_in(from, 2))
        return (1 + choose_below(from, 200)) % 200;
    const int64_t any = choose_extreme(from) & INT64_MAX;
    return one_in(from, 2) ? any >> choose_below(from, 63) : any;
}

/* Lengthens an axis until the elements' bytes are within a few steps of 2^63, or a part of that. */
static void stretch(int64_t *shape, choices *from, midspan_dtype dtype, int rank, int axis) {
    int64_t most = (INT64_MAX >> choose_below(from, 4)) / element_bytes(dtype);
    for (int other = 0; other < rank; other++)
        most /= other != axis && shape[other] > 0 ? shape[other] : 1;
    const int64_t less = choose_below(from, 4) - (most < INT64_MAX);
    shape[axis] = most > less ? most - less : 1;
}

/* The bytes from the lowest to the highest, or -1 if they or the elements' bytes pass 2^63 - 1. */
static int64_t span_of(const midspan_tensor *t) {
    __int128 bytes = element_bytes(t->dtype), span = bytes;
    bool empty = false;
    for (int axis = 0; axis < t->rank; axis++) {
        empty |= t->shape[axis] == 0;
        if ((bytes *= t->shape[axis] ? t->shape[axis] : 1) > INT64_MAX)
            return -1;
    }
    if (empty || !t->strides)
        return empty ? 0 : (int64_t)bytes;
    for (int axis = 0; axis < t->rank; axis++) {
        const __int128 stride = t->strides[axis];
        if ((span += (stride < 0 ? -stride : stride) * (t->shape[axis] - 1)) > INT64_MAX)
            return -1;
    }
    return (int64_t)span;
}

void describe_view(scene *s, choices *from, role as, midspan_dtype dtype, int rank) {
    view *v = &s->views[as];
    const int64_t layout = as < OUT ? choose_below(from, 3) : 1;
    for (int axis = 0; layout == 2 && axis < rank; axis++)
        v->strides[axis] = one_in(from, 2) ? choose_extreme(from) : choose_below(from, 17);
    v->tensor = (midspan_tensor){NULL, dtype, rank, v->shape, layout == 1 ? NULL : v->strides, 0};
}

static void describe_pdist(scene *s, choices *from) {
    request *r = &s->request;
    const midspan_dtype in = (midspan_dtype)(1 + choose_below(from, 4));
    const midspan_dtype out = (midspan_dtype)(1 + choose_below(from, 4));
    const int64_t rows = s->views[X].shape[0] = choose_giant_length(from);
    s->views[X].shape[1] = choose_giant_length(from);
    if (one_in(from, 2))
        stretch(s->views[X].shape, from, in, 2, 1);
    const __int128 all_pairs = (__int128)rows * (rows - 1) / 2;
    const int64_t pairs = all_pairs > INT64_MAX ? 0 : (int64_t)all_pairs;
    if (all_pairs > INT64_MAX)
        s->expected = MIDSPAN_ERROR_SHAPE;
    r->p = choose_p(from);
    add_view(s, from, X, in, 2);
    if (r->operation == BACKWARD) {
        s->views[GRAD].shape[0] = s->views[DISTANCES].shape[0] = pairs;
        memcpy(s->views[OUT].shape, s->views[X].shape, 2 * sizeof(int64_t));
        add_view(s, from, GRAD, out, 1);
        if (one_in(from, 2))
            add_view(s, from, DISTANCES, out, 1);
    } else if (r->operation == PDIST) {
        s->range.stop = one_in(from, 2) ? pairs : choose_giant_length(from) % (pairs + 1);
        const int64_t count =
            one_in(from, 2) ? s->range.stop : choose_giant_length(from) % (s->range.stop + 1);
        s->range.start = s->range.stop - count;
        s->views[OUT].shape[0] = count;
        r->range = &s->range;
    }
    add_view(s, from, OUT, out, r->operation == BACKWARD ? 2 : r->operation == PDIST);
}

static void describe_selection(scene *s, choices *from) {
    const midspan_dtype dtype = (midspan_dtype)(1 + choose_below(from, MIDSPAN_UINT64));
    const int rank = 1 + (int)choose_below(from, one_in(from, 8) ? MIDSPAN_MAX_RANK : 3);
    for (int axis = 0; axis < rank; axis++) {
        const int64_t length = choose_giant_length(from);
        s->views[X].shape[axis] = length ? length : 2;
    }
    if (one_in(from, 2))
        stretch(s->views[X].shape, from, dtype, rank, (int)choose_below(from, rank));
    s->request.k = 1;
    choose_reduction(s, from, dtype, rank);
}

static bool cancel(void *context, double fraction) {
    (void)context;
    REQUIRE(fraction >= 0 && fraction <= 1);
    return false;
}

/* With strides of 0, a giant can fit in memory. It runs until its first report. */
static void run_if_it_fits(scene *s, const midspan_plan *plan) {
    const size_t size = midspan_plan_workspace_size(plan);
    bool fits = size <= MOST_BYTES;
    for (const view *v = s->views; v < s->views + ROLES; v++) {
        fits = fits && span_of(&v->tensor) <= MOST_BYTES;
        for (int axis = 0; axis < v->tensor.rank; axis++)
            fits = fits && v->strides[axis] >= 0;
    }
    if (!fits)
        return;
    for (view *v = s->views; v < s->views + ROLES; v++)
        v->tensor.data = span_of(&v->tensor) > 0 ? calloc((size_t)span_of(&v->tensor), 1) : NULL;
    void *workspace = size ? malloc(size) : NULL;
    const midspan_status status = request_run(&s->request, plan, workspace, size);
    REQUIRE(status == MIDSPAN_OK || status == MIDSPAN_CANCELLED);
    free(workspace);
    for (view *v = s->views; v < s->views + ROLES; v++)
        free(v->tensor.data);
}

void check_giant(scene *s, choices *from) {
    request *r = &s->request;
    const bool many_threads = one_in(from, 2);
    if (many_threads)
        r->execution.threads = (int)(choose_extreme(from) & INT32_MAX);
    r->execution.progress = cancel;
    (is_selection(r->operation) ? describe_selection
     : is_of_sets(r->operation) ? build_sets
     : is_sliding(r->operation) ? build_sliding
                                : describe_pdist)(s, from);
    for (role i = X; i < ROLES; i++)
        if (r->tensors[i] && span_of(r->tensors[i]) < 0)
            s->expected = MIDSPAN_ERROR_SHAPE;

    midspan_plan *plan;
    const midspan_status status = request_plan(r, &plan);
    REQUIRE(status == s->expected || (s->expected == MIDSPAN_OK && status == MIDSPAN_ERROR_MEMORY));
    REQUIRE((plan != NULL) == (status == MIDSPAN_OK));
    REQUIRE(midspan_plan_workspace_size(plan) <= PTRDIFF_MAX);
    /* Every address is null. */
    if (span_of(r->tensors[X]) != 0)
        REQUIRE(request_call(r) == (s->expected ? s->expected : MIDSPAN_ERROR_NULL));
    if (plan && from->large && !many_threads)
        run_if_it_fits(s, plan);
    midspan_plan_destroy(plan);
}
