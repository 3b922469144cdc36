/* The median of all distances: its edges, its refusals, its workspace and its number of passes. */
#include <math.h>
#include <stdlib.h>

#include "ops/pdist_median.h"
#include "runtime/unit.h"
#include "support/random.h"

static float median_of(void *data, int64_t rows, int64_t columns, midspan_even even) {
    float middle = -1;
    const midspan_tensor x = {data, MIDSPAN_FLOAT32, 2, (int64_t[]){rows, columns}, NULL, 0};
    const midspan_tensor out = {.data = &middle, .dtype = MIDSPAN_FLOAT32};
    assert_int_equal(
        midspan_pdist_median(&x, 2, &out, &(midspan_pdist_median_options){.even = even}),
        MIDSPAN_OK);
    return middle;
}

TEST(known_values) {
    float line[] = {0, 1, 3, 7}; /* 1 2 3 4 6 7 */
    assert_true(median_of(line, 4, 1, MIDSPAN_EVEN_LOWER) == 3);
    assert_true(median_of(line, 4, 1, MIDSPAN_EVEN_MEAN) == 3.5F);
    assert_true(isnan(median_of(line, 1, 4, MIDSPAN_EVEN_LOWER)));
    assert_true(isnan(median_of(NULL, 0, 4, MIDSPAN_EVEN_MEAN)));
    assert_true(median_of(NULL, 5, 0, MIDSPAN_EVEN_LOWER) == 0);
    assert_true(median_of(NULL, (int64_t)1 << 32, 0, MIDSPAN_EVEN_LOWER) == 0);
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    float rows[4] = {0};
    float middle = -1;
    const midspan_tensor x = {rows, MIDSPAN_FLOAT32, 2, (int64_t[]){2, 2}, NULL, 0};
    midspan_tensor out = {.data = &middle, .dtype = MIDSPAN_FLOAT32};
    expect_failure(midspan_pdist_median(NULL, 2, &out, NULL), MIDSPAN_ERROR_NULL, "x is null");
    expect_failure(midspan_pdist_median(&x, 2, NULL, NULL), MIDSPAN_ERROR_NULL, "out is null");
    expect_failure(midspan_pdist_median(&x, NAN, &out, NULL), MIDSPAN_ERROR_VALUE, "p is nan");
    expect_failure(midspan_pdist_median(&x, 2, &x, NULL), MIDSPAN_ERROR_SHAPE, "out has rank 2");
    expect_failure(midspan_pdist_median(&x, 2, &out, &(midspan_pdist_median_options){.even = 2}),
                   MIDSPAN_ERROR_VALUE, "even is 2");
    expect_failure(midspan_pdist_median(&x, 1, &out, &(midspan_pdist_median_options){.squared = 1}),
                   MIDSPAN_ERROR_VALUE, "squared needs p = 2");
    out.dtype = MIDSPAN_INT32;
    expect_failure(midspan_pdist_median(&x, 2, &out, NULL), MIDSPAN_ERROR_TYPE,
                   "out has type int32");
    assert_true(middle == -1);
}

TEST(a_hundred_thousand_rows_need_under_256_mebibytes) {
    for (midspan_dtype dtype = MIDSPAN_FLOAT16; dtype <= MIDSPAN_FLOAT64; dtype++) {
        const midspan_tensor x = {NULL, dtype, 2, (int64_t[]){100000, 16}, NULL, 0};
        const midspan_pdist_median_options options = {.execution.threads = 64};
        ms_fusion_plan plan;
        assert_int_equal(ms_fusion_plan_init(&plan, &x, 2, &(midspan_tensor){.dtype = dtype},
                                             &options,
                                             &(ms_fusion_tuning){.isa = ms_isa_default()}),
                         MIDSPAN_OK);
        assert_in_range(midspan_plan_workspace_size(&plan.base), 1, 256 << 20);
    }
}

enum { ROWS = 3000, COLUMNS = 4 };

static int passes_over(const float *data, ms_fusion_tuning tuning) {
    const midspan_tensor x = {NULL, MIDSPAN_FLOAT32, 2, (int64_t[]){ROWS, COLUMNS}, NULL, 0};
    ms_fusion_plan plan;
    float middle;
    tuning.isa = ms_isa_default();
    assert_int_equal(
        ms_fusion_plan_init(&plan, &x, 2, &(midspan_tensor){.dtype = x.dtype}, NULL, &tuning),
        MIDSPAN_OK);
    assert_true(plan.fused);
    char *workspace = aligned_alloc(MS_CACHE_LINE, (size_t)plan.base.scratch_bytes);
    assert_non_null(workspace);
    const int passes =
        ms_run_fusion(&plan, data, (char *)&middle, workspace, &(ms_team){.threads = 1});
    free(workspace);
    return passes;
}

TEST(one_pass_is_usual_and_a_bad_bracket_costs_few_more) {
    static float data[ROWS * COLUMNS];
    uint64_t random = 0;
    for (int kind = 0; kind < 5; kind++) {
        for (int at = 0; at < ROWS * COLUMNS; at++) {
            const double noise = random_unit(&random);
            const int row = at / COLUMNS;
            const double kinds[] = {noise, row + noise, row % 7 * 10 + noise, rint(3 * noise), 1};
            data[at] = (float)kinds[kind];
        }
        assert_int_equal(passes_over(data, (ms_fusion_tuning){0}), 1);
        assert_in_range(passes_over(data, (ms_fusion_tuning){.capacity = 30000}), 1, 3);
        assert_in_range(passes_over(data, (ms_fusion_tuning){.skew = 0.01F}), 1, 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
        cmocka_unit_test(a_hundred_thousand_rows_need_under_256_mebibytes),
        cmocka_unit_test(one_pass_is_usual_and_a_bad_bracket_costs_few_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
