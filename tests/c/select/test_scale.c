/* Large and hostile inputs: work, memory, threads, 64-bit counts and cancelling. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "ops/selection.h"
#include "support/random.h"
#include "trial.h"

static const ms_select_kernels *real_kernels;
static int64_t screened;

static bool counting_screen(const void *elements, int64_t count, const ms_key_format *format,
                            int64_t low, int64_t high, void *kept, ms_census *census) {
    screened += count;
    return real_kernels->screen(elements, count, format, low, high, kept, census);
}

static int64_t passes_to_find(ms_selection_plan *plan, const int32_t *data, int32_t expected) {
    ms_select_kernels counting = *real_kernels;
    counting.screen = counting_screen;
    plan->select.source.type.kernels = &counting;
    screened = 0;
    int32_t median;
    const size_t size = midspan_plan_workspace_size(&plan->base);
    void *work = test_malloc(size);
    assert_int_equal(midspan_run_select(&plan->base, data, &median, NULL, work, size), MIDSPAN_OK);
    test_free(work);
    plan->select.source.type.kernels = real_kernels;
    assert_int_equal(median, expected);
    return screened / plan->select.question.length;
}

static void a_fooled_sample_costs_a_pass_for_each_bit_at_most(void **state) {
    (void)state;
    enum { LENGTH = 300001, MIDDLE = LENGTH / 2 };
    int32_t *data = test_malloc(LENGTH * sizeof *data);
    const midspan_tensor x = {NULL, MIDSPAN_INT32, 1, (int64_t[]){LENGTH}, NULL, 0};
    const midspan_select_options options = {.execution.threads = 1};
    ms_selection_plan plan;
    assert_int_equal(ms_plan_median(&plan, &x, &(midspan_tensor){.dtype = MIDSPAN_INT32}, NULL,
                                    &options, ms_usual_tuning()),
                     MIDSPAN_OK);
    real_kernels = plan.select.source.type.kernels;
    for (int32_t i = 0; i < LENGTH; i++)
        data[i] = i;
    assert_int_equal(passes_to_find(&plan, data, MIDDLE), 1);

    /* Only the sampled places change, and each stays on its side of the median. */
    for (int64_t i = 0; i < LENGTH / plan.select.stream.stratum; i++) {
        const int64_t place = ms_sample_position(i, plan.select.stream.stratum);
        data[place] = place < MIDDLE ? INT32_MIN : place > MIDDLE ? INT32_MAX : MIDDLE;
    }
    assert_in_range(passes_to_find(&plan, data, MIDDLE), 2, 33);
    test_free(data);
}

enum { BINNED = (1 << 18) + 1 };
static double binned[BINNED];
static bool changes_after_a_pass;

static bool counting_load(const ms_matrix *from, const ms_key_format *format, void *keys,
                          int64_t pitch) {
    for (int i = 0; changes_after_a_pass && screened == BINNED && i < BINNED; i++)
        binned[i] /= 2;
    screened += from->columns;
    return real_kernels->load(from, format, keys, pitch);
}

static bool counting_screens(const void *elements, int64_t count, const ms_key_format *format,
                             const ms_key_pair *ranges, int range_count, void *kept,
                             ms_censuses *census) {
    screened += count;
    return real_kernels->screen_several(elements, count, format, ranges, range_count, kept, census);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* On numbers around zero, alone or with ties that are common, or that mark missing data.
 * Counts that no longer hold send the call to the brackets. */
static void many_ranks_take_two_passes(void **state) {
    (void)state;
    enum { RANKS = 129 };
    double q[RANKS], found[RANKS];
    for (int i = 0; i < RANKS; i++)
        q[i] = (double)i / (RANKS - 1);
    const midspan_tensor x = {NULL, MIDSPAN_FLOAT64, 1, (int64_t[]){BINNED}, NULL, 0};
    const midspan_tensor values = {NULL, MIDSPAN_FLOAT64, 1, (int64_t[]){RANKS}, NULL, 0};
    ms_selection_plan *plan;
    assert_int_equal(
        ms_plan_quantile(&plan, &x, q, RANKS, MIDSPAN_QUANTILE_LOWER, &values, NULL,
                         &(midspan_select_options){.execution.threads = 1},
                         (ms_select_tuning){ms_isa_default(), MS_SELECT_STREAM, false}),
        MIDSPAN_OK);
    real_kernels = plan->select.source.type.kernels;
    ms_select_kernels counting = *real_kernels;
    counting.load = counting_load;
    counting.screen = counting_screen;
    counting.screen_several = counting_screens;
    plan->select.source.type.kernels = &counting;
    const size_t size = midspan_plan_workspace_size(&plan->base);
    void *work = test_malloc(size);
    uint64_t seed = 5;
    for (int kind = 0; kind < 5; kind++) {
        for (int i = 0; i < BINNED; i++) {
            const double number = random_unit(&seed) - random_unit(&seed);
            const double tie[] = {number, 0.1, (int)(number * 9) / 10.0, -1e300, number};
            binned[i] = i % 10 ? tie[kind] : number;
        }
        screened = 0;
        changes_after_a_pass = kind == 4;
        assert_int_equal(midspan_run_select(&plan->base, binned, found, NULL, work, size),
                         MIDSPAN_OK);
        assert_true(changes_after_a_pass ? screened > 2L * BINNED : screened == 2L * BINNED);
        qsort(binned, BINNED, sizeof *binned, by_value);
        for (int i = 0; i < RANKS; i++)
            assert_true(found[i] == binned[i * (BINNED / (RANKS - 1))]);
    }
    test_free(work);
    midspan_plan_destroy(&plan->base);
}

/* The sample then has no range to spread the bins over. */
static void many_ranks_of_a_slice_that_is_nearly_all_nan(void **state) {
    (void)state;
    enum { RANKS = 9 };
    double q[RANKS], found[RANKS];
    for (int i = 0; i < BINNED; i++)
        binned[i] = NAN;
    for (int i = 0; i < RANKS; i++) {
        q[i] = (double)i / (RANKS - 1);
        binned[BINNED / 2 - i] = i - 4;
    }
    const midspan_tensor x = {binned, MIDSPAN_FLOAT64, 1, (int64_t[]){BINNED}, NULL, 0};
    const midspan_tensor values = {found, MIDSPAN_FLOAT64, 1, (int64_t[]){RANKS}, NULL, 0};
    assert_int_equal(midspan_quantile(&x, q, RANKS, MIDSPAN_QUANTILE_LINEAR, &values, NULL,
                                      &(midspan_select_options){.skip_nan = true}),
                     MIDSPAN_OK);
    for (int i = 0; i < RANKS; i++)
        assert_true(found[i] == i - 4);
}

/* The sampled places hold one value and the rest spread over every scale, so that each round can
 * remove only the few largest keys. */
static void keys_that_fool_every_round_are_selected(void **state) {
    (void)state;
    enum { LENGTH = 4001, SAMPLED = 70 };
    int64_t data[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        const int from_sampled = (i + SAMPLED) % (LENGTH / 2);
        data[i] = from_sampled < 2 * SAMPLED ? -1 : i % 10 ? i : (int64_t)1 << i / 10 % 63;
    }
    int64_t median;
    const midspan_tensor x = {data, MIDSPAN_INT64, 1, (int64_t[]){LENGTH}, NULL, 0};
    const midspan_tensor values = {.data = &median, .dtype = MIDSPAN_INT64};
    assert_int_equal(midspan_median(&x, &values, NULL, NULL), MIDSPAN_OK);
    const answer expected = reference_select(MIDSPAN_INT64, (const uint64_t *)data, LENGTH, 0,
                                             &(midspan_select_options){0});
    assert_int_equal(median, expected.value);
}

/* Zeros of both signs are equal but for their bits, which must not depend on the threads. */
static void threads_change_no_bit(void **state) {
    (void)state;
    static const int64_t lengths[] = {10, 1000, 40000, 400000};
    for (unsigned i = 0; i < 8; i++) {
        const int64_t length = lengths[i / 2];
        const int64_t slices = 400000 / length;
        assert_true(
            trial_passes(&(trial){.dtype = MIDSPAN_FLOAT32,
                                  .rank = 2,
                                  .shape = {slices, length},
                                  .strides = {i % 2 ? 4 : 4 * length, i % 2 ? 4 * slices : 4},
                                  .reduced = 2,
                                  .pattern = AROUND_ZERO,
                                  .ties = MIDSPAN_TIES_STABLE,
                                  .indexed = i % 3 == 0,
                                  .output_spacing = 1,
                                  .threads = 7,
                                  .seed = i}));
    }
}

/* Large enough for the hunt to go strand by strand: in one stage or several, along one axis or two,
 * and with strands that share cache lines or do not. */
static void indices_follow_the_axes_and_not_memory(void **state) {
    (void)state;
    static const trial views[] = {
        {MIDSPAN_FLOAT32, 2, {300, 270}, {4, 1200}, .reduced = 3},
        {MIDSPAN_INT16, 2, {3, 20001}, {2, -6}, .reduced = 3},
        {MIDSPAN_FLOAT64, 3, {5, 40, 260}, {-8, 40, 1600}, .reduced = 7},
        {MIDSPAN_UINT8, 3, {4, 33, 300}, {9900, 1, 33}, .reduced = 7},
        {MIDSPAN_FLOAT16, 3, {20, 300, 3}, {6, 120, 2}, .reduced = 7},
        {MIDSPAN_INT8, 2, {1100, 256}, {1, 1100}, .reduced = 3},
    };
    static const pattern patterns[] = {RANDOM_BITS, TWO_VALUES, SORTED, SOME_NANS};
    for (unsigned i = 0; i < 4 * sizeof views / sizeof *views; i++) {
        trial test = views[i / 4];
        test.pattern = patterns[i % 4];
        test.k = test.pattern == SORTED ? slice_length(&test) : 0;
        test.ties = (i + i / 4) % 2 ? MIDSPAN_TIES_STABLE : MIDSPAN_TIES_FIRST;
        test.indexed = true;
        test.output_spacing = 1;
        test.threads = 1 + (int)i % 3;
        test.seed = i;
        assert_true(trial_passes(&test));
    }
}

static void check_workspace(midspan_dtype dtype, int64_t length, int64_t slices, int axis,
                            int threads) {
    const int64_t shape[2] = {axis ? slices : length, axis ? length : slices};
    const midspan_tensor x = {NULL, dtype, 2, shape, NULL, 0};
    const midspan_tensor values = {NULL, dtype, 1, &slices, NULL, 0};
    const midspan_tensor indices = {NULL, MIDSPAN_INT64, 1, &slices, NULL, 0};
    const midspan_select_options options = {
        .axes = &axis, .axis_count = 1, .ties = MIDSPAN_TIES_STABLE, .execution.threads = threads};
    ms_selection_plan plan;
    assert_int_equal(ms_plan_median(&plan, &x, &values, &indices, &options, ms_usual_tuning()),
                     MIDSPAN_OK);
    const int64_t eighth = length * slices * element_bytes(dtype) / 8;
    assert_in_range(midspan_plan_workspace_size(&plan.base), 0,
                    (eighth > 16 << 20 ? eighth : 16 << 20) + (int64_t)threads * (2 << 20));
}

static void the_workspace_keeps_to_its_limit(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 200000; i++) {
        const int64_t length = 1 + random_below(&seed, (int64_t)1 << random_below(&seed, 36));
        const int64_t slices = 1 + random_below(&seed, (int64_t)1 << random_below(&seed, 22));
        check_workspace((midspan_dtype)(1 + i % 12), length, slices, (int)random_below(&seed, 2),
                        1 << random_below(&seed, 8));
    }
}

/* Windows that overlap give any number of elements from a small buffer. */
enum { WINDOW = 1 << 16 };
static uint8_t windowed[2 * WINDOW];

static void more_than_2_to_the_32_elements(void **state) {
    (void)state;
    const int64_t shape[] = {WINDOW + 1, WINDOW};
    const int64_t count = shape[0] * shape[1];
    memset(windowed, 9, sizeof windowed);
    windowed[2 * WINDOW - 1] = 200;
    uint8_t value;
    int64_t index;
    const midspan_tensor x = {windowed, MIDSPAN_UINT8, 2, shape, (int64_t[]){1, 1}, 0};
    assert_int_equal(
        midspan_kthvalue(&x, count, &(midspan_tensor){.data = &value, .dtype = MIDSPAN_UINT8},
                         &(midspan_tensor){.data = &index, .dtype = MIDSPAN_INT64}, NULL),
        MIDSPAN_OK);
    assert_int_equal(value, 200);
    assert_int_equal(index, count - 1);
}

/* Many threads give a large workspace back together. The sums i + j are symmetric. */
static void a_call_may_own_a_large_workspace(void **state) {
    (void)state;
    enum { WINDOWS = 1 << 12 };
    static int32_t data[WINDOWS + WINDOW];
    for (int32_t i = 0; i < WINDOWS + WINDOW; i++)
        data[i] = i;
    int32_t median;
    const midspan_tensor x = {
        data, MIDSPAN_INT32, 2, (int64_t[]){WINDOWS, WINDOW}, (int64_t[]){4, 4}, 0};
    const midspan_tensor values = {.data = &median, .dtype = MIDSPAN_INT32};
    const midspan_select_options options = {.execution.threads = 8};
    ms_selection_plan plan;
    assert_int_equal(ms_plan_median(&plan, &x, &values, NULL, &options, ms_usual_tuning()),
                     MIDSPAN_OK);
    assert_true(midspan_plan_workspace_size(&plan.base) > 33 << 20);
    assert_int_equal(midspan_median(&x, &values, NULL, &options), MIDSPAN_OK);
    assert_int_equal(median, (WINDOWS + WINDOW) / 2 - 1);
}

static bool cancel(void *context, double fraction) {
    *(double *)context = fraction;
    return false;
}

static void a_long_pass_can_be_cancelled(void **state) {
    (void)state;
    double fraction = -1;
    uint8_t value = 77;
    const midspan_tensor x = {
        windowed, MIDSPAN_UINT8, 3, (int64_t[]){4, WINDOW, WINDOW}, (int64_t[]){0, 1, 1}, 0};
    const midspan_select_options options = {
        .execution = {.threads = 2, .progress = cancel, .progress_context = &fraction}};
    assert_int_equal(midspan_median(&x, &(midspan_tensor){.data = &value, .dtype = MIDSPAN_UINT8},
                                    NULL, &options),
                     MIDSPAN_CANCELLED);
    assert_true(fraction >= 0 && fraction < 1);
    assert_int_equal(value, 77);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fooled_sample_costs_a_pass_for_each_bit_at_most),
        cmocka_unit_test(many_ranks_take_two_passes),
        cmocka_unit_test(many_ranks_of_a_slice_that_is_nearly_all_nan),
        cmocka_unit_test(keys_that_fool_every_round_are_selected),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(indices_follow_the_axes_and_not_memory),
        cmocka_unit_test(the_workspace_keeps_to_its_limit),
        cmocka_unit_test(more_than_2_to_the_32_elements),
        cmocka_unit_test(a_call_may_own_a_large_workspace),
        cmocka_unit_test(a_long_pass_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
