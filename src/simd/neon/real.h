/* NEON's part of simd/real.h. */
#include <arm_neon.h>

#if MS_REAL_BITS == 32
#define NEON_REAL(name) name##_f32
#else
#define NEON_REAL(name) name##_f64
#endif

MS_INLINE vreal vr_splat(real x) {
    return NEON_REAL(vdupq_n)(x);
}
MS_INLINE vreal vr_fma(vreal a, vreal b, vreal c) {
    return NEON_REAL(vfmaq)(c, a, b);
}
MS_INLINE vreal vr_sqrt(vreal a) {
    return NEON_REAL(vsqrtq)(a);
}
MS_INLINE vreal vr_min(vreal a, vreal b) {
    return NEON_REAL(vminnmq)(a, b);
}
MS_INLINE vreal vr_max(vreal a, vreal b) {
    return NEON_REAL(vmaxnmq)(a, b);
}
MS_INLINE vreal vr_max_nan(vreal a, vreal b) {
    return NEON_REAL(vmaxq)(a, b);
}

MS_INLINE vreal vr_sub_aside(vreal a, vreal b) {
    return a - b;
}
MS_INLINE vreal vr_from_bits(vmask bits) {
    return (vreal)bits;
}

MS_INLINE vbits vr_byte_counts(vbits a) {
    return (vbits)vcntq_u8((uint8x16_t)a);
}

MS_INLINE uint64_t vr_lanes_set(vmask mask) {
#if MS_REAL_BITS == 32
    return vaddvq_u32((uint32x4_t)((vbits)mask & (vbits){1, 2, 4, 8}));
#else
    return vaddvq_u64((uint64x2_t)((vbits)mask & (vbits){1, 2}));
#endif
}

#if MS_REAL_BITS == 32
MS_INLINE vreal vr_lookup(const real table[8], vbits index) {
    const uint8x16x2_t bytes = {{(uint8x16_t)vld1q_f32(table), (uint8x16_t)vld1q_f32(table + 4)}};
    return (vreal)vqtbl2q_u8(bytes, (uint8x16_t)((index & 7) * 0x04040404U + 0x03020100U));
}

MS_INLINE vreal vr_load_float16(const void *from) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

MS_INLINE void vr_store_float16(void *to, vreal a) {
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32(a)));
}

MS_INLINE vbits vr_load_bits16(const void *from) {
    return (vbits)vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

MS_INLINE void vr_store_bits16(void *to, vbits a) {
    vst1_u8(to, vreinterpret_u8_u16(vmovn_u32((uint32x4_t)a)));
}
#endif
