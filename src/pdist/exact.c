#include "pdist/exact.h"

#include "base/element.h"
#include "base/extended.h"
#include "runtime/pool.h"

/* A column takes up to a microsecond here, far more than tasks are sized for. */
static bool goes_on(const ms_points *x, int64_t column) {
    return column < x->columns &&
           (column % 1024 != 0 || !ms_cancelled((ms_cancel){ms_cancelled_here, NULL}));
}

static ms_extended difference(const ms_points *x, int64_t i, int64_t j, int64_t column) {
    return ms_extended_add(
        ms_extend(ms_load_real(ms_coordinate(x, i, column), x->dtype, x->swapped)),
        ms_extend(-ms_load_real(ms_coordinate(x, j, column), x->dtype, x->swapped)));
}

static ms_extended size_of(ms_extended a) {
    return a.high < 0 ? (ms_extended){-a.high, -a.low, a.exponent} : a;
}

static bool is_below(ms_extended a, ms_extended b) {
    if (a.exponent != b.exponent)
        return a.exponent < b.exponent && !isnan(b.high);
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static ms_extended largest_difference(const ms_points *x, int64_t i, int64_t j) {
    ms_extended largest = ms_extend(0);
    for (int64_t column = 0; goes_on(x, column); column++) {
        const ms_extended size = size_of(difference(x, i, j, column));
        if (is_below(largest, size))
            largest = size;
    }
    return largest;
}

static ms_extended sum_of_powers(const ms_points *x, ms_extended p, int64_t i, int64_t j,
                                 ms_extended unit) {
    ms_extended sum = ms_extend(0);
    for (int64_t column = 0; goes_on(x, column); column++) {
        const ms_extended ratio = ms_extended_divide(size_of(difference(x, i, j, column)), unit);
        sum = ms_extended_add(sum, ms_extended_power(ratio, p));
    }
    return sum;
}

static ms_extended distance(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j) {
    if (isinf(norm->p))
        return largest_difference(x, i, j);
    /* With no unit, exact sums stay exact, which decides ties in the rounding. */
    const ms_extended one = ms_extend(1);
    const ms_extended unit = norm->p == 1 || norm->p == 2 ? one : largest_difference(x, i, j);
    const ms_extended p = ms_extend(norm->p);
    const ms_extended sum = sum_of_powers(x, p, i, j, unit);
    return norm->squared
               ? sum
               : ms_extended_multiply(unit, ms_extended_power(sum, ms_extended_divide(one, p)));
}

double ms_exact_distance(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j) {
    char narrowed[sizeof(double)];
    ms_store_real(narrowed, norm->out_dtype,
                  ms_extended_round(distance(x, norm, i, j), norm->out_dtype != MIDSPAN_FLOAT64));
    return ms_load_real(narrowed, norm->out_dtype, false);
}

void ms_add_exact_gradient(const ms_points *x, const ms_norm *norm, int64_t i, int64_t j,
                           double weight, const ms_condensed *sums) {
    const bool ties = isinf(norm->p);
    const ms_extended p = ms_extend(ties ? 1 : norm->p);
    const ms_extended p_less_1 = ms_extended_add(p, ms_extend(-1));
    const ms_extended unit = norm->squared ? ms_extend(0.5) : largest_difference(x, i, j);
    /* The weight times the slope at a difference of one unit. */
    ms_extended factor = ms_extend(weight);
    if (!norm->squared && !ties)
        factor = ms_extended_divide(factor, ms_extended_power(sum_of_powers(x, p, i, j, unit),
                                                              ms_extended_divide(p_less_1, p)));
    for (int64_t column = 0; goes_on(x, column); column++) {
        const ms_extended step = difference(x, i, j, column);
        const ms_extended size = size_of(step);
        if (!(size.high > 0) ||
            (ties && (size.high != unit.high || size.exponent != unit.exponent)))
            continue;
        const ms_extended slope = ms_extended_power(ms_extended_divide(size, unit), p_less_1);
        const double term = ms_extended_round(ms_extended_multiply(factor, slope), false);
        char *sum = sums->data + column * sums->stride;
        ms_store_real(sum, sums->dtype,
                      ms_load_real(sum, sums->dtype, false) + (step.high < 0 ? -term : term));
    }
}
