/* The gradient of a block of rows and columns. Lanes run along the columns. */
#pragma once

#include "distance/backward/kernels/ratios.inc"

typedef enum slope_kind {
    SLOPE_LINEAR,         /* p = 2 */
    SLOPE_SIGN,           /* p = 1 */
    SLOPE_LINEAR_CHECKED, /* from here on, values may be anything and pairs may be left out */
    SLOPE_SIGN_CHECKED,
    SLOPE_TIE, /* p = inf */
    SLOPE_POWER,
    SLOPE_UNBOUNDED,     /* a weight that is not finite, which a slope of 0 must not multiply */
    SLOPE_UNBOUNDED_TIE, /* the same at p = inf */
} slope_kind;

typedef enum fed_sums { FEEDS_ROWS = 1, FEEDS_PARTNERS = 2, FEEDS_BOTH = 3 } fed_sums;

/* Off a power of two, so that a column does not crowd into few cache sets. */
enum { PITCH = MS_GRADIENT_COLUMNS + MS_CACHE_LINE / sizeof(real) };

typedef struct block_scratch {
    real rows[MS_GRADIENT_ROWS * PITCH];
    real row_sums[MS_GRADIENT_ROWS * PITCH];
    real partners[SIDE * PITCH];
    real partner_sums[SIDE * PITCH]; /* of the same terms, so their signs are still to be turned */
    pair_tile tile;
} block_scratch;

/* `size` with the sign of `step`. */
MS_INLINE vreal with_sign(vreal size, vreal step) {
    return (vreal)((vbits)size | ((vbits)step ^ (vbits)vr_abs(step)));
}

/* The product of these. */
typedef struct term {
    vreal weight;
    vreal slope;
} term;

/* `root` is that of the slope, for a general p. */
MS_INLINE term term_of(slope_kind kind, const pair_tile *tile, int64_t pair, vreal step,
                       vreal root) {
    const vreal weight = vr_splat(tile->weights[pair]);
    switch (kind) {
    case SLOPE_SIGN:
        return (term){weight, vr_twice_sign(step)};
    case SLOPE_SIGN_CHECKED: /* all bits set make a NaN */
        return (term){weight, (vreal)((vmask)vr_twice_sign(step) | ~(step <= INFINITY))};
    case SLOPE_TIE:
        return (term){weight,
                      vr_keep(vr_abs(step) == tile->distances[pair], with_sign(vr_splat(1), step))};
    case SLOPE_POWER:
        return (term){weight * root, with_sign(root, step)};
    case SLOPE_UNBOUNDED:
        return (term){vr_keep(step != 0, weight), step};
    case SLOPE_UNBOUNDED_TIE: {
        const vmask ties = vr_abs(step) == tile->distances[pair];
        return (term){vr_keep(ties, weight), vr_keep(ties, step)};
    }
    default:
        return (term){weight, step};
    }
}

/* TILE_SUMS vectors: `vectors` of them from `column` on, in the tile's rows from `row` on. `at` is
 * the place of the first in the scratch. */
MS_INLINE void add_register_tile(slope_kind kind, fed_sums fed, int vectors, block_scratch *scratch,
                                 int64_t row, int64_t at, int64_t column,
                                 const ms_ratio_power *power) {
    const pair_tile *tile = &scratch->tile;
    vreal own[TILE_SUMS];
    vreal sums[TILE_SUMS];
    MS_UNROLL
    for (int64_t k = 0; k < TILE_SUMS; k++) {
        own[k] = vr_load(scratch->rows + at + k / vectors * PITCH + k % vectors * LANES);
        sums[k] = (vreal){0};
    }
    const int64_t first =
        tile->upper ? ms_max(tile->rows.start + row + 1 - tile->partners.start, 0) : 0;
    for (int64_t n = first, partners = length_of(tile->partners); n < partners; n++) {
        const real *partner = scratch->partners + n * PITCH + column;
        real *to = scratch->partner_sums + n * PITCH + column;
        vreal roots[TILE_SUMS];
        if (kind == SLOPE_POWER) {
            vreal steps[TILE_SUMS];
            MS_UNROLL
            for (int k = 0; k < TILE_SUMS; k++)
                steps[k] = own[k] - vr_load(partner);
            ratio_powers(power, tile, row * SIDE + n, TILE_SUMS, steps, roots);
        }
        vreal partner_sums[TILE_VECTORS];
        MS_UNROLL
        for (int64_t v = 0; v < vectors; v++)
            partner_sums[v] = vr_load(to + v * LANES);
        MS_UNROLL
        for (int64_t k = 0; k < TILE_SUMS; k++) {
            const int64_t v = k % vectors;
            const int64_t pair = row * SIDE + n + k / vectors * SIDE;
            if (kind >= SLOPE_LINEAR_CHECKED && MS_UNLIKELY(tile->distances[pair] <= 0))
                continue;
            const term t = term_of(kind, tile, pair, own[k] - vr_load(partner + v * LANES),
                                   kind == SLOPE_POWER ? roots[k] : (vreal){0});
            if (fed & FEEDS_ROWS)
                sums[k] = vr_fma(t.weight, t.slope, sums[k]);
            partner_sums[v] = vr_fma(t.weight, t.slope, partner_sums[v]);
        }
        MS_UNROLL
        for (int64_t v = 0; v < vectors; v++)
            if (fed & FEEDS_PARTNERS)
                vr_store(to + v * LANES, partner_sums[v]);
    }
    if (!(fed & FEEDS_ROWS))
        return;
    MS_UNROLL
    for (int64_t k = 0; k < TILE_SUMS; k++) {
        real *to = scratch->row_sums + at + k / vectors * PITCH + k % vectors * LANES;
        vr_store(to, vr_load(to) + sums[k]);
    }
}

MS_INLINE void add_columns(slope_kind kind, fed_sums fed, int vectors,
                           const ms_gradient_block *block, block_scratch *scratch, int64_t column) {
    pair_tile *tile = &scratch->tile;
    const int64_t skipped = tile->rows.start - block->rows.start;
    for (int64_t row = 0; row < length_of(tile->rows); row += TILE_SUMS / vectors) {
        prefetch_run(tile);
        add_register_tile(kind, fed, vectors, scratch, row, (skipped + row) * PITCH + column,
                          column, &block->powers->root);
    }
}

/* Wide register tiles shorten the chains of additions to a partner, which hold up a cheap term. */
MS_INLINE void add_slopes(slope_kind kind, fed_sums fed, const ms_gradient_block *block,
                          block_scratch *scratch, int64_t columns) {
    int64_t column = 0;
    for (; kind < SLOPE_LINEAR_CHECKED && columns - column > LANES;
         column += (int64_t)TILE_VECTORS * LANES)
        add_columns(kind, fed, TILE_VECTORS, block, scratch, column);
    for (; column < columns; column += LANES)
        add_columns(kind, fed, 1, block, scratch, column);
}

/* Only where a term is cheap does it pay to leave out the sums that nobody wants. */
MS_INLINE void add_wanted_slopes(slope_kind kind, const ms_gradient_block *block,
                                 block_scratch *scratch, int64_t columns) {
    if (!block->partner_sums.values.data)
        add_slopes(kind, FEEDS_ROWS, block, scratch, columns);
    else if (!block->row_sums.values.data)
        add_slopes(kind, FEEDS_PARTNERS, block, scratch, columns);
    else
        add_slopes(kind, FEEDS_BOTH, block, scratch, columns);
}

/* `tame` says that every difference is finite, so that a weight of 0 passes a pair by. */
static MS_NOINLINE void add_tile(const ms_gradient_block *block, block_scratch *scratch,
                                 int64_t columns, bool tame) {
    const ms_slope slope = block->job.metric->slope;
    const bool plain = tame && !scratch->tile.has_left_out;
    if (slope == MS_SLOPE_POWER)
        add_slopes(SLOPE_POWER, FEEDS_BOTH, block, scratch, columns);
    else if (slope == MS_SLOPE_TIE)
        add_slopes(SLOPE_TIE, FEEDS_BOTH, block, scratch, columns);
    else if (slope == MS_SLOPE_SIGN && plain)
        add_wanted_slopes(SLOPE_SIGN, block, scratch, columns);
    else if (slope == MS_SLOPE_SIGN)
        add_slopes(SLOPE_SIGN_CHECKED, FEEDS_BOTH, block, scratch, columns);
    else if (plain)
        add_wanted_slopes(SLOPE_LINEAR, block, scratch, columns);
    else
        add_slopes(SLOPE_LINEAR_CHECKED, FEEDS_BOTH, block, scratch, columns);
}

/* Adds the pairs whose incoming gradient is not finite. In a training step that overflows that is
 * every pair, so they must stay in vectors. True if other pairs are still left out. */
static MS_NOINLINE bool add_unbounded(const ms_gradient_block *block, block_scratch *scratch,
                                      int64_t columns) {
    const sifting found = keep_left_out(block->job.metric, &scratch->tile, true);
    if (found.kept && block->job.metric->slope == MS_SLOPE_TIE)
        add_slopes(SLOPE_UNBOUNDED_TIE, FEEDS_BOTH, block, scratch, columns);
    else if (found.kept)
        add_slopes(SLOPE_UNBOUNDED, FEEDS_BOTH, block, scratch, columns);
    return found.dropped;
}

/* Pads the rows with zeros to whole vectors and register tiles, turns -0 into +0, and clears their
 * sums. True if no difference among such values can overflow. */
static bool pack_rows(real *to, real *sums, const ms_points *matrix, midspan_range rows,
                      midspan_range columns) {
    const int64_t width = length_of(columns);
    const int64_t end = rows.start + ms_round_up(length_of(rows), TILE_SUMS);
    vmask tame = ~(vmask){0};
    for (int64_t row = rows.start; row < end; row++, to += PITCH, sums += PITCH) {
        const char *from = (const char *)to;
        if (row >= rows.stop) {
            memset(to, 0, (size_t)ms_round_up(width, LANES) * sizeof(real));
        } else if (is_ready(matrix) && width % LANES == 0) {
            from = ms_coordinate(matrix, row, columns.start);
        } else {
            vr_store(to + width / LANES * LANES, (vreal){0});
            load_values(to, matrix, ms_coordinate(matrix, row, columns.start),
                        matrix->column_stride, width);
        }
        for (int64_t at = 0; at < width; at += LANES) {
            const vreal value = vr_load(from + at * (int64_t)sizeof(real)) + 0;
            tame &= vr_abs(value) <= REAL_MAX / 2;
            vr_store(to + at, value);
            vr_store(sums + at, (vreal){0});
        }
    }
    return vr_lanes_set(~tame) == 0;
}

MS_INLINE void add_signed_row(const ms_sums *sums, int64_t row, midspan_range columns,
                              const real *values, real sign) {
    char *to = (char *)ms_coordinate(&sums->values, row - sums->first_row, columns.start);
    const int64_t stride = sums->values.column_stride;
    const int64_t count = length_of(columns);
    const bool started = sums->started;
    int64_t at = 0;
    for (; stride == sizeof(real) && at + LANES <= count; at += LANES, to += sizeof(vreal))
        vr_store(to, (started ? vr_load(to) : (vreal){0}) + sign * vr_load(values + at));
    for (; at < count; at++) {
        real sum = 0;
        if (started)
            memcpy(&sum, to, sizeof sum);
        sum += sign * values[at];
        memcpy(to, &sum, sizeof sum);
        to += at + 1 < count ? stride : 0;
    }
}

static void add_row(const ms_sums *sums, int64_t row, midspan_range columns, const void *values) {
    add_signed_row(sums, row, columns, values, 1);
}

static void hand_in(const ms_sums *sums, midspan_range rows, midspan_range columns,
                    const real *values, real sign) {
    for (int64_t row = rows.start; sums->values.data && row < rows.stop; row++, values += PITCH)
        add_signed_row(sums, row, columns, values, sign);
}

static bool add_block(const ms_gradient_block *block, midspan_range part, void *memory) {
    block_scratch *scratch = memory;
    const int64_t columns = length_of(part);
    MS_ASSERT(length_of(block->rows) <= MS_GRADIENT_ROWS && columns <= MS_GRADIENT_COLUMNS);
    const bool tame = pack_rows(scratch->rows, scratch->row_sums, block->job.a, block->rows, part);
    bool left_out = false;
    for (int64_t first = block->partners.start; first < block->partners.stop; first += SIDE) {
        const midspan_range partners = {first, ms_min(first + SIDE, block->partners.stop)};
        const bool both_tame =
            pack_rows(scratch->partners, scratch->partner_sums, block->job.b, partners, part) &&
            tame;
        for (int64_t row = block->rows.start; row < block->rows.stop; row += SIDE) {
            if (!load_tile(block, &scratch->tile, row, first))
                continue;
            add_tile(block, scratch, columns, both_tame);
            while (scratch->tile.runs_ahead > 0)
                prefetch_run(&scratch->tile);
            if (scratch->tile.has_left_out)
                left_out |= add_unbounded(block, scratch, columns);
        }
        hand_in(&block->partner_sums, partners, part, scratch->partner_sums, -1);
    }
    hand_in(&block->row_sums, block->rows, part, scratch->row_sums, 1);
    return left_out;
}
