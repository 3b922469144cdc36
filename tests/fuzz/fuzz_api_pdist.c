/* Scenes of pdist, its backward and its median, checked in extended precision. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz_api.h"
#include "pdist/gradient.h"
#include "select/trial.h"

/* The reference is slow: past this many terms, it checks an even spread of the entries. */
enum { CHECKED_TERMS = 20000 };

double choose_p(choices *from) {
    static const double ps[] = {2,   2,   2,    1,     0,    INFINITY, 0.5,  3,     4,      7,
                                8,   9,   1.7,  0.45,  0.1,  0.004,    1e-6, 33,    1000,   1e300,
                                2.5, -0., 1e-3, 16.01, 1e-9, 1e7,      1e19, 1e-40, 5e-324, 1e308};
    return one_in(from, 8) ? (double)choose_below(from, 1 << 16) / 1024 : CHOOSE(from, ps);
}

midspan_dtype choose_float(choices *from) {
    static const midspan_dtype types[] = {MIDSPAN_FLOAT32, MIDSPAN_FLOAT64, MIDSPAN_FLOAT16,
                                          MIDSPAN_BFLOAT16};
    return CHOOSE(from, types);
}

static void choose_matrix(int64_t shape[2], choices *from, const request *r) {
    /* The least that the planner takes for the Gram form, for few long rows, and for many panels or
     * a fused median. */
    static const int64_t large[][2] = {{384, 64}, {2, 30000}, {1450, 1}};
    static const int64_t longest[] = {4, 20, 70, 300, 2100};
    const int64_t terms = r->operation == BACKWARD ? 3000 : 30000;
    if (from->large && r->operation != BACKWARD) {
        const int64_t *least = CHOOSE(from, large);
        shape[0] = least[0] + choose_below(from, 20);
        shape[1] = least[1] + choose_below(from, least[1] / 2 + 2);
        return;
    }
    const int64_t budget = from->large ? 100 * terms : terms;
    shape[0] = (2 + choose_below(from, CHOOSE(from, longest))) % (int64_t)sqrt((double)budget / 2);
    shape[1] = (1 + choose_below(from, CHOOSE(from, longest))) %
               (2 * budget / (shape[0] * shape[0] + 1) + 1);
}

/* All the distances, from the library, in a block that the caller frees. */
static char *store_distances(const scene *s, midspan_dtype dtype, int64_t pairs) {
    request forward = s->request;
    const midspan_tensor out = {malloc((size_t)pairs * 8 + 1), dtype, 1, &pairs, NULL, 0};
    forward.operation = PDIST;
    forward.tensors[OUT] = &out;
    REQUIRE(out.data && request_call(&forward) == MIDSPAN_OK);
    return out.data;
}

static void add_gradients(scene *s, choices *from, midspan_dtype out, int64_t pairs) {
    view *grad = &s->views[GRAD], *distances = &s->views[DISTANCES];
    grad->shape[0] = distances->shape[0] = pairs;
    /* The reference tells the working precision from x and out, so grad may not widen it. */
    const midspan_dtype type = one_in(from, 4) ? choose_float(from) : out;
    add_view(s, from, GRAD, type == MIDSPAN_FLOAT64 ? out : type, 1);
    static const data_kind kinds[] = {PLAIN, SPECIAL, WILD, WHOLE, PLAIN, PLAIN};
    fill_points(grad, from, CHOOSE(from, kinds));
    memcpy(s->views[OUT].shape, s->views[X].shape, 2 * sizeof(int64_t));
    add_view(s, from, OUT, out, 2);
    if (!one_in(from, 2))
        return;
    add_view(s, from, DISTANCES, out, 1);
    const int size = element_bytes(out);
    /* Overlapping ones could not hold what pdist gave. */
    if (pairs > 1 && llabs(distances->strides[0]) < size)
        s->request.tensors[DISTANCES] = NULL;
    char *stored = store_distances(s, out, pairs);
    for (int64_t at = 0; at < pairs; at++)
        write_bits(element_of(distances, at), size, distances->tensor.flags != 0,
                   read_bits(stored + at * size, size, false));
    free(stored);
}

static int64_t pairs_of(const scene *s) {
    return s->views[X].shape[0] * (s->views[X].shape[0] - 1) / 2;
}

void build_pdist(scene *s, choices *from) {
    request *r = &s->request;
    const midspan_dtype in = choose_float(from);
    const midspan_dtype out = one_in(from, 4) ? choose_float(from) : in;
    r->p = choose_p(from);
    r->squared = one_in(from, 4) && r->p == 2;
    r->propagate_nan = one_in(from, 2);
    choose_matrix(s->views[X].shape, from, r);
    add_view(s, from, X, in, 2);
    /* One more kind would change what the seeds mean. */
    fill_points(&s->views[X], from, (data_kind)choose_below(from, NO_DATA));
    scribble(&s->views[X], from);
    const int64_t pairs = pairs_of(s);
    s->range = (midspan_range){0, pairs};
    if (r->operation == BACKWARD) {
        add_gradients(s, from, out, pairs);
    } else if (r->operation == PDIST_MEDIAN) {
        r->even = (midspan_even)choose_below(from, 2);
        add_view(s, from, OUT, out, 0);
    } else {
        if (one_in(from, 2)) {
            s->range.start = choose_below(from, pairs + 1);
            s->range.stop = pairs - choose_below(from, pairs - s->range.start + 1);
            r->range = &s->range;
        }
        s->views[OUT].shape[0] = s->range.stop - s->range.start;
        add_view(s, from, OUT, out, 1);
    }
}

/* `got` has the entries of the scene's range. */
static void check_distances(const scene *s, const problem *c, const view *got) {
    const int64_t step = 1 + got->count * (c->columns + 4) / CHECKED_TERMS;
    int64_t i = 0, row_start = 0;
    for (int64_t at = got->count ? (got->count - 1) % step : 0; at < got->count; at += step) {
        const int64_t pair = s->range.start + at;
        for (; pair >= row_start + c->rows - 1 - i; i++)
            row_start += c->rows - 1 - i;
        const int64_t j = i + 1 + pair - row_start;
        const long double exact = reference_distance(
            c->values + i * c->columns, c->values + j * c->columns, c->columns, c->p, &c->options);
        REQUIRE(is_accurate(value_at(got, at), exact, c->in, c->out));
    }
}

static uint64_t median_of(const view *stored, midspan_even even) {
    const midspan_select_options options = {.even = even};
    const midspan_dtype dtype = stored->tensor.dtype;
    if (stored->count == 0 || stored->count > CHECKED_TERMS) {
        char bytes[8];
        const midspan_tensor out = {.data = bytes, .dtype = dtype};
        REQUIRE(midspan_median(&stored->tensor, &out, NULL, &options) == MIDSPAN_OK);
        return read_bits(bytes, element_bytes(dtype), false);
    }
    static uint64_t elements[CHECKED_TERMS];
    for (int64_t at = 0; at < stored->count; at++)
        elements[at] = bits_of(stored, at);
    return reference_select(dtype, elements, stored->count, 0, &options).value;
}

static void check_median(const scene *s, const problem *c) {
    const view *out = &s->views[OUT];
    const view stored = {{store_distances(s, c->out, c->pairs), c->out, 1, &c->pairs, NULL, 0},
                         {c->pairs},
                         {element_bytes(c->out)},
                         .count = c->pairs};
    check_distances(s, c, &stored);
    REQUIRE(
        same_number(c->out, bits_at(out, out->tensor.data), median_of(&stored, s->request.even)));
    free(stored.tensor.data);
}

static void check_gradient(const scene *s, problem *c) {
    double *weights = calloc((size_t)c->pairs + 1, sizeof *weights);
    c->exact = calloc((size_t)c->pairs + 1, sizeof *c->exact);
    REQUIRE(weights && c->exact);
    find_exact_distances(c);
    for (int64_t pair = 0; pair < c->pairs; pair++)
        weights[pair] = value_at(&s->views[GRAD], pair);
    expectation *wanted = expect_gradient(c, weights);
    for (int64_t at = 0; at < c->rows * c->columns; at++)
        REQUIRE(is_right_gradient(c, value_at(&s->views[OUT], at), wanted[at]));
    free(wanted);
    free(c->exact);
    free(weights);
}

void check_pdist(const scene *s) {
    const request *r = &s->request;
    const view *x = &s->views[X];
    problem c = {.rows = x->shape[0],
                 .columns = x->shape[1],
                 .pairs = pairs_of(s),
                 .p = r->p,
                 .options = {.squared = r->squared, .propagate_nan = r->propagate_nan},
                 .in = x->tensor.dtype,
                 .out = s->views[OUT].tensor.dtype,
                 .values = calloc((size_t)x->count + 1, sizeof(double))};
    REQUIRE(c.values);
    for (int64_t at = 0; at < x->count; at++)
        c.values[at] = value_at(x, at);
    if (r->operation == PDIST)
        check_distances(s, &c, &s->views[OUT]);
    else if (r->operation == PDIST_MEDIAN)
        check_median(s, &c);
    else if (x->count > 0 && has_reference_gradient(c.p))
        check_gradient(s, &c);
    free(c.values);
}
