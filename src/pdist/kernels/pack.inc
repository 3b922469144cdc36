/* Packing: a panel holds a few rows column by column, so that one load gets a value of each. */

enum { PANEL_VECTORS = 3, PANEL = PANEL_VECTORS * LANES, PACK_COLUMNS = 256 };

/* A panel, or one row of it, from some column on. */
typedef struct packed_rows {
    real *values;
    int64_t step; /* from column to column */
} packed_rows;

MS_INLINE packed_rows panel_at(const ms_packed *packed, int64_t panel, int64_t column) {
    const int64_t step = panel == packed->narrow_panel ? packed->narrow_rows : PANEL;
    return (packed_rows){(real *)packed->values + panel * packed->pitch + column * step, step};
}

MS_INLINE packed_rows row_at(const ms_packed *packed, int64_t row, int64_t column) {
    packed_rows rows = panel_at(packed, row / PANEL, column);
    rows.values += row % PANEL;
    return rows;
}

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

static void pack_panel(const ms_points *x, int64_t panel, const ms_packed *packed) {
    const packed_rows to = panel_at(packed, panel, 0);
    const int64_t first_row = panel * PANEL;
    const bool columns_are_dense =
        x->columns == 1 || llabs(x->row_stride) < llabs(x->column_stride);
    if (to.step < PANEL)
        memset(to.values + x->columns * to.step, 0, PANEL * sizeof(real));
    if (to.step < PANEL || (columns_are_dense && first_row + PANEL <= x->rows))
        for (int64_t column = 0;
             column < x->columns &&
             !ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, column, 1 << 14);
             column++)
            load_values(to.values + column * to.step, x, ms_coordinate(x, first_row, column),
                        x->row_stride, to.step);
    else
        for (int64_t column = 0;
             column < x->columns &&
             !ms_cancelled_at((ms_cancel){ms_cancelled_here, NULL}, column / PACK_COLUMNS, 64);
             column += PACK_COLUMNS)
            pack_by_rows(to.values + column * PANEL, x, first_row, column,
                         ms_min(PACK_COLUMNS, x->columns - column));
}

static bool survey_panel(const ms_packed *packed, int64_t panel) {
    const packed_rows rows = panel_at(packed, panel, 0);
    return survey(rows.values, packed->columns * rows.step);
}
