/* Single passes over a buffer of keys. */
#ifndef MS_SELECT_SCAN_INC
#define MS_SELECT_SCAN_INC

#include "select/kernels/load.inc"

enum {
    /* Loaded before any is stored, as a load may have to wait for the stores before it. */
    SIFTED_VECTORS = 8,
    LINE_KEYS = MS_CACHE_LINE / KEY_BYTES,
    /* The most keys that one vector of counts can tally, in whole groups of four vectors. */
    TALLY_KEYS = KEY_LANES * ((MS_KEY_BITS == 8 ? UINT8_MAX : INT16_MAX) / 4 * 4),
};

/* The next vector, with the largest key in the lanes past the end. */
MS_INLINE vkey load_padded(const lane_key *keys, int64_t left) {
    const vkey beyond = vkey_lanes_from(ms_clamp(left, 0, KEY_LANES));
    return vkey_select(beyond, vkey_splat(KEY_MAX), vkey_load(keys));
}

typedef enum key_test { IS_BELOW, IS_EQUAL } key_test;

MS_INLINE vkey test_keys(vkey keys, lane_key operand, key_test test) {
    return test == IS_BELOW ? (vkey)(keys < operand) : (vkey)(keys == operand);
}

MS_INLINE int64_t count_passing(const lane_key *keys, int64_t count, lane_key operand,
                                key_test test) {
    int64_t total = 0;
    for (; count > 0; count -= TALLY_KEYS) {
        const int64_t part = ms_min(count, TALLY_KEYS);
        vcount counts[4] = {{0}};
        int64_t i = 0;
        for (; i + 4 * (int64_t)KEY_LANES <= part; i += 4 * (int64_t)KEY_LANES) {
            MS_UNROLL
            for (int64_t j = 0; j < 4; j++)
                counts[j] = vcount_tally(
                    counts[j], test_keys(vkey_load(keys + i + j * KEY_LANES), operand, test));
        }
        for (; i < part; i += KEY_LANES)
            counts[0] = vcount_tally(counts[0], test_keys(vkey_load(keys + i), operand, test) &
                                                    ~vkey_lanes_from(ms_min(part - i, KEY_LANES)));
        total += vcount_sum((counts[0] + counts[1]) + (counts[2] + counts[3]));
        keys += part;
    }
    return total;
}

static int64_t count_below(const void *keys, int64_t count, int64_t key) {
    return count_passing(keys, count, (lane_key)key, IS_BELOW);
}

static int64_t count_equal(const void *keys, int64_t count, int64_t key) {
    return count_passing(keys, count, (lane_key)key, IS_EQUAL);
}

static int64_t order_nans(void *buffer, int64_t count, int64_t infinity) {
    lane_key *keys = buffer;
    int64_t total = 0;
    for (int64_t i = 0; i < count;) {
        const int64_t end = ms_min(count, i + TALLY_KEYS);
        vkey is_nan = {0};
        vcount counts = {0};
#pragma GCC unroll 2
        for (; i < end; i += KEY_LANES) {
            const vkey v = vkey_load(keys + i);
            is_nan = nan_lanes(v, (lane_key)infinity);
            counts = vcount_tally(counts, is_nan);
            vkey_store(keys + i, vkey_select(is_nan, vkey_splat(KEY_MAX), v));
        }
        total += vcount_sum(counts + (vcount)(is_nan & vkey_lanes_from(KEY_LANES - (i - end))));
    }
    return total;
}

MS_INLINE vkey left_out_lanes(ms_flags flags, int64_t at) {
    return (vkey)(vkey_widen_bytes(flags.bytes + at) == 0) ^ (lane_key) - !flags.keep_if;
}

static int64_t leave_out(void *buffer, int64_t count, ms_flags flags, int64_t key) {
    lane_key *keys = buffer;
    const vkey filler = vkey_splat((lane_key)key);
    int64_t total = 0;
    for (int64_t i = 0; i < count;) {
        const int64_t end = ms_min(count, i + TALLY_KEYS);
        vkey out = {0};
        vcount counts = {0};
        for (; i < end; i += KEY_LANES) {
            out = left_out_lanes(flags, i);
            counts = vcount_tally(counts, out);
            vkey_store(keys + i, vkey_select(out, filler, vkey_load(keys + i)));
        }
        total += vcount_sum(counts + (vcount)(out & vkey_lanes_from(KEY_LANES - (i - end))));
    }
    return total;
}

static int64_t successor(const void *buffer, int64_t count, int64_t rank, int64_t key) {
    if (key == KEY_MAX || count_below(buffer, count, key + 1) > rank + 1)
        return key;
    /* Subtracting from `origin` wraps the keys above `key` to the top, the nearest highest. */
    const lane_count origin = (lane_count)((lane_count)key - (lane_count)KEY_MIN);
    const lane_key *keys = buffer;
    vkey nearest = vkey_splat(KEY_MIN);
    int64_t i = 0;
    for (; i + KEY_LANES < count; i += KEY_LANES)
        nearest = vkey_max(nearest, (vkey)(origin - (vcount)vkey_load(keys + i)));
    nearest = vkey_max(nearest, (vkey)(origin - (vcount)load_padded(keys + i, count - i)));
    return (lane_key)(origin - (lane_count)vkey_largest(nearest));
}

static int64_t find(const void *buffer, int64_t count, int64_t wanted, int64_t *skip) {
    enum { GROUP = 4 * KEY_LANES };
    const char *keys = buffer;
    const lane_key key = (lane_key)wanted;
    int64_t start = 0;
    for (; start + GROUP <= count; start += GROUP) {
        vkey matches[4];
        MS_UNROLL
        for (int64_t j = 0; j < 4; j++)
            matches[j] = (vkey)(vkey_load(keys + start * KEY_BYTES + j * MS_VECTOR_BYTES) == key);
        if (MS_LIKELY(!vkey_any((matches[0] | matches[1]) | (matches[2] | matches[3]))))
            continue;
        const int64_t found =
            *skip ? vcount_sum((vcount)(-(matches[0] + matches[1] + matches[2] + matches[3]))) : 1;
        if (*skip < found)
            break;
        *skip -= found;
    }
    for (; start + KEY_LANES <= count; start += KEY_LANES)
        for (uint64_t bits = vkey_bits((vkey)(vkey_load(keys + start * KEY_BYTES) == key)); bits;) {
            const int bit = __builtin_ctzll(bits);
            if ((*skip)-- == 0)
                return start + bit / VKEY_BITS_PER_LANE;
            bits ^= (((uint64_t)1 << VKEY_BITS_PER_LANE) - 1) << bit;
        }
    for (; start < count; start++)
        if (load_element(keys + start * KEY_BYTES, false) == key && (*skip)-- == 0)
            return start;
    return -1;
}

MS_INLINE int64_t sift(vkey v, lane_key low, lane_key high, lane_key *kept, vcount *below) {
    const vkey is_below = (vkey)(v < low);
    *below = vcount_tally(*below, is_below);
    return vkey_store_unless(kept, v, is_below | (vkey)(v > high));
}

static ms_census bracket(const void *buffer, int64_t count, int64_t low, int64_t high,
                         void *output) {
    MS_ASSERT(low >= KEY_MIN && low <= high && high <= KEY_MAX);
    const lane_key *keys = buffer;
    lane_key *kept = output;
    int64_t below = 0;
    for (int64_t i = 0; i < count;) {
        const int64_t end = ms_min(count, i + TALLY_KEYS);
        vcount counts = {0};
        for (; i + SIFTED_VECTORS * (int64_t)KEY_LANES <= end;) {
            vkey held[SIFTED_VECTORS];
            MS_UNROLL
            for (int j = 0; j < SIFTED_VECTORS; j++, i += KEY_LANES)
                held[j] = vkey_load(keys + i);
            MS_UNROLL
            for (int j = 0; j < SIFTED_VECTORS; j++)
                kept += sift(held[j], (lane_key)low, (lane_key)high, kept, &counts);
        }
        for (; i < end; i += KEY_LANES)
            kept +=
                sift(load_padded(keys + i, end - i), (lane_key)low, (lane_key)high, kept, &counts);
        below += vcount_sum(counts);
    }
    /* A bracket that reaches the largest key keeps the padding too. */
    return (ms_census){below, high == KEY_MAX ? count - below : kept - (lane_key *)output};
}

#endif
