// Brings this core's part of each row on chip, as keys. The copies are double-buffered: while one
// piece is worked on, the next is on its way, from the same row or from the one after.
#ifndef MEDIAN_READER_H
#define MEDIAN_READER_H

#include "median_keys.h"

namespace midspan_median {

template <typename T> class RowReader {
  public:
    using Form = FormatOf<T>;
    using Stored = typename Form::Stored;

    // No row from `end_row` on is copied.
    __aicore__ inline void Init(TPipe &pipe, GM_ADDR input, const MedianTilingData &tiling,
                                const Share &part, int64_t end_row) {
        input_ = Global<Stored>(input);
        part_ = part;
        end_row_ = end_row;
        length_ = tiling.length;
        inner_ = tiling.inner;
        chunk_ = tiling.chunk;
        piece_ = tiling.piece_bytes / (inner_ == 1 ? int32_t{sizeof(Stored)} : MEDIAN_BLOCK_BYTES);
        pipe.InitBuffer(queue_, 2, tiling.piece_bytes);
    }

    __aicore__ inline GlobalTensor<Stored> Element(int64_t row, int64_t at) const {
        return input_[Offset(row, at)];
    }

    // Makes the keys of the chunk of `count` elements that starts `at`.
    __aicore__ inline void Read(const KeyBuffers<T> &buffers, int64_t row, int64_t at,
                                int32_t count) {
        if (inner_ != 1) {
            ReadStrided(buffers, row, at, count);
            return;
        }
        for (int32_t done = 0; done < count; done += piece_) {
            LocalTensor<Stored> raw = Take(row, at + done);
            buffers.From(done).MakeKeys(raw, PieceAt(at + done));
            queue_.FreeTensor(raw);
        }
    }

    // Forgets the piece on its way, if any: a pass over a row may stop early.
    __aicore__ inline void Drop() {
        if (coming_ < 0)
            return;
        LocalTensor<Stored> raw = queue_.template DeQue<Stored>();
        queue_.FreeTensor(raw);
        coming_ = -1;
    }

  private:
    // A strided element lands in its own block, a narrow one at the top of the first word.
    static constexpr uint8_t kZeros = 3 / sizeof(Stored);

    __aicore__ inline int64_t Offset(int64_t row, int64_t at) const {
        return (row / inner_ * length_ + at) * inner_ + row % inner_;
    }

    // A piece ends with its chunk at the latest.
    __aicore__ inline int32_t PieceAt(int64_t at) const {
        return Smaller(Smaller(piece_, part_.end - at), chunk_ - (at - part_.begin) % chunk_);
    }

    __aicore__ inline void Request(int64_t row, int64_t at) {
        const int32_t count = PieceAt(at);
        const LocalTensor<Stored> raw = queue_.template AllocTensor<Stored>();
        const uint8_t zeros = inner_ == 1 ? 0 : kZeros;
        DataCopyPad(raw, Element(row, at),
                    inner_ == 1 ? Adjacent<Stored>(count) : Spaced<Stored>(count, inner_),
                    DataCopyPadExtParams<Stored>{zeros != 0, zeros, 0, 0});
        queue_.EnQue(raw);
        coming_ = Offset(row, at);
    }

    // The caller frees the piece.
    __aicore__ inline LocalTensor<Stored> Take(int64_t row, int64_t at) {
        if (coming_ != Offset(row, at)) {
            Drop();
            Request(row, at);
        }
        const LocalTensor<Stored> raw = queue_.template DeQue<Stored>();
        coming_ = -1;
        const int64_t next = at + PieceAt(at);
        if (next < part_.end)
            Request(row, next);
        else if (part_.end - part_.begin <= chunk_ && row + 1 < end_row_)
            Request(row + 1, part_.begin); // A longer part may be read again first.
        return raw;
    }

    __aicore__ inline void ReadStrided(const KeyBuffers<T> &buffers, int64_t row, int64_t at,
                                       int32_t count) {
        const auto offsets = buffers.b.template ReinterpretCast<uint32_t>();
        CreateVecIndex(buffers.b, 0, PieceAt(at));
        Muls(buffers.b, buffers.b, int32_t{MEDIAN_BLOCK_BYTES}, PieceAt(at));
        for (int32_t done = 0; done < count; done += piece_) {
            LocalTensor<Stored> raw = Take(row, at + done);
            const Words blocks = raw.template ReinterpretCast<int32_t>();
            Gather(buffers.keys[done], blocks, offsets, Form::kWide ? 4 : 0, PieceAt(at + done));
            if constexpr (Form::kWide)
                Gather(buffers.low[done], blocks, offsets, 0, PieceAt(at + done));
            queue_.FreeTensor(raw);
        }
        constexpr int32_t shift = 8 * kZeros * sizeof(Stored);
        if constexpr (static_cast<Stored>(-1) > 0) {
            const auto words = buffers.keys.template ReinterpretCast<uint32_t>();
            ShiftRight(words, words, uint32_t{shift}, count);
        } else if constexpr (shift != 0) {
            ShiftRight(buffers.keys, buffers.keys, shift, count);
        }
        buffers.Order(buffers.keys, count);
    }

    TQue<TPosition::VECIN, 1> queue_;
    GlobalTensor<Stored> input_;
    Share part_{};
    int64_t end_row_ = 0;
    int64_t length_ = 0;
    int64_t inner_ = 0;
    int64_t coming_ = -1; // the offset of the piece in the queue
    int32_t chunk_ = 0;
    int32_t piece_ = 0;
};

} // namespace midspan_median

#endif
