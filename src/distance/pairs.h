/* Sets of rows, and which of their pairs a job takes. */
#ifndef MS_DISTANCE_PAIRS_H
#define MS_DISTANCE_PAIRS_H

#include <midspan/midspan.h>

#include "base/common.h"

typedef struct ms_points {
    const char *data;
    midspan_dtype dtype;
    bool swapped;
    int64_t rows;
    int64_t columns;
    int64_t row_stride; /* bytes */
    int64_t column_stride;
} ms_points;

MS_INLINE const char *ms_coordinate(const ms_points *x, int64_t row, int64_t column) {
    return x->data + row * x->row_stride + column * x->column_stride;
}

MS_INLINE ms_points ms_transposed(ms_points matrix) {
    return (ms_points){matrix.data, matrix.dtype,         matrix.swapped,   matrix.columns,
                       matrix.rows, matrix.column_stride, matrix.row_stride};
}

/* Floats that are written. */
typedef struct ms_vector {
    char *data;
    midspan_dtype dtype;
    int64_t stride; /* bytes */
} ms_vector;

MS_INLINE ms_vector ms_row_of(const ms_points *matrix, int64_t row) {
    return (ms_vector){(char *)ms_coordinate(matrix, row, 0), matrix->dtype, matrix->column_stride};
}

/* Row i of `a` against row j of `b`. Entries number the pairs by i, then j. */
typedef struct ms_pairs {
    ms_points a;
    ms_points b;
    bool upper;            /* b is a, and only i < j are pairs */
    bool exchanged;        /* the caller's first set is b */
    midspan_range entries; /* those that are wanted */
} ms_pairs;

/* The partners j of one row, in [begin, end). The value for j is number `place + j` of an array. */
typedef struct ms_partners {
    int64_t begin;
    int64_t end;
    int64_t place;
} ms_partners;

/* The triangle's entry of rows (i, i + 1). Exact whenever the number of pairs fits in 63 bits. */
MS_INLINE int64_t ms_row_start(int64_t rows, int64_t i) {
    return (int64_t)((uint64_t)i * (uint64_t)(2 * rows - i - 1) / 2);
}

MS_INLINE int64_t ms_pair_count(int64_t rows) {
    return rows < 2 ? 0 : ms_row_start(rows, rows - 1);
}

MS_INLINE int64_t ms_pair_entry(int64_t rows, int64_t i, int64_t j) {
    return ms_row_start(rows, i) + (j - i - 1);
}

/* The first row of the pair at an entry. By bisection: a square root is inexact for large N. */
MS_INLINE int64_t ms_row_of_entry(int64_t rows, int64_t entry) {
    int64_t low = 0;
    for (int64_t high = rows - 1; high - low > 1;) {
        const int64_t middle = low + (high - low) / 2;
        if (ms_row_start(rows, middle) <= entry)
            low = middle;
        else
            high = middle;
    }
    return low;
}

MS_INLINE ms_pairs ms_triangle(ms_points x) {
    return (ms_pairs){x, x, true, false, {0, ms_pair_count(x.rows)}};
}

MS_INLINE int64_t ms_all_entries(const ms_pairs *pairs) {
    return pairs->upper ? ms_pair_count(pairs->a.rows) : pairs->a.rows * pairs->b.rows;
}

/* Wanted or not. Their places are their entries. */
MS_INLINE ms_partners ms_all_partners(const ms_pairs *pairs, int64_t i) {
    const int64_t rows = pairs->b.rows;
    return pairs->upper ? (ms_partners){i + 1, rows, ms_pair_entry(rows, i, 0)}
                        : (ms_partners){0, rows, i * rows};
}

MS_INLINE ms_partners ms_wanted_partners(const ms_pairs *pairs, int64_t i) {
    const ms_partners all = ms_all_partners(pairs, i);
    return (ms_partners){ms_max(all.begin + all.place, pairs->entries.start) - all.place,
                         ms_min(all.end + all.place, pairs->entries.stop) - all.place, all.place};
}

/* The rows i that have a wanted pair, of which there must be one. */
MS_INLINE midspan_range ms_wanted_rows(const ms_pairs *pairs) {
    const int64_t rows = pairs->b.rows;
    const midspan_range entries = pairs->entries;
    if (!pairs->upper)
        return (midspan_range){entries.start / rows, ms_ceil_div(entries.stop, rows)};
    if (entries.stop - entries.start == ms_pair_count(rows))
        return (midspan_range){0, rows - 1};
    return (midspan_range){ms_row_of_entry(rows, entries.start),
                           ms_row_of_entry(rows, entries.stop - 1) + 1};
}

#endif
