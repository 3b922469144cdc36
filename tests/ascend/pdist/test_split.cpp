// The tiling arithmetic, and the kernel's own walk over it, without any data.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "pdist/op_kernel/pdist_tiles.h"
#include "support/random.h"
#include "trial.h"

namespace {

using pdist_kernel::Tile;

// Walks all shares in order. `next_i[j]` is the one row that may meet j next, so a pair that is
// left out or repeated shows. Returns the pairs in each share.
std::vector<int64_t> WalkShares(const PdistSplit &split) {
    const PdistTilingData &data = split.data;
    std::vector<int32_t> next_i(data.rows);
    std::vector<int64_t> shares(split.blocks / data.parts);
    for (size_t share = 0; share < shares.size(); share++) {
        PdistCut at = data.cuts[share];
        Tile tile{};
        while (pdist_kernel::NextTile(data, at, data.cuts[share + 1], tile)) {
            bool sound = tile.i_begin < tile.i_end && tile.i_end - tile.i_begin <= data.height &&
                         tile.i_begin <= tile.j_begin && tile.j_end - tile.j_begin <= data.edge &&
                         tile.i_end < tile.j_end && tile.j_end <= data.rows;
            for (int32_t j = std::max(tile.j_begin, tile.i_begin + 1); sound && j < tile.j_end;
                 j++) {
                sound = next_i[j] == tile.i_begin;
                next_i[j] = std::min(tile.i_end, j);
                shares[share] += next_i[j] - tile.i_begin;
            }
            assert_true(sound);
        }
    }
    for (int32_t j = 0; j < data.rows; j++)
        assert_int_equal(next_i[j], j);
    return shares;
}

void ExpectEvenCover(int64_t rows, int64_t columns, int cores) {
    const PdistSplit split = SplitOf(rows, columns, 2, Type::Float, cores);
    const PdistTilingData &data = split.data;
    const int64_t pairs = rows * (rows - 1) / 2;
    assert_int_equal(split.blocks % data.parts, 0);
    assert_int_equal(split.workspace_bytes, data.parts > 1 ? 4 * pairs * data.parts : 0);
    const std::vector<int64_t> shares = WalkShares(split);
    const int64_t mean = pairs / static_cast<int64_t>(shares.size());
    for (const int64_t share : shares)
        assert_true(std::abs(share - mean) <= data.edge);

    assert_int_equal(pdist_kernel::PartBegin(data, 0), 0);
    assert_int_equal(pdist_kernel::PartBegin(data, data.parts), columns);
    for (int32_t part = 0; part < data.parts; part++) {
        const int32_t width =
            pdist_kernel::PartBegin(data, part + 1) - pdist_kernel::PartBegin(data, part);
        assert_true(width > 0 && std::abs(width - columns / data.parts) < 2 * PDIST_GRAIN);
    }
    if (pairs >= 1024 * cores || columns >= 128 * cores || (pairs >= cores && data.parts > 1))
        assert_int_equal(split.blocks, cores);
    else if (pairs >= cores)
        assert_true(3 * split.blocks >= 2 * cores);
}

void EveryPairOnceForSmallSizes(void ** /*state*/) {
    for (int64_t rows = 2; rows <= 400; rows++)
        for (const int cores : {1, 40, 48})
            for (const int64_t columns : {1, 300, 1000, 65535})
                ExpectEvenCover(rows, columns, cores);
}

void EveryPairOnceForLargeSizes(void ** /*state*/) {
    for (const int64_t rows : {4000, 7159, 8000, 46342})
        for (const int cores : {1, 40, 48})
            ExpectEvenCover(rows, 65535, cores);
    ExpectEvenCover(65536, 65536, 40);
    ExpectEvenCover(92683, 3, 48); // over 2^32 pairs
    for (const int64_t rows : {2, 50})
        ExpectEvenCover(rows, 1 << 30, 64);
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        const int64_t rows = 2 + random_below(&seed, 3000);
        const int64_t columns = 1 + random_below(&seed, 65535);
        ExpectEvenCover(rows, columns, 1 + static_cast<int>(random_below(&seed, 64)));
    }
}

void TheMostRowsAreCutEvenly(void ** /*state*/) {
    const int64_t rows = 1 << 24;
    const PdistTilingData data = SplitOf(rows, 1, 2, Type::Half, 48).data;
    for (int share = 1; share <= 48; share++) {
        const int64_t strip = data.cuts[share].strip_end - data.edge;
        const int64_t before = strip * (strip - 1) / 2 + int64_t{data.cuts[share].row} * data.edge;
        assert_true(std::abs(before - rows * (rows - 1) / 2 * share / 48) <= data.edge * data.edge);
    }
}

void RowsStartWhereTheLastOneEnded(void ** /*state*/) {
    for (const int64_t rows : {2, 8000, 46342, 65535, 1000000}) {
        int64_t index = 0;
        for (int64_t i = 0; i < rows - 1; i++) {
            assert_int_equal(pdist_kernel::PairIndex(rows, i, i + 1), index);
            index += rows - 1 - i;
            assert_int_equal(pdist_kernel::PairIndex(rows, i, rows - 1), index - 1);
        }
    }
}

void TheLargerBufferTakesLongerChunks(void ** /*state*/) {
    const auto chunk = [](model::Chip chip) {
        return SplitOf(1000, 5000, 2, Type::Float, 48, model::BufferBytes(chip)).data.chunk;
    };
    assert_true(3 * chunk(model::Chip::Ascend950) > 4 * chunk(model::Chip::A2));
}

void KeysFollowP(void ** /*state*/) {
    const auto key = [](float p) { return SplitOf(9, 9, p, Type::Half, 48).key; };
    assert_int_equal(key(0), PDIST_KEY_ZERO);
    assert_int_equal(key(1), PDIST_KEY_ONE);
    assert_int_equal(key(2), PDIST_KEY_TWO);
    assert_int_equal(key(INFINITY), PDIST_KEY_INFINITY);
    for (const float p : {1e-45F, 0.5F, 3.0F, 3.4e38F})
        assert_int_equal(key(p), PDIST_KEY_FINITE);
}

void BadArgumentsAreNamed(void ** /*state*/) {
    PdistSplit split{};
    const auto expect = [&](const char *error, const char *words) {
        assert_true(error && std::strstr(error, words));
        assert_int_equal(split.blocks, 0);
    };
    for (const int64_t rows : {-1, (1 << 24) + 1})
        expect(pdist_split(rows, 5, 2, 4, 48, model::BufferBytes(), &split), "rows");
    for (const int64_t columns : {-1, (1 << 30) + 1})
        expect(pdist_split(5, columns, 2, 4, 48, model::BufferBytes(), &split), "columns");
    for (const float p : {-1.0F, -INFINITY, NAN})
        expect(pdist_split(5, 5, p, 4, 48, model::BufferBytes(), &split), "p must");
    expect(pdist_split(5, 5, 2, 8, 48, model::BufferBytes(), &split), "float16 or float32");
    expect(pdist_split(5, 5, 2, 4, 0, model::BufferBytes(), &split), "core");
    expect(pdist_split(5, 5, 2, 4, 48, 32768, &split), "buffer");
    expect(pdist_split(5, 5, 2, 4, 48, model::BufferBytes(), nullptr), "null");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(EveryPairOnceForSmallSizes),
                                cmocka_unit_test(EveryPairOnceForLargeSizes),
                                cmocka_unit_test(RowsStartWhereTheLastOneEnded),
                                cmocka_unit_test(TheMostRowsAreCutEvenly),
                                cmocka_unit_test(TheLargerBufferTakesLongerChunks),
                                cmocka_unit_test(KeysFollowP),
                                cmocka_unit_test(BadArgumentsAreNamed)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
