/* What every operator's plan shares: threads, the workspace, and the steps around a run. */
#ifndef MS_RUNTIME_PLAN_H
#define MS_RUNTIME_PLAN_H

#include "base/view.h"
#include "runtime/pool.h"

enum { MS_HUGE_PAGE = 2 << 20 };

/* The arguments of a run, then room for the workspace. */
enum { MS_MAX_BUFFERS = 8 };

typedef struct ms_call {
    ms_buffer buffers[MS_MAX_BUFFERS];
    int count;
} ms_call;

/* An empty argument may have no address. */
MS_INLINE char *ms_buffer_at(const ms_call *call, int number, int64_t offset) {
    char *data = (char *)call->buffers[number].data;
    return data ? data + offset : NULL;
}

typedef struct ms_operator {
    const char *name;
    size_t plan_bytes;
    /* Cannot fail. The workspace starts on a cache line. */
    void (*run)(const midspan_plan *plan, const ms_call *call, char *workspace, ms_team *team);
} ms_operator;

/* The first member of an operator's plan. A plan holds no pointer into itself or the heap, so the
 * one-call functions keep theirs on the stack. */
struct midspan_plan {
    const ms_operator *op;
    int threads; /* planning lowers this to what the job can use */
    midspan_progress_fn progress;
    void *progress_context;
    int64_t scratch_bytes;
};

midspan_status ms_plan_init(midspan_plan *plan, const ms_operator *op,
                            const midspan_execution *execution);

/* Sets aside part of a workspace, on a cache line, and returns its offset. */
MS_INLINE int64_t ms_reserve(int64_t *total, int64_t bytes) {
    const int64_t offset = *total;
    *total = ms_saturating_add(offset, ms_saturating_add(bytes, -bytes & (MS_CACHE_LINE - 1)));
    return offset;
}

MS_INLINE int64_t ms_plan_reserve(midspan_plan *plan, int64_t bytes) {
    return ms_reserve(&plan->scratch_bytes, bytes);
}

/* The first and last steps of a public planning function: clear *result, then copy to the heap. */
midspan_status ms_plan_begin(midspan_plan **result);
midspan_status ms_plan_publish(midspan_plan **result, const midspan_plan *plan);

/* For a plan of varying size, which is made on the heap. Frees it on failure. */
midspan_status ms_plan_adopt(midspan_plan **result, midspan_plan *plan);

/* Refuses a null plan and another operator's. */
midspan_status ms_plan_expect(const midspan_plan *plan, const ms_operator *op);

/* Both check the addresses and run: in the caller's workspace, or in one of their own. */
midspan_status ms_plan_run(const midspan_plan *plan, ms_call *call, void *workspace, size_t size);
midspan_status ms_plan_run_once(const midspan_plan *plan, const ms_call *call);

#endif
