/* What a packed panel keeps for each of its rows. */
#pragma once

#include "distance/kernels/strip.inc"

enum { NORM_CHUNK = 8 }; /* short, to leave the error budget to the products */

static const real ZERO = 0;

/* For p = 2, a row's squared distance from the centre. For p = 1, half the least distance that
 * fixed point gets right, or NaN for a row that is out of its reach. For p = inf, half the least
 * distance that must come from an outlier. */
static void gram_norms(const ms_operands *job, const ms_gram *gram, const ms_panel *panel,
                       midspan_range columns) {
    const bool moved = ms_centres_chunks(job->metric, gram);
    const strip s = {moved ? (const real *)gram->centre + columns.start : &ZERO,
                     moved,
                     panel->values,
                     panel->step,
                     columns.stop - columns.start,
                     NORM_CHUNK};
    vreal totals[PANEL_VECTORS];
    if (job->metric->gram_term == MS_TERM_PRODUCT) {
        strip_plain(MS_TERM_POWER_2, &s, totals);
    } else if (job->metric->gram_term == MS_TERM_OUTLIERS) {
        for (int v = 0; v < PANEL_VECTORS; v++)
            totals[v] = vr_splat(columns.start ? 0 : (real)gram->unit * (1 + 4 * FLT_EPSILON));
    } else {
        const real unit = (real)gram->unit;
        strip_plain(MS_TERM_MAX_NAN, &s, totals);
        for (int v = 0; v < PANEL_VECTORS; v++)
            totals[v] = vr_select(totals[v] < (MS_REACH_UNITS - 1) * unit,
                                  vr_splat((real)s.columns * unit * MS_LEAST_MEAN_UNITS / 2),
                                  vr_splat(NAN));
    }
    memcpy(panel->norms, totals, sizeof totals);
}

static void count_bits(const ms_panel *panel, int64_t columns) {
    for (int64_t lane = 0; lane < PANEL; lane += LANES) {
        vreal counted = {0};
        vreal recent = {0};
        for (int64_t column = 0; column < columns; column++) {
            const vbits words =
                (vbits)vr_load((const real *)panel->values + column * panel->step + lane);
            recent += sum_of_bytes(vr_byte_counts(words));
            fold(&counted, &recent);
        }
        vr_store((real *)panel->norms + lane, counted);
    }
}

/* 0 for a row that the short fit takes, else NaN. */
static void mark_immoderate(const ms_panel *panel, int64_t columns) {
    const real least = (real)1 / (1 << -MS_LOG_LEAST_MODERATE);
    vreal sizes[PANEL_VECTORS];
    strip_plain(MS_TERM_MAX_NAN,
                &(strip){&ZERO, 0, panel->values, panel->step, columns, MS_LONGEST_CHUNK}, sizes);
    for (int v = 0; v < PANEL_VECTORS; v++) {
        const vmask moderate =
            (sizes[v] < 1 << MS_LOG_MOST_MODERATE) & ((sizes[v] >= least) | (sizes[v] == 0));
        sizes[v] = vr_keep(~moderate, vr_splat(NAN));
    }
    memcpy(panel->norms, sizes, sizeof sizes);
}

static void find_norms(const ms_operands *job, const ms_gram *gram, const ms_panel *panel,
                       midspan_range columns) {
    if (gram)
        gram_norms(job, gram, panel, columns);
    else if (job->metric->of_union)
        count_bits(panel, columns.stop - columns.start);
    else
        mark_immoderate(panel, columns.stop - columns.start);
}
