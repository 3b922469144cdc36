// Tiling and kernel together, on the model, against the reference.
#include <algorithm>
#include <cmath>

#include "support/random.h"
#include "trial.h"

namespace {

using model::NanRule;

constexpr Type kTypes[] = {Type::Float, Type::Half};
constexpr NanRule kRules[] = {NanRule::Propagate, NanRule::Ignore};
constexpr int kCores[] = {1, 40, 48};
// One for each key, and both sides of 1 for the general one.
constexpr float kPowers[] = {0, 0.5F, 1, 2, 3.5F, INFINITY};

// Two rows with these differences, spread as far apart as the columns allow.
Matrix Differences(const std::vector<double> &differences, int64_t columns,
                   Type type = Type::Float) {
    Matrix x{type, 2, columns, std::vector<double>(2 * columns)};
    for (size_t k = 0; k < differences.size(); k++)
        x.values[k * (columns / differences.size())] = differences[k];
    return x;
}

// On one core, and with the columns split over many.
void ExpectDistance(const std::vector<double> &differences, float p, double wanted) {
    for (const int64_t columns : {static_cast<int64_t>(differences.size()), int64_t{1000}})
        for (const NanRule rule : kRules) {
            const double got = Check(Differences(differences, columns), p, 48, rule).distances[0];
            if (got != wanted && !(std::fabs(got / wanted - 1) <= 1e-5))
                fail_msg("p = %g: %.9g, not %.9g", static_cast<double>(p), got, wanted);
        }
}

void RandomShapes(void ** /*state*/) {
    uint64_t seed = 1;
    for (const Type type : kTypes)
        for (const float p : kPowers)
            for (const int cores : kCores)
                for (const int64_t most_rows : {4, 12, 40, 150}) {
                    const int64_t rows = 2 + random_below(&seed, most_rows);
                    const int64_t columns = 1 + random_below(&seed, 200000 / (rows * (rows + 8)));
                    Matrix x = RandomMatrix(type, rows, columns, &seed, 3);
                    if (p == 0)
                        for (double &value : x.values)
                            value = std::round(value);
                    Check(x, p, cores, kRules[random_below(&seed, 2)]);
                }
}

void EveryWidthAroundTheBlocks(void ** /*state*/) {
    uint64_t seed = 2;
    for (const Type type : kTypes)
        for (int64_t columns = 1; columns <= 140; columns++)
            Check(RandomMatrix(type, 2 + columns % 11, columns, &seed), kPowers[columns % 6], 1);
}

void FullTilesOverSeveralChunks(void ** /*state*/) {
    uint64_t seed = 3;
    for (const Type type : kTypes) {
        for (const float p : {0.0F, 2.0F, 3.0F, INFINITY})
            Check(RandomMatrix(type, 99, 131, &seed), p, 1);
        Check(RandomMatrix(type, 700, 2, &seed), 2, 48);
        // Both the pairs and the columns are split, and a core merges more than one batch.
        for (const int cores : {4, 40, 72})
            Check(RandomMatrix(type, 70, 260, &seed), 2, cores);
    }
}

void SmallerBuffer(void ** /*state*/) {
    uint64_t seed = 4;
    const Matrix x = RandomMatrix(Type::Float, 12, 5000, &seed);
    const PdistSplit split = SplitOf(x.rows, x.columns, 2, x.type, 1, 90000);
    assert_true(split.data.chunk < SplitOf(x.rows, x.columns, 2, x.type, 1).data.chunk);
    ExpectAccurate(x, 2, Launch(x, split).distances);
}

void NanAndInfinity(void ** /*state*/) {
    const double specials[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
    uint64_t seed = 5;
    for (const Type type : kTypes)
        for (const int64_t columns : {1, 3, 300}) {
            Matrix x = RandomMatrix(type, 14, columns, &seed);
            for (int64_t row = 0; row < 10; row++)
                x.values[row * columns + columns - 1] = specials[row % 5];
            std::fill_n(&x.values[10 * columns], columns, NAN);
            x.values[11 * columns] = INFINITY;
            for (const float p : kPowers)
                for (const NanRule rule : kRules)
                    for (const int cores : {1, 48})
                        Check(x, p, cores, rule);
        }
    assert_true(std::isnan(Check(Differences({1, NAN}, 2), 2, 48).distances[0]));
    ExpectDistance({NAN, 2}, INFINITY, 2);
    ExpectDistance({NAN}, INFINITY, 0);
    ExpectDistance({NAN, 0, 5}, 0, 2);
}

void PowersNeitherOverflowNorVanish(void ** /*state*/) {
    ExpectDistance({100, 100}, 30, 102.337389);
    ExpectDistance({0.01, 0.01}, 30, 0.0102337389);
    ExpectDistance({20, 10}, 33, 20);
    ExpectDistance({0.03, 0.02}, 33, 0.03);
    for (const float p : {1000.0F, 3.4e38F})
        ExpectDistance({3, 7}, p, 7);
    for (const float p : {1e-6F, 1e-45F}) {
        ExpectDistance({3, 0}, p, 3);
        ExpectDistance({3, 1e-30}, p, INFINITY);
        ExpectDistance({0, 0}, p, 0);
    }
    ExpectDistance({3e20, 4e20}, 2, 5e20);
    ExpectDistance({3e-25, 4e-25}, 2, 5e-25);
    ExpectDistance({1.8e38, 2.4e38}, 2, 3e38);
    ExpectDistance({3e38, 3e38}, 2, INFINITY);
    ExpectDistance({0x3p-149, 0x4p-149}, 2, 0x5p-149);
    // The root alone overflows; the quotient of the differences underflows.
    Check(Differences({0x1p-100, 0x1p-100}, 2), 1.0F / 200, 1);
    Check(Differences({1e30, 1e-30}, 2), 0.02F, 1);
    // Subnormal differences with a normal distance.
    for (const float p : {0.004F, 0.03F, 0.05F, 0.06F})
        Check(Differences({0x3p-149, 0x7p-149, 0x5p-149}, 3), p, 1);
}

// Both sides of the smallest normal float, 1.2e-38.
void DifferencesNear1eMinus37(void ** /*state*/) {
    uint64_t seed = 11;
    for (const int64_t columns : {1, 3, 300}) {
        const Matrix x = RandomMatrix(Type::Float, 12, columns, &seed, 1e-37);
        for (const float p : {0.0F, 0.1F, 0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 30.0F, INFINITY})
            for (const int cores : {1, 72})
                Check(x, p, cores);
    }
    // The build for A2 does not ask to keep subnormals, so the 950 spoils its result.
    const Matrix x = Differences({1e-38, 5e-39}, 2);
    const Outcome careless =
        Launch(x, SplitOf(2, 2, 3, x.type, 1), NanRule::Propagate, model::Chip::A2);
    assert_int_equal(std::isnan(careless.distances[0]), model::ChosenChip() != model::Chip::A2);
}

void EveryMagnitudeAndPower(void ** /*state*/) {
    uint64_t seed = 6;
    for (const Type type : kTypes)
        for (const float p : {0.005F, 0.01F, 0.03F, 0.1F, 0.9F, 1.0F, 1.1F, 2.0F, 30.0F, 1e6F})
            for (const int64_t columns : {2, 5, 260}) {
                Matrix x = RandomMatrix(type, 20, columns, &seed);
                const int lowest = type == Type::Half ? -22 : -110;
                const int range = type == Type::Half ? 38 : 238;
                for (int64_t k = 0; k < x.rows * columns; k++)
                    x.values[k] = std::ldexp(x.values[k], lowest + range * (k / columns) / 19);
                Check(x, p, columns == 5 ? 1 : 48);
            }
}

void CloseRowsFarFromZero(void ** /*state*/) {
    Matrix steps{Type::Float, 26, 1, {}};
    for (int row = 0; row < 26; row++)
        steps.values.push_back(30000 + row);
    const std::vector<double> distances = Check(steps, 2, 48).distances;
    assert_true(distances[0] == 1 && distances[1] == 2 && distances[2] == 3);

    uint64_t seed = 7;
    Matrix clusters = RandomMatrix(Type::Float, 30, 40, &seed, 1e-3);
    for (size_t k = 0; k < clusters.values.size(); k++)
        clusters.values[k] += k < 600 ? 1000 : -1000;
    std::copy_n(clusters.values.begin(), 40, clusters.values.begin() + 40);
    for (const float p : kPowers)
        assert_true(Check(clusters, p, 40).distances[0] == 0);
}

void LongRows(void ** /*state*/) {
    uint64_t seed = 8;
    for (const Type type : kTypes)
        for (const int cores : kCores) {
            Matrix spike = Differences(std::vector<double>(65535, 1), 65535, type);
            spike.values[0] = 4096;
            const double got = Check(spike, 2, cores).distances[0];
            assert_true(type == Type::Half || std::fabs(got / 4103.99196 - 1) < 1e-5);
            const Matrix x = RandomMatrix(type, 2, 65535, &seed, 0.1);
            for (const float p : kPowers)
                Check(x, p, cores);
        }
}

void NoColumnsAndOver65535(void ** /*state*/) {
    uint64_t seed = 10;
    for (const Type type : kTypes)
        for (const float p : kPowers) {
            Check(RandomMatrix(type, 9, 0, &seed), p, 48);
            for (const int64_t rows : {0, 1})
                assert_true(Check(RandomMatrix(type, rows, 5, &seed), p, 48).distances.empty());
            Check(RandomMatrix(type, 2, 70001, &seed, 0.1), p, type == Type::Half ? 48 : 1);
        }
}

// Each batch after the first is under half a unit in the last place of the total.
void SmallTermsSurviveManyBatches(void ** /*state*/) {
    Matrix x = Differences(std::vector<double>(400000, 0x1p-12), 400000);
    PdistSplit split = SplitOf(2, x.columns, 1, x.type, 1);
    split.data.chunk = 64;
    x.values[0] = 0x1p24;
    assert_true(std::fabs(Launch(x, split).distances[0] - (0x1p24 + 399999 * 0x1p-12)) <= 2);
    x.values[0] = x.values[3000] = 3e38;
    assert_true(std::isinf(Launch(x, split).distances[0]));
}

// Equal terms round the same way again and again, and the root multiplies the error by 1/p.
void LongSumsInShortChunksAtSmallP(void ** /*state*/) {
    Matrix x = Differences(std::vector<double>(65535, 1.3e-36), 65535);
    x.values[0] = 1e-35;
    for (const float p : {0.07F, 0.15F, 0.5F}) {
        PdistSplit split = SplitOf(2, 65535, p, x.type, 1);
        split.data.chunk = 64;
        ExpectAccurate(x, p, Launch(x, split).distances);
    }
}

void WorkIsEven(void ** /*state*/) {
    uint64_t seed = 9;
    const int64_t merge_cycles = 80; // The parts of a single pair meet on a single core.
    const int64_t shapes[][2] = {{2, 65535}, {3, 40000}, {9, 20000}, {50, 1100}, {400, 16}};
    for (const auto &shape : shapes) {
        const Matrix x = RandomMatrix(Type::Float, shape[0], shape[1], &seed);
        for (const int cores : {40, 48}) {
            const model::Counts counts = Check(x, 2, cores).counts;
            assert_in_range(counts.busiest_core_cycles, 1,
                            counts.vector_cycles / cores * 5 / 4 + merge_cycles);
        }
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(RandomShapes),
                                cmocka_unit_test(EveryWidthAroundTheBlocks),
                                cmocka_unit_test(FullTilesOverSeveralChunks),
                                cmocka_unit_test(SmallerBuffer),
                                cmocka_unit_test(NanAndInfinity),
                                cmocka_unit_test(PowersNeitherOverflowNorVanish),
                                cmocka_unit_test(DifferencesNear1eMinus37),
                                cmocka_unit_test(EveryMagnitudeAndPower),
                                cmocka_unit_test(CloseRowsFarFromZero),
                                cmocka_unit_test(LongRows),
                                cmocka_unit_test(NoColumnsAndOver65535),
                                cmocka_unit_test(SmallTermsSurviveManyBatches),
                                cmocka_unit_test(LongSumsInShortChunksAtSmallP),
                                cmocka_unit_test(WorkIsEven)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
