// Runs of up to 8192 values are sorted on chip; longer rows are then merged four ways through
// global memory. The baseline is favoured: rows are padded only to 32, and the host finds where
// the merges split, and takes a long row's result, at no cost.
#include "baseline.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "median/op_kernel/median_io.h"

namespace median_test {
namespace {

using namespace midspan_median;
using Floats = LocalTensor<float>;

constexpr int64_t kRun = 8192;
constexpr int64_t kPiece = 1024;
constexpr int64_t kMergeTile = 4064;

struct Record {
    float value;
    uint32_t index;
};

// Merges the lists that are not empty.
void Merge(const Floats &to, const Floats (&lists)[4], const int64_t (&lengths)[4]) {
    Floats used[4] = {lists[0], lists[0], lists[0], lists[0]};
    uint16_t used_lengths[4] = {};
    int count = 0;
    for (int i = 0; i < 4; ++i) {
        if (lengths[i] > 0) {
            used[count] = lists[i];
            used_lengths[count++] = lengths[i];
        }
    }
    if (count == 1)
        Adds(to.ReinterpretCast<int32_t>(), used[0].ReinterpretCast<int32_t>(), 0,
             2 * used_lengths[0]);
    else
        MrgSort(to, {used[0], used[1], used[2], used[3]},
                MrgSort4Info(used_lengths, false, (1 << count) - 1, 1));
}

class RunSorter {
  public:
    RunSorter(TPipe &pipe, const Shape &shape)
        : front_(Reserve<float>(pipe, 2 * kRun)), back_(Reserve<float>(pipe, 2 * kRun)),
          ids_(Reserve<int32_t>(pipe, kRun)), offsets_(Reserve<int32_t>(pipe, kPiece)),
          inner_(shape.inner) {
        if (inner_ == 1)
            return;
        CreateVecIndex(offsets_, 0, std::min(kPiece, shape.length));
        Muls(offsets_, offsets_, 32, std::min(kPiece, shape.length));
    }

    // Returns the records of `count` elements from position `first` of the row, descending.
    Floats Sort(const GlobalTensor<float> &row, int32_t first, int64_t count) {
        const int64_t padded = (count + 31) / 32 * 32;
        if (padded != count)
            Duplicate(back_[padded - 32], -INFINITY, 32);
        Load(row[first * inner_], count);
        CreateVecIndex(ids_, first, padded);
        for (int64_t at = 0; at < padded; at += kRun / 2)
            Sort32(front_[2 * at], back_[at], ids_[at].ReinterpretCast<uint32_t>(),
                   std::min(kRun / 2, padded - at) / 32);
        for (int64_t width = 32; width < padded; width *= 4) {
            for (int64_t at = 0; at < padded; at += 4 * width) {
                Floats lists[4];
                int64_t lengths[4];
                for (int i = 0; i < 4; ++i) {
                    lists[i] = front_[2 * (at + i * width)];
                    lengths[i] = std::min(width, padded - at - i * width);
                }
                Merge(back_[2 * at], lists, lengths);
            }
            std::swap(front_, back_);
        }
        return front_;
    }

  private:
    void Load(const GlobalTensor<float> &from, int64_t count) const {
        if (inner_ == 1) {
            CopyIn(back_, from, {1, static_cast<uint32_t>(4 * count), 0, 0, 0},
                   {true, 0, static_cast<uint8_t>(-count & 7), -INFINITY});
            return;
        }
        for (int64_t at = 0; at < count; at += kPiece) {
            const int64_t taken = std::min(kPiece, count - at);
            CopyIn(front_, from[at * inner_], Spaced<float>(taken, inner_), {});
            Gather(back_[at], front_, offsets_.ReinterpretCast<uint32_t>(), 0, taken);
        }
    }

    Floats front_, back_;
    Words ids_, offsets_;
    int64_t inner_;
};

GlobalTensor<float> RowOf(uint8_t *input, const Shape &shape, int64_t row) {
    return Global<float>(input)[row / shape.inner * shape.length * shape.inner + row % shape.inner];
}

void ShortRowsKernel(const Arguments &arguments, const Shape &shape) {
    TPipe pipe;
    RunSorter sorter(pipe, shape);
    Results<float> results;
    results.Init(pipe, arguments, MEDIAN_ROW_RESULTS);
    const Share rows = ShareOf(shape.outer * shape.inner);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
        const Floats middle =
            sorter.Sort(RowOf(arguments.input, shape, row), 0, shape.length)[shape.length / 2 * 2];
        results.Append(middle.GetValue(0), middle.ReinterpretCast<uint32_t>().GetValue(1));
        if (results.Holds(MEDIAN_ROW_RESULTS) || row + 1 == rows.end)
            results.Flush(row + 1);
    }
}

void RunsKernel(uint8_t *input, uint8_t *records, const Shape &shape) {
    TPipe pipe;
    RunSorter sorter(pipe, shape);
    const int64_t runs = (shape.length + kRun - 1) / kRun;
    const Share tasks = ShareOf(shape.outer * shape.inner * runs);
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
        const int64_t row = task / runs, first = task % runs * kRun;
        const int64_t count = std::min(kRun, shape.length - first);
        CopyOut(Global<float>(records)[2 * (row * shape.length + first)],
                sorter.Sort(RowOf(input, shape, row), first, count), 2 * count);
    }
}

// Pieces of four runs that merge into the records from `to`.
struct MergeTile {
    int64_t to, from[4], lengths[4];
};

void PlanMerge(const std::vector<Record> &records, int64_t first, int64_t end, int64_t width,
               std::vector<MergeTile> &tiles) {
    int64_t next[4] = {first, first + width, first + 2 * width, first + 3 * width};
    for (int64_t to = first; to < end; ++to) {
        if ((to - first) % kMergeTile == 0)
            tiles.push_back({to, {next[0], next[1], next[2], next[3]}, {}});
        int best = -1;
        for (int i = 0; i < 4; ++i)
            if (next[i] < std::min(end, first + (i + 1) * width) &&
                (best < 0 || records[next[i]].value > records[next[best]].value))
                best = i;
        ++next[std::max(best, 0)];
        ++tiles.back().lengths[std::max(best, 0)];
    }
}

void MergeKernel(uint8_t *from, uint8_t *to, const std::vector<MergeTile> &tiles) {
    TPipe pipe;
    Floats lists[4];
    for (Floats &list : lists)
        list = Reserve<float>(pipe, 2 * kMergeTile);
    const Floats merged = Reserve<float>(pipe, 2 * kMergeTile);
    const Share tasks = ShareOf(tiles.size());
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
        const MergeTile &tile = tiles[task];
        int64_t count = 0;
        for (int i = 0; i < 4; ++i) {
            if (tile.lengths[i] > 0)
                CopyIn(lists[i], Global<float>(from)[2 * tile.from[i]], 2 * tile.lengths[i]);
            count += tile.lengths[i];
        }
        Merge(merged, lists, tile.lengths);
        CopyOut(Global<float>(to)[2 * tile.to], merged, 2 * count);
    }
}

// One launch from `input` to `records`, whose work is added to `sum`.
void Pass(const void *input, size_t bytes, std::vector<Record> &records, int cores,
          model::Counts &sum, const std::function<void(uint8_t *, uint8_t *)> &kernel) {
    model::Device device;
    uint8_t *from = device.Input(input, bytes);
    uint8_t *to = device.Output(records.size() * sizeof(Record));
    const model::Counts counts = device.Launch(cores, [&] { kernel(from, to); });
    std::memcpy(records.data(), to, records.size() * sizeof(Record));
    sum.vector_cycles += counts.vector_cycles;
    sum.copies += counts.copies;
    sum.bytes_read += counts.bytes_read;
    sum.bytes_written += counts.bytes_written;
    sum.scalar_waits += counts.scalar_waits;
    sum.busiest_core_cycles += counts.busiest_core_cycles;
}

Outcome LongRows(const Shape &shape, const std::vector<uint32_t> &input, int cores) {
    Outcome outcome;
    std::vector<Record> records(input.size());
    const int64_t size = records.size();
    Pass(input.data(), 4 * size, records, cores, outcome.counts,
         [&](uint8_t *from, uint8_t *to) { RunsKernel(from, to, shape); });
    for (int64_t width = kRun; width < shape.length; width *= 4) {
        std::vector<MergeTile> tiles;
        for (int64_t row = 0; row < size; row += shape.length)
            for (int64_t at = 0; at < shape.length; at += 4 * width)
                PlanMerge(records, row + at, row + std::min(shape.length, at + 4 * width), width,
                          tiles);
        Pass(records.data(), 8 * size, records, cores, outcome.counts,
             [&](uint8_t *from, uint8_t *to) { MergeKernel(from, to, tiles); });
    }
    for (int64_t middle = shape.length / 2; middle < size; middle += shape.length) {
        outcome.values.push_back(BitsOf(records[middle].value));
        outcome.indices.push_back(records[middle].index);
    }
    return outcome;
}

} // namespace

Outcome SortThenGather(const Shape &shape, const Elements &input, int cores) {
    const std::vector<uint32_t> words(input.begin(), input.end());
    if (shape.length > kRun)
        return LongRows(shape, words, cores);
    const int64_t rows = shape.outer * shape.inner;
    model::Device device;
    const Arguments arguments{device.Input(words.data(), 4 * words.size()), device.Output(4 * rows),
                              device.Output(8 * rows), nullptr};
    Outcome outcome;
    outcome.counts =
        device.Launch(std::min<int64_t>(cores, rows), [&] { ShortRowsKernel(arguments, shape); });
    outcome.values.resize(rows);
    outcome.indices.resize(rows);
    std::memcpy(outcome.indices.data(), arguments.indices, 8 * rows);
    for (int64_t row = 0; row < rows; ++row)
        std::memcpy(&outcome.values[row], arguments.values + 4 * row, 4);
    return outcome;
}

} // namespace median_test
