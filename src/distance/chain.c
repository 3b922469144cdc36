#include "distance/chain.h"

#include <float.h>
#include <math.h>

/* Above this, one difference in a thousand of normal data has a subnormal power in float32. */
static const double LARGEST_UNCLAMPED_P = 12;
/* Keeps a power normal through the roundings of its chain. */
enum { SPARE_BINADES = 5 };

/* Interpolates m^power at Chebyshev's points in [1, 2], by divided differences, as a polynomial in
 * m - origin. The highest coefficient is first; it is kept from 0, so that it can be a divisor. */
static void fit_mantissa(double *sums, int terms, double origin, double power) {
    const double least_highest = 0x1p-18; /* moves the fit by under a rounding */
    double points[MS_FIT_TERMS];
    for (int i = 0; i < terms; i++) {
        points[i] = cos(M_PI * (i + 0.5) / terms) / 2 + (1.5 - origin);
        sums[i] = pow(points[i] + origin, power);
    }
    for (int order = 1; order < terms; order++)
        for (int i = 0; i < terms - order; i++)
            sums[i] = (sums[i] - sums[i + 1]) / (points[i] - points[i + order]);
    sums[0] = copysign(fmax(fabs(sums[0]), least_highest), sums[0]);
    for (int point = 1; point < terms; point++)
        for (int i = point; i > 0; i--)
            sums[i] -= points[point] * sums[i - 1];
}

/* Returns the step of the next table. */
static double fill_table(float *table, int entries, double first, double step) {
    double power = 1;
    for (int entry = 0; entry < entries; entry++) {
        table[entry] = (float)(first * power);
        power *= step;
    }
    return power;
}

/* The highest table takes the exponent's bias. Its upper half would be for a set sign bit. */
static void fill_tables(float tables[MS_FIT_TABLES][8], double fraction) {
    const double step = fill_table(tables[1], 8, 1, fill_table(tables[0], 8, 1, exp2(fraction)));
    fill_table(tables[2], 4, exp2((1 - FLT_MAX_EXP) * fraction), step);
}

/* Zero shares the lowest entries. Those must not be subnormal, which would be slow. */
void ms_set_short_fit(ms_short_fit *fit, double p) {
    enum { LOG_LOWEST = MS_LOG_MOST_MODERATE - MS_FIT_BINADES };
    double series[MS_SHORT_FIT_TERMS];
    fit_mantissa(series, MS_SHORT_FIT_TERMS, 0, p);
    for (int i = 0; i < MS_SHORT_FIT_TERMS; i++)
        fit->series[i] = (float)(series[i] / (i % 2 ? -series[0] : series[0]));
    const double highest = MS_SHORT_FIT_TERMS % 2 ? series[0] : -series[0];
    const double step = fill_table(fit->tables[0], 8, highest, exp2(p));
    double power = exp2(LOG_LOWEST * p);
    fill_table(fit->tables[1], 8, power, step);
    for (int entry = 0; power * fabs(highest) < FLT_MIN; entry++) {
        fit->tables[1][entry] = 0;
        power *= step;
    }
    /* A term may be off by `power`, and a difference by 2^(LOG_LOWEST + 1). */
    fit->least = fmax(ldexp(power, FLT_MANT_DIG), exp2((LOG_LOWEST + 1 + FLT_MANT_DIG) * p));
}

void ms_set_chain(ms_chain *chain, double p, bool wide) {
    const int whole = (int)p;
    const double fraction = p - whole;
    chain->last = fraction == 0.5 ? MS_FACTOR_ROOT
                  : fraction != 0 ? MS_FACTOR_FITTED
                  : whole % 2     ? MS_FACTOR_SIZE
                                  : MS_FACTOR_SAME;
    chain->whole = fraction != 0 ? whole : whole % 2 ? whole - 1 : whole / 2;
    chain->least =
        ldexp(1, (int)(((wide ? DBL_MIN_EXP : FLT_MIN_EXP) + SPARE_BINADES) / (p > 1 ? p : 1)));
    chain->clamps = p > LARGEST_UNCLAMPED_P;
    if (chain->last == MS_FACTOR_FITTED) {
        MS_ASSERT(!wide);
        double series[MS_FIT_TERMS];
        fit_mantissa(series, MS_FIT_TERMS, 1.5, fraction);
        for (int i = 0; i < MS_FIT_TERMS; i++)
            chain->series[i] = (float)series[i];
        fill_tables(chain->tables, fraction);
    }
}
