#include "distance/sinks/dense.h"

static int64_t place(const ms_sink *sink, int64_t i) {
    const ms_points *out = &((const ms_dense_sink *)sink)->out;
    return i * (out->row_stride / out->column_stride);
}

static void store_block(const ms_block *block, ms_points out) {
    const int64_t size = block->kernels->real_size;
    const ms_partners *last = &block->partners[block->rows - 1];
    /* Where columns are adjacent in the output, the partners that all rows share are turned over.
     */
    int64_t shared = INT64_MAX;
    if (block->pitch && out.row_stride == size && out.column_stride != size &&
        last->begin < last->end &&
        out.dtype == (size == sizeof(float) ? MIDSPAN_FLOAT32 : MIDSPAN_FLOAT64)) {
        shared = last->begin;
        block->kernels->transpose((char *)ms_coordinate(&out, block->first_row, shared),
                                  out.column_stride, ms_block_value(block, block->partners, shared),
                                  block->pitch, block->rows, last->end - shared);
    }
    for (int64_t r = 0; r < block->rows; r++) {
        ms_partners row = block->partners[r];
        row.end = ms_min(row.end, shared);
        const ms_vector to = ms_row_of(&out, block->first_row + r);
        if (row.begin < row.end)
            ms_store_run(block, &row, &to, row.begin);
    }
}

static void take(const ms_sink *base, const ms_block *block) {
    const ms_dense_sink *sink = (const ms_dense_sink *)base;
    store_block(block, sink->out);
    if (sink->mirrored)
        store_block(block, ms_transposed(sink->out));
}

ms_dense_sink ms_dense(const ms_pairs *pairs, const ms_metric *metric, ms_points out) {
    MS_ASSERT(pairs->entries.stop - pairs->entries.start == ms_all_entries(pairs));
    if (pairs->exchanged)
        out = ms_transposed(out);
    const bool lends = !pairs->upper && ms_is_working(metric, ms_row_of(&out, 0)) &&
                       out.row_stride % out.column_stride == 0;
    return (ms_dense_sink){
        {take, lends ? (char *)out.data : NULL, place, false}, out, pairs->upper};
}
