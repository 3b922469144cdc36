#include "distance/sinks/stream.h"

/* Closes the gaps between the rows in place, as the output's type is never the wider. */
static void close_gaps(const ms_sink *base, const ms_block *block) {
    const ms_stream_sink *sink = (const ms_stream_sink *)base;
    const ms_vector run = {block->values, sink->dtype, (int64_t)midspan_dtype_size(sink->dtype)};
    int64_t count = 0;
    for (const ms_partners *row = block->partners; row < block->partners + block->rows; row++) {
        if (row->begin >= row->end)
            continue;
        if (row->place + row->begin != count || run.stride != block->kernels->real_size)
            ms_store_run(block, row, &run, count);
        count += row->end - row->begin;
    }
    sink->take(sink->context, block->worker, block->first_row, run.data, count);
}

ms_stream_sink ms_stream_to(ms_stream_fn take, void *context, midspan_dtype dtype) {
    return (ms_stream_sink){{.take = close_gaps}, dtype, take, context};
}
