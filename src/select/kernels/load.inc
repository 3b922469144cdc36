/* From elements with any strides to keys in scratch. */
#ifndef MS_SELECT_LOAD_INC
#define MS_SELECT_LOAD_INC

#include "base/element.h"
#include "select/kernels.h"
#include "simd/keys.h"

enum { PREFETCH_BYTES = 2048 }; /* on 2^24 float32, 512 took 35% longer and 4096 no less */

/* Only for narrower keys is a maximum one instruction everywhere. */
enum { QUICK_MAXIMUM = KEY_BYTES < 8 };

typedef struct encoder {
    vkey constant; /* the format's infinity or flip */
    vkey seen;     /* the largest magnitude, or else negative in a lane that has met a NaN */
} encoder;

MS_INLINE encoder encoder_for(const ms_key_format *format) {
    return (encoder){vkey_splat((lane_key)(format->infinity | format->flip)),
                     vkey_splat(QUICK_MAXIMUM ? KEY_MIN : 0)};
}

MS_INLINE vkey magnitude_of(encoder *state, vkey floats) {
    const vkey magnitude = floats & KEY_MAX;
    state->seen = QUICK_MAXIMUM ? vkey_max(state->seen, magnitude)
                                : state->seen | (state->constant - magnitude);
    return magnitude;
}

MS_INLINE vkey encode(encoder *state, vkey elements, bool is_float) {
    return is_float ? vkey_apply_sign(magnitude_of(state, elements), elements)
                    : elements ^ state->constant;
}

MS_INLINE bool saw_nan(const encoder *state) {
    return vkey_any(QUICK_MAXIMUM ? (vkey)(state->seen > state->constant)
                                  : (vkey)(state->seen < 0));
}

/* For a float, or with no infinity for a time. */
MS_INLINE vkey nan_lanes(vkey keys, lane_key infinity) {
    if (KEY_BYTES == sizeof(int64_t) && !infinity)
        return (vkey)(keys == KEY_MAX);
    return (vkey)(vkey_apply_sign(keys, keys) > infinity);
}

MS_INLINE vkey swap_bytes(vkey v) {
    MS_UNROLL
    for (int lane = 0; lane < KEY_LANES; lane++)
        v[lane] = (lane_key)(KEY_BYTES == 8   ? __builtin_bswap64((uint64_t)v[lane])
                             : KEY_BYTES == 4 ? __builtin_bswap32((uint32_t)v[lane])
                                              : __builtin_bswap16((uint16_t)v[lane]));
    return v;
}

MS_INLINE bool encode_as(lane_key *keys, int64_t count, const ms_key_format *format, bool swapped) {
    const bool is_float = format->infinity != 0;
    encoder state = encoder_for(format);
    for (; count >= KEY_LANES; count -= KEY_LANES, keys += KEY_LANES) {
        const vkey v = vkey_load(keys);
        vkey_store(keys, encode(&state, swapped ? swap_bytes(v) : v, is_float));
    }
    if (count > 0) {
        const vkey beyond = vkey_lanes_from(count);
        const vkey last = vkey_load(keys);
        const vkey v = (swapped ? swap_bytes(last) : last) & ~beyond;
        vkey_store(keys, vkey_select(beyond, last, encode(&state, v, is_float)));
    }
    return saw_nan(&state);
}

static bool encode_in_place(lane_key *keys, int64_t count, const ms_key_format *format) {
    return KEY_BYTES > 1 && format->swapped ? encode_as(keys, count, format, true)
                                            : encode_as(keys, count, format, false);
}

static bool encode_rows(lane_key *keys, int64_t rows, int64_t columns, int64_t pitch,
                        const ms_key_format *format) {
    if (pitch == columns)
        return encode_in_place(keys, rows * pitch, format);
    bool has_nan = false;
    for (int64_t row = 0; row < rows; row++)
        has_nan |= encode_in_place(keys + row * pitch, columns, format);
    return has_nan;
}

MS_INLINE lane_key load_element(const char *from, bool swapped) {
    return (lane_key)ms_load_bits(from, KEY_BYTES, swapped);
}

MS_INLINE void copy_elements(ms_matrix from, lane_key *keys, int64_t row_pitch,
                             int64_t column_pitch) {
    for (int64_t row = 0; row < from.rows; row++) {
        const char *source = from.data + row * from.row_step;
        lane_key *to = keys + row * row_pitch;
#pragma GCC unroll 4
        for (int64_t column = 0; column < from.columns; column++)
            to[column * column_pitch] = load_element(source + column * from.column_step, false);
    }
}

/* Reading a vector just after one of its lanes was stored would stall. */
MS_INLINE bool load_column(ms_matrix from, const ms_key_format *format, lane_key *keys,
                           int64_t pitch) {
    encoder state = encoder_for(format);
    for (int64_t row = 0; row < from.rows; row++) {
        const lane_key element = load_element(from.data + row * from.row_step, false);
        keys[row * pitch] = encode(&state, vkey_splat(element), format->infinity != 0)[0];
    }
    return saw_nan(&state);
}

static bool load_one_by_one(ms_matrix from, const ms_key_format *format, lane_key *keys,
                            int64_t pitch) {
    if (from.columns == 1 && pitch > 1)
        return load_column(from, format, keys, pitch);
    /* A loop over a few columns costs more than its copies. */
    if (from.columns < 8 && from.rows > from.columns)
        copy_elements(
            (ms_matrix){from.data, from.columns, from.rows, from.column_step, from.row_step}, keys,
            1, pitch);
    else
        copy_elements(from, keys, pitch, 1);
    return encode_rows(keys, from.rows, from.columns, pitch, format);
}

/* For contiguous rows of a vector or more. The last vector of a row overlaps the one before. What
 * follows a lone row is likely to be loaded next. */
MS_INLINE bool load_rows(ms_matrix from, const ms_key_format *format, lane_key *keys, int64_t pitch,
                         bool is_float, bool lone) {
    encoder state = encoder_for(format);
    const int64_t last = from.columns - KEY_LANES;
    for (int64_t row = 0; row < from.rows; row++) {
        const char *source = from.data + row * from.row_step;
        lane_key *to = keys + row * pitch;
#pragma GCC unroll 2
        for (int64_t column = 0; column < last; column += KEY_LANES) {
            if (lone)
                ms_prefetch((uintptr_t)(source + column * KEY_BYTES) + PREFETCH_BYTES);
            vkey_store(to + column,
                       encode(&state, vkey_load(source + column * KEY_BYTES), is_float));
        }
        vkey_store(to + last, encode(&state, vkey_load(source + last * KEY_BYTES), is_float));
    }
    return saw_nan(&state);
}

/* Reads 16 bytes from each of KEY_LANES columns; block[r] gets element r of them all. */
MS_INLINE void transpose_block(vkey *block, const char *from, int64_t step) {
    MS_UNROLL
    for (int i = 0; i < PIECE_LANES; i++)
        block[i] = vkey_load_pieces(from + i * step, PIECE_LANES * step);
    MS_UNROLL
    for (int round = 0; round < __builtin_ctz(PIECE_LANES); round++) {
        vkey zipped[PIECE_LANES];
        MS_UNROLL
        for (int i = 0; i < PIECE_LANES; i++)
            zipped[i] = i % 2 ? vkey_zip_high(block[i / 2], block[(i + PIECE_LANES) / 2])
                              : vkey_zip_low(block[i / 2], block[(i + PIECE_LANES) / 2]);
        MS_UNROLL
        for (int i = 0; i < PIECE_LANES; i++)
            block[i] = zipped[i];
    }
}

MS_INLINE void prefetch_columns(const char *from, int64_t step, int first) {
    MS_UNROLL
    for (int column = 0; column < KEY_LANES; column++)
        ms_prefetch((uintptr_t)from + (uintptr_t)(first + column) * (uintptr_t)step);
}

/* For KEY_LANES or more contiguous columns, from each of which 16 bytes or more can be read. The
 * processor does not see the next lines coming, as it reads them out of order. */
MS_INLINE bool load_columns(ms_matrix from, const ms_key_format *format, lane_key *keys,
                            int64_t pitch, bool is_float, bool prefetch) {
    enum { COLUMNS_AHEAD = KEY_LANES < 16 ? 16 : KEY_LANES };
    encoder state = encoder_for(format);
    const int64_t last_row = ms_max(from.rows - PIECE_LANES, 0);
    for (int64_t next = 0; next < from.columns; next += KEY_LANES) {
        const int64_t column = ms_min(next, from.columns - KEY_LANES);
        const char *source = from.data + column * from.column_step;
        for (int64_t next_row = 0; next_row < from.rows;) {
            const int64_t row = ms_min(next_row, last_row);
            vkey block[PIECE_LANES];
            transpose_block(block, source + row * KEY_BYTES, from.column_step);
            lane_key *to = keys + row * pitch + column;
            MS_UNROLL
            for (int i = 0; i < PIECE_LANES; i++)
                if (i < from.rows)
                    vkey_store(to + i * pitch, encode(&state, block[i], is_float));
            next_row += PIECE_LANES;
            /* Behind the reads, as the new lines may fall in the same cache sets. */
            if (prefetch && next_row * KEY_BYTES % MS_CACHE_LINE == 0)
                prefetch_columns(source + next_row * KEY_BYTES - MS_CACHE_LINE, from.column_step,
                                 COLUMNS_AHEAD);
        }
        if (prefetch)
            prefetch_columns(source + from.rows * KEY_BYTES - 1, from.column_step, COLUMNS_AHEAD);
    }
    return saw_nan(&state);
}

/* The lanes regime's tiles have short rows, and it prefetches them while it sorts. */
MS_INLINE bool transpose(ms_matrix from, const ms_key_format *format, lane_key *keys,
                         int64_t pitch) {
    enum { LONG_ROW = 512 };
    if (from.columns > LONG_ROW)
        return format->infinity ? load_columns(from, format, keys, pitch, true, true)
                                : load_columns(from, format, keys, pitch, false, true);
    return format->infinity ? load_columns(from, format, keys, pitch, true, false)
                            : load_columns(from, format, keys, pitch, false, false);
}

/* How many columns load_columns() may take. It reads past a short column, which is allowed only
 * where the bytes belong to the columns that follow. */
MS_INLINE int64_t transposable_columns(const ms_matrix *from) {
    if (from->row_step != KEY_BYTES)
        return 0;
    if (from->rows >= PIECE_LANES)
        return from->columns;
    const int64_t column_bytes = from->rows * KEY_BYTES;
    if (from->column_step <= 0 || from->column_step > column_bytes)
        return 0;
    return from->columns - ms_ceil_div(PIECE_BYTES - column_bytes, from->column_step);
}

static bool load_numbers(const ms_matrix *from, const ms_key_format *format, void *keys,
                         int64_t pitch) {
    MS_ASSERT(from->rows >= 1 && from->columns >= 1 && from->columns <= pitch);
    const bool is_float = format->infinity != 0;
    const bool contiguous = from->column_step == KEY_BYTES && from->columns >= KEY_LANES;
    if (contiguous && from->rows == 1)
        return is_float ? load_rows(*from, format, keys, pitch, true, true)
                        : load_rows(*from, format, keys, pitch, false, true);
    if (contiguous)
        return is_float ? load_rows(*from, format, keys, pitch, true, false)
                        : load_rows(*from, format, keys, pitch, false, false);
    ms_matrix part = *from;
    part.columns = transposable_columns(from);
    if (part.columns < KEY_LANES)
        return load_one_by_one(*from, format, keys, pitch);
    const bool has_nan = transpose(part, format, keys, pitch);
    const int64_t done = part.columns;
    if (done == from->columns)
        return has_nan;
    part.data += done * from->column_step;
    part.columns = from->columns - done;
    return load_one_by_one(part, format, (lane_key *)keys + done, pitch) || has_nan;
}

/* Turns ticks into keys. True if there is a NaT. */
static bool wrap_times(lane_key *keys, int64_t rows, int64_t columns, int64_t pitch) {
    vkey nat_seen = {0};
    for (lane_key *row = keys; row < keys + rows * pitch; row += pitch) {
        int64_t i = 0;
        for (; i + KEY_LANES <= columns; i += KEY_LANES) {
            nat_seen |= (vkey)(vkey_load(row + i) == KEY_MIN);
            vkey_store(row + i, (vkey)((vcount)vkey_load(row + i) - 1));
        }
        for (; i < columns; i++) {
            nat_seen |= (lane_key) - (row[i] == KEY_MIN);
            row[i] = (lane_key)((lane_count)row[i] - 1);
        }
    }
    return vkey_any(nat_seen);
}

MS_INLINE bool holds_times(const ms_key_format *format) {
    return KEY_BYTES == sizeof(int64_t) && format->timed;
}

static bool load(const ms_matrix *from, const ms_key_format *format, void *keys, int64_t pitch) {
    bool has_nan = load_numbers(from, format->swapped ? &ms_already_keys : format, keys, pitch);
    if (format->swapped)
        has_nan = encode_rows(keys, from->rows, from->columns, pitch, format);
    return holds_times(format) ? wrap_times(keys, from->rows, from->columns, pitch) : has_nan;
}

static bool load_scattered(const char *from, const int64_t *offsets, int64_t count,
                           const ms_key_format *format, void *keys) {
    for (int64_t i = 0; i < count; i++)
        ((lane_key *)keys)[i] = load_element(from + offsets[i], false);
    const bool has_nan = encode_in_place(keys, count, format);
    return holds_times(format) ? wrap_times(keys, 1, count, count) : has_nan;
}

#endif
