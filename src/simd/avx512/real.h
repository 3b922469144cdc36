/* AVX-512's part of simd/real.h. */
#ifdef MS_EMULATE_AVX512
#include "emulated_avx512_real.h"
#else
#include <immintrin.h>
#endif

#if MS_REAL_BITS == 32
#define X86_REAL(name) _mm512_##name##_ps
#define X86_WHOLE(name) _mm512_##name##_epi32
#define X86_SIGNS _mm512_movepi32_mask
#define X86_SAME_BITS _mm512_cmpeq_epi32_mask
#define X86_COMPARE _mm512_cmp_ps_mask
#else
#define X86_REAL(name) _mm512_##name##_pd
#define X86_WHOLE(name) _mm512_##name##_epi64
#define X86_SIGNS _mm512_movepi64_mask
#define X86_SAME_BITS _mm512_cmpeq_epi64_mask
#define X86_COMPARE _mm512_cmp_pd_mask
#endif

MS_INLINE vreal vr_splat(real x) {
    return X86_REAL(set1)(x);
}
MS_INLINE vreal vr_fma(vreal a, vreal b, vreal c) {
    return X86_REAL(fmadd)(a, b, c);
}
MS_INLINE vreal vr_sqrt(vreal a) {
    return X86_REAL(sqrt)(a);
}
MS_INLINE vreal vr_min(vreal a, vreal b) {
    return X86_REAL(min)(a, b);
}
MS_INLINE vreal vr_max(vreal a, vreal b) {
    return X86_REAL(max)(a, b);
}

MS_INLINE vbits vr_byte_counts(vbits a) {
    const __m512i counts =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (vbits)_mm512_shuffle_epi8(counts, (__m512i)((vu8)a & 15)) +
           (vbits)_mm512_shuffle_epi8(counts, (__m512i)((vu8)(a >> 4) & 15));
}

/* The compiler must not see that the factor is 1, or it subtracts after all. */
MS_INLINE vreal vr_sub_aside(vreal a, vreal b) {
    real one = 1;
    __asm__("" : "+x"(one));
    return X86_REAL(fmsub)(a, vr_splat(one), b);
}

/* Given a plain cast, GCC carries the value in two registers, one for each type, and spills. */
MS_INLINE vreal vr_from_bits(vmask bits) {
    vreal value = (vreal)bits;
#ifndef MS_EMULATE_AVX512
    __asm__("" : "+v"(value));
#endif
    return value;
}

MS_INLINE uint64_t vr_lanes_set(vmask mask) {
    return X86_SIGNS((__m512i)mask);
}

/* As integers, NaNs sort above infinity. */
MS_INLINE vreal vr_max_nan(vreal a, vreal b) {
    return (vreal)X86_WHOLE(max)((__m512i)a, (__m512i)b);
}

#define MS_OWN_ACCUMULATORS

MS_INLINE vreal vr_max_abs(vreal most, vreal a) {
    enum { LARGER_MAGNITUDE = 3, CLEAR_SIGN = 8 };
    return X86_REAL(range)(most, a, LARGER_MAGNITUDE | CLEAR_SIGN);
}

/* Tallies are floats: on AMD's cores their adders never take a turn from the comparisons. */
typedef vreal vtally;
MS_INLINE vtally vr_tally_unequal(vtally tally, vreal a, vreal b) {
    return X86_REAL(mask_add)(tally, X86_COMPARE(a, b, _CMP_NEQ_UQ), tally, vr_splat(1));
}
MS_INLINE vtally vr_tally_same_bits(vtally tally, vreal a, vreal b) {
    return X86_REAL(mask_add)(tally, X86_SAME_BITS((__m512i)a, (__m512i)b), tally, vr_splat(1));
}
MS_INLINE vreal vr_from_tally(vtally tally) {
    return tally;
}

#if MS_REAL_BITS == 32
MS_INLINE vreal vr_lookup(const real table[8], vbits index) {
    return _mm512_permutexvar_ps((__m512i)index, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
}

MS_INLINE vreal vr_load_float16(const void *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

MS_INLINE void vr_store_float16(void *to, vreal a) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

MS_INLINE vbits vr_load_bits16(const void *from) {
    return (vbits)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

MS_INLINE void vr_store_bits16(void *to, vbits a) {
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)a));
}
#endif
