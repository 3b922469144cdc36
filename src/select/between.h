/* Values between two elements. None overflows, and none falls as the fraction rises. */
#ifndef MS_SELECT_BETWEEN_H
#define MS_SELECT_BETWEEN_H

#include "base/element.h"

/* For the narrower types, rounding a sum to double first never changes the final rounding. */
MS_INLINE double ms_real_mean(double a, double b) {
    const double sum = a + b;
    return MS_UNLIKELY(isinf(sum)) ? a / 2 + b / 2 : sum / 2;
}

/* The sums of the high and the low halves are exact, so only the last addition rounds. */
MS_INLINE double ms_integer_mean(uint64_t a, uint64_t b, int size, bool is_unsigned) {
    const uint64_t sign = is_unsigned ? 0 : (uint64_t)1 << (8 * size - 1);
    a ^= sign;
    b ^= sign;
    if (size < 8)
        return (double)(int64_t)(a + b - 2 * sign) / 2;
    const int64_t high = (int64_t)((a >> 32) + (b >> 32) - (sign >> 31));
    const int64_t low = (int64_t)((a & UINT32_MAX) + (b & UINT32_MAX));
    return (double)high * 0x1p31 + (double)low / 2;
}

/* Works from the nearer end, so both ends are exact. The two halves meet at the mean. */
MS_INLINE double ms_from_nearer_end(double a, double b, double distance, double mean,
                                    double fraction) {
    const double rising = a + distance * fraction;
    const double falling = b - distance * (1 - fraction);
    const double low = rising < mean ? rising : mean;
    const double high = falling > mean ? falling : mean;
    return fraction < 0.5 ? low : fraction > 0.5 ? high : mean;
}

/* For a < b, and a fraction above 0. Between the two infinities it is NaN. */
MS_INLINE double ms_real_between(double a, double b, double fraction) {
    if (MS_LIKELY(!isinf(b - a)))
        return ms_from_nearer_end(a, b, b - a, ms_real_mean(a, b), fraction);
    if (isinf(a) || isinf(b))
        return a + b;
    return 2 * ms_from_nearer_end(a / 2, b / 2, b / 2 - a / 2, (a + b) / 4, fraction);
}

MS_INLINE double ms_integer_value(uint64_t bits, int size, bool is_unsigned) {
    const uint64_t sign = is_unsigned ? 0 : (uint64_t)1 << (8 * size - 1);
    return size == 8 && is_unsigned ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
}

MS_INLINE double ms_integer_between(uint64_t a, uint64_t b, int size, bool is_unsigned,
                                    double fraction) {
    const double low = ms_integer_value(a, size, is_unsigned);
    const double high = ms_integer_value(b, size, is_unsigned);
    return ms_from_nearer_end(low, high, size == 8 ? (double)(b - a) : high - low,
                              ms_integer_mean(a, b, size, is_unsigned), fraction);
}

/* Exact, then rounded to the nearest tick, with halves towards zero as in NumPy's mean. */
MS_INLINE int64_t ms_time_between(int64_t a, int64_t b, double fraction) {
    enum { DIGITS = 53 };
    if (a >= b || fraction < 0x1p-66)
        return a;
    int exponent;
    const uint64_t digits = (uint64_t)(frexp(fraction, &exponent) * 0x1p53);
    const int shift = DIGITS - exponent;
    const unsigned __int128 product = (unsigned __int128)((uint64_t)b - (uint64_t)a) * digits;
    const unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    const unsigned __int128 rest = product & (2 * half - 1);
    const int64_t floor = (int64_t)((uint64_t)a + (uint64_t)(product >> shift));
    return floor + (rest > half || (rest == half && floor < 0));
}

#endif
