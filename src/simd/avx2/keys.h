/* The operations of simd/keys.h for AVX2. */
#ifndef MS_SIMD_AVX2_KEYS_H
#define MS_SIMD_AVX2_KEYS_H

#include <immintrin.h>

#include "simd/kept_lanes.h"

#define MS_EPI(name) MS_JOIN(name, _epi, MS_KEY_BITS)

enum { VKEY_BITS_PER_LANE = KEY_BYTES };

MS_INLINE vkey vkey_select(vkey mask, vkey a, vkey b) {
#if MS_KEY_BITS == 64
    return (vkey)_mm256_blendv_pd((__m256d)b, (__m256d)a, (__m256d)mask);
#else
    return (vkey)_mm256_blendv_epi8((__m256i)b, (__m256i)a, (__m256i)mask);
#endif
}

#if MS_KEY_BITS == 64
MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return vkey_select((vkey)(a > b), b, a);
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return vkey_select((vkey)(a > b), a, b);
}

MS_INLINE vkey vkey_apply_sign(vkey v, vkey sign) {
    return vkey_select(sign, (vkey)(-(vcount)v), v);
}
#else
MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm256_min)((__m256i)a, (__m256i)b);
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm256_max)((__m256i)a, (__m256i)b);
}

MS_INLINE vkey vkey_apply_sign(vkey v, vkey sign) {
    return (vkey)MS_EPI(_mm256_sign)((__m256i)v, (__m256i)sign);
}
#endif

MS_INLINE uint64_t vkey_bits(vkey mask) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
}

MS_INLINE vkey vkey_shift_in(vkey v, vkey mask) {
    return (vkey)(KEY_BYTES == 1 ? _mm256_avg_epu8((__m256i)v, (__m256i)mask)
                                 : _mm256_avg_epu16((__m256i)v, (__m256i)mask));
}

MS_INLINE bool vkey_all(vkey mask) {
    return vkey_bits(mask) == UINT32_MAX;
}

MS_INLINE __m128i kept_lanes_of(uint64_t dropped) {
    return _mm_loadl_epi64((const __m128i *)&ms_kept_lanes[dropped & 0xFF]);
}

MS_INLINE int64_t vkey_store_unless(lane_key *to, vkey v, vkey mask) {
#if MS_KEY_BITS >= 32
    const uint64_t dropped = (uint32_t)_mm256_movemask_ps((__m256)mask);
    const __m256i order = _mm256_cvtepu8_epi32(kept_lanes_of(dropped));
    vkey_store(to, (vkey)_mm256_permutevar8x32_epi32((__m256i)v, order));
    return (8 - (uint64_t)__builtin_popcountll(dropped)) / (KEY_BYTES / 4);
#elif MS_KEY_BITS == 16
    const uint64_t dropped = vkey_bits((vkey)_mm256_packs_epi16((__m256i)mask, (__m256i){0}));
    const __m256i lanes = _mm256_set_m128i(kept_lanes_of(dropped >> 16), kept_lanes_of(dropped));
    const vu16 doubled = (vu16)_mm256_unpacklo_epi8(lanes, lanes);
    const __m256i packed = _mm256_shuffle_epi8((__m256i)v, (__m256i)(doubled + doubled + 0x100));
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(packed));
    _mm_storeu_si128((__m128i *)(to + 8 - __builtin_popcountll(dropped & 0xFF)),
                     _mm256_extracti128_si256(packed, 1));
    return KEY_LANES - __builtin_popcountll(dropped);
#else
    const uint64_t dropped = vkey_bits(mask);
    int64_t kept = 0;
    MS_UNROLL
    for (int part = 0; part < 4; part++) {
        const __m128i half =
            part < 2 ? _mm256_castsi256_si128((__m256i)v) : _mm256_extracti128_si256((__m256i)v, 1);
        const __m128i eight = part % 2 ? _mm_unpackhi_epi64(half, half) : half;
        const uint64_t bits = dropped >> 8 * part & 0xFF;
        _mm_storel_epi64((__m128i *)(to + kept), _mm_shuffle_epi8(eight, kept_lanes_of(bits)));
        kept += 8 - __builtin_popcountll(bits);
    }
    return kept;
#endif
}

MS_INLINE lane_key vkey_largest(vkey v) {
    v = vkey_max(v, (vkey)_mm256_permute2x128_si256((__m256i)v, (__m256i)v, 1));
    v = vkey_max(v, (vkey)_mm256_srli_si256((__m256i)v, 8));
    MS_UNROLL
    for (int bits = 32; bits >= MS_KEY_BITS; bits /= 2)
        v = vkey_max(v, (vkey)((vu64)v >> bits));
    return v[0];
}

MS_INLINE int64_t vcount_sum(vcount v) {
#if MS_KEY_BITS == 8
    const __m256i wide = _mm256_sad_epu8((__m256i)v, (__m256i){0});
#elif MS_KEY_BITS == 16
    const __m256i wide = _mm256_madd_epi16((__m256i)v, _mm256_set1_epi16(1));
#else
    const __m256i wide = (__m256i)v;
#endif
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    if (MS_KEY_BITS == 16 || MS_KEY_BITS == 32)
        sum = _mm_add_epi32(sum, _mm_srli_epi64(sum, 32));
    return _mm_cvtsi128_si32(sum);
}

MS_INLINE vkey vkey_load_pieces(const char *from, int64_t step) {
    return (vkey)_mm256_set_m128i(_mm_loadu_si128((const void *)(from + step)),
                                  _mm_loadu_si128((const void *)from));
}

MS_INLINE vkey vkey_zip_low(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm256_unpacklo)((__m256i)a, (__m256i)b);
}

MS_INLINE vkey vkey_zip_high(vkey a, vkey b) {
    return (vkey)MS_EPI(_mm256_unpackhi)((__m256i)a, (__m256i)b);
}

/* Saturating the halves of a 64-bit lane apart keeps a small lane's value, and leaves a large one
 * large. */
MS_INLINE __m256i pack_to_16_bits(const vkey *v) {
    if (KEY_BYTES <= 2)
        return (__m256i)v[0];
    const __m256i first = _mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]);
    return KEY_BYTES == 4
               ? first
               : _mm256_packs_epi32(first, _mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]));
}

MS_INLINE vkey vkey_pack_bytes(const vkey *v, int8_t most) {
    const __m256i bytes =
        KEY_BYTES == 1 ? (__m256i)v[0]
                       : _mm256_packs_epi16(pack_to_16_bits(v), pack_to_16_bits(v + KEY_BYTES / 2));
    return (vkey)_mm256_min_epi8(bytes, _mm256_set1_epi8(most));
}

MS_INLINE vi64 vcount_widen(const lane_count *from) {
#if MS_KEY_BITS == 64
    return (vi64)vkey_load(from);
#else
    return (vi64)MS_JOIN(_mm256_cvtepu, MS_KEY_BITS, _epi64)(_mm_loadu_si128((const void *)from));
#endif
}

#endif
