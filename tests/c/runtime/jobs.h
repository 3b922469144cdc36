/* Every operator in each of its regimes, on shapes that split the work each way. */
#ifndef TESTS_RUNTIME_JOBS_H
#define TESTS_RUNTIME_JOBS_H

#include "support/request.h"

enum { JOB_COUNT = 28 };

/* A request with outputs of its own. It points into itself, so it must not be copied. */
typedef struct job {
    int number;
    request request;
    midspan_tensor tensors[ROLES];
    int64_t pairs, slices, found;
    int64_t shape[2]; /* of a matrix of results, or of lists */
    char *result;     /* the values, then any indices */
    size_t result_bytes;
} job;

/* A cmocka group's setup. It finds the answers on one thread, so it leaves the pool unstarted. */
int prepare_jobs(void **state);

void open_job(job *j, int number, int threads);
void close_job(job *j);

/* Whether the job still gets its regime, and more than one thread. */
bool is_planned_as_meant(int number, const midspan_plan *plan);

bool is_unwritten(const job *j);

/* Whether the outputs have the bits of one thread's. Clears them for the next run. */
bool take_result(job *j);

#endif
