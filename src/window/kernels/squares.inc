/* Small square windows, with the network in registers. A vector of windows moves down the image two
 * rows at a time. Each row is sorted once and each pair of rows merged once; the two windows then
 * share the merge of all but their outer rows. The compiler drops what no median depends on. */
#include "simd/keys.h"
#include "window/kernels.h"

enum { SIDE = MS_LARGEST_SQUARE, PAIRS = (SIDE - 1) / 2 };

MS_INLINE void order(vkey *low, vkey *high) {
    const vkey smaller = vkey_min(*low, *high);
    *high = vkey_max(*low, *high);
    *low = smaller;
}

/* Batcher's odd-even merge of sorted runs of `first` and `second` wires, which lie end to end. Its
 * stages compare wires `distance` apart, from the power of two that holds either run down to 1.
 * This says whether a stage compares `wire` with the one that far above it. */
MS_INLINE bool merge_compares(int first, int second, int distance, int wire) {
    const int from_seam = wire - first;
    const int residue = from_seam & (distance - 1);
    const bool opening = distance >= first && distance >= second;
    return from_seam + distance < second && (opening || (from_seam & distance)) &&
           residue < second && residue >= distance - first;
}

MS_INLINE void merge_runs(vkey *v, int first, int second) {
    MS_UNROLL
    for (int stage = ms_doublings_to((int)ms_max(first, second)); stage >= 0; stage--) {
        MS_UNROLL
        for (int wire = 0; wire < first + second - (1 << stage); wire++)
            if (merge_compares(first, second, 1 << stage, wire))
                order(&v[wire], &v[wire + (1 << stage)]);
    }
}

MS_INLINE void copy_run(vkey *to, const vkey *from, int count) {
    MS_UNROLL
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

MS_INLINE void sort_row(vkey *v, const lane_key *keys, int64_t step, int side) {
    /* Batcher's sort of 7, a wire in each hex digit. The pairs below a smaller side sort that. */
    static const uint8_t pairs[] = {0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x46, 0x56,
                                    0x04, 0x26, 0x24, 0x15, 0x35, 0x12, 0x34, 0x56};
    MS_UNROLL
    for (int i = 0; i < side; i++)
        v[i] = vkey_load(keys + i * step);
    MS_UNROLL
    for (size_t i = 0; i < sizeof pairs; i++)
        if (pairs[i] % 16 < side)
            order(&v[pairs[i] / 16], &v[pairs[i] % 16]);
}

/* The least, over all ways to take keys up to the median from the fronts of the two runs, of the
 * largest one taken. */
MS_INLINE vkey median_of(const vkey *shared, const vkey *row, int side) {
    const int rank = side * side / 2;
    const bool reaches = rank < side * (side - 1);
    vkey least = reaches ? shared[rank] : vkey_splat(KEY_MAX);
    MS_UNROLL
    for (int taken = 1; taken <= side; taken++)
        least = vkey_min(least, vkey_max(row[taken - 1], shared[rank - taken]));
    return least;
}

MS_INLINE void filter_strip(const lane_key *keys, lane_key *results, ms_image image, int side) {
    const int pair_count = (side - 1) / 2;
    const int single = (side - 1) % 2 * side;
    vkey rows[SIDE + 1][SIDE] = {0};
    vkey pairs[PAIRS][2 * SIDE] = {0};
    /* The first turns only fill the rows. With an even side, the very first has one row to load. */
    for (int64_t top = -(side / 2 * 2); top < image.rows; top += 2) {
        MS_UNROLL
        for (int i = 0; i + 2 <= side; i++)
            copy_run(rows[i], rows[i + 2], side);
        MS_UNROLL
        for (int i = 0; i + 1 < pair_count; i++)
            copy_run(pairs[i], pairs[i + 1], 2 * side);
        MS_UNROLL
        for (int i = side - 1; i <= side; i++)
            sort_row(rows[i], keys + ms_max(top + i, 0) * image.pitch, image.step, side);
        if (pair_count > 0) {
            copy_run(pairs[pair_count - 1], rows[side - 2], side);
            copy_run(pairs[pair_count - 1] + side, rows[side - 1], side);
            merge_runs(pairs[pair_count - 1], side, side);
        }
        if (top < 0)
            continue;
        vkey shared[SIDE * (SIDE - 1)];
        copy_run(shared, rows[1], single);
        MS_UNROLL
        for (int i = 0; i < pair_count; i++)
            copy_run(shared + single + i * 2 * side, pairs[i], 2 * side);
        if (side > 3)
            merge_runs(shared, single ? side : 2 * side, 2 * side);
        if (side > 5)
            merge_runs(shared, side * (side - 3), 2 * side);
        vkey_store(results + top * image.pitch, median_of(shared, rows[0], side));
        vkey_store(results + (top + 1) * image.pitch, median_of(shared, rows[side], side));
    }
}

/* The last strip goes first, as it may spill into the start of the next rows. */
MS_INLINE void filter_image(ms_image image, lane_key *results, int side) {
    for (int64_t column = (image.columns - 1) & -KEY_LANES; column >= 0; column -= KEY_LANES)
        filter_strip((const lane_key *)image.keys + column, results + column, image, side);
}

static void filter_squares(const ms_image *image, int side, void *results) {
    MS_ASSERT(side >= 2 && side <= SIDE && image->rows % 2 == 0);
    if (side == 2)
        filter_image(*image, results, 2);
    else if (side == 3)
        filter_image(*image, results, 3);
    else if (side == 4)
        filter_image(*image, results, 4);
    else if (side == 5)
        filter_image(*image, results, 5);
    else if (side == 6)
        filter_image(*image, results, 6);
    else
        filter_image(*image, results, 7);
}
