/* From a pair's total to its distance, and whether that can be trusted. */
#pragma once

#include "distance/kernels/chain.inc"

/* log2(total) / p, for a normal total. The whole part times the first 12 bits of 1 / p is exact. */
MS_INLINE vlog log_of_root(vreal total, double inverse_p) {
    const double head = ms_double_from_bits(ms_double_bits(inverse_p) >> 41 << 41);
    const vlog log = vr_log2_normal(total);
    const vreal exact = log.whole * (real)head;
    const vreal small =
        vr_fma(log.whole, vr_splat((real)(inverse_p - head)), log.rest * (real)inverse_p);
    const vreal whole = vr_round(exact + small);
    return (vlog){whole, (exact - whole) + small};
}

static MS_NOINLINE vreal higher_root(vreal total, double inverse_p) {
    const vlog log = log_of_root(total, inverse_p);
    return vr_select(total > 0, vr_scale(vr_exp2_rest(log.rest), log.whole), total);
}

/* Such a total is never out of range. */
MS_INLINE bool is_count(ms_term term) {
    return term == MS_TERM_UNEQUAL || term == MS_TERM_UNEQUAL_BITS || term == MS_TERM_BITS;
}

MS_INLINE vreal plain_root(ms_term term, bool squared, real divisor, vreal total) {
    if (is_count(term))
        return divisor != 0 ? total / divisor : total;
    if (term == MS_TERM_POWER_2 || term == MS_TERM_PRODUCT)
        return squared ? total : vr_sqrt(total);
    if (term == MS_TERM_SQRT)
        return total * total;
    return ms_whole_power(term) > 2 ? higher_root(total, 1.0 / ms_whole_power(term)) : total;
}

/* For a metric whose term is no constant. */
MS_INLINE vreal root_of(const ms_metric *metric, vreal total) {
    return metric->term == MS_TERM_CHAIN
               ? higher_root(total, metric->root)
               : plain_root(metric->term, metric->squared, (real)metric->divisor, total);
}

typedef struct safe_range {
    vreal low;
    vreal high;
} safe_range;

MS_INLINE safe_range safe_range_of(const ms_metric *metric) {
    return (safe_range){vr_splat((real)metric->safe_low), vr_splat((real)metric->safe_high)};
}

/* A NaN total is final: only a NaN difference makes one. */
MS_INLINE vmask is_unsafe(safe_range range, vreal total) {
    return (total < range.low) | (total > range.high);
}

/* A sum of 0 or NaN decides the quotient by itself. */
MS_INLINE vreal quotient_of(const ms_metric *metric, vreal total, vreal divisor, vmask *unsafe) {
    const vreal quotient = total / divisor;
    *unsafe = (total > 0) & (divisor > 0) &
              (is_unsafe(safe_range_of(metric), quotient) | ~vr_is_finite(vr_max(total, divisor)));
    return quotient;
}

/* A largest difference of 0, infinity or NaN is the distance itself. */
MS_INLINE vmask needs_scaling(vreal largest) {
    return (largest > 0) & (largest <= REAL_MAX);
}

/* x * 2^log for log >= 0, rounded once, however small x and however large the factor. */
MS_INLINE vreal scale_up(vreal x, vlog log) {
    /* A last factor of at least 1 keeps the steps before it from overflowing early. */
    const vreal borrowed = vr_keep(log.whole > 0, vr_splat(1));
    vreal left = log.whole - borrowed;
    MS_UNROLL
    for (int i = 0; i < 3; i++) {
        const vreal step = vr_min(left, vr_splat(REAL_BIAS));
        x *= vr_scale(vr_splat(1), step);
        left -= step;
    }
    return x * (vr_exp2_rest(log.rest) * (borrowed + 1));
}

/* As a share of a distance, or in its log2, this is above the error of any total. */
static const real EDGE_MARGIN = MS_REAL_BITS == 32 ? 0x1p-15F : 0x1p-36F;

/* Whether a distance lies too near 2^edge to tell on which side. */
MS_INLINE vmask is_near(vlog log, double edge) {
    const double whole = (edge + 0x1.8p52) - 0x1.8p52;
    return vr_abs((log.whole - (real)whole) + (log.rest - (real)(edge - whole))) < EDGE_MARGIN;
}

/* Only infinity has to be proved. One cell at the type's lowest value gives its largest. */
MS_INLINE vmask may_be_infinite(const ms_metric *metric, vreal distance) {
    return distance > (metric->out_dtype == REAL_DTYPE ? REAL_MAX : 0);
}

/* The distance from a total in the metric's high or low unit. `undecided` is as below. */
MS_INLINE vreal root_in_unit(const ms_metric *metric, vreal unit, vreal total, vmask *undecided) {
    const real edge = (real)metric->high_edge;
    const vreal root = metric->term == MS_TERM_POWER_2 && !metric->squared ? vr_sqrt(total) : total;
    const vreal distance = root * unit * (metric->squared ? unit : vr_splat(1));
    *undecided = (vr_abs(root - edge) < edge * EDGE_MARGIN) & may_be_infinite(metric, distance);
    return distance;
}

/* The distance from a scaled total; at p = inf the total is ignored. `undecided` marks the lanes
 * that need extended precision: too near where the output rounds to 0 or infinity, or a tiny p. */
MS_INLINE vreal scaled_root(const ms_metric *metric, vreal largest, vreal total, vmask *undecided) {
    vreal distance = largest;
    vlog log = vr_log2(largest);
    if (metric->scaled_term == MS_TERM_SCALED_CHAIN)
        total = over_largest_term(&metric->chain, largest, total);
    if (metric->scaled_term) {
        const vlog log_root = log_of_root(total, metric->root);
        distance = metric->squared ? largest * total * largest : scale_up(largest, log_root);
        log = (vlog){log.whole + log_root.whole, log.rest + log_root.rest};
    }
    if (metric->squared)
        log = (vlog){log.whole + log.whole, log.rest + log.rest};
    *undecided = (is_near(log, metric->log_infinity) & may_be_infinite(metric, distance)) |
                 is_near(log, metric->log_zero);
    if (metric->beyond_float64)
        *undecided |= (log.whole + log.rest < (real)(metric->log_infinity + 1)) & (total != 1);
    const vmask scaled = needs_scaling(largest);
    *undecided &= scaled;
    return vr_select(scaled, distance, largest);
}
