/* The register tile: a few rows against a panel, over one chunk of columns. The last chunk also
 * takes the roots and stores them, which the processor overlaps with the next tile's arithmetic. */
#pragma once

#include "distance/kernels/gram.inc"

/* As many rows as fit beside the panel's vectors and the term's temporaries. */
enum {
    TILE_ROWS = MS_VECTOR_REGISTERS == 32 ? 6 : 3,
    PRODUCT_TILE_ROWS = MS_VECTOR_BYTES == 64   ? 8
                        : MS_VECTOR_BYTES == 32 ? 4
                                                : TILE_ROWS,
    NARROW_TILE_ROWS = PANEL % 8 == 0 ? 8 : 6, /* against one vector; no tile is taller */
};

_Static_assert(PANEL % TILE_ROWS == 0 && PANEL % PRODUCT_TILE_ROWS == 0 &&
                   PANEL % NARROW_TILE_ROWS == 0,
               "tiles fill a panel");

typedef vreal tile_totals[NARROW_TILE_ROWS][PANEL_VECTORS];

/* A tile's place in the two panels, and its size, which is constant wherever it is inlined. */
typedef struct tile_place {
    int64_t row;
    int64_t vector;
    int height;
    int width;
} tile_place;

/* What a tile prefetches, a step for each column. */
typedef struct lookahead {
    bool used; /* constant wherever it is inlined */
    uintptr_t address;
    uintptr_t step;
} lookahead;

/* Whether a total holds only from a share of its rows' norms. */
MS_INLINE bool is_guarded(ms_term term) {
    return ms_term_is_gram(term) || term == MS_TERM_CHAIN;
}

MS_INLINE safe_range tile_range(ms_term term, const ms_square *square) {
    const ms_metric *metric = square->job->metric;
    const double low = is_guarded(term) ? metric->shortcut_low
                       : square->tame   ? 0
                                        : metric->safe_low;
    return (safe_range){vr_splat((real)low), vr_splat((real)metric->safe_high)};
}

static MS_NOINLINE void repair_tile(const ms_square *square, tile_place t,
                                    const tile_totals totals) {
    const ms_metric *metric = square->job->metric;
    const safe_range range = tile_range(square->term, square);
    for (int r = 0; r < t.height; r++) {
        uint64_t lanes = 0;
        for (int v = 0; v < t.width; v++) {
            vmask unsafe = is_unsafe(range, totals[r][v]);
            if (is_guarded(square->term))
                unsafe |= fails_guard(totals[r][v], both_norms(square, t.row + r, t.vector + v),
                                      vr_splat((real)metric->guard));
            lanes |= vr_lanes_set(unsafe) << ((t.vector + v) * LANES);
        }
        if (lanes && (lanes &= wanted_lanes(square, t.row + r)))
            strip_distances(square, t.row + r, lanes);
    }
}

MS_INLINE void finish_tile(ms_term term, const ms_square *square, tile_place t,
                           vreal totals[][PANEL_VECTORS]) {
    const ms_metric *metric = square->job->metric;
    const safe_range range = tile_range(term, square);
    const vreal guard = vr_splat(is_guarded(term) ? (real)metric->guard : 0);
    vreal least = range.low;
    vreal most = range.high;
    vmask unsafe = {0};
    tile_totals kept;
    MS_UNROLL
    for (int r = 0; r < t.height; r++) {
        MS_UNROLL
        for (int v = 0; v < t.width; v++) {
            vreal total = totals[r][v];
            if (term == MS_TERM_PRODUCT)
                total = vr_fma(total, vr_splat(-2), both_norms(square, t.row + r, t.vector + v));
            if (is_guarded(term))
                unsafe |= fails_guard(total, both_norms(square, t.row + r, t.vector + v), guard);
            if (term == MS_TERM_BITS && metric->of_union)
                total = (total + total) /
                        vr_max(both_norms(square, t.row + r, t.vector + v) + total, vr_splat(1));
            least = vr_min(total, least);
            most = vr_max(total, most);
            kept[r][v] = total;
        }
    }
    const bool squared = metric->squared;
    const real divisor = (real)metric->divisor;
    char *rows[NARROW_TILE_ROWS]; /* all found first, as a store could have changed `square` */
    MS_UNROLL
    for (int r = 0; r < t.height; r++)
        rows[r] = results_of_row(square, t.row + r);
    MS_UNROLL
    for (int r = 0; r < t.height; r++) {
        char *results = rows[r] + t.vector * sizeof(vreal);
        MS_UNROLL
        for (size_t v = 0; v < (size_t)t.width; v++) {
            /* The output rows are too many for the hardware to follow. */
            if (v * sizeof(vreal) % MS_CACHE_LINE == 0)
                __builtin_prefetch(results + (2 * PANEL_VECTORS + v) * sizeof(vreal), 1);
            vr_store(results + v * sizeof(vreal),
                     term == MS_TERM_CHAIN ? root_of(metric, kept[r][v])
                                           : plain_root(term, squared, divisor, kept[r][v]));
        }
    }
    if (!is_count(term) &&
        MS_UNLIKELY(vr_lanes_set(unsafe | (least < range.low) | (most > range.high))))
        repair_tile(square, t, (const vreal(*)[PANEL_VECTORS])kept);
}

/* A chunk's distance from its sum of larger values and the column of sums that follows it. */
MS_INLINE vreal from_fixed_point(const ms_square *square, int64_t row, int64_t v, vbits larger) {
    const int64_t sums = square->columns * PANEL;
    real_bits row_sum;
    memcpy(&row_sum, (const real *)square->i_chunk.values + sums + row, sizeof row_sum);
    const vbits units = 2 * larger - row_sum -
                        (vbits)vr_load((const real *)square->j_chunk.values + sums + v * LANES);
    return __builtin_convertvector((vmask)units, vreal) * (real)square->gram->unit;
}

MS_INLINE void sum_tile(ms_term term, const ms_square *square, tile_place t, lookahead ahead,
                        tile_totals totals) {
    running_total running[NARROW_TILE_ROWS][PANEL_VECTORS];
    MS_UNROLL
    for (int at = 0; at < t.height * t.width; at++)
        running[at / t.width][at % t.width] = (running_total){0};
    const real *rows = (const real *)square->i_chunk.values + t.row;
    const real *panel = (const real *)square->j_chunk.values + t.vector * LANES;
    const real *end = panel + square->columns * square->j_chunk.step;
    do {
        if (ahead.used)
            ms_prefetch(ahead.address += ahead.step);
        vreal b[PANEL_VECTORS];
        MS_UNROLL
        for (int64_t v = 0; v < t.width; v++)
            b[v] = vr_load(panel + v * LANES);
        MS_UNROLL
        for (int r = 0; r < t.height; r++) {
            const vreal a = vr_splat(rows[r]);
            MS_UNROLL
            for (int v = 0; v < t.width; v++)
                add_tile_term(term, r + v, &running[r][v], a, b[v]);
        }
        rows += square->i_chunk.step;
        panel += square->j_chunk.step;
    } while (panel < end);
    MS_UNROLL
    for (int r = 0; r < t.height; r++) {
        MS_UNROLL
        for (int v = 0; v < t.width; v++)
            totals[r][v] =
                term == MS_TERM_LARGER
                    ? from_fixed_point(square, t.row + r, t.vector + v, running[r][v].bits)
                    : settle(term, &running[r][v], square->columns);
    }
}

/* Joins a chunk's totals to those of the chunks before it. */
MS_INLINE void keep_tile(ms_term term, const ms_square *square, tile_place t,
                         vreal totals[][PANEL_VECTORS]) {
    real *stored = (real *)square->totals + t.row * square->pitch + t.vector * LANES;
    const int64_t pitch = square->pitch;
    if (!square->first) {
        MS_UNROLL
        for (int64_t r = 0; r < t.height; r++) {
            MS_UNROLL
            for (int64_t v = 0; v < t.width; v++)
                totals[r][v] = merge(term, totals[r][v], vr_load(stored + r * pitch + v * LANES));
        }
    }
    if (square->last) {
        finish_tile(term, square, t, totals);
        return;
    }
    MS_UNROLL
    for (int64_t r = 0; r < t.height; r++) {
        MS_UNROLL
        for (int64_t v = 0; v < t.width; v++)
            vr_store(stored + r * pitch + v * LANES, totals[r][v]);
    }
}

MS_INLINE void add_tile(ms_term term, const ms_square *square, tile_place t, lookahead ahead) {
    tile_totals totals;
    sum_tile(term, square, t, ahead, totals);
    keep_tile(term, square, t, totals);
}
