/* Packing: a panel holds a few rows column by column, so that one load gets a value of each. */
#pragma once

#include <stdlib.h>

#include "distance/kernels/strip.inc"

MS_INLINE void transpose_quad(real *to, const char *const rows[QUAD_LANES], int64_t column) {
    vquad block[QUAD_LANES];
    MS_UNROLL
    for (int row = 0; row < QUAD_LANES; row++)
        memcpy(&block[row], rows[row] + column * sizeof(real), sizeof(vquad));
    vq_transpose(block);
    MS_UNROLL
    for (int k = 0; k < QUAD_LANES; k++)
        memcpy(to + (column + k) * PANEL, &block[k], sizeof(vquad));
}

MS_INLINE void transpose_rows(real *to, const char *const rows[QUAD_LANES], int64_t count,
                              uintptr_t ahead, uintptr_t ahead_step) {
    enum { LINE = MS_CACHE_LINE / sizeof(real) };
    int64_t column = 0;
    for (; column + LINE <= count; column += LINE) {
        MS_UNROLL
        for (int row = 0; row < QUAD_LANES; row++)
            ms_prefetch(ahead + (uintptr_t)row * ahead_step + (uintptr_t)column * sizeof(real));
        MS_UNROLL
        for (int at = 0; at < LINE; at += QUAD_LANES)
            transpose_quad(to, rows, column + at);
    }
    for (; column + QUAD_LANES <= count; column += QUAD_LANES)
        transpose_quad(to, rows, column);
    for (; column < count; column++) {
        MS_UNROLL
        for (int row = 0; row < QUAD_LANES; row++)
            memcpy(to + column * PANEL + row, rows[row] + column * sizeof(real), sizeof(real));
    }
}

static void pack_by_rows(const ms_metric *metric, const real *centre, const ms_points *x,
                         const ms_panel *panel, real *to, int64_t column, int64_t count) {
    static const real zeros[PIECE];
    const bool ready = is_ready(x) && metric->preparation == MS_AS_STORED;
    const int64_t rows_left = x->rows - panel->first_row;
    real converted[QUAD_LANES][PIECE];
    /* Short runs from many rows are more than the hardware can follow, so each asks for the next:
     * further along its row, or a panel on. */
    const int64_t next =
        column + count < x->columns ? (column + count) * x->column_stride : PANEL * x->row_stride;
    for (int64_t lane = 0; lane < panel->step; lane += QUAD_LANES) {
        const char *rows[QUAD_LANES];
        for (int64_t r = 0; r < QUAD_LANES; r++) {
            const int64_t row = panel->first_row + lane + r;
            rows[r] = lane + r >= rows_left ? (const char *)zeros
                      : ready               ? ms_coordinate(x, row, column)
                                            : (const char *)converted[r];
            if (lane + r < rows_left && !ready)
                load_prepared(converted[r], metric, x, row,
                              panel->forms + ms_has_forms(metric) * (lane + r), centre, column,
                              count);
        }
        if (panel->step == PANEL)
            transpose_rows(to + lane, rows, count,
                           (uintptr_t)x->data +
                               (uintptr_t)(panel->first_row + lane) * (uintptr_t)x->row_stride +
                               (uintptr_t)next,
                           (uintptr_t)x->row_stride);
        else
            for (int64_t r = 0; r < ms_min(QUAD_LANES, rows_left - lane); r++)
                for (int64_t at = 0; at < count; at++)
                    memcpy(to + at * panel->step + lane + r, rows[r] + at * sizeof(real),
                           sizeof(real));
    }
}

static void pack_panel(const ms_operands *job, const ms_gram *gram, const ms_points *x,
                       const ms_panel *panel, midspan_range columns) {
    MS_ASSERT(panel->step == PANEL || panel->first_row + panel->step == x->rows);
    const ms_metric *metric = job->metric;
    const int64_t step = panel->step;
    const int64_t rows = ms_min(PANEL, x->rows - panel->first_row);
    const bool by_columns =
        metric->preparation == MS_AS_STORED && rows == step &&
        (x->columns < QUAD_LANES || llabs(x->row_stride) < llabs(x->column_stride));
    if (step < PANEL && columns.stop == metric->columns)
        memset((real *)panel->values + (columns.stop - columns.start) * step, 0,
               PANEL * sizeof(real));
    for (int64_t column = columns.start; column < columns.stop; column += PIECE) {
        if (ms_cancelled_at(job->cancel, (column - columns.start) / PIECE,
                            PIECES_BETWEEN_ASKING / 4))
            return;
        real *to = (real *)panel->values + (column - columns.start) * step;
        const int64_t count = ms_min(PIECE, columns.stop - column);
        if (!by_columns)
            pack_by_rows(metric, gram && gram->centred ? gram->centre : NULL, x, panel, to, column,
                         count);
        for (int64_t at = 0; by_columns && at < count; at++)
            load_values(to + at * step, x, ms_coordinate(x, panel->first_row, column + at),
                        x->row_stride, step);
    }
}
