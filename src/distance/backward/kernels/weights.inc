/* What each pair of a block's rows and some partners contributes, as a dense tile. */
#pragma once

#include <stdlib.h>

#include "distance/backward/kernels.h"
#include "distance/kernels/convert.inc"
#include "simd/power.h"

enum {
    SIDE = MS_GRADIENT_SIDE,
    TILE_SUMS = MS_VECTOR_REGISTERS == 32 ? 12 : 6, /* the vectors of sums that stay in registers */
    TILE_VECTORS = 2,                               /* the most of them in one row */
};

/* The pair of the tile's row r and its partner n is number r * SIDE + n. */
typedef struct pair_tile {
    real weights[SIDE * SIDE];    /* the incoming gradient, or what multiplies a term's slope */
    real distances[SIDE * SIDE];  /* 0 for no pair; negated for one left out */
    real log_wholes[SIDE * SIDE]; /* of the distances, for a general p */
    real log_rests[SIDE * SIDE];
    real inverses[SIDE * SIDE]; /* as in ratio_scale */
    real lowerings[SIDE * SIDE];
    midspan_range rows;
    midspan_range partners;
    int64_t places;            /* those that are set */
    uintptr_t ahead[2 * SIDE]; /* runs of the caller's values that a later tile will load */
    int runs_ahead;
    bool upper;
    bool has_left_out;
} pair_tile;

MS_INLINE int64_t length_of(midspan_range range) {
    return range.stop - range.start;
}

/* A ratio to a distance is |step| * inverse * lowering. The inverse is raised or lowered so that it
 * is a normal number, as is its product with an ordinary step beside the largest distance. */
typedef struct ratio_scale {
    vreal inverse;
    vreal lowering;
} ratio_scale;

enum { RAISED_BINADES = REAL_FRACTION + 1 };

MS_INLINE ratio_scale ratio_scale_for(vlog distance) {
    const vreal raised = vr_select(distance.whole < RAISED_BINADES + 2 - REAL_BIAS,
                                   vr_splat(-2 * RAISED_BINADES), vr_splat(RAISED_BINADES));
    const vreal whole = vr_max(raised - distance.whole, vr_splat(2 - REAL_BIAS));
    return (ratio_scale){vr_scale(vr_exp2_rest(-distance.rest), whole),
                         vr_scale(vr_splat(1), -(whole + distance.whole))};
}

/* The distance beyond which a weight that underflows would spoil its pair's terms. Such weights
 * are common, in the gradient of an RBF kernel for one, and must not take the slow way. */
static real underflow_reach(const ms_metric *metric) {
    if (metric->slope_exponent < 0)
        return 0;
    return metric->slope == MS_SLOPE_LINEAR && !metric->squared ? 4096 : INFINITY;
}

/* A slope whose root underflows counts as 0, but a weight beyond this could bring it back. */
static real heaviest_weight(const ms_metric *metric) {
    const bool drops_slopes = metric->slope == MS_SLOPE_POWER && metric->slope_exponent > 0;
    return drops_slopes ? REAL_MAX / (real)((real_bits)1 << REAL_FRACTION) : REAL_MAX;
}

static void weigh(const ms_metric *metric, pair_tile *tile) {
    const vmask always = vr_splat(metric->exact_slope) != 0;
    const real reach = underflow_reach(metric);
    const real heaviest = heaviest_weight(metric);
    /* A subnormal distance has lost digits, unless it is one of the differences. */
    const real least = metric->squared || metric->slope == MS_SLOPE_TIE ? 0 : REAL_MIN;
    vmask any_left_out = {0};
    for (int64_t at = 0, places = tile->places; at < places; at += LANES) {
        const vreal grad = vr_load(tile->weights + at);
        const vreal distance = vr_load(tile->distances + at);
        vreal weight = metric->squared                    ? grad + grad
                       : metric->slope == MS_SLOPE_LINEAR ? grad / distance
                       : metric->slope == MS_SLOPE_SIGN   ? grad * (real)0.5
                                                          : grad;
        weight = vr_select(distance >= 0, weight, distance);
        const vmask underflows = (vr_abs(weight) < REAL_MIN) & (grad != 0) & (distance > reach);
        const vmask overflows = ~(vr_abs(weight) <= heaviest) | (distance > REAL_MAX);
        const vmask left_out =
            (distance > 0) & (always | underflows | overflows | (distance < least));
        any_left_out |= left_out;
        vr_store(tile->weights + at, vr_select(left_out, grad, vr_keep(distance != 0, weight)));
        vr_store(tile->distances + at, vr_select(left_out, -distance, distance));
        if (metric->slope == MS_SLOPE_POWER) {
            const vlog log = vr_log2_normal(distance);
            vr_store(tile->log_wholes + at, log.whole);
            vr_store(tile->log_rests + at, log.rest);
            const ratio_scale scale = ratio_scale_for(log);
            vr_store(tile->inverses + at, scale.inverse);
            vr_store(tile->lowerings + at, scale.lowering);
        }
    }
    tile->has_left_out = vr_lanes_set(any_left_out) != 0;
}

typedef struct sifting {
    bool kept;
    bool dropped;
} sifting;

/* Of the pairs left out, keeps the unbounded ones or the others.
 * An unbounded pair's incoming gradient is not finite, so its terms need only the slopes' signs.
 * At p = inf those come from the ties, which a distance that overflowed cannot tell. */
static sifting keep_left_out(const ms_metric *metric, pair_tile *tile, bool unbounded) {
    const real farthest = metric->slope == MS_SLOPE_TIE ? REAL_MAX : INFINITY;
    vmask any_kept = {0};
    vmask dropped = {0};
    for (int64_t at = 0; at < tile->places; at += LANES) {
        const vreal distance = -vr_load(tile->distances + at);
        const vmask needs_signs =
            ~vr_is_finite(vr_load(tile->weights + at)) & (distance <= farthest);
        const vmask kept = unbounded ? needs_signs : ~needs_signs;
        any_kept |= (distance > 0) & kept;
        dropped |= (distance > 0) & ~kept;
        vr_store(tile->distances + at, vr_keep((distance > 0) & kept, distance));
    }
    return (sifting){vr_lanes_set(any_kept) != 0, vr_lanes_set(dropped) != 0};
}

MS_INLINE void note_run(pair_tile *tile, const ms_points *matrix, const char *first) {
    tile->ahead[tile->runs_ahead++] = (uintptr_t)first + SIDE * (uintptr_t)matrix->column_stride;
}

/* A tile reads more runs than the hardware can follow. Asked for all at once they would stall it,
 * so the arithmetic asks for one now and then. */
MS_INLINE void prefetch_run(pair_tile *tile) {
    if (tile->runs_ahead == 0)
        return;
    const uintptr_t run = tile->ahead[--tile->runs_ahead];
    MS_UNROLL
    for (uintptr_t at = 0; at <= SIDE * sizeof(real); at += MS_CACHE_LINE)
        ms_prefetch(run + at);
}

/* Reads a matrix in whichever direction its values lie closer. */
static void load_pair_values(real *to, const ms_pair_values *from, pair_tile *tile,
                             int64_t set_rows) {
    const ms_points *matrix = &from->values;
    const midspan_range rows = tile->rows;
    const midspan_range partners = tile->partners;
    if (!tile->upper && length_of(rows) >= LANES &&
        llabs(matrix->row_stride) < llabs(matrix->column_stride)) {
        for (int64_t j = partners.start; j < partners.stop; j++, to++) {
            real run[SIDE];
            const char *first = ms_coordinate(matrix, rows.start - from->first_row, j);
            load_values(run, matrix, first, matrix->row_stride, length_of(rows));
            note_run(tile, matrix, first);
            for (int64_t r = 0; r < length_of(rows); r++)
                to[r * SIDE] = run[r];
        }
        return;
    }
    for (int64_t i = rows.start; i < rows.stop; i++, to += SIDE) {
        const int64_t j = tile->upper ? ms_max(partners.start, i + 1) : partners.start;
        if (j >= partners.stop)
            return;
        const char *first = tile->upper ? ms_coordinate(matrix, 0,
                                                        ms_pair_entry(set_rows, i, j) -
                                                            ms_row_start(set_rows, from->first_row))
                                        : ms_coordinate(matrix, i - from->first_row, j);
        load_values(to + j - partners.start, matrix, first, matrix->column_stride,
                    partners.stop - j);
        note_run(tile, matrix, first);
    }
}

/* Fills the tile for the block's rows and partners from these on; false if it has no pair. */
static bool load_tile(const ms_gradient_block *block, pair_tile *tile, int64_t row,
                      int64_t partner) {
    tile->rows = (midspan_range){row, ms_min(row + SIDE, block->rows.stop)};
    tile->partners = (midspan_range){partner, ms_min(partner + SIDE, block->partners.stop)};
    tile->runs_ahead = 0;
    tile->upper = block->job.a == block->job.b;
    if (tile->upper && tile->partners.stop <= row + 1)
        return false;
    tile->places = SIDE * ms_round_up(length_of(tile->rows), TILE_SUMS);
    const bool full = length_of(tile->rows) * length_of(tile->partners) == tile->places &&
                      !(tile->upper && partner < tile->rows.stop);
    if (!full) {
        memset(tile->weights, 0, (size_t)tile->places * sizeof(real));
        memset(tile->distances, 0, (size_t)tile->places * sizeof(real));
    }
    load_pair_values(tile->weights, block->grad, tile, block->job.a->rows);
    if (block->distances) {
        load_pair_values(tile->distances, block->distances, tile, block->job.a->rows);
    } else if (full) { /* any distance above 0 will do */
        for (int64_t at = 0; at < tile->places; at += LANES)
            vr_store(tile->distances + at, vr_splat(1));
    } else {
        for (int64_t i = row; i < tile->rows.stop; i++)
            for (int64_t j = ms_max(partner, tile->upper ? i + 1 : 0); j < tile->partners.stop; j++)
                tile->distances[(i - row) * SIDE + j - partner] = 1;
    }
    weigh(block->job.metric, tile);
    return true;
}
