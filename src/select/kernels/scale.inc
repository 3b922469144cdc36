/* An order-keeping map from keys wider than a byte onto 255 digits. */
#include "select/kernels/digits.h"
#include "select/kernels/load.inc"

enum { PADDING_DIGIT = 255, SAMPLE_VECTORS = 4 };

typedef struct key_range {
    lane_key low;
    lane_key high;
} key_range;

MS_INLINE vkey plus(vkey v, lane_count addend) {
    return (vkey)((vcount)v + addend);
}

MS_INLINE vkey clamp(vkey v, lane_key low, lane_key high) {
    return vkey_min(vkey_max(v, vkey_splat(low)), vkey_splat(high));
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

/* A key is moved towards zero by `gap`, then clamped to the range. Its digit is its distance from
 * the low end, shifted. */
typedef struct scale {
    key_range range;
    lane_key gap;
    int shift;
} scale;

/* One more key at each end stands for all those outside, so that the keys inside stay distinct. */
MS_INLINE scale scale_for(key_range range, lane_key gap) {
    range.low = (lane_key)(range.low + (range.low < 0 ? gap : 0));
    range.high = (lane_key)(range.high - (range.high > 0 ? gap : 0));
    range.low = (lane_key)(range.low - (range.low > KEY_MIN));
    range.high = (lane_key)(range.high + (range.high < KEY_MAX));
    const uint64_t span = (lane_count)((lane_count)range.high - (lane_count)range.low);
    const int shift = __builtin_clzll(UINT8_MAX) - __builtin_clzll(span | UINT8_MAX);
    return (scale){range, gap, shift + (span >> shift == PADDING_DIGIT)};
}

MS_INLINE key_range keys_of_digits(scale map, ms_digit_range digits) {
    const lane_count origin = (lane_count)map.range.low;
    const uint64_t top = (uint64_t)(lane_count)((lane_count)map.range.high - origin) >> map.shift;
    const uint64_t first = (uint64_t)(digits.low - INT8_MIN);
    const uint64_t last = (uint64_t)(digits.high - INT8_MIN);
    const lane_key low = (lane_key)(origin + (first << map.shift));
    const lane_key high = (lane_key)(origin + ((last + 1) << map.shift) - 1);
    const lane_count gap = (lane_count)map.gap;

    return (key_range){first == 0 ? KEY_MIN : (lane_key)((lane_count)low + (low > 0 ? gap : -gap)),
                       last >= top ? KEY_MAX
                                   : (lane_key)((lane_count)high + (high < 0 ? -gap : gap))};
}

MS_INLINE scale scale_from_sample(const char *elements, int64_t count,
                                  const ms_key_format *format) {
    /* Lopsided, as data that rises and falls has only its extremes at the ends and in the middle.
     */
    static const int quarters[SAMPLE_VECTORS] = {0, 1, 2, 4};
    const int64_t last = count - KEY_LANES;
    encoder state = encoder_for(format);
    vkey sample[SAMPLE_VECTORS];
    MS_UNROLL
    for (int i = 0; i < SAMPLE_VECTORS; i++)
        sample[i] = encode(&state, vkey_load(elements + (quarters[i] * last >> 2) * KEY_BYTES),
                           format->infinity != 0);
    const key_range range = range_of((const lane_key *)sample, SAMPLE_VECTORS * KEY_LANES);
    return scale_for(range, gap_around_zero(sample, range));
}

/* One vector of digits from KEY_BYTES of elements: byte j of a lane comes from vector j. */
MS_INLINE vkey digits_of(const char *elements, int64_t count, scale map, encoder *state,
                         bool is_float, bool has_gap) {
    vcount packed = {0};
    MS_UNROLL
    for (int j = 0; j < KEY_BYTES; j++) {
        vkey v = encode(state, vkey_load(elements + j * MS_VECTOR_BYTES), is_float);
        if (has_gap)
            v -= clamp(v, (lane_key)-map.gap, map.gap);
        v = clamp(v, map.range.low, map.range.high);
        vcount digits = ((vcount)v - (lane_count)map.range.low) >> map.shift;
        if (count < MS_VECTOR_BYTES)
            digits |= (vcount)vkey_lanes_from(ms_clamp(count - j * KEY_LANES, 0, KEY_LANES)) &
                      PADDING_DIGIT;
        packed |= digits << 8 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? KEY_BYTES - 1 - j : j);
    }
    return (vkey)((vu8)packed ^ 0x80);
}

MS_INLINE int64_t element_of_digit(unsigned place) {
    const unsigned byte = place % MS_VECTOR_BYTES;
    return place - byte + byte % KEY_BYTES * KEY_LANES + byte / KEY_BYTES;
}

MS_INLINE bool write_digits_as(int8_t *digits, const char *elements, int64_t count, scale map,
                               encoder state, uintptr_t ahead, bool is_float, bool has_gap) {
    enum { STEP = MS_VECTOR_BYTES * KEY_BYTES };
    for (; count >= MS_VECTOR_BYTES; count -= MS_VECTOR_BYTES) {
        MS_UNROLL
        for (int offset = 0; offset < STEP / 2; offset += MS_CACHE_LINE)
            ms_prefetch(ahead + offset);
        vkey_store(digits, digits_of(elements, MS_VECTOR_BYTES, map, &state, is_float, has_gap));
        ahead += STEP / 2;
        elements += STEP;
        digits += MS_VECTOR_BYTES;
    }
    if (count > 0) {
        char rest[STEP];
        MS_UNROLL
        for (int offset = 0; offset < STEP; offset += MS_VECTOR_BYTES)
            vkey_store(rest + offset, (vkey){0});
        memcpy(rest, elements, (size_t)count * KEY_BYTES);
        vkey_store(digits, digits_of(rest, count, map, &state, is_float, has_gap));
    }
    return !saw_nan(&state);
}

/* Pads the digits to whole vectors, and prefetches half of `ahead`. False if there is a NaN. */
static bool write_digits(int8_t *digits, const char *elements, int64_t count, scale map,
                         const ms_key_format *format, uintptr_t ahead) {
    const encoder state = encoder_for(format);
    if (format->infinity)
        return map.gap ? write_digits_as(digits, elements, count, map, state, ahead, true, true)
                       : write_digits_as(digits, elements, count, map, state, ahead, true, false);
    return map.gap ? write_digits_as(digits, elements, count, map, state, ahead, false, true)
                   : write_digits_as(digits, elements, count, map, state, ahead, false, false);
}
