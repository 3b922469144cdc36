/* What becomes of finished distances. */
#ifndef MS_DISTANCE_SINK_H
#define MS_DISTANCE_SINK_H

#include "base/element.h"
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
    int64_t pitch; /* from one row's place to the next, if that is constant; else 0 */
} ms_block;

/* The first member of a sink's own struct. It gets each wanted pair once, in no order. */
typedef struct ms_sink {
    void (*take)(const struct ms_sink *sink, const ms_block *block);
    /* A sink may lend rows in the working precision: the engine may then write a pair there
     * instead, as value number `place(i) + j`. */
    char *lent;
    int64_t (*place)(const struct ms_sink *sink, int64_t i);
    bool
        scattered; /* it wants blocks in a mixed order, so that no order of the rows is its worst */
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

MS_INLINE double ms_block_distance(const ms_block *block, const ms_partners *row, int64_t j) {
    const void *value = ms_block_value(block, row, j);
    return block->kernels->real_size == sizeof(float) ? *(const float *)value
                                                      : *(const double *)value;
}

enum { MS_SCREENED = 256 };

/* Of a row's first MS_SCREENED partners, lists those that are not beyond a bound, from 0. */
MS_INLINE int ms_screen(const ms_block *block, ms_partners row, double bound,
                        uint16_t found[MS_SCREENED]) {
    const float narrow = (float)bound;
    return block->kernels->find_at_most(
        ms_block_value(block, &row, row.begin), (int)ms_min(row.end - row.begin, MS_SCREENED),
        block->kernels->real_size == sizeof narrow ? (const void *)&narrow : &bound, false, found);
}

#endif
