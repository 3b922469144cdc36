/* A strip: one row against one panel, over all columns. It serves a metric whose terms cost too
 * much for a register tile to help, and the pairs whose plain total cannot be trusted. */
#pragma once

#include "distance/kernels/forms.inc"
#include "distance/kernels/powers.inc"

enum { PANEL_VECTORS = 3, PANEL = PANEL_VECTORS * LANES };
_Static_assert(PANEL < 64, "a word has a bit for each row of a panel");

typedef struct strip {
    const real *row;
    int64_t row_step;
    const real *panel;
    int64_t panel_step;
    int64_t columns;
    int chunk;
} strip;

MS_INLINE strip strip_of(const ms_panel *i, int64_t row, const ms_panel *j, int64_t columns,
                         int chunk) {
    return (strip){(const real *)i->values + row, i->step, j->values, j->step, columns, chunk};
}

MS_INLINE vreal row_value(const strip *s, int64_t column) {
    return vr_splat(s->row[column * s->row_step]);
}

MS_INLINE vreal panel_values(const strip *s, int64_t column, int64_t v) {
    return vr_load(s->panel + column * s->panel_step + v * LANES);
}

MS_INLINE void add_strip(ms_term term, const strip *s, vreal totals[PANEL_VECTORS]) {
    vreal recent[PANEL_VECTORS] = {0};
    vreal folded[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < s->columns;) {
        for (const int64_t end = ms_min(column + s->chunk, s->columns); column < end; column++) {
            const vreal a = row_value(s, column);
            MS_UNROLL
            for (int64_t v = 0; v < PANEL_VECTORS; v++)
                recent[v] = add_term(term, recent[v], a, panel_values(s, column, v));
        }
        if (!ms_term_is_max(term) && column < s->columns) {
            MS_UNROLL
            for (int v = 0; v < PANEL_VECTORS; v++)
                fold(&folded[v], &recent[v]);
        }
    }
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++)
        totals[v] = folded[v] + recent[v];
}

/* For d, d^2 and the two maxima. */
static void strip_plain(ms_term term, const strip *s, vreal totals[PANEL_VECTORS]) {
    if (term == MS_TERM_POWER_1)
        add_strip(MS_TERM_POWER_1, s, totals);
    else if (term == MS_TERM_POWER_2)
        add_strip(MS_TERM_POWER_2, s, totals);
    else if (term == MS_TERM_MAX)
        add_strip(MS_TERM_MAX, s, totals);
    else
        add_strip(MS_TERM_MAX_NAN, s, totals);
}

/* In units near the `largest` differences, unless that is null. */
static void strip_chains(const ms_chain *chain, const strip *s, const vreal *largest,
                         vreal totals[PANEL_VECTORS]) {
    const int64_t size = sizeof(real);
    chain_run run = {.a_bytes = s->row_step * size, .b_bytes = s->panel_step * size};
    chain_unit units[PANEL_VECTORS];
    choose_units(chain, PANEL_VECTORS, largest, units, &run);
    vreal recent[PANEL_VECTORS] = {0};
    vreal folded[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < s->columns; column += s->chunk) {
        run.a = (const char *)(s->row + column * s->row_step);
        run.b = (const char *)(s->panel + column * s->panel_step);
        run.steps = ms_min(s->chunk, s->columns - column);
        add_run(chain, PANEL_VECTORS, true, run, recent);
        MS_UNROLL
        for (int v = 0; v < PANEL_VECTORS; v++)
            fold(&folded[v], &recent[v]);
    }
    memcpy(totals, folded, sizeof folded);
}

/* For the lanes of the panel's vector `v`. */
static vreal strip_powers(const ms_metric *metric, const strip *s, int64_t v, vreal largest) {
    const power_scale scale = power_scale_for(metric, largest);
    vreal differences[MS_LONGEST_CHUNK];
    vreal folded = {0};
    vreal recent = {0};
    for (int64_t column = 0; column < s->columns; column += s->chunk) {
        const int64_t count = ms_min(s->chunk, s->columns - column);

        for (int64_t k = 0; k < count; k++)
            differences[k] = vr_abs(row_value(s, column + k) - panel_values(s, column + k, v));
        recent += sum_powers(differences, count, &scale);
        fold(&folded, &recent);
    }
    return folded;
}

/* A bit for each row of a panel. */
MS_INLINE uint64_t panel_lanes(const vmask masks[PANEL_VECTORS]) {
    uint64_t lanes = 0;
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++)
        lanes |= vr_lanes_set(masks[v]) << (v * LANES);
    return lanes;
}

/* A row of results always has room for the whole panel. */
MS_INLINE void copy_lanes(char *to, const vreal from[PANEL_VECTORS], uint64_t lanes) {
    vbits bits;
    MS_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        bits[lane] = (real_bits)1 << lane;
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++, to += sizeof(vreal), lanes >>= LANES)
        vr_store(to, vr_select((bits & (real_bits)lanes) != 0, from[v], vr_load(to)));
}

/* Those of the j panel's rows that a row of the i panel wants. */
MS_INLINE uint64_t wanted_lanes(const ms_square *square, int64_t row) {
    const int64_t begin = ms_max(square->partners[row].begin - square->j.first_row, 0);
    const int64_t end = ms_min(square->partners[row].end - square->j.first_row, PANEL);
    return begin < end ? ((uint64_t)1 << end) - ((uint64_t)1 << begin) : 0;
}

MS_INLINE char *results_of_row(const ms_square *square, int64_t row) {
    return square->results ? square->results + (square->partners[row].place + square->j.first_row) *
                                                   (int64_t)sizeof(real)
                           : (char *)((real *)square->totals + row * square->pitch);
}

static void settle_lanes(const ms_square *square, int64_t row, uint64_t lanes) {
    const bool formed = ms_has_forms(square->job->metric);
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        ms_store_real(results_of_row(square, row) + lane * sizeof(real), REAL_DTYPE,
                      settle_pair(square->job, square->i.first_row + row,
                                  square->j.first_row + lane, square->i.forms + formed * row,
                                  square->j.forms + formed * (int64_t)lane));
    }
}

MS_INLINE bool strip_is_cancelled(const ms_operands *job) {
    enum { SLOW_COLUMNS = 256 }; /* shorter strips are over before the clock is read */
    return job->metric->columns >= SLOW_COLUMNS && ms_cancelled(job->cancel);
}

/* Sets the given lanes of a row's results, right at any magnitude. */
static void scaled_distances(const ms_square *square, int64_t row, uint64_t lanes) {
    const ms_operands *job = square->job;
    const ms_metric *metric = job->metric;
    if (strip_is_cancelled(job))
        return;
    const strip s = strip_of(&square->i, row, &square->j, job->metric->columns, metric->chunk);
    char *results = results_of_row(square, row);
    vreal largest[PANEL_VECTORS];
    vreal totals[PANEL_VECTORS] = {0};
    vmask masks[PANEL_VECTORS];
    strip_plain(metric->largest_term, &s, largest);
    for (int v = 0; v < PANEL_VECTORS; v++)
        masks[v] = needs_scaling(largest[v]);
    if (!(panel_lanes(masks) & lanes)) {
        copy_lanes(results, largest, lanes);
        return;
    }
    if (metric->scaled_term == MS_TERM_SCALED_CHAIN)
        strip_chains(&metric->chain, &s, largest, totals);
    for (int v = 0; v < PANEL_VECTORS; v++) {
        if (!(lanes >> (v * LANES) & (((uint64_t)1 << LANES) - 1)))
            continue;
        if (metric->scaled_term == MS_TERM_SCALED_POWER)
            totals[v] = strip_powers(metric, &s, v, largest[v]);
        totals[v] = scaled_root(metric, largest[v], totals[v], &masks[v]);
    }
    copy_lanes(results, totals, lanes);
    settle_lanes(square, row, lanes & panel_lanes(masks));
}

MS_INLINE vreal negative(vreal a) {
    return (vreal)((vbits)a | (vbits)vr_splat(-0.0F));
}

/* Both sums of Bray and Curtis's quotient, in one pass, and off the adders. */
static void quotients(const ms_square *square, int64_t row, uint64_t lanes) {
    const ms_metric *metric = square->job->metric;
    const strip s = strip_of(&square->i, row, &square->j, metric->columns, metric->chunk);
    vreal recent[2 * PANEL_VECTORS];
    vreal folded[2 * PANEL_VECTORS];
    MS_UNROLL
    for (int v = 0; v < 2 * PANEL_VECTORS; v++)
        recent[v] = folded[v] = (vreal){0};
    for (int64_t column = 0; column < s.columns;) {
        for (const int64_t end = ms_min(column + s.chunk, s.columns); column < end; column++) {
            const vreal a = row_value(&s, column);
            MS_UNROLL
            for (int64_t v = 0; v < PANEL_VECTORS; v++) {
                const vreal b = panel_values(&s, column, v);
                recent[v] = vr_sub_aside(recent[v], negative(a - b));
                recent[PANEL_VECTORS + v] =
                    vr_sub_aside(recent[PANEL_VECTORS + v], negative(a + b));
            }
        }
        MS_UNROLL
        for (int v = 0; v < 2 * PANEL_VECTORS; v++)
            fold(&folded[v], &recent[v]);
    }
    vreal results[PANEL_VECTORS];
    vmask unsafe[PANEL_VECTORS];
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++)
        results[v] = quotient_of(metric, folded[v], folded[PANEL_VECTORS + v], &unsafe[v]);
    copy_lanes(results_of_row(square, row), results, lanes);
    settle_lanes(square, row, lanes & panel_lanes(unsafe));
}

/* Sets the given lanes from plain totals, and returns those that cannot be trusted. */
static uint64_t direct_distances(const ms_square *square, int64_t row, uint64_t lanes) {
    const ms_metric *metric = square->job->metric;
    const strip s = strip_of(&square->i, row, &square->j, metric->columns, metric->chunk);
    vreal totals[PANEL_VECTORS];
    vmask unsafe[PANEL_VECTORS];
    if (strip_is_cancelled(square->job))
        return 0;
    if (metric->term == MS_TERM_CHAIN)
        strip_chains(&metric->chain, &s, NULL, totals);
    else
        strip_plain(metric->term, &s, totals);
    safe_range range = safe_range_of(metric);
    if (ms_has_forms(metric)) /* about the centre, a row can be twice as long and as rough */
        range.low *= 4;
    for (int v = 0; v < PANEL_VECTORS; v++) {
        unsafe[v] = is_unsafe(range, totals[v]);
        totals[v] = root_of(metric, totals[v]);
    }
    copy_lanes(results_of_row(square, row), totals, lanes);
    return lanes & panel_lanes(unsafe);
}

/* Sets those of the lanes that a fixed unit serves, and returns the rest. It saves nearly half of
 * the general way, which shows beside the fastest tiles. */
static uint64_t distances_in_fixed_units(const ms_square *square, int64_t row, uint64_t lanes) {
    const ms_metric *metric = square->job->metric;
    char *results = results_of_row(square, row);
    vreal units[PANEL_VECTORS];
    vreal totals[PANEL_VECTORS];
    vmask masks[PANEL_VECTORS];
    for (int v = 0; v < PANEL_VECTORS; v++) {
        const vmask high = vr_load(results + v * sizeof(vreal)) > 1;
        units[v] =
            vr_select(high, vr_splat((real)metric->high_unit), vr_splat((real)metric->low_unit));
        masks[v] = units[v] > 0;
    }
    const uint64_t served = lanes & panel_lanes(masks);
    if (!served || strip_is_cancelled(square->job))
        return lanes;
    const strip s = strip_of(&square->i, row, &square->j, metric->columns, metric->chunk);
    strip_chains(&metric->chain, &s, units, totals);
    for (int v = 0; v < PANEL_VECTORS; v++)
        totals[v] = root_in_unit(metric, units[v], totals[v], &masks[v]);
    copy_lanes(results, totals, served);
    return lanes & (~served | panel_lanes(masks));
}

MS_INLINE vreal both_norms(const ms_square *square, int64_t row, int64_t v) {
    return ((const real *)square->i.norms)[row] +
           vr_load((const real *)square->j.norms + v * LANES);
}

/* The pairs of a row that take the short fit: those of two moderate rows. */
MS_INLINE uint64_t fitted_lanes(const ms_square *square, int64_t row) {
    if (square->term != MS_TERM_CHAIN)
        return 0;
    vmask moderate[PANEL_VECTORS];
    for (int v = 0; v < PANEL_VECTORS; v++)
        moderate[v] = both_norms(square, row, v) == 0;
    return panel_lanes(moderate);
}

/* Finds the lanes that no tile did: first plainly, unless a tile has tried that, then scaled. */
static MS_NOINLINE void strip_distances(const ms_square *square, int64_t row, uint64_t lanes) {
    const ms_metric *metric = square->job->metric;
    const uint64_t untried = lanes & ~fitted_lanes(square, row);
    if (untried && (square->gram || metric->term == MS_TERM_CHAIN))
        lanes = (lanes ^ untried) | direct_distances(square, row, untried);
    if (lanes && metric->high_unit > 0)
        lanes = distances_in_fixed_units(square, row, lanes);
    if (lanes)
        (metric->largest_term ? scaled_distances : settle_lanes)(square, row, lanes);
}
