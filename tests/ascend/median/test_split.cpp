// The tiling arithmetic alone, also at sizes that the model cannot run.
#include <cstring>
#include <random>

#include "harness.h"
#include "unit.h"

using namespace median_test;

static MedianSplit Split(const Shape &shape, bool with_indices, int cores = 48, int bytes = 4) {
    MedianSplit split{};
    assert_null(median_split(shape.outer, shape.length, shape.inner, bytes, with_indices, cores,
                             model::BufferBytes(), &split));
    return split;
}

TEST(each_kind_of_shape_has_its_key) {
    assert_int_equal(Split({70, 1, 9}, true).key, MEDIAN_KEY_COPY);
    assert_int_equal(Split({1, 1, 1}, false).key, MEDIAN_KEY_COPY);
    assert_int_equal(Split({0, 5, 3}, true).key, MEDIAN_KEY_COPY);
    assert_int_equal(Split({1, 2, 1}, false).key, MEDIAN_KEY_GLOBAL);
    assert_int_equal(Split({2, 1000000, 1}, true).key, MEDIAN_KEY_GLOBAL);
    assert_int_equal(Split({16, 8192, 1}, true).key, MEDIAN_KEY_ROWS);
    assert_int_equal(Split({3, 9, 1}, true).key, MEDIAN_KEY_ROWS);
    assert_int_equal(Split({4096, 9, 1}, true).key, MEDIAN_KEY_LANES);
    assert_int_equal(Split({1, 128, 4096}, true).key, MEDIAN_KEY_LANES);
}

TEST(many_short_rows_take_the_lanes) {
    for (int64_t length = 2; length <= MEDIAN_SHORT_LENGTH; ++length)
        for (const int64_t inner : {1, 2, 22, 32, 33, 65, 1000})
            assert_int_equal(Split({100000, length, inner}, true).key, MEDIAN_KEY_LANES);
}

TEST(large_inputs_use_every_core) {
    for (const int cores : {1, 40, 48}) {
        assert_int_equal(Split({1, 100000, 1}, false, cores).blocks, cores);
        assert_int_equal(Split({100, 1000, 1}, true, cores).blocks, cores);
        assert_int_equal(Split({1000000, 5, 1}, true, cores).blocks, cores);
        assert_int_equal(Split({1000000, 1, 1}, true, cores).blocks, cores);
    }
}

TEST(only_a_row_too_long_for_the_buffer_takes_workspace) {
    const int64_t chunk = model::ChosenChip() == model::Chip::A2 ? 14336 : 19456;
    assert_int_equal(Split({64, chunk, 1}, true).workspace_bytes, 0);
    assert_true(Split({64, chunk + 1, 1}, true).workspace_bytes >= 48 * 2 * 4 * (chunk + 1));
}

TEST(the_split_covers_any_shape) {
    std::mt19937_64 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const auto size = [&](int bits) {
        const int64_t most = int64_t{1} << random() % (bits + 1);
        return static_cast<int64_t>(1 + random() % most);
    };
    for (int trial = 0; trial < 100000; ++trial) {
        const Shape shape =
            trial % 2 ? Shape{size(16), size(16), size(16)} : Shape{size(6), size(40), size(2)};
        const int cores = 1 + trial % 48;
        const MedianSplit split = Split(shape, true, cores, 1 << random() % 4);
        const MedianTilingData &data = split.data;
        assert_in_range(split.blocks, 1, cores);
        if (split.key == MEDIAN_KEY_LANES) {
            assert_true(data.tasks * data.lanes >= shape.outer * shape.inner);
            assert_true(data.lanes % 64 == 0 && data.chunk == data.lanes * shape.length);
            continue;
        }
        assert_int_equal(data.tasks, shape.outer * shape.inner);
        if (split.key != MEDIAN_KEY_COPY)
            assert_in_range(data.piece_bytes, 4096, 4095 * MEDIAN_BLOCK_BYTES);
        const int64_t sharers = split.key == MEDIAN_KEY_GLOBAL ? split.blocks : 1;
        assert_true(std::max<int64_t>(data.chunk, data.spill) * sharers >= shape.length);
        assert_true(split.workspace_bytes >= 8 * data.spill * split.blocks);
    }
}

TEST(bad_arguments_are_named_and_nothing_is_written) {
    const int64_t huge = int64_t{1} << 40;
    const struct {
        Shape shape;
        int bytes;
        Setup setup;
        const char *words;
    } cases[] = {{{2, 0, 2}, 4, {}, "axis is empty"},
                 {{1, 0, 1}, 4, {}, "axis is empty"},
                 {{-1, 2, 2}, 4, {}, "negative"},
                 {{2, 2, 2}, 3, {}, "1, 2, 4 or 8"},
                 {{huge, huge, huge}, 4, {}, "2^48"},
                 {{1, 2, huge}, 4, {}, "4 GiB"},
                 {{2, 2, 2}, 4, {0}, "core count"},
                 {{2, 2, 2}, 4, {129}, "core count"},
                 {{2, 2, 2}, 4, {40, false}, "without indices"},
                 {{2, 2, 2}, 4, {40, true, 1024}, "32 KiB"}};
    for (const auto &[shape, bytes, setup, words] : cases) {
        MedianSplit split{};
        const char *fault =
            median_split(shape.outer, shape.length, shape.inner, bytes, setup.with_indices,
                         setup.cores, setup.buffer_bytes, &split);
        assert_true(fault && std::strstr(fault, words));
        assert_int_equal(split.blocks, 0);
    }
    assert_non_null(median_split(2, 2, 2, 4, true, 40, model::BufferBytes(), nullptr));
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_shape_has_its_key),
        cmocka_unit_test(many_short_rows_take_the_lanes),
        cmocka_unit_test(large_inputs_use_every_core),
        cmocka_unit_test(only_a_row_too_long_for_the_buffer_takes_workspace),
        cmocka_unit_test(the_split_covers_any_shape),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
