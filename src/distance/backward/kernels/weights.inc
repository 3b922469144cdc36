/* What each pair of a block's rows and some partners contributes, as a dense tile. */
#pragma once

#include "distance/backward/kernels.h"
#include "simd/power.h"

typedef struct pair_tile {
    real weights[MS_WEIGHTS];    /* the incoming gradient; at p = 2, what multiplies a difference */
    real distances[MS_WEIGHTS];  /* negated for a pair left out, which blocks pass by as at 0 */
    real log_wholes[MS_WEIGHTS]; /* of the distances, for a general p */
    real log_rests[MS_WEIGHTS];
    ms_weights layout;
    bool has_left_out;
} pair_tile;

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
    vmask any_left_out = {0};
    for (int64_t at = 0, places = tile->layout.places; at < places; at += LANES) {
        const vreal grad = vr_load(tile->weights + at);
        const vreal distance = vr_load(tile->distances + at);
        vreal weight = metric->squared                    ? grad + grad
                       : metric->slope == MS_SLOPE_LINEAR ? grad / distance
                                                          : grad;
        weight = vr_select(distance >= 0, weight, distance);
        const vmask underflows = (vr_abs(weight) < REAL_MIN) & (grad != 0) & (distance > reach);
        const vmask overflows = ~(vr_abs(weight) <= heaviest) | (distance > REAL_MAX);
        const vmask left_out =
            (distance > 0) & (always | underflows | overflows | (distance < REAL_MIN));
        any_left_out |= left_out;
        vr_store(tile->weights + at, vr_select(left_out, grad, vr_keep(distance != 0, weight)));
        vr_store(tile->distances + at, vr_select(left_out, -distance, distance));
        if (metric->slope == MS_SLOPE_POWER) {
            const vlog log = vr_log2_normal(distance);
            vr_store(tile->log_wholes + at, log.whole);
            vr_store(tile->log_rests + at, log.rest);
        }
    }
    tile->has_left_out = vr_lanes_set(any_left_out) != 0;
}

/* Of the pairs left out, keeps the unbounded ones or the others, and tells whether it dropped any.
 * An unbounded pair's incoming gradient is not finite, so its terms need only the slopes' signs.
 * At p = inf those come from the ties, which a distance that overflowed cannot tell. */
static bool keep_left_out(const ms_metric *metric, pair_tile *tile, bool unbounded) {
    const real farthest = metric->slope == MS_SLOPE_TIE ? REAL_MAX : INFINITY;
    vmask dropped = {0};
    for (int64_t at = 0; at < tile->layout.places; at += LANES) {
        const vreal distance = -vr_load(tile->distances + at);
        const vmask needs_signs =
            ~vr_is_finite(vr_load(tile->weights + at)) & (distance <= farthest);
        const vmask kept = unbounded ? needs_signs : ~needs_signs;
        dropped |= (distance > 0) & ~kept;
        vr_store(tile->distances + at, vr_keep((distance > 0) & kept, distance));
    }
    return vr_lanes_set(dropped) != 0;
}

/* Fills the tile for the next partners; false if there are none. */
static bool load_next_tile(const ms_gradient_block *block, pair_tile *tile) {
    ms_weights *layout = &tile->layout;
    const int64_t first = layout->first + layout->partners;
    if (first >= block->partners.stop ||
        ms_cancelled_at(block->job.cancel, first / MS_GRADIENT_ROWS, 64))
        return false;
    *layout = (ms_weights){
        tile->weights, tile->distances, first,
        .partners = ms_min(ms_round_up(first + 1, MS_GRADIENT_ROWS), block->partners.stop) - first};
    block->source->load(block->source, block->rows, layout);
    weigh(block->job.metric, tile);
    return true;
}
