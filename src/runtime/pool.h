/* The thread pool. OpenMP is no option: libgomp hangs in a child forked after its first use. */
#ifndef MS_RUNTIME_POOL_H
#define MS_RUNTIME_POOL_H

#include <stdatomic.h>

#include <midspan/midspan.h>

#include "base/cancel.h"

/* One call's share of the pool. Only the calling thread touches it. */
typedef struct ms_team {
    int threads;
    midspan_progress_fn progress;
    void *progress_context;
    double stage_start; /* the next ms_parallel() covers this part of the reported progress */
    double stage_end;
    double reported;
    int64_t last_report_ns;
    bool cancelled;
    ms_cancel outer; /* for a team of one inside another call's task: that task's */
} ms_team;

/* `worker` is below the team's thread count, and no two running tasks share one. A task should
 * take from 20 microseconds, to repay handing it out, to 100 milliseconds, or ask ms_cancelled().
 */
typedef void (*ms_task_fn)(void *context, int64_t task, int worker);

/* Runs tasks 0 to count - 1, started in that order, and waits for them. The caller works too, and
 * works alone if another call has the pool or no thread can be started. False once cancelled. */
bool ms_parallel(ms_team *team, int64_t count, ms_task_fn run, void *context);

/* Those of `threads` that a job this long can keep busy. Waking a worker costs the caller a few
 * microseconds; one that comes late costs no more. */
MS_INLINE int ms_useful_threads(int threads, double nanoseconds) {
    const double useful = nanoseconds / 12e3;
    return useful >= threads ? threads : useful < 1 ? 1 : (int)useful;
}

MS_INLINE void ms_team_stage(ms_team *team, double start, double end) {
    team->stage_start = start;
    team->stage_end = end;
}

/* What a worker's long loops ask. Outside a task, the calling thread is worker 0. */
ms_cancel ms_team_cancel(ms_team *team, int worker);

/* For the least value that any task finds. */
MS_INLINE void ms_lower_to(_Atomic int64_t *least, int64_t value) {
    int64_t seen = *least;
    while (value < seen && !atomic_compare_exchange_weak(least, &seen, value))
        continue;
}

/* Starts the workers for a team of this size ahead of need, as starting one allocates. */
void ms_pool_prepare(int threads);

#endif
