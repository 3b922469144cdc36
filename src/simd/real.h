/* Floating-point vectors of one precision. Define MS_REAL_BITS as 32 or 64 first.
 *
 * Each instruction set's header supplies:
 *   vr_splat(x)        x in every lane
 *   vr_fma(a, b, c)    a * b + c, fused if the hardware can
 *   vr_sub_aside(a, b) a - b, off the adders if the multipliers are separate units
 *   vr_sqrt(a)
 *   vr_min, vr_max     the second operand where the first is a quiet NaN
 *   vr_max_nan         for operands with a clear sign bit; NaN if either is
 *   vr_from_bits(m)    the same bits as a vreal, for integers carried round a loop in one
 *   vr_byte_counts(b)  the number of set bits in each byte
 *   vr_lanes_set(m)    one bit for each true lane of a comparison, lane 0 lowest
 *   vr_lookup(t, i)    t[i % 8] in each lane, at 32 bits only
 *   vr_load_float16, vr_store_float16, vr_load_bits16, vr_store_bits16     at 32 bits only */
#ifndef MS_SIMD_REAL_H
#define MS_SIMD_REAL_H

#include <float.h>
#include <string.h>

#include "base/element.h"
#include "simd/vector.h"

#if MS_REAL_BITS == 32
typedef float real;
typedef uint32_t real_bits;
typedef vf32 vreal;
typedef vi32 vmask;
typedef vu32 vbits;
#define REAL_DTYPE MIDSPAN_FLOAT32
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
enum { REAL_FRACTION = 23, REAL_BIAS = 127 };
#else
typedef double real;
typedef uint64_t real_bits;
typedef vf64 vreal;
typedef vi64 vmask;
typedef vu64 vbits;
#define REAL_DTYPE MIDSPAN_FLOAT64
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
enum { REAL_FRACTION = 52, REAL_BIAS = 1023 };
#endif

enum { LANES = MS_VECTOR_BYTES / sizeof(real) };

#if defined(MS_TARGET_AVX512)
#include "simd/avx512/real.h"
#elif defined(MS_TARGET_AVX2)
#include "simd/avx2/real.h"
#elif defined(MS_TARGET_NEON)
#include "simd/neon/real.h"
#else
#include "simd/portable/real.h"
#endif

MS_INLINE vreal vr_load(const void *from) {
    vreal value;
    memcpy(&value, from, sizeof value);
    return value;
}

MS_INLINE void vr_store(void *to, vreal value) {
    memcpy(to, &value, sizeof value);
}

MS_INLINE vreal vr_abs(vreal a) {
    return (vreal)((vbits)a & (~(real_bits)0 >> 1));
}

/* `a` where the mask is true, else 0. */
MS_INLINE vreal vr_keep(vmask mask, vreal a) {
    return (vreal)(mask & (vmask)a);
}

MS_INLINE vreal vr_select(vmask mask, vreal if_true, vreal if_false) {
    return (vreal)((mask & (vmask)if_true) | (~mask & (vmask)if_false));
}

MS_INLINE vmask vr_is_finite(vreal a) {
    return vr_abs(a) <= REAL_MAX;
}

/* For whole numbers below 2^REAL_FRACTION; not every instruction set converts 64-bit lanes. */
MS_INLINE vreal vr_from_count(vbits count) {
    const vreal anchor = vr_splat((real)((real_bits)1 << REAL_FRACTION));
    return (vreal)(count | (vbits)anchor) - anchor;
}

/* An instruction set that needs fewer steps for these supplies its own. */
#ifndef MS_OWN_ACCUMULATORS
/* `most` has a clear sign bit and is no NaN. It is kept where `a` is a quiet NaN. */
MS_INLINE vreal vr_max_abs(vreal most, vreal a) {
    return vr_max(vr_abs(a), most);
}

/* A tally starts at 0 and stays below 2^REAL_FRACTION. */
typedef vbits vtally;
MS_INLINE vtally vr_tally_unequal(vtally tally, vreal a, vreal b) {
    return tally - (vbits)(a != b);
}
MS_INLINE vtally vr_tally_same_bits(vtally tally, vreal a, vreal b) {
    return tally - (vbits)((vmask)a == (vmask)b);
}
MS_INLINE vreal vr_from_tally(vtally tally) {
    return vr_from_count(tally);
}
#endif

#ifndef MS_OWN_TWICE_SIGN
/* 2 with the sign of `a`, or 0 for +0. Not for -0. */
MS_INLINE vreal vr_twice_sign(vreal a) {
    return vr_keep(a != 0, (vreal)((vbits)vr_splat(2) | ((vbits)a ^ (vbits)vr_abs(a))));
}
#endif

/* The 16 bytes that every instruction set can shuffle cheaply. */
typedef real vquad __attribute__((vector_size(16)));
enum { QUAD_LANES = 16 / sizeof(real) };

MS_INLINE real vr_sum(vreal a) {
    const union {
        vreal whole;
        vquad parts[LANES / QUAD_LANES];
    } split = {a};
    vquad sum = split.parts[0];
    MS_UNROLL
    for (int part = 1; part < LANES / QUAD_LANES; part++)
        sum += split.parts[part];
#if MS_REAL_BITS == 32
    sum += (vquad){sum[2], sum[3], sum[2], sum[3]};
#endif
    return sum[0] + sum[1];
}

/* For lanes with a clear sign bit and no NaN. */
MS_INLINE real vr_largest(vreal a) {
    real largest = a[0];
    MS_UNROLL
    for (int lane = 1; lane < LANES; lane++)
        largest = largest > a[lane] ? largest : a[lane];
    return largest;
}

MS_INLINE void vq_transpose(vquad rows[QUAD_LANES]) {
    const vquad a = rows[0];
    const vquad b = rows[1];
#if MS_REAL_BITS == 32
    const vquad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const vquad ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const vquad cd_low = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
    const vquad cd_high = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
    rows[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
    rows[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
#else
    rows[0] = __builtin_shufflevector(a, b, 0, 2);
    rows[1] = __builtin_shufflevector(a, b, 1, 3);
#endif
}

#if MS_REAL_BITS == 32
MS_INLINE vreal vr_load_bfloat16(const void *from) {
    return (vreal)(vr_load_bits16(from) << 16);
}

/* Rounds to nearest even. A NaN is cut instead, as rounding could carry out of it. */
MS_INLINE void vr_store_bfloat16(void *to, vreal a) {
    const vbits bits = (vbits)a;
    const vbits is_number = (vbits)(vr_abs(a) <= INFINITY);
    const vbits rounded = bits + (is_number & (0x7FFFU + ((bits >> 16) & 1U)));
    vr_store_bits16(to, (rounded | (~is_number & 0x400000U)) >> 16);
}
#endif

#endif
