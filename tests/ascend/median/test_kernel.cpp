// Tiling and kernels together, on the model, against a sort.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "harness.h"
#include "unit.h"

using namespace median_test;

namespace {

// A small buffer brings the workspace within reach of short tests.
constexpr int64_t kSmallBuffer = 32 * 1024;
constexpr int kCores[] = {1, 40, 48};

enum Pattern {
    kAnyBits,
    kFewValues,
    kExtremes,
    kClose,
    kConstant,
    kRising,
    kFalling,
    kOrganPipe,
    kSaw,
    kPatterns
};

uint64_t Random(uint64_t below = UINT64_MAX) {
    static std::mt19937_64 engine(5); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    return engine() % below;
}

int64_t Between(int64_t least, int64_t most) {
    return least + Random(most - least + 1);
}

uint64_t SignOf(Type type) {
    return uint64_t{1} << (8 * kBytes[type] - 1);
}

uint64_t InfinityOf(Type type) {
    return type == kHalf ? 0x7c00 : type == kBfloat16 ? 0x7f80 : 0x7f800000;
}

uint64_t Draw(Type type, Pattern pattern, uint64_t base, int64_t position, int64_t length) {
    const uint64_t sign = SignOf(type);
    const uint64_t top = type <= kFloat ? InfinityOf(type) : sign - 1;
    const uint64_t extremes[] = {0,          sign,    1,          sign + 1,        top,
                                 sign + top, top - 1, sign >> 32, (sign >> 31) - 1};
    switch (pattern) {
    case kAnyBits:
        return Random();
    case kFewValues:
        return base * Random(4);
    case kExtremes:
        return extremes[(base % 9 + Random(2 + base / 9 % 8)) % 9];
    case kClose: // for int64, three high words and any low word
        return base + Random(type == kInt64 ? uint64_t{1} << 33 : 50);
    case kConstant:
        return base;
    case kRising:
        return position;
    case kFalling:
        return length - position;
    case kOrganPipe:
        return std::min(position, length - position);
    default:
        return position % (2 + base % 64);
    }
}

// With `nans`, about half of the rows get NaNs, of either sign and any payload.
Elements Make(Type type, const Shape &shape, Pattern pattern, bool nans) {
    Elements input(shape.outer * shape.length * shape.inner);
    for (int64_t row = 0; row < shape.outer * shape.inner; ++row) {
        uint64_t *first =
            &input[row / shape.inner * shape.length * shape.inner + row % shape.inner];
        const uint64_t base = Random();
        for (int64_t i = 0; i < shape.length; ++i) {
            const uint64_t bits = Draw(type, pattern, base, i, shape.length);
            first[i * shape.inner] =
                std::isnan(ValueOf(type, bits)) ? bits ^ SignOf(type) >> 1 : bits;
        }
        while (nans && type <= kFloat && Random(2)) {
            const uint64_t payload = Random(2) ? 1 : Random() | 1;
            first[Random(shape.length) * shape.inner] = InfinityOf(type) | payload;
        }
    }
    return input;
}

Outcome Checked(Type type, const Shape &shape, const Elements &input, const Setup &setup = {}) {
    Outcome outcome = Run(type, shape, input, setup);
    assert_string_equal(outcome.fault.c_str(), "");
    return outcome;
}

Outcome CheckedAtRandom(Type type, const Shape &shape, Setup setup) {
    setup.nan_rule = Random(2) ? model::NanRule::Propagate : model::NanRule::Ignore;
    const auto pattern = static_cast<Pattern>(Random(2) ? Random(kPatterns) : Random(kConstant));
    return Checked(type, shape, Make(type, shape, pattern, Random(3) == 0), setup);
}

Elements Floats(int64_t length, float (*value)(int64_t)) {
    Elements input(length);
    for (int64_t i = 0; i < length; ++i)
        input[i] = BitsOf(value(i));
    return input;
}

// Runs one row through every path that it can take, and expects the element at `index`.
void ExpectIndex(Type type, const Elements &row, int64_t index) {
    const auto length = static_cast<int64_t>(row.size());
    for (const int cores : {1, 48}) {
        assert_int_equal(Checked(type, {1, length, 1}, row, {cores}).indices[0], index);
        assert_int_equal(Checked(type, {1, length, 1}, row, {cores, false}).values[0], row[index]);
    }
    if (length > MEDIAN_SHORT_LENGTH)
        return;
    Elements rows;
    for (int copy = 0; copy < 64; ++copy)
        rows.insert(rows.end(), row.begin(), row.end());
    const Outcome lanes = Checked(type, {64, length, 1}, rows, {1});
    assert_int_equal(lanes.split.key, MEDIAN_KEY_LANES);
    assert_int_equal(lanes.indices[63], index);
}

} // namespace

TEST(random_shapes_along_any_dim) {
    for (int type = 0; type < kTypes; ++type) {
        for (int trial = 0; trial < 45; ++trial) {
            const int64_t rank = Between(1, 4);
            const int64_t dim = Between(0, rank - 1);
            Shape shape{1, 1, 1};
            for (int64_t axis = 0; axis < rank; ++axis) {
                const int64_t size = Between(1, rank == 1 ? 3000 : rank == 2 ? 200 : 60 / rank);
                (axis < dim ? shape.outer : axis == dim ? shape.length : shape.inner) *= size;
            }
            CheckedAtRandom(Type(type), shape, {trial % 2 ? 1 : kCores[trial % 3]});
        }
    }
}

TEST(every_type_takes_every_key_on_1_40_and_48_cores) {
    for (int type = 0; type < kTypes; ++type) {
        for (const int cores : kCores) {
            std::set<int> keys;
            const Shape shapes[] = {{Between(1, 300), 1, Between(1, 90)},
                                    {Between(70, 140), Between(129, 200), 1},
                                    {Between(30, 40) * cores, Between(2, 12), Between(1, 5)},
                                    {Between(1, 3), Between(2, 12), Between(48, 60) * cores}};
            for (const Shape &shape : shapes)
                keys.insert(CheckedAtRandom(Type(type), shape, {cores}).split.key);
            const MedianSplit global =
                CheckedAtRandom(Type(type), {1, Between(25000, 30000), 1}, {cores, false}).split;
            keys.insert(global.key);
            assert_int_equal(global.blocks, cores);
            assert_int_equal(keys.size(), 4);
        }
    }
}

TEST(every_pattern_on_every_path) {
    const struct {
        Shape shape;
        Setup setup;
        bool spills;
    } paths[] = {{{70, 21, 1}, {1}, false},
                 {{5, 61, 1}, {2}, false},
                 {{2, 27, 3}, {2}, false},
                 {{2, 700, 2}, {}, false},
                 {{2, 5000, 1}, {1, true, kSmallBuffer}, true},
                 {{1, 2500, 2}, {1, true, kSmallBuffer}, true},
                 {{1, 15001, 1}, {3, false, kSmallBuffer}, true},
                 {{1, 3001, 2}, {8, true, kSmallBuffer}, false}};
    for (const auto &[shape, setup, spills] : paths) {
        for (int type = 0; type < kTypes; ++type) {
            for (int pattern = 0; pattern < kPatterns; ++pattern) {
                const Elements input = Make(Type(type), shape, Pattern(pattern), pattern == kClose);
                assert_int_equal(Checked(Type(type), shape, input, setup).split.data.spill != 0,
                                 spills);
            }
        }
    }
}

TEST(every_short_length) {
    for (int64_t length = 1; length <= MEDIAN_SHORT_LENGTH + 1; ++length) {
        for (const Type type : {kInt32, Type(length % kTypes)}) {
            const Shape shape = length % 2 ? Shape{64, length, 1} : Shape{1, length, 64};
            const int key = Checked(type, shape, Make(type, shape, kAnyBits, true), {1}).split.key;
            assert_true(key == MEDIAN_KEY_LANES || length == 1 ||
                        length > (type == kInt64 ? 88 : 128));
        }
        CheckedAtRandom(Type(Random(kTypes)), {1, length, 1}, {40, false});
        CheckedAtRandom(Type(Random(kTypes)), {2, length, Between(1, 2)}, {1});
    }
}

TEST(the_widest_tiles_fit_the_buffer) {
    for (const Type type : {kUint8, kHalf, kFloat, kInt64})
        for (const int64_t length : {2, 11, 17, 22, 27, 34, 44, 69, 88, 119, 128})
            CheckedAtRandom(type, {1, length, 512}, {1});
}

TEST(lengths_around_the_buffer) {
    for (const Type type : {kInt8, kBfloat16, kFloat, kInt64}) {
        const auto tiling = [&](int64_t length) {
            MedianSplit split{};
            assert_null(
                median_split(1, length, 1, kBytes[type], true, 1, model::BufferBytes(), &split));
            return split.data;
        };
        int64_t fits = 512;
        while (tiling(fits + 512).spill == 0)
            fits += 512;
        const int64_t chunk = tiling(3 * fits).chunk;
        for (const int64_t length : {fits - 1, fits, fits + 1, 3 * chunk, 3 * chunk + 1})
            CheckedAtRandom(type, {1, length, length % chunk == 1 || length == fits ? 2 : 1}, {1});
    }
}

TEST(all_cores_go_through_the_workspace) {
    for (const int cores : {40, 48})
        for (const Type type : {kFloat, kInt64})
            assert_true(CheckedAtRandom(type, {1, 150001, 1}, {cores, true, kSmallBuffer})
                            .split.data.spill > 0);
}

TEST(only_the_first_copy_of_a_core_is_waited_for) {
    // Short and long rows, in one piece and in many, adjacent and strided; and tiles of lanes.
    const Shape shapes[] = {{6, 20, 1},   {6, 3000, 1},  {4, 10500, 1}, {2, 200, 3},
                            {1, 5000, 4}, {4000, 24, 1}, {1, 9, 4000}};
    for (const Type type : {kInt8, kInt32, kInt64})
        for (const Shape &shape : shapes) {
            const model::Counts counts =
                Checked(type, shape, Make(type, shape, kClose, false), {2}).counts;
            assert_true(counts.copies_in >= 4);
            assert_in_range(counts.copies_in - counts.overlapped_copies_in, 0, 2);
            assert_int_equal(counts.bytes_read,
                             shape.outer * shape.length * shape.inner * kBytes[type]);
        }
}

TEST(empty_inputs) {
    for (const Type type : {kHalf, kBfloat16, kFloat, kInt8, kUint8, kInt16, kInt32, kInt64})
        Checked(type, {1, 0, 1}, {}, {40, false});
    Checked(kInt32, {0, 5, 3}, {});
    Checked(kInt32, {3, 5, 0}, {});
}

TEST(the_first_nan_wins_with_its_bits) {
    ExpectIndex(kBfloat16, {0x3f80, 0x7fc0, 0x4000, 0x4040, 0x4080}, 1);
    ExpectIndex(kHalf, {0x7c00, 0xfc00, 0xfc01, 0x7e00}, 2);
    ExpectIndex(kFloat, Floats(40000, [](int64_t i) { return i < 39998 ? 1.0F : NAN; }), 39998);
}

TEST(zeros_are_equal_and_keep_their_sign) {
    ExpectIndex(kFloat, {BitsOf(1), BitsOf(-0.0F), 0, 0, 0}, 1);
    ExpectIndex(kHalf, {0x8001, 0, 0x8000, 0x8000, 1}, 1);
    ExpectIndex(kFloat, {2, 0, 3, 1, 4}, 0); // subnormals are not zeros
}

TEST(ties_give_the_first_index) {
    ExpectIndex(kFloat, Elements(5, BitsOf(7)), 0);
    ExpectIndex(kInt16, {9, 7, 1, 7, 7, 7, 8}, 1);
}

TEST(an_outlier_a_minimum_or_a_constant_is_exact) {
    ExpectIndex(kFloat, Floats(14001, [](int64_t i) { return i < 14000 ? i * 1e-4F : 1e9F; }),
                7000);
    ExpectIndex(kFloat, Floats(14000, [](int64_t i) { return i < 6000 ? 5.0F + i : 2.0F; }), 6000);
    ExpectIndex(kFloat, Elements(14000, BitsOf(3.5F)), 0);
}

TEST(a_long_row_gives_an_element_not_a_bound) {
    ExpectIndex(kFloat, Floats(60001, [](int64_t i) { return 1 + (60000 - i) * 0x1p-23F; }), 30000);
}

TEST(wide_integers_are_not_rounded) {
    ExpectIndex(kInt32, {1211629056, 1211629053, 1211629054, 1211629055, 1211629052}, 2);
    const uint64_t big = uint64_t{1} << 62;
    ExpectIndex(kInt64, {big + 0x80000000, big + 0x7fffffff, big - 1, big + 0x100000000}, 1);
    // The median's low word also occurs earlier, under another high word.
    ExpectIndex(kInt64, {0, 2 * big - 1, big, big + 1, 1}, 2);
}

TEST(int64_is_vector_work) {
    const Shape shape{1, 8192, 1};
    assert_true(Checked(kInt64, shape, Make(kInt64, shape, kClose, false)).counts.scalar_waits <
                100);
}

// Gives the smallest values to the very positions that the kernel samples, round after round.
static Elements AgainstTheSampler(int64_t length) {
    Elements input(length, INT32_MAX);
    std::vector<int64_t> live(length);
    std::iota(live.begin(), live.end(), 0);
    uint64_t next = 0;
    for (int64_t count = length; count > length / 2 + 16; count = live.size()) {
        const int64_t stride = (count / MEDIAN_SAMPLES - 1) | 1;
        const int64_t first = (count - 1 - (MEDIAN_SAMPLES - 1) * stride) / 2;
        Elements samples;
        for (int64_t i = 0; i < MEDIAN_SAMPLES; ++i) {
            uint64_t &value = input[live[first + i * stride]];
            samples.push_back(value = std::min(value, next++));
        }
        std::sort(samples.begin(), samples.end());
        int64_t place =
            (2 * ((length - 1) / 2 - (length - count)) + 1) * MEDIAN_SAMPLES / (2 * count);
        place += place < MEDIAN_SAMPLES / 2;
        const auto dropped = [&](int64_t at) { return input[at] <= samples[place]; };
        live.erase(std::remove_if(live.begin(), live.end(), dropped), live.end());
    }
    return input;
}

TEST(bad_pivots_cost_linear_work) {
    for (const int64_t length : {3000, 12000}) {
        const Shape shape{1, length, 1};
        const Shape many{16, length, 1};
        const int64_t usual =
            Checked(kInt32, many, Make(kInt32, many, kAnyBits, false)).counts.vector_cycles / 16;
        const int64_t worst =
            Checked(kInt32, shape, AgainstTheSampler(length)).counts.vector_cycles;
        assert_true(worst > 2 * usual);
        // At most 2 + 2 x 32 rounds fail to shrink the row, at 8 passes of 64 lanes each.
        assert_true(worst < 66 * 8 * length / 64);
    }
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_along_any_dim),
        cmocka_unit_test(every_type_takes_every_key_on_1_40_and_48_cores),
        cmocka_unit_test(every_pattern_on_every_path),
        cmocka_unit_test(every_short_length),
        cmocka_unit_test(the_widest_tiles_fit_the_buffer),
        cmocka_unit_test(lengths_around_the_buffer),
        cmocka_unit_test(all_cores_go_through_the_workspace),
        cmocka_unit_test(only_the_first_copy_of_a_core_is_waited_for),
        cmocka_unit_test(empty_inputs),
        cmocka_unit_test(the_first_nan_wins_with_its_bits),
        cmocka_unit_test(zeros_are_equal_and_keep_their_sign),
        cmocka_unit_test(ties_give_the_first_index),
        cmocka_unit_test(an_outlier_a_minimum_or_a_constant_is_exact),
        cmocka_unit_test(a_long_row_gives_an_element_not_a_bound),
        cmocka_unit_test(wide_integers_are_not_rounded),
        cmocka_unit_test(int64_is_vector_work),
        cmocka_unit_test(bad_pivots_cost_linear_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
