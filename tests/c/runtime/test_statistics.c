/* What every call promises, for masked quantiles and MADs in each regime: little stack, no flag,
 * cancellation, the workspace's limit, and safety while another thread writes. */
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "ops/selection.h"
#include "support/guarded.h"
#include "support/random.h"
#include "unit.h"

enum { MOST_Q = 2000, STATED_STACK = 64 << 10 };

/* Along axis 1. With no q it is a MAD. */
typedef struct job {
    int64_t shape[2];
    int64_t q_count;
    bool indexed;
    ms_select_regime regime;
} job;

static const job JOBS[] = {
    {{2, 9}, 3, false, MS_SELECT_LANES},       {{3000, 50}, 5, false, MS_SELECT_LANES},
    {{3000, 50}, 2, true, MS_SELECT_LANES},    {{3000, 50}, 0, false, MS_SELECT_LANES},
    {{1, 700}, 3, false, MS_SELECT_ROWS},      {{8, 20000}, MOST_Q, false, MS_SELECT_ROWS},
    {{8, 20000}, 2, true, MS_SELECT_ROWS},     {{8, 20000}, 0, false, MS_SELECT_ROWS},
    {{1, 160000}, 5, false, MS_SELECT_STREAM}, {{1, 160000}, MOST_Q, false, MS_SELECT_STREAM},
    {{1, 160000}, 2, true, MS_SELECT_STREAM},  {{1, 160000}, 0, false, MS_SELECT_STREAM},
    {{1, 160000}, 50, false, MS_SELECT_STREAM}};

enum { JOB_COUNT = sizeof JOBS / sizeof *JOBS };

static double q[MOST_Q];
static uint64_t seed = 1;

/* It points into itself. */
typedef struct call {
    job asked;
    int64_t shape[2];
    midspan_tensor x, where, values, indices;
    midspan_select_options options;
    guarded numbers, flags;
} call;

static void describe(call *c, job asked, midspan_dtype dtype) {
    static const int axis = 1;
    *c = (call){asked, .shape = {asked.q_count, asked.shape[0]}};
    const int rank = 1 + (asked.q_count > 0);
    c->x = (midspan_tensor){NULL, dtype, 2, c->asked.shape, NULL, 0};
    c->where = (midspan_tensor){NULL, MIDSPAN_BOOL, 2, c->asked.shape, NULL, 0};
    c->values =
        (midspan_tensor){NULL, asked.q_count || dtype > MIDSPAN_FLOAT64 ? MIDSPAN_FLOAT64 : dtype,
                         rank, c->shape + 2 - rank,
                         NULL, 0};
    c->indices = (midspan_tensor){NULL, MIDSPAN_INT64, 2, c->shape, NULL, 0};
    c->options = (midspan_select_options){&axis, 1, .skip_nan = true, .where = &c->where};
}

static midspan_plan *plan_of(const call *c) {
    midspan_plan *plan;
    assert_int_equal(c->asked.q_count ? midspan_plan_quantile(&plan, &c->x, q, c->asked.q_count, 0,
                                                              &c->values, NULL, &c->options)
                                      : midspan_plan_mad(&plan, &c->x, 1, &c->values, &c->options),
                     MIDSPAN_OK);
    return plan;
}

static midspan_status run(const call *c) {
    if (c->asked.q_count == 0)
        return midspan_mad(&c->x, 1, &c->values, &c->options);
    return midspan_quantile(&c->x, q, c->asked.q_count,
                            c->asked.indexed ? MIDSPAN_QUANTILE_NEAREST : MIDSPAN_QUANTILE_LINEAR,
                            &c->values, c->asked.indexed ? &c->indices : NULL, &c->options);
}

/* Everything moves far: the values, the share of NaNs and the share that is left out. */
static void scribble(const call *c) {
    const uint64_t dice = random_bits(&seed);
    for (size_t i = 0; i < c->flags.size; i++) {
        const uint64_t noise = random_bits(&seed);
        ((volatile uint32_t *)c->numbers.data)[i] =
            (uint32_t)(dice ^ (uint32_t)noise >> dice % 3 * 12);
        ((volatile char *)c->flags.data)[i] = (char)(noise >> 62 < (dice >> 32) % 5);
    }
}

static void open_call(call *c, job asked) {
    const size_t count = (size_t)(asked.shape[0] * asked.shape[1]);
    describe(c, asked, MIDSPAN_FLOAT32);
    c->numbers = guarded_alloc(count * sizeof(float), GUARD_AFTER);
    c->flags = guarded_alloc(count, GUARD_AFTER);
    c->x.data = c->numbers.data;
    c->where.data = c->flags.data;
    c->values.data = calloc((size_t)(asked.shape[0] * (asked.q_count + 1)), 8);
    c->indices.data = calloc((size_t)(asked.shape[0] * (asked.q_count + 1)), 8);
}

static void close_call(const call *c) {
    guarded_free(c->numbers);
    guarded_free(c->flags);
    free(c->values.data);
    free(c->indices.data);
}

static void *run_raising_no_flag(void *c) {
    (void)feclearexcept(FE_ALL_EXCEPT);
    return run(c) == MIDSPAN_OK && !fetestexcept(FE_ALL_EXCEPT) ? c : NULL;
}

/* A thread that needs more than it has faults. Sanitizers pad every frame. */
TEST(each_keeps_to_the_stated_stack_and_raises_no_flag) {
#ifdef SANITIZED
    const size_t allowed = (size_t)32 * STATED_STACK;
#else
    const size_t allowed = STATED_STACK;
#endif
    for (int number = 0; number < JOB_COUNT; number++) {
        call c;
        open_call(&c, JOBS[number]);
        for (size_t i = 0; i < c.flags.size; i++)
            ((float *)c.numbers.data)[i] = (float)random_unit(&seed);
        c.options.execution.threads = 1;
        midspan_plan *plan = plan_of(&c);
        assert_int_equal(((ms_selection_plan *)plan)->select.regime, c.asked.regime);
        midspan_plan_destroy(plan);
        pthread_attr_t attributes;
        pthread_t thread;
        void *succeeded;
        assert_int_equal(pthread_attr_init(&attributes), 0);
        assert_int_equal(pthread_attr_setstacksize(
                             &attributes, (size_t)ms_max((int64_t)allowed, PTHREAD_STACK_MIN)),
                         0);
        assert_int_equal(pthread_create(&thread, &attributes, run_raising_no_flag, &c), 0);
        pthread_join(thread, &succeeded);
        pthread_attr_destroy(&attributes);
        assert_non_null(succeeded);
        close_call(&c);
    }
}

static atomic_bool stop;

static void *keep_writing(void *c) {
    while (!stop)
        scribble(c);
    return NULL;
}

TEST(another_thread_keeps_writing_to_x_and_the_mask) {
    for (int number = 0; number < 2 * JOB_COUNT; number++) {
        call c;
        pthread_t writer;
        open_call(&c, JOBS[number / 2]);
        c.options.where = number % 2 ? NULL : &c.where;
        stop = false;
        assert_int_equal(pthread_create(&writer, NULL, keep_writing, &c), 0);
        for (int round = 0; round < 12; round++) {
            c.options.ties = (midspan_ties)(round % 2);
            assert_int_equal(run(&c), MIDSPAN_OK);
            for (int64_t i = 0; c.asked.indexed && i < c.shape[0] * c.shape[1]; i++)
                assert_in_range(((int64_t *)c.indices.data)[i], 0, c.asked.shape[1] - 1);
        }
        stop = true;
        pthread_join(writer, NULL);
        close_call(&c);
    }
}

static bool refuse(void *context, double fraction) {
    *(double *)context = fraction;
    return false;
}

/* Slices of one repeated element, far too long to finish. */
TEST(each_can_be_cancelled) {
    for (int number = JOB_COUNT - 4; number < JOB_COUNT; number++) {
        call c;
        double fraction = -1;
        open_call(&c, JOBS[number]);
        c.asked.shape[1] = (int64_t)1 << 32; /* the workspace grows with it */
        c.x.strides = c.where.strides = (int64_t[]){0, 0};
        c.options.execution =
            (midspan_execution){.progress = refuse, .progress_context = &fraction};
        expect_failure(run(&c), MIDSPAN_CANCELLED, "cancelled");
        assert_true(fraction >= 0 && fraction < 0.5);
        close_call(&c);
    }
}

static int64_t any_size(int bits) {
    return 1 + random_below(&seed, (int64_t)1 << random_below(&seed, bits));
}

TEST(masks_and_ranks_keep_to_the_workspace_of_a_median) {
    static const midspan_dtype types[] = {MIDSPAN_UINT8, MIDSPAN_FLOAT16, MIDSPAN_FLOAT32,
                                          MIDSPAN_INT64};
    seed = 1; /* whatever the earlier tests drew */
    for (int round = 0; round < 300000; round++) {
        call c;
        const job asked = {{any_size(22), any_size(round % 3 ? 14 : 34)},
                           .q_count = any_size(11) - 1};
        describe(&c, asked, types[round % 4]);
        const int64_t size = (int64_t)midspan_dtype_size(c.x.dtype);
        const int64_t interleaved[] = {size, size * asked.shape[0]};
        c.x.strides = random_below(&seed, 2) ? interleaved : NULL;
        c.options.mask = &c.where;
        c.options.execution.threads = (int)any_size(9);
        ms_selection_plan fixed;
        ms_selection_plan *plan = &fixed;
        assert_int_equal(asked.q_count
                             ? ms_plan_quantile(&plan, &c.x, q, asked.q_count, 0, &c.values, NULL,
                                                &c.options, ms_usual_tuning())
                             : ms_plan_mad(plan, &c.x, 1, &c.values, &c.options, ms_usual_tuning()),
                         MIDSPAN_OK);
        const int64_t eighth = asked.shape[0] * asked.shape[1] * size / 8;
        assert_in_range(plan->base.scratch_bytes, 0,
                        ms_max(eighth, 16 << 20) +
                            (int64_t)c.options.execution.threads * (2 << 20));
        if (plan != &fixed)
            midspan_plan_destroy(&plan->base);
    }
}

int main(void) {
    for (int i = 0; i < MOST_Q; i++)
        q[i] = random_unit(&seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_keeps_to_the_stated_stack_and_raises_no_flag),
        cmocka_unit_test(another_thread_keeps_writing_to_x_and_the_mask),
        cmocka_unit_test(each_can_be_cancelled),
        cmocka_unit_test(masks_and_ranks_keep_to_the_workspace_of_a_median),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
