/* Arithmetic on the keys of floats. */
#ifndef MS_SELECT_REALS_INC
#define MS_SELECT_REALS_INC

#include "select/kernels.h"
#include "simd/keys.h"

MS_INLINE vkey floats_of(vkey keys) {
    return vkey_apply_sign(keys, keys) | (keys & KEY_MIN);
}

#if MS_KEY_BITS > 8
#if MS_KEY_BITS == 64
#define MS_REAL_BITS 64
#else
#define MS_REAL_BITS 32
#endif
#include "simd/real.h"

enum { REAL_PARTS = KEY_LANES / LANES, FLOAT16_INFINITY = 0x7C00 };

/* The values of a vector of keys. For the 16-bit types, rounding a sum to float32 first never
 * changes its final rounding. */
typedef struct reals {
    vreal part[REAL_PARTS];
} reals;

MS_INLINE reals reals_of(vkey keys, ms_key_format format) {
    const vkey elements = floats_of(keys);
    reals values;
    MS_UNROLL
    for (int i = 0; i < REAL_PARTS; i++) {
        const lane_key *from = (const lane_key *)&elements + (ptrdiff_t)i * LANES;
#if MS_KEY_BITS == 16
        values.part[i] =
            format.infinity == FLOAT16_INFINITY ? vr_load_float16(from) : vr_load_bfloat16(from);
#else
        (void)format;
        values.part[i] = vr_load(from);
#endif
    }
    return values;
}

MS_INLINE vkey rounded_elements(reals values, ms_key_format format) {
    vkey elements;
    MS_UNROLL
    for (int i = 0; i < REAL_PARTS; i++) {
        lane_key *to = (lane_key *)&elements + (ptrdiff_t)i * LANES;
#if MS_KEY_BITS == 16
        if (format.infinity == FLOAT16_INFINITY)
            vr_store_float16(to, values.part[i]);
        else
            vr_store_bfloat16(to, values.part[i]);
#else
        (void)format;
        vr_store(to, values.part[i]);
#endif
    }
    return elements;
}

/* Gives the bits of ms_real_mean(), as a sum rounds only where halving it is exact. */
MS_INLINE vreal mean_of(vreal a, vreal b) {
    const vreal sum = a + b;
    return vr_select(vr_is_finite(sum), sum / 2, a / 2 + b / 2);
}
#endif

#endif
