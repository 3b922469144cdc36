/* One row against one panel, over all columns. It serves a general p, whose terms cost too much
 * for a register tile to help, and the pairs whose plain total cannot be trusted. */

typedef struct strip {
    packed_rows row;
    packed_rows panel;
    int64_t columns;
    int block;
} strip;

MS_INLINE strip strip_of(const ms_packed *packed, int64_t row, int64_t panel, int block) {
    return (strip){row_at(packed, row, 0), panel_at(packed, panel, 0), packed->columns, block};
}

MS_INLINE vreal row_value(const strip *s, int64_t column) {
    return vr_splat(s->row.values[column * s->row.step]);
}

MS_INLINE vreal panel_values(const strip *s, int64_t column, int64_t v) {
    return vr_load(s->panel.values + column * s->panel.step + v * LANES);
}

MS_INLINE void add_strip(ms_term term, const strip *s, const vreal *inverse_units,
                         vreal totals[PANEL_VECTORS]) {
    vreal recent[PANEL_VECTORS] = {0};
    vreal folded[PANEL_VECTORS] = {0};
    for (int64_t column = 0; column < s->columns;) {
        for (const int64_t end = ms_min(column + s->block, s->columns); column < end; column++) {
            const vreal a = row_value(s, column);
            MS_UNROLL
            for (int64_t v = 0; v < PANEL_VECTORS; v++)
                recent[v] = add_term(term, recent[v], a, panel_values(s, column, v),
                                     inverse_units ? inverse_units + v : NULL);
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
        add_strip(MS_TERM_POWER_1, s, NULL, totals);
    else if (term == MS_TERM_POWER_2)
        add_strip(MS_TERM_POWER_2, s, NULL, totals);
    else if (term == MS_TERM_MAX)
        add_strip(MS_TERM_MAX, s, NULL, totals);
    else
        add_strip(MS_TERM_MAX_NAN, s, NULL, totals);
}

static void strip_scaled_squares(const strip *s, const vreal largest[PANEL_VECTORS],
                                 vreal totals[PANEL_VECTORS]) {
    vreal inverse_units[PANEL_VECTORS];
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++)
        inverse_units[v] = 1 / unit_near(largest[v]);
    add_strip(MS_TERM_SCALED_SQUARE, s, inverse_units, totals);
}

/* For the lanes of the panel's vector `v`. */
static vreal strip_powers(const ms_norm *norm, const strip *s, int64_t v, vreal largest) {
    const power_scale scale = power_scale_for(norm, largest);
    vreal differences[MS_LONGEST_BLOCK];
    vreal folded = {0};
    vreal recent = {0};
    for (int64_t column = 0; column < s->columns; column += s->block) {
        const int64_t count = ms_min(s->block, s->columns - column);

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

MS_INLINE void copy_lanes(char *to, const vreal from[PANEL_VECTORS], uint64_t lanes) {
    if (lanes == ((uint64_t)1 << PANEL) - 1) {
        memcpy(to, from, PANEL * sizeof(real));
        return;
    }
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        memcpy(to + lane * sizeof(real), (const real *)from + lane, sizeof(real));
    }
}

/* Sets the given lanes of `results` to row i's distances, right at any magnitude. */
static void scaled_distances(const ms_pdist_job *job, const ms_packed *packed, int64_t i,
                             int64_t panel, uint64_t lanes, char *results) {
    if (packed->columns >= 256 && ms_cancelled((ms_cancel){ms_cancelled_here, NULL}))
        return;
    const ms_norm *norm = job->norm;
    const strip s = strip_of(packed, i, panel, norm->block);
    vreal largest[PANEL_VECTORS];
    vreal totals[PANEL_VECTORS] = {0};
    vmask masks[PANEL_VECTORS];
    strip_plain(norm->term == MS_TERM_MAX ? MS_TERM_MAX : MS_TERM_MAX_NAN, &s, largest);
    for (int v = 0; v < PANEL_VECTORS; v++)
        masks[v] = needs_scaling(largest[v]);
    if (!(panel_lanes(masks) & lanes)) {
        copy_lanes(results, largest, lanes);
        return;
    }
    if (norm->p == 2)
        strip_scaled_squares(&s, largest, totals);
    for (int v = 0; v < PANEL_VECTORS; v++) {
        if (!(lanes >> (v * LANES) & (((uint64_t)1 << LANES) - 1)))
            continue;
        if (norm->p != 2 && !isinf(norm->p))
            totals[v] = strip_powers(norm, &s, v, largest[v]);
        totals[v] = scaled_root(norm, largest[v], totals[v], &masks[v]);
    }
    copy_lanes(results, totals, lanes);
    for (lanes &= panel_lanes(masks); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        ms_store_real(results + lane * sizeof(real), REAL_DTYPE,
                      ms_exact_distance(&job->x, norm, i, panel * PANEL + lane));
    }
}
