/* An order-keeping map from keys wider than a byte onto 255 digits. */
#include "select/kernels/digits.h"
#include "select/kernels/scan.inc"

enum {
    PADDING_DIGIT = INT8_MAX,
    TOP_DIGIT = PADDING_DIGIT - 1,
    /* Leaves the digits at both ends for the keys outside the range. */
    RANGE_DIGITS = 248,
    SAMPLE_VECTORS = 4,
};

typedef struct key_range {
    lane_key low;
    lane_key high;
} key_range;

MS_INLINE vkey plus(vkey v, lane_count addend) {
    return (vkey)((vcount)v + addend);
}

/* For a vector of keys or more. The largest key is left out of the high end, as it stands for NaN.
 */
MS_INLINE key_range range_of(const lane_key *keys, int64_t count) {
    const int64_t last = count - KEY_LANES;
    vkey low = vkey_load(keys + last);
    vkey past_high = plus(low, 1);
    for (int64_t i = 0; i < last; i += KEY_LANES) {
        low = vkey_min(low, vkey_load(keys + i));
        past_high = vkey_max(past_high, plus(vkey_load(keys + i), 1));
    }
    const lane_key lowest = (lane_key)~vkey_largest(~low);
    const lane_key past_highest = vkey_largest(past_high);
    return (key_range){lowest, (lane_key)(past_highest > lowest ? past_highest - 1 : lowest)};
}

/* Without the keys at its two ends, if others are left. A value that marks missing data would else
 * take up most of the range. */
MS_INLINE key_range trim(const vkey *sample, key_range range) {
    /* Each wraps the keys beyond one end to the top, the nearest highest. */
    const lane_count from_low = (lane_count)((lane_count)range.low - (lane_count)KEY_MIN);
    const lane_count from_high = (lane_count)((lane_count)KEY_MIN - (lane_count)range.high);
    vkey above = vkey_splat(KEY_MIN);
    vkey below = above;
    MS_UNROLL
    for (int i = 0; i < SAMPLE_VECTORS; i++) {
        above = vkey_max(above, (vkey)(from_low - (vcount)sample[i]));
        below = vkey_max(below, plus(sample[i], from_high));
    }
    const key_range inner = {(lane_key)(from_low - (lane_count)vkey_largest(above)),
                             (lane_key)((lane_count)vkey_largest(below) - from_high)};
    return inner.low <= inner.high && inner.high < range.high ? inner : range;
}

/* Floats that reach zero leave most keys unused: those of tiny numbers. This is how far that gap
 * reaches from zero, judged by a sample and its range, or 0 if it is not worth closing. */
MS_INLINE lane_key gap_around_zero(const vkey *sample, key_range range) {
    if (range.low > 0 || range.high < 0 || range.low == range.high)
        return 0;
    /* Subtracting from the smallest key puts the smallest magnitude on top and zero lowest. */
    vkey top = vkey_splat(KEY_MIN);
    MS_UNROLL
    for (int i = 0; i < SAMPLE_VECTORS; i++)
        top = vkey_max(top,
                       (vkey)((lane_count)KEY_MIN - (vcount)vkey_apply_sign(sample[i], sample[i])));
    const lane_key least = (lane_key)((lane_count)KEY_MIN - (lane_count)vkey_largest(top));
    if (least <= 0)
        return 0;
    const int64_t spread = ms_max(ms_max(range.high, ~range.low) - least, 0);
    /* Between two signs the rank is likely near zero, so smaller numbers keep digits too. */
    const int64_t margin = range.low < 0 && range.high > 0 ? spread : 0;
    return (lane_key)(spread < least / 2 ? least - margin - 1 : 0);
}

/* A key is moved towards zero by `gap`, and shifted. Its digit is how far that lies from the
 * shifted centre, as far as digits reach. */
typedef struct scale {
    lane_key centre;
    lane_key gap;
    int shift;
} scale;

/* The range grows by half on a side whose tail is wanted, as a small sample misses the tails. */
MS_INLINE scale scale_for(key_range range, lane_key gap, bool low_tail, bool high_tail) {
    int64_t low = range.low + (range.low < 0 ? gap : 0);
    int64_t high = range.high - (range.high > 0 ? gap : 0);
    const int64_t half = (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
    if (low_tail)
        low = ms_max(low, KEY_MIN + half) - half;
    if (high_tail)
        high = ms_min(high, KEY_MAX - half) + half;
    const uint64_t span = (uint64_t)high - (uint64_t)low;
    const int shift = __builtin_clzll(UINT8_MAX) - __builtin_clzll(span | UINT8_MAX);
    return (scale){(lane_key)(low + (int64_t)(span / 2)), gap,
                   shift + (span >> shift > RANGE_DIGITS)};
}

MS_INLINE lane_key saturated(__int128 key) {
    return (lane_key)(key < KEY_MIN ? KEY_MIN : key > KEY_MAX ? KEY_MAX : key);
}

MS_INLINE key_range keys_of_digits(scale map, ms_digit_range digits) {
    const __int128 origin = map.centre >> map.shift;
    const int64_t width = (int64_t)1 << map.shift;
    const __int128 low = (origin + digits.low) * width;
    const __int128 high = (origin + digits.high + 1) * width - 1;
    return (key_range){
        digits.low == INT8_MIN ? KEY_MIN : saturated(low > 0 ? low + map.gap : low - map.gap),
        digits.high >= TOP_DIGIT ? KEY_MAX : saturated(high < 0 ? high - map.gap : high + map.gap)};
}

/* For the ranks from `first` to `last`. */
MS_INLINE scale scale_from_sample(const char *elements, int64_t count, const ms_key_format *format,
                                  int64_t first, int64_t last) {
    /* Lopsided, as data that rises and falls has only its extremes at the ends and in the middle.
     */
    static const int quarters[SAMPLE_VECTORS] = {0, 1, 2, 4};
    encoder state = encoder_for(format);
    vkey sample[SAMPLE_VECTORS];
    MS_UNROLL
    for (int i = 0; i < SAMPLE_VECTORS; i++) {
        const int64_t start = quarters[i] * (count - KEY_LANES) >> 2;
        sample[i] = encode(&state, vkey_load(elements + start * KEY_BYTES), format->infinity != 0);
    }
    const key_range range =
        trim(sample, range_of((const lane_key *)sample, SAMPLE_VECTORS * KEY_LANES));
    const int64_t tail = count / 5;
    return scale_for(range, gap_around_zero(sample, range), first < tail, last >= count - tail);
}

/* With no shift, the distance from the centre could overflow, so keys are clamped first. */
typedef enum mapping { SHIFTED, GAPPED, CLAMPED } mapping;

/* AVX2 cannot shift a 64-bit lane with its sign. The bias cancels in a difference. */
MS_INLINE vcount shifted(vkey keys, int shift) {
    return KEY_BYTES < 8 ? (vcount)(keys >> shift) : (vcount)(keys ^ KEY_MIN) >> shift;
}

MS_INLINE vkey close_gap(encoder *state, vkey elements, lane_key gap, bool is_float) {
    if (is_float)
        return vkey_apply_sign(vkey_max(magnitude_of(state, elements), vkey_splat(gap)) - gap,
                               elements);
    const vkey keys = encode(state, elements, false);
    return keys - vkey_clamp(keys, (lane_key)-gap, gap);
}

/* One vector of digits from KEY_BYTES of elements, in the order of vkey_pack_bytes(). */
MS_INLINE vkey digits_of(const char *elements, scale map, encoder *state, bool is_float,
                         mapping kind) {
    const vcount origin = shifted(vkey_splat(map.centre), map.shift);
    vkey wide[KEY_BYTES];
    MS_UNROLL
    for (int j = 0; j < KEY_BYTES; j++) {
        vkey v = vkey_load(elements + j * MS_VECTOR_BYTES);
        v = kind == SHIFTED ? encode(state, v, is_float) : close_gap(state, v, map.gap, is_float);
        if (kind == CLAMPED)
            v = vkey_clamp(v, saturated((__int128)map.centre + INT8_MIN),
                           saturated((__int128)map.centre + INT8_MAX));
        wide[j] = (vkey)(shifted(v, map.shift) - origin);
    }
    return vkey_pack_bytes(wide, TOP_DIGIT);
}

MS_INLINE int64_t element_of_digit(uint64_t place) {
    const uint64_t byte = place % MS_VECTOR_BYTES;
    return (int64_t)(place - byte + byte % PIECE_BYTES / PIECE_LANES * KEY_LANES +
                     byte / PIECE_BYTES * PIECE_LANES + byte % PIECE_LANES);
}

MS_INLINE bool write_digits_as(int8_t *digits, const char *elements, int64_t count, scale map,
                               encoder state, uintptr_t ahead, bool is_float, mapping kind) {
    enum { STEP = MS_VECTOR_BYTES * KEY_BYTES };
    const uintptr_t pace = ahead ? STEP / 2 : STEP;
    ahead = ahead ? ahead : (uintptr_t)elements + PREFETCH_BYTES;
    for (; count >= MS_VECTOR_BYTES; count -= MS_VECTOR_BYTES) {
        MS_UNROLL
        for (int offset = 0; offset < STEP; offset += MS_CACHE_LINE)
            ms_prefetch(ahead + offset);
        vkey_store(digits, digits_of(elements, map, &state, is_float, kind));
        ahead += pace;
        elements += STEP;
        digits += MS_VECTOR_BYTES;
    }
    if (count > 0) {
        vkey rest[KEY_BYTES];
        vkey beyond[KEY_BYTES];
        MS_UNROLL
        for (int j = 0; j < KEY_BYTES; j++) {
            rest[j] = (vkey){0};
            beyond[j] = vkey_lanes_from(ms_clamp(count - j * KEY_LANES, 0, KEY_LANES));
        }
        memcpy(rest, elements, (size_t)count * KEY_BYTES);
        const vu8 padding = (vu8)vkey_pack_bytes(beyond, 0);
        const vu8 last = (vu8)digits_of((const char *)rest, map, &state, is_float, kind);
        vkey_store(digits, (vkey)((last & ~padding) | (padding & PADDING_DIGIT)));
    }
    return !saw_nan(&state);
}

MS_INLINE bool write_digits_of(int8_t *digits, const char *elements, int64_t count, scale map,
                               encoder state, uintptr_t ahead, bool is_float) {
    if (map.shift == 0)
        return write_digits_as(digits, elements, count, map, state, ahead, is_float, CLAMPED);
    if (map.gap)
        return write_digits_as(digits, elements, count, map, state, ahead, is_float, GAPPED);
    return write_digits_as(digits, elements, count, map, state, ahead, is_float, SHIFTED);
}

/* Pads the digits to whole vectors, and prefetches half of `ahead`, or else the elements. False if
 * there is a NaN. */
static MS_NOINLINE bool write_digits(int8_t *digits, const char *elements, int64_t count,
                                     const scale *map, const ms_key_format *format,
                                     uintptr_t ahead) {
    const encoder state = encoder_for(format);
    return format->infinity ? write_digits_of(digits, elements, count, *map, state, ahead, true)
                            : write_digits_of(digits, elements, count, *map, state, ahead, false);
}
