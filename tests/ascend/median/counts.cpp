// The model's counts for selection and for sorting, on float32 data: a table, and a sweep.
#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>

#include "baseline.h"
#include "unit.h"

using namespace median_test;

namespace {

struct Case {
    const char *name;
    Shape shape;
    bool with_indices;
    int64_t times_fewer_cycles;
};

constexpr int kCores = 40;
constexpr Case kCases[] = {
    {"48 x 32", {48, 32, 1}, true, 1},
    {"48 x 128", {48, 128, 1}, true, 1},
    {"16 x 8192", {16, 8192, 1}, true, 5},
    {"16 x 14000", {16, 14000, 1}, true, 5},
    {"Short rows, 10240 x 9", {10240, 9, 1}, true, 1},
    {"Short rows, 5120 x 32", {5120, 32, 1}, true, 1},
    {"Inner axis, 8 x 64 x 640, dim 1", {8, 64, 640}, true, 1},
    {"Inner axis, 2048 x 80, dim 0", {1, 2048, 80}, true, 1},
    {"Global, 1048576", {1, 1 << 20, 1}, false, 1},
};

// Sums of twelve uniform numbers: unlike the library's distributions, the same everywhere.
Elements NearlyNormal(int64_t count) {
    std::mt19937 engine(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    Elements input(count);
    for (uint64_t &bits : input) {
        double sum = -6;
        for (int term = 0; term < 12; ++term)
            sum += engine() * 0x1p-32;
        bits = BitsOf(static_cast<float>(sum));
    }
    return input;
}

void PrintRow(const char *name, const char *kernel, const model::Counts &counts) {
    std::printf("| %s | %s |", name, kernel);
    for (const int64_t count : {counts.vector_cycles, counts.busiest_core_cycles, counts.copies,
                                counts.bytes_read, counts.bytes_written, counts.scalar_waits})
        std::printf(" %" PRId64 " |", count);
    std::printf("\n");
}

// The most cycles that selection took under each key, as a share of the sort's.
class Sweep {
  public:
    void Try(const Shape &shape, int cores, bool with_indices = true) {
        const int64_t count = shape.outer * shape.length * shape.inner;
        const auto first = pool_.begin() + shapes_++;
        assert_true(count <= pool_.end() - first);
        Elements input(first, first + count);
        // Every third input is rounded to a few values, for its ties.
        if (shapes_ % 3 == 0)
            for (uint64_t &bits : input)
                bits = BitsOf(std::round(static_cast<float>(ValueOf(kFloat, bits))));
        const Outcome ours = Run(kFloat, shape, input, {cores, with_indices});
        assert_string_equal(ours.fault.c_str(), "");
        const model::Counts sorted = SortThenGather(shape, input, cores).counts;
        const double share =
            std::max(1.0 * ours.counts.vector_cycles / sorted.vector_cycles,
                     1.0 * ours.counts.busiest_core_cycles / sorted.busiest_core_cycles);
        if (share > 1)
            fail_msg("%" PRId64 " x %" PRId64 " x %" PRId64 " on %d cores, key %d: %.3f of a sort",
                     shape.outer, shape.length, shape.inner, cores, ours.split.key, share);
        worst_[ours.split.key] = std::max(worst_[ours.split.key], share);
    }

    // The shapes on both sides of each change between rows and lanes.
    void TryEdges(Shape shape, int64_t Shape::*grows, int64_t most, int cores) {
        int last_key = MEDIAN_KEY_ROWS;
        for (int64_t &size = shape.*grows; size <= most; ++size) {
            MedianSplit split{};
            assert_null(median_split(shape.outer, shape.length, shape.inner, 4, true, cores,
                                     model::BufferBytes(), &split));
            Shape before = shape;
            before.*grows = std::max<int64_t>(size - 1, 1);
            if (split.key != last_key) {
                Try(before, cores);
                Try(shape, cores);
            }
            last_key = split.key;
        }
    }

    void Report() const {
        assert_int_equal(worst_.size(), 4);
        std::printf("| Key | Most cycles in %d shapes, as a share of a sort's |\n|--:|--:|\n",
                    shapes_);
        for (const auto &[key, share] : worst_)
            std::printf("| %d | %.2f |\n", key, share);
    }

  private:
    const Elements pool_ = NearlyNormal(400000);
    std::map<int, double> worst_;
    int shapes_ = 0;
};

} // namespace

TEST(selection_does_less_than_sorting) {
    std::printf("| Case | Kernel | Vector cycles | Busiest core | Copies | Bytes read | "
                "Bytes written | Scalar waits |\n|---|---|--:|--:|--:|--:|--:|--:|\n");
    for (const auto &[name, shape, with_indices, times_fewer_cycles] : kCases) {
        const Elements input = NearlyNormal(shape.outer * shape.length * shape.inner);
        const Outcome ours = Run(kFloat, shape, input, {kCores, with_indices});
        assert_string_equal(ours.fault.c_str(), "");
        const Outcome sorted = SortThenGather(shape, input, kCores);
        assert_true(sorted.values == ours.values);
        for (size_t row = 0; row < sorted.values.size(); ++row)
            assert_int_equal(ElementOf(shape, input, row, sorted.indices[row]), sorted.values[row]);

        PrintRow(name, "sort, then gather", sorted.counts);
        PrintRow("", "midspan", ours.counts);
        assert_true(ours.counts.vector_cycles * times_fewer_cycles <= sorted.counts.vector_cycles);
        assert_true(ours.counts.busiest_core_cycles <= sorted.counts.busiest_core_cycles);
        assert_true(ours.counts.bytes_read <= sorted.counts.bytes_read);
        assert_true(ours.counts.bytes_written <= sorted.counts.bytes_written);
    }
}

TEST(no_shape_takes_more_cycles_than_a_sort) {
    Sweep sweep;
    // Cores do not meet on short rows, so one or two show what each of many would do.
    for (int64_t length = 1; length <= MEDIAN_SHORT_LENGTH + 2; ++length) {
        sweep.Try({1, length, 1}, kCores, false);
        sweep.Try({1, length, 2}, kCores);
        sweep.Try({24 + length % 25, length, 1}, kCores);
        sweep.TryEdges({1, length, 1}, &Shape::outer, length <= 33 ? 200 : 70, 1);
        sweep.TryEdges({1, length, 2}, &Shape::inner, 70, 1);
        sweep.TryEdges({1, length, 2 + length * 7 % 40}, &Shape::outer, 20, 2);
    }
    for (const int64_t length : {2, 9, 31, 32, 33, 64, 127, 128}) {
        for (const int64_t rows : {40, 48, 64, 65, 96, 200})
            for (const Shape &shape : {Shape{rows, length, 1}, Shape{1, length, rows}})
                sweep.Try(shape, rows % 3 ? kCores : 48);
        if (length <= 33)
            sweep.TryEdges({1, length, 1}, &Shape::outer, 3000, kCores);
    }
    for (const int64_t length : {160, 256, 512, 513, 2048, 4096, 8192, 8193, 14337, 19457, 32768}) {
        sweep.Try({1, length, 1}, kCores, false);
        sweep.Try({1, length, 1}, kCores);
        // The fewest rows that are dealt out instead of shared, and one more than the cores.
        sweep.Try({3, length, 1}, 8);
        sweep.Try({1, length, 3}, length % 2 ? 8 : 2);
    }
    sweep.Report();
}

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(selection_does_less_than_sorting),
                                cmocka_unit_test(no_shape_takes_more_cycles_than_a_sort)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
