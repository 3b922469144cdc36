#include "base/extended.h"

#include <math.h>

#include "base/element.h"

/* Results are cut off here, far outside every type, so that sums of exponents fit an int. */
enum { FARTHEST_EXPONENT = 1 << 20 };

/* An unscaled sum of two doubles. */
typedef struct twofold {
    double high;
    double low;
} twofold;

static const twofold LN2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

MS_INLINE twofold exact_sum(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return (twofold){sum, (a - (sum - b_part)) + (b - b_part)};
}

MS_INLINE twofold add(twofold a, twofold b) {
    const twofold sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

MS_INLINE twofold multiply(twofold a, twofold b) {
    const double product = a.high * b.high;
    return exact_sum(product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

MS_INLINE twofold divide(twofold a, twofold b) {
    const double first = a.high / b.high;
    return exact_sum(first, add(a, multiply(b, (twofold){-first, 0})).high / b.high);
}

MS_INLINE twofold scaled(ms_extended a, int exponent) {
    return (twofold){ldexp(a.high, exponent), ldexp(a.low, exponent)};
}

static ms_extended normalised(twofold a, int exponent) {
    int shift;
    const double high = frexp(a.high, &shift);
    if (high == 0)
        return (ms_extended){high, 0, -2 * FARTHEST_EXPONENT};
    return (ms_extended){high, ldexp(a.low, -shift), exponent + shift};
}

ms_extended ms_extend(double value) {
    return isfinite(value) ? normalised((twofold){value, 0}, 0)
                           : (ms_extended){value, 0, FARTHEST_EXPONENT};
}

ms_extended ms_extended_add(ms_extended a, ms_extended b) {
    if (!isfinite(a.high + b.high))
        return ms_extend(a.high + b.high);
    const int top = a.exponent > b.exponent ? a.exponent : b.exponent;
    return normalised(add(scaled(a, a.exponent - top), scaled(b, b.exponent - top)), top);
}

ms_extended ms_extended_multiply(ms_extended a, ms_extended b) {
    if (!isfinite(a.high * b.high))
        return ms_extend(a.high * b.high);
    return normalised(multiply((twofold){a.high, a.low}, (twofold){b.high, b.low}),
                      a.exponent + b.exponent);
}

ms_extended ms_extended_divide(ms_extended a, ms_extended b) {
    if (!isfinite(a.high / b.high) || isinf(b.high))
        return ms_extend(a.high / b.high);
    return normalised(divide((twofold){a.high, a.low}, (twofold){b.high, b.low}),
                      a.exponent - b.exponent);
}

/* For |x| <= ln(2) / 2. Taylor's terms past the sixth are under 2^-22, so one double holds them. */
static twofold small_exp(twofold x) {
    enum { TERMS = 18, TWOFOLD_TERMS = 6 };
    twofold sum = {1, 0};
    for (int k = TERMS; k > TWOFOLD_TERMS; k--)
        sum.high = 1 + sum.high * x.high * (1.0 / k);
    double factor = 1;
    for (int k = TWOFOLD_TERMS; k > 0; k--) {
        factor *= k;
        sum = add((twofold){factor, 0}, multiply(sum, x));
    }
    return divide(sum, (twofold){factor, 0});
}

/* The library's logarithm, and one step of Newton's. */
static twofold log2_of(ms_extended a) {
    const int shift = a.high < M_SQRT1_2;
    const twofold near_1 = scaled(a, shift);
    const double guess = log(near_1.high);
    const twofold error = add(multiply(near_1, small_exp((twofold){-guess, 0})), (twofold){-1, 0});
    return add((twofold){a.exponent - shift, 0}, divide(add((twofold){guess, 0}, error), LN2));
}

ms_extended ms_extended_power(ms_extended base, ms_extended power) {
    /* Past 2^this, a power of any base but 1 is beyond FARTHEST_EXPONENT already. */
    enum { LARGEST_POWER = 200 };
    const twofold p = scaled(power, (int)ms_min(power.exponent, LARGEST_POWER));
    if (p.high == 0)
        return ms_extend(1);
    if (base.high == 0 || (p.high == 1 && p.low == 0))
        return base;
    if (p.high == 2 && p.low == 0)
        return ms_extended_multiply(base, base);
    if (p.high == 0.5 && p.low == 0) { /* so that an exact root stays exact */
        const twofold square = scaled(base, base.exponent & 1);
        const twofold root = {sqrt(square.high), 0};
        return normalised(add(root, divide(square, root)), (base.exponent & ~1) / 2 - 1);
    }
    const twofold log = multiply(log2_of(base), p);
    if (fabs(log.high) > FARTHEST_EXPONENT)
        return (ms_extended){0.5, 0, log.high < 0 ? -FARTHEST_EXPONENT : FARTHEST_EXPONENT};
    const double whole = round(log.high);
    return normalised(small_exp(multiply(add(log, (twofold){-whole, 0}), LN2)), (int)whole);
}

double ms_extended_round(ms_extended value, bool to_odd) {
    const double nearest = ldexp(value.high, value.exponent);
    if (!isfinite(nearest))
        return nearest;
    const double lost = value.high - ldexp(nearest, -value.exponent);
    const double toward = copysign(INFINITY, lost + value.low);
    if (to_odd)
        return lost + value.low == 0 || ms_double_bits(nearest) & 1 ? nearest
                                                                    : nextafter(nearest, toward);
    /* Among the subnormals, `high` alone can be a tie that `low` breaks. */
    const bool tie = lost * value.low > 0 && fabs(lost) == ldexp(0x1p-1074, -value.exponent - 1);
    return tie ? nextafter(nearest, toward) : nearest;
}
