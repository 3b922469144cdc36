/* What sinks do with finished blocks. */
#pragma once

#include "simd/real.h"

static int find_at_most(const void *values, int count, const void *bounds, bool each,
                        uint16_t *found) {
    MS_ASSERT(count <= UINT16_MAX);
    const vreal bound = vr_splat(*(const real *)bounds);
    int hits = 0;
    for (int at = 0; at < count; at += LANES) {
        const vreal value = vr_load((const real *)values + at);
        uint64_t lanes = vr_lanes_set(value > (each ? vr_load((const real *)bounds + at) : bound)) ^
                         (((uint64_t)1 << LANES) - 1);
        for (; MS_UNLIKELY(lanes) && at + __builtin_ctzll(lanes) < count; lanes &= lanes - 1)
            found[hits++] = (uint16_t)(at + __builtin_ctzll(lanes));
    }
    return hits;
}

static void transpose(char *to, int64_t to_bytes, const void *values, int64_t pitch, int64_t rows,
                      int64_t columns) {
    const real *from = values;
    const int64_t size = sizeof(real);
    const int64_t whole_rows = rows / QUAD_LANES * QUAD_LANES;
    const int64_t whole_columns = columns / QUAD_LANES * QUAD_LANES;
    for (int64_t column = 0; column < whole_columns; column += QUAD_LANES)
        for (int64_t row = 0; row < whole_rows; row += QUAD_LANES) {
            vquad quads[QUAD_LANES];
            MS_UNROLL
            for (int k = 0; k < QUAD_LANES; k++)
                memcpy(&quads[k], from + (row + k) * pitch + column, sizeof(vquad));
            vq_transpose(quads);
            MS_UNROLL
            for (int k = 0; k < QUAD_LANES; k++)
                memcpy(to + (column + k) * to_bytes + row * size, &quads[k], sizeof(vquad));
        }
    for (int64_t column = whole_rows < rows ? 0 : whole_columns; column < columns; column++)
        for (int64_t row = column < whole_columns ? whole_rows : 0; row < rows; row++)
            memcpy(to + column * to_bytes + row * size, from + row * pitch + column, sizeof(real));
}
