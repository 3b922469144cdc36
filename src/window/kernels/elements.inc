/* What comes before and after the medians: borders, NaNs, and the way from keys to elements. */
#ifndef MS_WINDOW_ELEMENTS_INC
#define MS_WINDOW_ELEMENTS_INC

#include "select/kernels/reals.inc"
#include "window/kernels.h"

MS_INLINE vkey magnitudes(vkey keys) {
    return vkey_apply_sign(keys, keys);
}

static void spread_nans(void *buffer, int64_t count, int64_t distance) {
    lane_key *keys = buffer;
    for (int64_t i = 0; i < count; i += KEY_LANES)
        vkey_store(keys + i, vkey_max(magnitudes(vkey_load(keys + i)),
                                      magnitudes(vkey_load(keys + i + distance))));
}

static void spread_nans_far(void *buffer, int64_t count, int64_t side, int64_t infinity) {
    lane_key *keys = buffer;
    for (int64_t i = count - 1, reached = count; i >= 0; i--) {
        if ((uint64_t)(int64_t)keys[i] + (uint64_t)infinity > 2 * (uint64_t)infinity)
            reached = i + 1 - side;
        keys[i] = i >= reached ? KEY_MAX : 0;
    }
}

static void copy_nans(void *buffer, const void *keys, int64_t count, int64_t infinity) {
    lane_key *results = buffer;
    const vkey quiet_nan = vkey_splat((lane_key)ms_quiet_nan_key(infinity));
    for (int64_t i = 0; i < count; i += KEY_LANES) {
        const vkey is_nan =
            (vkey)(magnitudes(vkey_load((const lane_key *)keys + i)) > (lane_key)infinity);
        vkey_store(results + i, vkey_select(is_nan, quiet_nan, vkey_load(results + i)));
    }
}

static void fill(void *keys, int64_t count, int64_t key) {
    for (int64_t i = 0; i < count; i++)
        ((lane_key *)keys)[i] = (lane_key)key;
}

MS_INLINE vkey elements_of(const lane_key *from, lane_key flip, bool is_float) {
    const vkey keys = vkey_load(from);
    return is_float ? floats_of(keys) : keys ^ flip;
}

MS_INLINE void store_rows(ms_matrix to, const lane_key *keys, int64_t pitch, lane_key flip,
                          bool is_float) {
    const int64_t last = to.columns - KEY_LANES;
    const bool whole_vectors = to.column_step == KEY_BYTES && last >= 0;
    for (int64_t row = 0; row < to.rows; row++, keys += pitch) {
        char *target = (char *)to.data + row * to.row_step;
        if (whole_vectors) {
#pragma GCC unroll 2
            for (int64_t column = 0; column < last; column += KEY_LANES)
                vkey_store(target + column * KEY_BYTES, elements_of(keys + column, flip, is_float));
            vkey_store(target + last * KEY_BYTES, elements_of(keys + last, flip, is_float));
            continue;
        }
        for (int64_t column = 0; column < to.columns; column += KEY_LANES) {
            lane_key elements[KEY_LANES];
            vkey_store(elements, elements_of(keys + column, flip, is_float));
            const int64_t count = ms_min(to.columns - column, KEY_LANES);
            for (int64_t i = 0; i < count; i++)
                memcpy(target + (column + i) * to.column_step, elements + i, KEY_BYTES);
        }
    }
}

static void store(const ms_matrix *to, const ms_key_format *format, const void *keys,
                  int64_t pitch) {
    if (KEY_BYTES > 1 && format->infinity)
        store_rows(*to, keys, pitch, 0, true);
    else
        store_rows(*to, keys, pitch, (lane_key)format->flip, false);
}

#endif
