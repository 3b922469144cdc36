/* Plans and workspaces, through the public functions. */
#include <math.h>
#include <stdlib.h>

#include "support/guarded.h"
#include "support/random.h"
#include "unit.h"

enum { ROWS = 120, COLUMNS = 3001, PAIRS = ROWS * (ROWS - 1) / 2 };

static float input[ROWS * COLUMNS];
static float expected[PAIRS];
static float actual[PAIRS];
static const float untouched[PAIRS];

/* Both operators behind one face: pdist, or the median of each row. */
typedef struct call {
    bool pdist;
    int64_t shape[2];
    int64_t length;
    int axis;
    midspan_execution execution;
    double p;
} call;

static call new_call(bool pdist) {
    memset(actual, 0, sizeof actual);
    return (call){pdist, {ROWS, COLUMNS}, pdist ? PAIRS : ROWS, 1, {.threads = 3}, 2};
}

/* Plans if `result` is null, and otherwise makes the one call. */
static midspan_status submit(const call *job, midspan_plan **plan, void *result) {
    const midspan_tensor x = {result ? input : NULL, MIDSPAN_FLOAT32, 2, job->shape, NULL, 0};
    const midspan_tensor out = {result, MIDSPAN_FLOAT32, 1, &job->length, NULL, 0};
    const midspan_pdist_options distance = {.execution = job->execution};
    const midspan_select_options select = {&job->axis, 1, .execution = job->execution};
    if (job->pdist)
        return result ? midspan_pdist(&x, job->p, &out, &distance)
                      : midspan_plan_pdist(plan, &x, job->p, &out, &distance);
    return result ? midspan_median(&x, &out, NULL, &select)
                  : midspan_plan_median(plan, &x, &out, NULL, &select);
}

static midspan_status run(bool pdist, const midspan_plan *plan, void *workspace, size_t size) {
    return pdist ? midspan_run_pdist(plan, input, actual, workspace, size)
                 : midspan_run_select(plan, input, actual, NULL, workspace, size);
}

static midspan_plan *new_plan(bool pdist) {
    call job = new_call(pdist);
    midspan_plan *plan;
    assert_int_equal(submit(&job, &plan, NULL), MIDSPAN_OK);
    assert_true(midspan_plan_workspace_size(plan) > 0);
    return plan;
}

TEST(a_run_needs_only_a_workspace_of_the_stated_size_at_any_alignment) {
    for (int pdist = 0; pdist < 2; pdist++) {
        const call job = new_call(pdist);
        assert_int_equal(submit(&job, NULL, expected), MIDSPAN_OK);
        midspan_plan *plan = new_plan(pdist);
        const size_t size = midspan_plan_workspace_size(plan);
        for (size_t slack = 0; slack < 64; slack += 21)
            for (guard_side side = GUARD_AFTER; side <= GUARD_BEFORE; side++) {
                const guarded space = guarded_alloc(size + slack, side);
                memset(actual, 0, sizeof actual);
                const midspan_status status =
                    run(pdist, plan, space.data + (side == GUARD_BEFORE ? slack : 0), size);
                assert_int_equal(status, MIDSPAN_OK);
                assert_memory_equal(actual, expected, job.length * sizeof(float));
                guarded_free(space);
            }
        midspan_plan_destroy(plan);
    }
}

TEST(a_bad_plan_or_workspace_is_refused_with_nothing_written) {
    for (int pdist = 0; pdist < 2; pdist++) {
        midspan_plan *plan = new_plan(pdist);
        const size_t size = midspan_plan_workspace_size(plan);
        void *space = malloc(size);
        expect_failure(run(pdist, NULL, space, size), MIDSPAN_ERROR_NULL, "plan is null");
        expect_failure(run(!pdist, plan, space, size), MIDSPAN_ERROR_VALUE, "plan is for");
        expect_failure(run(pdist, plan, space, size - 1), MIDSPAN_ERROR_VALUE, "workspace_size");
        expect_failure(run(pdist, plan, NULL, size), MIDSPAN_ERROR_NULL, "workspace is null");
        expect_failure(run(pdist, plan, input, size), MIDSPAN_ERROR_VALUE, "overlaps");
        assert_memory_equal(actual, untouched, sizeof actual);
        free(space);
        midspan_plan_destroy(plan);
    }
    assert_int_equal(midspan_plan_workspace_size(NULL), 0);
    midspan_plan_destroy(NULL);
}

TEST(failed_planning_leaves_a_null_plan) {
    for (int pdist = 0; pdist < 2; pdist++) {
        call job = new_call(pdist);
        expect_failure(submit(&job, NULL, NULL), MIDSPAN_ERROR_NULL, "plan is null");
        midspan_plan *plan = (midspan_plan *)input;
        job.execution.threads = -1;
        expect_failure(submit(&job, &plan, NULL), MIDSPAN_ERROR_VALUE, "threads is -1");
        assert_null(plan);
        job.execution = (midspan_execution){.reserved[3] = 5};
        expect_failure(submit(&job, &plan, NULL), MIDSPAN_ERROR_VALUE, "reserved[3] is 5");
    }
}

/* The limits in docs/semantics.md. Planning touches no data, so the shapes can be large. */
static void expect_small_workspace(bool pdist, int64_t rows, int64_t columns, int axis, double p) {
    enum { MIB = 1 << 20 };
    const int64_t bytes = rows * columns * (int64_t)sizeof(float);
    const int64_t eighth = bytes / 8 > 16 * MIB ? bytes / 8 : 16 * MIB;
    const int64_t length = pdist ? rows * (rows - 1) / 2 : axis ? rows : columns;
    for (int threads = 1; threads <= 64; threads *= 8) {
        const call job = {pdist, {rows, columns}, length, axis, {.threads = threads}, p};
        midspan_plan *plan;
        assert_int_equal(submit(&job, &plan, NULL), MIDSPAN_OK);
        const int64_t size = (int64_t)midspan_plan_workspace_size(plan);
        midspan_plan_destroy(plan);
        if (size > (pdist ? bytes + 16 * MIB : eighth) + threads * 2 * MIB)
            fail_msg("%s of %lld x %lld, axis %d, takes %lld bytes on %d threads",
                     pdist ? "pdist" : "median", (long long)rows, (long long)columns, axis,
                     (long long)size, threads);
    }
}

TEST(workspaces_stay_within_the_stated_limits) {
    for (int64_t rows = 1; rows < 1 << 28; rows += 1 + rows / 2)
        for (int64_t columns = 1; rows * columns < 1LL << 34; columns += 1 + columns / 2) {
            expect_small_workspace(true, rows, columns, 0, 2);
            expect_small_workspace(true, rows, columns, 0, 1.7);
            expect_small_workspace(true, rows, columns, 0, INFINITY);
            expect_small_workspace(false, rows, columns, 0, 0);
            expect_small_workspace(false, rows, columns, 1, 0);
        }
}

static bool cancel(void *fraction, double done) {
    *(double *)fraction = done;
    return false;
}

/* Overlapping rows make minutes of work out of little memory. */
TEST(the_progress_callback_cancels_a_long_call) {
    enum { LENGTH = ROWS * COLUMNS / 2 };
    static float medians[LENGTH];
    const int64_t shape[] = {LENGTH, LENGTH};
    const int64_t strides[] = {sizeof(float), sizeof(float)};
    const midspan_tensor windows = {input, MIDSPAN_FLOAT32, 2, shape, strides, 0};
    const midspan_tensor out = {medians, MIDSPAN_FLOAT32, 1, shape, NULL, 0};
    double fraction = -1;
    const midspan_select_options options = {
        &(int){1}, 1, .execution = {.progress = cancel, .progress_context = &fraction}};
    expect_failure(midspan_median(&windows, &out, NULL, &options), MIDSPAN_CANCELLED, "cancelled");
    assert_true(fraction >= 0 && fraction < 1);
}

int main(void) {
    uint64_t seed = 1;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        input[i] = (float)random_unit(&seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_needs_only_a_workspace_of_the_stated_size_at_any_alignment),
        cmocka_unit_test(a_bad_plan_or_workspace_is_refused_with_nothing_written),
        cmocka_unit_test(failed_planning_leaves_a_null_plan),
        cmocka_unit_test(workspaces_stay_within_the_stated_limits),
        cmocka_unit_test(the_progress_callback_cancels_a_long_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
