/* Histograms of digits, one for each column of a block, with counts of the lanes' width.
 *
 * A coarse plane counts the groups of BINS digits, and a fine plane for each group counts its
 * digits. A bin holds the count of all below it, so a search is one compare. */
#include "simd/keys.h"
#include "window/kernels.h"
#include "window/kernels/bits.inc"

enum {
    BINS = (int)KEY_LANES > (int)MS_FEWEST_BINS ? (int)KEY_LANES : (int)MS_FEWEST_BINS,
    BIN_VECTORS = BINS / KEY_LANES,
    GROUPS = MS_DIGITS / BINS,
};

typedef struct bins {
    vcount part[BIN_VECTORS];
} bins;

MS_INLINE void add_bins(bins *sum, const void *term, bool subtract) {
    MS_UNROLL
    for (int j = 0; j < BIN_VECTORS; j++) {
        const vcount part = (vcount)vkey_load((const vkey *)term + j);
        sum->part[j] = subtract ? sum->part[j] - part : sum->part[j] + part;
    }
}

/* `edge` has BINS zeros and then as many ones. */
MS_INLINE void tally_digit(bins *column, int64_t plane, const lane_count *edge, int8_t key,
                           bool leaves) {
    const uint64_t digit = (uint8_t)key ^ 0x80U;
    add_bins(column, edge + BINS - 1 - digit / BINS, leaves);
    add_bins(column + (1 + digit / BINS) * plane, edge + BINS - 1 - digit % BINS, leaves);
}

static void tally_row(const ms_histograms *columns, const int8_t *entering, const int8_t *leaving) {
    _Alignas(MS_CACHE_LINE) lane_count edge[2 * BINS] = {0};
    for (int i = BINS; i < 2 * BINS; i++)
        edge[i] = 1;
    const ms_histograms c = *columns;
    const int64_t plane = ms_plane_columns(c.count);
    bins *column = c.counts;
    if (!leaving)
        for (int64_t i = 0; i < c.count; i++)
            tally_digit(column + i, plane, edge, entering[i * c.step], false);
    for (int64_t i = 0; leaving && i < c.count; i++) {
        const int8_t new = entering[i * c.step], old = leaving[i * c.step];
        tally_digit(column + i, plane, edge, new, false);
        tally_digit(column + i, plane, edge, old, true);
    }
}

/* Sums start at the smallest key, as the compares are signed. */
MS_INLINE bins sum_of(const bins *columns, int64_t count) {
    bins sum;
    MS_UNROLL
    for (int j = 0; j < BIN_VECTORS; j++)
        sum.part[j] = (vcount)vkey_splat(KEY_MIN);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        add_bins(&sum, columns + i, false);
    return sum;
}

/* Finds the bin that holds a rank, and leaves the rank within that bin. `stored` is a copy of the
 * sum, as only memory can be indexed by lane. */
MS_INLINE uint32_t bin_of(bins sum, const bins *stored, int32_t *rank) {
    const lane_key limit = (lane_key)((lane_count)*rank ^ (lane_count)KEY_MIN);
    uint32_t above = 0;
    MS_UNROLL
    for (int j = 0; j < BIN_VECTORS; j++)
        above += (uint32_t)__builtin_popcountll(vkey_bits((vkey)((vkey)sum.part[j] > limit)));
    const uint32_t bin = BINS - 1 - above / VKEY_BITS_PER_LANE;
    lane_count below;
    memcpy(&below, (const lane_count *)stored + bin, sizeof below);
    *rank = (int32_t)(lane_count)((lane_count)limit - below);
    return bin;
}

/* A group's fine sum is brought up to date only when a window's median falls in the group. */
static void search_row(const ms_histograms *columns, int64_t side, int32_t rank,
                       ms_finding *found) {
    const int64_t windows = columns->count - side + 1;
    const int64_t plane = ms_plane_columns(columns->count);
    const bins *coarse = columns->counts;
    bins sums[GROUPS];
    bins sum = sum_of(coarse, side - 1);
    for (int64_t i = 0; i < windows; i++) {
        add_bins(&sum, coarse + i + side - 1, false);
        sums[0] = sum;
        int32_t rest = rank;
        const uint32_t group = bin_of(sum, sums, &rest);
        found[i] = (ms_finding){group, rest};
        add_bins(&sum, coarse + i, true);
    }
    int64_t summed_at[GROUPS];
    for (int group = 0; group < GROUPS; group++)
        summed_at[group] = -side;
    for (int64_t i = 0; i < windows;) {
        const uint32_t group = found[i].digit;
        const bins *fine = coarse + (1 + group) * plane;
        int64_t at = summed_at[group];
        if (2 * (i - at) > side)
            sum = sum_of(fine + (at = i), side);
        else
            sum = sums[group];
        do {
            for (; at < i; at++) {
                add_bins(&sum, fine + at + side, false);
                add_bins(&sum, fine + at, true);
            }
            sums[group] = sum;
            found[i].digit = group * BINS + bin_of(sum, sums + group, &found[i].rank);
        } while (++i < windows && found[i].digit == group);
        summed_at[group] = at;
    }
}

/* With a window's start moved to the smallest key, one signed compare tests both of its ends. */
MS_INLINE void locate_along(ms_buckets b, const int64_t *starts, ms_finding *found, int64_t windows,
                            int axes) {
    vcount shift[MS_MOST_MOVING_AXES];
    vkey end[MS_MOST_MOVING_AXES];
    MS_UNROLL
    for (int a = 0; a < axes; a++) {
        shift[a] = (vcount)vkey_splat((lane_key)((lane_count)KEY_MIN - (lane_count)starts[a]));
        end[a] = vkey_splat((lane_key)((lane_count)KEY_MIN + (lane_count)b.side[a]));
    }
    for (int64_t i = 0; i < windows; i++, shift[0] -= 1) {
        int64_t first = found[i].digit * b.size - KEY_LANES;
        int64_t rest = (int64_t)found[i].rank * VKEY_BITS_PER_LANE, count = 0;
        uint64_t inside;
        do {
            first += KEY_LANES;
            rest -= count;
            vkey mask = vkey_splat(-1);
            MS_UNROLL
            for (int a = 0; a < axes; a++) {
                const vkey at = vkey_load(b.coordinates[a] + first * KEY_BYTES);
                mask &= (vkey)((vkey)((vcount)at + shift[a]) < end[a]);
            }
            inside = vkey_bits(mask);
            count = __builtin_popcountll(inside);
        } while (count <= rest);
        const int bit = nth_bit(inside, rest, (int)ms_max(KEY_LANES * VKEY_BITS_PER_LANE, 4));
        found[i].rank = (int32_t)(first + bit / VKEY_BITS_PER_LANE);
    }
}

static void locate_row(const ms_buckets *buckets, const int64_t *starts, ms_finding *found,
                       int64_t windows) {
    if (buckets->axes == 2)
        locate_along(*buckets, starts, found, windows, 2);
    else
        locate_along(*buckets, starts, found, windows, MS_MOST_MOVING_AXES);
}
