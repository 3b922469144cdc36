// Short rows, one to a vector lane. A tile's keys lie position by position, and a network of Min
// and Max selects in all lanes at once, whatever the data.
#ifndef MEDIAN_LANES_H
#define MEDIAN_LANES_H

#include "median_keys.h"

namespace midspan_median {

template <typename T> class LaneMedian {
  public:
    __aicore__ inline void Run(TPipe &pipe, const Arguments &arguments,
                               const MedianTilingData &tiling) {
        Init(pipe, arguments, tiling);
        const Share tiles = ShareOf(tiling.tasks);
        Request(tiles.begin, true);
        for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
            // The next tile is copied while this one is worked on.
            if (tile + 1 < tiles.end)
                Request(tile + 1, tile == tiles.begin);
            raw_ = queue_.template DeQue<Stored>();
            MakeKeys();
            FindMedians();
            FindFirsts();
            Store(RowsOf(tile));
            queue_.FreeTensor(raw_);
        }
    }

  private:
    using Form = FormatOf<T>;
    using Stored = typename Form::Stored;

    __aicore__ inline void Init(TPipe &pipe, const Arguments &arguments,
                                const MedianTilingData &tiling) {
        arguments_ = arguments;
        outer_ = tiling.outer;
        inner_ = tiling.inner;
        length_ = static_cast<int32_t>(tiling.length);
        lanes_ = tiling.lanes;
        size_ = tiling.chunk;
        narrow_ = inner_ <= MEDIAN_NARROW_INNER;
        buffers_.Init(pipe, size_, lanes_);
        pipe.InitBuffer(queue_, 2, size_ * sizeof(Stored));
        medians_ = Reserve<int32_t>(pipe, lanes_);
        firsts_ = Reserve<int32_t>(pipe, lanes_);
        starts_ = Reserve<int32_t>(pipe, lanes_);
        if (narrow_ && inner_ > 1) {
            const int32_t inner = inner_;
            const int32_t used = lanes_ / inner * inner;
            for (int32_t lane = 0; lane < lanes_; ++lane)
                starts_.SetValue(
                    lane, lane < used ? 4 * (lane / inner * length_ * inner + lane % inner) : 0);
        } else {
            CreateVecIndex(starts_, 0, lanes_);
            Muls(starts_, starts_, narrow_ ? 4 * length_ : 4, lanes_);
        }
    }

    __aicore__ inline Share RowsOf(int64_t tile) const {
        if (narrow_) {
            const int64_t rows = lanes_ / inner_ * inner_;
            return {tile * rows, Smaller((tile + 1) * rows, outer_ * inner_)};
        }
        const int64_t tiles_across = (inner_ + lanes_ - 1) / lanes_;
        const int64_t slab = tile / tiles_across * inner_;
        const int64_t column = tile % tiles_across * lanes_;
        return {slab + column, slab + Smaller(column + lanes_, inner_)};
    }

    // A narrow inner axis comes as whole outer positions, in one run. A wide one comes as a run for
    // each position along the rows. Each run is filled up to a block with zeros.
    __aicore__ inline void Request(int64_t tile, bool fresh_buffer) {
        const LocalTensor<Stored> raw = queue_.template AllocTensor<Stored>();
        if (fresh_buffer) {
            // Lanes without a row compute on zeros or an earlier tile; their results are dropped.
            Duplicate(raw.template ReinterpretCast<int32_t>(), 0, size_ * sizeof(Stored) / 4);
            Fence<HardEvent::V_MTE2>();
        }
        constexpr int32_t block = MEDIAN_BLOCK_BYTES / sizeof(Stored);
        const Share rows = RowsOf(tile);
        const int32_t count = (rows.end - rows.begin) * (narrow_ ? length_ : 1);
        const auto fill = static_cast<uint8_t>((block - count % block) % block);
        DataCopyExtParams shape = Adjacent<Stored>(count);
        if (!narrow_) {
            shape.blockCount = static_cast<uint16_t>(length_);
            shape.srcStride = static_cast<uint32_t>((inner_ - count) * sizeof(Stored));
            shape.dstStride = static_cast<uint32_t>((lanes_ - count) / block);
        }
        const int64_t first = rows.begin / inner_ * length_ * inner_ + rows.begin % inner_;
        DataCopyPad(raw, Global<Stored>(arguments_.input)[first], shape,
                    DataCopyPadExtParams<Stored>{true, 0, fill, 0});
        queue_.EnQue(raw);
    }

    // A wide inner axis already has neighbouring rows side by side; a narrow one is transposed.
    __aicore__ inline void MakeKeys() const {
        if (!narrow_) {
            buffers_.MakeKeys(raw_, size_);
            return;
        }
        Transpose(buffers_.keys, buffers_.Widen(buffers_.a, buffers_.b, raw_, size_));
        if constexpr (Form::kWide)
            Transpose(buffers_.low, buffers_.b);
        buffers_.Order(buffers_.keys, size_);
    }

    // Gather takes any layout; the far faster TransDataTo5HD needs rows of whole blocks.
    __aicore__ inline void Transpose(const Words &to, const Words &from) const {
        if (inner_ != 1 || length_ % 8 != 0) {
            for (int32_t at = 0; at < length_; ++at)
                Gather(to[at * lanes_], from, starts_.ReinterpretCast<uint32_t>(),
                       static_cast<uint32_t>(4 * at * inner_), lanes_);
            return;
        }
        // A repeat transposes 8 positions of 16 rows.
        const TransDataTo5HDParams repeats{false, false, static_cast<uint8_t>(lanes_ / 16), 2,
                                           static_cast<uint16_t>(2 * length_)};
        for (int32_t at = 0; at < length_; at += 8) {
            uint64_t targets[16];
            uint64_t sources[16];
            for (int32_t i = 0; i < 16; ++i) {
                targets[i] = (uint64_t)to[(at + i / 2) * lanes_ + i % 2 * 8].GetPhyAddr();
                sources[i] = (uint64_t)from[i * length_ + at].GetPhyAddr();
            }
            TransDataTo5HD<int32_t>(targets, sources, repeats);
        }
    }

    __aicore__ inline Words Slot(int32_t at) const { return buffers_.a[slots_[at] * lanes_]; }

    // The smaller keys go to the spare slot, and the slots trade names: this saves a copy.
    __aicore__ inline void Exchange(int32_t first, int32_t second) {
        Min(Slot(length_), Slot(first), Slot(second), lanes_);
        Max(Slot(second), Slot(first), Slot(second), lanes_);
        const uint8_t freed = slots_[first];
        slots_[first] = slots_[length_];
        slots_[length_] = freed;
    }

    // Batcher's merge exchange.
    __aicore__ inline void SortSlots(int32_t first, int32_t count) {
        int32_t top = 1;
        while (2 * top < count)
            top *= 2;
        for (int32_t p = top; p > 0; p /= 2) {
            for (int32_t q = 2 * top; q > p; q /= 2) {
                const bool opening = q == 2 * top;
                const int32_t distance = opening ? p : q - p;
                for (int32_t i = 0; i + distance < count; ++i) {
                    if (((i & p) == 0) == opening)
                        Exchange(first + i, first + i + distance);
                }
            }
        }
    }

    // Selects from the keys in a. With both halves sorted, pairing one with the other reversed
    // puts the lower half of all keys in the pairs' minima; the largest of those is the median.
    __aicore__ inline void SelectInto(const Words &medians) {
        const int32_t lower = (length_ + 1) / 2;
        for (int32_t at = 0; at <= length_; ++at)
            slots_[at] = static_cast<uint8_t>(at);
        SortSlots(0, lower);
        SortSlots(lower, length_ - lower);
        if constexpr (Form::kFloat) {
            Min(Slot(length_), Slot(0), Slot(lower), lanes_);
            CompareScalar(buffers_.marks, Slot(length_), kNanKey, CMPMODE::EQ, lanes_);
            Invert(buffers_.marks, buffers_.other_marks, lanes_);
        }
        for (int32_t at = lower; at < length_; ++at)
            Min(Slot(2 * lower - 1 - at), Slot(2 * lower - 1 - at), Slot(at), lanes_);
        Adds(medians, Slot(0), 0, lanes_);
        for (int32_t at = 1; at < lower; ++at)
            Max(medians, Slot(at), medians, lanes_);
        if constexpr (Form::kFloat)
            KeepOrSet(medians, buffers_.marks, medians, kNanKey, lanes_);
    }

    __aicore__ inline void FindMedians() {
        Adds(buffers_.a, buffers_.keys, 0, size_);
        SelectInto(medians_);
        if constexpr (Form::kWide) {
            for (int32_t at = 0; at < length_; ++at)
                Adds(buffers_.b[at * lanes_], medians_, 0, lanes_);
            buffers_.RankLowWords(size_);
            SelectInto(firsts_);
        }
    }

    // -1 - x flips every bit.
    __aicore__ static inline void Invert(const Bits &bits, const Bits &spare, int32_t count) {
        const auto marks = bits.ReinterpretCast<int16_t>();
        const auto ones = spare.ReinterpretCast<int16_t>();
        Duplicate(ones, int16_t{-1}, count / 16);
        Sub(marks, ones, marks, count / 16);
    }

    // Goes from the last position to the first, so that the first match is the one that stays.
    // For int64, firsts_ comes in with the medians' low words.
    __aicore__ inline void FindFirsts() const {
        const int32_t pitch = (lanes_ + 255) / 256 * MEDIAN_BLOCK_BYTES;
        const int32_t halves = length_ * pitch / 2;
        const Bits misses = buffers_.a.template ReinterpretCast<uint8_t>();
        const Bits others = buffers_.b.template ReinterpretCast<uint8_t>();
        const auto first = misses.ReinterpretCast<int16_t>();
        const auto second = others.ReinterpretCast<int16_t>();
        Duplicate(first, int16_t{0}, halves);
        for (int32_t at = 0; at < length_; ++at)
            Compare(misses[at * pitch], buffers_.keys[at * lanes_], medians_, CMPMODE::EQ, lanes_);
        if constexpr (Form::kWide) {
            Duplicate(second, int16_t{0}, halves);
            for (int32_t at = 0; at < length_; ++at)
                Compare(others[at * pitch], buffers_.low[at * lanes_], firsts_, CMPMODE::EQ,
                        lanes_);
            And(first, first, second, halves);
        }
        Invert(misses, others, 16 * halves);
        const auto positions = firsts_.ReinterpretCast<float>();
        Duplicate(positions, static_cast<float>(length_ - 1), lanes_);
        for (int32_t at = length_ - 2; at >= 0; --at)
            Select(positions, misses[at * pitch], positions, static_cast<float>(at),
                   SELMODE::VSEL_TENSOR_SCALAR_MODE, lanes_);
        Cast(firsts_, positions, RoundMode::CAST_RINT, lanes_);
    }

    // Leaves each lane's element at firsts_ in `values`, using a and b.
    __aicore__ inline void TakeValues(const LocalTensor<Stored> &values) const {
        const Words &a = buffers_.a;
        const Words &b = buffers_.b;
        if constexpr (sizeof(Stored) == 1) {
            // Gather cannot move bytes, but these keys are the values.
            Cast(a.ReinterpretCast<float>(), medians_, RoundMode::CAST_RINT, lanes_);
            Cast(b.ReinterpretCast<half>(), a.ReinterpretCast<float>(), RoundMode::CAST_RINT,
                 lanes_);
            Cast(values, b.ReinterpretCast<half>(), RoundMode::CAST_RINT, lanes_);
        } else {
            const auto offsets = a.ReinterpretCast<uint32_t>();
            Muls(a, firsts_, 4 * static_cast<int32_t>(narrow_ ? inner_ : lanes_), lanes_);
            Add(a, a, starts_, lanes_);
            if constexpr (sizeof(Stored) == 2)
                ShiftRight(a, a, 1, lanes_);
            if constexpr (Form::kWide)
                TakePairs(values.template ReinterpretCast<int32_t>());
            else
                Gather(values, raw_, offsets, 0, lanes_);
        }
    }

    // Gathers the low words, then the high words, and interleaves them.
    __aicore__ inline void TakePairs(const Words &pairs) const {
        const Words &a = buffers_.a;
        const Words &b = buffers_.b;
        const auto offsets = a.ReinterpretCast<uint32_t>();
        const Words words = raw_.template ReinterpretCast<int32_t>();
        Muls(a, a, 2, lanes_);
        Gather(buffers_.low, words, offsets, 0, lanes_);
        Gather(buffers_.low[lanes_], words, offsets, 4, lanes_);
        // Word j comes from j / 2 + j % 2 * lanes, which is j * lanes + j / 2 * (1 - 2 lanes).
        CreateVecIndex(a, 0, 2 * lanes_);
        ShiftRight(b, a, 1, 2 * lanes_);
        Muls(a, a, 4 * lanes_, 2 * lanes_);
        Muls(b, b, 4 - 8 * lanes_, 2 * lanes_);
        Add(a, a, b, 2 * lanes_);
        Gather(pairs, buffers_.low, offsets, 0, 2 * lanes_);
    }

    __aicore__ inline void Store(const Share &rows) const {
        const auto values = buffers_.keys.template ReinterpretCast<Stored>();
        const auto indices = buffers_.a.template ReinterpretCast<int64_t>();
        TakeValues(values);
        Cast(indices, firsts_, RoundMode::CAST_NONE, lanes_);
        CopyOut(Global<Stored>(arguments_.values)[rows.begin], values, rows.end - rows.begin);
        CopyOut(Global<int64_t>(arguments_.indices)[rows.begin], indices, rows.end - rows.begin);
    }

    KeyBuffers<T> buffers_;
    Arguments arguments_{};
    TQue<TPosition::VECIN, 2> queue_;
    LocalTensor<Stored> raw_;
    Words medians_;
    Words firsts_;
    Words starts_; // byte offsets of the lanes' rows, once widened
    int64_t outer_ = 0;
    int64_t inner_ = 0;
    int32_t length_ = 0;
    int32_t lanes_ = 0;
    int32_t size_ = 0;
    bool narrow_ = false;
    uint8_t slots_[MEDIAN_SHORT_LENGTH + 1] = {};
};

} // namespace midspan_median

#endif
