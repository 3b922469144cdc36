/* Vector log2 and exp2, the two halves of a power.
 *
 * The exponent travels apart from the mantissa's logarithm, which would otherwise lose a bit for
 * each doubling of the exponent. The polynomials are Chebyshev fits. */
#ifndef MS_SIMD_POWER_H
#define MS_SIMD_POWER_H

#include "simd/real.h"

#if MS_REAL_BITS == 32
/* log2(m) / s in s^2, where s = (m - 1) / (m + 1); the fit is off by 6e-8 in log2(m). */
static const real LOG2_SERIES[] = {0.5957787817F, 0.9615885240F, 2.885390423F};
/* (2^r - 1) / r on [-1/2, 1/2]; the fit is off by 2.3e-7 of 2^r. */
static const real EXP2_SERIES[] = {0.001338149403F, 0.009666562082F, 0.05550380774F, 0.2402234661F,
                                   0.6931471806F};
#else
/* As above; both fits are good to 1e-17. */
static const real LOG2_SERIES[] = {0.21368163909696675, 0.2209109142370262,  0.2623344335728468,
                                   0.3205985334227465,  0.41219858585486296, 0.5770780163454586,
                                   0.9617966939259899,  2.8853900817779268};
static const real EXP2_SERIES[] = {
    4.4549983631048684e-10, 7.072656799362923e-09,  1.0178062256646543e-07, 1.3215442232969344e-06,
    1.5252733830147138e-05, 0.00015403530442319546, 0.001333355814641675,   0.009618129107606541,
    0.0555041086648216,     0.240226506959101,      0.6931471805599453};
#endif

/* Adding this rounds a number to a whole one, which then stands in the low bits. */
static const real ROUNDER = (real)((real_bits)3 << (REAL_FRACTION - 1));

MS_INLINE vreal vr_polynomial(vreal x, const real *coefficients, int count) {
    vreal sum = vr_splat(coefficients[0]);
    MS_UNROLL
    for (int i = 1; i < count; i++)
        sum = vr_fma(sum, x, vr_splat(coefficients[i]));
    return sum;
}

/* A base-2 logarithm: a whole number plus a rest of at most about 1/2 in size. */
typedef struct vlog {
    vreal whole;
    vreal rest;
} vlog;

/* For normal x > 0. Zero and subnormals come out near the smallest normal number's. */
MS_INLINE vlog vr_log2_normal(vreal x) {
    const vbits root_half = (vbits)vr_splat((real)M_SQRT1_2);
    const vbits shifted = (vbits)x + ((vbits)vr_splat(1) - root_half);
    const vreal mantissa = (vreal)((shifted & (((real_bits)1 << REAL_FRACTION) - 1)) + root_half);
    const vreal s = (mantissa - 1) / (mantissa + 1);
    const vreal exponent = (vreal)((shifted >> REAL_FRACTION) | (vbits)vr_splat(ROUNDER));
    return (vlog){exponent - (ROUNDER + REAL_BIAS),
                  s * vr_polynomial(s * s, LOG2_SERIES, sizeof LOG2_SERIES / sizeof(real))};
}

/* For any finite x > 0. */
MS_INLINE vlog vr_log2(vreal x) {
    const vmask subnormal = x < REAL_MIN;
    vlog log = vr_log2_normal(x * vr_select(subnormal, vr_splat(0x1p64F), vr_splat(1)));
    log.whole -= vr_keep(subnormal, vr_splat(64));
    return log;
}

MS_INLINE vreal vr_round(vreal x) {
    return (x + ROUNDER) - ROUNDER;
}

/* 2^rest for a rest of at most about 1/2 in size; exactly 1 at 0. */
MS_INLINE vreal vr_exp2_rest(vreal rest) {
    return vr_fma(vr_polynomial(rest, EXP2_SERIES, sizeof EXP2_SERIES / sizeof(real)), rest,
                  vr_splat(1));
}

/* x * 2^whole, where x and the result are normal. */
MS_INLINE vreal vr_scale(vreal x, vreal whole) {
    return (vreal)((vbits)x + ((vbits)(whole + ROUNDER) << REAL_FRACTION));
}

/* 2^y, where that is normal. */
MS_INLINE vreal vr_exp2(vreal y) {
    const vreal rounded = y + ROUNDER;
    return (vreal)((vbits)vr_exp2_rest(y - (rounded - ROUNDER)) +
                   ((vbits)rounded << REAL_FRACTION));
}

#endif
