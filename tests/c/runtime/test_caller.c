/* What every call, in every regime, asks of the calling thread: little stack, and no flag. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>

#include "base/common.h"
#include "jobs.h"
#include "unit.h"

enum { STATED_STACK = 64 << 10, THREAD_STACK = 2 << 20 };

/* Sanitizers pad every frame. */
#ifdef SANITIZED
enum { ALLOWED_STACK = 8 * STATED_STACK };
#else
enum { ALLOWED_STACK = STATED_STACK };
#endif

typedef struct visit {
    request request;
    const char *stack_top;
    bool succeeded;
    int flags;
} visit;

static void *call_both_ways(void *argument) {
    visit *self = argument;
    self->stack_top = __builtin_frame_address(0);
    (void)feclearexcept(FE_ALL_EXCEPT);
    self->succeeded = request_call(&self->request) == MIDSPAN_OK;
    self->succeeded &= request_plan_and_run(&self->request, GUARD_AFTER) == MIDSPAN_OK;
    self->flags = fetestexcept(FE_ALL_EXCEPT);
    return NULL;
}

/* The stack starts filled with one byte, so the lowest other byte shows how much was used. */
static void check_call(request asked, bool valid) {
    const guarded stack = guarded_alloc(THREAD_STACK, GUARD_BEFORE);
    visit self = {.request = asked};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack.data, stack.size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, call_both_ways, &self), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    const char *lowest = stack.data;
    while ((uint8_t)*lowest == GUARD_FILL)
        lowest++;
    assert_int_equal(self.succeeded, valid);
    assert_int_equal(self.flags, 0);
    /* A thread of the stated size loses some to its guard page and its own storage. */
    assert_in_range(self.stack_top - lowest, 1, ALLOWED_STACK - (8 << 10));
    guarded_free(stack);
}

TEST(every_call_keeps_to_the_stated_stack_and_raises_no_flag) {
    static const double powers[] = {0, 0.5, 1, 1.7, 2, 3, INFINITY, NAN};
    for (int number = 0; number < JOB_COUNT; number++) {
        job j;
        open_job(&j, number, 1 + number % 2);
        const bool measures =
            !is_selection(j.request.operation) && !is_sliding(j.request.operation);
        if (!measures)
            check_call(j.request, true);
        for (size_t i = 0; measures && i < sizeof powers / sizeof *powers; i++) {
            j.request.p = powers[i];
            if (powers[i] != 2)
                j.request.metric = MIDSPAN_MINKOWSKI;
            check_call(j.request, !isnan(powers[i]));
        }
        close_job(&j);
    }
}

/* These keep their workspace on the stack too. */
TEST(so_do_small_calls) {
    for (int number = 0; number < JOB_COUNT; number++)
        for (int64_t rows = 3; rows < 100; rows *= 3) {
            job j;
            open_job(&j, number, 1);
            const int64_t shape[] = {ms_min(rows, j.tensors[X].shape[0]),
                                     ms_min(2000 / rows / rows + 1, j.tensors[X].shape[1])};
            j.tensors[X].shape = shape;
            if (j.request.operation == CDIST || j.request.operation == NEAREST) {
                j.shape[0] = shape[0];
                j.shape[1] = j.request.k = shape[0] - (j.request.operation == NEAREST);
            }
            if (j.request.operation == BACKWARD || is_sliding(j.request.operation))
                j.tensors[OUT].shape = shape;
            j.pairs = shape[0] * (shape[0] - 1) / 2;
            j.slices = shape[1 - *j.request.axes];
            if (j.request.operation != NEAREST)
                j.request.k = 1;
            check_call(j.request, true);
            close_job(&j);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_keeps_to_the_stated_stack_and_raises_no_flag),
        cmocka_unit_test(so_do_small_calls),
    };
    return cmocka_run_group_tests(tests, prepare_jobs, NULL);
}
