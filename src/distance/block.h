/* A band of packed rows against a span of panels, a block at a time. */
#ifndef MS_DISTANCE_BLOCK_H
#define MS_DISTANCE_BLOCK_H

#include "distance/packing.h"

/* For steps from 0 below a power of two: their bits reversed, which spreads them evenly. */
MS_INLINE int64_t ms_scattered(int64_t step, int64_t steps) {
    int64_t reversed = 0;
    for (; steps > 1; steps /= 2, step /= 2)
        reversed = 2 * reversed + step % 2;
    return reversed;
}

MS_INLINE int64_t ms_power_of_two_from(int64_t count) {
    return count < 2 ? count : (int64_t)2 << (63 - __builtin_clzll((uint64_t)count - 1));
}

/* Lays out a thread's scratch. */
void ms_plan_blocks(ms_distance_plan *plan);

/* Finds the wanted pairs of some rows i with some j panels, and hands them to the sink.
 * `tame` is true if ms_pack() was for all that has been packed. If the plan has a segment of this
 * number, it stores that one's totals instead, for a call with the next number after them all. */
void ms_run_blocks(const ms_distance_run *run, bool tame, const ms_gram *gram, midspan_range rows,
                   midspan_range panels, int64_t segment, int worker);

#endif
