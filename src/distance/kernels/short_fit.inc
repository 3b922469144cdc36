/* d^p by the metric's short fit, which only float32 has. */
#pragma once

#include "distance/kernels/strip.inc"

#if MS_REAL_BITS == 32
enum { FITTED_COLUMNS = MS_LONGEST_CHUNK / 2 };

/* Moderate values come out below 1, and as multiples of the least difference that the tables have.
 * Only the tiniest need rounding for that. */
MS_INLINE vreal scaled_for_fit(vreal values) {
    const vreal scaled = values * (1.0F / (1 << MS_LOG_MOST_MODERATE));
    const real rounder = 1.0F / ((int64_t)1 << (MS_FIT_BINADES - 1 - REAL_FRACTION));
    const vreal signed_rounder =
        (vreal)((vbits)vr_splat(rounder) | ((vbits)values ^ (vbits)vr_abs(values)));
    return vr_select(vr_abs(scaled) < rounder, (scaled + signed_rounder) - signed_rounder, scaled);
}

/* Copies `width` vectors of each of a chunk's columns, from a row on. */
MS_INLINE void scale_chunk(vreal *to, ms_columns chunk, int64_t columns, int64_t row, int width) {
    for (int64_t column = 0; column < columns; column++)
        for (int64_t v = 0; v < width; v++)
            *to++ = scaled_for_fit(
                vr_load((const real *)chunk.values + column * chunk.step + row + v * LANES));
}

/* For a scaled difference. That is below 2, so setting bits leaves its mantissa. */
MS_INLINE vreal add_short_fit(const ms_short_fit *fit, vreal total, vreal d) {
    const vreal negated_mantissa = (vreal)((vbits)d | (vbits)vr_splat(-1));
    vreal sum = negated_mantissa + fit->series[1];
    MS_UNROLL
    for (int i = 2; i < MS_SHORT_FIT_TERMS; i++)
        sum = vr_fma(sum, negated_mantissa, vr_splat(fit->series[i]));
    return vr_fma(sum, exponent_factor(fit->tables, d), total);
}

/* One lane of the scaled `rows` against `width` vectors of the scaled panel. */
MS_INLINE void fit_vectors(const ms_square *square, const vreal *rows, int64_t lane,
                           const vreal *panel, int width, vreal *totals) {
    const ms_short_fit *fit = &square->job->metric->short_fit;
    vreal sums[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < square->columns; column++) {
        const vreal a = vr_splat(rows[column][lane]);
        MS_UNROLL
        for (int v = 0; v < width; v++)
            sums[v] = add_short_fit(fit, sums[v], a - panel[column * PANEL_VECTORS + v]);
    }
    MS_UNROLL
    for (int v = 0; v < width; v++)
        totals[v] = sums[v];
}

/* A row's totals over the square's chunk. A vector with no pair to fit keeps its own. */
MS_INLINE void fit_row(const ms_square *square, int64_t row, const vreal *rows, const vreal *panel,
                       vreal totals[PANEL_VECTORS]) {
    const uint64_t lanes = wanted_lanes(square, row) & fitted_lanes(square, row);
    const uint64_t vector = ((uint64_t)1 << LANES) - 1;
    if ((lanes & vector) && lanes >> (PANEL - LANES)) {
        fit_vectors(square, rows, row % LANES, panel, PANEL_VECTORS, totals);
        return;
    }
    for (int v = 0; v < PANEL_VECTORS; v++)
        if (lanes >> (v * LANES) & vector)
            fit_vectors(square, rows, row % LANES, panel + v, 1, totals + v);
}
#endif
