/* The pairs that the blocks left out. One with an infinite difference needs no precision, and a
 * single infinite value makes a whole row of them, so these stay in vectors. The rest go to scalar
 * code in extended precision. */
#pragma once

#include "distance/backward/kernels/block.inc"
#include "distance/exact.h"

/* Unlike a whole difference, that of the halves cannot overflow. */
MS_INLINE vmask differs_infinitely(vreal a, vreal b) {
    return vr_abs(a * (real)0.5 - b * (real)0.5) > REAL_MAX;
}

/* Moves on to the next columns and packs those of a pair; false at the end. */
static bool pack_next_columns(const ms_operands *job, int64_t row, int64_t partner,
                              midspan_range *part, block_scratch *scratch) {
    *part = (midspan_range){part->stop, ms_min(part->stop + MS_GRADIENT_COLUMNS, job->a->columns)};
    if (part->start == part->stop ||
        ms_cancelled_at(job->cancel, part->start / MS_GRADIENT_COLUMNS, 256))
        return false;
    pack_rows(scratch->rows, job->a, row, 1, *part);
    pack_rows(scratch->partners, job->b, partner, 1, *part);
    return true;
}

static bool has_infinite_difference(const ms_operands *job, int64_t row, int64_t partner,
                                    block_scratch *scratch) {
    for (midspan_range part = {0}; pack_next_columns(job, row, partner, &part, scratch);)
        for (int64_t at = 0; at < part.stop - part.start; at += LANES)
            if (vr_lanes_set(differs_infinitely(vr_load(scratch->rows + at),
                                                vr_load(scratch->partners + at))))
                return true;
    return false;
}

/* The slope is (difference / inf)^(p - 1), but at p = inf the infinite differences tie. */
static void add_infinite_pair(const ms_gradient_block *block, int64_t row, int64_t partner,
                              real weight, block_scratch *scratch) {
    const ms_metric *metric = block->job.metric;
    const vreal at_infinite = vr_splat(metric->slope == MS_SLOPE_TIE ? weight : NAN);
    const vreal at_finite = vr_splat(metric->slope_exponent < 0 ? weight * INFINITY : 0);
    for (midspan_range part = {0}; pack_next_columns(&block->job, row, partner, &part, scratch);) {
        pack_rows(scratch->sums, block->sums, row, 1, part);
        for (int64_t at = 0; at < part.stop - part.start; at += LANES) {
            const vreal a = vr_load(scratch->rows + at);
            const vreal b = vr_load(scratch->partners + at);
            const vreal size = vr_select(differs_infinitely(a, b), at_infinite, at_finite);
            const vreal term = vr_keep(a != b, size * with_sign(vr_splat(1), a - b));
            vr_store(scratch->sums + at, vr_load(scratch->sums + at) + term);
        }
        store_row(block->sums, row, part.start, scratch->sums, part.stop - part.start);
    }
}

static void add_left_out(const ms_gradient_block *block, void *memory) {
    MS_ASSERT(block->rows.stop == block->rows.start + 1);
    const ms_operands *job = &block->job;
    const int64_t row = block->rows.start;
    block_scratch *scratch = memory;
    pair_tile *tile = &scratch->tile;
    for (tile->layout = (ms_weights){.first = block->partners.start};
         load_next_tile(block, tile);) {
        if (!tile->has_left_out)
            continue;
        keep_left_out(job->metric, tile, false);
        for (int64_t n = 0; n < tile->layout.partners; n++) {
            const int64_t partner = tile->layout.first + n;
            const real distance = tile->distances[n * tile->layout.partner_step];
            const real weight = tile->weights[n * tile->layout.partner_step];
            if (isinf(distance) && !job->metric->squared &&
                has_infinite_difference(job, row, partner, scratch))
                add_infinite_pair(block, row, partner, weight, scratch);
            else if (distance > 0)
                ms_add_exact_gradient(job, row, partner, weight, ms_row_of(block->sums, row));
        }
    }
}
