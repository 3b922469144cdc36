/* The distance engine: it takes two sets of rows, a metric and a sink. */
#ifndef MS_DISTANCE_ENGINE_H
#define MS_DISTANCE_ENGINE_H

#include "distance/plan.h"
#include "runtime/cpu.h"

const ms_distance_kernels *ms_distance_kernels_for(ms_isa isa, bool wide);

/* What tests may force. */
typedef struct ms_distance_tuning {
    ms_isa isa;
    ms_distance_regime regime;
} ms_distance_tuning;

MS_INLINE ms_distance_tuning ms_usual_distances(void) {
    return (ms_distance_tuning){ms_isa_default(), MS_DISTANCE_AUTO};
}

/* All pairs of two sets, whichever way round is the faster. Their number must fit in 63 bits. */
ms_pairs ms_rectangle(ms_points a, ms_points b);

/* Given the plan's pairs and metric, sets the rest. Only tests choose a regime. */
void ms_plan_distances(ms_distance_plan *plan, int threads, ms_isa isa, ms_distance_regime regime);

/* `pairs` are the plan's with their addresses, and with all or any part of its entries. */
void ms_run_distances(const ms_distance_plan *plan, const ms_pairs *pairs, const ms_sink *sink,
                      char *workspace, ms_team *team);

/* Writes those entries of the plan's triangle, for rows at `x`, to a vector. */
void ms_run_condensed(const ms_distance_plan *plan, const void *x, midspan_range entries,
                      ms_vector out, char *workspace, ms_team *team);

#endif
