/* Numbers of about 100 bits with an exponent of their own, made of two doubles (Dekker, 1971).
 * `long double` would not do: on some systems it is no wider than double. */
#ifndef MS_BASE_EXTENDED_H
#define MS_BASE_EXTENDED_H

#include "base/common.h"

/* (high + low) * 2^exponent. `high` is 0, not finite, or in [1/2, 1) in size. */
typedef struct ms_extended {
    double high;
    double low;
    int exponent;
} ms_extended;

ms_extended ms_extend(double value);
ms_extended ms_extended_add(ms_extended a, ms_extended b);
ms_extended ms_extended_multiply(ms_extended a, ms_extended b);
ms_extended ms_extended_divide(ms_extended a, ms_extended b);

/* For a finite base of 0 or more. Good to about 2^-70 times the power, if that is above 1. */
ms_extended ms_extended_power(ms_extended base, ms_extended power);

/* The nearest double. With `to_odd`, an inexact result is odd instead, which lets a second, coarser
 * rounding come out as a single one would. */
double ms_extended_round(ms_extended value, bool to_odd);

#endif
