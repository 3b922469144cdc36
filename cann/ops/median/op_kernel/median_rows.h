// One row at a time, by one core or by all of them.
#ifndef MEDIAN_ROWS_H
#define MEDIAN_ROWS_H

#include "median_select.h"

namespace midspan_median {

template <typename T> class RowMedian {
  public:
    __aicore__ inline void Run(TPipe &pipe, const Arguments &arguments,
                               const MedianTilingData &tiling, bool shared) {
        Init(pipe, arguments, tiling, shared);
        const Share rows = shared ? Share{0, tiling.tasks} : ShareOf(tiling.tasks);
        const bool writes = !shared || GetBlockIdx() == 0;
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            row_ = Global<Stored>(arguments.input)[row / inner_ * length_ * inner_ + row % inner_];
            loaded_ = -1;
            FindMedian();
            // A key does not tell which zero or which NaN it came from.
            const bool ambiguous = Form::kFloat && (key_ == 0 || key_ == kNanKey);
            const int64_t index = ambiguous || results_.WantIndices() ? FindFirst() : 0;
            if (!writes)
                continue;
            results_.Append(ambiguous ? Fetch(index) : Decode(), index);
            if (results_.Holds(MEDIAN_ROW_RESULTS) || row + 1 == rows.end)
                results_.Flush(row + 1);
        }
    }

  private:
    using Form = FormatOf<T>;
    using Stored = typename Form::Stored;

    __aicore__ inline void Init(TPipe &pipe, const Arguments &arguments,
                                const MedianTilingData &tiling, bool shared) {
        length_ = tiling.length;
        inner_ = tiling.inner;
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
        int64_t nans = 0;
        candidates_.Reset(part_.end - part_.begin);
        for (int64_t at = part_.begin; at < part_.end && nans == 0; at += chunk_) {
            const int32_t count = Load(at);
            if constexpr (Form::kFloat)
                nans = count - Compact(buffers_.a, buffers_.keys, buffers_.marks, count);
            candidates_.Put(at - part_.begin, buffers_.keys, count, false);
        }
        const bool has_nan = Form::kFloat && team_.Sum(nans) != 0;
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

    __aicore__ inline int64_t FindFirst() {
        int64_t first = length_;
        for (int64_t at = part_.begin; at < part_.end && first == length_; at += chunk_) {
            const int32_t count = Load(at);
            CompareScalar(buffers_.marks, buffers_.keys, key_, CMPMODE::EQ, WholeRepeats(count));
            if constexpr (Form::kWide) {
                CompareScalar(buffers_.other_marks, buffers_.low, low_key_, CMPMODE::EQ,
                              WholeRepeats(count));
                buffers_.IntersectMarks(count);
            }
            CreateVecIndex(buffers_.a, 0, count);
            if (Compact(buffers_.b, buffers_.a, buffers_.marks, count) != 0)
                first = at + buffers_.b.GetValue(0);
        }
        return team_.Least(first);
    }

    __aicore__ inline Stored Decode() const {
        if constexpr (Form::kWide)
            return key_ * (int64_t{1} << 32) + (int64_t{low_key_} - INT32_MIN);
        else if constexpr (Form::kFloat)
            return static_cast<Stored>(key_ < 0 ? -key_ - Form::kMagnitude - 1 : key_);
        else
            return static_cast<Stored>(key_);
    }

    __aicore__ inline LocalTensor<Stored> Staging() const {
        return buffers_.a.template ReinterpretCast<Stored>();
    }

    __aicore__ inline Stored Fetch(int64_t index) const {
        CopyIn(Staging(), row_[index * inner_], 1);
        return Staging().GetValue(0);
    }

    // Makes the keys of the chunk that starts `at`, unless they are there; returns their number.
    __aicore__ inline int32_t Load(int64_t at) {
        const int32_t count = Smaller(chunk_, part_.end - at);
        if (loaded_ == at)
            return count;
        loaded_ = at;
        if (inner_ != 1) {
            LoadStrided(at, count);
        } else if constexpr (sizeof(Stored) == 4) {
            CopyIn(buffers_.keys, row_[at], count);
        } else {
            CopyIn(Staging(), row_[at], count);
            buffers_.Widen(buffers_.keys, buffers_.low, Staging(), count);
        }
        buffers_.Order(buffers_.keys, count);
        return count;
    }

    // Each element lands in its own block, a narrow one at the top of the first word.
    __aicore__ inline void LoadStrided(int64_t at, int32_t count) const {
        constexpr uint8_t zeros = 3 / sizeof(Stored);
        constexpr int32_t shift = 8 * zeros * sizeof(Stored);
        const int32_t piece = chunk_ / 8;
        const auto offsets = buffers_.b.template ReinterpretCast<uint32_t>();
        CreateVecIndex(buffers_.b, 0, Smaller(piece, count));
        Muls(buffers_.b, buffers_.b, int32_t{MEDIAN_BLOCK_BYTES}, Smaller(piece, count));
        for (int32_t done = 0; done < count; done += piece) {
            const int32_t taken = Smaller(piece, count - done);
            CopyInSpaced(Staging(), row_[(at + done) * inner_], taken, inner_, zeros);
            Gather(buffers_.keys[done], buffers_.a, offsets, Form::kWide ? 4 : 0, taken);
            if constexpr (Form::kWide)
                Gather(buffers_.low[done], buffers_.a, offsets, 0, taken);
        }
        if constexpr (static_cast<Stored>(-1) > 0) {
            const auto words = buffers_.keys.template ReinterpretCast<uint32_t>();
            ShiftRight(words, words, uint32_t{shift}, count);
        } else if constexpr (shift != 0) {
            ShiftRight(buffers_.keys, buffers_.keys, shift, count);
        }
    }

    KeyBuffers<T> buffers_;
    Candidates candidates_;
    Team team_;
    Results<Stored> results_;
    GlobalTensor<Stored> row_;
    Share part_{}; // of the row
    int64_t length_ = 0;
    int64_t inner_ = 0;
    int64_t loaded_ = -1;
    int32_t chunk_ = 0;
    int32_t key_ = 0;
    int32_t low_key_ = 0;
};

} // namespace midspan_median

#endif
