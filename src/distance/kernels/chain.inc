/* Sums of d^p by a chain of multiplies, as they are or in a unit near a pair's largest d. */
#pragma once

#include "distance/kernels/terms.inc"
#include "simd/power.h"

enum { MOST_CHAINS = 12 }; /* the vectors that go through a chain side by side */

/* A difference d becomes max(|d| * boost, least) * inverse. No power of that is subnormal, which
 * would be slow, and what the maximum adds is nothing beside the largest term. */
typedef struct chain_unit {
    vreal least;
    vreal inverse;
    vreal boost; /* 1, but for a subnormal unit, which has no inverse */
} chain_unit;

MS_INLINE chain_unit unit_for(const ms_chain *chain, vreal largest) {
    const vreal boost =
        vr_select(largest < REAL_MIN, vr_splat((real)((real_bits)2 << REAL_FRACTION)), vr_splat(1));
    const vreal power_of_two = (vreal)((vbits)(largest * boost) & (vbits)vr_splat(INFINITY));
    const vreal unit = vr_min(vr_max(power_of_two, vr_splat(REAL_MIN)), vr_splat(1 / REAL_MIN));
    return (chain_unit){unit * (real)chain->least, (vreal)(2 * (vbits)vr_splat(1) - (vbits)unit),
                        boost};
}

MS_INLINE bool needs_boost(vreal largest) {
    return vr_lanes_set((largest > 0) & (largest < REAL_MIN)) != 0;
}

MS_INLINE vreal size_in_unit(vreal d, const chain_unit *unit, bool boosts) {
    return vr_max_nan(vr_abs(boosts ? d * unit->boost : d), unit->least) * unit->inverse;
}

#if MS_REAL_BITS == 32
/* For the lowest six bits of an exponent. */
MS_INLINE vreal exponent_factor(const float tables[][8], vreal a) {
    return vr_lookup(tables[0], (vbits)a >> REAL_FRACTION) *
           vr_lookup(tables[1], (vbits)a >> (REAL_FRACTION + 3));
}
#endif

/* Zero and subnormals come out near the smallest normal number's power, and infinity and NaN
 * beyond the largest's. */
MS_INLINE vreal fitted_power(const ms_chain *chain, vreal size) {
#if MS_REAL_BITS == 32
    const vbits fraction = (vbits)size & (((real_bits)1 << REAL_FRACTION) - 1);
    const vreal mantissa = (vreal)(fraction | (vbits)vr_splat(1));
    return vr_polynomial(mantissa - 1.5F, chain->series, MS_FIT_TERMS) *
           (exponent_factor(chain->tables, size) *
            vr_lookup(chain->tables[2], (vbits)size >> (REAL_FRACTION + 6)));
#else
    (void)chain;
    return size;
#endif
}

MS_INLINE void add_chains(const ms_chain *chain, int whole, ms_factor last, int count,
                          const vreal *sizes, vreal *totals) {
    vreal powers[MOST_CHAINS];
    MS_UNROLL
    for (int n = 0; n < count; n++)
        powers[n] = whole ? sizes[n] : vr_splat(1);
    for (int bit = 1 << (31 - __builtin_clz(whole | 1)) >> 1; bit; bit >>= 1) {
        MS_UNROLL
        for (int n = 0; n < count; n++)
            powers[n] *= powers[n];
        if (whole & bit) {
            MS_UNROLL
            for (int n = 0; n < count; n++)
                powers[n] *= sizes[n];
        }
    }
    MS_UNROLL
    for (int n = 0; n < count; n++) {
        const vreal factor = last == MS_FACTOR_SAME   ? powers[n]
                             : last == MS_FACTOR_SIZE ? sizes[n]
                             : last == MS_FACTOR_ROOT ? vr_sqrt(sizes[n])
                                                      : fitted_power(chain, sizes[n]);
        totals[n] = vr_fma(powers[n], factor, totals[n]);
    }
}

/* Some differences of two runs of vectors. Each of the MOST_CHAINS or fewer sums takes `steps` of
 * them; in a strip, `a` is a run of single values. */
typedef struct chain_run {
    const char *a;
    const char *b;
    int64_t a_bytes; /* from one step to the next */
    int64_t b_bytes;
    int64_t steps;
    const chain_unit *units; /* one for each sum, or null */
    bool boosts;
} chain_run;

/* What a loop knows as constants. */
typedef struct run_shape {
    int count; /* of the sums */
    bool splats;
    bool in_units;
    bool boosts;
} run_shape;

MS_INLINE void add_run_as(const ms_chain *chain, int whole, ms_factor last, run_shape shape,
                          chain_run run, vreal *totals) {
    for (; run.steps > 0; run.steps--, run.a += run.a_bytes, run.b += run.b_bytes) {
        vreal sizes[MOST_CHAINS];
        MS_UNROLL
        for (int n = 0; n < shape.count; n++) {
            const vreal a =
                shape.splats ? vr_splat(*(const real *)run.a) : vr_load(run.a + n * sizeof(vreal));
            const vreal d = a - vr_load(run.b + n * sizeof(vreal));
            sizes[n] = shape.in_units ? size_in_unit(d, &run.units[n], shape.boosts) : vr_abs(d);
        }
        add_chains(chain, whole, last, shape.count, sizes, totals);
    }
}

/* The shortest chains would spend half their time on branches, so they get loops of their own. */
MS_INLINE void add_run_ending(const ms_chain *chain, ms_factor last, run_shape shape, chain_run run,
                              vreal *totals) {
    if (last != MS_FACTOR_SAME && chain->whole == 0)
        add_run_as(chain, 0, last, shape, run, totals);
    else if (last != MS_FACTOR_SIZE && chain->whole == 1)
        add_run_as(chain, 1, last, shape, run, totals);
    else
        add_run_as(chain, chain->whole, last, shape, run, totals);
}

MS_INLINE void add_run_in(const ms_chain *chain, run_shape shape, chain_run run, vreal *totals) {
    if (chain->last == MS_FACTOR_SAME)
        add_run_ending(chain, MS_FACTOR_SAME, shape, run, totals);
    else if (chain->last == MS_FACTOR_SIZE)
        add_run_ending(chain, MS_FACTOR_SIZE, shape, run, totals);
    else if (chain->last == MS_FACTOR_ROOT || MS_REAL_BITS == 64)
        add_run_ending(chain, MS_FACTOR_ROOT, shape, run, totals);
    else
        add_run_ending(chain, MS_FACTOR_FITTED, shape, run, totals);
}

MS_INLINE void add_run(const ms_chain *chain, int count, bool splats, chain_run run,
                       vreal *totals) {
    if (run.boosts)
        add_run_as(chain, chain->whole, chain->last, (run_shape){count, splats, true, true}, run,
                   totals);
    else if (run.units)
        add_run_in(chain, (run_shape){count, splats, true, false}, run, totals);
    else
        add_run_in(chain, (run_shape){count, splats, false, false}, run, totals);
}

/* Sets the units of a run's sums: near their largest differences, or with none of those, 1. */
MS_INLINE void choose_units(const ms_chain *chain, int count, const vreal *largest,
                            chain_unit *units, chain_run *run) {
    run->units = largest || chain->clamps ? units : NULL;
    for (int n = 0; run->units && n < count; n++) {
        units[n] = unit_for(chain, largest ? largest[n] : vr_splat(1));
        run->boosts |= largest && needs_boost(largest[n]);
    }
}

/* A scaled total over the term of its largest difference, so exactly 1 if that is all of it. */
MS_INLINE vreal over_largest_term(const ms_chain *chain, vreal largest, vreal total) {
    const chain_unit unit = unit_for(chain, largest);
    const vreal size = size_in_unit(largest, &unit, true);
    vreal term = {0};
    add_chains(chain, chain->whole, chain->last, 1, &size, &term);
    return vr_max(total / term, vr_splat(1));
}
