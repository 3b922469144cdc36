#include "pdist/exact.h"

#include <math.h>

#include "base/element.h"
#include "runtime/pool.h"

/* A column takes up to a microsecond here, far more than tasks are sized for. */
static bool goes_on(const ms_points *x, int64_t column) {
    return column < x->columns &&
           (column % 1024 != 0 || !ms_cancelled((ms_cancel){ms_cancelled_here, NULL}));
}

static long double signed_difference(const ms_points *x, int64_t i, int64_t j, int64_t column) {
    return (long double)ms_load_real(ms_coordinate(x, i, column), x->dtype, x->swapped) -
           ms_load_real(ms_coordinate(x, j, column), x->dtype, x->swapped);
}

static long double difference(const ms_points *x, int64_t i, int64_t j, int64_t column) {
    return fabsl(signed_difference(x, i, j, column));
}

static long double power_of(long double base, double p) {
    if (p == 1 || (base == 0 && p > 0))
        return base;
    return p == 2 ? base * base : powl(base, p);
}

static long double largest_difference(const ms_points *x, int64_t i, int64_t j) {
    long double largest = 0;
    for (int64_t column = 0; goes_on(x, column); column++)
        largest = fmaxl(largest, difference(x, i, j, column));
    return largest;
}

static long double sum_of_powers(const ms_points *x, double p, int64_t i, int64_t j,
                                 long double unit) {
    long double sum = 0;
    long double lost = 0;
    for (int64_t column = 0; goes_on(x, column); column++) {
        const long double term = power_of(difference(x, i, j, column) / unit, p) + lost;
        const long double next = sum + term;
        lost = term - (next - sum);
        sum = next;
    }
    return sum;
}

static long double distance(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j) {
    const long double largest = largest_difference(x, i, j);
    if (isinf(norm->p))
        return largest;
    /* A power of two as the unit keeps exact sums exact, which decides ties in the rounding. */
    const long double unit = norm->p == 1 || norm->p == 2 ? ldexpl(1, ilogbl(largest)) : largest;
    const long double sum = sum_of_powers(x, norm->p, i, j, unit);
    if (norm->squared)
        return sum * unit * unit;
    return unit * (norm->p == 2 ? sqrtl(sum) : powl(sum, 1.0L / norm->p));
}

/* Rounding to odd first lets a second, coarser rounding come out as a single one would. */
static double round_to_odd(long double value) {
    const double nearest = (double)value;
    if (nearest == value || (ms_double_bits(nearest) & 1))
        return nearest;
    return nextafter(nearest, nearest < value ? INFINITY : 0);
}

double ms_exact_distance(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j) {
    const long double value = distance(x, norm, i, j);
    if (norm->out_dtype == MIDSPAN_FLOAT64)
        return (double)value;
    char narrowed[sizeof(double)];
    ms_store_real(narrowed, norm->out_dtype, round_to_odd(value));
    return ms_load_real(narrowed, norm->out_dtype, false);
}

void ms_add_exact_gradient(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j,
                           double weight, const ms_condensed *sums) {
    const double p = norm->p;
    const long double largest = largest_difference(x, i, j);
    /* The slope at the largest difference. */
    const long double steepest =
        norm->squared || isinf(p)
            ? 1
            : powl(sum_of_powers(x, p, i, j, largest), (1 - (long double)p) / p);
    for (int64_t column = 0; goes_on(x, column); column++) {
        const long double step = signed_difference(x, i, j, column);
        const long double size = fabsl(step);
        if (!(size > 0) || (isinf(p) && size != largest))
            continue;
        const long double slope = norm->squared ? 2 * size
                                  : isinf(p)    ? 1
                                                : steepest * power_of(size / largest, p - 1);
        char *sum = sums->data + column * sums->stride;
        ms_store_real(
            sum, sums->dtype,
            (double)(ms_load_real(sum, sums->dtype, false) + weight * copysignl(slope, step)));
    }
}
