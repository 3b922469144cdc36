/* Few, long rows. A panel would be mostly padding, so lanes run along the columns instead. */
#pragma once

#include "distance/kernels/blocks.inc"
#include "distance/kernels/forms.inc"
#include "distance/kernels/powers.inc"

enum {
    PAIR_TILE = MS_VECTOR_REGISTERS == 32 ? 4 : 3,
    /* With more rows, each is read often enough to repay an aligned copy. */
    MOST_ROWS_IN_PLACE = 16,
};

_Static_assert(MS_STRIPE_ROWS % PAIR_TILE == 0, "no tile lies in two stripes");

/* Some columns of one set's rows, in the working precision; a copy is padded with zeros. */
typedef struct chunk_side {
    const char *values;
    int64_t pitch_bytes;
    int64_t rows;
} chunk_side;

typedef struct row_chunk {
    chunk_side a;
    chunk_side b;
    chunk_side next; /* of b: where this task's next chunk starts in the input, or no rows */
    int64_t width;
    midspan_range rows; /* of a, that this task takes */
    const ms_pass *pass;
    ms_partial *partials;
} row_chunk;

MS_INLINE vreal chunk_values(const chunk_side *side, int64_t row, int64_t column) {
    return vr_load(side->values + row * side->pitch_bytes + column * (int64_t)sizeof(real));
}

MS_INLINE int64_t pair_at(const row_chunk *chunk, int64_t i, int64_t j) {
    return chunk->pass->partners[i].place + j;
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
    running_total totals[PAIR_TILE][PAIR_TILE];
    MS_UNROLL
    for (int pair = 0; pair < PAIR_TILE * PAIR_TILE; pair++)
        totals[pair / PAIR_TILE][pair % PAIR_TILE] = (running_total){0};
    const int64_t width = chunk->width;
    const chunk_side first = chunk->a;
    const chunk_side second = chunk->b;
    const char *rows = first.values + i * first.pitch_bytes;
    const char *partners = second.values + j * second.pitch_bytes;
    for (const char *end = rows + width * (int64_t)sizeof(real); rows < end;
         rows += sizeof(vreal), partners += sizeof(vreal), ahead += sizeof(vreal)) {
        ms_prefetch(ahead);
        vreal b[PAIR_TILE];
        MS_UNROLL
        for (int c = 0; c < PAIR_TILE; c++)
            b[c] = vr_load(partners + c * second.pitch_bytes);
        MS_UNROLL
        for (int r = 0; r < PAIR_TILE; r++) {
            const vreal a = vr_load(rows + r * first.pitch_bytes);
            MS_UNROLL
            for (int c = 0; c < PAIR_TILE; c++)
                add_tile_term(term, r + c, &totals[r][c], a, b[c]);
        }
    }
    MS_UNROLL
    for (int r = 0; r < PAIR_TILE; r++) {
        ms_partial *partials = chunk->partials + pair_at(chunk, i + r, j);
        MS_UNROLL
        for (int c = 0; c < PAIR_TILE; c++)
            add_to_partial(term, partials + c, settle(term, &totals[r][c], width / LANES));
    }
}

/* Four totals at a time hide the latency of each. */
MS_INLINE void add_pair(ms_term term, const row_chunk *chunk, int64_t i, int64_t j) {
    enum { CHAINS = MS_CHUNK_VECTORS };
    running_total running[CHAINS] = {0};
    for (int64_t at = 0; at < chunk->width; at += (int64_t)CHAINS * LANES) {
        MS_UNROLL
        for (int64_t c = 0; c < CHAINS; c++)
            add_tile_term(term, 0, &running[c], chunk_values(&chunk->a, i, at + c * LANES),
                          chunk_values(&chunk->b, j, at + c * LANES));
    }
    vreal totals[CHAINS];
    MS_UNROLL
    for (int c = 0; c < CHAINS; c++)
        totals[c] = settle(term, &running[c], chunk->width / CHAINS / LANES);
    const vreal total =
        merge(term, merge(term, totals[0], totals[1]), merge(term, totals[2], totals[3]));
    add_to_partial(term, chunk->partials + pair_at(chunk, i, j), total);
}

MS_INLINE bool tile_is_wanted(const row_chunk *chunk, int64_t i, int64_t j) {
    for (int64_t r = i; r < i + PAIR_TILE; r++)
        for (int64_t c = j; c < j + PAIR_TILE; c++)
            if (chunk->pass->wanted[pair_at(chunk, r, c)])
                return true;
    return false;
}

/* The first tiles each prefetch a row of the next chunk, whose copy would else wait on memory. */
MS_INLINE uintptr_t row_ahead(const row_chunk *chunk, int64_t tile) {
    const chunk_side *next = &chunk->next;
    return (uintptr_t)(tile < next->rows ? next->values + tile * next->pitch_bytes
                                         : chunk->b.values);
}

/* Whether a pair goes in a tile depends on the partners, and not on which of them are wanted. */
MS_INLINE void add_plain_chunk(ms_term term, const row_chunk *chunk) {
    const ms_partners *partners = chunk->pass->partners;
    int64_t tiles = 0;
    for (int64_t i = chunk->rows.start; i < chunk->rows.stop; i += PAIR_TILE)
        for (int64_t j = partners[i].begin / PAIR_TILE * PAIR_TILE; j < chunk->b.rows;
             j += PAIR_TILE) {
            if (i + PAIR_TILE <= chunk->a.rows && j + PAIR_TILE <= chunk->b.rows &&
                partners[i + PAIR_TILE - 1].begin <= j) {
                if (tile_is_wanted(chunk, i, j))
                    add_pair_tile(term, chunk, i, j, row_ahead(chunk, tiles++));
                continue;
            }
            for (int64_t c = j; c < ms_min(j + PAIR_TILE, chunk->b.rows); c++)
                for (int64_t r = i; r < ms_min(i + PAIR_TILE, chunk->a.rows); r++)
                    if (c >= partners[r].begin && chunk->pass->wanted[pair_at(chunk, r, c)])
                        add_pair(term, chunk, r, c);
        }
}

#define CHUNK_CASE(term)                                                                           \
    case term:                                                                                     \
        add_plain_chunk(term, chunk);                                                              \
        break;

static MS_NOINLINE void add_chunk(ms_term term, const row_chunk *chunk) {
    switch (term) {
        FOR_EACH_PLAIN_TERM(CHUNK_CASE)
        CHUNK_CASE(MS_TERM_SUM)
    default:
        break;
    }
}

static real pair_powers(const ms_metric *metric, const row_chunk *chunk, int64_t i, int64_t j,
                        vreal largest) {
    const power_scale scale = power_scale_for(metric, largest);
    vreal differences[MS_LONGEST_CHUNK];
    for (int64_t k = 0; k < chunk->width / LANES; k++)
        differences[k] =
            vr_abs(chunk_values(&chunk->a, i, k * LANES) - chunk_values(&chunk->b, j, k * LANES));
    return vr_sum(sum_powers(differences, chunk->width / LANES, &scale));
}

static real pair_chains(const ms_chain *chain, const row_chunk *chunk, int64_t i, int64_t j,
                        const vreal *largest) {
    enum { CHAINS = MS_CHUNK_VECTORS };
    chain_run run = {chunk->a.values + i * chunk->a.pitch_bytes,
                     chunk->b.values + j * chunk->b.pitch_bytes, CHAINS * sizeof(vreal),
                     CHAINS * sizeof(vreal), .steps = chunk->width / CHAINS / LANES};
    chain_unit units[CHAINS];
    choose_units(chain, 1, largest, units, &run);
    for (int c = 1; run.units && c < CHAINS; c++)
        units[c] = units[0];
    vreal totals[CHAINS] = {0};
    add_run(chain, CHAINS, false, run, totals);
    return vr_sum((totals[0] + totals[1]) + (totals[2] + totals[3]));
}

/* For the terms that cost too much for a tile to help. */
static void add_costly_chunk(const ms_metric *metric, const row_chunk *chunk) {
    const ms_pass *pass = chunk->pass;
    for (int64_t i = chunk->rows.start; i < chunk->rows.stop; i++)
        for (int64_t j = pass->partners[i].begin; j < chunk->b.rows; j++) {
            const int64_t pair = pair_at(chunk, i, j);
            if (!pass->wanted[pair])
                continue;
            const bool scaled = pass->term != MS_TERM_CHAIN;
            const vreal largest = vr_splat(scaled ? ((const real *)pass->largest)[pair] : 1);
            ms_partial_add(
                &chunk->partials[pair], pass->term,
                pass->term == MS_TERM_SCALED_POWER
                    ? pair_powers(metric, chunk, i, j, largest)
                    : pair_chains(&metric->chain, chunk, i, j, scaled ? &largest : NULL));
        }
}

/* Reads a side in place, or from a copy of the rows that the task needs. `tame` stays true only if
 * a survey of that finds it so.
 */
static chunk_side side_of(const ms_metric *metric, const ms_points *x, midspan_range rows,
                          const ms_form *forms, int64_t column, int64_t count,
                          const row_chunk *chunk, bool *tame, char *copy) {
    if (is_ready(x) && !forms && x->rows <= MOST_ROWS_IN_PLACE && count == chunk->width) {
        *tame = false;
        return (chunk_side){ms_coordinate(x, 0, column), x->row_stride, x->rows};
    }
    const int64_t size = sizeof(real);
    const bool turns = x->dtype == REAL_DTYPE && !x->swapped && !forms && x->row_stride == size &&
                       x->column_stride % size == 0;
    if (turns)
        transpose(copy + rows.start * chunk->pass->pitch_bytes, chunk->pass->pitch_bytes,
                  ms_coordinate(x, rows.start, column), x->column_stride / size, count,
                  rows.stop - rows.start);
    for (int64_t row = rows.start; row < rows.stop; row++) {
        real *values = (real *)(copy + row * chunk->pass->pitch_bytes);
        if (!turns)
            load_prepared(values, metric, x, row, forms ? forms + row : NULL, NULL, column, count);
        if (count < chunk->width)
            memset(values + count, 0, (size_t)(chunk->width - count) * sizeof(real));
        *tame = *tame && survey(metric, values, count);
    }
    return (chunk_side){copy, chunk->pass->pitch_bytes, x->rows};
}

static void add_columns(const ms_operands *job, const ms_pass *pass, midspan_range rows,
                        midspan_range columns, ms_partial *partials, void *scratch) {
    MS_ASSERT(rows.start % MS_STRIPE_ROWS == 0);
    const int64_t end = columns.stop;
    MS_ASSERT(pass->chunk <= (int64_t)MS_LONGEST_CHUNK * LANES);
    const ms_metric *metric = job->metric;
    const midspan_range needed = {rows.start, job->b == job->a ? job->a->rows : rows.stop};
    for (int64_t column = columns.start, chunks = 0;
         column < end && !ms_cancelled_at(job->cancel, chunks, 16);
         column += pass->chunk, chunks++) {
        const int64_t count = ms_min(pass->chunk, end - column);
        row_chunk chunk = {.width = ms_round_up(count, (int64_t)MS_CHUNK_VECTORS * LANES),
                           .rows = rows,
                           .pass = pass,
                           .partials = partials};
        if (column + count < end)
            chunk.next = (chunk_side){ms_coordinate(job->b, 0, column + count), job->b->row_stride,
                                      job->b->rows};
        bool tame = pass->term == metric->term && metric->tame_term != metric->term;
        chunk.b = chunk.a =
            side_of(metric, job->a, needed, pass->forms, column, count, &chunk, &tame, scratch);
        if (job->b != job->a)
            chunk.b = side_of(metric, job->b, (midspan_range){0, job->b->rows},
                              pass->forms ? pass->forms + job->a->rows : NULL, column, count,
                              &chunk, &tame, (char *)scratch + job->a->rows * pass->pitch_bytes);
        if (pass->term == metric->scaled_term || pass->term == MS_TERM_CHAIN)
            add_costly_chunk(metric, &chunk);
        else
            add_chunk(tame ? metric->tame_term : pass->term, &chunk);
    }
}

static bool finish_pairs(const ms_metric *metric, const ms_pass *pass, ms_stage stage) {
    bool any_left = false;
    for (int64_t pair = 0; pair < pass->pairs; pair += LANES) {
        vreal value = vr_load(
            (const real *)(stage == MS_STAGE_LARGEST ? pass->largest : pass->totals) + pair);
        vmask unsettled = needs_scaling(value);
        if (metric->divisor_term) {
            value =
                quotient_of(metric, value, vr_load((const real *)pass->largest + pair), &unsettled);
        } else if (stage == MS_STAGE_PLAIN) {
            unsettled = is_unsafe(safe_range_of(metric), value);
            value = root_of(metric, value);
        } else if (stage == MS_STAGE_SCALED) {
            value =
                scaled_root(metric, vr_load((const real *)pass->largest + pair), value, &unsettled);
        }
        for (int lane = 0; lane < LANES; lane++)
            if (pass->wanted[pair + lane]) {
                ((real *)pass->results)[pair + lane] = value[lane];
                any_left |= pass->wanted[pair + lane] = unsettled[lane] != 0;
            }
    }
    return any_left;
}
