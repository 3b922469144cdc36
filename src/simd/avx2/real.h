/* AVX2's part of simd/real.h. */
#include <immintrin.h>

#if MS_REAL_BITS == 32
#define X86_REAL(name) _mm256_##name##_ps
#else
#define X86_REAL(name) _mm256_##name##_pd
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
MS_INLINE uint64_t vr_lanes_set(vmask mask) {
    return (unsigned)X86_REAL(movemask)((vreal)mask);
}

MS_INLINE vbits vr_byte_counts(vbits a) {
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (vbits)_mm256_shuffle_epi8(counts, (__m256i)((vu8)a & 15)) +
           (vbits)_mm256_shuffle_epi8(counts, (__m256i)((vu8)(a >> 4) & 15));
}

/* The compiler must not see that the factor is 1, or it subtracts after all. */
MS_INLINE vreal vr_sub_aside(vreal a, vreal b) {
    vreal one = vr_splat(1);
    __asm__("" : "+x"(one));
    return X86_REAL(fmsub)(a, one, b);
}

/* Given a plain cast, GCC carries the value in two registers, one for each type, and spills. */
MS_INLINE vreal vr_from_bits(vmask bits) {
    vreal value = (vreal)bits;
    __asm__("" : "+x"(value));
    return value;
}

/* As integers, NaNs sort above infinity. */
MS_INLINE vreal vr_max_nan(vreal a, vreal b) {
#if MS_REAL_BITS == 32
    return (vreal)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return _mm256_blendv_pd(a, b, (vreal)((vmask)a - (vmask)b));
#endif
}

#if MS_REAL_BITS == 32
/* The bits of 2, negated as an integer, are those of -2. */
#define MS_OWN_TWICE_SIGN
MS_INLINE vreal vr_twice_sign(vreal a) {
    return (vreal)_mm256_sign_epi32((__m256i)vr_splat(2), (__m256i)a);
}

MS_INLINE vreal vr_lookup(const real table[8], vbits index) {
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index);
}

MS_INLINE vreal vr_load_float16(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

MS_INLINE void vr_store_float16(void *to, vreal a) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

MS_INLINE vbits vr_load_bits16(const void *from) {
    return (vbits)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

MS_INLINE void vr_store_bits16(void *to, vbits a) {
    _mm_storeu_si128(to, _mm_packus_epi32(_mm256_castsi256_si128((__m256i)a),
                                          _mm256_extracti128_si256((__m256i)a, 1)));
}
#endif
