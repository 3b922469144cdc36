/* The operations of simd/keys.h for AVX-512 F, BW, DQ and VL. */
#ifndef MS_SIMD_AVX512_KEYS_H
#define MS_SIMD_AVX512_KEYS_H

#ifdef MS_EMULATE_AVX512
#include "emulated_avx512_keys.h"
#else
#include <immintrin.h>
#endif

#define MS_EPI(name) MS_JOIN(name, _epi, MS_KEY_BITS)

enum { VKEY_BITS_PER_LANE = 1 };

MS_INLINE uint64_t vkey_bits(vkey mask) {
    return MS_JOIN(_mm512_movepi, MS_KEY_BITS, _mask)((__m512i)mask);
}

MS_INLINE vkey vkey_shift_in(vkey v, vkey mask) {
    return (vkey)(KEY_BYTES == 1 ? _mm512_avg_epu8((__m512i)v, (__m512i)mask)
                                 : _mm512_avg_epu16((__m512i)v, (__m512i)mask));
}

MS_INLINE bool vkey_all(vkey mask) {
    return vkey_bits(mask) == UINT64_MAX >> (64 - KEY_LANES);
}

MS_INLINE vkey vkey_select(vkey mask, vkey a, vkey b) {
    return b ^ ((a ^ b) & mask);
}

MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm512_min)((__m512i)a, (__m512i)b);
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm512_max)((__m512i)a, (__m512i)b);
}

MS_INLINE vkey vkey_apply_sign(vkey v, vkey sign) {
    return (vkey)MS_EPI(_mm512_mask_blend)(vkey_bits(sign), (__m512i)v, (__m512i)(-(vcount)v));
}

/* Compressing straight to memory is slow on Zen 4 and Sapphire Rapids. Narrow lanes are widened
 * first, as they can only be compressed with VBMI2. */
MS_INLINE int64_t vkey_store_unless(lane_key *to, vkey v, vkey mask) {
    const uint64_t keep = vkey_bits(mask) ^ UINT64_MAX >> (64 - KEY_LANES);
#if MS_KEY_BITS >= 32
    vkey_store(to, (vkey)MS_EPI(_mm512_maskz_compress)(keep, (__m512i)v));
#else
    MS_UNROLL
    for (int first = 0; first < KEY_LANES; first += 16) {
#if MS_KEY_BITS == 16
        __m256i part;
#else
        __m128i part;
#endif
        memcpy(&part, (const char *)&v + first * KEY_BYTES, sizeof part);
        const __m512i wide = MS_JOIN(_mm512_cvtepi, MS_KEY_BITS, _epi32)(part);
        part = MS_EPI(_mm512_cvtepi32)(_mm512_maskz_compress_epi32(keep >> first, wide));
        memcpy(to + __builtin_popcountll(keep & (((uint64_t)1 << first) - 1)), &part, sizeof part);
    }
#endif
    return __builtin_popcountll(keep);
}

MS_INLINE lane_key vkey_largest(vkey v) {
    v = vkey_max(v, (vkey)__builtin_shufflevector((vi64)v, (vi64)v, 4, 5, 6, 7, 0, 1, 2, 3));
    v = vkey_max(v, (vkey)__builtin_shufflevector((vi64)v, (vi64)v, 2, 3, 0, 1, 6, 7, 4, 5));
    v = vkey_max(v, (vkey)__builtin_shufflevector((vi64)v, (vi64)v, 1, 0, 3, 2, 5, 4, 7, 6));
    MS_UNROLL
    for (int bits = 32; bits >= MS_KEY_BITS; bits /= 2)
        v = vkey_max(v, (vkey)((vu64)v >> bits));
    return v[0];
}

MS_INLINE int64_t vcount_sum(vcount v) {
#if MS_KEY_BITS == 8
    return _mm512_reduce_add_epi32(_mm512_sad_epu8((__m512i)v, _mm512_setzero_si512()));
#elif MS_KEY_BITS == 16
    return _mm512_reduce_add_epi32(_mm512_madd_epi16((__m512i)v, _mm512_set1_epi16(1)));
#else
    return _mm512_reduce_add_epi32((__m512i)v);
#endif
}

MS_INLINE __m128i load_piece(const char *from) {
    return _mm_loadu_si128((const void *)from);
}

MS_INLINE vkey vkey_load_pieces(const char *from, int64_t step) {
    __m512i v = _mm512_broadcast_i32x4(load_piece(from));
    v = _mm512_inserti32x4(v, load_piece(from + step), 1);
    v = _mm512_inserti32x4(v, load_piece(from + 2 * step), 2);
    return (vkey)_mm512_inserti32x4(v, load_piece(from + 3 * step), 3);
}

MS_INLINE vkey vkey_zip_low(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm512_unpacklo)((__m512i)a, (__m512i)b);
}

MS_INLINE vkey vkey_zip_high(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm512_unpackhi)((__m512i)a, (__m512i)b);
}

/* Saturating the halves of a 64-bit lane apart keeps a small lane's value, and leaves a large one
 * large. */
MS_INLINE __m512i pack_to_16_bits(const vkey *v) {
    if (KEY_BYTES <= 2)
        return (__m512i)v[0];
    const __m512i first = _mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]);
    return KEY_BYTES == 4
               ? first
               : _mm512_packs_epi32(first, _mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]));
}

MS_INLINE vkey vkey_pack_bytes(const vkey *v, int8_t most) {
    const __m512i bytes =
        KEY_BYTES == 1 ? (__m512i)v[0]
                       : _mm512_packs_epi16(pack_to_16_bits(v), pack_to_16_bits(v + KEY_BYTES / 2));
    return (vkey)_mm512_min_epi8(bytes, _mm512_set1_epi8(most));
}

MS_INLINE vi64 vcount_widen(const lane_count *from) {
    typedef lane_count eight_counts __attribute__((vector_size(8 * KEY_BYTES)));
    eight_counts counts;
    memcpy(&counts, from, sizeof counts);
    return __builtin_convertvector(counts, vi64);
}

#endif
