/* The Gram form's centre, norms and trial. Its error grows with the norms, not with the distance,
 * so rows are taken about a centre and each pair has to pass a guard. */
#pragma once

#include "distance/kernels/strip.inc"

enum {
    SAMPLE_PANELS = (MS_GRAM_SAMPLE_ROWS + PANEL - 1) / PANEL,
    NORM_CHUNK = 8, /* short, to leave the error budget to the products */
};

/* In fixed point a value is under this many units from the centre, and a term is off by up to 1.25
 * units. That is within 8e-6 of a distance whose terms average LEAST_MEAN_UNITS. */
static const real REACH_UNITS = 0x1p22F;
static const real LEAST_MEAN_UNITS = 1.25F / 8e-6F;

MS_INLINE strip strip_about_centre(const ms_gram *gram, const ms_panel *panel, int64_t columns) {
    return (strip){gram->centre, 1, panel->values, panel->step, columns, NORM_CHUNK};
}

/* For p = 2, a row's squared distance from the centre. For p = 1, half the least distance that
 * fixed point gets right, or NaN for a row that is out of its reach. */
static void gram_norms(const ms_operands *job, const ms_gram *gram, const ms_panel *panel) {
    const strip s = strip_about_centre(gram, panel, job->metric->columns);
    vreal totals[PANEL_VECTORS];
    if (job->metric->gram_term == MS_TERM_PRODUCT) {
        strip_plain(MS_TERM_POWER_2, &s, totals);
    } else {
        const real unit = (real)gram->unit;
        strip_plain(MS_TERM_MAX_NAN, &s, totals);
        for (int v = 0; v < PANEL_VECTORS; v++)
            totals[v] =
                vr_select(totals[v] < (REACH_UNITS - 1) * unit,
                          vr_splat((real)s.columns * unit * LEAST_MEAN_UNITS / 2), vr_splat(NAN));
    }
    memcpy(panel->norms, totals, sizeof totals);
}

static void find_norms(const ms_operands *job, const ms_gram *gram, const ms_panel *panel) {
    if (gram) {
        gram_norms(job, gram, panel);
        return;
    }
    for (int64_t lane = 0; lane < PANEL; lane += LANES) {
        vreal counted = {0};
        vreal recent = {0};
        for (int64_t column = 0; column < job->metric->columns; column++) {
            const vbits words =
                (vbits)vr_load((const real *)panel->values + column * panel->step + lane);
            recent += settle(MS_TERM_BITS, (vreal)vr_byte_counts(words), 1);
            fold(&counted, &recent);
        }
        vr_store((real *)panel->norms + lane, counted);
    }
}

MS_INLINE const real *sample_at(const ms_panel *sample, int row, int64_t column) {
    return (const real *)sample[row / PANEL].values + column * PANEL + row % PANEL;
}

/* The sample's mean, on a grid about an eighth as fine as its spread: whole numbers then stay
 * exact, and so do their tied distances. Returns whether that is far enough from 0 to be worth
 * using. */
static bool find_centre(const ms_panel *sample, int64_t columns, real *centre) {
    double offset = 0;
    double spread = 0;
    for (int64_t column = 0; column < columns; column++) {
        const real first = *sample_at(sample, 0, column);
        vreal sum = {0};
        vreal squares = {0};
        for (int row = 0; row < MS_GRAM_SAMPLE_ROWS; row += LANES) {
            vreal d = vr_load(sample_at(sample, row, column)) - first;
            for (int lane = MS_GRAM_SAMPLE_ROWS - row; lane < LANES; lane++)
                d[lane] = 0;
            sum += d;
            squares = vr_fma(d, d, squares);
        }
        const double shift = (double)vr_sum(sum) / MS_GRAM_SAMPLE_ROWS;
        const double variance = (double)vr_sum(squares) / MS_GRAM_SAMPLE_ROWS - shift * shift;
        const double power_of_two = ms_double_from_bits(ms_double_bits(sqrt(variance)) >> 52 << 52);
        const double rounder = power_of_two * 0x1.8p50;
        centre[column] = variance > 0 ? (real)((first + shift + rounder) - rounder) : first;
        offset += (double)centre[column] * centre[column];
        spread += variance;
    }
    return !(offset <= spread / 8);
}

/* NaN fails too: it can come from norms that overflowed. */
MS_INLINE vmask fails_guard(vreal total, vreal norms, vreal guard) {
    return ~(total >= norms * guard);
}

/* A power of two that leaves room for twice the sample's reach; 0 if the magnitudes are extreme. */
static double find_unit(const ms_panel *sample, int64_t columns, const ms_gram *gram) {
    double reach = 0;
    for (int row = 0; row < MS_GRAM_SAMPLE_ROWS; row += PANEL) {
        const strip s = strip_about_centre(gram, &sample[row / PANEL], columns);
        vreal largest[PANEL_VECTORS];
        strip_plain(MS_TERM_MAX, &s, largest);
        for (int lane = 0; lane < PANEL && row + lane < MS_GRAM_SAMPLE_ROWS; lane++)
            reach = fmax(reach, largest[lane / LANES][lane % LANES]);
    }
    return reach > 0x1p-80 && reach < 0x1p80 ? ldexp(4, ilogb(reach)) / REACH_UNITS : 0;
}

static bool gram_prepare(const ms_operands *job, const ms_panel *sample, ms_gram *gram) {
    const ms_metric *metric = job->metric;
    const int64_t columns = job->metric->columns;
    const bool fixed_point = metric->gram_term == MS_TERM_LARGER;
    gram->centred = find_centre(sample, columns, gram->centre) || fixed_point;
    if (fixed_point)
        gram->unit = find_unit(sample, columns, gram);
    if (!gram->centred)
        memset(gram->centre, 0, (size_t)columns * sizeof(real));
    for (int panel = 0; panel < SAMPLE_PANELS; panel++)
        gram_norms(job, gram, &sample[panel]);

    /* A failure costs a whole strip again, so one in a few hundred pairs already eats the gain. */
    const real *norms = sample->norms;
    for (int64_t i = 0; i < MS_GRAM_SAMPLE_ROWS; i++)
        for (int64_t panel = i / PANEL; panel < SAMPLE_PANELS; panel++) {
            const strip s = strip_of(&sample[i / PANEL], i % PANEL, &sample[panel], columns,
                                     NORM_CHUNK * NORM_CHUNK);
            vreal totals[PANEL_VECTORS];
            strip_plain(metric->term, &s, totals);
            for (int64_t j = ms_max(i + 1, panel * PANEL);
                 j < ms_min(MS_GRAM_SAMPLE_ROWS, (panel + 1) * PANEL); j++) {
                const real total = totals[j % PANEL / LANES][j % LANES];
                if (!(total > (norms[i] + norms[j]) * metric->guard && total <= REAL_MAX &&
                      (total >= metric->gram_low || !ms_has_forms(metric))))
                    return false;
            }
        }
    return true;
}

/* In fixed point the values stay behind the ROUNDER that made them, and a column of their sums
 * follows. Sums wrap around, which the distance, being under 2^31 units, does not notice. */
MS_INLINE void centre_columns_as(bool fixed_point, real *to, ms_columns panel, const ms_gram *gram,
                                 int64_t first, int64_t count) {
    const real *from = panel.values;
    const vreal per_unit = vr_splat(fixed_point ? (real)(1 / gram->unit) : 1);
    const real *centre = (const real *)gram->centre + first;
    vbits sums[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < count; column++) {
        const vreal middle = vr_splat(centre[column]);
        MS_UNROLL
        for (int64_t v = 0; v < PANEL_VECTORS; v++) {
            vreal value = vr_load(from + column * panel.step + v * LANES) - middle;
            if (fixed_point)
                value = vr_fma(value, per_unit, vr_splat(ROUNDER));
            sums[v] += (vbits)value;
            vr_store(to + column * PANEL + v * LANES, value);
        }
    }
    if (fixed_point)
        memcpy(to + count * PANEL, sums, sizeof sums);
}

static void centre_chunk(const ms_square *square, int64_t column, ms_columns chunk, void *to) {
    if (square->term == MS_TERM_LARGER)
        centre_columns_as(true, to, chunk, square->gram, column, square->columns);
    else
        centre_columns_as(false, to, chunk, square->gram, column, square->columns);
}
