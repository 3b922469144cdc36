/* d^p by the metric's short fit, which only float32 has. */
#pragma once

#include "distance/kernels/strip.inc"

static const real FIT_SCALE = (real)1 / (1 << MS_LOG_MOST_MODERATE);

/* All rows share the verdict. */
static void mark_immoderate(const ms_panel *panel, int64_t columns) {
    const real least = (real)1 / (1 << -MS_LOG_LEAST_MODERATE);
    vmask moderate = ~(vmask){0};
    for (int64_t at = 0; at < columns * panel->step; at += LANES) {
        const vreal size = vr_abs(vr_load((const real *)panel->values + at));
        moderate &= (size < 1 / FIT_SCALE) & ((size >= least) | (size == 0));
    }
    for (int64_t lane = 0; lane < PANEL; lane += LANES)
        vr_store((real *)panel->norms + lane, vr_splat(vr_lanes_set(~moderate) ? 1 : 0));
}

#if MS_REAL_BITS == 32
/* For a scaled difference. That is below 2, so setting bits leaves its mantissa. */
MS_INLINE vreal add_short_fit(const ms_short_fit *fit, vreal total, vreal d) {
    const vreal negated_mantissa = (vreal)((vbits)d | (vbits)vr_splat(-1));
    vreal sum = negated_mantissa + fit->series[1];
    MS_UNROLL
    for (int i = 2; i < MS_SHORT_FIT_TERMS; i++)
        sum = vr_fma(sum, negated_mantissa, vr_splat(fit->series[i]));
    return vr_fma(sum, exponent_factor(fit->tables, d), total);
}

/* A row of the i panel against `width` vectors of the scaled chunk. */
MS_INLINE void fit_vectors(const ms_square *square, int64_t row, const vreal *scaled, int width,
                           vreal *totals) {
    const ms_short_fit *fit = &square->job->metric->short_fit;
    const real *values = (const real *)square->i_chunk.values + row;
    vreal sums[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < square->columns; column++) {
        const vreal a = FIT_SCALE * vr_splat(values[column * square->i_chunk.step]);
        MS_UNROLL
        for (int v = 0; v < width; v++)
            sums[v] = add_short_fit(fit, sums[v], a - scaled[column * PANEL_VECTORS + v]);
    }
    MS_UNROLL
    for (int v = 0; v < width; v++)
        totals[v] = sums[v];
}

/* The totals of the square's chunk, for each of its rows. */
static void sum_short_fits(const ms_square *square, vreal totals[restrict][PANEL_VECTORS]) {
    MS_ASSERT(square->columns <= MS_LONGEST_CHUNK / 2);
    const ms_columns panel = square->j_chunk;
    vreal scaled[MS_LONGEST_CHUNK / 2 * PANEL_VECTORS];
    for (int64_t column = 0; column < square->columns; column++)
        for (int64_t v = 0; v < PANEL_VECTORS; v++)
            scaled[column * PANEL_VECTORS + v] =
                FIT_SCALE * vr_load((const real *)panel.values + column * panel.step + v * LANES);
    for (int64_t row = square->begin; row < square->end; row++) {
        const uint64_t lanes = wanted_lanes(square, row);
        const uint64_t vector = ((uint64_t)1 << LANES) - 1;
        memset(totals[row], 0, sizeof totals[row]);
        if ((lanes & vector) && lanes >> (PANEL - LANES))
            fit_vectors(square, row, scaled, PANEL_VECTORS, totals[row]);
        else
            for (int v = 0; v < PANEL_VECTORS; v++)
                if (lanes >> (v * LANES) & vector)
                    fit_vectors(square, row, scaled + v, 1, totals[row] + v);
    }
}
#endif
