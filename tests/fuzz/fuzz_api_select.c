/* Scenes of the median, k-th value, quantiles and MAD, checked against a stable sort. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "select/trial.h"

static void choose_axes(scene *s, choices *from, int rank) {
    request *r = &s->request;
    const int axes = rank ? rank : 1;
    const int64_t wanted = one_in(from, 4) ? choose_below(from, axes + 1) : one_in(from, 4) ? 0 : 1;
    s->reduced = wanted ? 0 : ALL_AXES;
    r->axes = wanted ? s->axes : NULL;
    for (r->axis_count = 0; r->axis_count < wanted; r->axis_count++) {
        const int choice = (int)choose_below(from, 2 * axes);
        int axis = choice % axes;
        while (s->reduced >> axis & 1)
            axis = (axis + 1) % axes;
        s->reduced |= (uint64_t)1 << axis;
        s->axes[r->axis_count] = choice < axes ? axis : axis - axes;
    }
}

/* Returns whether a result may lie between elements. */
static bool choose_question(scene *s, choices *from) {
    static const double scales[] = {1, 1, MIDSPAN_MAD_NORMAL, 3, 1e-300, 1e300};
    static const double edges[] = {0, 1, 0.5, 5e-324, 1 - 0x1p-53, 1.0 / 3};
    request *r = &s->request;
    r->ties = (midspan_ties)choose_below(from, 2);
    r->skip_nan = one_in(from, 2) && r->operation != KTHVALUE;
    r->even = (midspan_even)(one_in(from, 4) && r->operation == MEDIAN);
    r->scale = CHOOSE(from, scales);
    r->q_count = 1;
    if (r->operation != QUANTILE)
        return r->even || r->operation == MAD;
    r->q = s->q;
    r->q_count += choose_below(from, one_in(from, 8) && !from->large ? MOST_QUANTILES : 6);
    for (int64_t i = 0; i < r->q_count; i++)
        s->q[i] = one_in(from, 4) ? CHOOSE(from, edges) : (double)choose_below(from, 241) / 240;
    r->method = (midspan_quantile_method)choose_below(from, MIDSPAN_QUANTILE_NORMAL_UNBIASED + 1);
    return !(r->method >= MIDSPAN_QUANTILE_LOWER && r->method <= MIDSPAN_QUANTILE_NEAREST) &&
           r->method != MIDSPAN_QUANTILE_INVERTED_CDF &&
           r->method != MIDSPAN_QUANTILE_CLOSEST_OBSERVATION;
}

static void add_mask(scene *s, choices *from, role as, int x_rank) {
    view *mask = &s->views[as];
    const int rank = x_rank - (one_in(from, 4) ? (int)choose_below(from, x_rank + 1) : 0);
    for (int axis = 0; axis < rank; axis++)
        mask->shape[axis] = one_in(from, 4) ? 1 : s->views[X].shape[axis + x_rank - rank];
    add_view(s, from, as, MIDSPAN_BOOL, rank);
    uint64_t seed = choose_bytes(from, 1);
    const int64_t share = choose_below(from, 17);
    for (int64_t at = 0; at < mask->count; at++)
        *element_of(mask, at) = (char)((random_below(&seed, 16) < share) << at % 8);
}

/* Quantiles have an axis for q first, which leaves no room to keep 64. */
static void add_result(scene *s, choices *from, role as, midspan_dtype dtype, bool keep_axes) {
    const view *x = &s->views[X];
    int64_t *shape = s->views[as].shape;
    const bool listed = s->request.operation == QUANTILE;
    keep_axes &= !listed || x->tensor.rank < MIDSPAN_MAX_RANK;
    int rank = 0;
    if (listed && as != COUNTS)
        shape[rank++] = s->request.q_count;
    for (int axis = 0; axis < x->tensor.rank; axis++)
        if (keep_axes || !(s->reduced >> axis & 1))
            shape[rank++] = s->reduced >> axis & 1 ? 1 : x->shape[axis];
    add_view(s, from, as, dtype, rank);
}

static bool has_nan(midspan_dtype dtype) {
    return is_float_type(dtype) || dtype == MIDSPAN_TIME64;
}

void choose_reduction(scene *s, choices *from, midspan_dtype dtype, int rank) {
    const request *r = &s->request;
    choose_axes(s, from, rank);
    const bool between = choose_question(s, from), keep_axes = one_in(from, 2);
    const bool widened = (between && !has_nan(dtype)) ||
                         (r->operation == QUANTILE && dtype != MIDSPAN_TIME64 && one_in(from, 4));
    add_view(s, from, X, dtype, rank);
    add_result(s, from, OUT, widened ? MIDSPAN_FLOAT64 : dtype, keep_axes);
    if (one_in(from, 2) && !between && (r->axis_count <= 1 || r->axis_count == rank))
        add_result(s, from, INDICES, MIDSPAN_INT64, keep_axes);
    if (r->operation == KTHVALUE)
        return;
    for (role as = WHERE; as <= MASK; as++)
        if (one_in(from, 4))
            add_mask(s, from, as, rank);
    if (one_in(from, 4) || ((r->tensors[WHERE] || r->tensors[MASK]) && !widened && !has_nan(dtype)))
        add_result(s, from, COUNTS, one_in(from, 2) ? MIDSPAN_BOOL : MIDSPAN_INT64, keep_axes);
}

int64_t length_of(const scene *s) {
    int64_t length = 1;
    for (int axis = 0; axis < s->views[X].tensor.rank; axis++)
        length *= s->reduced >> axis & 1 ? s->views[X].shape[axis] : 1;
    return length;
}

static int64_t slices_of(const scene *s) {
    return s->views[OUT].count / s->request.q_count;
}

static void fill(scene *s, choices *from) {
    view *x = &s->views[X];
    trial kind = {.dtype = x->tensor.dtype, .pattern = (pattern)choose_below(from, PATTERN_COUNT)};
    uint64_t seed = kind.seed = choose_bytes(from, 2);
    const int64_t length = length_of(s);
    for (int64_t slice = 0; length > 0 && slice < slices_of(s); slice++) {
        char *start = (char *)x->tensor.data + offset_of(x, ~s->reduced, slice);
        for (int64_t i = 0; i < length; i++)
            write_bits(start + offset_of(x, s->reduced, i), element_bytes(kind.dtype),
                       x->tensor.flags != 0, pattern_bits(&kind, i, length, &seed));
    }
    scribble(x, from);
}

void build_selection(scene *s, choices *from) {
    request *r = &s->request;
    const midspan_dtype drawn = (midspan_dtype)(1 + choose_below(from, MIDSPAN_BOOL));
    const midspan_dtype dtype = drawn == MIDSPAN_BOOL ? MIDSPAN_TIME64 : drawn;
    /* Enough to stream, on three threads. */
    const int64_t budget = from->large ? 30000 + 640000 / element_bytes(dtype) : 3000;
    choose_reduction(s, from, dtype, choose_shape(s, from, 0, budget));
    const int64_t length = length_of(s);
    if (r->operation == KTHVALUE)
        r->k = length == 0 ? 1 : one_in(from, 8) ? length : 1 + choose_below(from, length);
    if (length == 0 && (r->axis_count > 0 || r->operation == KTHVALUE || !has_nan(dtype)))
        s->expected = MIDSPAN_ERROR_SHAPE;
    fill(s, from);
}

/* The view as it broadcasts to x. */
static view spread(const scene *s, role as) {
    const view *x = &s->views[X], *own = &s->views[as];
    view wide = *x;
    wide.tensor = own->tensor;
    wide.tensor.rank = x->tensor.rank;
    for (int axis = 0; axis < x->tensor.rank; axis++) {
        const int from = axis + own->tensor.rank - x->tensor.rank;
        wide.strides[axis] = from >= 0 && own->shape[from] > 1 ? own->strides[from] : 0;
    }
    return wide;
}

static uint64_t member(const scene *s, const view *v, int64_t slice, int64_t i) {
    return bits_at(v, (char *)v->tensor.data + offset_of(v, ~s->reduced, slice) +
                          offset_of(v, s->reduced, i));
}

/* The elements of a slice that take part. */
typedef struct subset {
    uint64_t *bits;
    int64_t *places; /* in the whole slice */
    int64_t *order;  /* for quantiles */
    int64_t count;
    bool has_nan;
} subset;

static void check_result(const scene *s, const subset *kept, int64_t which, int64_t at) {
    const request *r = &s->request;
    const midspan_dtype dtype = s->views[X].tensor.dtype, result = s->views[OUT].tensor.dtype;
    const midspan_select_options options = {.even = r->even, .ties = r->ties};
    const uint64_t value = bits_of(&s->views[OUT], at);
    int64_t k = r->k;
    if (kept->count == 0 || (kept->has_nan && !k)) {
        REQUIRE(has_nan(result) ? is_nan_element(result, value) : value == 0);
    } else if (r->operation == MAD) {
        REQUIRE(
            same_number(result, value, reference_mad(dtype, kept->bits, kept->count, r->scale)));
    } else if (r->operation == QUANTILE) {
        const double position = reference_position(r->method, r->q[which], kept->count);
        k = (int64_t)position + 1;
        REQUIRE(is_between(dtype, kept->bits[kept->order[k - 1]],
                           kept->bits[kept->order[(int64_t)ceil(position)]],
                           position - floor(position), result, value));
    } else {
        REQUIRE(same_number(result, value,
                            reference_select(dtype, kept->bits, kept->count, k, &options).value));
    }
    if (!r->tensors[INDICES])
        return;
    const int64_t index = (int64_t)bits_of(&s->views[INDICES], at);
    if (kept->count == 0) {
        REQUIRE(index == 0);
        return;
    }
    const answer wanted = reference_select(dtype, kept->bits, kept->count, k, &options);
    REQUIRE(index == kept->places[wanted.index] && (value == wanted.value || result != dtype));
}

void check_selection(const scene *s) {
    const request *r = &s->request;
    const view *x = &s->views[X], *counts = &s->views[COUNTS];
    const view where = spread(s, WHERE), mask = spread(s, MASK);
    const int64_t length = length_of(s);
    const size_t size = (size_t)length * 8 + 1;
    subset kept = {malloc(size), malloc(size), .order = malloc(size)};
    REQUIRE(kept.bits && kept.places && kept.order);
    for (int64_t slice = 0; slice < slices_of(s); slice++) {
        kept.count = kept.has_nan = 0;
        for (int64_t i = 0; i < length; i++) {
            const bool nan = is_nan_element(x->tensor.dtype, member(s, x, slice, i));
            if ((nan && r->skip_nan) || (r->tensors[WHERE] && !member(s, &where, slice, i)) ||
                (r->tensors[MASK] && member(s, &mask, slice, i)))
                continue;
            kept.has_nan |= nan;
            kept.bits[kept.count] = member(s, x, slice, i);
            kept.places[kept.count++] = i;
        }
        if (r->operation == QUANTILE)
            sort_positions(x->tensor.dtype, kept.bits, kept.count, kept.order);
        for (int64_t which = 0; which < r->q_count; which++)
            check_result(s, &kept, which, which * slices_of(s) + slice);
        if (r->tensors[COUNTS])
            REQUIRE((int64_t)bits_of(counts, slice) ==
                    (counts->tensor.dtype == MIDSPAN_BOOL ? kept.count > 0 : kept.count));
    }
    free(kept.bits);
    free(kept.places);
    free(kept.order);
}
