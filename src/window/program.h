/* Builds the network for a tile of neighbouring windows.
 *
 * The values that all of a tile's windows cover, its core, are sorted once. The tile is then halved
 * again and again. Each half merges in the slab that its core has gained, and keeps only the values
 * that can still be a median. A slab is merged from smaller boxes, and no box is sorted twice. See
 * Adams, "Fast median filters using separable sorting networks" (2021), and Sugy, "A fast parallel
 * median filtering algorithm using hierarchical tiling" (2025). */
#ifndef MS_WINDOW_PROGRAM_H
#define MS_WINDOW_PROGRAM_H

#include "window/plan.h"

enum { MS_LARGEST_NETWORK_BOX = 1 << 12 };

/* A tile's outputs along an axis: a power of two. */
int64_t ms_tile_outputs(const ms_box_axis *axis, int64_t tile_side);

typedef struct ms_network_size {
    int64_t inputs;
    int64_t outputs;
    double words; /* of its steps; an estimate */
} ms_network_size;

ms_network_size ms_network_size_of(const ms_window_plan *plan, int64_t tile_side);

/* Sets the plan's most words and slots, and gives the bytes that building takes. */
int64_t ms_bound_program(ms_window_plan *plan, const ms_network_size *size);

/* Sets the job's program and tile. A place in a block is `place_bytes` from the next. */
void ms_build_program(ms_window_job *job, int64_t place_bytes, int64_t plane_bytes);

#endif
