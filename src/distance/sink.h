/* What becomes of finished distances. */
#ifndef MS_DISTANCE_SINK_H
#define MS_DISTANCE_SINK_H

#include "distance/kernels.h"

/* Results in the working precision, for some rows i and some of their partners. A sink may
 * overwrite them. Rows, partners and places all ascend, and a row may have no partner. */
typedef struct ms_block {
    const ms_distance_kernels *kernels;
    int worker; /* the thread that found them; no two blocks at a time have the same */
    int64_t first_row;
    int64_t rows;
    const ms_partners *partners;
    char *values;
} ms_block;

/* The first member of a sink's own struct. It gets each wanted pair once, in no order. */
typedef struct ms_sink {
    void (*take)(const struct ms_sink *sink, const ms_block *block);
    /* A sink may lend rows in the working precision: the engine may then write a pair there
     * instead, as value number `place(i) + j`. */
    char *lent;
    int64_t (*place)(const struct ms_sink *sink, int64_t i);
} ms_sink;

MS_INLINE void *ms_block_value(const ms_block *block, const ms_partners *row, int64_t j) {
    return block->values + (row->place + j) * block->kernels->real_size;
}

/* Writes a row's values to a vector, from its element `first`. */
MS_INLINE void ms_store_run(const ms_block *block, const ms_partners *row, const ms_vector *out,
                            int64_t first) {
    block->kernels->store(out, first, ms_block_value(block, row, row->begin),
                          row->end - row->begin);
}

#endif
