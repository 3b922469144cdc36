/* Scenes of cdist, nearest and within, by every metric, checked in extended precision. */
#include <math.h>
#include <stdlib.h>

#include "fuzz_api.h"
#include "pdist/metrics.h"

/* The reference is slow: past this many terms, it checks an even spread of the first set's rows. */
enum { CHECKED_TERMS = 20000 };

static const view *second_set(const scene *s) {
    return &s->views[s->request.tensors[OTHER] ? OTHER : X];
}

static int64_t rows_of(const view *v) {
    return v->shape[v->tensor.rank - 2];
}

/* The row of v that goes with an item of the output's batch. */
static void read_row(const scene *s, const view *v, int64_t item, int64_t row, double *values) {
    const view *out = &s->views[OUT];
    const int64_t columns = v->shape[v->tensor.rank - 1];
    int64_t step = rows_of(v);
    for (int back = 3; back <= v->tensor.rank; back++) {
        const int64_t length = v->shape[v->tensor.rank - back];
        row += item % length * step;
        step *= length;
        item /= out->shape[out->tensor.rank - back];
    }
    for (int64_t column = 0; column < columns; column++)
        values[column] = value_at(v, row * columns + column);
}

static long double exact_distance(const scene *s, int64_t item, int64_t i, int64_t j) {
    const request *r = &s->request;
    const int64_t columns = s->views[X].shape[s->views[X].tensor.rank - 1];
    if (!r->tensors[OTHER] && i == j)
        return 0;
    double *a = malloc((size_t)columns * 2 * sizeof *a + 1);
    REQUIRE(a);
    read_row(s, &s->views[X], item, i, a);
    read_row(s, second_set(s), item, j, a + columns);
    const long double exact = reference_metric(
        a, a + columns, columns, r->p,
        &(midspan_pdist_options){r->squared, r->propagate_nan, .metric = r->metric});
    free(a);
    return exact;
}

static bool is_close(const scene *s, double got, long double exact) {
    const bool wide = s->views[X].tensor.dtype == MIDSPAN_FLOAT64 ||
                      second_set(s)->tensor.dtype == MIDSPAN_FLOAT64;
    return metric_is_accurate(got, exact, s->request.metric, wide, s->views[OUT].tensor.dtype);
}

static void add_set(scene *s, choices *from, role as, const int64_t *batch, int batch_rank,
                    const int64_t matrix[2]) {
    view *v = &s->views[as];
    const int rank = as == X ? batch_rank : (int)choose_below(from, batch_rank + 1);
    for (int axis = 0; axis < rank; axis++)
        v->shape[axis] = one_in(from, 4) ? 1 : batch[axis + batch_rank - rank];
    v->shape[rank] = matrix[0];
    v->shape[rank + 1] = matrix[1];
    const midspan_dtype any = one_in(from, 8) ? MIDSPAN_BOOL : choose_float(from);
    add_view(s, from, as, as == X || one_in(from, 4) ? any : s->views[X].tensor.dtype, rank + 2);
    fill_points(v, from, (data_kind)choose_below(from, KINDS));
    scribble(v, from);
}

static void add_outputs(scene *s, choices *from) {
    request *r = &s->request;
    const view *a = &s->views[X], *b = second_set(s);
    int64_t *shape = s->views[OUT].shape;
    int rank = a->tensor.rank;
    for (int axis = 0; axis < rank - 2; axis++) {
        const int in_b = axis + b->tensor.rank - rank;
        shape[axis] = a->shape[axis] == 1 && in_b >= 0 ? b->shape[in_b] : a->shape[axis];
    }
    shape[rank - 2] = rows_of(a);
    shape[rank - 1] = rows_of(b);
    if (r->operation == NEAREST) {
        const int64_t most = rows_of(b) - (a == b);
        shape[1] = r->k = 1 + choose_below(from, most > 8 && !one_in(from, 2) ? 8 : most);
    } else if (r->operation == WITHIN) {
        static const double shares[] = {1, 0.5, 0, INFINITY};
        const bool has_pair = a->count && b->count;
        r->radius =
            CHOOSE(from, shares) * (has_pair ? (double)exact_distance(s, 0, 0, rows_of(b) - 1) : 1);
        r->radius = isnan(r->radius) ? 1 : r->radius;
        r->found = &s->found;
        shape[0] =
            s->giant ? choose_giant_length(from) : shape[0] * shape[1] / (1 + one_in(from, 4));
        rank = 1;
    }
    const bool same = a->tensor.dtype != MIDSPAN_BOOL && !one_in(from, 4);
    add_view(s, from, OUT, same ? a->tensor.dtype : choose_float(from), rank);
    const role last = r->operation == WITHIN ? PARTNERS : r->operation == NEAREST ? INDICES : OUT;
    for (role as = INDICES; as <= last; as++) {
        s->views[as].shape[0] = shape[0];
        s->views[as].shape[1] = shape[1];
        add_view(s, from, as, MIDSPAN_INT64, rank);
    }
}

void build_sets(scene *s, choices *from) {
    request *r = &s->request;
    r->metric = one_in(from, 2) ? (midspan_metric)choose_below(from, MIDSPAN_CANBERRA + 1)
                                : MIDSPAN_MINKOWSKI;
    r->p = choose_p(from);
    r->squared = one_in(from, 4) && r->p == 2 && r->metric == MIDSPAN_MINKOWSKI;
    r->propagate_nan = one_in(from, 2);
    const bool alone = one_in(from, 3);
    const int batch_rank =
        r->operation == CDIST && one_in(from, 2) ? (int)choose_below(from, 4) : 0;
    enum { A_ROWS, B_ROWS, COLUMNS, BATCH };
    int64_t budget = from->large ? 1000000 : CHECKED_TERMS, sides[BATCH + 3] = {0};
    for (int i = 0; i < BATCH + batch_rank; i++)
        sides[i] = choose_side(s, from, &budget);
    if (from->large && !s->giant)
        sides[COLUMNS] *= budget / 16 + 1;
    if (alone && !s->giant)
        sides[A_ROWS] = (int64_t)sqrt((double)(sides[A_ROWS] * sides[B_ROWS]));
    if (one_in(from, 16))
        sides[choose_below(from, BATCH + batch_rank)] = 0;
    int64_t *candidates = &sides[alone ? A_ROWS : B_ROWS];
    if (r->operation == NEAREST && *candidates < 1 + alone)
        *candidates = 1 + alone;
    add_set(s, from, X, sides + BATCH, batch_rank, (int64_t[]){sides[A_ROWS], sides[COLUMNS]});
    if (!alone)
        add_set(s, from, OTHER, sides + BATCH, batch_rank,
                (int64_t[]){sides[B_ROWS], sides[COLUMNS]});
    add_outputs(s, from);
    if (sides[A_ROWS] > 1LL << 32 || *candidates > 1LL << 32 ||
        (!alone && (__int128)sides[A_ROWS] * sides[B_ROWS] >= INT64_MAX))
        s->expected = MIDSPAN_ERROR_SHAPE;
}

static void check_neighbours(const scene *s, int64_t i) {
    const int64_t k = s->request.k, rows = rows_of(second_set(s));
    bool *taken = calloc((size_t)rows, 1);
    REQUIRE(taken);
    if (!s->request.tensors[OTHER])
        taken[i] = true;
    double last = 0;
    int64_t last_j = -1;
    for (int64_t at = i * k; at < (i + 1) * k; at++) {
        const double got = value_at(&s->views[OUT], at);
        const int64_t j = (int64_t)bits_of(&s->views[INDICES], at);
        REQUIRE(j >= 0 && j < rows && !taken[j] && is_close(s, got, exact_distance(s, 0, i, j)));
        const bool ties = got == last || (isnan(got) && isnan(last));
        REQUIRE(ties ? j > last_j : got > last || isnan(got));
        taken[j] = true;
        last = got;
        last_j = j;
    }
    for (int64_t j = 0; j < rows; j++) {
        const long double exact = taken[j] ? 0 : exact_distance(s, 0, i, j);
        REQUIRE(taken[j] || (isnan(exact) ? !isnan(last) || j > last_j
                                          : exact >= last || is_close(s, last, exact)));
    }
    free(taken);
}

/* The row's pairs start at *at of the lists, which moves past them. */
static void check_pairs(const scene *s, int64_t i, bool judged, int64_t *at) {
    const request *r = &s->request;
    for (int64_t j = r->tensors[OTHER] ? 0 : i + 1; j < rows_of(second_set(s)); j++) {
        const bool listed = *at < s->found && bits_of(&s->views[INDICES], *at) == (uint64_t)i &&
                            bits_of(&s->views[PARTNERS], *at) == (uint64_t)j;
        const double got = listed ? value_at(&s->views[OUT], (*at)++) : r->radius;
        REQUIRE(got <= r->radius);
        if (judged) {
            const long double exact = exact_distance(s, 0, i, j);
            const long double rounded = round_to_type(exact, s->views[OUT].tensor.dtype);
            REQUIRE((!listed && !(rounded <= got)) || is_close(s, got, exact));
        }
    }
}

void check_sets(const scene *s) {
    const view *a = &s->views[X], *out = &s->views[OUT];
    const operation asked = s->request.operation;
    const int64_t rows = rows_of(a), partners = rows_of(second_set(s));
    const int64_t all_rows = asked != CDIST ? rows : partners ? out->count / partners : 0;
    const int64_t step = 1 + all_rows * partners * a->shape[a->tensor.rank - 1] / CHECKED_TERMS;
    if (asked == WITHIN && s->found > out->count) {
        REQUIRE(s->found <= rows * partners);
        return;
    }
    int64_t listed = 0;
    for (int64_t i = 0; i < all_rows; i++) {
        const bool judged = (all_rows - 1 - i) % step == 0;
        if (asked == WITHIN)
            check_pairs(s, i, judged, &listed);
        else if (asked == NEAREST && judged)
            check_neighbours(s, i);
        for (int64_t j = 0; asked == CDIST && judged && j < partners; j++)
            REQUIRE(is_close(s, value_at(out, i * partners + j),
                             exact_distance(s, i / rows, i % rows, j)));
    }
    REQUIRE(listed == s->found);
}
