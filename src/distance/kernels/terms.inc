/* What one column adds to a total. `term` is a constant wherever these are inlined. */
#pragma once

#include "distance/metric.h"
#include "simd/real.h"

MS_INLINE vreal add_whole_power(vreal total, vreal d, int p) {
    const vreal square = d * d;
    switch (p) {
    case 1:
        return total + vr_abs(d);
    case 2:
        return vr_fma(d, d, total);
    case 3:
        return vr_fma(square, vr_abs(d), total);
    case 4:
        return vr_fma(square, square, total);
    case 5:
        return vr_fma(square * square, vr_abs(d), total);
    case 6:
        return vr_fma(square * square, square, total);
    case 7:
        return vr_fma(square * square, square * vr_abs(d), total);
    default:
        return vr_fma(square * square, square * square, total);
    }
}

/* Halving is exact for values large enough to overflow their sum. */
MS_INLINE vreal share_of(vreal a, vreal b) {
    const vreal scale =
        vr_select(vr_abs(a) + vr_abs(b) > REAL_MAX, vr_splat((real)0.5), vr_splat(1));
    const vreal sum = vr_abs(a * scale) + vr_abs(b * scale);
    return vr_keep(sum != 0, vr_abs(a * scale - b * scale) / sum);
}

/* For the terms that are summed as floats. */
MS_INLINE vreal add_term(ms_term term, vreal total, vreal a, vreal b) {
    const vreal d = a - b;
    switch (term) {
    case MS_TERM_UNEQUAL_NAN:
        return total + vr_select(vr_abs(d) > 0, vr_splat(1), d);
    case MS_TERM_MAX:
        return vr_max_abs(total, d);
    case MS_TERM_MAX_NAN:
        return vr_from_bits((vmask)vr_max_nan(vr_abs(d), total));
    case MS_TERM_SQRT:
        return total + vr_sqrt(vr_abs(d));
    case MS_TERM_SHARE:
        return total + share_of(a, b);
    case MS_TERM_TAME_SHARE: /* the maximum turns 0 / 0 into 0 */
        return total + vr_max(vr_abs(d) / (vr_abs(a) + vr_abs(b)), vr_splat(0));
    case MS_TERM_SUM:
        return total + vr_abs(a + b);
    case MS_TERM_PRODUCT:
        return vr_fma(a, b, total);
    default:
        return add_whole_power(total, d, ms_whole_power(term));
    }
}

/* A total while its terms come in, of which a term uses one member. GCC would copy registers on
 * every turn of a loop that carried integers as floats. */
typedef struct running_total {
    vreal sum;
    vtally tally;
    vbits bits;
} running_total;

/* For the n-th total of a tile. Terms with no multiply would leave half the units idle. AVX-512's
 * maximum is one operation, on the adders, so there every subtraction moves. */
MS_INLINE void add_tile_term(ms_term term, int n, running_total *total, vreal a, vreal b) {
    const bool always = term == MS_TERM_MAX && MS_VECTOR_BYTES == 64;
    if (term == MS_TERM_UNEQUAL)
        total->tally = vr_tally_unequal(total->tally, a, b);
    else if (term == MS_TERM_UNEQUAL_BITS)
        total->tally = vr_tally_same_bits(total->tally, a, b);
    else if (term == MS_TERM_BITS)
        total->bits += vr_byte_counts((vbits)a ^ (vbits)b);
    else if (term == MS_TERM_LARGER)
        total->bits += (vbits)vr_max_nan(a, b);
    else if (always || ((term == MS_TERM_MAX || term == MS_TERM_POWER_1) && n % 2))
        total->sum = add_term(term, total->sum, vr_sub_aside(a, b), (vreal){0});
    else
        total->sum = add_term(term, total->sum, a, b);
}

MS_INLINE vreal sum_of_bytes(vbits bytes) {
    const real_bits even_bytes = ~(real_bits)0 / 0xFFFF * 0xFF;
    vbits sum = (bytes & even_bytes) + (bytes >> 8 & even_bytes);
    MS_UNROLL
    for (int shift = 16; shift < MS_REAL_BITS; shift *= 2)
        sum += sum >> shift;
    return vr_from_count(sum & 0xFFFF);
}

/* The value of a total of `count` terms, unless they are in fixed point. */
MS_INLINE vreal settle(ms_term term, const running_total *total, int64_t count) {
    if (term == MS_TERM_BITS)
        return sum_of_bytes(total->bits);
    if (term == MS_TERM_UNEQUAL)
        return vr_from_tally(total->tally);
    if (term == MS_TERM_UNEQUAL_BITS)
        return (real)count - vr_from_tally(total->tally);
    return total->sum;
}

MS_INLINE vreal merge(ms_term term, vreal a, vreal b) {
    if (ms_term_is_max(term))
        return term == MS_TERM_MAX ? vr_max(a, b) : vr_max_nan(a, b);
    return a + b;
}

/* Moves `recent` into `total` and leaves the rounding error in its place (Kahan). */
MS_INLINE void fold(vreal *total, vreal *recent) {
    const vreal sum = *total + *recent;
    *recent = vr_keep(vr_is_finite(sum), *recent - (sum - *total));
    *total = sum;
}

/* For switches that hand an inline kernel its term as a constant, so that each gets its own loop.
 */
// clang-format off
#define FOR_EACH_PLAIN_TERM(CASE) \
    CASE(MS_TERM_UNEQUAL) CASE(MS_TERM_UNEQUAL_NAN) CASE(MS_TERM_UNEQUAL_BITS) \
    CASE(MS_TERM_MAX) CASE(MS_TERM_MAX_NAN) CASE(MS_TERM_SQRT) \
    CASE(MS_TERM_SHARE) CASE(MS_TERM_TAME_SHARE) \
    CASE(MS_TERM_POWER_1) CASE(MS_TERM_POWER_2) CASE(MS_TERM_POWER_3) CASE(MS_TERM_POWER_4) \
    CASE(MS_TERM_POWER_5) CASE(MS_TERM_POWER_6) CASE(MS_TERM_POWER_7) CASE(MS_TERM_POWER_8)
// clang-format on
