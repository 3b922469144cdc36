// Vector building blocks. Terms lie as [slice][pair][8], a slice being 8 columns: one block. So
// rows need no transposing, every lane has work, and summing over columns is adding halves of an
// array.
#ifndef PDIST_VECTOR_H
#define PDIST_VECTOR_H

#include "pdist_math.h"
#include "pdist_tiles.h"

namespace pdist_kernel {

using Mask = AscendC::LocalTensor<uint8_t>;

constexpr int32_t kBlock = 8;   // floats in a block, and blocks in a repeat
constexpr int32_t kRepeat = 64; // floats in a repeat
constexpr int32_t kMaxStride = 255;
constexpr float kLargestFloat = 3.402823466e38F;

enum class Op { Add, Sub, Div, Max };

// One block for each pair and slice. Strides count blocks; 0 repeats the data.
struct Blocks {
    Floats start;
    int32_t pair_stride;
    int32_t slice_stride;
};

__aicore__ inline Floats BlockAt(const Blocks &blocks, int32_t pair, int32_t slice) {
    return blocks.start[(pair * blocks.pair_stride + slice * blocks.slice_stride) * kBlock];
}

template <Op op>
__aicore__ inline void Strided(const Floats &to, const Floats &a, const Floats &b, int32_t blocks,
                               int32_t repeats, const AscendC::BinaryRepeatParams &strides) {
    const uint64_t lanes = static_cast<uint64_t>(blocks) * kBlock;
    if constexpr (op == Op::Sub) {
        AscendC::Sub(to, a, b, lanes, static_cast<uint8_t>(repeats), strides);
    } else if constexpr (op == Op::Div) {
        Quotients(to, a, b, lanes, static_cast<uint8_t>(repeats), strides);
    } else {
        static_assert(op == Op::Max, "sums are never strided");
        AscendC::Max(to, a, b, lanes, static_cast<uint8_t>(repeats), strides);
    }
}

__aicore__ inline AscendC::BinaryRepeatParams Strides(int32_t to_block, int32_t a_block,
                                                      int32_t b_block, int32_t to_repeat,
                                                      int32_t a_repeat, int32_t b_repeat) {
    return {static_cast<uint8_t>(to_block), static_cast<uint8_t>(a_block),
            static_cast<uint8_t>(b_block),  static_cast<uint8_t>(to_repeat),
            static_cast<uint8_t>(a_repeat), static_cast<uint8_t>(b_repeat)};
}

// to[slice][pair] = a op b. A repeat spans 8 pairs, or 8 slices where few pairs would not fill it.
template <Op op>
__aicore__ inline void Combine(const Floats &to, const Blocks &a, const Blocks &b, int32_t pairs,
                               int32_t slices) {
    const Blocks out{to, 1, pairs};
    const bool long_rows = slices >= 2 * kBlock && pairs * kBlock <= kMaxStride;
    const int32_t grouped = long_rows ? pairs / kBlock * kBlock : pairs;
    const AscendC::BinaryRepeatParams across =
        Strides(1, a.pair_stride, b.pair_stride, pairs, a.slice_stride, b.slice_stride);
    for (int32_t pair = 0; pair < grouped; pair += kBlock) {
        Strided<op>(BlockAt(out, pair, 0), BlockAt(a, pair, 0), BlockAt(b, pair, 0),
                    Smaller(grouped - pair, kBlock), slices, across);
    }
    const int32_t whole = slices / kBlock * kBlock;
    for (int32_t pair = grouped; pair < pairs; pair++) {
        const AscendC::BinaryRepeatParams along =
            Strides(pairs, a.slice_stride, b.slice_stride, pairs * kBlock, a.slice_stride * kBlock,
                    b.slice_stride * kBlock);
        Strided<op>(BlockAt(out, pair, 0), BlockAt(a, pair, 0), BlockAt(b, pair, 0), kBlock,
                    whole / kBlock, along);
        if (whole < slices) {
            Strided<op>(BlockAt(out, pair, whole), BlockAt(a, pair, whole), BlockAt(b, pair, whole),
                        slices - whole, 1, along);
        }
    }
}

template <Op op>
__aicore__ inline void Accumulate(const Floats &total, const Floats &more, int32_t count) {
    if constexpr (op == Op::Add) {
        AscendC::Add(total, total, more, count);
    } else {
        static_assert(op == Op::Max, "only sums and maxima accumulate");
        AscendC::Max(total, total, more, count);
    }
}

// Reduces rows of `width` floats into the first, as a tree, which keeps rounding errors small.
template <Op op> __aicore__ inline void Fold(const Floats &values, int32_t rows, int32_t width) {
    while (rows > 1) {
        const int32_t folded = rows / 2;
        rows -= folded;
        Accumulate<op>(values, values[rows * width], folded * width);
    }
}

// Keeps the values whose bit is set.
__aicore__ inline void KeepOr(const Floats &values, const Mask &mask, float other, int32_t count) {
    AscendC::Select(values, mask, values, other, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
}

// Moves `batch` into `totals`, and leaves in it what rounding lost (Kahan's sum). So the error does
// not grow with the number of batches. A total that is infinite or NaN carries nothing.
__aicore__ inline void AddAndCarry(const Floats &totals, const Floats &batch, const Floats &spare,
                                   const Mask &mask, int32_t count) {
    AscendC::Adds(spare, totals, 0.0F, count);
    AscendC::Add(totals, totals, batch, count);
    AscendC::Sub(spare, totals, spare, count);
    AscendC::Sub(batch, batch, spare, count);
    AscendC::CompareScalar(mask, totals, kLargestFloat, AscendC::CMPMODE::LE, count);
    KeepOr(batch, mask, 0.0F, count);
}

// Turns the largest differences into divisors. With 1 in place of 0, inf and NaN, those three come
// through the powers and the root as themselves, whatever Max makes of a NaN.
__aicore__ inline void MakeUnits(const Floats &largest, const Mask &mask, int32_t count) {
    AscendC::CompareScalar(mask, largest, 0.0F, AscendC::CMPMODE::GT, RoundUp(count, kRepeat));
    KeepOr(largest, mask, 1.0F, count);
    AscendC::CompareScalar(mask, largest, kLargestFloat, AscendC::CMPMODE::LE,
                           RoundUp(count, kRepeat));
    KeepOr(largest, mask, 1.0F, count);
}

// terms = (terms / units)^p, for `slices` rows of terms over one row of `blocks` blocks of units.
// `units` is overwritten.
template <int key>
__aicore__ inline void ScaledPowers(const Floats &terms, const Floats &units, int32_t blocks,
                                    int32_t slices, float p) {
    const int32_t count = blocks * slices * kBlock;
    const Blocks each{terms, 1, blocks};
    const Blocks unit{units, 1, 0};
    if constexpr (key == PDIST_KEY_TWO) {
        Combine<Op::Div>(terms, each, unit, blocks, slices);
        AscendC::Mul(terms, terms, terms, count);
    } else {
        if (p < 1.0F) {
            // A quotient may underflow though its small power still counts.
            Logarithms(terms, count);
            Logarithms(units, blocks * kBlock);
            Combine<Op::Sub>(terms, each, unit, blocks, slices);
        } else {
            Combine<Op::Div>(terms, each, unit, blocks, slices);
            Logarithms(terms, count);
        }
        AscendC::Muls(terms, terms, p, count);
        Exponentials(terms, count);
    }
}

// sums = units * sums^(1/p). `units` and `spare` are overwritten.
template <int key>
__aicore__ inline void ScaledRoots(const Floats &sums, const Floats &units, const Floats &spare,
                                   int32_t count, float inverse_p) {
    if constexpr (key == PDIST_KEY_TWO) {
        SquareRoots(sums, count);
    } else {
        // In three factors: at small p the whole root may overflow though the distance does not.
        // The first takes all it can, so that a subnormal unit is not rounded and then magnified.
        Logarithms(sums, count);
        AscendC::Muls(sums, sums, inverse_p, count);
        AscendC::Mins(spare, sums, 64.0F, count);
        AscendC::Maxs(spare, spare, 0.0F, count);
        AscendC::Sub(sums, sums, spare, count);
        Exponentials(spare, count);
        AscendC::Mul(units, units, spare, count);
        AscendC::Muls(sums, sums, 0.5F, count);
        Exponentials(sums, count);
        AscendC::Mul(units, units, sums, count);
    }
    AscendC::Mul(sums, sums, units, count);
}

} // namespace pdist_kernel

#endif
