/* One panel against another: which tiles or strips cover it, and how its totals are joined. */
#pragma once

#include "distance/kernels/blocks.inc"
#include "distance/kernels/short_fit.inc"
#include "distance/kernels/tile.inc"

MS_INLINE void add_tiles(ms_term term, const ms_square *square) {
    const int height = term == MS_TERM_PRODUCT ? PRODUCT_TILE_ROWS : TILE_ROWS;
    for (int64_t row = square->begin / height * height; row < square->end; row += height)
        add_tile(term, square, (tile_place){row, 0, height, PANEL_VECTORS}, (lookahead){0});
}

MS_INLINE void add_narrow_tile(const ms_square *square, tile_place t) {
    tile_totals totals;
    sum_tile(MS_TERM_POWER_2, square, t, (lookahead){0}, totals);
    /* A row's distance from itself is not wanted, and as a 0 it would call for a repair. */
    if (square->i.values == square->j.values) {
        vreal partners;
        MS_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            partners[lane] = (real)lane;
        partners += (real)(t.vector * LANES - t.row);
        MS_UNROLL
        for (int r = 0; r < t.height; r++)
            totals[r][0] += vr_keep(partners == (real)r, vr_splat(1));
    }
    keep_tile(MS_TERM_POWER_2, square, t, totals);
}

/* In a small input, half of all vectors hold no wanted pair, and these tiles skip them. Only the
 * usual norm is worth the code. */
static void add_narrow_tiles(const ms_square *square) {
    const int height = NARROW_TILE_ROWS;
    for (int64_t row = square->begin / height * height; row < square->end; row += height) {
        uint64_t wanted = 0;
        for (int r = 0; r < height; r++)
            wanted |= wanted_lanes(square, row + r);
        for (int64_t vector = 0; wanted; vector++, wanted >>= LANES)
            if (wanted & (((uint64_t)1 << LANES) - 1))
                add_narrow_tile(square, (tile_place){row, vector, height, 1});
    }
}

/* With few rows, reading the other set takes as long as the arithmetic, so the two must overlap. */
MS_INLINE void add_fetching_tiles(ms_term term, const ms_square *square) {
    const int height = term == MS_TERM_PRODUCT ? PRODUCT_TILE_ROWS : TILE_ROWS;
    const int64_t bytes = square->ahead_bytes / ms_ceil_div(square->end, height);
    lookahead ahead = {true, square->ahead,
                       (uintptr_t)ms_min(bytes / square->columns + 1, MS_CACHE_LINE)};
    for (int64_t row = 0; row < square->end; row += height, ahead.address += (uintptr_t)bytes)
        add_tile(term, square, (tile_place){row, 0, height, PANEL_VECTORS}, ahead);
}

/* Each panel's outliers meet the other panel, so the j panel's totals come out transposed. */
MS_INLINE void add_outlying_tiles_as(ms_term term, const ms_square *square) {
    const int height = QUAD_LANES;
    const outliers *i = square->i_chunk.values;
    const outliers *j = square->j_chunk.values;
    vreal turned[PANEL][PANEL_VECTORS];
    for (int64_t row = 0; row < PANEL; row++)
        outlying_strip(term, j, row, i->chunk, turned[row]);
    for (int64_t row = square->begin / height * height; row < square->end; row += height) {
        tile_totals totals;
        transpose((char *)totals, sizeof *totals, (const real *)turned + row, PANEL, PANEL, height);
        for (int r = 0; r < height; r++) {
            vreal own[PANEL_VECTORS];
            outlying_strip(term, i, row + r, j->chunk, own);
            MS_UNROLL
            for (int v = 0; v < PANEL_VECTORS; v++)
                totals[r][v] = merge(term, totals[r][v], own[v]);
        }
        keep_tile(MS_TERM_OUTLIERS, square, (tile_place){row, 0, height, PANEL_VECTORS}, totals);
    }
}

static MS_NOINLINE void add_outlying_tiles(const ms_square *square) {
    if (square->job->metric->term == MS_TERM_MAX)
        add_outlying_tiles_as(MS_TERM_MAX, square);
    else
        add_outlying_tiles_as(MS_TERM_MAX_NAN, square);
}

static void add_strips(const ms_square *square) {
    for (int64_t row = square->begin; row < square->end; row++)
        if (wanted_lanes(square, row))
            (square->job->metric->divisor_term ? quotients : strip_distances)(
                square, row, wanted_lanes(square, row));
}

#if MS_REAL_BITS == 32
static MS_NOINLINE void add_fitted_tiles(const ms_square *square) {
    MS_ASSERT(square->columns <= FITTED_COLUMNS);
    vreal panel[FITTED_COLUMNS * PANEL_VECTORS];
    vreal rows[FITTED_COLUMNS];
    scale_chunk(panel, square->j_chunk, square->columns, 0, PANEL_VECTORS);
    for (int64_t row = square->begin; row < square->end; row++) {
        if (row == square->begin || row % LANES == 0)
            scale_chunk(rows, square->i_chunk, square->columns, row - row % LANES, 1);
        vreal totals[1][PANEL_VECTORS] = {0};
        fit_row(square, row, rows, panel, totals[0]);
        keep_tile(MS_TERM_CHAIN, square, (tile_place){row, 0, 1, PANEL_VECTORS}, totals);
    }
}
#endif

#define TILES_CASE(term)                                                                           \
    case term:                                                                                     \
        add_tiles(term, square);                                                                   \
        break;

static void add_square(const ms_square *square) {
    MS_ASSERT(square->columns > 0 && (square->columns <= MS_LONGEST_CHUNK || !square->term));
    MS_ASSERT(square->begin >= 0 && square->end <= PANEL &&
              ms_term_is_gram(square->term) == !!square->gram);
    MS_ASSERT(!square->results || (!square->ragged && square->end - square->begin == PANEL));
    if (square->end == 1 && square->term == MS_TERM_POWER_2) { /* a single query */
        add_tile(MS_TERM_POWER_2, square, (tile_place){0, 0, 1, PANEL_VECTORS}, (lookahead){0});
        return;
    }
    if (square->ahead_bytes && square->term == MS_TERM_PRODUCT) {
        add_fetching_tiles(MS_TERM_PRODUCT, square);
        return;
    }
    if (square->ahead_bytes && square->term == MS_TERM_POWER_2) {
        add_fetching_tiles(MS_TERM_POWER_2, square);
        return;
    }
    if (square->ragged && square->term == MS_TERM_POWER_2) {
        add_narrow_tiles(square);
        return;
    }
    switch (square->term) {
        FOR_EACH_PLAIN_TERM(TILES_CASE)
        TILES_CASE(MS_TERM_BITS)
        TILES_CASE(MS_TERM_LARGER)
        TILES_CASE(MS_TERM_PRODUCT)
    case MS_TERM_OUTLIERS:
        add_outlying_tiles(square);
        break;
#if MS_REAL_BITS == 32
    case MS_TERM_CHAIN:
        add_fitted_tiles(square);
        break;
#endif
    default:
        add_strips(square);
    }
}

static void fold_square(const ms_square *square, void *folded, bool first) {
    for (int64_t row = square->begin; row < square->end; row++)
        for (int64_t at = row * square->pitch; at < row * square->pitch + PANEL; at += LANES) {
            vreal total = first ? (vreal){0} : vr_load((real *)folded + at);
            vreal recent = vr_load((real *)square->totals + at);
            fold(&total, &recent);
            vr_store((real *)folded + at, total);
            vr_store((real *)square->totals + at, square->last ? total : recent);
        }
}

static void join(ms_term term, void *to, const char *parts, int64_t bytes, int64_t count) {
    for (size_t at = 0; at < PANEL * sizeof(real); at += sizeof(vreal)) {
        vreal total = {0};
        vreal recent = {0};
        for (int64_t part = 0; part < count; part++) {
            const vreal value = vr_load(parts + part * bytes + at);
            if (ms_term_is_max(term)) {
                total = vr_max_nan(total, value);
            } else {
                recent += value;
                fold(&total, &recent);
            }
        }
        vr_store((char *)to + at, total);
    }
}
