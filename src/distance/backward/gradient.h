/* The gradient of a triangle's distances, which goes through the pairs a band of rows at a time. */
#ifndef MS_DISTANCE_BACKWARD_GRADIENT_H
#define MS_DISTANCE_BACKWARD_GRADIENT_H

#include "distance/backward/kernels.h"
#include "distance/engine.h"

typedef struct ms_gradient_job {
    ms_points x;
    ms_points grad;      /* a single row */
    ms_points distances; /* likewise, if the caller has them; else zeroed */
    ms_points out;
} ms_gradient_job;

typedef struct ms_gradient_plan {
    ms_gradient_job job; /* the addresses come with each run */
    ms_metric metric;
    ms_distance_plan forward;
    const ms_gradient_kernels *kernels;
    int threads;
    bool finds_distances;
    int64_t band_entries;
    double term_ns;
    int64_t workspace_bytes; /* the forward's part comes first */
    int64_t distances;
    int64_t sums; /* only if out is not in the working precision */
    int64_t scratch;
    int64_t scratch_bytes; /* for each thread */
} ms_gradient_plan;

/* Given the job, the metric and the most threads, sets the rest. Only tests size the bands. */
void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries);

void ms_run_gradient(const ms_gradient_plan *plan, const ms_gradient_job *job, char *workspace,
                     ms_team *team);

#endif
