/* The distance engine's plan, a pure function of the shapes, the types, the metric and the machine;
 * and its two regimes. */
#ifndef MS_DISTANCE_PLAN_H
#define MS_DISTANCE_PLAN_H

#include "distance/sink.h"
#include "runtime/plan.h"

typedef enum ms_distance_regime {
    MS_DISTANCE_AUTO,
    MS_DISTANCE_PANELS,
    MS_DISTANCE_NARROW,      /* for tests: the last panel is never padded, and segments are short */
    MS_DISTANCE_GRAM,        /* panels, in the Gram form if there is one and a sample allows it */
    MS_DISTANCE_GRAM_ALWAYS, /* for tests: whatever the sample says */
    MS_DISTANCE_FEW_ROWS,
    MS_DISTANCE_REGIMES
} ms_distance_regime;

enum {
    MS_SHORT_COLUMNS = 32, /* rows up to this long are bound by their output */
    /* Against so few rows, the second set is packed as it is met and never as a whole. Packing a
     * row costs about as much as a dozen of its pairs, and each band does it again. */
    MS_MOST_STREAMING_ROWS = 384,
};

/* One set of rows in panels. Here and below, a part's name stands for its offset in a workspace. */
typedef struct ms_packing {
    int64_t panels;
    int64_t pitch_bytes;
    int64_t last_step;  /* of the last panel */
    int64_t norm_bytes; /* for each panel */
    int64_t form_bytes;
    int64_t piece_columns; /* a few long panels are packed in pieces, each with norms of its own */
    int64_t values;
    int64_t norms;
    int64_t forms;
} ms_packing;

/* A task takes a span of a band's j panels, and goes through it a block at a time. */
typedef struct ms_panel_plan {
    ms_packing a;
    ms_packing b;
    bool streams;  /* b is packed in a thread's scratch, a block at a time */
    bool unpacked; /* and a panel only if its rows do not serve as they lie */
    int64_t j_panels;
    int64_t band_panels;
    int64_t block_panels;
    int64_t span_panels;
    /* If there would be too few tasks, the columns before the last chunk are cut in segments, whose
     * totals are stored. Segments order the sum, so they follow from the shape alone. */
    int64_t segments;
    int64_t segment_totals; /* for each segment and each square */
    int64_t slices;         /* of a band of one panel, if there are still too few */
    int64_t centre;
    int64_t trials;
    int64_t partners; /* these five are in a thread's scratch, after its totals */
    int64_t handed;
    int64_t folded; /* 0 if the rows are too short to need it */
    int64_t centred;
    int64_t sample;
} ms_panel_plan;

/* A task takes a group of columns for a stripe of rows. Groups order the sum, so they follow from
 * the shape alone. */
typedef struct ms_few_rows_plan {
    int64_t chunk;
    int64_t pitch_bytes;
    int64_t group_columns;
    int64_t groups;
    int64_t group_bytes;
    int64_t stripe_rows;
    int64_t partials;
    int64_t partners;
    int64_t forms;
    int64_t wanted;
    int64_t totals;
    int64_t largest;
    int64_t results;
} ms_few_rows_plan;

typedef struct ms_distance_plan {
    ms_pairs pairs; /* the addresses come with each run */
    ms_metric metric;
    const ms_distance_kernels *kernels;
    ms_distance_regime regime;
    int threads;
    double work_ns; /* roughly, on one thread */
    int64_t workspace_bytes;
    int64_t scratch;
    int64_t scratch_bytes; /* for each thread */
    union {
        ms_panel_plan panel;
        ms_few_rows_plan few;
    };
} ms_distance_plan;

typedef struct ms_distance_run {
    const ms_distance_plan *plan;
    const ms_pairs *pairs;
    const ms_sink *sink;
    char *workspace;
    ms_team *team;
} ms_distance_run;

MS_INLINE ms_operands ms_operands_of(const ms_distance_run *run, int worker) {
    const ms_pairs *pairs = run->pairs;
    return (ms_operands){&pairs->a, pairs->upper ? &pairs->a : &pairs->b, &run->plan->metric,
                         ms_team_cancel(run->team, worker)};
}

MS_INLINE char *ms_scratch_of(const ms_distance_run *run, int worker) {
    return run->workspace + run->plan->scratch + worker * run->plan->scratch_bytes;
}

/* Rough time for one column of one pair, in nanoseconds. */
MS_INLINE double ms_term_ns(const ms_distance_plan *plan) {
    return plan->metric.vector_ns / plan->kernels->lanes;
}

void ms_plan_panels(ms_distance_plan *plan);
void ms_run_panels(const ms_distance_run *run);

void ms_plan_few_rows(ms_distance_plan *plan);
void ms_run_few_rows(const ms_distance_run *run);

#endif
