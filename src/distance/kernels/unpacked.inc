/* A few queries against rows where they lie. Packing a row would cost more than its pairs, so lanes
 * run along the columns. */
#pragma once

#include "distance/kernels/strip.inc"

enum {
    UNPACKED_ROWS = 6, /* share a load of the query, and hide each other's latency */
    ROWS_AHEAD = 2 * UNPACKED_ROWS,
};
_Static_assert(PANEL % UNPACKED_ROWS == 0, "they fill a panel");

/* A query and some rows, each multiplied by a factor if there are any. */
typedef struct row_group {
    const char *query;
    const char *rows;
    int64_t stride;
    real query_factor;
    const real *factors;
} row_group;

MS_INLINE void add_vectors(ms_term term, bool scales, const row_group *group, int64_t at,
                           vmask lanes, vreal sums[UNPACKED_ROWS]) {
    const vreal a = vr_keep(lanes, vr_load(group->query + at));
    MS_UNROLL
    for (int r = 0; r < UNPACKED_ROWS; r++) {
        const char *values = group->rows + r * group->stride + at;
        ms_prefetch((uintptr_t)values + (uintptr_t)group->stride * ROWS_AHEAD);
        const vreal b = vr_keep(lanes, vr_load(values));
        sums[r] = scales
                      ? add_term(term, sums[r],
                                 vr_fma(b, vr_splat(-group->factors[r]), a * group->query_factor),
                                 (vreal){0})
                      : add_term(term, sums[r], a, b);
    }
}

/* The last vector overlaps the one before. */
MS_INLINE void sum_group_as(ms_term term, bool scales, const ms_metric *metric, row_group group,
                            real *restrict totals) {
    const int64_t last = (metric->columns - LANES) * (int64_t)sizeof(real);
    const int64_t chunk = metric->chunk * (int64_t)sizeof(vreal);
    vreal sums[UNPACKED_ROWS] = {0};
    vreal places;
    MS_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        places[lane] = (real)(LANES - 1 - lane);
    add_vectors(term, scales, &group, last,
                places <= (real)((uint64_t)(metric->columns - 1) % LANES), sums);
    for (int64_t at = 0; at < last;) {
        vreal recent[UNPACKED_ROWS] = {0};
        for (const int64_t end = ms_min(at + chunk, last); at < end; at += sizeof(vreal))
            add_vectors(term, scales, &group, at, ~(vmask){0}, recent);
        MS_UNROLL
        for (int r = 0; r < UNPACKED_ROWS; r++)
            sums[r] += recent[r];
    }
    MS_UNROLL
    for (int r = 0; r < UNPACKED_ROWS; r++)
        totals[r] = vr_sum(sums[r]);
}

static void sum_group(const ms_metric *metric, row_group group, real totals[UNPACKED_ROWS]) {
    if (group.factors)
        sum_group_as(MS_TERM_POWER_2, true, metric, group, totals);
    else if (metric->term == MS_TERM_POWER_2)
        sum_group_as(MS_TERM_POWER_2, false, metric, group, totals);
    else
        sum_group_as(MS_TERM_POWER_1, false, metric, group, totals);
}

/* What brings each row to a squared length of 1/2, or NaN if its squares are out of range. An error
 * in a row's length changes an angle's distance only by the same share. */
static void find_factors(const ms_metric *metric, const char *rows, int64_t stride,
                         real factors[UNPACKED_ROWS]) {
    static const real ones[UNPACKED_ROWS] = {1, 1, 1, 1, 1, 1};
    const real least = (real)metric->columns * REAL_MIN;
    sum_group(metric, (row_group){rows, rows, stride, 0, ones}, factors);
    for (int r = 0; r < UNPACKED_ROWS; r++)
        factors[r] =
            factors[r] > least && factors[r] < REAL_MAX ? (real)sqrt(0.5 / factors[r]) : NAN;
}

MS_INLINE real normal_factor(const ms_form *form) {
    const real factor = (real)(form->scale * form->factor);
    return factor >= REAL_MIN && factor <= REAL_MAX ? factor : NAN;
}

static bool find_unpacked(const ms_square *square) {
    const ms_operands *job = square->job;
    const ms_metric *metric = job->metric;
    MS_ASSERT(is_ready(job->a) && is_ready(job->b) && metric->columns >= LANES &&
              job->a->rows <= MS_MOST_UNPACKED_QUERIES);
    const bool angles = ms_has_forms(metric);
    real totals[MS_MOST_UNPACKED_QUERIES][PANEL];
    real factors[UNPACKED_ROWS];
    for (int64_t j = 0; j < PANEL; j += UNPACKED_ROWS) {
        row_group group = {.rows = ms_coordinate(job->b, square->j.first_row + j, 0),
                           .stride = job->b->row_stride,
                           .factors = angles ? factors : NULL};
        if (angles)
            find_factors(metric, group.rows, group.stride, factors);
        for (int64_t i = 0; i < job->a->rows; i++) {
            group.query = ms_coordinate(job->a, i, 0);
            group.query_factor = angles ? normal_factor(&square->i.forms[i]) : 1;
            sum_group(metric, group, totals[i] + j);
        }
    }
    /* Equal rows, whose factors may differ here, must give exactly 0. In float32 the lengths'
     * errors leave 40 roundings to the scaled values, which move a distance c by sqrt(8 / c). */
    const real least_angle = MS_REAL_BITS == 32 ? 8.0F / (40 * 40) : 0x1p-30F;
    vmask unsafe = {0};
    for (int64_t i = 0; i < job->a->rows; i++)
        for (int64_t j = 0; j < PANEL; j += LANES) {
            const vreal total = vr_load(totals[i] + j);
            unsafe |= is_unsafe(safe_range_of(metric), total);
            if (angles)
                unsafe |= ~(total > least_angle);
            vr_store((real *)square->totals + i * square->pitch + j, root_of(metric, total));
        }
    return !vr_lanes_set(unsafe);
}
