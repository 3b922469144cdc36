/* cdist, nearest and within: batches, the names of metrics, and each refusal. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <midspan/midspan.h>

#include "runtime/unit.h"
#include "support/random.h"

#define SHAPE(...)                                                                                 \
    (int)(sizeof((int64_t[]){__VA_ARGS__}) / 8), (const int64_t[]) {                               \
        __VA_ARGS__                                                                                \
    }
#define FLOATS(data, ...) (&(midspan_tensor){data, MIDSPAN_FLOAT32, SHAPE(__VA_ARGS__), NULL, 0})
#define INDICES(data, ...) (&(midspan_tensor){data, MIDSPAN_INT64, SHAPE(__VA_ARGS__), NULL, 0})

static float values[1 << 16];
static float results[1 << 20];
static int64_t places[2][64];

static void refused(midspan_status got, midspan_status expected, const char *words) {
    assert_int_equal(got, expected);
    assert_non_null(strstr(midspan_last_error(), words));
    assert_true(results[0] == 0 && places[0][0] == 0 && places[1][0] == 0);
}

TEST(each_refusal_names_its_cause) {
    const midspan_tensor *a = FLOATS(values, 4, 3);
    const midspan_tensor *out = FLOATS(results, 4, 4);
    const midspan_tensor *near = INDICES(places[0], 4, 4);
    const midspan_tensor *i = INDICES(places[0], 6);
    const midspan_tensor *j = INDICES(places[1], 6);
    const midspan_tensor *found = FLOATS(results, 6);
    int64_t count;
    refused(midspan_cdist(a, FLOATS(values, 4, 2), 2, out, NULL), MIDSPAN_ERROR_SHAPE,
            "a has 3 columns and b has 2");
    refused(midspan_cdist(FLOATS(values, 2, 4, 3), FLOATS(values, 5, 4, 3), 2, out, NULL),
            MIDSPAN_ERROR_SHAPE, "does not broadcast");
    refused(midspan_cdist(FLOATS(values, 2, 4, 3), a, 2, out, NULL), MIDSPAN_ERROR_SHAPE,
            "it must be (2, 4, 4)");
    refused(midspan_cdist(a, FLOATS(values, 3), 2, out, NULL), MIDSPAN_ERROR_SHAPE, "b has rank 1");
    refused(midspan_cdist(a, INDICES(values, 4, 3), 2, out, NULL), MIDSPAN_ERROR_TYPE,
            "b has type int64");
    refused(midspan_cdist(a, NULL, -1, out, NULL), MIDSPAN_ERROR_VALUE, "p is -1");
    refused(midspan_cdist(a, NULL, 2, out, &(midspan_cdist_options){.metric = (midspan_metric)7}),
            MIDSPAN_ERROR_VALUE, "metric is 7");
    refused(
        midspan_cdist(a, NULL, 2, out, &(midspan_cdist_options){true, .metric = MIDSPAN_COSINE}),
        MIDSPAN_ERROR_VALUE, "squared");
    refused(midspan_cdist(a, FLOATS(results, 4, 3), 2, out, NULL), MIDSPAN_ERROR_VALUE,
            "overlaps b");
    refused(midspan_nearest(a, NULL, 4, 2, out, near, NULL), MIDSPAN_ERROR_VALUE, "k is 4");
    refused(midspan_nearest(a, a, 0, 2, out, near, NULL), MIDSPAN_ERROR_VALUE, "k is 0");
    refused(midspan_nearest(a, a, 3, 2, out, near, NULL), MIDSPAN_ERROR_SHAPE, "it must be (4, 3)");
    refused(midspan_nearest(a, a, 4, 2, out, FLOATS(places, 4, 4), NULL), MIDSPAN_ERROR_TYPE,
            "indices has type float32");
    refused(midspan_nearest(FLOATS(values, 1, 4, 3), a, 4, 2, out, near, NULL), MIDSPAN_ERROR_SHAPE,
            "a has rank 3");
    refused(midspan_within(a, NULL, NAN, 2, i, j, found, &count, NULL), MIDSPAN_ERROR_VALUE,
            "radius is nan");
    refused(midspan_within(a, NULL, -1, 2, i, j, found, &count, NULL), MIDSPAN_ERROR_VALUE,
            "radius is -1");
    refused(midspan_within(a, NULL, 1, 2, i, INDICES(places[1], 5), found, &count, NULL),
            MIDSPAN_ERROR_SHAPE, "j has shape (5)");
    refused(midspan_within(a, NULL, 1, 2, i, j, found, NULL, NULL), MIDSPAN_ERROR_NULL, "count");
    refused(midspan_pdist_backward(a, 2, FLOATS(values, 6), NULL, FLOATS(results, 4, 3),
                                   &(midspan_pdist_options){.metric = MIDSPAN_COSINE}),
            MIDSPAN_ERROR_VALUE, "p-norms");
    midspan_plan *plan;
    assert_int_equal(midspan_plan_cdist(&plan, a, NULL, 2, out, NULL), MIDSPAN_OK);
    refused(midspan_run_cdist(plan, values, values, results, NULL, 0), MIDSPAN_ERROR_VALUE,
            "without b");
    refused(midspan_run_nearest(plan, values, NULL, results, places, NULL, 0), MIDSPAN_ERROR_VALUE,
            "plan is for cdist");
    midspan_plan_destroy(plan);
}

TEST(a_name_sets_only_what_it_fixes) {
    midspan_metric metric = MIDSPAN_JACCARD;
    double p = 3;
    bool squared = false;
    assert_int_equal(midspan_metric_named("minkowski", &metric, &p, &squared), MIDSPAN_OK);
    assert_true(metric == MIDSPAN_MINKOWSKI && p == 3 && !squared);
    assert_int_equal(midspan_metric_named("sqeuclidean", &metric, &p, &squared), MIDSPAN_OK);
    assert_true(metric == MIDSPAN_MINKOWSKI && p == 2 && squared);
    refused(midspan_metric_named("cosin", &metric, &p, &squared), MIDSPAN_ERROR_VALUE,
            "canberra, manhattan, l1, l2");
    refused(midspan_metric_named(NULL, &metric, &p, &squared), MIDSPAN_ERROR_NULL, "name");
}

/* Many small items go to a thread each, and a few large ones share them. */
TEST(a_batch_has_the_bits_of_its_items) {
    static const int64_t sizes[][2] = {{40, 30}, {2, 290}, {3, 1}};
    uint64_t seed = 1;
    for (size_t at = 0; at < sizeof values / sizeof *values; at++)
        values[at] = (float)random_unit(&seed);
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        const int64_t items = sizes[s][0], n = sizes[s][1], pairs = n * (n - 1) / 2;
        float *one = malloc((size_t)(n * (n + 1)) * sizeof *one);
        const midspan_cdist_options options = {.execution.threads = 4};
        float *b = values + 30000;
        assert_int_equal(midspan_cdist(FLOATS(values, items, 1, n, 5), FLOATS(b, 3, n + 1, 5), 2,
                                       FLOATS(results, items, 3, n, n + 1), &options),
                         MIDSPAN_OK);
        for (int64_t item = 0; item < 3 * items; item++) {
            assert_int_equal(midspan_cdist(FLOATS(values + item / 3 * n * 5, n, 5),
                                           FLOATS(b + item % 3 * (n + 1) * 5, n + 1, 5), 2,
                                           FLOATS(one, n, n + 1), NULL),
                             MIDSPAN_OK);
            assert_memory_equal(one, results + item * n * (n + 1),
                                (size_t)(n * (n + 1)) * sizeof *one);
        }
        assert_int_equal(
            midspan_pdist(FLOATS(values, items, n, 5), 1, FLOATS(results, items, pairs), NULL),
            MIDSPAN_OK);
        for (int64_t item = 0; item < items; item++) {
            assert_int_equal(
                midspan_pdist(FLOATS(values + item * n * 5, n, 5), 1, FLOATS(one, pairs), NULL),
                MIDSPAN_OK);
            assert_memory_equal(one, results + item * pairs, (size_t)pairs * sizeof *one);
        }
        free(one);
    }
}

TEST(empty_sets_and_batches_need_no_address) {
    int64_t count = -1;
    assert_int_equal(
        midspan_cdist(FLOATS(NULL, 0, 4, 3), FLOATS(values, 2, 3), 2, FLOATS(NULL, 0, 4, 2), NULL),
        MIDSPAN_OK);
    assert_int_equal(midspan_cdist(FLOATS(NULL, (int64_t)1 << 50, 0, 3), NULL, 2,
                                   FLOATS(NULL, (int64_t)1 << 50, 0, 0), NULL),
                     MIDSPAN_OK);
    assert_int_equal(midspan_nearest(FLOATS(NULL, 0, 3), FLOATS(values, 2, 3), 1, 2,
                                     FLOATS(NULL, 0, 1), INDICES(NULL, 0, 1), NULL),
                     MIDSPAN_OK);
    assert_int_equal(midspan_within(FLOATS(values, 2, 3), FLOATS(NULL, 0, 3), 1, 2,
                                    INDICES(NULL, 0), INDICES(NULL, 0), FLOATS(NULL, 0), &count,
                                    NULL),
                     MIDSPAN_OK);
    assert_int_equal(count, 0);
}

TEST(many_short_rows_take_a_few_bytes_each_beyond_their_copy) {
    enum { ROWS = 10000000, COLUMNS = 2 };
    for (midspan_metric metric = MIDSPAN_MINKOWSKI; metric <= MIDSPAN_CANBERRA; metric++) {
        const midspan_cdist_options options = {.metric = metric, .execution.threads = 64};
        midspan_plan *plan;
        assert_int_equal(midspan_plan_nearest(&plan, FLOATS(NULL, ROWS, COLUMNS), NULL, 1, 2,
                                              FLOATS(NULL, ROWS, 1), INDICES(NULL, ROWS, 1),
                                              &options),
                         MIDSPAN_OK);
        assert_in_range(midspan_plan_workspace_size(plan), 1,
                        (COLUMNS * sizeof(float) + 56) * ROWS + ((size_t)(16 + 2 * 64) << 20));
        midspan_plan_destroy(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refusal_names_its_cause),
        cmocka_unit_test(a_name_sets_only_what_it_fixes),
        cmocka_unit_test(a_batch_has_the_bits_of_its_items),
        cmocka_unit_test(empty_sets_and_batches_need_no_address),
        cmocka_unit_test(many_short_rows_take_a_few_bytes_each_beyond_their_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
