/* Sums of (d / largest d)^p for a general p, which cannot overflow or vanish. */
#pragma once

#include "distance/kernels/roots.inc"

/* Beside the largest term, which is 1, a term of 2 to this power is nothing. */
static const real LOG_OF_NOTHING = 2 - REAL_BIAS;

typedef struct power_scale {
    vreal p;
    vlog log_largest;
    bool subnormals_weigh; /* in some lane, so that zeros and subnormals need true logarithms */
} power_scale;

MS_INLINE power_scale power_scale_for(const ms_metric *metric, vreal largest) {
    const vreal p = vr_splat((real)metric->exponent);
    const vlog log = vr_log2(vr_select(needs_scaling(largest), largest, vr_splat(1)));
    return (power_scale){
        p, log, vr_lanes_set((LOG_OF_NOTHING - log.whole) * p > (real)metric->log_negligible) != 0};
}

/* Exactly 0 for the largest difference, so that a huge p cannot lose that term. */
MS_INLINE vreal log_of_power(vlog log, const power_scale *scale) {
    return ((log.whole - scale->log_largest.whole) + (log.rest - scale->log_largest.rest)) *
           scale->p;
}

/* Sums the terms of `count` differences, which it overwrites. The two halves of a power have a loop
 * each: together they run out of registers, and their chain is too long to overlap with the next.
 */
static MS_NOINLINE vreal sum_powers(vreal *restrict values, int64_t count,
                                    const power_scale *restrict scale) {
    const vreal nothing = vr_splat(LOG_OF_NOTHING);
    if (scale->subnormals_weigh)
        for (int64_t k = 0; k < count; k++)
            values[k] = vr_select(values[k] == 0, nothing, log_of_power(vr_log2(values[k]), scale));
    else
        for (int64_t k = 0; k < count; k++)
            values[k] = log_of_power(vr_log2_normal(values[k]), scale);
    vreal total = {0};
    for (int64_t k = 0; k < count; k++)
        total += vr_exp2(vr_min(vr_max(values[k], nothing), vr_splat(0)));
    return total;
}
