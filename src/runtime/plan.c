#include "runtime/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/status.h"
#include "runtime/cores.h"
#include "runtime/cpu.h"

enum {
    STACK_WORKSPACE = 16 << 10,
    /* glibc keeps a smaller block for the next call, and gives a larger one back to the system. */
    RETURNED_WORKSPACE = 32 << 20,
    RETURNED_AT_ONCE = 2 * MS_HUGE_PAGE,
    MANY_THREADS = 8,
};

midspan_status ms_plan_init(midspan_plan *plan, const ms_operator *op,
                            const midspan_execution *execution) {
    MS_TRY(ms_check_reserved("options.execution", execution->reserved, sizeof execution->reserved));
    if (execution->threads < 0)
        return MS_FAIL(MIDSPAN_ERROR_VALUE,
                       "threads is %d; it must be positive, or 0 for the default",
                       execution->threads);
    const int threads = execution->threads ? execution->threads : midspan_default_threads();
    *plan = (midspan_plan){.op = op,
                           .threads = (int)ms_min(threads, MS_MAX_THREADS),
                           .progress = execution->progress,
                           .progress_context = execution->progress_context};
    return MIDSPAN_OK;
}

static midspan_status check_workspace_fits(const midspan_plan *plan) {
    if (plan->scratch_bytes > PTRDIFF_MAX - 2 * MS_HUGE_PAGE)
        return MS_FAIL(MIDSPAN_ERROR_MEMORY,
                       "out of memory: %s of this x needs more workspace than can be addressed",
                       plan->op->name);
    return MIDSPAN_OK;
}

midspan_status ms_plan_begin(midspan_plan **result) {
    if (!result)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "plan is null; it must point to a place for the plan");
    *result = NULL;
    return MIDSPAN_OK;
}

midspan_status ms_plan_publish(midspan_plan **result, const midspan_plan *plan) {
    MS_TRY(check_workspace_fits(plan));
    *result = malloc(plan->op->plan_bytes);
    if (!*result)
        return MS_FAIL(MIDSPAN_ERROR_MEMORY, "out of memory for a plan of %zu bytes",
                       plan->op->plan_bytes);
    memcpy(*result, plan, plan->op->plan_bytes);
    ms_pool_prepare(plan->threads);
    return MIDSPAN_OK;
}

midspan_status ms_plan_adopt(midspan_plan **result, midspan_plan *plan) {
    const midspan_status status = check_workspace_fits(plan);
    if (status != MIDSPAN_OK) {
        free(plan);
        return status;
    }
    *result = plan;
    ms_pool_prepare(plan->threads);
    return MIDSPAN_OK;
}

midspan_status ms_plan_expect(const midspan_plan *plan, const ms_operator *op) {
    if (!plan)
        return MS_FAIL(MIDSPAN_ERROR_NULL, "plan is null; it must be a plan for %s", op->name);
    if (plan->op != op)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "plan is for %s; it must be a plan for %s",
                       plan->op->name, op->name);
    return MIDSPAN_OK;
}

static char *align_up(void *address, uintptr_t alignment) {
    return (char *)address + (-(uintptr_t)address & (alignment - 1));
}

static midspan_status run_checked(const midspan_plan *plan, const ms_call *call, char *workspace) {
    ms_team team = {.threads = plan->threads,
                    .progress = plan->progress,
                    .progress_context = plan->progress_context,
                    .stage_end = 1};
    MS_GUARD_FLOAT_MODE;
    plan->op->run(plan, call, workspace, &team);
    if (team.cancelled)
        return MS_FAIL(MIDSPAN_CANCELLED, "%s was cancelled by its progress callback",
                       plan->op->name);
    return MIDSPAN_OK;
}

midspan_status ms_plan_run(const midspan_plan *plan, ms_call *call, void *workspace, size_t size) {
    const size_t needed = midspan_plan_workspace_size(plan);
    call->buffers[call->count] = (ms_buffer){"workspace", workspace, {0, (int64_t)needed}, true};
    if (workspace && size < needed)
        return MS_FAIL(MIDSPAN_ERROR_VALUE, "workspace_size is %zu; this plan needs %zu bytes",
                       size, needed);
    MS_TRY(ms_check_buffers(call->buffers, call->count + 1));
    _Alignas(MS_CACHE_LINE) char nothing[1];
    return run_checked(plan, call, needed ? align_up(workspace, MS_CACHE_LINE) : nothing);
}

static MS_NOINLINE midspan_status run_on_stack(const midspan_plan *plan, const ms_call *call) {
    _Alignas(MS_CACHE_LINE) char workspace[STACK_WORKSPACE];
    return run_checked(plan, call, workspace);
}

static void return_task(void *workspace, int64_t task, int worker) {
    (void)worker;
    (void)madvise((char *)workspace + task * RETURNED_AT_ONCE, RETURNED_AT_ONCE, MADV_DONTNEED);
}

/* free() would take 10 microseconds for each huge page, while all the other threads stand idle. */
static void return_pages(const midspan_plan *plan, char *workspace) {
    if (plan->threads >= MANY_THREADS && plan->scratch_bytes >= RETURNED_WORKSPACE)
        ms_parallel(&(ms_team){.threads = plan->threads}, plan->scratch_bytes / RETURNED_AT_ONCE,
                    return_task, workspace);
}

midspan_status ms_plan_run_once(const midspan_plan *plan, const ms_call *call) {
    MS_TRY(ms_check_buffers(call->buffers, call->count));
    if (plan->scratch_bytes <= STACK_WORKSPACE)
        return run_on_stack(plan, call);
    MS_TRY(check_workspace_fits(plan));
    /* Touching fresh small pages can cost more than the arithmetic, so ask for huge ones. */
    const bool huge = plan->scratch_bytes >= MS_HUGE_PAGE;
    const int64_t alignment = huge ? MS_HUGE_PAGE : MS_CACHE_LINE;
    void *block = malloc((size_t)(plan->scratch_bytes + alignment));
    if (!block)
        return MS_FAIL(MIDSPAN_ERROR_MEMORY, "out of memory for a workspace of %" PRId64 " bytes",
                       plan->scratch_bytes);
    char *workspace = align_up(block, (uintptr_t)alignment);
#ifdef MADV_HUGEPAGE
    if (huge)
        (void)madvise(workspace, (size_t)plan->scratch_bytes, MADV_HUGEPAGE);
#endif
    const midspan_status status = run_checked(plan, call, workspace);
    return_pages(plan, workspace);
    free(block);
    return status;
}

size_t midspan_plan_workspace_size(const midspan_plan *plan) {
    return plan && plan->scratch_bytes ? (size_t)plan->scratch_bytes + MS_CACHE_LINE - 1 : 0;
}

void midspan_plan_destroy(midspan_plan *plan) {
    free(plan);
}
