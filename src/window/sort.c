#include "window/sort.h"

#include "window/plan.h"

/* An entry is a key's place below up to PASSES digits of the key. One round of passes leaves few
 * 64-bit keys of real data tied, and a second settles those. */
enum {
    PLACE_BITS = 24,
    RADIX_BITS = 11,
    RADIX = 1 << RADIX_BITS,
    PASSES = 3,
    ROUND_BITS = PASSES * RADIX_BITS,
    FEW = 48, /* up to here, insertion beats clearing and summing the counts */
};
_Static_assert(MS_MOST_SORTED_KEYS <= 1 << PLACE_BITS, "a place must fit in an entry");

typedef uint32_t radix_counts[PASSES][RADIX];

int64_t ms_sort_bytes(int64_t keys) {
    return 2 * keys * (int64_t)sizeof(uint64_t) + (int64_t)sizeof(radix_counts);
}

MS_INLINE uint32_t place_in(uint64_t entry) {
    return entry & ((1U << PLACE_BITS) - 1);
}

MS_INLINE uint32_t digit_in(uint64_t entry, int pass) {
    return entry >> (PLACE_BITS + pass * RADIX_BITS) & (RADIX - 1);
}

/* Gives whichever of the two buffers the result is in. */
static uint64_t *sort_entries(uint64_t *entries, uint64_t *spare, int64_t count, int passes,
                              radix_counts counts) {
    if (count <= FEW) {
        for (int64_t i = 1; i < count; i++) {
            const uint64_t entry = entries[i];
            int64_t at = i;
            for (; at > 0 && entries[at - 1] > entry; at--)
                entries[at] = entries[at - 1];
            entries[at] = entry;
        }
        return entries;
    }
    memset(counts, 0, (size_t)passes * sizeof *counts);
    for (int64_t i = 0; i < count; i++) {
        MS_UNROLL
        for (int pass = 0; pass < PASSES; pass++)
            if (pass < passes)
                counts[pass][digit_in(entries[i], pass)]++;
    }
    for (int pass = 0; pass < passes; pass++) {
        uint32_t *next = counts[pass];
        if (next[digit_in(entries[0], pass)] == count)
            continue;
        for (uint32_t digit = 0, start = 0; digit < RADIX; digit++) {
            const uint32_t length = next[digit];
            next[digit] = start;
            start += length;
        }
        for (int64_t i = 0; i < count; i++)
            spare[next[digit_in(entries[i], pass)]++] = entries[i];
        uint64_t *const sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

/* Sorts each run of ties by the low bits of its keys, and renumbers the entries so that they tie
 * only where keys do. */
static void settle_ties(const char *keys, uint64_t *entries, uint64_t *spare, int64_t count,
                        radix_counts counts) {
    enum { LOW_BITS = 64 - ROUND_BITS };
    uint64_t odd_run = 0;
    for (int64_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && (entries[end] ^ entries[start]) >> PLACE_BITS == 0;)
            end++;
        if (end - start == 1)
            continue;
        odd_run ^= 1;
        for (int64_t i = start; i < end; i++) {
            const uint32_t place = place_in(entries[i]);
            const uint64_t low = (uint64_t)ms_key_at(keys, place, 8) & ((1ULL << LOW_BITS) - 1);
            entries[i] = (2 + odd_run) << 62 | low << PLACE_BITS | place;
        }
        const uint64_t *sorted = sort_entries(entries + start, spare, end - start, PASSES, counts);
        if (sorted == spare)
            memcpy(entries + start, spare, (size_t)(end - start) * sizeof *spare);
    }
}

MS_INLINE void make_entries(uint64_t *entries, const char *keys, int64_t count, int size) {
    const int shift = (int)ms_max(8 * size - ROUND_BITS, 0);
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    for (int64_t i = 0; i < count; i++)
        entries[i] = (ms_load_bits(keys + i * size, size, false) ^ sign) >> shift << PLACE_BITS |
                     (uint64_t)i;
}

ms_digits ms_sort_keys(const char *keys, int64_t count, int size, void *scratch) {
    MS_ASSERT(count <= MS_MOST_SORTED_KEYS);
    uint64_t *first = scratch;
    uint64_t *second = first + count;
    void *counts = second + count;
    if (size == 1)
        make_entries(first, keys, count, 1);
    else if (size == 2)
        make_entries(first, keys, count, 2);
    else if (size == 4)
        make_entries(first, keys, count, 4);
    else
        make_entries(first, keys, count, 8);
    const int passes = (int)ms_min(ms_ceil_div(8 * size, RADIX_BITS), PASSES);
    uint64_t *sorted = sort_entries(first, second, count, passes, counts);
    uint64_t *spare = sorted == first ? second : first;
    if (size == 8)
        settle_ties(keys, sorted, spare, count, counts);

    /* Through memcpy, as this memory has held entries. */
    char *of_place = (char *)spare;
    char *place_of = of_place + count * sizeof(uint32_t);
    uint32_t digit = 0;
    uint32_t sharing = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t place = place_in(sorted[i]);
        const uint32_t fresh =
            ((sorted[i] ^ sorted[i - (i > 0)]) >> PLACE_BITS != 0) | (sharing == MS_KEYS_PER_DIGIT);
        digit += fresh;
        sharing = (sharing & (fresh - 1)) + 1;
        memcpy(of_place + place * sizeof digit, &digit, sizeof digit);
        memcpy(place_of + digit * sizeof place, &place, sizeof place);
    }
    return (ms_digits){(const uint32_t *)of_place, (const uint32_t *)place_of, digit + 1};
}
