/* Sorts the places of a block by their keys. */
#ifndef MS_WINDOW_SORT_H
#define MS_WINDOW_SORT_H

#include "window/plan.h"

enum { MS_SORT_BYTES_PER_KEY = 2 * sizeof(uint64_t) };

/* Both lie in the batch's scratch. */
typedef struct ms_sorted {
    const uint64_t *entries; /* for ms_place_in() */
    char *spare;             /* as many bytes again, and slack, for the caller to use */
} ms_sorted;

/* How much of the scratch the sort takes. */
int64_t ms_sort_bytes(int64_t keys);

/* If so many of the keys lie within the middles. */
double ms_sort_nanoseconds(const ms_window_plan *plan, double keys);

/* Keys beyond the batch's middles only get to the right side of those. False if cancelled. */
bool ms_sort_block(const ms_window_batch *batch, ms_sorted *sorted);

#endif
