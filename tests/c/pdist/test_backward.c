/* The backward's known values and its refusals. */
#include <math.h>

#include "runtime/unit.h"

static midspan_tensor matrix(float *data, const int64_t shape[2]) {
    return (midspan_tensor){data, MIDSPAN_FLOAT32, 2, shape, NULL, 0};
}

static midspan_tensor vector(float *data, const int64_t *count) {
    return (midspan_tensor){data, MIDSPAN_FLOAT32, 1, count, NULL, 0};
}

TEST(the_gradient_is_finite_wherever_the_true_one_is) {
    static const struct {
        double p;
        float rows[4];
        float grad;
        float wanted[2];
    } cases[] = {
        {33, {20, 10}, 1, {1, 0x1p-32F}},
        {2, {3e20F, 4e20F}, 1, {0.6F, 0.8F}},
        {2, {3e-25F, 4e-25F}, 1, {0.6F, 0.8F}},
        {2, {0x3p-149F, 0x4p-149F}, 1, {0.6F, 0.8F}},
        {2, {0x3p125F, 0x4p125F, -0x3p125F, -0x4p125F}, 1, {0.6F, 0.8F}},
        {2, {3e-20F, 4e-20F}, 1e30F, {0.6e30F, 0.8e30F}},
        {2, {5, 5, 5, 5}, 1, {0, 0}},
        {3, {0x1p100F, 0x1p-26F}, 0x1p127F, {0x1p127F, 0x1p-125F}},
        {0.5, {0x1p120F, 0x1p-148F}, 0x1p-20F, {0x1p-20F, 0x1p114F}},
        {4, {3e30F, 3e30F, 0, 0}, 1, {0.59460356F, 0.59460356F}},
        {1.5, {0x1p100F, 0x1p-100F}, 1, {1, 0x1p-100F}},
        {9, {0x1p-148F, 0x1p-149F}, 1, {0.99826709F, 0.0038994808F}},
        {0.5, {-3, 0}, 1, {-1, 0}},
        {1e-6, {3, 0}, 1, {1, 0}},
        {1e300, {-7, 7}, 1, {-0.5F, 0.5F}},
        {1, {INFINITY, 0}, 2, {2, 0}},
        {0, {3, 4}, 1, {0, 0}},
        {INFINITY, {-7, 7}, 1, {-1, 1}},
        {INFINITY, {3e38F, 2e38F, -3e38F, -3e38F}, 1, {1, 0}},
    };
    const int64_t shape[] = {2, 2};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        float got[4];
        const midspan_tensor x = matrix((float *)cases[at].rows, shape);
        const midspan_tensor grad = vector((float *)&cases[at].grad, &(int64_t){1});
        const midspan_tensor out = matrix(got, shape);
        assert_int_equal(midspan_pdist_backward(&x, cases[at].p, &grad, NULL, &out, NULL),
                         MIDSPAN_OK);
        for (int column = 0; column < 2; column++) {
            const float wanted = cases[at].wanted[column];
            if (!(fabsf(got[column] - wanted) <= 1e-5F * fabsf(wanted)) ||
                got[column + 2] != -got[column])
                fail_msg("case %zu, column %d is %g, not %g", at, column, got[column], wanted);
        }
    }
}

TEST(a_gradient_that_is_not_finite_reaches_only_columns_with_a_slope) {
    /* The first two rows are equal. The last has the largest step, a smaller one, and none. */
    float rows[] = {1, 2, 3, 1, 2, 3, 4, 1, 3};
    static const double ps[] = {0.3, 0.5, 1, 1.7, 2, 3, 33, 1e7, INFINITY};
    static const float weights[] = {NAN, INFINITY, -INFINITY};
    const midspan_tensor x = matrix(rows, (int64_t[]){3, 3});
    for (size_t at = 0; at < 3 * (sizeof ps / sizeof *ps); at++) {
        const double p = ps[at / 3];
        const float weight = weights[at % 3];
        const float smaller = isinf(p) ? 0 : weight;
        const float wanted[] = {0, 0, 0, -weight, smaller, 0, weight, -smaller, 0};
        float got[9];
        const midspan_tensor grad = vector((float[]){weight, 0, weight}, &(int64_t){3});
        const midspan_tensor out = matrix(got, x.shape);
        assert_int_equal(midspan_pdist_backward(&x, p, &grad, NULL, &out, NULL), MIDSPAN_OK);
        for (int entry = 0; entry < 9; entry++)
            if (isnan(wanted[entry]) ? !isnan(got[entry]) : got[entry] != wanted[entry])
                fail_msg("p %g, weight %g: entry %d is %g, not %g", p, weight, entry, got[entry],
                         wanted[entry]);
    }
}

TEST(fewer_than_two_rows_have_a_gradient_of_zero) {
    float row[] = {1, 2};
    float got[] = {7, 7};
    const midspan_tensor grad = vector(NULL, &(int64_t){0});
    const midspan_tensor none = matrix(NULL, (int64_t[]){0, 5});
    assert_int_equal(midspan_pdist_backward(&none, 2, &grad, NULL, &none, NULL), MIDSPAN_OK);
    const midspan_tensor x = matrix(row, (int64_t[]){1, 2});
    const midspan_tensor out = matrix(got, x.shape);
    assert_int_equal(midspan_pdist_backward(&x, 2, &grad, NULL, &out, NULL), MIDSPAN_OK);
    assert_true(got[0] == 0 && got[1] == 0);
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    float rows[6] = {0};
    float weights[3] = {0};
    float got[6] = {7};
    const midspan_tensor x = matrix(rows, (int64_t[]){3, 2});
    const midspan_tensor grad = vector(weights, &(int64_t){3});
    const midspan_tensor out = matrix(got, x.shape);
    const midspan_tensor short_grad = vector(weights, &(int64_t){2});
    const midspan_tensor turned = matrix(got, (int64_t[]){2, 3});
    const midspan_pdist_options ranged = {.range = &(midspan_range){0, 3}};
    expect_failure(midspan_pdist_backward(&x, 2, NULL, NULL, &out, NULL), MIDSPAN_ERROR_NULL,
                   "grad");
    expect_failure(midspan_pdist_backward(&x, -1, &grad, NULL, &out, NULL), MIDSPAN_ERROR_VALUE,
                   "p is -1");
    expect_failure(midspan_pdist_backward(&x, 2, &short_grad, NULL, &out, NULL),
                   MIDSPAN_ERROR_SHAPE, "must be (3) for 3 rows");
    expect_failure(midspan_pdist_backward(&x, 2, &grad, NULL, &turned, NULL), MIDSPAN_ERROR_SHAPE,
                   "must be (3, 2)");
    expect_failure(midspan_pdist_backward(&x, 2, &grad, NULL, &out, &ranged), MIDSPAN_ERROR_VALUE,
                   "range");
    expect_failure(midspan_pdist_backward(&x, 2, &grad, NULL, &x, NULL), MIDSPAN_ERROR_VALUE,
                   "overlaps");
    expect_failure(midspan_pdist_backward(&x, 2, &grad, &short_grad, &out, NULL),
                   MIDSPAN_ERROR_SHAPE, "distances has shape (2)");
    midspan_plan *plan;
    assert_int_equal(midspan_plan_pdist_backward(&plan, &x, 2, &grad, NULL, &out, NULL),
                     MIDSPAN_OK);
    expect_failure(midspan_run_pdist(plan, rows, got, NULL, 0), MIDSPAN_ERROR_VALUE,
                   "for pdist_backward");
    midspan_plan_destroy(plan);
    assert_true(got[0] == 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_is_finite_wherever_the_true_one_is),
        cmocka_unit_test(a_gradient_that_is_not_finite_reaches_only_columns_with_a_slope),
        cmocka_unit_test(fewer_than_two_rows_have_a_gradient_of_zero),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
