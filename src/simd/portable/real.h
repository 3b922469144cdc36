/* The part of simd/real.h for any processor: plain C, a lane at a time. */

/* As integers, since arithmetic would change a signalling NaN. */
MS_INLINE vreal vr_splat(real x) {
    real_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return (vreal)(bits | (vbits){0});
}

/* Not fused: a library fma is far too slow, and the error bounds allow two roundings. */
MS_INLINE vreal vr_fma(vreal a, vreal b, vreal c) {
    return a * b + c;
}

MS_INLINE vreal vr_sqrt(vreal a) {
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = _Generic((real)0, float : sqrtf, default : sqrt)(a[lane]);
    return a;
}

MS_INLINE vreal portable_choose(vmask mask, vreal a, vreal b) {
    return (vreal)((mask & (vmask)a) | (~mask & (vmask)b));
}

MS_INLINE vreal vr_min(vreal a, vreal b) {
    return portable_choose(a < b, a, b);
}
MS_INLINE vreal vr_max(vreal a, vreal b) {
    return portable_choose(a > b, a, b);
}

MS_INLINE vreal vr_max_nan(vreal a, vreal b) {
    return portable_choose((a > b) | ~(a >= 0), a, b);
}

MS_INLINE vreal vr_sub_aside(vreal a, vreal b) {
    return a - b;
}
MS_INLINE vreal vr_from_bits(vmask bits) {
    return (vreal)bits;
}

MS_INLINE vbits vr_byte_counts(vbits a) {
    const real_bits each_byte = ~(real_bits)0 / 255;
    a -= a >> 1 & 0x55 * each_byte;
    a = (a & 0x33 * each_byte) + (a >> 2 & 0x33 * each_byte);
    return (a + (a >> 4)) & 0x0F * each_byte;
}

MS_INLINE uint64_t vr_lanes_set(vmask mask) {
    uint64_t set = 0;
    MS_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        set |= (uint64_t)mask[lane] & ((uint64_t)1 << lane);
    return set;
}

#if MS_REAL_BITS == 32
MS_INLINE vreal vr_lookup(const real table[8], vbits index) {
    index &= 7;
    return (vreal){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

MS_INLINE vbits vr_load_bits16(const void *from) {
    vbits bits = {0};
    for (ptrdiff_t lane = 0; lane < LANES; lane++)
        bits[lane] = (uint32_t)ms_load_bits((const char *)from + 2 * lane, 2, false);
    return bits;
}

MS_INLINE void vr_store_bits16(void *to, vbits a) {
    for (ptrdiff_t lane = 0; lane < LANES; lane++)
        ms_store_bits((char *)to + 2 * lane, 2, a[lane]);
}

MS_INLINE vreal vr_load_float16(const void *from) {
    const vbits bits = vr_load_bits16(from);
    vreal a = {0};
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = ms_float16_to_float((uint16_t)bits[lane]);
    return a;
}

MS_INLINE void vr_store_float16(void *to, vreal a) {
    for (ptrdiff_t lane = 0; lane < LANES; lane++)
        ms_store_real((char *)to + 2 * lane, MIDSPAN_FLOAT16, a[lane]);
}
#endif
