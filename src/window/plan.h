/* A sliding median's plan and job, and what its methods share. */
#ifndef MS_WINDOW_PLAN_H
#define MS_WINDOW_PLAN_H

#include "base/element.h"
#include "runtime/plan.h"
#include "select/source.h"
#include "window/box.h"
#include "window/kernels.h"

typedef enum ms_window_regime {
    MS_WINDOW_AUTO,
    MS_WINDOW_SQUARES,    /* small squares: a compiled network, with neighbours in the lanes */
    MS_WINDOW_NETWORKS,   /* a network built for the box, with a block in each lane */
    MS_WINDOW_HISTOGRAMS, /* large boxes: a histogram for each column */
    MS_WINDOW_RANKS,      /* long windows: a block is sorted, and a set of ranks slides over it */
    MS_WINDOW_CORES,      /* the same for a box too large to hold, cut down to its middle values */
    MS_WINDOW_REGIME_COUNT
} ms_window_regime;

/* What a window gives. */
typedef struct ms_window_rule {
    midspan_border border;
    int64_t fill;      /* the key outside a constant border */
    int64_t min_count; /* 0 for a filter; else NaNs and the outside are gaps, and middles meet */
} ms_window_rule;

typedef struct ms_network_plan {
    int64_t tile_side; /* the most outputs that one run of the network has along an axis */
    int64_t most_words;
    int64_t most_slots;
    bool across; /* the lanes are neighbours along the innermost axis, not blocks */
} ms_network_plan;

typedef struct ms_histogram_plan {
    int axes;
    int moving[MS_MOST_MOVING_AXES]; /* the only axes that a block has several outputs along */
    int coordinate_size;
    int64_t bucket_keys;
    int64_t digits, columns, findings; /* offsets in the scratch */
} ms_histogram_plan;

typedef struct ms_window_plan {
    ms_isa isa;
    ms_key_type type;
    const ms_window_kernels *kernels;
    const ms_window_kernels *out_kernels;
    int out_size;
    ms_window_rule rule;
    bool has_gaps; /* gaps are counted; without this, a NaN in a window gives NaN */
    int planes;    /* how many neighbouring ranks each window needs, the middle ones */

    ms_window_regime regime;
    double nanoseconds; /* what the cost model expects */
    int threads;
    int64_t batch;       /* the blocks in a task */
    int64_t block_bytes; /* from one block's keys, or results, to the next's */
    int64_t dropped;     /* how much longer the box's first axis really is; see core.h */
    ms_network_plan network;
    ms_histogram_plan histograms;

    /* The workspace: a part that all share, then one for each thread, with these offsets. */
    int64_t shared, shared_bytes, worker_bytes;
    int64_t results, gaps, means, scratch;
    ms_box box;
} ms_window_plan;

typedef struct ms_window_job {
    const ms_window_plan *plan;
    const char *x;
    char *out;
    char *workspace;
    ms_team *team;
    ms_program program; /* the networks regime fills these in */
    int64_t tile_side;
} ms_window_job;

/* What a block's keys turned out to hold. */
typedef struct ms_contents {
    bool has_nan;
    midspan_range inside; /* the positions along the longest axis that lie in x */
    int64_t min_count;    /* the rule's, less the values that were dropped */
} ms_contents;

/* A thread's blocks. Results go by plane, then by block. */
typedef struct ms_window_batch {
    const ms_window_job *job;
    char *keys;
    char *results;
    char *scratch;
    ms_cancel cancel;
    ms_key_pair middles; /* all medians lie from the one to the other */
} ms_window_batch;

/* The bounds on a plan. Tests lower them to reach the edges of blocks with small arrays. */
typedef struct ms_window_limits {
    int64_t workspace;
    int64_t block_keys;
    int64_t tile_side;
} ms_window_limits;

typedef struct ms_window_method {
    /* Cuts the blocks for the plan's threads and calls ms_lay_out(). Gives the time in nanoseconds,
     * or infinity if the method does not apply. */
    double (*plan)(ms_window_plan *plan, const ms_window_limits *limits);
    void (*prepare)(ms_window_job *job); /* may be null */
    void (*find)(const ms_window_batch *batch);
} ms_window_method;

extern const ms_window_method ms_window_squares, ms_window_networks, ms_window_histograms,
    ms_window_ranks, ms_window_cores;

const ms_window_kernels *ms_window_kernels_for(const ms_window_plan *plan, int lane_size);

/* Places a thread's buffers, lowers the threads to the tasks, and gives the time of a job whose
 * tasks spend this long on medians. Infinity if the workspace is too large. */
double ms_lay_out(ms_window_plan *plan, const ms_window_limits *limits, int64_t scratch_bytes,
                  double task_nanoseconds);

/* The most keys that each thread has room for, beside a scratch that grows with them. */
int64_t ms_most_keys(const ms_window_plan *plan, const ms_window_limits *limits,
                     int64_t scratch_per_key, int64_t scratch);

/* Plans for blocks of at most `keys`, as a method's plan() does. */
typedef double ms_block_planner(ms_window_plan *plan, const ms_window_limits *limits, int64_t keys);

/* Tries blocks from `keys` down, and fewer threads where those have room for larger blocks. */
double ms_plan_quickest(ms_window_plan *plan, const ms_window_limits *limits, int64_t keys,
                        int64_t scratch_per_key, ms_block_planner *planner);

/* Most instruction sets have no minimum of 64-bit lanes, and take a compare and two blends. */
MS_INLINE double ms_exchange_cost(const ms_window_plan *plan) {
    return plan->type.size == sizeof(int64_t) ? 1.3 : 1;
}

MS_INLINE bool ms_fills_with_nan(const ms_window_plan *plan) {
    return plan->type.format.infinity && plan->rule.fill > plan->type.format.infinity;
}

MS_INLINE int64_t ms_first_rank(const ms_window_plan *plan) {
    return plan->box.values / 2 - (plan->planes > 1);
}

MS_INLINE int64_t ms_plane_bytes(const ms_window_plan *plan) {
    return plan->batch * plan->block_bytes;
}

#endif
