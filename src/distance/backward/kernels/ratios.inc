/* Powers of |step| / distance, for a general p. */
#pragma once

#include "distance/backward/kernels/weights.inc"
#include "distance/kernels/chain.inc"

/* Below this, a raised ratio would not come back as a normal number. */
static const real LEAST_RAISED = 2 * REAL_MIN * (real)((real_bits)1 << RAISED_BINADES);

/* False, with nothing done, if a ratio is too small for a chain and its power still counts. */
MS_INLINE bool chained_ratios(const ms_ratio_power *power, const pair_tile *tile, int64_t pair,
                              int count, const vreal *steps, vreal *powers) {
    vreal ratios[TILE_SUMS];
    vmask lost = {0};
    MS_UNROLL
    for (int64_t k = 0; k < count; k++) {
        const vreal raised = vr_abs(steps[k]) * tile->inverses[pair + k * SIDE];
        ratios[k] = vr_keep(raised >= LEAST_RAISED, raised) * tile->lowerings[pair + k * SIDE];
        powers[k] = (vreal){0};
    }
    if (!power->drops_tiny) {
        MS_UNROLL
        for (int64_t k = 0; k < count; k++)
            if (tile->distances[pair + k * SIDE] > 0)
                lost |= (ratios[k] < REAL_MIN) & (steps[k] != 0);
        if (vr_lanes_set(lost))
            return false;
    }
    const ms_chain *chain = &power->chain;
    if (chain->last == MS_FACTOR_SAME)
        add_chains(chain, chain->whole, MS_FACTOR_SAME, count, ratios, powers);
    else if (chain->last == MS_FACTOR_SIZE)
        add_chains(chain, chain->whole, MS_FACTOR_SIZE, count, ratios, powers);
    else if (chain->last == MS_FACTOR_ROOT)
        add_chains(chain, chain->whole, MS_FACTOR_ROOT, count, ratios, powers);
    else {
        add_chains(chain, chain->whole, MS_FACTOR_FITTED, count, ratios, powers);
        MS_UNROLL
        for (int k = 0; k < count; k++)
            powers[k] = vr_keep(ratios[k] != 0, powers[k]);
    }
    return true;
}

/* The two halves of a power have a loop each, as their chain is too long to overlap with the next.
 */
static MS_NOINLINE void logarithmic_ratios(real exponent, const pair_tile *tile, int64_t pair,
                                           int count, const vreal *steps, vreal *powers) {
    for (int64_t k = 0; k < count; k++) {
        const vlog log = vr_log2(vr_abs(steps[k]));
        powers[k] = ((log.whole - tile->log_wholes[pair + k * SIDE]) +
                     (log.rest - tile->log_rests[pair + k * SIDE])) *
                    exponent;
    }
    for (int k = 0; k < count; k++)
        powers[k] = vr_keep((steps[k] != 0) & (powers[k] > 2 - REAL_BIAS),
                            vr_exp2(vr_min(powers[k], vr_splat(REAL_BIAS))));
}

/* For the steps of `count` rows, from that of `pair` on, against one partner. A step of 0 gives 0.
 */
MS_INLINE void ratio_powers(const ms_ratio_power *power, const pair_tile *tile, int64_t pair,
                            int count, const vreal *steps, vreal *powers) {
    if (power->chained && chained_ratios(power, tile, pair, count, steps, powers))
        return;
    vreal copies[2][TILE_SUMS]; /* so that the chain's own can stay in registers */
    memcpy(copies[0], steps, (size_t)count * sizeof *steps);
    logarithmic_ratios((real)power->exponent, tile, pair, count, copies[0], copies[1]);
    memcpy(powers, copies[1], (size_t)count * sizeof *powers);
}
