/* The commands that compute. */
#ifndef MIDSPAN_CLI_JOBS_H
#define MIDSPAN_CLI_JOBS_H

#include "arguments.h"
#include "input/input.h"
#include "output/writer.h"

typedef struct job {
    const arguments *arguments;
    input input, second;
    writer result, indices;
} job;

bool run_pdist(job *j);
bool run_cdist(job *j);
bool run_nearest(job *j);
bool run_within(job *j);
bool run_median(job *j);
bool run_quantile(job *j);
bool run_mad(job *j);
bool run_filter(job *j);
bool run_rolling(job *j);
bool run_pdist_median(job *j);

/* The part of the progress bar that a call of the library covers. */
typedef struct share {
    double from, to;
} share;

midspan_execution job_execution(share *covered);

/* Reports the library's message if the call failed. */
bool job_check(const job *j, midspan_status status);

/* For a command that takes --skip-nan: names it if the result has a NaN. */
void job_hint_at_nan(const job *j, const array *result);

#endif
