/* cdist's backward: known values, batches, long sums and refusals. */
#include <math.h>
#include <stdlib.h>

#include "runtime/unit.h"
#include "support/random.h"

#define TENSOR(values, ...)                                                                        \
    (&(midspan_tensor){values, MIDSPAN_FLOAT32,                                                    \
                       sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),                         \
                       (int64_t[]){__VA_ARGS__}, NULL, 0})

static float *random_values(int64_t count, uint64_t seed) {
    float *values = malloc((size_t)count * sizeof *values);
    assert_non_null(values);
    for (int64_t at = 0; at < count; at++)
        values[at] = (float)(2 * random_unit(&seed) - 1);
    return values;
}

TEST(close_rows_of_two_types_far_from_the_origin) {
    float a[] = {30003, 30004};
    double b[] = {30000, 30000, 30003, 30004, 30003, 30004.5};
    float out_a[2], out_b[6];
    const midspan_tensor wide = {b, MIDSPAN_FLOAT64, 2, (int64_t[]){3, 2}, NULL, 0};
    assert_int_equal(midspan_cdist_backward(TENSOR(a, 1, 2), &wide, 2,
                                            TENSOR(((float[]){5, 7, 1}), 1, 3), NULL,
                                            TENSOR(out_a, 1, 2), TENSOR(out_b, 3, 2), NULL),
                     MIDSPAN_OK);
    assert_memory_equal(out_a, ((float[]){3, 3}), sizeof out_a);
    assert_memory_equal(out_b, ((float[]){-3, -4, 0, 0, 0, 1}), sizeof out_b);
}

/* Small items go to a thread each, and the threads share a large one. */
TEST(each_item_of_a_batch_has_the_bits_of_a_call_on_it_alone) {
    static const int64_t sizes[][3] = {{5, 7, 3}, {60, 50, 9}, {420, 400, 70}};
    for (int trial = 0; trial < 6; trial++) {
        const int64_t n = sizes[trial / 2][0], k = sizes[trial / 2][1], m = sizes[trial / 2][2];
        const int64_t outer = n < 100 ? 5 : 1, items = outer * 3;
        const double p = 1 + trial % 2;
        float *a = random_values(outer * n * m, 1), *b = random_values(3 * k * m, 2);
        float *grad = random_values(items * n * k, 3);
        float *all = random_values(items * (n + k) * m, 4), *one = random_values((n + k) * m, 5);
        float *all_b = all + items * n * m;
        const midspan_cdist_options options = {.execution.threads = 3};
        assert_int_equal(midspan_cdist_backward(TENSOR(a, outer, 1, n, m), TENSOR(b, 3, k, m), p,
                                                TENSOR(grad, outer, 3, n, k), NULL,
                                                TENSOR(all, outer, 3, n, m),
                                                TENSOR(all_b, outer, 3, k, m), &options),
                         MIDSPAN_OK);
        for (int64_t item = 0; item < items; item++) {
            assert_int_equal(midspan_cdist_backward(TENSOR(a + item / 3 * n * m, n, m),
                                                    TENSOR(b + item % 3 * k * m, k, m), p,
                                                    TENSOR(grad + item * n * k, n, k), NULL,
                                                    TENSOR(one, n, m), TENSOR(one + n * m, k, m),
                                                    NULL),
                             MIDSPAN_OK);
            assert_memory_equal(all + item * n * m, one, (size_t)(n * m) * sizeof *one);
            assert_memory_equal(all_b + item * k * m, one + n * m, (size_t)(k * m) * sizeof *one);
        }
        free(a), free(b), free(grad), free(all), free(one);
    }
}

/* Equal terms all round the same way, so one running sum would be off by 1%. */
TEST(a_centre_with_a_million_points_keeps_the_bound) {
    enum { POINTS = 1000000 };
    float weight = 0.1F, got = 0;
    const int64_t repeated[] = {0, 0};
    const midspan_tensor points = {
        &(float){0}, MIDSPAN_FLOAT32, 2, (int64_t[]){POINTS, 1}, repeated, 0};
    const midspan_tensor grad = {&weight, MIDSPAN_FLOAT32, 2, points.shape, repeated, 0};
    assert_int_equal(midspan_cdist_backward(&points, TENSOR(&(float){1}, 1, 1), 2, &grad, NULL,
                                            NULL, TENSOR(&got, 1, 1), NULL),
                     MIDSPAN_OK);
    assert_true(fabs(got / (weight * (double)POINTS) - 1) < 2e-5);
}

TEST(no_partners_give_a_gradient_of_zero) {
    float got[] = {7, 7, 7, 7};
    assert_int_equal(midspan_cdist_backward(TENSOR(NULL, 0, 2),
                                            TENSOR(((float[]){1, 2, 3, 4}), 2, 1, 2), 2,
                                            TENSOR(NULL, 2, 0, 1), NULL, TENSOR(NULL, 2, 0, 2),
                                            TENSOR(got, 2, 1, 2), NULL),
                     MIDSPAN_OK);
    assert_memory_equal(got, (float[4]){0}, sizeof got);
}

TEST(the_workspace_does_not_grow_with_the_pairs) {
    enum { ROWS = 100000, COLUMNS = 16 };
    const midspan_tensor *x = TENSOR(NULL, ROWS, COLUMNS);
    const midspan_cdist_options options = {.execution.threads = 2};
    midspan_plan *plan;
    assert_int_equal(
        midspan_plan_cdist_backward(&plan, x, x, 3, TENSOR(NULL, ROWS, ROWS), NULL, x, x, &options),
        MIDSPAN_OK);
    assert_in_range(midspan_plan_workspace_size(plan), 1,
                    (size_t)(2 * COLUMNS + 96) * ROWS * sizeof(float) +
                        ((size_t)(16 + 8 + 4) << 20));
    midspan_plan_destroy(plan);
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    float rows[12] = {0};
    float got[12] = {7};
    const midspan_tensor *a = TENSOR(rows, 3, 2), *b = TENSOR(rows, 2, 2),
                         *grad = TENSOR(rows, 3, 2);
    const midspan_tensor *out = TENSOR(got, 3, 2);
    const midspan_cdist_options cosine = {.metric = MIDSPAN_COSINE};
    expect_failure(midspan_cdist_backward(a, b, 2, grad, NULL, out, NULL, &cosine),
                   MIDSPAN_ERROR_VALUE, "only the p-norms");
    expect_failure(midspan_cdist_backward(a, b, -1, grad, NULL, out, NULL, NULL),
                   MIDSPAN_ERROR_VALUE, "p is -1");
    expect_failure(midspan_cdist_backward(a, NULL, 2, grad, NULL, out, NULL, NULL),
                   MIDSPAN_ERROR_NULL, "b is null");
    expect_failure(midspan_cdist_backward(a, b, 2, NULL, NULL, out, NULL, NULL), MIDSPAN_ERROR_NULL,
                   "grad");
    expect_failure(midspan_cdist_backward(a, b, 2, grad, NULL, NULL, NULL, NULL),
                   MIDSPAN_ERROR_NULL, "at least one");
    expect_failure(midspan_cdist_backward(a, TENSOR(rows, 2, 3), 2, grad, NULL, out, NULL, NULL),
                   MIDSPAN_ERROR_SHAPE, "columns");
    expect_failure(midspan_cdist_backward(a, b, 2, b, NULL, out, NULL, NULL), MIDSPAN_ERROR_SHAPE,
                   "grad has shape (2, 2); it must be (3, 2)");
    expect_failure(midspan_cdist_backward(a, b, 2, grad, b, out, NULL, NULL), MIDSPAN_ERROR_SHAPE,
                   "distances has shape (2, 2)");
    expect_failure(midspan_cdist_backward(a, b, 2, grad, NULL, NULL, out, NULL),
                   MIDSPAN_ERROR_SHAPE, "out_b has shape (3, 2); it must be (2, 2)");
    expect_failure(midspan_cdist_backward(a, TENSOR(rows, 2, 2, 2), 2, TENSOR(rows, 2, 3, 2), NULL,
                                          out, NULL, NULL),
                   MIDSPAN_ERROR_SHAPE, "it must be (2, 3, 2)");
    expect_failure(midspan_cdist_backward(a, b, 2, grad, NULL, out, TENSOR(got + 4, 2, 2), NULL),
                   MIDSPAN_ERROR_VALUE, "overlaps");
    midspan_plan *plan;
    assert_int_equal(midspan_plan_cdist_backward(&plan, a, b, 2, grad, NULL, out, NULL, NULL),
                     MIDSPAN_OK);
    expect_failure(midspan_run_cdist_backward(plan, rows, rows, rows, NULL, got, got + 8, NULL, 0),
                   MIDSPAN_ERROR_VALUE, "out_b is given");
    midspan_plan_destroy(plan);
    assert_true(got[0] == 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(close_rows_of_two_types_far_from_the_origin),
        cmocka_unit_test(each_item_of_a_batch_has_the_bits_of_a_call_on_it_alone),
        cmocka_unit_test(a_centre_with_a_million_points_keeps_the_bound),
        cmocka_unit_test(no_partners_give_a_gradient_of_zero),
        cmocka_unit_test(the_workspace_does_not_grow_with_the_pairs),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
