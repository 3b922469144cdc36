/* Few, long rows. A panel would be mostly padding, so lanes run along the columns instead. */

enum {
    PAIR_TILE = MS_VECTOR_REGISTERS == 32 ? 4 : 3,
    /* With more rows, each is read often enough to repay an aligned copy. */
    MOST_ROWS_IN_PLACE = 16,
};

/* Some columns of every row, in the working precision; a copy is padded with zeros. */
typedef struct row_chunk {
    const char *values;
    int64_t pitch; /* bytes */
    int64_t width;
    int64_t rows;
    const ms_pass *pass;
    ms_partial *partials;
    const char *next; /* null, or where this task's next chunk starts in x */
    int64_t next_pitch;
} row_chunk;

MS_INLINE vreal chunk_values(const row_chunk *chunk, int64_t row, int64_t column) {
    return vr_load(chunk->values + row * chunk->pitch + column * (int64_t)sizeof(real));
}

MS_INLINE double across_lanes(ms_term term, vreal total) {
    if (!ms_term_is_max(term))
        return vr_sum(total);
    /* As integers, non-negative numbers keep their order and NaN comes last. */
    real_bits largest = 0;
    MS_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        largest = ((vbits)total)[lane] > largest ? ((vbits)total)[lane] : largest;
    return ((vreal)(vbits){largest})[0];
}

MS_INLINE void add_to_partial(ms_term term, ms_partial *partial, vreal total) {
    if (sizeof(real) < sizeof partial->sum && !ms_term_is_max(term))
        partial->sum += across_lanes(term, total);
    else
        ms_partial_add(partial, term, across_lanes(term, total));
}

MS_INLINE void add_pair_tile(ms_term term, const row_chunk *chunk, int64_t i, int64_t j,
                             uintptr_t ahead) {
    vreal totals[PAIR_TILE][PAIR_TILE];
    MS_UNROLL
    for (int pair = 0; pair < PAIR_TILE * PAIR_TILE; pair++)
        totals[pair / PAIR_TILE][pair % PAIR_TILE] = (vreal){0};
    const int64_t width = chunk->width;
    for (int64_t at = 0; at < width; at += LANES) {
        ms_prefetch(ahead + (uintptr_t)at * sizeof(real));
        vreal b[PAIR_TILE];
        MS_UNROLL
        for (int c = 0; c < PAIR_TILE; c++)
            b[c] = chunk_values(chunk, j + c, at);
        MS_UNROLL
        for (int r = 0; r < PAIR_TILE; r++) {
            const vreal a = chunk_values(chunk, i + r, at);
            MS_UNROLL
            for (int c = 0; c < PAIR_TILE; c++)
                totals[r][c] = add_tile_term(term, r + c, totals[r][c], a, b[c]);
        }
    }
    MS_UNROLL
    for (int r = 0; r < PAIR_TILE; r++) {
        ms_partial *partials = chunk->partials + ms_pair_entry(chunk->rows, i + r, j);
        MS_UNROLL
        for (int c = 0; c < PAIR_TILE; c++)
            add_to_partial(term, partials + c, settle(term, totals[r][c], width / LANES));
    }
}

/* Four totals at a time hide the latency of each. */
MS_INLINE void add_pair(ms_term term, const row_chunk *chunk, int64_t i, int64_t j,
                        const vreal *inverse_unit) {
    enum { CHAINS = MS_CHUNK_VECTORS };

    vreal totals[CHAINS] = {0};
    for (int64_t at = 0; at < chunk->width; at += (int64_t)CHAINS * LANES) {
        MS_UNROLL
        for (int64_t c = 0; c < CHAINS; c++)
            totals[c] = add_term(term, totals[c], chunk_values(chunk, i, at + c * LANES),
                                 chunk_values(chunk, j, at + c * LANES), inverse_unit);
    }
    MS_UNROLL
    for (int c = 0; c < CHAINS; c++)
        totals[c] = settle(term, totals[c], chunk->width / CHAINS / LANES);
    const vreal total =
        merge(term, merge(term, totals[0], totals[1]), merge(term, totals[2], totals[3]));
    add_to_partial(term, chunk->partials + ms_pair_entry(chunk->rows, i, j), total);
}

MS_INLINE bool tile_is_wanted(const row_chunk *chunk, int64_t i, int64_t j) {
    for (int64_t r = i; r < i + PAIR_TILE; r++)
        for (int64_t c = j; c < j + PAIR_TILE; c++)
            if (chunk->pass->wanted[ms_pair_entry(chunk->rows, r, c)])
                return true;
    return false;
}

/* The first tiles each prefetch a row of the next chunk, whose copy would else wait on memory. */
MS_INLINE uintptr_t row_ahead(const row_chunk *chunk, int64_t tile) {
    return tile < chunk->rows && chunk->next ? (uintptr_t)(chunk->next + tile * chunk->next_pitch)
                                             : (uintptr_t)chunk->values;
}

MS_INLINE void add_plain_chunk(ms_term term, const row_chunk *chunk) {
    int64_t tiles = 0;
    for (int64_t i = 0; i < chunk->rows; i += PAIR_TILE)
        for (int64_t j = i; j < chunk->rows; j += PAIR_TILE) {
            if (j > i && j + PAIR_TILE <= chunk->rows) {
                if (tile_is_wanted(chunk, i, j))
                    add_pair_tile(term, chunk, i, j, row_ahead(chunk, tiles++));
                continue;
            }
            for (int64_t c = j; c < ms_min(j + PAIR_TILE, chunk->rows); c++)
                for (int64_t r = i; r < ms_min(i + PAIR_TILE, c); r++)
                    if (chunk->pass->wanted[ms_pair_entry(chunk->rows, r, c)])
                        add_pair(term, chunk, r, c, NULL);
        }
}

#define CHUNK_CASE(term)                                                                           \
    case term:                                                                                     \
        add_plain_chunk(term, chunk);                                                              \
        break;

static MS_NOINLINE void add_chunk(ms_term term, const row_chunk *chunk) {
    switch (term) {
        FOR_EACH_PLAIN_TERM(CHUNK_CASE)
    default:
        break;
    }
}

static real pair_powers(const ms_norm *norm, const row_chunk *chunk, int64_t i, int64_t j,
                        vreal largest) {
    const power_scale scale = power_scale_for(norm, largest);

    vreal differences[MS_LONGEST_BLOCK];
    for (int64_t k = 0; k < chunk->width / LANES; k++)
        differences[k] =
            vr_abs(chunk_values(chunk, i, k * LANES) - chunk_values(chunk, j, k * LANES));
    return vr_sum(sum_powers(differences, chunk->width / LANES, &scale));
}

static void add_scaled_chunk(const ms_norm *norm, const row_chunk *chunk) {
    const ms_pass *pass = chunk->pass;
    for (int64_t i = 0, pair = 0; i < chunk->rows; i++)
        for (int64_t j = i + 1; j < chunk->rows; j++, pair++) {
            if (!pass->wanted[pair])
                continue;
            const vreal largest = vr_splat(((const real *)pass->largest)[pair]);
            const vreal inverse_unit = 1 / unit_near(largest);
            if (pass->term == MS_TERM_SCALED_SQUARE)
                add_pair(MS_TERM_SCALED_SQUARE, chunk, i, j, &inverse_unit);
            else
                ms_partial_add(&chunk->partials[pair], pass->term,
                               pair_powers(norm, chunk, i, j, largest));
        }
}

/* Returns whether the copy was surveyed and found finite. */
static bool copy_chunk(const ms_points *x, int64_t column, int64_t count, bool surveyed,
                       row_chunk *chunk, char *scratch) {
    chunk->values = scratch;
    chunk->pitch = chunk->pass->pitch;
    for (int64_t row = 0; row < x->rows; row++) {
        real *values = (real *)(scratch + row * chunk->pitch);
        load_values(values, x, ms_coordinate(x, row, column), x->column_stride, count);
        if (count < chunk->width)
            memset(values + count, 0, (size_t)(chunk->width - count) * sizeof(real));
        surveyed = surveyed && survey(values, count);
    }
    return surveyed;
}

static void add_columns(const ms_pdist_job *job, const ms_pass *pass, int64_t begin, int64_t end,
                        ms_partial *partials, void *scratch) {
    const ms_points *x = &job->x;
    const ms_norm *norm = job->norm;
    const bool in_place = is_ready(x) && x->rows <= MOST_ROWS_IN_PLACE;
    const bool worth_survey = pass->term == norm->term && norm->finite_term != norm->term;
    for (int64_t column = begin, chunks = 0;
         column < end && !ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, chunks, 16);
         column += pass->chunk, chunks++) {
        const int64_t count = ms_min(pass->chunk, end - column);
        row_chunk chunk = {ms_coordinate(x, 0, column),
                           x->row_stride,
                           ms_round_up(count, (int64_t)MS_CHUNK_VECTORS * LANES),
                           x->rows,
                           pass,
                           partials,
                           column + count < end ? ms_coordinate(x, 0, column + count) : NULL,
                           x->row_stride};
        bool finite = false;
        if (!in_place || count < chunk.width)
            finite = copy_chunk(x, column, count, worth_survey, &chunk, scratch);
        if (pass->term >= MS_TERM_SCALED_SQUARE)
            add_scaled_chunk(norm, &chunk);
        else
            add_chunk(finite ? norm->finite_term : pass->term, &chunk);
    }
}

/* Stores the wanted lanes, which stay wanted only where they are `unsettled`. */
MS_INLINE bool settle_pairs(vreal values, vmask unsettled, bool *wanted, real *results) {
    bool any_left = false;
    for (int lane = 0; lane < LANES; lane++)
        if (wanted[lane]) {
            results[lane] = values[lane];
            wanted[lane] = unsettled[lane] != 0;
            any_left |= wanted[lane];
        }
    return any_left;
}

MS_INLINE int64_t pair_count(const ms_pdist_job *job) {
    return ms_row_start(job->x.rows, job->x.rows - 1);
}

static bool finish_plain_pairs(const ms_pdist_job *job, const void *totals, bool *wanted,
                               void *results) {
    bool any_left = false;
    for (int64_t pair = 0; pair < pair_count(job); pair += LANES) {
        const vreal total = vr_load((const real *)totals + pair);
        any_left |= settle_pairs(plain_root(job->norm->term, job->norm->squared, total),
                                 is_unsafe(safe_range_of(job->norm), total), wanted + pair,
                                 (real *)results + pair);
    }
    return any_left;
}

static bool finish_trivial_pairs(const ms_pdist_job *job, const void *largest, bool *wanted,
                                 void *results) {
    bool any_left = false;
    for (int64_t pair = 0; pair < pair_count(job); pair += LANES) {
        const vreal value = vr_load((const real *)largest + pair);
        any_left |=
            settle_pairs(value, needs_scaling(value), wanted + pair, (real *)results + pair);
    }
    return any_left;
}

static bool finish_scaled_pairs(const ms_pdist_job *job, const void *largest, const void *totals,
                                bool *wanted, void *results) {
    bool any_left = false;
    for (int64_t pair = 0; pair < pair_count(job); pair += LANES) {
        vmask undecided;
        const vreal distance = scaled_root(job->norm, vr_load((const real *)largest + pair),
                                           vr_load((const real *)totals + pair), &undecided);
        any_left |= settle_pairs(distance, undecided, wanted + pair, (real *)results + pair);
    }
    return any_left;
}
