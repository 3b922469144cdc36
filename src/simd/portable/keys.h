/* The operations of simd/keys.h in plain C. */
#ifndef MS_SIMD_PORTABLE_KEYS_H
#define MS_SIMD_PORTABLE_KEYS_H

enum { VKEY_BITS_PER_LANE = 1 };

MS_INLINE vkey vkey_select(vkey mask, vkey a, vkey b) {
    return b ^ ((a ^ b) & mask);
}

MS_INLINE vkey vkey_min(vkey a, vkey b) {
    return a ^ ((a ^ b) & (vkey)(a > b));
}

MS_INLINE vkey vkey_max(vkey a, vkey b) {
    return b ^ ((a ^ b) & (vkey)(a > b));
}

MS_INLINE vkey vkey_apply_sign(vkey v, vkey sign) {
    const vkey negative = sign >> (MS_KEY_BITS - 1);
    return (vkey)vcount_tally((vcount)(v ^ negative), negative);
}

MS_INLINE uint64_t vkey_bits(vkey mask) {
    if ((((vu64)mask)[0] | ((vu64)mask)[1]) == 0)
        return 0;
    uint64_t bits = 0;
    for (int lane = 0; lane < KEY_LANES; lane++)
        bits |= (uint64_t)(mask[lane] & 1) << lane;
    return bits;
}

MS_INLINE vkey vkey_shift_in(vkey v, vkey mask) {
    return (vkey)((vu16)v >> 1 | ((vu16)mask & (KEY_BYTES == 1 ? 0x8080 : 0x8000)));
}

MS_INLINE bool vkey_all(vkey mask) {
    return (((vu64)mask)[0] & ((vu64)mask)[1]) == UINT64_MAX;
}

MS_INLINE int64_t vkey_store_unless(lane_key *to, vkey v, vkey mask) {
    int64_t kept = 0;
    MS_UNROLL
    for (int lane = 0; lane < KEY_LANES; lane++) {
        to[kept] = v[lane];
        kept += 1 + mask[lane];
    }
    return kept;
}

MS_INLINE lane_key vkey_largest(vkey v) {
    lane_key largest = v[0];
    for (int lane = 1; lane < KEY_LANES; lane++)
        largest = (lane_key)ms_max(largest, v[lane]);
    return largest;
}

MS_INLINE int64_t vcount_sum(vcount v) {
    int64_t sum = 0;
    for (int lane = 0; lane < KEY_LANES; lane++)
        sum += (int64_t)v[lane];
    return sum;
}

MS_INLINE vkey vkey_load_pieces(const char *from, int64_t step) {
    (void)step;
    return vkey_load(from);
}

#define MS_ZIP_64(i) (i), (i) + KEY_LANES
#define MS_ZIP_32(i) MS_ZIP_64(i), MS_ZIP_64((i) + 1)
#define MS_ZIP_16(i) MS_ZIP_32(i), MS_ZIP_32((i) + 2)
#define MS_ZIP_8(i) MS_ZIP_16(i), MS_ZIP_16((i) + 4)

MS_INLINE vkey vkey_zip_low(vkey a, vkey b) {
    return __builtin_shufflevector(a, b, MS_PASTE(MS_ZIP, MS_KEY_BITS)(0));
}

MS_INLINE vkey vkey_zip_high(vkey a, vkey b) {
    return __builtin_shufflevector(a, b, MS_PASTE(MS_ZIP, MS_KEY_BITS)(KEY_LANES / 2));
}

MS_INLINE vkey vkey_pack_bytes(const vkey *v, int8_t most) {
    typedef int8_t lane_bytes __attribute__((vector_size(KEY_LANES)));
    lane_bytes parts[KEY_BYTES];
    MS_UNROLL
    for (int i = 0; i < KEY_BYTES; i++)
        parts[i] = __builtin_convertvector(
            vkey_min(vkey_max(v[i], vkey_splat(INT8_MIN)), vkey_splat(most)), lane_bytes);
    return vkey_load(parts);
}

MS_INLINE vi64 vcount_widen(const lane_count *from) {
    return (vi64){(int64_t)from[0], (int64_t)from[1]};
}

#endif
