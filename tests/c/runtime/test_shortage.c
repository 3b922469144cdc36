/* Each allocation, file open and thread start fails in turn, for every operator and regime. */
#include <stdlib.h>

#include "child.h"
#include "jobs.h"
#include "support/shortage.h"
#include "unit.h"

typedef struct call {
    int job;
    int threads;
    bool planned;
} call;

/* A refusal is right if memory was denied, nothing was written and a second try succeeds. */
static bool survives(const void *argument, shortage terms, shortage_record *record) {
    const call *c = argument;
    job j;
    open_job(&j, c->job, c->threads);
    shortage_begin(terms);
    const midspan_status status =
        c->planned ? request_plan_and_run(&j.request, GUARD_AFTER) : request_call(&j.request);
    *record = shortage_end();
    bool right = status == MIDSPAN_OK;
    if (record->denied_blocks > 0)
        right = status == MIDSPAN_ERROR_MEMORY && strstr(midspan_last_error(), "out of memory") &&
                is_unwritten(&j) && request_call(&j.request) == MIDSPAN_OK;
    right = right && take_result(&j);
    close_job(&j);
    return right;
}

TEST(every_job_survives_each_denial) {
    for (int number = 0; number < JOB_COUNT; number++)
        for (int planned = 0; planned < 2; planned++) {
            shortage_record total;
            if (!survives_each_denial(survives, &(call){number, 3, planned}, &total))
                fail_msg("job %d, planned %d", number, planned);
            assert_true(total.denied_threads > 0 && (total.denied_blocks > 0 || !planned));
        }
}

/* The count is found once for each process, so this one must never ask for it. */
TEST(the_default_thread_count_survives_each_denial) {
    assert_int_equal(unsetenv("MIDSPAN_NUM_THREADS"), 0);
    assert_int_equal(unsetenv("OMP_NUM_THREADS"), 0);
    shortage_record total;
    assert_true(survives_each_denial(survives, &(call){.threads = 0}, &total));
    assert_true(total.denied_files > 0);
}

static bool only_planning_asks_for_anything(const void *number) {
    job j;
    open_job(&j, *(const int *)number, 3);
    midspan_plan *plan = (midspan_plan *)&j;
    shortage_begin((shortage){0, true});
    const bool refused = request_plan(&j.request, &plan) == MIDSPAN_ERROR_MEMORY && !plan;
    (void)shortage_end();
    if (!refused || request_plan(&j.request, &plan) != MIDSPAN_OK)
        return false;
    const guarded space = guarded_alloc(midspan_plan_workspace_size(plan), GUARD_BEFORE);
    shortage_begin((shortage){0, true});
    const midspan_status status = request_run(&j.request, plan, space.data, space.size);
    return denials(shortage_end()) == 0 && status == MIDSPAN_OK && take_result(&j);
}

TEST(a_failed_plan_is_null_and_a_run_allocates_nothing) {
    for (int number = 0; number < JOB_COUNT; number++)
        if (!holds_in_child(only_planning_asks_for_anything, &number))
            fail_msg("job %d", number);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_survives_each_denial),
        cmocka_unit_test(the_default_thread_count_survives_each_denial),
        cmocka_unit_test(a_failed_plan_is_null_and_a_run_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, prepare_jobs, NULL);
}
