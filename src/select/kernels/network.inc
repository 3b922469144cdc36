/* Sorting networks over an array of vectors: every lane is sorted on its own. */
#ifndef MS_SELECT_NETWORK_INC
#define MS_SELECT_NETWORK_INC

#include "simd/keys.h"

enum { BLOCK = 16 };

/* Batcher's odd-even merge sort of 16, a wire in each hex digit. The pairs that stay below any
 * smaller size sort that size. */
static const uint8_t block_pairs[] = {
    0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x67, 0x46, 0x57, 0x56, 0x04, 0x26, 0x24, 0x15, 0x37, 0x35,
    0x12, 0x34, 0x56, 0x89, 0xAB, 0x8A, 0x9B, 0x9A, 0xCD, 0xEF, 0xCE, 0xDF, 0xDE, 0x8C, 0xAE, 0xAC,
    0x9D, 0xBF, 0xBD, 0x9A, 0xBC, 0xDE, 0x08, 0x4C, 0x48, 0x2A, 0x6E, 0x6A, 0x24, 0x68, 0xAC, 0x19,
    0x5D, 0x59, 0x3B, 0x7F, 0x7B, 0x35, 0x79, 0xBD, 0x12, 0x34, 0x56, 0x78, 0x9A, 0xBC, 0xDE};

/* One vector of slices. Sorting also prefetches the next tile, spread thinly over the work. */
typedef struct lane_group {
    lane_key *keys;
    int64_t pitch;
    int64_t length;
    uintptr_t ahead;
    uintptr_t ahead_step;
} lane_group;

MS_INLINE vkey keys_at(lane_group group, int64_t position) {
    return vkey_load(group.keys + position * group.pitch);
}

MS_INLINE lane_group part_of(lane_group group, int64_t start, int64_t length) {
    return (lane_group){group.keys + start * group.pitch, group.pitch, length,
                        group.ahead + (uintptr_t)start * group.ahead_step, group.ahead_step};
}

MS_INLINE void exchange(vkey *low, vkey *high) {
    const vkey smaller = vkey_min(*low, *high);
    *high = vkey_max(*low, *high);
    *low = smaller;
}

/* Sorts `least` to `size` vectors, padded to `size` with the largest key. */
MS_INLINE void sort_sized(vkey *to, lane_group from, int least, int size) {
    vkey v[BLOCK];
    MS_UNROLL
    for (int i = 0; i < size; i++) {
        v[i] = vkey_splat(KEY_MAX);
        /* Past the last position there may be no page, and prefetching from none is slow. */
        if (i < least || i < from.length) {
            v[i] = keys_at(from, i);
            ms_prefetch(from.ahead + (uintptr_t)i * from.ahead_step);
        }
    }
    MS_UNROLL
    for (size_t i = 0; i < sizeof block_pairs; i++)
        if (block_pairs[i] % BLOCK < size)
            exchange(&v[block_pairs[i] / BLOCK], &v[block_pairs[i] % BLOCK]);
    MS_UNROLL
    for (int i = 0; i < size; i++)
        to[i] = v[i];
}

/* The fields come singly, so that they travel in registers. */
// NOLINTNEXTLINE(readability-non-const-parameter): the check misses the use in an initialiser
static MS_NOINLINE void sort_fields(vkey *to, lane_key *keys, int64_t pitch, int64_t length,
                                    uintptr_t ahead, uintptr_t ahead_step) {
    const lane_group from = {keys, pitch, length, ahead, ahead_step};
    if (length > 14)
        sort_sized(to, from, 15, 16);
    else if (length > 12)
        sort_sized(to, from, 13, 14);
    else if (length > 10)
        sort_sized(to, from, 11, 12);
    else if (length > 8)
        sort_sized(to, from, 9, 10);
    else if (length > 4)
        sort_sized(to, from, 5, 8);
    else if (length > 2)
        sort_sized(to, from, 3, 4);
    else
        sort_sized(to, from, 2, 2);
}

/* Sorts up to BLOCK vectors from the front of a group. */
MS_INLINE void sort_block(vkey *to, lane_group from) {
    if (from.length > 1) {
        sort_fields(to, from.keys, from.pitch, from.length, from.ahead, from.ahead_step);
    } else {
        ms_prefetch(from.ahead);
        to[0] = keys_at(from, 0);
    }
}

/* The stages of a bitonic merge of `size` registers, from wires `distance` apart down to 1. */
MS_INLINE void merge_stages(vkey *v, int size, int distance) {
    MS_UNROLL
    for (int stage = 3; stage >= 0; stage--) {
        MS_UNROLL
        for (int i = 0; i < size; i++)
            if (1 << stage <= distance && (i & 1 << stage) == 0)
                exchange(&v[i], &v[i + (1 << stage)]);
    }
}

/* The first three stages of merging two sorted runs of 4 * step. They leave eight bitonic runs. */
MS_INLINE void begin_merge(vkey *runs, int64_t step) {
    for (int64_t i = 0; i < step; i++) {
        vkey *const halves[2] = {runs + i, runs + 5 * step - 1 - i};
        vkey v[8];
        MS_UNROLL
        for (int j = 0; j < 8; j++)
            v[j] = halves[j / 4][j % 4 * step];
        MS_UNROLL
        for (int j = 0; j < 4; j++)
            exchange(&v[j], &v[7 - j]);
        merge_stages(v, 8, 2);
        MS_UNROLL
        for (int j = 0; j < 8; j++)
            halves[j / 4][j % 4 * step] = v[j];
    }
}

/* Splits each bitonic run of ways * step into `ways` of them, as far as `count` vectors reach. */
MS_INLINE void split_runs(vkey *runs, int64_t count, int64_t step, int ways) {
    for (int64_t start = 0; start < count; start += ways * step)
        for (vkey *first = runs + start; first < runs + start + step; first++) {
            vkey v[BLOCK];
            MS_UNROLL
            for (int j = 0; j < ways; j++)
                v[j] = first[j * step];
            merge_stages(v, ways, ways / 2);
            MS_UNROLL
            for (int j = 0; j < ways; j++)
                first[j * step] = v[j];
        }
}

/* Sorts each bitonic run of 4 or more vectors. Each pass over memory does up to four stages in
 * registers, as stores are the limit. */
MS_INLINE void sort_bitonic_runs(vkey *runs, int64_t count, int64_t run) {
    for (; run > 32; run /= 8)
        split_runs(runs, count, run / 8, 8);
    if (run == 32)
        split_runs(runs, count, 8, 4);
    if (run == 16)
        split_runs(runs, count, 1, 16);
    else if (run == 4)
        split_runs(runs, count, 1, 4);
    else
        split_runs(runs, count, 1, 8);
}

/* Merges the sorted halves of `size` vectors, of which those from `count` on are padding. */
static void merge(vkey *runs, int64_t size, int64_t count) {
    begin_merge(runs, size / 8);
    sort_bitonic_runs(runs, count, size / 8);
}

/* For n >= 2. */
MS_INLINE int64_t power_of_two_below(int64_t n) {
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)n - 1));
}

MS_INLINE void sort_blocks_and_merge(vkey *to, lane_group from) {
    const int64_t count = from.length;
    const int64_t padded = 2 * power_of_two_below(count);
    for (int64_t start = 0; start < count; start += BLOCK)
        sort_block(to + start, part_of(from, start, count - start));
    for (int64_t i = count; i < padded; i++)
        to[i] = vkey_splat(KEY_MAX);
    for (int64_t size = 2 * (int64_t)BLOCK; size <= padded; size *= 2)
        for (int64_t start = 0; start + size / 2 < count; start += size)
            merge(to + start, size, ms_min(count - start, size));
}

/* `to` needs room for the length rounded up to a power of two. */
MS_INLINE void sort_lanes(vkey *to, lane_group from) {
    if (from.length > BLOCK)
        sort_blocks_and_merge(to, from);
    else
        sort_block(to, from);
}

/* For vectors that fall and then rise in every lane. They need room as for sort_lanes(). */
static void sort_bitonic_lanes(vkey *runs, int64_t count) {
    if (count <= BLOCK) {
        sort_block(runs, (lane_group){(lane_key *)runs, KEY_LANES, count, (uintptr_t)runs, 0});
        return;
    }
    const int64_t run = 2 * power_of_two_below(count);
    for (int64_t i = count; i < run; i++)
        runs[i] = vkey_splat(KEY_MAX);
    sort_bitonic_runs(runs, count, run);
}

#endif
