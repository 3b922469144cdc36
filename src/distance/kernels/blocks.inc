/* What sinks do with finished blocks. */
#pragma once

#include "simd/real.h"

MS_INLINE vmask is_beyond(const real *values, const real *bounds, bool each, int at) {
    return vr_load(values + at) > (each ? vr_load(bounds + at) : vr_splat(*bounds));
}

MS_INLINE int find_at_most_as(const real *values, int count, const real *bounds, bool each,
                              uint16_t *restrict found) {
    enum { GROUP = 4 * LANES }; /* nearly always it has no hit, which one test tells */
    const uint64_t all = ((uint64_t)1 << LANES) - 1;
    int hits = 0;
    for (int first = 0; first < count; first += GROUP) {
        if (first + GROUP <= count) {
            vmask beyond = ~(vmask){0};
            MS_UNROLL
            for (int at = 0; at < GROUP; at += LANES)
                beyond &= is_beyond(values, bounds, each, first + at);
            if (MS_LIKELY(vr_lanes_set(beyond) == all))
                continue;
        }
        uint64_t lanes = 0;
        for (int at = 0; at < GROUP && first + at < count; at += LANES)
            lanes |= (vr_lanes_set(is_beyond(values, bounds, each, first + at)) ^ all) << at;
        for (lanes &= UINT64_MAX >> (64 - ms_min(count - first, GROUP)); lanes; lanes &= lanes - 1)
            found[hits++] = (uint16_t)(first + __builtin_ctzll(lanes));
    }
    return hits;
}

static int find_at_most(const void *values, int count, const void *bounds, bool each,
                        uint16_t *found) {
    MS_ASSERT(count <= UINT16_MAX);
    return each ? find_at_most_as(values, count, bounds, true, found)
                : find_at_most_as(values, count, bounds, false, found);
}

static void transpose(char *to, int64_t to_bytes, const void *values, int64_t pitch, int64_t rows,
                      int64_t columns) {
    const char *from = values;
    const int64_t size = sizeof(real);
    const int64_t whole_rows = rows / QUAD_LANES * QUAD_LANES;
    const int64_t whole_columns = columns / QUAD_LANES * QUAD_LANES;
    for (int64_t column = 0; column < whole_columns; column += QUAD_LANES)
        for (int64_t row = 0; row < whole_rows; row += QUAD_LANES) {
            vquad quads[QUAD_LANES];
            MS_UNROLL
            for (int k = 0; k < QUAD_LANES; k++)
                memcpy(&quads[k], from + ((row + k) * pitch + column) * size, sizeof(vquad));
            vq_transpose(quads);
            MS_UNROLL
            for (int k = 0; k < QUAD_LANES; k++)
                memcpy(to + (column + k) * to_bytes + row * size, &quads[k], sizeof(vquad));
        }
    for (int64_t column = whole_rows < rows ? 0 : whole_columns; column < columns; column++)
        for (int64_t row = column < whole_columns ? whole_rows : 0; row < rows; row++)
            memcpy(to + column * to_bytes + row * size, from + (row * pitch + column) * size,
                   sizeof(real));
}
