#include "simd/keys.h"

#include "checks.h"
#include "support/random.h"

static vkey any_keys(uint64_t *seed) {
    static const lane_key edges[] = {KEY_MIN, KEY_MIN + 1, -1, 0, 1, KEY_MAX - 1, KEY_MAX};
    vkey keys = {0};
    for (int i = 0; i < KEY_LANES; i++)
        keys[i] = (lane_key)(random_below(seed, 3) ? (lane_key)random_bits(seed)
                                                   : edges[random_below(seed, 7)]);
    return keys;
}

/* From no lane set to all. */
static vkey any_mask(uint64_t *seed) {
    const int64_t density =
        random_below(seed, 2) ? random_below(seed, 65) : random_below(seed, 2) * 64;
    vkey mask = {0};
    for (int i = 0; i < KEY_LANES; i++)
        mask[i] = (lane_key)(random_below(seed, 64) < density ? -1 : 0);
    return mask;
}

static void check_lanes(vkey a, vkey b, vkey mask, int64_t count) {
    const vkey signless = a & (vkey)(b != 0);
    const lane_count ones = (lane_count)(UINT64_MAX / ((1U << PART_BITS) - 1));
    const vcount even = (vcount)a & (lane_count)~ones;
    for (int i = 0; i < KEY_LANES; i++) {
        const int half = i / PIECE_LANES * PIECE_LANES + i % PIECE_LANES / 2;
        const vkey zipped = i % 2 ? b : a;
        EXPECT(vkey_splat(a[0])[i] == a[0]);
        EXPECT(vkey_min(a, b)[i] == (a[i] < b[i] ? a[i] : b[i]));
        EXPECT(vkey_max(a, b)[i] == (a[i] > b[i] ? a[i] : b[i]));
        EXPECT(vkey_select(mask, a, b)[i] == (mask[i] ? a[i] : b[i]));
        EXPECT(vkey_apply_sign(signless, b)[i] ==
               (b[i] < 0 ? (lane_key)(0 - (lane_count)signless[i]) : signless[i]));
        EXPECT(vcount_tally((vcount)a, mask)[i] == (lane_count)((lane_count)a[i] + (mask[i] != 0)));
        EXPECT((lane_count)vkey_shift_in((vkey)even, mask)[i] ==
               even[i] / 2 + (mask[i] ? (lane_count)(ones << (PART_BITS - 1)) : 0));
        EXPECT(vkey_lanes_from(count)[i] == (i < count ? 0 : -1));
        EXPECT(vkey_zip_low(a, b)[i] == zipped[half]);
        EXPECT(vkey_zip_high(a, b)[i] == zipped[half + PIECE_LANES / 2]);
    }
}

static void check_across_lanes(vkey a, vkey mask) {
    const vcount counts = (vcount)a & (lane_count)INT16_MAX;
    lane_key packed[KEY_LANES];
    const int64_t stored = vkey_store_unless(packed, a, mask);
    int64_t unmasked = 0;
    int64_t sum = 0;
    uint64_t bits = 0;
    lane_key largest = KEY_MIN;
    for (int i = 0; i < KEY_LANES; i++) {
        if (mask[i])
            bits |= (((uint64_t)1 << VKEY_BITS_PER_LANE) - 1) << i * VKEY_BITS_PER_LANE;
        else
            EXPECT(packed[unmasked++] == a[i]);
        sum += (int64_t)counts[i];
        largest = (lane_key)(a[i] > largest ? a[i] : largest);
    }
    EXPECT(stored == unmasked);
    EXPECT(vkey_bits(mask) == bits);
    EXPECT(vkey_all(mask) == (unmasked == 0));
    EXPECT(vkey_any(mask) == (unmasked < KEY_LANES));
    EXPECT(vkey_largest(a) == largest);
    EXPECT(vcount_sum(counts) == sum);
}

static void check_memory(uint64_t *seed) {
    lane_key keys[3 * KEY_LANES];
    for (int part = 0; part < 3; part++)
        vkey_store(keys + part * KEY_LANES, any_keys(seed));
    const int64_t first = random_below(seed, PIECE_LANES);
    const int64_t step = random_below(seed, 2 * PIECE_LANES);
    const vkey pieces = vkey_load_pieces((const char *)(keys + first), step * KEY_BYTES);
    for (int i = 0; i < KEY_LANES; i++) {
        EXPECT(vkey_load(keys + first)[i] == keys[first + i]);
        EXPECT(pieces[i] == keys[first + i / PIECE_LANES * step + i % PIECE_LANES]);
    }
    const lane_count *counts = (const lane_count *)keys + first;
    for (int i = 0; i < MS_VECTOR_BYTES / 8; i++)
        EXPECT((uint64_t)vcount_widen(counts)[i] == counts[i]);
}

static void check_packing(uint64_t *seed) {
    vkey keys[KEY_BYTES];
    for (int part = 0; part < KEY_BYTES; part++)
        keys[part] = any_keys(seed) >> (int)random_below(seed, MS_KEY_BITS);
    const int8_t most = (int8_t)random_below(seed, 128);
    int8_t bytes[MS_VECTOR_BYTES];
    vkey_store(bytes, vkey_pack_bytes(keys, most));
    for (int i = 0; i < MS_VECTOR_BYTES; i++) {
        const int lane = i / PIECE_BYTES * PIECE_LANES + i % PIECE_LANES;
        const int64_t key = (int64_t)keys[i % PIECE_BYTES / PIECE_LANES][lane];
        EXPECT(bytes[i] == (key < INT8_MIN ? INT8_MIN : key > most ? most : key));
    }
}

static void check_round(uint64_t *seed) {
    const vkey a = any_keys(seed);
    const vkey b = any_keys(seed);
    const vkey mask = any_mask(seed);
    check_lanes(a, b, mask, random_below(seed, KEY_LANES + 1));
    check_across_lanes(a, mask);
    check_memory(seed);
    check_packing(seed);
}

const simd_checks MS_FOR_TARGET(MS_PASTE(keys, MS_KEY_BITS)) = {check_round};
