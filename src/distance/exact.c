#include "distance/exact.h"

#include <float.h>

#include "base/element.h"
#include "base/extended.h"

/* A column takes up to a microsecond here, far more than tasks are sized for. */
static bool goes_on(const ms_operands *job, int64_t column) {
    return column < job->a->columns && (column % 1024 != 0 || !ms_cancelled(job->cancel));
}

static double value_at(const ms_points *x, int64_t row, int64_t column) {
    return ms_load_real(ms_coordinate(x, row, column), x->dtype, x->swapped);
}

static ms_extended difference(const ms_operands *job, int64_t i, int64_t j, int64_t column) {
    return ms_extended_add(ms_extend(value_at(job->a, i, column)),
                           ms_extend(-value_at(job->b, j, column)));
}

static ms_extended size_of(ms_extended a) {
    return a.high < 0 ? (ms_extended){-a.high, -a.low, a.exponent} : a;
}

static bool is_below(ms_extended a, ms_extended b) {
    if (a.exponent != b.exponent)
        return a.exponent < b.exponent && !isnan(b.high);
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static ms_extended largest_difference(const ms_operands *job, int64_t i, int64_t j) {
    ms_extended largest = ms_extend(0);
    for (int64_t column = 0; goes_on(job, column); column++) {
        const ms_extended size = size_of(difference(job, i, j, column));
        if (is_below(largest, size))
            largest = size;
    }
    return largest;
}

static ms_extended sum_of_powers(const ms_operands *job, ms_extended p, int64_t i, int64_t j,
                                 ms_extended unit) {
    ms_extended sum = ms_extend(0);
    for (int64_t column = 0; goes_on(job, column); column++) {
        const ms_extended ratio = ms_extended_divide(size_of(difference(job, i, j, column)), unit);
        sum = ms_extended_add(sum, ms_extended_power(ratio, p));
    }
    return sum;
}

/* Bray and Curtis's quotient of sums, or Canberra's sum of quotients. */
static ms_extended quotient(const ms_operands *job, int64_t i, int64_t j) {
    ms_extended total = ms_extend(0);
    ms_extended divisor = ms_extend(job->metric->divisor_term ? 0 : 1);
    for (int64_t column = 0; goes_on(job, column); column++) {
        const ms_extended a = ms_extend(value_at(job->a, i, column));
        const ms_extended b = ms_extend(value_at(job->b, j, column));
        ms_extended term = size_of(difference(job, i, j, column));
        if (job->metric->divisor_term)
            divisor = ms_extended_add(divisor, size_of(ms_extended_add(a, b)));
        else if (term.high != 0)
            term = ms_extended_divide(term, ms_extended_add(size_of(a), size_of(b)));
        total = ms_extended_add(total, term);
    }
    return ms_extended_divide(total, divisor);
}

static ms_extended distance(const ms_operands *job, int64_t i, int64_t j) {
    if (job->metric->kind != MIDSPAN_MINKOWSKI)
        return quotient(job, i, j);
    if (isinf(job->metric->p))
        return largest_difference(job, i, j);
    /* With no unit, exact sums stay exact, which decides ties in the rounding. */
    const ms_extended one = ms_extend(1);
    const ms_extended unit =
        job->metric->p == 1 || job->metric->p == 2 ? one : largest_difference(job, i, j);
    const ms_extended p = ms_extend(job->metric->p);
    const ms_extended sum = sum_of_powers(job, p, i, j, unit);
    return job->metric->squared
               ? sum
               : ms_extended_multiply(unit, ms_extended_power(sum, ms_extended_divide(one, p)));
}

static double narrowed(const ms_metric *metric, double value) {
    char bytes[sizeof(double)];
    ms_store_real(bytes, metric->out_dtype, value);
    return ms_load_real(bytes, metric->out_dtype, false);
}

/* Narrower types' low powers fit in float64, which decides all but the closest calls for a narrower
 * output, ten times sooner. NaN if it cannot. */
static double plain_distance(const ms_operands *job, int64_t i, int64_t j) {
    const ms_metric *metric = job->metric;
    const double largest_p = 6;
    if (metric->kind != MIDSPAN_MINKOWSKI || metric->p > largest_p ||
        metric->out_dtype == MIDSPAN_FLOAT64 || job->a->dtype == MIDSPAN_FLOAT64 ||
        job->b->dtype == MIDSPAN_FLOAT64)
        return NAN;
    double sum = 0;
    for (int64_t column = 0; goes_on(job, column); column++)
        sum += pow(fabs(value_at(job->a, i, column) - value_at(job->b, j, column)), metric->p);
    const double root = metric->squared ? sum : pow(sum, 1 / metric->p);
    /* The root's own exponent is rounded, which costs up to one rounding for each of its binades.
     */
    const double error =
        DBL_EPSILON * (((double)job->a->columns + 4) / fmin(metric->p, 1) + DBL_MAX_EXP);
    const double low = narrowed(metric, root * (1 - error));
    return error < 1 && low == narrowed(metric, root * (1 + error)) ? low : NAN;
}

double ms_exact_distance(const ms_operands *job, int64_t i, int64_t j) {
    const double plain = plain_distance(job, i, j);
    return !isnan(plain) ? plain
                         : narrowed(job->metric,
                                    ms_extended_round(distance(job, i, j),
                                                      job->metric->out_dtype != MIDSPAN_FLOAT64));
}

static void add_term(ms_vector sums, int64_t column, double term) {
    if (!sums.data)
        return;
    char *sum = sums.data + column * sums.stride;
    ms_store_real(sum, sums.dtype, ms_load_real(sum, sums.dtype, false) + term);
}

void ms_add_exact_gradient(const ms_operands *job, int64_t i, int64_t j, double weight,
                           ms_vector i_sums, ms_vector j_sums) {
    const bool ties = isinf(job->metric->p);
    const ms_extended p = ms_extend(ties ? 1 : job->metric->p);
    const ms_extended p_less_1 = ms_extended_add(p, ms_extend(-1));
    const ms_extended unit = job->metric->squared ? ms_extend(0.5) : largest_difference(job, i, j);
    /* The weight times the slope at a difference of one unit. */
    ms_extended factor = ms_extend(weight);
    if (!job->metric->squared && !ties)
        factor = ms_extended_divide(factor, ms_extended_power(sum_of_powers(job, p, i, j, unit),
                                                              ms_extended_divide(p_less_1, p)));
    for (int64_t column = 0; goes_on(job, column); column++) {
        const ms_extended step = difference(job, i, j, column);
        const ms_extended size = size_of(step);
        if (!(size.high > 0) ||
            (ties && (size.high != unit.high || size.exponent != unit.exponent)))
            continue;
        const ms_extended slope = ms_extended_power(ms_extended_divide(size, unit), p_less_1);
        const double term = ms_extended_round(ms_extended_multiply(factor, slope), false);
        add_term(i_sums, column, step.high < 0 ? -term : term);
        add_term(j_sums, column, step.high < 0 ? term : -term);
    }
}
