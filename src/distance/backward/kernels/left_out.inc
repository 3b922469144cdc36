/* The pairs that the blocks left out. One value that is infinite or stands for "no data" makes a
 * whole row of them, so they stay in vectors: each is measured again in a unit near its largest
 * difference. What is still out of range goes to scalar code in extended precision. */
#pragma once

#include "distance/backward/kernels/block.inc"
#include "distance/exact.h"

typedef enum remedy {
    REMEDY_SCALED, /* p = 2 */
    REMEDY_SQUARED,
    REMEDY_POWER,
    REMEDY_INFINITE, /* a difference is */
    REMEDY_EXACT,
} remedy;

typedef struct hard_pair {
    int row; /* in the tile */
    int partner;
    remedy remedy;
    bool infinite;
    real largest; /* difference */
    real scale;   /* of the differences, at p = 2 */
    double total; /* of their powers */
} hard_pair;

typedef struct left_out_scratch {
    block_scratch block;
    hard_pair pairs[SIDE * SIDE];
    int count;
} left_out_scratch;

typedef enum pass { FIND_LARGEST, FIND_TOTAL, ADD_TERMS } pass;

/* Scaled differences stay below twice this, so a weight that underflows spoils no term. */
static const real SCALED_LARGEST = 2048;
/* A heavier weight would bring back a scaled difference that has underflowed. */
static const real HEAVIEST_SCALED = 0x1p24F;

/* Unlike a whole difference, that of the halves cannot overflow. */
MS_INLINE vreal half_step(vreal a, vreal b) {
    return a * (real)0.5 - b * (real)0.5;
}

MS_INLINE void find_largest(hard_pair *pair, const real *a, const real *b, int64_t columns) {
    vreal largest = vr_splat(pair->largest);
    for (int64_t at = 0; at < columns; at += LANES)
        largest = vr_max_abs(largest, vr_load(a + at) - vr_load(b + at));
    pair->largest = vr_largest(largest);
    for (int64_t at = 0; isinf(pair->largest) && !pair->infinite && at < columns; at += LANES)
        pair->infinite =
            vr_lanes_set(vr_abs(half_step(vr_load(a + at), vr_load(b + at))) > REAL_MAX) != 0;
}

MS_INLINE vreal ratio_power(const ms_ratio_power *power, const pair_tile *tile, int64_t place,
                            vreal step) {
    vreal result;
    ratio_powers(power, tile, place, 1, &step, &result);
    return result;
}

/* For a general p, the tile's ratios are to the largest difference meanwhile. */
MS_INLINE void find_total(const ms_ratio_power *power, const pair_tile *tile, hard_pair *pair,
                          const real *a, const real *b, int64_t columns) {
    vreal total = vr_splat(REAL_MIN); /* subnormal sums are slow */
    for (int64_t at = 0; pair->remedy == REMEDY_SCALED && at < columns; at += LANES) {
        const vreal step = (vr_load(a + at) - vr_load(b + at)) * pair->scale;
        total = vr_fma(step, step, total);
    }
    for (int64_t at = 0; pair->remedy == REMEDY_POWER && at < columns; at += LANES)
        total += ratio_power(power, tile, pair->row * SIDE + pair->partner,
                             vr_load(a + at) - vr_load(b + at));
    pair->total += vr_sum(total);
}

/* The slope is (difference / inf)^(p - 1), but at p = inf the infinite differences tie. */
MS_INLINE term infinite_term(const ms_metric *metric, real weight, vreal a, vreal b) {
    const vreal at_infinite = vr_splat(metric->slope == MS_SLOPE_TIE ? weight : NAN);
    const vreal at_finite = vr_splat(metric->slope_exponent < 0 ? weight * INFINITY : 0);
    const vreal size = vr_select(vr_abs(half_step(a, b)) > REAL_MAX, at_infinite, at_finite);
    return (term){vr_keep(a != b, size), with_sign(vr_splat(1), a - b)};
}

MS_INLINE term remedied_term(remedy kind, const ms_gradient_block *block, const pair_tile *tile,
                             const hard_pair *pair, vreal a, vreal b) {
    const int64_t place = pair->row * SIDE + pair->partner;
    const real weight = tile->weights[place];
    switch (kind) {
    case REMEDY_SCALED:
        return (term){vr_splat(weight), (a - b) * pair->scale};
    case REMEDY_SQUARED: {
        const vmask whole = vr_is_finite(a - b);
        return (term){vr_select(whole, vr_splat(2 * weight), vr_splat(4 * weight)),
                      vr_select(whole, a - b, half_step(a, b))};
    }
    case REMEDY_POWER:
        return term_of(SLOPE_POWER, tile, place, a - b,
                       ratio_power(&block->powers->root, tile, place, a - b));
    default:
        return infinite_term(block->job.metric, weight, a, b);
    }
}

MS_INLINE void add_terms(remedy kind, const ms_gradient_block *block, block_scratch *scratch,
                         hard_pair pair, int64_t columns) {
    const int64_t own = (int64_t)pair.row * PITCH;
    const int64_t other = (int64_t)pair.partner * PITCH;
    for (int64_t at = 0; at < columns; at += LANES) {
        const term t =
            remedied_term(kind, block, &scratch->tile, &pair, vr_load(scratch->rows + own + at),
                          vr_load(scratch->partners + other + at));
        real *row_sum = scratch->row_sums + own + at;
        real *partner_sum = scratch->partner_sums + other + at;
        vr_store(row_sum, vr_fma(t.weight, t.slope, vr_load(row_sum)));
        vr_store(partner_sum, vr_fma(t.weight, t.slope, vr_load(partner_sum)));
    }
}

static void take_columns(pass step, const ms_gradient_block *block, left_out_scratch *memory,
                         int64_t columns) {
    block_scratch *scratch = &memory->block;
    for (hard_pair *pair = memory->pairs; pair < memory->pairs + memory->count; pair++) {
        const real *a = scratch->rows + (int64_t)pair->row * PITCH;
        const real *b = scratch->partners + (int64_t)pair->partner * PITCH;
        if (step == FIND_LARGEST)
            find_largest(pair, a, b, columns);
        else if (step == FIND_TOTAL)
            find_total(&block->powers->term, &scratch->tile, pair, a, b, columns);
        else if (pair->remedy == REMEDY_SCALED)
            add_terms(REMEDY_SCALED, block, scratch, *pair, columns);
        else if (pair->remedy == REMEDY_SQUARED)
            add_terms(REMEDY_SQUARED, block, scratch, *pair, columns);
        else if (pair->remedy == REMEDY_POWER)
            add_terms(REMEDY_POWER, block, scratch, *pair, columns);
        else if (pair->remedy == REMEDY_INFINITE)
            add_terms(REMEDY_INFINITE, block, scratch, *pair, columns);
    }
}

static void run_pass(pass step, const ms_gradient_block *block, left_out_scratch *memory) {
    block_scratch *scratch = &memory->block;
    const pair_tile *tile = &scratch->tile;
    const ms_operands *job = &block->job;
    for (int64_t first = 0; first < job->a->columns; first += MS_GRADIENT_COLUMNS) {
        if (ms_cancelled_at(job->cancel, first / MS_GRADIENT_COLUMNS, 16))
            return;
        const midspan_range part = {first, ms_min(first + MS_GRADIENT_COLUMNS, job->a->columns)};
        pack_rows(scratch->rows, scratch->row_sums, job->a, tile->rows, part);
        pack_rows(scratch->partners, scratch->partner_sums, job->b, tile->partners, part);
        take_columns(step, block, memory, length_of(part));
        if (step == ADD_TERMS) {
            hand_in(&block->partner_sums, tile->partners, part, scratch->partner_sums, -1);
            hand_in(&block->row_sums, tile->rows, part, scratch->row_sums, 1);
        }
    }
}

static remedy remedy_for(const ms_metric *metric, const hard_pair *pair, real weight) {
    const real size = weight < 0 ? -weight : weight;
    if (metric->squared)
        return size <= HEAVIEST_SCALED ? REMEDY_SQUARED : REMEDY_EXACT;
    if (pair->infinite)
        return REMEDY_INFINITE;
    if (isinf(pair->largest))
        return REMEDY_EXACT;
    if (metric->slope == MS_SLOPE_LINEAR)
        return size <= HEAVIEST_SCALED ? REMEDY_SCALED : REMEDY_EXACT;
    const bool fits = metric->slope == MS_SLOPE_POWER && !metric->exact_slope &&
                      !metric->beyond_float64 && size <= heaviest_weight(metric) &&
                      (size >= REAL_MIN || size == 0 || metric->slope_exponent > 0);
    return fits ? REMEDY_POWER : REMEDY_EXACT;
}

static void set_ratio_unit(pair_tile *tile, int64_t place, vlog log) {
    const ratio_scale scale = ratio_scale_for(log);
    tile->log_wholes[place] = log.whole[0];
    tile->log_rests[place] = log.rest[0];
    tile->inverses[place] = scale.inverse[0];
    tile->lowerings[place] = scale.lowering[0];
}

static void choose_remedy(const ms_metric *metric, pair_tile *tile, hard_pair *pair) {
    const int64_t place = pair->row * SIDE + pair->partner;
    pair->remedy = remedy_for(metric, pair, tile->weights[place]);
    if (pair->remedy == REMEDY_SCALED) {
        /* A power of two, which leaves the differences exact. */
        const vreal largest = vr_max(vr_splat(pair->largest), vr_splat(SCALED_LARGEST * REAL_MIN));
        pair->scale = SCALED_LARGEST / ((vreal)((vbits)largest & (vbits)vr_splat(INFINITY)))[0];
    } else if (pair->remedy == REMEDY_POWER) {
        set_ratio_unit(tile, place, vr_log2(vr_splat(pair->largest)));
    }
}

static void apply_total(const ms_metric *metric, pair_tile *tile, const hard_pair *pair) {
    const int64_t place = pair->row * SIDE + pair->partner;
    if (pair->remedy == REMEDY_SCALED) {
        tile->weights[place] = (real)(tile->weights[place] / sqrt(pair->total));
    } else if (pair->remedy == REMEDY_POWER) {
        const double log = tile->log_rests[place] + log2(pair->total) / metric->p;
        const double whole = rint(log);
        set_ratio_unit(
            tile, place,
            (vlog){vr_splat(tile->log_wholes[place] + (real)whole), vr_splat((real)(log - whole))});
    }
}

static ms_vector sums_of(const ms_sums *sums, int64_t row) {
    return sums->values.data ? ms_row_of(&sums->values, row - sums->first_row) : (ms_vector){0};
}

static void add_hard_pairs(const ms_gradient_block *block, left_out_scratch *memory) {
    const ms_metric *metric = block->job.metric;
    pair_tile *tile = &memory->block.tile;
    hard_pair *end = memory->pairs;
    for (int place = 0; place < tile->places; place++)
        if (tile->distances[place] > 0)
            *end++ = (hard_pair){.row = place / SIDE, .partner = place % SIDE};
    memory->count = (int)(end - memory->pairs);
    if (!metric->squared)
        run_pass(FIND_LARGEST, block, memory);
    bool measures = false;
    for (hard_pair *pair = memory->pairs; pair < end; pair++) {
        choose_remedy(metric, tile, pair);
        measures |= pair->remedy == REMEDY_SCALED || pair->remedy == REMEDY_POWER;
    }
    if (measures)
        run_pass(FIND_TOTAL, block, memory);
    for (const hard_pair *pair = memory->pairs; pair < end; pair++) {
        const int64_t i = tile->rows.start + pair->row;
        const int64_t j = tile->partners.start + pair->partner;
        apply_total(metric, tile, pair);
        if (pair->remedy == REMEDY_EXACT)
            ms_add_exact_gradient(&block->job, i, j,
                                  tile->weights[pair->row * SIDE + pair->partner],
                                  sums_of(&block->row_sums, i), sums_of(&block->partner_sums, j));
    }
    run_pass(ADD_TERMS, block, memory);
}

static void add_left_out(const ms_gradient_block *block, void *memory) {
    pair_tile *tile = &((left_out_scratch *)memory)->block.tile;
    for (int64_t first = block->partners.start; first < block->partners.stop; first += SIDE)
        for (int64_t row = block->rows.start; row < block->rows.stop; row += SIDE) {
            if (!load_tile(block, tile, row, first) || !tile->has_left_out ||
                !keep_left_out(block->job.metric, tile, false).kept)
                continue;
            if (ms_cancelled(block->job.cancel))
                return;
            add_hard_pairs(block, memory);
        }
}
