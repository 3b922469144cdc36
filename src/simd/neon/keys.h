/* The operations of simd/keys.h for 64-bit Arm. */
#ifndef MS_SIMD_NEON_KEYS_H
#define MS_SIMD_NEON_KEYS_H

#include <arm_neon.h>

#include "simd/kept_lanes.h"

#define MS_SIGNED(name) MS_JOIN(name, _s, MS_KEY_BITS)
#define MS_UNSIGNED(name) MS_JOIN(name, _u, MS_KEY_BITS)

typedef __typeof__(MS_SIGNED(vdupq_n)(0)) neon_keys;
typedef __typeof__(MS_UNSIGNED(vdupq_n)(0)) neon_counts;

enum { VKEY_BITS_PER_LANE = 4 * KEY_BYTES };

MS_INLINE vkey vkey_select(vkey mask, vkey a, vkey b) {
    return (vkey)vbslq_u8((uint8x16_t)mask, (uint8x16_t)a, (uint8x16_t)b);
}

#if MS_KEY_BITS == 64
MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return vkey_select((vkey)(a > b), b, a);
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return vkey_select((vkey)(a > b), a, b);
}

MS_INLINE lane_key vkey_largest(vkey v) {
    return ms_max(v[0], v[1]);
}

MS_INLINE int64_t vcount_sum(vcount v) {
    return (int64_t)vaddvq_u64((neon_counts)v);
}
#else
MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return (vkey)MS_SIGNED(vminq)((neon_keys)a, (neon_keys)b);
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return (vkey)MS_SIGNED(vmaxq)((neon_keys)a, (neon_keys)b);
}

MS_INLINE lane_key vkey_largest(vkey v) {
    return MS_SIGNED(vmaxvq)((neon_keys)v);
}

MS_INLINE int64_t vcount_sum(vcount v) {
    return (int64_t)MS_UNSIGNED(vaddlvq)((neon_counts)v);
}
#endif

MS_INLINE vkey vkey_apply_sign(vkey v, vkey sign) {
    return vkey_select((vkey)(sign < 0), (vkey)(-(vcount)v), v);
}

/* Narrowing by four leaves a hex digit for each byte. */
MS_INLINE uint64_t vkey_bits(vkey mask) {
    return vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)mask, 4), 0);
}

MS_INLINE vkey vkey_shift_in(vkey v, vkey mask) {
    return KEY_BYTES == 1 ? (vkey)vsriq_n_u8((uint8x16_t)mask, (uint8x16_t)v, 1)
                          : (vkey)vsriq_n_u16((uint16x8_t)mask, (uint16x8_t)v, 1);
}

MS_INLINE bool vkey_all(vkey mask) {
    return vkey_bits(mask) == UINT64_MAX;
}

MS_INLINE uint8x8_t kept_lanes_of(uint64_t dropped) {
    return vld1_u8((const uint8_t *)&ms_kept_lanes[dropped & 0xFF]);
}

/* One sum across the lanes gives both the table's index, in the low byte, and the count above. */
MS_INLINE int64_t vkey_store_unless(lane_key *to, vkey v, vkey mask) {
    const uint16x8_t weights = {0x101, 0x102, 0x104, 0x108, 0x110, 0x120, 0x140, 0x180};
#if MS_KEY_BITS == 8
    const uint64_t low = vaddvq_u16((uint16x8_t)vmovl_s8(vget_low_s8((neon_keys)mask)) & weights);
    const uint64_t high = vaddvq_u16((uint16x8_t)vmovl_high_s8((neon_keys)mask) & weights);
    vst1_u8((uint8_t *)to, vtbl1_u8(vget_low_u8((uint8x16_t)v), kept_lanes_of(low)));
    vst1_u8((uint8_t *)to + 8 - (low >> 8),
            vtbl1_u8(vget_high_u8((uint8x16_t)v), kept_lanes_of(high)));
    return KEY_LANES - (int64_t)((low >> 8) + (high >> 8));
#else
    /* A wider key moves as several pairs of bytes. */
    const uint64_t dropped = vaddvq_u16((uint16x8_t)mask & weights);
    const uint16x8_t order =
        vmlaq_n_u16(vdupq_n_u16(0x100), vmovl_u8(kept_lanes_of(dropped)), 0x202);
    vkey_store(to, (vkey)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)order));
    return (int64_t)((8 - (dropped >> 8)) / (KEY_BYTES / 2));
#endif
}

MS_INLINE vkey vkey_load_pieces(const char *from, int64_t step) {
    (void)step;
    return vkey_load(from);
}

MS_INLINE vkey vkey_zip_low(vkey a, vkey b) {
    return (vkey)MS_SIGNED(vzip1q)((neon_keys)a, (neon_keys)b);
}

MS_INLINE vkey vkey_zip_high(vkey a, vkey b) {
    return (vkey)MS_SIGNED(vzip2q)((neon_keys)a, (neon_keys)b);
}

MS_INLINE int32x4_t pack_to_32_bits(const vkey *v) {
    return KEY_BYTES == 8 ? vqmovn_high_s64(vqmovn_s64((int64x2_t)v[0]), (int64x2_t)v[1])
                          : (int32x4_t)v[0];
}

MS_INLINE int16x8_t pack_to_16_bits(const vkey *v) {
    return KEY_BYTES >= 4
               ? vqmovn_high_s32(vqmovn_s32(pack_to_32_bits(v)), pack_to_32_bits(v + KEY_BYTES / 4))
               : (int16x8_t)v[0];
}

MS_INLINE vkey vkey_pack_bytes(const vkey *v, int8_t most) {
    const int8x16_t bytes = KEY_BYTES >= 2 ? vqmovn_high_s16(vqmovn_s16(pack_to_16_bits(v)),
                                                             pack_to_16_bits(v + KEY_BYTES / 2))
                                           : (int8x16_t)v[0];
    return (vkey)vminq_s8(bytes, vdupq_n_s8(most));
}

MS_INLINE vi64 vcount_widen(const lane_count *from) {
    return (vi64){(int64_t)from[0], (int64_t)from[1]};
}

#endif
