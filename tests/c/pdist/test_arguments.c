/* pdist refuses each bad argument by name and writes nothing; and its limits on sizes. */
#include <math.h>
#include <string.h>

#include "distance/pairs.h"
#include "runtime/unit.h"

enum { ROWS = 4, COLUMNS = 3, PAIRS = 6 };

typedef struct call {
    float values[ROWS * COLUMNS];
    float results[PAIRS];
    int64_t shape[2];
    int64_t count;
    midspan_tensor x;
    midspan_tensor out;
    double p;
    midspan_pdist_options options;
} call;

static call *fresh_call(void) {
    static call c;
    c = (call){
        .results = {-1, -1, -1, -1, -1, -1}, .shape = {ROWS, COLUMNS}, .count = PAIRS, .p = 2};
    c.x = (midspan_tensor){.data = c.values, .dtype = MIDSPAN_FLOAT32, .rank = 2, .shape = c.shape};
    c.out =
        (midspan_tensor){.data = c.results, .dtype = MIDSPAN_FLOAT32, .rank = 1, .shape = &c.count};
    return &c;
}

static void expect_refusal(call *c, midspan_status status, const char *text) {
    expect_failure(midspan_pdist(&c->x, c->p, &c->out, &c->options), status, text);
    for (int i = 0; i < PAIRS; i++)
        assert_true(c->results[i] == -1);
    fresh_call();
}

TEST(bad_tensors) {
    call *c = fresh_call();
    expect_failure(midspan_pdist(NULL, 2, &c->out, NULL), MIDSPAN_ERROR_NULL, "x is null");
    expect_failure(midspan_pdist(&c->x, 2, NULL, NULL), MIDSPAN_ERROR_NULL, "out is null");
    c->x.data = NULL;
    expect_refusal(c, MIDSPAN_ERROR_NULL, "address of x is null");
    c->x.dtype = MIDSPAN_INT32;
    expect_refusal(c, MIDSPAN_ERROR_TYPE, "x has type int32");
    c->out.dtype = MIDSPAN_UINT8;
    expect_refusal(c, MIDSPAN_ERROR_TYPE, "out has type uint8");
    c->x.rank = 1;
    expect_refusal(c, MIDSPAN_ERROR_SHAPE, "x has rank 1");
    c->out.rank = 0;
    expect_refusal(c, MIDSPAN_ERROR_SHAPE, "out has rank 0");
    c->count = 5;
    expect_refusal(c, MIDSPAN_ERROR_SHAPE, "out has shape (5); it must be (6)");
    c->shape[0] = (int64_t)1 << 33;
    expect_refusal(c, MIDSPAN_ERROR_SHAPE, "8589934592 rows");
    c->out.data = c->values + 11;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "overlaps x");
    c->out.strides = (const int64_t[]){0};
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "out.strides[0] is 0");
}

TEST(bad_options) {
    call *c = fresh_call();
    c->p = -1;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "p is -1");
    c->p = NAN;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "p is nan");
    c->p = 3;
    c->options.squared = true;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "squared needs p = 2");
    c->options.reserved[2] = 1;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "options.reserved[2]");
    c->options.execution.threads = -2;
    expect_refusal(c, MIDSPAN_ERROR_VALUE, "threads is -2");
    static const midspan_range ranges[] = {{-1, 5}, {4, 3}, {1, 7}};
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        c->options.range = &ranges[i];
        expect_refusal(c, MIDSPAN_ERROR_VALUE, "0 <= start <= stop <= 6");
    }
}

TEST(a_packed_copy_too_large_is_out_of_memory) {
    call *c = fresh_call();
    c->shape[0] = (int64_t)1 << 31;
    c->shape[1] = ((int64_t)1 << 31) - 1;
    c->x.dtype = MIDSPAN_FLOAT16;
    c->x.strides = (const int64_t[]){0, 0};
    c->options.range = &(midspan_range){0, PAIRS};
    expect_refusal(c, MIDSPAN_ERROR_MEMORY, "out of memory");
}

TEST(no_rows_and_no_columns) {
    call *c = fresh_call();
    c->shape[1] = 0;
    c->x.data = NULL;
    assert_int_equal(midspan_pdist(&c->x, 2, &c->out, NULL), MIDSPAN_OK);
    assert_memory_equal(c->results, (float[PAIRS]){0}, sizeof c->results);
    for (int64_t rows = 0; rows < 2; rows++) {
        c = fresh_call();
        c->shape[0] = rows;
        c->count = 0;
        c->out.data = NULL;
        assert_int_equal(midspan_pdist(&c->x, 2, &c->out, NULL), MIDSPAN_OK);
    }
}

TEST(entries_map_to_rows_up_to_the_largest_n) {
    static const int64_t sizes[] = {2, 65535, 3037000500, (int64_t)1 << 32};
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
        for (int64_t n = sizes[s], left = 1; left < n; left = left * 3 + 1) {
            const int64_t row = n - 1 - left;
            const uint64_t later_pairs = (uint64_t)left * (uint64_t)(left + 1) / 2;
            const int64_t first = (int64_t)((uint64_t)n * (uint64_t)(n - 1) / 2 - later_pairs);
            assert_int_equal(ms_row_start(n, row), first);
            assert_int_equal(ms_row_of_entry(n, first), row);
            assert_int_equal(ms_row_of_entry(n, first + left - 1), row);
        }
}

/* The values are from 50-digit decimal arithmetic. */
TEST(a_tiny_p_keeps_terms_that_float64_cannot_divide) {
    static const double cases[][4] = {{1e100, 1e-250, 0.002, 3.1979732469742653e139},
                                      {1e-300, 5e-324, 0.0006, 1.4366518054624132e190},
                                      {3, 1e-30, 0.001, 3.4343724186150081e286}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        double values[] = {cases[n][0], 0, 0, cases[n][1]};
        double got = 0;
        const midspan_tensor x = {values, MIDSPAN_FLOAT64, 2, (const int64_t[]){2, 2}, NULL, 0};
        const midspan_tensor out = {&got, MIDSPAN_FLOAT64, 1, (const int64_t[]){1}, NULL, 0};
        assert_int_equal(midspan_pdist(&x, cases[n][2], &out, NULL), MIDSPAN_OK);
        assert_true(fabs(got / cases[n][3] - 1) < 1e-15);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_tensors),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(a_packed_copy_too_large_is_out_of_memory),
        cmocka_unit_test(a_tiny_p_keeps_terms_that_float64_cannot_divide),
        cmocka_unit_test(no_rows_and_no_columns),
        cmocka_unit_test(entries_map_to_rows_up_to_the_largest_n),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
