/* The gradient of a block of rows and columns. Lanes run along the columns. */
#pragma once

#include "distance/backward/kernels/weights.inc"
#include "distance/kernels/convert.inc"

typedef enum slope_kind {
    SLOPE_LINEAR,         /* p = 2 */
    SLOPE_LINEAR_CHECKED, /* the same, where a pair to pass by may have an infinite difference */
    SLOPE_SIGN,           /* p = 1 */
    SLOPE_TIE,            /* p = inf */
    SLOPE_POWER,
    SLOPE_UNBOUNDED,     /* a weight that is not finite, which a slope of 0 must not multiply */
    SLOPE_UNBOUNDED_TIE, /* the same at p = inf */
} slope_kind;

enum {
    TILE_ROWS = MS_VECTOR_REGISTERS == 32 ? 4 : 3,
    TILE_VECTORS = 2,
    /* Off a power of two, so that a column does not crowd into few cache sets. */
    PITCH = MS_GRADIENT_COLUMNS + MS_CACHE_LINE / sizeof(real),
};

typedef struct block_scratch {
    real rows[MS_GRADIENT_ROWS * PITCH];
    real partners[MS_GRADIENT_ROWS * PITCH];
    real sums[MS_GRADIENT_ROWS * PITCH];
    pair_tile tile;
} block_scratch;

/* `size` with the sign of `step`. */
MS_INLINE vreal with_sign(vreal size, vreal step) {
    return (vreal)((vbits)size | ((vbits)step ^ (vbits)vr_abs(step)));
}

/* The root of (|step| / distance)^(p - 1). The power itself can overflow where its product with a
 * small weight does not. */
MS_INLINE vreal half_power(const pair_tile *tile, int64_t pair, real half_exponent, vreal step) {
    const vlog log = vr_log2(vr_abs(step));
    const vreal y =
        ((log.whole - tile->log_wholes[pair]) + (log.rest - tile->log_rests[pair])) * half_exponent;
    const vmask counts = (step != 0) & (y > 2 - REAL_BIAS);
    return vr_keep(counts, vr_exp2(vr_min(y, vr_splat(REAL_BIAS))));
}

MS_INLINE vreal add_slope(slope_kind kind, const pair_tile *tile, int64_t pair, real half_exponent,
                          vreal step, vreal sum) {
    const vreal weight = vr_splat(tile->weights[pair]);
    const vreal sign = with_sign(vr_splat(1), step);
    switch (kind) {
    case SLOPE_SIGN: /* all bits set make a NaN */
        return vr_fma(weight, (vreal)((vmask)vr_keep(step != 0, sign) | ~(step <= INFINITY)), sum);
    case SLOPE_TIE:
        return vr_fma(weight, vr_keep(vr_abs(step) == tile->distances[pair], sign), sum);
    case SLOPE_POWER: {
        const vreal half = half_power(tile, pair, half_exponent, step);
        return vr_fma(weight * half, with_sign(half, step), sum);
    }
    case SLOPE_UNBOUNDED:
        return sum + vr_keep(step != 0, weight * step);
    case SLOPE_UNBOUNDED_TIE:
        return sum + vr_keep(vr_abs(step) == tile->distances[pair], weight * step);
    default:
        return vr_fma(weight, step, sum);
    }
}

MS_INLINE void add_register_tile(slope_kind kind, int vectors, block_scratch *scratch, int64_t row,
                                 int64_t column, real half_exponent) {
    const pair_tile *tile = &scratch->tile;
    vreal own[TILE_ROWS][TILE_VECTORS];
    vreal sums[TILE_ROWS][TILE_VECTORS] = {0};
    MS_UNROLL
    for (int64_t at = 0; at < (int64_t)TILE_ROWS * vectors; at++)
        own[at / vectors][at % vectors] =
            vr_load(scratch->rows + (row + at / vectors) * PITCH + column + at % vectors * LANES);
    for (int64_t partner = 0; partner < tile->layout.partners; partner++) {
        const real *values = scratch->partners + partner * PITCH + column;
        MS_UNROLL
        for (int r = 0; r < TILE_ROWS; r++) {
            const int64_t pair =
                (row + r) * tile->layout.row_step + partner * tile->layout.partner_step;
            if (kind != SLOPE_LINEAR && MS_UNLIKELY(tile->distances[pair] <= 0))
                continue;
            MS_UNROLL
            for (int64_t v = 0; v < vectors; v++)
                sums[r][v] = add_slope(kind, tile, pair, half_exponent,
                                       own[r][v] - vr_load(values + v * LANES), sums[r][v]);
        }
    }
    MS_UNROLL
    for (int64_t at = 0; at < (int64_t)TILE_ROWS * vectors; at++) {
        real *to = scratch->sums + (row + at / vectors) * PITCH + column + at % vectors * LANES;
        vr_store(to, vr_load(to) + sums[at / vectors][at % vectors]);
    }
}

MS_INLINE void add_slopes(slope_kind kind, block_scratch *scratch, int64_t rows, int64_t columns,
                          real half_exponent) {
    const int64_t width = (int64_t)TILE_VECTORS * LANES;
    int64_t column = 0;
    for (; columns - column > LANES; column += width)
        for (int64_t row = 0; row < rows; row += TILE_ROWS)
            add_register_tile(kind, TILE_VECTORS, scratch, row, column, half_exponent);
    for (int64_t row = 0; column < columns && row < rows; row += TILE_ROWS)
        add_register_tile(kind, 1, scratch, row, column, half_exponent);
}

static MS_NOINLINE void add_tile(const ms_metric *metric, block_scratch *scratch, int64_t rows,
                                 int64_t columns) {
    if (metric->slope == MS_SLOPE_POWER)
        add_slopes(SLOPE_POWER, scratch, rows, columns, (real)(metric->slope_exponent / 2));
    else if (metric->slope == MS_SLOPE_SIGN)
        add_slopes(SLOPE_SIGN, scratch, rows, columns, 0);
    else if (metric->slope == MS_SLOPE_TIE)
        add_slopes(SLOPE_TIE, scratch, rows, columns, 0);
    else if (scratch->tile.has_left_out || scratch->tile.layout.has_holes)
        add_slopes(SLOPE_LINEAR_CHECKED, scratch, rows, columns, 0);
    else
        add_slopes(SLOPE_LINEAR, scratch, rows, columns, 0);
}

/* Adds the pairs whose incoming gradient is not finite. In a training step that overflows that is
 * every pair, so they must stay in vectors. True if other pairs are still left out. */
static MS_NOINLINE bool add_unbounded(const ms_metric *metric, block_scratch *scratch, int64_t rows,
                                      int64_t columns) {
    const bool others = keep_left_out(metric, &scratch->tile, true);
    if (metric->slope == MS_SLOPE_TIE)
        add_slopes(SLOPE_UNBOUNDED_TIE, scratch, rows, columns, 0);
    else
        add_slopes(SLOPE_UNBOUNDED, scratch, rows, columns, 0);
    return others;
}

/* Pads each row with zeros to whole vectors. */
static void pack_rows(real *to, const ms_points *matrix, int64_t first, int64_t count,
                      midspan_range columns) {
    const int64_t width = columns.stop - columns.start;
    for (int64_t row = first; row < first + count; row++, to += PITCH) {
        vr_store(to + width / LANES * LANES, (vreal){0});
        load_values(to, matrix, ms_coordinate(matrix, row, columns.start), matrix->column_stride,
                    width);
    }
}

static void store_row(const ms_points *matrix, int64_t row, int64_t first, const real *values,
                      int64_t count) {
    const ms_vector out = ms_row_of(matrix, row);
    store_values(&out, first, values, count);
}

static bool add_block(const ms_gradient_block *block, midspan_range part, void *memory) {
    block_scratch *scratch = memory;
    pair_tile *tile = &scratch->tile;
    const int64_t rows = block->rows.stop - block->rows.start;
    const int64_t columns = part.stop - part.start;
    MS_ASSERT(rows > 0 && rows <= MS_GRADIENT_ROWS && columns <= MS_GRADIENT_COLUMNS);
    const size_t used = (size_t)ms_round_up(rows, TILE_ROWS) * PITCH * sizeof(real);
    memset(scratch->rows + rows * PITCH, 0, used - (size_t)rows * PITCH * sizeof(real));
    memset(scratch->sums, 0, used);
    pack_rows(scratch->rows, block->job.a, block->rows.start, rows, part);
    if (block->partners.start > 0)
        pack_rows(scratch->sums, block->sums, block->rows.start, rows, part);

    bool left_out = false;
    for (tile->layout = (ms_weights){.first = block->partners.start};
         load_next_tile(block, tile);) {
        pack_rows(scratch->partners, block->job.b, tile->layout.first, tile->layout.partners, part);
        add_tile(block->job.metric, scratch, rows, columns);
        if (tile->has_left_out)
            left_out |= add_unbounded(block->job.metric, scratch, rows, columns);
    }
    for (int64_t row = 0; row < rows; row++)
        store_row(block->sums, block->rows.start + row, part.start, scratch->sums + row * PITCH,
                  columns);
    return left_out;
}
