/* How the gradient of a triangle or a rectangle of pairs is cut into tasks.
 *
 * It takes a slab of a's rows at a time, and gives each task a span of their partners. A task has
 * its partners' sums to itself, and its shares of the slab's own sums are added up afterwards. If
 * that makes too few tasks, several slabs go side by side, each on a track with its own copy of the
 * partners' sums. All of these follow from the shape alone, and so does the order of every sum. */
#ifndef MS_DISTANCE_BACKWARD_PLAN_H
#define MS_DISTANCE_BACKWARD_PLAN_H

#include "distance/backward/kernels.h"
#include "distance/engine.h"

/* What is not given or not wanted is zeroed. */
typedef struct ms_gradient_job {
    ms_pairs pairs;
    ms_points grad;      /* a row for each of a's; for a triangle, a single row */
    ms_points distances; /* likewise */
    ms_points out[2];    /* for a and for b; a triangle has only the first */
} ms_gradient_job;

enum { MS_MOST_TRACKS = 12 };

typedef struct ms_gradient_plan {
    ms_gradient_job job; /* the addresses come with each run */
    ms_metric metric;
    ms_slope_powers powers; /* for a general p */
    ms_distance_plan forward;
    const ms_gradient_kernels *kernels;
    int threads;
    bool all_zero;
    bool finds_distances;
    bool converts[2];     /* an output is not in the working precision */
    int64_t band_entries; /* the distances that are found at a time */
    int64_t span;         /* partners */
    int64_t tracks;
    double term_ns;
    double work_ns;          /* roughly, on one thread */
    int64_t workspace_bytes; /* the forward's part comes first */
    int64_t distances;
    int64_t sums[2]; /* only for an output that is converted */
    int64_t shares;  /* on each track, a slab's sums for each span but the first */
    int64_t copies;  /* the partners' sums on each track but the first */
    int64_t share_bytes;
    int64_t track_share_bytes;
    int64_t copy_bytes;
    int64_t scratch;
    int64_t scratch_bytes; /* for each thread */
} ms_gradient_plan;

/* Given the job, the metric and the most threads, sets the rest. Only tests size the bands, and
 * they then get the shortest spans too. */
void ms_plan_gradient(ms_gradient_plan *plan, ms_isa isa, int64_t band_entries);

/* The larger set goes second, where threads share it out. */
ms_gradient_job ms_oriented(const ms_gradient_job *job);

/* For slabs of so many rows, whose spans are `blocks` in all. */
int64_t ms_gradient_task_columns(const ms_gradient_plan *plan, int64_t rows, int64_t blocks);

#endif
