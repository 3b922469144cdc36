/* The sliding calls: refusals, the workspace's bound, and what they ask of the calling thread. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "ops/sliding.h"
#include "runtime/unit.h"
#include "support/guarded.h"
#include "support/random.h"

static const int64_t SHAPE[] = {2, 3};

TEST(bad_arguments_are_named_and_nothing_is_written) {
    uint8_t in[6] = {5, 1, 3, 2, 9, 4}, bytes[6] = {0};
    double means[6] = {0};
    const midspan_tensor x = {in, MIDSPAN_UINT8, 2, SHAPE, NULL, 0};
    const midspan_tensor out = {bytes, MIDSPAN_UINT8, 2, SHAPE, NULL, 0};
    const midspan_tensor wide = {means, MIDSPAN_FLOAT64, 2, SHAPE, NULL, 0};
    const int64_t size[] = {1, 3};
    const struct {
        midspan_filter_options options;
        midspan_status status;
        const char *words;
    } filters[] = {
        {{.mode = (midspan_border)5}, MIDSPAN_ERROR_VALUE, "mode is 5"},
        {{.cval = 256}, MIDSPAN_ERROR_VALUE, "cval is 256"},
        {{.cval = NAN}, MIDSPAN_ERROR_VALUE, "uint8 can hold"},
        {{.range = &(midspan_range){1, 3}}, MIDSPAN_ERROR_VALUE, "range is 1 to 3"},
        {{.range = &(midspan_range){1, 2}}, MIDSPAN_ERROR_SHAPE, "it must be (1, 3)"},
        {{.reserved[3] = 1}, MIDSPAN_ERROR_VALUE, "reserved"},
        {{.execution.threads = -1}, MIDSPAN_ERROR_VALUE, "threads"},
    };
    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        expect_failure(midspan_median_filter(&x, size, &out, &filters[i].options),
                       filters[i].status, filters[i].words);
    expect_failure(midspan_median_filter(NULL, size, &out, NULL), MIDSPAN_ERROR_NULL, "x is");
    expect_failure(midspan_median_filter(&x, NULL, &out, NULL), MIDSPAN_ERROR_NULL, "size is");
    expect_failure(midspan_median_filter(&x, size, NULL, NULL), MIDSPAN_ERROR_NULL, "out is");
    expect_failure(midspan_median_filter(&x, size, &x, NULL), MIDSPAN_ERROR_VALUE, "overlaps");
    expect_failure(midspan_median_filter(&x, size, &wide, NULL), MIDSPAN_ERROR_TYPE, "be uint8");
    expect_failure(midspan_median_filter(&x, (int64_t[]){0, 1}, &out, NULL), MIDSPAN_ERROR_VALUE,
                   "size is (0, 1)");
    expect_failure(midspan_median_filter(&x, (int64_t[]){INT64_MAX, 2}, &out, NULL),
                   MIDSPAN_ERROR_VALUE, "too large");
    expect_failure(midspan_rolling_median(&x, 2, 0, &out, NULL), MIDSPAN_ERROR_TYPE, "be float64");
    expect_failure(midspan_rolling_median(&x, 0, 0, &wide, NULL), MIDSPAN_ERROR_VALUE, "window");
    expect_failure(midspan_rolling_median(&x, 2, 2, &wide, NULL), MIDSPAN_ERROR_AXIS, "axis is 2");
    expect_failure(
        midspan_rolling_median(&x, 2, 0, &wide, &(midspan_rolling_options){.min_count = 3}),
        MIDSPAN_ERROR_VALUE, "min_count is 3");
    expect_failure(
        midspan_rolling_median(&x, 2, 0, &wide, &(midspan_rolling_options){.reserved = {1}}),
        MIDSPAN_ERROR_VALUE, "reserved");
    const midspan_tensor flags = {in, MIDSPAN_BOOL, 2, SHAPE, NULL, 0};
    const midspan_tensor times = {means, MIDSPAN_TIME64, 2, SHAPE, NULL, 0};
    expect_failure(midspan_median_filter(&flags, size, &out, NULL), MIDSPAN_ERROR_TYPE,
                   "x has type bool");
    expect_failure(midspan_rolling_median(&times, 2, 0, &out, NULL), MIDSPAN_ERROR_TYPE,
                   "a float or an integer");
    expect_failure(midspan_run_sliding(NULL, in, bytes, NULL, 0), MIDSPAN_ERROR_NULL, "plan");
    for (int i = 0; i < 6; i++)
        assert_true(bytes[i] == 0 && means[i] == 0);

    assert_int_equal(midspan_median_filter(&x, size, &out, NULL), MIDSPAN_OK);
    assert_memory_equal(bytes, ((uint8_t[]){5, 3, 3, 2, 4, 4}), sizeof bytes);
    assert_int_equal(midspan_rolling_median(&x, 2, -1, &wide, NULL), MIDSPAN_OK);
    assert_true(isnan(means[3]) && means[4] == 5.5 && means[5] == 6.5);
}

/* Of any magnitude, up to 2^bits. */
static int64_t roll_length(uint64_t *seed, int bits) {
    return 1 + random_below(seed, (int64_t)1 << random_below(seed, bits + 1));
}

TEST(every_plan_keeps_to_the_stated_workspace) {
    uint64_t seed = 1;
    int planned = 0;
    for (int i = 0; i < 4000; i++) {
        const int rank = 1 + (int)random_below(&seed, i % 8 ? 3 : 12);
        const int threads = (int)roll_length(&seed, 8);
        const midspan_dtype dtype = (midspan_dtype)(1 + random_below(&seed, MIDSPAN_UINT64));
        int64_t shape[12], size[12], bytes = (int64_t)midspan_dtype_size(dtype);
        for (int a = 0; a < rank; a++) {
            bytes *= shape[a] = roll_length(&seed, (i % 3 ? 24 : 59) / rank);
            size[a] = roll_length(&seed, 31 / rank);
        }
        const midspan_tensor x = {NULL, dtype, rank, shape, NULL, 0};
        midspan_tensor out = x;
        ms_sliding_plan plan;
        const ms_window_tuning tuning = {.isa = ms_isa_default()};
        midspan_status status;
        if (i % 2) {
            const midspan_filter_options options = {MIDSPAN_BORDER_CONSTANT,
                                                    .execution.threads = threads};
            status = ms_plan_median_filter(&plan, &x, size, &out, &options, tuning);
        } else {
            const midspan_rolling_options options = {i / 2 % 2, i / 4 % 2,
                                                     .execution.threads = threads};
            out.dtype = dtype > MIDSPAN_FLOAT64 ? MIDSPAN_FLOAT64 : dtype;
            status = ms_plan_rolling_median(&plan, &x, roll_length(&seed, i % 5 ? 22 : 62),
                                            (int)random_below(&seed, rank), &out, &options, tuning);
        }
        if (status != MIDSPAN_OK) {
            expect_failure(status, MIDSPAN_ERROR_VALUE, "too large");
            continue;
        }
        planned++;
        assert_in_range(plan.base.threads, 1, threads);
        assert_in_range(midspan_plan_workspace_size(&plan.base), 1,
                        ms_max(16 << 20, bytes / 8) + ((int64_t)plan.base.threads << 21));
    }
    assert_in_range(planned, 3500, 4000);
}

/* A network that outgrew its estimate would still be right, but would be built for a smaller tile.
 */
TEST(networks_fit_their_estimates) {
    uint64_t seed = 1;
    int built = 0;
    for (int i = 0; i < 300; i++) {
        const int rank = 1 + i % 4;
        const int64_t shape[] = {4096, 4096, 4096, 4096};
        int64_t size[4];
        for (int a = 0; a < rank; a++)
            size[a] = 1 + roll_length(&seed, 11 / rank);
        const midspan_tensor x = {NULL, MIDSPAN_FLOAT32, rank, shape, NULL, 0};
        const ms_window_tuning tuning = {ms_isa_default(), MS_WINDOW_NETWORKS,
                                         .tile_side = i % 5 == 0};
        const midspan_rolling_options options = {.min_count = i % 3 == 0};
        ms_sliding_plan plan;
        assert_int_equal(i % 8
                             ? ms_plan_median_filter(&plan, &x, size, &x, NULL, tuning)
                             : ms_plan_rolling_median(&plan, &x, size[0], 0, &x, &options, tuning),
                         MIDSPAN_OK);
        if (plan.window.regime != MS_WINDOW_NETWORKS)
            continue;
        const guarded workspace = guarded_alloc((size_t)plan.window.shared_bytes, GUARD_AFTER);
        ms_window_job job = {&plan.window, .workspace = workspace.data};
        ms_window_networks.prepare(&job);
        assert_int_equal(job.tile_side, plan.window.network.tile_side);
        guarded_free(workspace);
        built++;
    }
    assert_in_range(built, 250, 300);
}

enum { VALUES = 1 << 16 };

typedef struct job {
    ms_window_regime regime;
    int rank;
    int64_t shape[16], size[16];
} job;

/* The last has the deepest recursion. */
static const job JOBS[] = {
    {MS_WINDOW_SQUARES, 2, {256, 256}, {7, 7}},
    {MS_WINDOW_SQUARES, 2, {9, 9}, {7, 7}},
    {MS_WINDOW_NETWORKS, 2, {256, 256}, {9, 10}},
    {MS_WINDOW_HISTOGRAMS, 2, {128, 128}, {70, 70}},
    {MS_WINDOW_RANKS, 1, {VALUES}, {5000}},
    {MS_WINDOW_CORES, 1, {VALUES}, {1 << 21}},
    {MS_WINDOW_AUTO,
     12,
     {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2},
     {2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1}},
};

static float input[VALUES], output[VALUES];

static midspan_status run_job(const job *j, midspan_execution execution) {
    const midspan_tensor x = {input, MIDSPAN_FLOAT32, j->rank, j->shape, NULL, 0};
    const midspan_tensor out = {output, MIDSPAN_FLOAT32, j->rank, j->shape, NULL, 0};
    const midspan_filter_options options = {.cval = 0.1, .execution = execution};
    midspan_plan *plan;
    if (midspan_plan_median_filter(&plan, &x, j->size, &out, &options) != MIDSPAN_OK)
        return MIDSPAN_ERROR_MEMORY;
    const bool as_meant = !j->regime || ((ms_sliding_plan *)plan)->window.regime == j->regime;
    midspan_plan_destroy(plan);
    return as_meant ? midspan_median_filter(&x, j->size, &out, &options) : MIDSPAN_ERROR_VALUE;
}

typedef struct visit {
    const job *job;
    const char *stack_top;
    midspan_status status;
    int flags;
} visit;

static void *visit_job(void *argument) {
    visit *self = argument;
    self->stack_top = __builtin_frame_address(0);
    (void)feclearexcept(FE_ALL_EXCEPT);
    self->status = run_job(self->job, (midspan_execution){.threads = 1});
    self->flags = fetestexcept(FE_ALL_EXCEPT);
    return NULL;
}

/* The stack starts filled with one byte, so the lowest other byte shows how much was used. */
TEST(every_regime_keeps_to_the_stated_stack_and_raises_no_flag) {
#ifdef SANITIZED
    enum { ALLOWED = 512 << 10 };
#else
    enum { ALLOWED = 56 << 10 }; /* a thread loses some to its guard page and its own storage */
#endif
    for (const job *j = JOBS; j < JOBS + sizeof JOBS / sizeof *JOBS; j++) {
        const guarded stack = guarded_alloc(2 << 20, GUARD_BEFORE);
        visit self = {.job = j};
        pthread_attr_t attributes;
        pthread_t thread;
        assert_int_equal(pthread_attr_init(&attributes), 0);
        assert_int_equal(pthread_attr_setstack(&attributes, stack.data, stack.size), 0);
        assert_int_equal(pthread_create(&thread, &attributes, visit_job, &self), 0);
        pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
        const char *lowest = stack.data;
        while ((uint8_t)*lowest == GUARD_FILL)
            lowest++;
        assert_int_equal(self.status, MIDSPAN_OK);
        assert_int_equal(self.flags, 0);
        assert_in_range(self.stack_top - lowest, 1, ALLOWED);
        guarded_free(stack);
    }
}

TEST(means_ignore_the_callers_rounding) {
    float pair[2] = {1, 1 + 0x1p-23F}, means[2];
    const midspan_tensor x = {pair, MIDSPAN_FLOAT32, 1, SHAPE, NULL, 0};
    const midspan_tensor out = {means, MIDSPAN_FLOAT32, 1, SHAPE, NULL, 0};
    assert_int_equal(fesetround(FE_UPWARD), 0);
    assert_int_equal(midspan_rolling_median(&x, 2, 0, &out, NULL), MIDSPAN_OK);
    assert_int_equal(fegetround(), FE_UPWARD);
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_true(means[1] == 1);
}

/* Long boxes spread their NaNs in another way than short ones. */
TEST(a_nan_reaches_just_the_boxes_that_hold_it) {
    enum { LENGTH = 12000, PLACE = 6000 };
    static double doubles[2][LENGTH] = {{[PLACE] = -NAN}};
    static float floats[2][LENGTH] = {{[PLACE] = NAN}};
    const int64_t shape[] = {LENGTH}, sides[] = {63, 64, 65, 4095, 4096, 4097};
    for (const int64_t *side = sides; side < sides + sizeof sides / sizeof *sides; side++) {
        const midspan_tensor tensors[] = {{doubles[0], MIDSPAN_FLOAT64, 1, shape, NULL, 0},
                                          {doubles[1], MIDSPAN_FLOAT64, 1, shape, NULL, 0},
                                          {floats[0], MIDSPAN_FLOAT32, 1, shape, NULL, 0},
                                          {floats[1], MIDSPAN_FLOAT32, 1, shape, NULL, 0}};
        assert_int_equal(midspan_median_filter(&tensors[0], side, &tensors[1], NULL), MIDSPAN_OK);
        assert_int_equal(midspan_median_filter(&tensors[2], side, &tensors[3], NULL), MIDSPAN_OK);
        for (int64_t i = 0; i < LENGTH; i++) {
            const int64_t first = i - *side / 2;
            if (first <= PLACE && PLACE < first + *side)
                assert_true(isnan(doubles[1][i]) && isnan(floats[1][i]));
            else
                assert_true(doubles[1][i] == 0 && floats[1][i] == 0);
        }
    }
}

enum { SERIES = 1 << 20 };
static int32_t series[SERIES];
static const ms_select_kernels *real_kernels;
static bool changed;

static ms_census changing_bracket(const void *keys, int64_t count, int64_t low, int64_t high,
                                  void *kept) {
    for (int i = 0; !changed && i < SERIES; i++)
        series[i] = (int32_t)low;
    changed = true;
    return real_kernels->bracket(keys, count, low, high, kept);
}

/* Once the histograms promise that its middle fits the scratch, every value moves there. */
TEST(a_core_that_changes_stays_in_the_workspace) {
    enum { OUTPUTS = 1000 };
    uint64_t seed = 1;
    for (int i = 0; i < SERIES; i++)
        series[i] = (int32_t)random_bits(&seed);
    int32_t medians[OUTPUTS];
    const midspan_tensor x = {NULL, MIDSPAN_INT32, 1, (int64_t[]){SERIES}, NULL, 0};
    const midspan_tensor out = {NULL, MIDSPAN_INT32, 1, (int64_t[]){OUTPUTS}, NULL, 0};
    const midspan_filter_options options = {
        .range = &(midspan_range){SERIES / 2, SERIES / 2 + OUTPUTS}, .execution.threads = 1};
    ms_sliding_plan plan;
    assert_int_equal(
        ms_plan_median_filter(&plan, &x, (int64_t[]){SERIES / 2}, &out, &options,
                              (ms_window_tuning){ms_isa_default(), .regime = MS_WINDOW_CORES}),
        MIDSPAN_OK);
    ms_select_kernels changing = *(real_kernels = plan.window.type.kernels);
    changing.bracket = changing_bracket;
    plan.window.type.kernels = &changing;
    const guarded space = guarded_alloc(midspan_plan_workspace_size(&plan.base), GUARD_AFTER);
    assert_int_equal(midspan_run_sliding(&plan.base, series, medians, space.data, space.size),
                     MIDSPAN_OK);
    assert_true(changed);
    guarded_free(space);
}

static bool refuse(void *context, double fraction) {
    *(double *)context = fraction;
    return false;
}

/* One block of this would take hours. */
TEST(a_long_block_can_be_cancelled) {
    static const job vast = {MS_WINDOW_CORES, 2, {2, 2}, {46000, 46000}};
    for (int threads = 1; threads <= 3; threads += 2) {
        double fraction = -1;
        const midspan_execution execution = {threads, refuse, .progress_context = &fraction};
        expect_failure(run_job(&vast, execution), MIDSPAN_CANCELLED, "cancelled");
        assert_true(fraction >= 0 && fraction < 1);
    }
}

int main(void) {
    uint64_t seed = 1;
    for (int i = 0; i < VALUES; i++)
        input[i] = (float)random_unit(&seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
        cmocka_unit_test(every_plan_keeps_to_the_stated_workspace),
        cmocka_unit_test(networks_fit_their_estimates),
        cmocka_unit_test(every_regime_keeps_to_the_stated_stack_and_raises_no_flag),
        cmocka_unit_test(means_ignore_the_callers_rounding),
        cmocka_unit_test(a_nan_reaches_just_the_boxes_that_hold_it),
        cmocka_unit_test(a_core_that_changes_stays_in_the_workspace),
        cmocka_unit_test(a_long_block_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
