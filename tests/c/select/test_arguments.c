/* Every bad argument is refused with its name and value, and nothing is written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <midspan/midspan.h>

/* A valid call along axis 1 of a (2, 3, 4) tensor, which each test spoils. */
static struct {
    float input[24];
    struct {
        float values[8];
        int64_t indices[8];
    } out;
    int64_t shape[3];
    int64_t out_shape[3];
    int axes[3];
    midspan_tensor x, values, indices;
    midspan_select_options options;
} call;

static void reset(void) {
    memset(&call, 0, sizeof call);
    memset(&call.out, 0x5A, sizeof call.out);
    memcpy(call.shape, (int64_t[]){2, 3, 4}, sizeof call.shape);
    memcpy(call.out_shape, (int64_t[]){2, 4, 1}, sizeof call.out_shape);
    call.axes[0] = 1;
    call.x = (midspan_tensor){call.input, MIDSPAN_FLOAT32, 3, call.shape, NULL, 0};
    call.values = (midspan_tensor){call.out.values, MIDSPAN_FLOAT32, 2, call.out_shape, NULL, 0};
    call.indices = (midspan_tensor){call.out.indices, MIDSPAN_INT64, 2, call.out_shape, NULL, 0};
    call.options = (midspan_select_options){.axes = call.axes, .axis_count = 1};
}

static int set_up(void **state) {
    (void)state;
    reset();
    return 0;
}

static midspan_status median(void) {
    return midspan_median(&call.x, &call.values, &call.indices, &call.options);
}

static midspan_status kthvalue(int64_t k) {
    return midspan_kthvalue(&call.x, k, &call.values, &call.indices, &call.options);
}

static void refused(midspan_status status, midspan_status expected, const char *message) {
    if (status != expected || !strstr(midspan_last_error(), message))
        fail_msg("status %d, \"%s\"; expected %d, \"%s\"", status, midspan_last_error(), expected,
                 message);
    for (size_t i = 0; i < sizeof call.out; i++)
        assert_int_equal(((const char *)&call.out)[i], 0x5A);
    reset();
}

static void the_unspoiled_call_works(void **state) {
    (void)state;
    assert_int_equal(median(), MIDSPAN_OK);
    assert_int_equal(kthvalue(3), MIDSPAN_OK);
}

static void null_pointers(void **state) {
    (void)state;
    refused(midspan_median(NULL, &call.values, NULL, NULL), MIDSPAN_ERROR_NULL, "x is null");
    refused(midspan_median(&call.x, NULL, NULL, NULL), MIDSPAN_ERROR_NULL, "values is null");
    call.x.data = NULL;
    refused(median(), MIDSPAN_ERROR_NULL, "of x is null");
    call.indices.data = NULL;
    refused(median(), MIDSPAN_ERROR_NULL, "of indices is null");
    call.options.axes = NULL;
    refused(median(), MIDSPAN_ERROR_NULL, "axes is null");
    refused(midspan_plan_median(NULL, &call.x, &call.values, NULL, &call.options),
            MIDSPAN_ERROR_NULL, "plan is null");
}

static void types(void **state) {
    (void)state;
    call.x.dtype = (midspan_dtype)15;
    refused(median(), MIDSPAN_ERROR_TYPE, "x.dtype is 15");
    call.values.dtype = MIDSPAN_INT32;
    refused(median(), MIDSPAN_ERROR_TYPE, "values has type int32; it must be float32");
    call.indices.dtype = MIDSPAN_INT32;
    refused(median(), MIDSPAN_ERROR_TYPE, "indices has type int32; it must be int64");
    call.x.dtype = call.values.dtype = MIDSPAN_INT32;
    call.options.even = MIDSPAN_EVEN_MEAN;
    refused(midspan_median(&call.x, &call.values, NULL, &call.options), MIDSPAN_ERROR_TYPE,
            "values has type int32; it must be float64");
}

static void axes(void **state) {
    (void)state;
    call.axes[0] = 3;
    refused(median(), MIDSPAN_ERROR_AXIS, "axis is 3; it must be -3 to 2");
    call.axes[0] = -4;
    refused(median(), MIDSPAN_ERROR_AXIS, "axis is -4; it must be -3 to 2");
    call.x.rank = 0;
    refused(median(), MIDSPAN_ERROR_AXIS, "axis is 1; it must be -1 to 0");
    call.options.axis_count = -1;
    refused(median(), MIDSPAN_ERROR_AXIS, "axis_count is -1");
    call.axes[1] = -2;
    call.options.axis_count = 2;
    refused(median(), MIDSPAN_ERROR_AXIS, "axis -2 is repeated");
    call.options.axis_count = 2;
    refused(median(), MIDSPAN_ERROR_AXIS, "2 of 3 axes are reduced");
}

static void shapes(void **state) {
    (void)state;
    call.out_shape[1] = 3;
    refused(median(), MIDSPAN_ERROR_SHAPE,
            "values has shape (2, 3); it must be (2, 4) or (2, 1, 4)");
    call.indices.rank = 3;
    refused(median(), MIDSPAN_ERROR_SHAPE, "indices has shape (2, 4, 1); it must be (2, 4)");
    call.shape[0] = INT64_MAX;
    refused(median(), MIDSPAN_ERROR_SHAPE, "overflows");
    call.shape[1] = 0;
    refused(median(), MIDSPAN_ERROR_SHAPE, "axis 1 is empty");
    call.shape[1] = call.options.axis_count = 0;
    refused(kthvalue(1), MIDSPAN_ERROR_SHAPE, "must have elements for kthvalue");
    call.shape[1] = call.options.axis_count = 0;
    call.x.dtype = MIDSPAN_INT32;
    refused(median(), MIDSPAN_ERROR_SHAPE, "must have elements for a median of int32");
}

static void options(void **state) {
    (void)state;
    refused(kthvalue(0), MIDSPAN_ERROR_VALUE, "k is 0; it must be 1 to 3");
    refused(kthvalue(4), MIDSPAN_ERROR_VALUE, "k is 4; it must be 1 to 3");
    call.options.even = (midspan_even)2;
    refused(median(), MIDSPAN_ERROR_VALUE, "even is 2");
    call.options.ties = (midspan_ties)-1;
    refused(median(), MIDSPAN_ERROR_VALUE, "ties is -1");
    call.options.even = MIDSPAN_EVEN_MEAN;
    refused(median(), MIDSPAN_ERROR_VALUE, "even is mean, which has no indices");
    call.options.even = MIDSPAN_EVEN_MEAN;
    refused(kthvalue(1), MIDSPAN_ERROR_VALUE, "must be lower for kthvalue");
    call.options.skip_nan = true;
    refused(kthvalue(1), MIDSPAN_ERROR_VALUE, "skip_nan is true");
    call.options.reserved[0] = 7;
    refused(median(), MIDSPAN_ERROR_VALUE, "options.reserved[0] is 7");
    call.options.execution.threads = -2;
    refused(median(), MIDSPAN_ERROR_VALUE, "threads is -2");
}

static void overlaps(void **state) {
    (void)state;
    call.values.data = call.input + 16;
    refused(median(), MIDSPAN_ERROR_VALUE, "overlaps x");
    call.values.data = call.out.indices;
    refused(median(), MIDSPAN_ERROR_VALUE, "overlaps values");
    call.values.strides = (int64_t[]){0, 4};
    refused(median(), MIDSPAN_ERROR_VALUE, "values.strides[0] is 0");
}

static void runs(void **state) {
    (void)state;
    midspan_plan *plan;
    assert_int_equal(midspan_plan_kthvalue(&plan, &call.x, 2, &call.values, NULL, &call.options),
                     MIDSPAN_OK);
    const size_t size = midspan_plan_workspace_size(plan);
    char *work = test_malloc(size);
    float *values = call.out.values;
    refused(midspan_run_select(NULL, call.input, values, NULL, work, size), MIDSPAN_ERROR_NULL,
            "plan is null");
    refused(midspan_run_select(plan, call.input, values, NULL, NULL, size), MIDSPAN_ERROR_NULL,
            "of workspace is null");
    refused(midspan_run_select(plan, call.input, values, NULL, work, size - 1), MIDSPAN_ERROR_VALUE,
            "workspace_size is");
    refused(midspan_run_select(plan, call.input, values, call.out.indices, work, size),
            MIDSPAN_ERROR_VALUE, "must be null for a plan made without indices");
    assert_int_equal(midspan_run_select(plan, call.input, values, NULL, work, size), MIDSPAN_OK);
    test_free(work);
    midspan_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_unspoiled_call_works, set_up),
        cmocka_unit_test_setup(null_pointers, set_up),
        cmocka_unit_test_setup(types, set_up),
        cmocka_unit_test_setup(axes, set_up),
        cmocka_unit_test_setup(shapes, set_up),
        cmocka_unit_test_setup(options, set_up),
        cmocka_unit_test_setup(overlaps, set_up),
        cmocka_unit_test_setup(runs, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
