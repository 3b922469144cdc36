/* A sample of the distances between rows. The rows are shuffled and dealt into groups, and every
 * pair in a group is taken. */
#ifndef MS_OPS_DISTANCE_SAMPLE_H
#define MS_OPS_DISTANCE_SAMPLE_H

#include "distance/engine.h"

typedef struct ms_sample_plan {
    ms_distance_plan group;
    int64_t groups;
    int64_t size;
    int64_t order; /* offsets into the workspace */
    int64_t scratch;
    int64_t rows_bytes; /* a thread's scratch has a group's rows, then its plan's workspace */
    int64_t scratch_bytes;
} ms_sample_plan;

/* For about `wanted` of the distances of `all`, and `most` at most. */
void ms_plan_sample(ms_sample_plan *sample, midspan_plan *owner, const ms_distance_plan *all,
                    double wanted, int64_t most, ms_isa isa);

void ms_draw_sample(const ms_sample_plan *sample, const ms_points *x, void *to, char *workspace,
                    ms_team *team);

#endif
