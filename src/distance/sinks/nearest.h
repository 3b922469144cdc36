/* Keeps each row's k nearest partners. The heaps lie in the outputs, and all threads share them. */
#ifndef MS_DISTANCE_SINKS_NEAREST_H
#define MS_DISTANCE_SINKS_NEAREST_H

#include "distance/plan.h"

int64_t ms_nearest_bytes(int64_t rows);

/* Runs the engine. The outputs have k columns; the workspace has `ms_nearest_bytes`. */
void ms_find_nearest(const ms_distance_plan *plan, const ms_pairs *pairs, ms_points distances,
                     ms_points indices, char *engine_workspace, void *workspace, ms_team *team);

#endif
