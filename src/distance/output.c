#include "distance/output.h"

#include "distance/plan.h"

/* A larger one may be a file, which should be written only once. */
static const int64_t MOST_TOUCHED_BYTES = (int64_t)4 << 30;

static int64_t pages_of_row(const ms_points *out) {
    return ms_ceil_div((out->columns - 1) * out->column_stride, MS_HUGE_PAGE) + 1;
}

static void touch_task(void *context, int64_t task, int worker) {
    (void)worker;
    const ms_points *out = context;
    const int64_t column =
        ms_min(task % pages_of_row(out) * MS_HUGE_PAGE / out->column_stride, out->columns - 1);
    ms_store_real((char *)ms_coordinate(out, task / pages_of_row(out), column), out->dtype, 0);
}

void ms_touch_output(const ms_points *out, ms_team *team) {
    ms_points rows = out->rows > out->columns ? ms_transposed(*out) : *out;
    if (team->threads == 1 || !rows.data || rows.rows > MS_MOST_STREAMING_ROWS ||
        rows.column_stride != (int64_t)midspan_dtype_size(rows.dtype))
        return;
    const int64_t bytes = rows.rows * rows.columns * rows.column_stride;
    if (bytes < 8 * (int64_t)MS_HUGE_PAGE || bytes > MOST_TOUCHED_BYTES)
        return;
    const double end = team->stage_end;
    team->stage_end = team->stage_start;
    ms_parallel(team, rows.rows * pages_of_row(&rows), touch_task, &rows);
    team->stage_end = end;
}
