#include "base/view.h"

#include "unit.h"

#define LIST(...) ((const int64_t[]){__VA_ARGS__})

static ms_view view;

static midspan_status as_input(midspan_tensor tensor) {
    return ms_view_of_input(&view, "x", &tensor);
}

static midspan_status as_output(midspan_tensor tensor) {
    return ms_view_of_output(&view, "out", &tensor);
}

static midspan_tensor matrix(const int64_t *shape, const int64_t *strides) {
    return (midspan_tensor){
        .dtype = MIDSPAN_FLOAT32, .rank = 2, .shape = shape, .strides = strides};
}

static void expect_view(midspan_tensor tensor, int64_t count, const int64_t *strides,
                        ms_extent extent) {
    assert_int_equal(as_input(tensor), MIDSPAN_OK);
    assert_int_equal(view.count, count);
    assert_memory_equal(view.strides, strides, 2 * sizeof *strides);
    assert_int_equal(view.extent.low, extent.low);
    assert_int_equal(view.extent.high, extent.high);
}

TEST(a_view_knows_its_steps_and_the_bytes_it_reaches) {
    expect_view(matrix(LIST(3, 5), NULL), 15, LIST(20, 4), (ms_extent){0, 60});
    expect_view(matrix(LIST(3, 5), LIST(-40, 7)), 15, LIST(-40, 7), (ms_extent){-80, 32});
    expect_view(matrix(LIST(3, 5), LIST(0, 0)), 15, LIST(0, 0), (ms_extent){0, 4});
    expect_view(matrix(LIST(1, 5), LIST(INT64_MIN, 4)), 5, LIST(0, 4), (ms_extent){0, 20});
    expect_view(matrix(LIST(0, 5), LIST(9, INT64_MAX)), 0, LIST(0, 0), (ms_extent){0, 0});
    assert_int_equal(as_input((midspan_tensor){.dtype = MIDSPAN_INT16}), MIDSPAN_OK);
    assert_true(view.count == 1 && view.extent.high == 2);
}

TEST(a_bad_field_is_named_with_its_value) {
    const midspan_dtype type = MIDSPAN_INT8;
    expect_failure(ms_view_of_input(&view, "x", NULL), MIDSPAN_ERROR_NULL, "x is null");
    expect_failure(as_input((midspan_tensor){0}), MIDSPAN_ERROR_TYPE, "x.dtype is 0");
    expect_failure(as_input((midspan_tensor){.dtype = 15}), MIDSPAN_ERROR_TYPE, "x.dtype is 15");
    expect_failure(as_input((midspan_tensor){.dtype = -1}), MIDSPAN_ERROR_TYPE, "x.dtype is -1");
    expect_failure(as_input((midspan_tensor){.dtype = type, .rank = -1}), MIDSPAN_ERROR_SHAPE,
                   "x.rank is -1");
    expect_failure(as_input((midspan_tensor){.dtype = type, .rank = 65}), MIDSPAN_ERROR_SHAPE,
                   "x.rank is 65");
    expect_failure(as_input((midspan_tensor){.dtype = type, .flags = 2}), MIDSPAN_ERROR_VALUE,
                   "x.flags is 2");
    expect_failure(as_input(matrix(NULL, NULL)), MIDSPAN_ERROR_NULL, "x.shape is null");
    expect_failure(as_input(matrix(LIST(2, -3), NULL)), MIDSPAN_ERROR_SHAPE, "x.shape[1] is -3");
}

TEST(sizes_that_overflow_are_refused) {
    const int64_t half = INT64_MAX / 2;
    const midspan_tensor tensors[] = {
        matrix(LIST(1LL << 31, 1LL << 30), LIST(0, 0)),
        matrix(LIST(0, INT64_MAX), NULL),
        matrix(LIST(4, 2), LIST(half, 4)),
        matrix(LIST(2, 2), LIST(half, -half)),
        matrix(LIST(2, 2), LIST(INT64_MIN, 4)),
    };
    for (size_t i = 0; i < sizeof tensors / sizeof *tensors; i++)
        expect_failure(as_output(tensors[i]), MIDSPAN_ERROR_SHAPE, "overflows");
}

static bool elements_collide(const int64_t *shape, const int64_t *strides) {
    for (int64_t down = 0; down < shape[0]; down++)
        for (int64_t across = down ? 1 - shape[1] : 1; across < shape[1]; across++) {
            const int64_t gap = down * strides[0] + across * strides[1];
            if (-4 < gap && gap < 4)
                return true;
        }
    return false;
}

TEST(an_output_whose_elements_share_bytes_is_refused) {
    for (int64_t down = -20; down <= 20; down++)
        for (int64_t across = -20; across <= 20; across++)
            if (elements_collide(LIST(3, 2), LIST(down, across)))
                expect_failure(as_output(matrix(LIST(3, 2), LIST(down, across))),
                               MIDSPAN_ERROR_VALUE, "may overlap");
    assert_int_equal(as_output(matrix(LIST(3, 2), LIST(4, 12))), MIDSPAN_OK);
    assert_int_equal(as_output(matrix(LIST(3, 2), LIST(-9, 5))), MIDSPAN_OK);
    assert_int_equal(as_output(matrix(LIST(1, 2), LIST(0, 4))), MIDSPAN_OK);
    expect_failure(
        as_output((midspan_tensor){.dtype = MIDSPAN_INT32, .flags = MIDSPAN_BYTE_SWAPPED}),
        MIDSPAN_ERROR_VALUE, "out is byte-swapped");
}

TEST(a_written_buffer_may_touch_another_but_not_overlap_it) {
    char memory[64];
    for (int start = 0; start < 56; start++) {
        ms_buffer pair[] = {{"x", memory + 32, {-8, 8}, false},
                            {"out", memory + start, {0, 8}, true}};
        if (start > 16 && start < 40)
            expect_failure(ms_check_buffers(pair, 2), MIDSPAN_ERROR_VALUE, "overlaps x");
        else
            assert_int_equal(ms_check_buffers(pair, 2), MIDSPAN_OK);
        pair[1].written = false;
        assert_int_equal(ms_check_buffers(pair, 2), MIDSPAN_OK);
    }
    assert_int_equal(ms_check_buffers(&(ms_buffer){"x", NULL, {0, 0}, true}, 1), MIDSPAN_OK);
    expect_failure(ms_check_buffers(&(ms_buffer){"x", NULL, {0, 1}, false}, 1), MIDSPAN_ERROR_NULL,
                   "x is null");
    expect_failure(ms_check_buffers(&(ms_buffer){"x", memory, {-INT64_MAX / 2, 1}, false}, 1),
                   MIDSPAN_ERROR_SHAPE, "address space");
}

TEST(a_long_shape_is_cut_short_in_messages) {
    int64_t shape[MIDSPAN_MAX_RANK];
    for (int axis = 0; axis < MIDSPAN_MAX_RANK; axis++)
        shape[axis] = INT64_MIN;
    const ms_shape_text longest = ms_format_shape(shape, MIDSPAN_MAX_RANK);
    const ms_shape_text ordinary = ms_format_shape(LIST(2, 3), 2);
    assert_non_null(strstr(longest.text, "808, ...)"));
    assert_string_equal(ordinary.text, "(2, 3)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_knows_its_steps_and_the_bytes_it_reaches),
        cmocka_unit_test(a_bad_field_is_named_with_its_value),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(an_output_whose_elements_share_bytes_is_refused),
        cmocka_unit_test(a_written_buffer_may_touch_another_but_not_overlap_it),
        cmocka_unit_test(a_long_shape_is_cut_short_in_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
