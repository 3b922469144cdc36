/* Vectors of signed integer keys. Define MS_KEY_BITS as 8, 16, 32 or 64 before including this.
 *
 * A mask is what a compare gives: every lane is 0 or -1. Each instruction set supplies:
 *
 *   vkey_min(a, b), vkey_max(a, b)
 *   vkey_select(mask, a, b)          a where the mask is set, else b
 *   vkey_apply_sign(v, sign)         -v where sign < 0, else v; v must be 0 where sign is 0
 *   vkey_bits(mask)                  VKEY_BITS_PER_LANE bits for each lane, the first lane lowest
 *   vkey_all(mask)                   whether every lane is set
 *   vkey_shift_in(v, mask)           halves each part of PART_BITS, which must be even, and gives
 *                                    it the mask's bit on top
 *   vkey_store_unless(to, v, mask)   packs the unmasked lanes at `to` and returns their number;
 *                                    may write a whole vector
 *   vkey_largest(v)                  the largest lane
 *   vcount_sum(v)                    the sum of the lanes; each is below 2^15
 *   vkey_load_pieces(from, step)     16 bytes from `from`, 16 from `from + step`, and so on
 *   vkey_zip_low(a, b), _high(a, b)  interleaves one half of each 16-byte piece of a and b
 *   vkey_pack_bytes(v, most)         KEY_BYTES vectors as bytes, each clamped to -128 and `most`;
 *                                    a piece holds that piece of v[0], then of v[1], and so on
 *   vcount_widen(from)               as many counts as fill a vi64; may read a whole vector */
#ifndef MS_SIMD_KEYS_H
#define MS_SIMD_KEYS_H

#include <string.h>

#include "simd/vector.h"

#define MS_JOIN_(a, b, c) a##b##c
#define MS_JOIN(a, b, c) MS_JOIN_(a, b, c)

typedef MS_JOIN(int, MS_KEY_BITS, _t) lane_key;
typedef MS_JOIN(uint, MS_KEY_BITS, _t) lane_count;
typedef lane_key vkey MS_VECTOR;
typedef lane_count vcount MS_VECTOR; /* unsigned, so that it may wrap */

#define KEY_MIN MS_JOIN(INT, MS_KEY_BITS, _MIN)
#define KEY_MAX MS_JOIN(INT, MS_KEY_BITS, _MAX)

enum {
    KEY_BYTES = MS_KEY_BITS / 8,
    KEY_LANES = MS_VECTOR_BYTES / KEY_BYTES,
    PART_BITS = MS_KEY_BITS == 8 ? 8 : 16,
    PIECE_BYTES = 16,
    PIECE_LANES = PIECE_BYTES / KEY_BYTES,
};

MS_INLINE vkey vkey_load(const void *from) {
    vkey v;
    memcpy(&v, from, sizeof v);
    return v;
}

MS_INLINE void vkey_store(void *to, vkey v) {
    memcpy(to, &v, sizeof v);
}

MS_INLINE vkey vkey_splat(lane_key key) {
    return (vkey){0} + key;
}

/* A byte from memory in each lane. */
MS_INLINE vkey vkey_widen_bytes(const char *from) {
    vkey v = {0};
    MS_UNROLL
    for (int lane = 0; KEY_BYTES > 1 && lane < KEY_LANES; lane++)
        v[lane] = (uint8_t)from[lane];
    return KEY_BYTES > 1 ? v : vkey_load(from);
}

/* Adds 1 in the lanes where the mask is set. */
MS_INLINE vcount vcount_tally(vcount counts, vkey mask) {
    return counts - (vcount)mask;
}

#if defined(MS_TARGET_AVX512)
#include "simd/avx512/keys.h"
#elif defined(MS_TARGET_AVX2)
#include "simd/avx2/keys.h"
#elif defined(MS_TARGET_NEON)
#include "simd/neon/keys.h"
#else
#include "simd/portable/keys.h"
#endif

MS_INLINE vkey vkey_clamp(vkey v, lane_key low, lane_key high) {
    return vkey_min(vkey_max(v, vkey_splat(low)), vkey_splat(high));
}

MS_INLINE bool vkey_any(vkey mask) {
    return vkey_bits(mask) != 0;
}

/* A mask of the lanes from `count` on, for a count from 0 to KEY_LANES. */
MS_INLINE vkey vkey_lanes_from(int64_t count) {
    static const int64_t edge[16] = {[8] = -1, -1, -1, -1, -1, -1, -1, -1};
    return vkey_load((const char *)&edge[8] - count * KEY_BYTES);
}

#endif
