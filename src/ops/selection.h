/* What the order statistics share: one kind of plan, its checks and its run. */
#ifndef MS_OPS_SELECTION_H
#define MS_OPS_SELECTION_H

#include "select/engine.h"

typedef struct ms_selection_plan {
    midspan_plan base;
    ms_extent x, where, mask, values, indices, counts;
    int64_t k;
    /* Null, or runs the engine for an operation with more to do. The job's context is this plan. */
    void (*run)(ms_select_job *job);
    int64_t index_step; /* in indices, as the layout's rank_step is in values */
    ms_select_plan select;
} ms_selection_plan;

/* An operation's arguments, and what it makes of them. */
typedef struct ms_selection {
    const midspan_tensor *x, *values, *indices; /* `indices` may be null */
    const midspan_select_options *options;      /* likewise */
    const char *name;                           /* of the result, for messages */
    bool mean;                                  /* results may lie between elements */
    bool needs_elements;                        /* an empty x has no result, not even NaN */
    bool listed; /* the outputs have a first axis of `ranks`, and `values` may be float64 */
    int64_t ranks;
} ms_selection;

midspan_status ms_check_even(midspan_even even);

/* Describes the source, and asks for the median. */
midspan_status ms_check_selection(ms_selection_plan *plan, const ms_selection *call, ms_isa isa);

/* The last step of planning, once the question is complete. */
void ms_schedule_selection(ms_selection_plan *plan, ms_select_tuning tuning);

midspan_status ms_select_once(const ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options);

/* These check the arguments and plan. A quantile's plan is made on the heap. */
midspan_status ms_plan_median(ms_selection_plan *plan, const midspan_tensor *x,
                              const midspan_tensor *values, const midspan_tensor *indices,
                              const midspan_select_options *options, ms_select_tuning tuning);
midspan_status ms_plan_kthvalue(ms_selection_plan *plan, const midspan_tensor *x, int64_t k,
                                const midspan_tensor *values, const midspan_tensor *indices,
                                const midspan_select_options *options, ms_select_tuning tuning);
midspan_status ms_plan_mad(ms_selection_plan *plan, const midspan_tensor *x, double scale,
                           const midspan_tensor *values, const midspan_select_options *options,
                           ms_select_tuning tuning);
midspan_status ms_plan_quantile(ms_selection_plan **plan, const midspan_tensor *x, const double *q,
                                int64_t q_count, midspan_quantile_method method,
                                const midspan_tensor *values, const midspan_tensor *indices,
                                const midspan_select_options *options, ms_select_tuning tuning);

#endif
