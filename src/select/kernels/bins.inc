/* Passes that look up each key's bin. Vectors find the bins, and scalar code does the rest. */
#include "select/kernels/scan.inc"

enum {
    WORD_KEYS = 64,
    /* Read before any is counted, as a load may have to wait for the stores before it. */
    COUNTED_AT_ONCE = 8,
};

/* For whole words of keys. Whatever lies past the last key has a valid bin too. */
static void find_bins(lane_count *bins, const lane_key *keys, int64_t count, ms_bin_map map) {
    MS_ASSERT(count <= MS_BINNED_KEYS);
    const lane_count origin = (lane_count)ms_without_gap(map.low, map.gap);
#pragma GCC unroll 2
    for (int64_t i = 0; i < ms_round_up(count, WORD_KEYS); i += KEY_LANES) {
        vkey v = vkey_clamp(vkey_load(keys + i), (lane_key)map.low, (lane_key)map.high);
        v -= vkey_clamp(v, (lane_key)-map.gap, (lane_key)map.gap);
        vkey_store(bins + i, (vkey)(((vcount)v - origin) >> map.shift));
    }
}

static void count_bins(const void *keys, int64_t count, const ms_bin_map *map, uint32_t *counts) {
    lane_count bins[MS_BINNED_KEYS];
    find_bins(bins, keys, count, *map);
    int64_t i = 0;
    for (; i + COUNTED_AT_ONCE <= count; i += COUNTED_AT_ONCE) {
        size_t held[COUNTED_AT_ONCE];
        MS_UNROLL
        for (int j = 0; j < COUNTED_AT_ONCE; j++)
            held[j] = bins[i + j];
        MS_UNROLL
        for (int j = 0; j < COUNTED_AT_ONCE; j++)
            counts[held[j]]++;
    }
    for (; i < count; i++)
        counts[bins[i]]++;
}

static int64_t sift_bins(const void *keys, int64_t count, const ms_bin_map *map,
                         const uint8_t *wanted, ms_binned_key *found) {
    lane_count bins[MS_BINNED_KEYS];
    find_bins(bins, keys, count, *map);
    int64_t total = 0;
    for (int64_t first = 0; first < count; first += WORD_KEYS) {
        uint64_t marks = 0;
        MS_UNROLL
        for (int i = WORD_KEYS - 1; i >= 0; i--)
            marks = 2 * marks + wanted[bins[first + i]];
        marks &= UINT64_MAX >> ms_max(first + WORD_KEYS - count, 0);
        for (; marks; marks &= marks - 1) {
            const int64_t at = first + __builtin_ctzll(marks);
            found[total++] = (ms_binned_key){((const lane_key *)keys)[at], bins[at]};
        }
    }
    return total;
}
