/* The pairs that the blocks left out. One with an infinite difference needs no precision, and a
 * single infinite value makes a whole row of them, so these stay in vectors. The rest go to scalar
 * code in extended precision. */

/* Unlike a whole difference, that of the halves cannot overflow. */
MS_INLINE vmask differs_infinitely(vreal a, vreal b) {
    return vr_abs(a * (real)0.5 - b * (real)0.5) > REAL_MAX;
}

/* Moves on to the next columns and packs those of a pair; false at the end. */
static bool pack_next_columns(const ms_points *x, int64_t row, int64_t partner,
                              ms_gradient_block *part, block_scratch *scratch) {
    part->first_column = part->end_column;
    part->end_column = ms_min(part->first_column + MS_GRADIENT_COLUMNS, x->columns);
    if (part->first_column == x->columns ||
        ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL},
                        part->first_column / MS_GRADIENT_COLUMNS, 256))
        return false;
    pack_rows(scratch->rows, x, row, 1, part);
    pack_rows(scratch->partners, x, partner, 1, part);
    return true;
}

static bool has_infinite_difference(const ms_points *x, int64_t row, int64_t partner,
                                    block_scratch *scratch) {
    for (ms_gradient_block part = {0}; pack_next_columns(x, row, partner, &part, scratch);)
        for (int64_t at = 0; at < part.end_column - part.first_column; at += LANES)
            if (vr_lanes_set(differs_infinitely(vr_load(scratch->rows + at),
                                                vr_load(scratch->partners + at))))
                return true;
    return false;
}

/* The slope is (difference / inf)^(p - 1), but at p = inf the infinite differences tie. */
static void add_infinite_pair(const ms_gradient_band *band, int64_t row, int64_t partner,
                              real weight, block_scratch *scratch) {
    const double p = band->norm->p;
    const vreal at_infinite = vr_splat(isinf(p) ? weight : NAN);
    const vreal at_finite = vr_splat(p < 1 ? weight * INFINITY : 0);
    const ms_condensed sums = ms_row_of(&band->sums, row);
    for (ms_gradient_block part = {0}; pack_next_columns(&band->x, row, partner, &part, scratch);) {
        const int64_t columns = part.end_column - part.first_column;
        pack_rows(scratch->sums, &band->sums, row, 1, &part);
        for (int64_t at = 0; at < columns; at += LANES) {
            const vreal a = vr_load(scratch->rows + at);
            const vreal b = vr_load(scratch->partners + at);
            const vreal size = vr_select(differs_infinitely(a, b), at_infinite, at_finite);
            const vreal term = vr_keep(a != b, size * with_sign(vr_splat(1), a - b));
            vr_store(scratch->sums + at, vr_load(scratch->sums + at) + term);
        }
        store_results(&sums, part.first_column, scratch->sums, columns);
    }
}

static void add_left_out_pair(const ms_gradient_band *band, int64_t row, int64_t partner,
                              int64_t pair, block_scratch *scratch) {
    const real weight = scratch->tile.weights[pair];
    const ms_condensed sums = ms_row_of(&band->sums, row);
    if (isinf(scratch->tile.distances[pair]) && !band->norm->squared &&
        has_infinite_difference(&band->x, row, partner, scratch))
        add_infinite_pair(band, row, partner, weight, scratch);
    else
        ms_add_exact_gradient(&band->x, band->norm, row, partner, weight, &sums);
}

static void add_left_out(const ms_gradient_band *band, const ms_gradient_block *block,
                         void *memory) {
    block_scratch *scratch = memory;
    pair_tile *tile = &scratch->tile;
    for (int64_t first = band->first_row;
         first < end_of_partners(band, block) &&
         !ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, first / SIDE, 64);
         first += tile->partners) {
        load_tile(band, block, first, tile);
        if (!tile->has_left_out)
            continue;
        keep_left_out(band->norm, tile, false);
        for (int64_t row = block->first_row; row < block->end_row; row++)
            for (int64_t partner = 0; partner < tile->partners; partner++) {
                const int64_t pair =
                    (row - block->first_row) * tile->row_step + partner * tile->partner_step;
                if (tile->distances[pair] > 0)
                    add_left_out_pair(band, row, first + partner, pair, scratch);
            }
    }
}
