// The vector calls, each with the types that A2 has for it. Counts are wider than CANN's, so that
// one out of range is refused rather than cut short.
#ifndef TESTS_ASCEND_MODEL_NPU_VECTOR_H
#define TESTS_ASCEND_MODEL_NPU_VECTOR_H

#include "npu_tensors.h"

namespace model::machine {

template <typename T> using Tensor = const AscendC::LocalTensor<T> &;

template <Op op, typename T> constexpr Type TypeFor() {
    if constexpr (op <= Op::Max)
        static_assert(kArithmetic<T>, "A2 has this call for half, float, int16 and int32 only");
    else if constexpr (op == Op::And || op == Op::Or)
        static_assert(kBitwise<T>, "A2 has this call for 16-bit integers only");
    else if constexpr (op == Op::ShiftRight)
        static_assert(kShiftable<T>, "A2 has this call for 16- and 32-bit integers only");
    else
        static_assert(kFloating<T>, "A2 has this call for half and float only");
    return kType<T>;
}

template <typename T> constexpr Type FloatingType() {
    return TypeFor<Op::Abs, T>();
}

template <typename T> constexpr Type ComparedType() {
    static_assert(kOneOf<T, half, float, int32_t>, "A2 compares half, float and int32 only");
    return kType<T>;
}

template <typename T> constexpr int MovedSize() {
    static_assert(kMovable<T>, "A2 has this call for 16- and 32-bit types only");
    return sizeof(T);
}

template <typename T, typename S> uint64_t ScalarFor(S scalar) {
    static_assert(std::is_same_v<T, S>, "the scalar must have exactly the tensor's type");
    return BitsOf(scalar);
}

template <typename Narrow, typename Wide>
constexpr bool kCastPair = (kOneOf<Narrow, int8_t, uint8_t> && kOneOf<Wide, half>) ||
                           (kOneOf<Narrow, half, bfloat16_t, int16_t, int32_t> &&
                            kOneOf<Wide, float>);

} // namespace model::machine

#define MODEL_BINARY(name)                                                                         \
    template <typename T>                                                                          \
    void name(machine::Tensor<T> dst, machine::Tensor<T> a, machine::Tensor<T> b, int64_t n) {     \
        machine::Binary(machine::Op::name, machine::TypeFor<machine::Op::name, T>(), PlaceOf(dst), \
                        PlaceOf(a), PlaceOf(b), n);                                                \
    }                                                                                              \
    template <typename T>                                                                          \
    void name(machine::Tensor<T> dst, machine::Tensor<T> a, machine::Tensor<T> b, int64_t lanes,   \
              int64_t repeats, const BinaryRepeatParams &strides) {                                \
        machine::Strided(machine::Op::name, machine::TypeFor<machine::Op::name, T>(),              \
                         PlaceOf(dst), PlaceOf(a), PlaceOf(b), lanes, repeats, strides);           \
    }

#define MODEL_WITH_SCALAR(name, op)                                                                \
    template <typename T, typename S>                                                              \
    void name(machine::Tensor<T> dst, machine::Tensor<T> a, S scalar, int64_t n) {                 \
        machine::WithScalar(machine::Op::op, machine::TypeFor<machine::Op::op, T>(), PlaceOf(dst), \
                            PlaceOf(a), machine::ScalarFor<T>(scalar), n);                         \
    }

namespace AscendC {

MODEL_BINARY(Add)
MODEL_BINARY(Sub)
MODEL_BINARY(Mul)
MODEL_BINARY(Min)
MODEL_BINARY(Max)
MODEL_BINARY(And)
MODEL_BINARY(Or)
MODEL_BINARY(MulAddDst)
MODEL_WITH_SCALAR(Adds, Add)
MODEL_WITH_SCALAR(Muls, Mul)
MODEL_WITH_SCALAR(Mins, Min)
MODEL_WITH_SCALAR(Maxs, Max)
MODEL_WITH_SCALAR(ShiftRight, ShiftRight)

#undef MODEL_BINARY
#undef MODEL_WITH_SCALAR

template <typename T> void Abs(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t n) {
    machine::Binary(machine::Op::Abs, machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(src),
                    PlaceOf(src), n);
}

template <typename T, typename S> void Duplicate(machine::Tensor<T> dst, S value, int64_t n) {
    machine::Duplicate(machine::MovedSize<T>(), PlaceOf(dst), machine::ScalarFor<T>(value), n);
}

template <typename T, typename S> void CreateVecIndex(machine::Tensor<T> dst, S first, int64_t n) {
    machine::CreateVecIndex(machine::TypeFor<machine::Op::Add, T>(), PlaceOf(dst),
                            machine::ScalarFor<T>(first), n);
}

template <typename D, typename S>
void Cast(machine::Tensor<D> dst, machine::Tensor<S> src, RoundMode mode, int64_t n) {
    static_assert(machine::kCastPair<D, S> || machine::kCastPair<S, D> ||
                      (std::is_same_v<S, int32_t> && std::is_same_v<D, int64_t>),
                  "the subset has no cast between these types");
    machine::Cast(machine::kType<D>, machine::kType<S>, PlaceOf(dst), PlaceOf(src), mode, n);
}

template <typename T>
void Brcb(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t repeats,
          const BrcbRepeatParams &params) {
    machine::Brcb(machine::MovedSize<T>(), PlaceOf(dst), PlaceOf(src), repeats, params);
}

template <typename T>
void Compare(machine::Tensor<uint8_t> bits, machine::Tensor<T> a, machine::Tensor<T> b,
             CMPMODE mode, int64_t n) {
    machine::Compare(machine::ComparedType<T>(), PlaceOf(bits), PlaceOf(a), PlaceOf(b), mode, n);
}

template <typename T, typename S>
void CompareScalar(machine::Tensor<uint8_t> bits, machine::Tensor<T> a, S scalar, CMPMODE mode,
                   int64_t n) {
    machine::CompareScalar(machine::ComparedType<T>(), PlaceOf(bits), PlaceOf(a),
                           machine::ScalarFor<T>(scalar), mode, n);
}

template <typename T, typename U, typename S>
void Select(machine::Tensor<T> dst, machine::Tensor<U> bits, machine::Tensor<T> a, S scalar,
            SELMODE /*mode*/, int64_t n) {
    static_assert(machine::kFloating<T>, "A2 has this call for half and float only");
    static_assert(std::is_unsigned_v<U>, "the bits must be unsigned");
    machine::Select(sizeof(T), PlaceOf(dst), PlaceOf(bits), PlaceOf(a),
                    machine::ScalarFor<T>(scalar), n);
}

template <typename T, typename U>
void GatherMask(machine::Tensor<T> dst, machine::Tensor<T> src, machine::Tensor<U> bits,
                bool counted, int64_t n, const GatherMaskParams &params, uint64_t &kept) {
    static_assert(std::is_unsigned_v<U> && sizeof(U) == sizeof(T),
                  "the bits must be unsigned and as wide as the data");
    const machine::Local place = PlaceOf(bits);
    kept = machine::GatherMask(machine::MovedSize<T>(), PlaceOf(dst), PlaceOf(src), &place, 0,
                               counted, n, params);
}

template <typename T>
void GatherMask(machine::Tensor<T> dst, machine::Tensor<T> src, uint8_t pattern, bool counted,
                int64_t n, const GatherMaskParams &params, uint64_t &kept) {
    kept = machine::GatherMask(machine::MovedSize<T>(), PlaceOf(dst), PlaceOf(src), nullptr,
                               pattern, counted, n, params);
}

template <typename T>
void Gather(machine::Tensor<T> dst, machine::Tensor<T> src, machine::Tensor<uint32_t> byte_offsets,
            uint32_t base_bytes, int64_t n) {
    machine::Gather(machine::MovedSize<T>(), PlaceOf(dst), PlaceOf(src), PlaceOf(byte_offsets),
                    base_bytes, n);
}

template <typename T>
void TransDataTo5HD(uint64_t (&dst)[16], uint64_t (&src)[16], const TransDataTo5HDParams &params) {
    static_assert(!std::is_same_v<T, bfloat16_t>, "A2 does not transpose bfloat16");
    machine::Transpose(machine::MovedSize<T>(), dst, src, params);
}

template <typename T>
void WholeReduceSum(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t lanes, int64_t repeats,
                    int64_t dst_repeat, int64_t src_block, int64_t src_repeat) {
    machine::Reduce(machine::Reduction::WholeSum, machine::FloatingType<T>(), PlaceOf(dst),
                    PlaceOf(src), {lanes, repeats, dst_repeat, src_block, src_repeat});
}

template <typename T>
void WholeReduceMax(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t lanes, int64_t repeats,
                    int64_t dst_repeat, int64_t src_block, int64_t src_repeat,
                    ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    machine::Reduce(order == ReduceOrder::ORDER_ONLY_VALUE ? machine::Reduction::WholeMax
                                                           : machine::Reduction::WholeMaxAndIndex,
                    machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(src),
                    {lanes, repeats, dst_repeat, src_block, src_repeat});
}

template <typename T>
void BlockReduceSum(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t repeats, int64_t lanes,
                    int64_t dst_repeat, int64_t src_block, int64_t src_repeat) {
    machine::Reduce(machine::Reduction::BlockSum, machine::FloatingType<T>(), PlaceOf(dst),
                    PlaceOf(src), {lanes, repeats, dst_repeat, src_block, src_repeat});
}

template <typename T>
void Sort32(machine::Tensor<T> dst, machine::Tensor<T> scores, machine::Tensor<uint32_t> ids,
            int64_t repeats) {
    machine::Sort32(machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(scores), PlaceOf(ids),
                    repeats);
}

template <typename T> struct MrgSortSrcList { LocalTensor<T> src1, src2, src3, src4; };

template <typename T>
void MrgSort(machine::Tensor<T> dst, const MrgSortSrcList<T> &src, const MrgSort4Info &info) {
    const machine::Local lists[] = {PlaceOf(src.src1), PlaceOf(src.src2), PlaceOf(src.src3),
                                    PlaceOf(src.src4)};
    machine::MrgSort(machine::FloatingType<T>(), PlaceOf(dst), lists, info);
}

} // namespace AscendC

#endif
