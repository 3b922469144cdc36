/* The keys of the distances from a median, for the MAD. */
#ifndef MS_SELECT_DEVIATION_INC
#define MS_SELECT_DEVIATION_INC

#include "select/kernels/load.inc"
#include "select/kernels/reals.inc"

MS_INLINE vkey decode(vkey keys, ms_key_format format) {
    if (format.infinity)
        return floats_of(keys);
    return (vkey)((vcount)keys + (lane_count)holds_times(&format)) ^ (lane_key)format.flip;
}

#if MS_KEY_BITS > 8
/* The mean as a median gives it, or NaN if that is not finite. */
MS_INLINE reals centre_of(vkey lower, vkey upper, ms_key_format format) {
    const reals a = reals_of(lower, format);
    const reals b = reals_of(upper, format);
    reals centre;
    MS_UNROLL
    for (int i = 0; i < REAL_PARTS; i++) {
        const vreal mean = mean_of(a.part[i], b.part[i]);
        centre.part[i] = vr_select(vr_is_finite(mean), mean, vr_splat(NAN));
    }
    const vkey rounded = rounded_elements(centre, format);
    return reals_of(vkey_apply_sign(rounded & KEY_MAX, rounded), format);
}

static void deviate_reals(lane_key *keys, int64_t vectors, vkey lower, vkey upper,
                          ms_key_format format) {
    const reals centre = centre_of(lower, upper, format);
    for (const lane_key *end = keys + vectors * KEY_LANES; keys < end; keys += KEY_LANES) {
        reals values = reals_of(vkey_load(keys), format);
        MS_UNROLL
        for (int i = 0; i < REAL_PARTS; i++)
            values.part[i] -= centre.part[i];
        const vkey distance = rounded_elements(values, format) & KEY_MAX;
        vkey_store(keys, (distance | (vkey)(distance > (lane_key)format.infinity)) & KEY_MAX);
    }
}
#endif

/* No integer lies between the middles, and the distance from the nearer one fits in a key. */
static void deviate_vectors(lane_key *keys, int64_t vectors, vkey lower, vkey upper,
                            const ms_key_format *shared_format) {
    const ms_key_format format = *shared_format;
#if MS_KEY_BITS > 8
    if (format.infinity) {
        deviate_reals(keys, vectors, lower, upper, format);
        return;
    }
#endif
    for (const lane_key *end = keys + vectors * KEY_LANES; keys < end; keys += KEY_LANES) {
        const vkey v = vkey_load(keys);
        vkey distance = vkey_select((vkey)(v > lower), (vkey)((vcount)v - (vcount)upper),
                                    (vkey)((vcount)lower - (vcount)v));
        if (holds_times(&format))
            distance |= (vkey)(v == KEY_MAX);
        vkey_store(keys, distance ^ KEY_MIN);
    }
}

static void deviate(void *keys, int64_t count, ms_key_pair middles, const ms_key_format *format) {
    deviate_vectors(keys, (count + KEY_LANES - 1) / KEY_LANES, vkey_splat((lane_key)middles.lower),
                    vkey_splat((lane_key)middles.upper), format);
}

#endif
