#include "distance/chain.h"

#include <float.h>
#include <math.h>

/* Above this, one difference in a thousand of normal data has a subnormal power in float32. */
static const double LARGEST_UNCLAMPED_P = 12;
/* Keeps a power normal through the roundings of its chain. */
enum { SPARE_BINADES = 5 };

/* Interpolates at Chebyshev's points, by divided differences. The highest coefficient is first. */
static void fit_mantissa(float series[MS_FIT_TERMS], double fraction) {
    double points[MS_FIT_TERMS];
    double sums[MS_FIT_TERMS];
    for (int i = 0; i < MS_FIT_TERMS; i++) {
        points[i] = cos(M_PI * (i + 0.5) / MS_FIT_TERMS) / 2;
        sums[i] = pow(points[i] + 1.5, fraction);
    }
    for (int order = 1; order < MS_FIT_TERMS; order++)
        for (int i = MS_FIT_TERMS - 1; i >= order; i--)
            sums[i] = (sums[i] - sums[i - 1]) / (points[i] - points[i - order]);
    for (int point = MS_FIT_TERMS - 2; point >= 0; point--)
        for (int i = point; i < MS_FIT_TERMS - 1; i++)
            sums[i] -= points[point] * sums[i + 1];
    for (int i = 0; i < MS_FIT_TERMS; i++)
        series[MS_FIT_TERMS - 1 - i] = (float)sums[i];
}

/* The highest table takes the exponent's bias. Its upper half would be for a set sign bit. */
static void fill_tables(float tables[MS_FIT_TABLES][8], double fraction) {
    double step = exp2(fraction);
    for (int table = 0; table < MS_FIT_TABLES; table++) {
        const bool highest = table == MS_FIT_TABLES - 1;
        double value = highest ? exp2((1 - FLT_MAX_EXP) * fraction) : 1;
        for (int entry = 0; entry < (highest ? 4 : 8); entry++) {
            tables[table][entry] = (float)value;
            value *= step;
        }
        step = value;
    }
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
        fit_mantissa(chain->series, fraction);
        fill_tables(chain->tables, fraction);
    }
}
