/* The gradient of the distances of a triangle or a rectangle of pairs.
 *
 * It takes a slab of a's rows at a time, and gives each task a span of their partners. A task has
 * its partners' sums to itself, and its shares of the slab's own sums are added up afterwards.
 * Slabs and spans follow from the shape alone, and so does the order of every sum. */
#ifndef MS_DISTANCE_BACKWARD_GRADIENT_H
#define MS_DISTANCE_BACKWARD_GRADIENT_H

#include "distance/backward/kernels.h"
#include "distance/engine.h"

/* What is not given or not wanted is zeroed. */
typedef struct ms_gradient_job {
    ms_pairs pairs;
    ms_points grad;      /* a row for each of a's; for a triangle, a single row */
    ms_points distances; /* likewise */
    ms_points out[2];    /* for a and for b; a triangle has only the first */
} ms_gradient_job;

typedef struct ms_gradient_plan {
    ms_gradient_job job; /* the addresses come with each run */
    ms_metric metric;
    ms_distance_plan forward;
    const ms_gradient_kernels *kernels;
    int threads;
    bool finds_distances;
    int64_t band_entries; /* the distances that are found at a time */
    int64_t span;         /* partners */
    double term_ns;
    double work_ns;          /* roughly, on one thread */
    int64_t workspace_bytes; /* the forward's part comes first */
    int64_t distances;
    int64_t sums[2]; /* only for an output that is not in the working precision */
    int64_t shares;  /* a slab's sums for each span but the first */
    int64_t scratch;
    int64_t scratch_bytes; /* for each thread */
} ms_gradient_plan;

/* Given the job, the metric and the most threads, sets the rest. Only tests size the bands, and
 * they then get the shortest spans too. */
void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries);

void ms_run_gradient(const ms_gradient_plan *plan, const ms_gradient_job *job, char *workspace,
                     ms_team *team);

#endif
