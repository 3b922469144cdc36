/* A selection's plan and job, and what the regimes share in cutting it into tasks. */
#ifndef MS_SELECT_PLAN_H
#define MS_SELECT_PLAN_H

#include "runtime/paging.h"
#include "select/search.h"

typedef enum ms_select_regime {
    MS_SELECT_AUTO,
    MS_SELECT_LANES,  /* short slices: one in each lane of a sorting network */
    MS_SELECT_ROWS,   /* a slice at a time, in cache */
    MS_SELECT_STREAM, /* long slices: one shared pass keeps a bracket around each answer */
    MS_SELECT_REGIME_COUNT
} ms_select_regime;

/* The promised limits on the workspace, less room for its small parts. */
enum {
    MS_FREE_WORKSPACE = 15 << 20,
    MS_WORKSPACE_PER_THREAD = 2 << 20,
    MS_INPUT_PER_WORKSPACE = 9
};

/* How the stream regime's passes are cut up. */
typedef struct ms_stream_cut {
    int64_t group; /* the slices loaded at once */
    int64_t block; /* the positions loaded at once */
    int64_t pitch;
    int64_t chunk; /* the positions in a task */
} ms_stream_cut;

/* For many ranks, bins are tried first. They lie over the search's part of the workspace. */
typedef struct ms_bin_plan {
    int64_t count;                                      /* 0 if they are not */
    int64_t parts;                                      /* of a slice, each with its own counts */
    int64_t room;                                       /* the bytes for keys */
    int64_t counts, flags, wanted, sample, trays, keys; /* offsets in the workspace */
} ms_bin_plan;

typedef struct ms_stream_plan {
    ms_search_plan search;
    ms_bin_plan bins;
    int64_t stratum; /* one element in this many is sampled */
    int64_t band;    /* the most elements from the first rank of a band to its last */
    ms_stream_cut cut;
    ms_stream_cut strands; /* all 0, unless indices go against the order of memory */
    int64_t positions;     /* offsets in the workspace */
    int64_t matches;
    int64_t views;
    int64_t columns; /* in a worker's scratch; 0 unless the slices are screened side by side */
} ms_stream_plan;

typedef struct ms_select_plan {
    ms_question question;
    ms_select_regime regime;
    int threads;
    bool unlucky;
    bool prefetch; /* in the lanes regime */
    ms_tiling tiles;
    int64_t tiles_per_task;
    int64_t group;   /* the slices loaded at once, because they share cache lines */
    int64_t pitch;   /* the keys from one row of scratch to the next */
    int64_t scratch; /* the offset in the workspace of the first worker's part */
    int64_t worker_bytes;
    ms_stream_plan stream;
    ms_source source;
} ms_select_plan;

/* A share of the way through a slice, for a rule to turn into a rank, and its place in the results.
 */
typedef struct ms_target {
    double q;
    int64_t slot;
} ms_target;

typedef struct ms_select_job {
    const ms_select_plan *plan;
    const void *context; /* of the question's rule */
    ms_inputs inputs;
    char *values;
    char *indices;
    char *workspace;
    ms_team *team;
    char *counts;
    const ms_target *targets; /* one for each rank; null if the results go in their order */
    ms_paging paging;         /* the engine fills this in */
} ms_select_job;

typedef struct ms_select_method {
    bool (*can_run)(const ms_select_plan *plan); /* null if it always can */
    bool (*suits)(const ms_select_plan *plan);   /* null for the last resort */
    void (*plan)(ms_select_plan *plan, midspan_plan *owner);
    void (*run)(ms_select_job *job);
} ms_select_method;

extern const ms_select_method ms_select_lanes, ms_select_rows, ms_select_stream;

/* The rows regime for one short slice, with no division: those took a tenth of such a call. */
void ms_plan_lone_row(ms_select_plan *plan, midspan_plan *owner);

MS_INLINE int64_t ms_select_elements(const ms_select_plan *plan) {
    return plan->source.layout.slices * plan->question.length;
}

/* How many of `total` elements make one task. */
int64_t ms_task_elements(const ms_select_plan *plan, int64_t total);

/* The pitch for rows of this many keys. */
int64_t ms_row_pitch(const ms_select_plan *plan, int64_t keys);

void ms_cut_tiles(ms_select_plan *plan, int64_t width);

/* Deals whole tiles into tasks, and lowers the threads to their number. */
void ms_share_tiles(ms_select_plan *plan);

void ms_reserve_for_workers(ms_select_plan *plan, midspan_plan *owner, int64_t bytes);

MS_INLINE char *ms_worker_scratch(const ms_select_job *run, int worker) {
    return run->workspace + run->plan->scratch + worker * run->plan->worker_bytes;
}

/* The tiles of a task. Also reads ahead for later tasks. */
midspan_range ms_begin_tiles(const ms_select_job *job, int64_t task, int worker);

#endif
