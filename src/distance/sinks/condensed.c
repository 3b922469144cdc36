#include "distance/sinks/condensed.h"

static int64_t place(const ms_sink *sink, int64_t i) {
    const ms_pairs *pairs = ((const ms_condensed_sink *)sink)->pairs;
    return ms_all_partners(pairs, i).place - pairs->entries.start;
}

static void take(const ms_sink *sink, const ms_block *block) {
    const ms_vector *out = &((const ms_condensed_sink *)sink)->out;
    const ms_pairs *pairs = ((const ms_condensed_sink *)sink)->pairs;
    int64_t first = place(sink, block->first_row);
    const ms_partners *row = block->partners;
    for (int64_t i = block->first_row; i < block->first_row + block->rows;
         first += pairs->b.rows - (pairs->upper ? i + 2 : 0), i++, row++)
        if (row->begin < row->end)
            ms_store_run(block, row, out, first + row->begin);
}

ms_condensed_sink ms_condensed(const ms_pairs *pairs, const ms_metric *metric, ms_vector out) {
    return (ms_condensed_sink){
        {take, ms_is_working(metric, out) ? out.data : NULL, place, false}, pairs, out};
}
