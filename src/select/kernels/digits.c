#include "select/kernels/digits.h"

#define MS_KEY_BITS 8
#include "simd/keys.h"

/* A lane counts to 255: four for each step, and four for the digits after the last. */
enum { STEP = 4 * KEY_LANES, TALLY_DIGITS = (UINT8_MAX / 4 - 1) * STEP };

typedef struct prefetcher {
    uintptr_t next;
    uintptr_t half_step;
} prefetcher;

MS_INLINE int64_t count_below(const int8_t *digits, int64_t count, int8_t limit,
                              prefetcher *ahead) {
    int64_t total = 0;
    for (; count > 0; count -= TALLY_DIGITS) {
        const int64_t part = ms_min(count, TALLY_DIGITS);
        vcount counts[4] = {{0}};
        for (const int8_t *end = digits + (part & -STEP); digits < end; digits += STEP) {
            ms_prefetch(ahead->next);
            ms_prefetch(ahead->next + ahead->half_step);
            ahead->next += 2 * ahead->half_step;
            MS_UNROLL
            for (int j = 0; j < 4; j++)
                counts[j] =
                    vcount_tally(counts[j], (vkey)(vkey_load(digits + j * KEY_LANES) < limit));
        }
        for (int64_t i = 0, left = part & (STEP - 1); i < left; i += KEY_LANES)
            counts[0] = vcount_tally(counts[0], (vkey)(vkey_load(digits + i) < limit) &
                                                    ~vkey_lanes_from(ms_min(left - i, KEY_LANES)));
        total += vcount_sum((counts[0] + counts[1]) + (counts[2] + counts[3]));
    }
    return total;
}

ms_digit_range MS_FOR_TARGET(ms_narrow_digits)(const int8_t *digits, int64_t count, int64_t rank,
                                               int64_t enough, uintptr_t ahead,
                                               uintptr_t ahead_per_digit) {
    /* A prefetch from a page that is not there walks the page tables every time. */
    prefetcher lines = ahead ? (prefetcher){ahead, ahead_per_digit * STEP / 8 / 2}
                             : (prefetcher){(uintptr_t)digits, 0};
    int64_t low = INT8_MIN;
    int64_t start = 0;
    int64_t end = count;
    int64_t width = 256;
    while (width > 1 && end - start > enough) {
        width /= 2;
        const int64_t below = count_below(digits, count, (int8_t)(low + width), &lines);
        /* Masks, as a branch here could not be predicted. */
        const int64_t upper_half = (below - rank - 1) >> 63;
        low += width & upper_half;
        start += (below - start) & upper_half;
        end += (below - end) & ~upper_half;
    }
    return (ms_digit_range){(int)low, (int)(low + width - 1), {start, end - start}};
}

MS_INLINE uint64_t matches_in(const int8_t *digits, int low, int high) {
    const vkey moved = (vkey)((vcount)vkey_load(digits) + (lane_count)(INT8_MIN - low));
    const uint64_t lowest_bits = UINT64_MAX / ((1U << VKEY_BITS_PER_LANE) - 1);
    return vkey_bits((vkey)(moved < (lane_key)(INT8_MIN + high - low + 1))) & lowest_bits;
}

int64_t MS_FOR_TARGET(ms_first_digit)(const int8_t *digits, int low, int high) {
    int64_t start = 0;
    while (!matches_in(digits + start, low, high))
        start += KEY_LANES;
    return start + __builtin_ctzll(matches_in(digits + start, low, high)) / VKEY_BITS_PER_LANE;
}

/* Takes one match from each marked vector, in rounds: a loop over each vector's matches would
 * mispredict at nearly every one. */
MS_INLINE int64_t list_matches(uint64_t *matches, uint64_t marks, uint16_t *places) {
    int64_t found = 0;
    while (marks) {
        uint64_t again = 0;
        do {
            const uint64_t vector = (uint64_t)__builtin_ctzll(marks);
            const uint64_t bits = matches[vector];
            places[found++] = (uint16_t)(vector * KEY_LANES +
                                         (uint64_t)__builtin_ctzll(bits) / VKEY_BITS_PER_LANE);
            matches[vector] = bits & (bits - 1);
            again |= (uint64_t)((bits & (bits - 1)) != 0) << vector;
            marks &= marks - 1;
        } while (marks);
        marks = again;
    }
    return found;
}

int64_t MS_FOR_TARGET(ms_locate_digits)(const int8_t *digits, int64_t count, int low, int high,
                                        uint16_t *places) {
    MS_ASSERT(count % KEY_LANES == 0 && count <= MS_LOCATED_DIGITS);
    uint64_t matches[MS_LOCATED_DIGITS / KEY_LANES];
    uint64_t marks = 0;
#pragma GCC unroll 2
    for (int64_t i = count / KEY_LANES - 1; i >= 0; i--) {
        matches[i] = matches_in(digits + i * KEY_LANES, low, high);
        marks = 2 * marks + (matches[i] != 0);
    }
    return list_matches(matches, marks, places);
}
