/* The Gram form's centre and trial. Its error grows with the norms, not with the distance,
 * so rows are taken about a centre and each pair has to pass a guard. */
#pragma once

#include "distance/kernels/norms.inc"
#include "distance/kernels/outliers.inc"
#include "distance/kernels/pack.inc"

enum { SAMPLE_PANELS = (MS_GRAM_SAMPLE_ROWS + PANEL - 1) / PANEL };

MS_INLINE const real *sample_at(const ms_panel *sample, int row, int64_t column) {
    return (const real *)sample[row / PANEL].values + column * PANEL + row % PANEL;
}

/* The sample's mean, on a grid about an eighth as fine as its spread: whole numbers then stay
 * exact, and so do their tied distances. */
static void find_centre(const ms_panel *sample, int64_t columns, real *centre,
                        ms_gram_trial *trial) {
    for (int64_t column = 0; column < columns; column++) {
        const real first =
            isfinite(*sample_at(sample, 0, column)) ? *sample_at(sample, 0, column) : 0;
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
        trial->offset += (double)centre[column] * centre[column];
        trial->spread += variance;
    }
}

/* NaN fails too: it can come from norms that overflowed. */
MS_INLINE vmask fails_guard(vreal total, vreal norms, vreal guard) {
    return ~(total >= norms * guard);
}

static void try_panel(const ms_metric *metric, const ms_panel *sample, int64_t number,
                      int64_t columns, const real *centre, ms_gram_trial *trial) {
    const int64_t first = number * PANEL;
    const bool fixed_point = metric->gram_term == MS_TERM_LARGER;
    for (int row = 0; row < MS_TRIAL_SUMS; row++) {
        const bool reaches = fixed_point && row == MS_ABOUT_CENTRE;
        strip s = {row == MS_ABOUT_ZERO ? &ZERO : centre,
                   row == MS_ABOUT_CENTRE,
                   sample[number].values,
                   PANEL,
                   columns,
                   MS_LONGEST_CHUNK};
        if (row < MS_TRIED_ROWS)
            s = strip_of(&sample[row / PANEL], row % PANEL, &sample[number], columns, s.chunk);
        vreal totals[PANEL_VECTORS];
        strip_plain(reaches ? MS_TERM_MAX : metric->term, &s, totals);
        for (int lane = 0; lane < PANEL && first + lane < MS_GRAM_SAMPLE_ROWS; lane++) {
            const real total = totals[lane / LANES][lane % LANES];
            ms_add_to_trial(metric, &trial->sums[row][first + lane], total);
            trial->reach = reaches && total > trial->reach ? total : trial->reach;
        }
    }
}

static int64_t count_outliers(const ms_panel *sample, const ms_gram *gram, int64_t first,
                              int64_t count) {
    int64_t found = 0;
    for (int64_t column = 0; column < count; column++)
        for (int row = 0; row < MS_GRAM_SAMPLE_ROWS; row += LANES)
            found += __builtin_popcountll(
                vr_lanes_set(
                    is_outlier(gram, first + column, vr_load(sample_at(sample, row, column)))) &
                (((uint64_t)1 << (MS_GRAM_SAMPLE_ROWS - row)) - 1));
    return found;
}

static void try_gram(const ms_operands *job, const ms_points *rows, ms_form *forms,
                     midspan_range columns, const ms_gram *gram, ms_gram_trial *trial,
                     void *scratch) {
    *trial = (ms_gram_trial){0};
    ms_panel sample[SAMPLE_PANELS];
    for (int64_t n = 0; n < SAMPLE_PANELS; n++)
        sample[n] = (ms_panel){(real *)scratch + n * PANEL * MS_LONGEST_CHUNK, PANEL, n * PANEL,
                               NULL, forms + n * PANEL};
    for (int64_t column = columns.start; column < columns.stop; column += MS_LONGEST_CHUNK) {
        const int64_t count = ms_min(MS_LONGEST_CHUNK, columns.stop - column);
        for (int n = 0; n < SAMPLE_PANELS; n++)
            pack_panel(job, NULL, rows, &sample[n], (midspan_range){column, column + count});
        if (gram->unit > 0) {
            trial->outliers += count_outliers(sample, gram, column, count);
            continue;
        }
        real *centre = (real *)gram->centre + column;
        find_centre(sample, count, centre, trial);
        for (int n = 0; n < SAMPLE_PANELS; n++)
            try_panel(job->metric, sample, n, count, centre, trial);
    }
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
    if (square->term == MS_TERM_OUTLIERS)
        list_outliers(to, chunk, square->gram, column, square->columns);
    else if (square->term == MS_TERM_LARGER)
        centre_columns_as(true, to, chunk, square->gram, column, square->columns);
    else
        centre_columns_as(false, to, chunk, square->gram, column, square->columns);
}
