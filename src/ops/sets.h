/* The plans of cdist, nearest and within. Tests make them with a tuning of their choice. */
#ifndef MS_OPS_SETS_H
#define MS_OPS_SETS_H

#include "distance/sinks/within.h"
#include "ops/rows.h"

typedef struct ms_cdist_plan {
    ms_sets_plan sets;
    ms_points out;
    ms_extent out_extent;
    ms_batch batch;
} ms_cdist_plan;

midspan_status ms_plan_cdist(ms_cdist_plan *plan, const midspan_tensor *a, const midspan_tensor *b,
                             double p, const midspan_tensor *out,
                             const midspan_cdist_options *options, ms_distance_tuning tuning);

typedef struct ms_nearest_plan {
    ms_sets_plan sets;
    ms_points distances;
    ms_points indices;
    ms_extent distances_extent;
    ms_extent indices_extent;
    int64_t heaps; /* an offset into the workspace */
} ms_nearest_plan;

midspan_status ms_plan_nearest(ms_nearest_plan *plan, const midspan_tensor *a,
                               const midspan_tensor *b, int64_t k, double p,
                               const midspan_tensor *distances, const midspan_tensor *indices,
                               const midspan_cdist_options *options, ms_distance_tuning tuning);

typedef struct ms_within_plan {
    ms_sets_plan sets;
    double radius;
    ms_pair_list list;
    ms_extent extents[3];
} ms_within_plan;

midspan_status ms_plan_within(ms_within_plan *plan, const midspan_tensor *a,
                              const midspan_tensor *b, double radius, double p,
                              const midspan_tensor *i, const midspan_tensor *j,
                              const midspan_tensor *distances, const midspan_cdist_options *options,
                              ms_distance_tuning tuning);

#endif
