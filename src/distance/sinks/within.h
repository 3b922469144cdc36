/* Lists the pairs within a radius. Threads append them to the outputs, which are then sorted. */
#ifndef MS_DISTANCE_SINKS_WITHIN_H
#define MS_DISTANCE_SINKS_WITHIN_H

#include "distance/plan.h"

typedef struct ms_pair_list {
    ms_vector i; /* int64, as is j */
    ms_vector j;
    ms_vector distances;
    int64_t capacity;
} ms_pair_list;

/* Runs the engine, and returns the number of pairs. The list holds them only if they fit. */
int64_t ms_find_within(const ms_distance_plan *plan, const ms_pairs *pairs, double radius,
                       ms_pair_list list, char *workspace, ms_team *team);

#endif
