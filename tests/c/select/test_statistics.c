/* Quantiles, the MAD and masks through the public calls: known values, and refusals. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include <midspan/midspan.h>

#include "runtime/unit.h"
#include "support/random.h"

#define VECTOR(type, array)                                                                        \
    ((midspan_tensor){(array), (type), 1, (int64_t[]){sizeof(array) / sizeof *(array)}, NULL, 0})
#define SCALAR(type, address) ((midspan_tensor){.data = (address), .dtype = (type)})

static double quantile(midspan_tensor x, double q, midspan_quantile_method method) {
    double value[1];
    assert_int_equal(
        midspan_quantile(&x, &q, 1, method, &VECTOR(MIDSPAN_FLOAT64, value), NULL, NULL),
        MIDSPAN_OK);
    return value[0];
}

static double between(double a, double b, double q) {
    double pair[] = {b, a};
    return quantile(VECTOR(MIDSPAN_FLOAT64, pair), q, MIDSPAN_QUANTILE_LINEAR);
}

static int64_t time_between(int64_t a, int64_t b, double q) {
    int64_t pair[] = {b, a}, value[1];
    assert_int_equal(midspan_quantile(&VECTOR(MIDSPAN_TIME64, pair), &q, 1, MIDSPAN_QUANTILE_LINEAR,
                                      &VECTOR(MIDSPAN_TIME64, value), NULL, NULL),
                     MIDSPAN_OK);
    return value[0];
}

/* NumPy's results at 0.4. */
TEST(each_name_gives_its_method) {
    static const struct {
        const char *name;
        bool picks;
        double value;
    } known[] = {{"linear", false, 29},
                 {"lower", true, 20},
                 {"higher", true, 35},
                 {"nearest", true, 35},
                 {"midpoint", false, 27.5},
                 {"inverted_cdf", true, 20},
                 {"averaged_inverted_cdf", false, 27.5},
                 {"closest_observation", true, 20},
                 {"interpolated_inverted_cdf", false, 20},
                 {"hazen", false, 27.5},
                 {"weibull", false, 26},
                 {"median_unbiased", false, 27},
                 {"normal_unbiased", false, 27.125}};
    int16_t x[] = {50, 15, 35, 20, 40};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        midspan_quantile_method method;
        bool picks;
        assert_int_equal(midspan_quantile_method_named(known[i].name, &method, &picks), MIDSPAN_OK);
        assert_int_equal(method, i);
        assert_int_equal(picks, known[i].picks);
        assert_true(fabs(quantile(VECTOR(MIDSPAN_INT16, x), 0.4, method) - known[i].value) < 1e-13);
        expect_failure(midspan_quantile_method_named("Linear", &method, NULL), MIDSPAN_ERROR_VALUE,
                       known[i].name);
    }
}

TEST(interpolation_neither_overflows_nor_wraps) {
    assert_true(between(-DBL_MAX, DBL_MAX, 0.75) == DBL_MAX / 2);
    assert_true(between(1, INFINITY, 0.01) == INFINITY && between(1, INFINITY, 0) == 1);
    assert_true(between(-INFINITY, 1, 0.99) == -INFINITY && between(-INFINITY, 1, 1) == 1);
    assert_true(between(INFINITY, INFINITY, 0.5) == INFINITY);
    assert_true(isnan(between(-INFINITY, INFINITY, 0.3)));
    int8_t bytes[] = {-128, 127};
    assert_true(quantile(VECTOR(MIDSPAN_INT8, bytes), 0.25, MIDSPAN_QUANTILE_LINEAR) == -64.25);
    assert_int_equal(time_between(-INT64_MAX, INT64_MAX, 0.75), INT64_MAX / 2);
    assert_int_equal(time_between(INT64_MAX - 10, INT64_MAX, 0.3), INT64_MAX - 7);
    assert_int_equal(time_between(-4, -1, 0.5), -2);
    assert_int_equal(time_between(INT64_MIN, 5, 1), INT64_MIN);
}

TEST(a_quantile_never_falls_as_q_rises) {
    enum { COUNT = 999 };
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        double x[3], q[COUNT], values[COUNT];
        for (int i = 0; i < 3; i++)
            x[i] = (random_unit(&seed) - 0.5) * pow(3, (double)random_below(&seed, 4));
        /* Neighbouring numbers around the places where the formula changes. */
        for (int i = 0; i < COUNT; i++)
            q[i] = i % 333 ? nextafter(q[i - 1], 1) : (i / 333.0 + 1) / 4 * (1 - 0x1p-46);
        midspan_tensor input = VECTOR(round % 2 ? MIDSPAN_FLOAT64 : MIDSPAN_INT64, x);
        assert_int_equal(midspan_quantile(&input, q, COUNT, (midspan_quantile_method)(round % 13),
                                          &VECTOR(MIDSPAN_FLOAT64, values), NULL, NULL),
                         MIDSPAN_OK);
        for (int i = 1; i < COUNT; i++)
            assert_true(values[i - 1] <= values[i]);
    }
}

TEST(ranks_stay_in_range_at_any_count) {
    int64_t rank;
    double fraction;
    for (int method = 0; method <= MIDSPAN_QUANTILE_NORMAL_UNBIASED; method++) {
        assert_int_equal(midspan_quantile_rank(1, method, INT64_MAX, &rank, &fraction), MIDSPAN_OK);
        assert_true(rank == INT64_MAX - 1 && fraction == 0);
        assert_int_equal(midspan_quantile_rank(0, method, 1, &rank, &fraction), MIDSPAN_OK);
        assert_true(rank == 0 && fraction == 0);
    }
    assert_int_equal(midspan_quantile_rank(0.25, 0, 40000000002, &rank, &fraction), MIDSPAN_OK);
    assert_true(rank == 10000000000 && fraction == 0.25);
    expect_failure(midspan_quantile_rank(0.5, 0, 0, &rank, &fraction), MIDSPAN_ERROR_VALUE,
                   "count is 0");
    expect_failure(midspan_quantile_rank(0.5, 0, 1, &rank, NULL), MIDSPAN_ERROR_NULL,
                   "fraction is null");
}

TEST(the_mad_is_scipys) {
    uint8_t x[] = {0, 255, 1, 2, 4, 7};
    float infinite[] = {1, INFINITY, INFINITY}, undefined;
    double mad;
    assert_int_equal(midspan_mad(&VECTOR(MIDSPAN_UINT8, x), MIDSPAN_MAD_NORMAL,
                                 &SCALAR(MIDSPAN_FLOAT64, &mad), NULL),
                     MIDSPAN_OK);
    assert_true(mad == 2.5 / MIDSPAN_MAD_NORMAL);
    assert_int_equal(midspan_mad(&VECTOR(MIDSPAN_FLOAT32, infinite), 1,
                                 &SCALAR(MIDSPAN_FLOAT32, &undefined), NULL),
                     MIDSPAN_OK);
    assert_true(isnan(undefined));
}

TEST(empty_inputs_and_lists) {
    const midspan_tensor empty = {NULL, MIDSPAN_TIME64, 1, (int64_t[]){0}, NULL, 0};
    int64_t values[2], indices[2], count = 9, x[] = {1};
    const midspan_select_options options = {.counts = &SCALAR(MIDSPAN_INT64, &count)};
    assert_int_equal(midspan_quantile(&empty, (double[]){1, 0}, 2, MIDSPAN_QUANTILE_LOWER,
                                      &VECTOR(MIDSPAN_TIME64, values),
                                      &VECTOR(MIDSPAN_INT64, indices), &options),
                     MIDSPAN_OK);
    assert_true(values[0] == INT64_MIN && values[1] == INT64_MIN && indices[0] == 0 &&
                indices[1] == 0 && count == 0);
    assert_int_equal(midspan_quantile(&VECTOR(MIDSPAN_TIME64, x), NULL, 0, 0, &empty, NULL, NULL),
                     MIDSPAN_OK);
}

TEST(a_plan_copies_q_and_a_run_takes_the_masks) {
    float x[] = {5, 1, 9, 3, 7}, values[2];
    bool where[] = {1, 1, 0, 1, 1}, mask[] = {0, 1, 0, 0, 0};
    double q[] = {1, 0.25};
    const midspan_select_options options = {.where = &VECTOR(MIDSPAN_BOOL, where),
                                            .mask = &VECTOR(MIDSPAN_BOOL, mask)};
    midspan_plan *plan;
    assert_int_equal(midspan_plan_quantile(&plan, &VECTOR(MIDSPAN_FLOAT32, x), q, 2, 0,
                                           &VECTOR(MIDSPAN_FLOAT32, values), NULL, &options),
                     MIDSPAN_OK);
    q[0] = q[1] = 0;
    const size_t size = midspan_plan_workspace_size(plan);
    void *space = malloc(size);
    assert_int_equal(
        midspan_run_select_masked(plan, x, where, mask, values, NULL, NULL, space, size),
        MIDSPAN_OK);
    assert_true(values[0] == 7 && values[1] == 4);
    assert_int_equal(
        midspan_run_select_masked(plan, x, where, where, values, NULL, NULL, space, size),
        MIDSPAN_OK);
    assert_true(isnan(values[0]) && isnan(values[1]));
    expect_failure(midspan_run_select(plan, x, values, NULL, space, size), MIDSPAN_ERROR_NULL,
                   "where is null");
    expect_failure(midspan_run_select_masked(plan, x, where, mask, values, NULL, q, space, size),
                   MIDSPAN_ERROR_VALUE, "without counts");
    expect_failure(
        midspan_run_select_masked(plan, x, values, mask, values, NULL, NULL, space, size),
        MIDSPAN_ERROR_VALUE, "overlaps where");
    free(space);
    midspan_plan_destroy(plan);
}

TEST(bad_quantiles_and_scales_are_refused) {
    int32_t numbers[] = {1, 2, 3}, picked[1] = {0};
    double wide[1] = {0};
    int64_t index[1] = {0};
    const midspan_tensor x = VECTOR(MIDSPAN_INT32, numbers), values = VECTOR(MIDSPAN_FLOAT64, wide);
    const double *half = (double[]){0.5, 0.5};
    expect_failure(midspan_quantile(&x, (double[]){95}, 1, 0, &values, NULL, NULL),
                   MIDSPAN_ERROR_VALUE, "q is 95; it must be 0 to 1 (divide a percentile by 100)");
    expect_failure(midspan_quantile(&x, (double[]){-0.1}, 1, 0, &values, NULL, NULL),
                   MIDSPAN_ERROR_VALUE, "q is -0.1");
    expect_failure(midspan_quantile(&x, (double[]){NAN}, 1, 0, &values, NULL, NULL),
                   MIDSPAN_ERROR_VALUE, "q is nan");
    expect_failure(midspan_quantile(&x, NULL, 1, 0, &values, NULL, NULL), MIDSPAN_ERROR_NULL,
                   "q is null");
    expect_failure(midspan_quantile(&x, half, -1, 0, &values, NULL, NULL), MIDSPAN_ERROR_VALUE,
                   "q_count is -1");
    expect_failure(midspan_quantile(&x, half, INT64_MAX, 0, &values, NULL, NULL),
                   MIDSPAN_ERROR_MEMORY, "out of memory");
    expect_failure(midspan_quantile(&x, half, 1, 13, &values, NULL, NULL), MIDSPAN_ERROR_VALUE,
                   "method is 13");
    expect_failure(midspan_quantile(&x, half, 2, 0, &values, NULL, NULL), MIDSPAN_ERROR_SHAPE,
                   "must be (2) or (2, 1)");
    expect_failure(midspan_quantile(&x, half, 1, 0, &VECTOR(MIDSPAN_INT32, picked), NULL, NULL),
                   MIDSPAN_ERROR_TYPE, "must be float64");
    expect_failure(midspan_quantile(&x, half, 1, 0, &values, &VECTOR(MIDSPAN_INT64, index), NULL),
                   MIDSPAN_ERROR_VALUE, "linear, which has no indices");
    for (int i = 0; i < 4; i++)
        expect_failure(midspan_mad(&x, (double[]){0, -1, NAN, INFINITY}[i], &values, NULL),
                       MIDSPAN_ERROR_VALUE, "scale is");
    assert_true(wide[0] == 0 && picked[0] == 0 && index[0] == 0);
}

TEST(bad_masks_and_counts_are_refused) {
    int32_t numbers[] = {1, 2, 3}, value = 0;
    bool flags[3] = {0}, two[2] = {0};
    const midspan_tensor x = VECTOR(MIDSPAN_INT32, numbers), values = SCALAR(MIDSPAN_INT32, &value);
    const midspan_tensor good = VECTOR(MIDSPAN_BOOL, flags), narrow = VECTOR(MIDSPAN_BOOL, two);
    const midspan_tensor deep = {flags, MIDSPAN_BOOL, 2, (int64_t[]){1, 3}, NULL, 0};
    const struct {
        midspan_select_options options;
        midspan_status status;
        const char *message;
    } cases[] = {{{.where = &x}, MIDSPAN_ERROR_TYPE, "where has type int32; it must be boolean"},
                 {{.mask = &narrow},
                  MIDSPAN_ERROR_SHAPE,
                  "mask has shape (2); it must broadcast to x's shape (3)"},
                 {{.where = &deep}, MIDSPAN_ERROR_SHAPE, "where has shape (1, 3)"},
                 {{.where = &good}, MIDSPAN_ERROR_NULL, "counts is null"},
                 {{.counts = &values}, MIDSPAN_ERROR_TYPE, "counts has type int32"},
                 {{.counts = &narrow}, MIDSPAN_ERROR_SHAPE, "counts has shape (2)"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_failure(midspan_median(&x, &values, NULL, &cases[i].options), cases[i].status,
                       cases[i].message);
        expect_failure(midspan_kthvalue(&x, 1, &values, NULL, &cases[i].options),
                       MIDSPAN_ERROR_VALUE, "null for kthvalue");
    }
    expect_failure(midspan_median(&good, &SCALAR(MIDSPAN_BOOL, two), NULL, NULL),
                   MIDSPAN_ERROR_TYPE, "x has type bool");
    assert_int_equal(value, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_name_gives_its_method),
        cmocka_unit_test(interpolation_neither_overflows_nor_wraps),
        cmocka_unit_test(a_quantile_never_falls_as_q_rises),
        cmocka_unit_test(ranks_stay_in_range_at_any_count),
        cmocka_unit_test(the_mad_is_scipys),
        cmocka_unit_test(empty_inputs_and_lists),
        cmocka_unit_test(a_plan_copies_q_and_a_run_takes_the_masks),
        cmocka_unit_test(bad_quantiles_and_scales_are_refused),
        cmocka_unit_test(bad_masks_and_counts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
