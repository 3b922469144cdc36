/* The median of all distances: the distance engine feeds the selection engine. */
#ifndef MS_OPS_PDIST_MEDIAN_H
#define MS_OPS_PDIST_MEDIAN_H

#include "ops/distance_sample.h"
#include "select/engine.h"

/* What tests may force. */
typedef struct ms_fusion_tuning {
    ms_isa isa;
    ms_distance_regime regime;
    bool always;      /* fuse even a few distances, unless the regime is for few rows */
    int64_t capacity; /* if not 0, the room for kept distances */
    float skew;       /* how far from the middle the sample aims */
} ms_fusion_tuning;

typedef struct ms_fusion_plan {
    midspan_plan base;
    ms_distance_plan pdist;
    ms_select_plan select; /* scheduled only if the distances are stored */
    ms_extent x_extent;
    ms_extent out_extent;
    bool fused;
    int64_t pdist_workspace; /* offsets into the workspace */
    int64_t stored;
    ms_search_plan search;
    ms_sample_plan sample;
} ms_fusion_plan;

/* Checks the arguments and plans. */
midspan_status ms_fusion_plan_init(ms_fusion_plan *plan, const midspan_tensor *x, double p,
                                   const midspan_tensor *out,
                                   const midspan_pdist_median_options *options,
                                   const ms_fusion_tuning *tuning);

/* Returns the number of passes over the distances. */
int ms_run_fusion(const ms_fusion_plan *plan, const void *x, char *out, char *workspace,
                  ms_team *team);

#endif
