/* A radix sort. An entry is a key's place below up to PASSES digits of the key. One round of passes
 * leaves few 64-bit keys of real data tied, and a second settles those. */
#include "window/sort.h"

enum {
    RADIX_BITS = 11,
    RADIX = 1 << RADIX_BITS,
    PASSES = 3,
    ROUND_BITS = PASSES * RADIX_BITS,
    FEW = 48,              /* up to here, insertion beats clearing and summing the counts */
    CACHED_KEYS = 1 << 15, /* whose entries fill L2 */
};

/* Measured on Zen 1. */
static const double KEY_NANOSECONDS = 3;
static const double PASS_NANOSECONDS = 2.5;        /* for a key */
static const double UNCACHED_PASS_NANOSECONDS = 4; /* for a key */
static const double DIGIT_NANOSECONDS = 1;         /* for each value of a pass's digit */

typedef uint32_t radix_counts[PASSES][RADIX];

static int64_t buffer_bytes(int64_t keys) {
    return keys * (int64_t)sizeof(uint64_t) + MS_KEY_SLACK;
}

int64_t ms_sort_bytes(int64_t keys) {
    return ms_round_up(2 * buffer_bytes(keys) + (int64_t)sizeof(radix_counts), MS_CACHE_LINE);
}

static int passes_for(int size) {
    return (int)ms_min(ms_ceil_div(8 * size, RADIX_BITS), PASSES);
}

double ms_sort_nanoseconds(const ms_window_plan *plan, double keys) {
    const double pass = keys > CACHED_KEYS ? UNCACHED_PASS_NANOSECONDS : PASS_NANOSECONDS;
    return (double)plan->box.keys * KEY_NANOSECONDS +
           passes_for(plan->type.size) * (keys * pass + RADIX * DIGIT_NANOSECONDS);
}

MS_INLINE uint32_t digit_in(uint64_t entry, int pass) {
    return entry >> (MS_PLACE_BITS + pass * RADIX_BITS) & (RADIX - 1);
}

static void sort_few(uint64_t *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const uint64_t entry = entries[i];
        int64_t at = i;
        for (; at > 0 && entries[at - 1] > entry; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

MS_INLINE void tally(radix_counts counts, uint64_t entry, int passes) {
    MS_UNROLL
    for (int pass = 0; pass < passes; pass++)
        counts[pass][digit_in(entry, pass)]++;
}

/* Given the tallies. Gives whichever of the two buffers the result is in. */
static uint64_t *distribute(uint64_t *entries, uint64_t *spare, int64_t count, int passes,
                            radix_counts counts, ms_cancel cancel) {
    MS_UNROLL
    for (int pass = 0; pass < PASSES; pass++) {
        uint32_t *next = counts[pass];
        if (pass >= passes || next[digit_in(entries[0], pass)] == count ||
            (count > CACHED_KEYS && ms_cancelled(cancel)))
            continue;
        for (uint32_t digit = 0, start = 0; digit < RADIX; digit++) {
            const uint32_t length = next[digit];
            next[digit] = start;
            start += length;
        }
#pragma GCC unroll 2
        for (int64_t i = 0; i < count; i++)
            spare[next[digit_in(entries[i], pass)]++] = entries[i];
        uint64_t *const sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

/* Sorts each run of ties by the low bits of its keys. */
static void settle_ties(const ms_window_batch *batch, uint64_t *entries, uint64_t *spare,
                        int64_t count, radix_counts counts) {
    for (int64_t next = 1; next < count; next++) {
        if (MS_LIKELY((entries[next] ^ entries[next - 1]) >> MS_PLACE_BITS))
            continue;
        uint64_t *run = entries + next - 1;
        while (next < count && (entries[next] ^ *run) >> MS_PLACE_BITS == 0)
            next++;
        const int64_t length = entries + next - run;
        uint64_t differing = 0;
        for (int64_t i = 0; i < length; i++) {
            const uint32_t place = ms_place_in(run[i]);
            const uint64_t low = (uint64_t)ms_key_at(batch->keys, place, 8) << ROUND_BITS;
            run[i] = low >> (ROUND_BITS - MS_PLACE_BITS) | place;
            differing |= run[i] ^ run[0];
        }
        if (differing >> MS_PLACE_BITS == 0)
            continue;
        if (length <= FEW) {
            sort_few(run, length);
            continue;
        }
        memset(counts, 0, sizeof(radix_counts));
        for (int64_t i = 0; i < length; i++)
            tally(counts, run[i], PASSES);
        if (distribute(run, spare, length, PASSES, counts, batch->cancel) == spare)
            memcpy(run, spare, (size_t)length * sizeof *spare);
    }
}

MS_INLINE uint64_t entry_of(const char *keys, int64_t place, int size) {
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const uint64_t key = ms_load_bits(keys + place * size, size, false) ^ sign;
    return key >> ms_max(8 * size - ROUND_BITS, 0) << MS_PLACE_BITS | (uint64_t)place;
}

/* Puts the keys beyond the middles at the two ends of `all`. The others go to `inner`, and it
 * returns the places in `all` that are left for them. */
MS_INLINE midspan_range make_entries(const ms_window_batch *batch, int size, uint64_t *all,
                                     uint64_t *inner, radix_counts counts) {
    const int64_t count = batch->job->plan->box.keys;
    const ms_key_pair middles = batch->middles;
    const char *keys = batch->keys;
    midspan_range left = {0, count};
    memset(counts, 0, (size_t)passes_for(size) * sizeof *counts);
    if (!batch->job->plan->dropped) {
        for (int64_t i = 0; i < count; i++)
            tally(counts, inner[i] = entry_of(keys, i, size), passes_for(size));
        return left;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t key = ms_key_at(keys, i, size);
        const int64_t inner_so_far = i - left.start - (count - left.stop);
        /* It is written to all three places, and stays where the count moves on. */
        inner[inner_so_far] = all[left.start] = all[left.stop - 1] = entry_of(keys, i, size);
        left.start += key < middles.lower;
        left.stop -= (key >= middles.lower) & (key > middles.upper);
    }
    for (int64_t i = 0; i < left.stop - left.start; i++)
        tally(counts, inner[i], passes_for(size));
    return left;
}

bool ms_sort_block(const ms_window_batch *batch, ms_sorted *sorted) {
    const int64_t count = batch->job->plan->box.keys;
    const int size = batch->job->plan->type.size;
    MS_ASSERT(count <= MS_MOST_SORTED_KEYS);
    uint64_t *first = (uint64_t *)batch->scratch;
    uint64_t *second = (uint64_t *)(batch->scratch + buffer_bytes(count));
    void *counts = batch->scratch + 2 * buffer_bytes(count);
    const midspan_range inner = size == 1   ? make_entries(batch, 1, first, second, counts)
                                : size == 2 ? make_entries(batch, 2, first, second, counts)
                                : size == 4 ? make_entries(batch, 4, first, second, counts)
                                            : make_entries(batch, 8, first, second, counts);
    const int64_t length = inner.stop - inner.start;
    uint64_t *place = first + inner.start;
    const bool in_place =
        distribute(second, place, length, passes_for(size), counts, batch->cancel) == place;
    if (size == 8)
        settle_ties(batch, in_place ? place : second, in_place ? second : place, length, counts);
    if (!in_place && length < count)
        memcpy(place, second, (size_t)length * sizeof *second);
    *sorted = in_place || length < count ? (ms_sorted){first, (char *)second}
                                         : (ms_sorted){second, (char *)first};
    return !ms_cancelled(batch->cancel);
}
