/* Packing: a panel holds a few rows column by column, so that one load gets a value of each. */
#pragma once

#include "distance/kernels/convert.inc"
#include "distance/kernels/strip.inc"
#include <stdlib.h>

/* Rows that need converting go through the stack, this many columns at a time. */
enum { PACK_COLUMNS = 256, COLUMNS_BETWEEN_ASKING = 1 << 14 };

MS_INLINE void transpose_rows(real *to, const char *const rows[QUAD_LANES], int64_t count) {
    int64_t column = 0;
    for (; column + QUAD_LANES <= count; column += QUAD_LANES) {
        vquad block[QUAD_LANES];
        MS_UNROLL
        for (int row = 0; row < QUAD_LANES; row++)
            memcpy(&block[row], rows[row] + column * sizeof(real), sizeof(vquad));
        vq_transpose(block);
        MS_UNROLL
        for (int k = 0; k < QUAD_LANES; k++)
            memcpy(to + (column + k) * PANEL, &block[k], sizeof(vquad));
    }
    for (; column < count; column++) {
        MS_UNROLL
        for (int row = 0; row < QUAD_LANES; row++)
            memcpy(to + column * PANEL + row, rows[row] + column * sizeof(real), sizeof(real));
    }
}

static void pack_by_rows(real *to, const ms_points *x, int64_t first_row, int64_t column,
                         int64_t count) {
    static const real zeros[PACK_COLUMNS];
    const bool ready = is_ready(x);
    real converted[QUAD_LANES][PACK_COLUMNS];
    for (int64_t lane = 0; lane < PANEL; lane += QUAD_LANES) {
        const char *rows[QUAD_LANES];
        for (int r = 0; r < QUAD_LANES; r++) {
            const int64_t row = first_row + lane + r;
            rows[r] = row < x->rows ? ms_coordinate(x, row, column) : (const char *)zeros;
            if (row < x->rows && !ready) {
                load_values(converted[r], x, rows[r], x->column_stride, count);
                rows[r] = (const char *)converted[r];
            }
        }
        transpose_rows(to + lane, rows, count);
    }
}

static void pack_panel(const ms_points *x, const ms_panel *panel, ms_cancel cancel) {
    MS_ASSERT(panel->step == PANEL || panel->first_row + panel->step == x->rows);
    real *to = panel->values;
    const int64_t step = panel->step;
    const bool columns_are_dense =
        x->columns == 1 || llabs(x->row_stride) < llabs(x->column_stride);
    const bool by_columns =
        step < PANEL || (columns_are_dense && panel->first_row + PANEL <= x->rows);
    if (step < PANEL)
        memset(to + x->columns * step, 0, PANEL * sizeof(real));
    for (int64_t column = 0; column < x->columns; column += by_columns ? 1 : PACK_COLUMNS) {
        if (column > 0 && ms_cancelled_at(cancel, column - 1, COLUMNS_BETWEEN_ASKING))
            return;
        if (by_columns)
            load_values(to + column * step, x, ms_coordinate(x, panel->first_row, column),
                        x->row_stride, step);
        else
            pack_by_rows(to + column * PANEL, x, panel->first_row, column,
                         ms_min(PACK_COLUMNS, x->columns - column));
    }
}
