#include "distance/backward/triangle.h"

#include <string.h>

#include "base/element.h"

enum { SIDE = MS_GRADIENT_ROWS };

/* Any distance above 0 will do at p = 1, and these bytes make one in both precisions. */
enum { POSITIVE_BYTE = 0x3F };

static int64_t distance_offset(const ms_triangle_source *from, int64_t entry) {
    return (entry - ms_row_start(from->rows, from->band.start)) * from->kernels->real_size;
}

static void load_run(const ms_triangle_source *from, int64_t i, int64_t j, int64_t count,
                     const ms_weights *to, int64_t place) {
    const int64_t size = from->kernels->real_size;
    const int64_t entry = ms_pair_entry(from->rows, i, j);
    char *distances = (char *)to->distances + place * size;
    from->kernels->load((char *)to->grads + place * size, &from->grad,
                        ms_coordinate(&from->grad, 0, entry), from->grad.column_stride, count);
    if (from->distances)
        memcpy(distances, from->distances + distance_offset(from, entry), (size_t)(count * size));
    else
        memset(distances, POSITIVE_BYTE, (size_t)(count * size));
}

/* A tile reads more runs than the hardware can follow, so each asks for the next tile's. */
MS_INLINE void prefetch_run(const ms_triangle_source *from, int64_t i, int64_t j) {
    if (i >= ms_min(j, from->band.stop) || j >= from->rows)
        return;
    const int64_t entry = ms_pair_entry(from->rows, i, j);
    const uintptr_t grad = (uintptr_t)ms_coordinate(&from->grad, 0, entry);
    const uintptr_t distances =
        from->distances ? (uintptr_t)(from->distances + distance_offset(from, entry)) : grad;
    for (int at = 0; at <= SIDE * from->kernels->real_size; at += MS_CACHE_LINE) {
        ms_prefetch(grad + (uintptr_t)at);
        ms_prefetch(distances + (uintptr_t)at);
    }
}

/* Rows against partners that may lie on either side of them. */
static void load_mixed(const ms_triangle_source *from, midspan_range rows, const ms_weights *to) {
    const int size = from->kernels->real_size;
    const int64_t end = to->first + to->partners;
    for (int64_t row = rows.start; row < rows.stop && row + 1 < end; row++) {
        const int64_t j = ms_max(to->first, row + 1);
        load_run(from, row, j, end - j, to, (row - rows.start) * SIDE + j - to->first);
        prefetch_run(from, row, end);
    }
    for (int64_t partner = to->first; partner < end && partner + 1 < rows.stop; partner++) {
        const int64_t j = ms_max(rows.start, partner + 1);
        _Alignas(double) char run[2][SIDE * sizeof(double)];
        load_run(from, partner, j, rows.stop - j, &(ms_weights){run[0], .distances = run[1]}, 0);
        for (int64_t row = j; row < rows.stop; row++) {
            const int64_t at = ((row - rows.start) * SIDE + partner - to->first) * size;
            ms_store_bits((char *)to->grads + at, size,
                          ms_load_bits(run[0] + (row - j) * size, size, false));
            ms_store_bits((char *)to->distances + at, size,
                          ms_load_bits(run[1] + (row - j) * size, size, false));
        }
    }
}

void ms_load_triangle(const ms_weight_source *source, midspan_range rows, ms_weights *weights) {
    const ms_triangle_source *from = (const ms_triangle_source *)source;
    const int64_t count = rows.stop - rows.start;
    const int64_t end = weights->first + weights->partners;
    const bool earlier = end <= rows.start;
    weights->row_step = earlier ? 1 : SIDE;
    weights->partner_step = earlier ? SIDE : 1;
    weights->has_holes = !earlier && weights->first < rows.stop;
    weights->places =
        SIDE * (earlier ? weights->partners : ms_round_up(count, MS_GRADIENT_ROW_STEP));
    if (count < SIDE || weights->partners < SIDE || weights->has_holes) {
        memset(weights->grads, 0, (size_t)(weights->places * from->kernels->real_size));
        memset(weights->distances, 0, (size_t)(weights->places * from->kernels->real_size));
    }
    for (int64_t line = 0; earlier && line < weights->partners; line++) {
        load_run(from, weights->first + line, rows.start, count, weights, line * SIDE);
        prefetch_run(from, end + line, rows.start);
    }
    if (!earlier)
        load_mixed(from, rows, weights);
}
