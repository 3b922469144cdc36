#include "gradient.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool has_reference_gradient(double p) {
    return p == 0 || (p > 0.002 && p < 1e7) || isinf(p);
}

static bool works_in_float64(const problem *c) {
    return c->in == MIDSPAN_FLOAT64 || c->out == MIDSPAN_FLOAT64;
}

/* At p = inf the ties are those of the rounded differences, as in PyTorch. */
static long double tie_size(const problem *c, long double step, long double distance) {
    const midspan_dtype type = works_in_float64(c) ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32;
    return isinf(round_to_type(distance, type)) ? fabsl(step) : round_to_type(fabsl(step), type);
}

static long double slope(const problem *c, long double step, long double distance) {
    if (c->p == 0)
        return 0;
    if (c->p == 1)
        return isnan(step) || step == 0 ? step : copysignl(1, step);
    if (isnan(distance) || distance == 0)
        return distance;
    if (step == 0 || isnan(step))
        return 0;
    if (c->options.squared)
        return 2 * step;
    if (isinf(c->p))
        return copysignl(tie_size(c, step, distance) == tie_size(c, distance, distance), step);
    return copysignl(
        c->p == 2 ? step / distance : expl((c->p - 1.0L) * logl(fabsl(step) / distance)), step);
}

static long double term_of(const problem *c, double grad, long double step, long double distance) {
    if (c->p == 0 || distance == 0)
        return 0;
    if (isfinite(grad) || (isnan(distance) && c->p != 1))
        return grad * slope(c, step, distance);
    const bool reached = isinf(c->p) ? slope(c, step, distance) != 0 : step != 0;
    return reached ? grad * step : 0;
}

/* Of the pairs i < j with i below `end` and j from `begin` on, in order. */
static expectation *expect_pairs(const problem *c, int64_t end, int64_t begin, const double *grad) {
    expectation *wanted = calloc((size_t)(c->rows * c->columns), sizeof *wanted);
    if (!wanted)
        abort();
    for (int64_t i = 0, pair = 0; i < end; i++)
        for (int64_t j = i + 1; j < c->rows; grad += j++ >= begin, pair++)
            for (int64_t a = i * c->columns, b = j * c->columns;
                 j >= begin && a < (i + 1) * c->columns; a++, b++) {
                const long double step = (long double)c->values[a] - c->values[b];
                const long double term = term_of(c, *grad, step, c->exact[pair]);
                wanted[a] = (expectation){wanted[a].sum + term, wanted[a].scale + fabsl(term)};
                wanted[b] = (expectation){wanted[b].sum - term, wanted[b].scale + fabsl(term)};
            }
    return wanted;
}

expectation *expect_gradient(const problem *c, const double *grad) {
    return expect_pairs(c, c->rows, 0, grad);
}

expectation *expect_cdist_gradient(const problem *c, int64_t split, const double *grad) {
    return expect_pairs(c, split, split, grad);
}

bool is_right_gradient(const problem *c, double got, expectation wanted) {
    if (isnan(wanted.sum))
        return isnan(got);
    const midspan_dtype sums = works_in_float64(c) ? MIDSPAN_FLOAT64 : MIDSPAN_FLOAT32;
    /* Nothing is promised once the terms can overflow on their way to the sum. */
    if (!isfinite(got) && isinf(round_to_type(wanted.scale * 1.001L, sums)))
        return true;
    const bool narrow = c->in != MIDSPAN_FLOAT64 || c->out != MIDSPAN_FLOAT64;
    const long double error =
        wanted.scale * (narrow ? 2e-5L : 1e-12L * fmax(c->p < 1e7 ? c->p : 1, 1)) +
        (long double)c->rows * (sums == MIDSPAN_FLOAT64 ? 0x1p-1062L : 0x1p-137L);
    if (isinf(wanted.sum))
        return got == wanted.sum;
    return got >= round_to_type(wanted.sum - error, c->out) &&
           got <= round_to_type(wanted.sum + error, c->out);
}

void draw_incoming(problem *c, char *to, int64_t count, int64_t stride) {
    const double scale =
        PICK(((double[]){1, 1, 1, 1e-30, 1e3, c->out == MIDSPAN_FLOAT16 ? 1 : 1e9}), &c->random);
    for (int64_t at = count - 1; at >= 0; at--)
        encode(to + at * stride, c->out, false,
               (double)round_to_type((2 * random_unit(&c->random) - 1) * scale, c->out));
    /* Few enough to leave most rows finite. */
    for (int64_t left = random_below(&c->random, 3) ? 0 : 1 + c->rows / 6; left > 0; left--)
        encode(to + random_below(&c->random, count) * stride, c->out, false,
               PICK(((double[]){NAN, INFINITY, -INFINITY}), &c->random));
}

/* Puts the type's lowest value, which rasters use for "no data", in about one cell of each row. */
static void mark_missing(problem *c) {
    static const double lowest[] = {[MIDSPAN_FLOAT16] = -65504,
                                    [MIDSPAN_BFLOAT16] = -0x1.FEp127,
                                    [MIDSPAN_FLOAT32] = -FLT_MAX,
                                    [MIDSPAN_FLOAT64] = -DBL_MAX};
    for (int64_t left = c->rows; left > 0; left--)
        c->values[random_below(&c->random, c->rows * c->columns)] = lowest[c->in];
    find_exact_distances(c);
}

int sweep_gradients(const char *name, bool quick, void (*check)(problem *c)) {
    const int64_t cases = quick ? QUICK_CASES / 3 : 2 * QUICK_CASES;
    int64_t checked = 0;
    for (int64_t number = 0; number < cases; number++) {
        problem c = make_problem(number);
        /* Extended precision is slow, and far slower on infinities. */
        const bool hard = c.kind == WILD || c.kind == SPECIAL || c.kind == ANY_SCALE;
        const bool affordable = c.pairs * c.columns < (hard ? 30000 : quick ? 200000 : 2000000);
        if (affordable && has_reference_gradient(c.p)) {
            if (number % 5 == 0 && c.pairs * c.columns < 200000)
                mark_missing(&c);
            check(&c);
            checked++;
        }
        free_problem(&c);
    }
    (void)printf("%s: %" PRId64 " cases right on each instruction set up to %s\n", name, checked,
                 midspan_isa());
    return 0;
}
