// One row at a time, by one core or by all of them.
#ifndef MEDIAN_ROWS_H
#define MEDIAN_ROWS_H

#include "median_reader.h"
#include "median_select.h"

namespace midspan_median {

template <typename T> class RowMedian {
  public:
    __aicore__ inline void Run(TPipe &pipe, const Arguments &arguments,
                               const MedianTilingData &tiling, bool shared) {
        Init(pipe, arguments, tiling, shared);
        const Share rows = shared ? Share{0, tiling.tasks} : ShareOf(tiling.tasks);
        const bool writes = !shared || GetBlockIdx() == 0;
        reader_.Init(pipe, arguments.input, tiling, part_, rows.end);
        for (row_ = rows.begin; row_ < rows.end; ++row_) {
            loaded_ = -1;
            FindMedian();
            // A key does not tell which zero or which NaN it came from.
            const bool ambiguous = Form::kFloat && (key_ == 0 || key_ == kNanKey);
            const int64_t index = ambiguous || results_.WantIndices() ? FindFirst() : 0;
            if (!writes)
                continue;
            results_.Append(ambiguous ? Fetch(index) : Decode(), index);
            if (results_.Holds(MEDIAN_ROW_RESULTS) || row_ + 1 == rows.end)
                results_.Flush(row_ + 1);
        }
        reader_.Drop();
    }

  private:
    using Form = FormatOf<T>;
    using Stored = typename Form::Stored;

    __aicore__ inline void Init(TPipe &pipe, const Arguments &arguments,
                                const MedianTilingData &tiling, bool shared) {
        length_ = tiling.length;
        chunk_ = tiling.chunk;
        part_ = shared ? ShareOf(length_) : Share{0, length_};
        buffers_.Init(pipe, chunk_, 0);
        results_.Init(pipe, arguments, MEDIAN_ROW_RESULTS);
        // The workspace has two areas of keys for each core, then the team's mail.
        const int64_t cores = GetBlockNum();
        candidates_.Init(pipe, tiling, buffers_.a, buffers_.b, buffers_.marks,
                         Global<int32_t>(arguments.workspace)[2 * tiling.spill * GetBlockIdx()]);
        team_.Init(pipe, shared ? cores : 1,
                   Global<int64_t>(arguments.workspace)[tiling.spill * cores]);
    }

    __aicore__ inline void FindMedian() {
        const int64_t rank = (length_ - 1) / 2;
        bool nan = false;
        candidates_.Reset(part_.end - part_.begin);
        for (int64_t at = part_.begin; at < part_.end && !nan; at += chunk_) {
            const int32_t count = Load(at);
            if constexpr (Form::kFloat)
                nan = HasNan(count);
            candidates_.Put(at - part_.begin, buffers_.keys, count, false);
        }
        const bool has_nan = Form::kFloat && team_.Sum(nan ? 1 : 0) != 0;
        key_ = has_nan ? kNanKey : SelectKey(candidates_, team_, rank, length_);
        if constexpr (Form::kWide) {
            candidates_.Reset(part_.end - part_.begin);
            for (int64_t at = part_.begin; at < part_.end; at += chunk_) {
                const int32_t count = Load(at);
                Duplicate(buffers_.b, key_, count);
                buffers_.RankLowWords(count);
                candidates_.Put(at - part_.begin, buffers_.a, count, true);
            }
            low_key_ = SelectKey(candidates_, team_, rank, length_);
        }
    }

    __aicore__ inline bool HasNan(int32_t count) const {
        if (count <= MEDIAN_REPEAT_WORDS)
            return ReadMarks(buffers_.marks, true, buffers_.keys, kNanKey, count) != 0;
        return Compact(buffers_.a, buffers_.keys, buffers_.marks, count) != count;
    }

    __aicore__ inline int64_t FindFirst() {
        int64_t first = length_;
        for (int64_t at = part_.begin; at < part_.end && first == length_; at += chunk_) {
            const int64_t found = FirstInChunk(Load(at));
            if (found >= 0)
                first = at + found;
        }
        return team_.Least(first);
    }

    // -1 if the median is not among the keys.
    __aicore__ inline int64_t FirstInChunk(int32_t count) const {
        if (count <= MEDIAN_REPEAT_WORDS) {
            uint64_t bits = Matches(buffers_.marks, buffers_.keys, key_, count);
            if constexpr (Form::kWide)
                bits &= Matches(buffers_.other_marks, buffers_.low, low_key_, count);
            return ScalarGetSFFValue<1>(bits);
        }
        CompareScalar(buffers_.marks, buffers_.keys, key_, CMPMODE::EQ, WholeRepeats(count));
        if constexpr (Form::kWide) {
            CompareScalar(buffers_.other_marks, buffers_.low, low_key_, CMPMODE::EQ,
                          WholeRepeats(count));
            buffers_.IntersectMarks(count);
        }
        CreateVecIndex(buffers_.a, 0, count);
        if (Compact(buffers_.b, buffers_.a, buffers_.marks, count) == 0)
            return -1;
        return buffers_.b.GetValue(0);
    }

    __aicore__ inline Stored Decode() const {
        if constexpr (Form::kWide)
            return key_ * (int64_t{1} << 32) + (int64_t{low_key_} - INT32_MIN);
        else if constexpr (Form::kFloat)
            return static_cast<Stored>(key_ < 0 ? -key_ - Form::kMagnitude - 1 : key_);
        else
            return static_cast<Stored>(key_);
    }

    __aicore__ inline Stored Fetch(int64_t index) const {
        const auto staging = buffers_.a.template ReinterpretCast<Stored>();
        CopyIn(staging, reader_.Element(row_, index), 1);
        return staging.GetValue(0);
    }

    // Makes the keys of the chunk that starts `at`, unless they are there; returns their number.
    __aicore__ inline int32_t Load(int64_t at) {
        const int32_t count = Smaller(chunk_, part_.end - at);
        if (loaded_ != at)
            reader_.Read(buffers_, row_, at, count);
        loaded_ = at;
        return count;
    }

    KeyBuffers<T> buffers_;
    Candidates candidates_;
    Team team_;
    Results<Stored> results_;
    RowReader<T> reader_;
    Share part_{}; // of the row
    int64_t length_ = 0;
    int64_t row_ = 0;
    int64_t loaded_ = -1;
    int32_t chunk_ = 0;
    int32_t key_ = 0;
    int32_t low_key_ = 0;
};

} // namespace midspan_median

#endif
