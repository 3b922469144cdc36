// The untyped calls behind kernel_operator.h. Each checks its rules, then acts on the running core.
#ifndef TESTS_ASCEND_MODEL_NPU_MACHINE_H
#define TESTS_ASCEND_MODEL_NPU_MACHINE_H

#include "npu_types.h"

namespace model::machine {

enum class Type { Half, Float, Bfloat16, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Other };

template <typename T, typename... List> constexpr bool kOneOf = (std::is_same_v<T, List> || ...);
template <typename T> constexpr bool kFloating = kOneOf<T, half, float>;
template <typename T> constexpr bool kArithmetic = kOneOf<T, half, float, int16_t, int32_t>;
template <typename T> constexpr bool kBitwise = kOneOf<T, int16_t, uint16_t>;
template <typename T> constexpr bool kShiftable = kBitwise<T> || kOneOf<T, int32_t, uint32_t>;
template <typename T> constexpr bool kMovable = kOneOf<T, half, float, bfloat16_t> || kShiftable<T>;

template <typename T> inline constexpr Type kType = Type::Other;
template <> inline constexpr Type kType<half> = Type::Half;
template <> inline constexpr Type kType<float> = Type::Float;
template <> inline constexpr Type kType<bfloat16_t> = Type::Bfloat16;
template <> inline constexpr Type kType<int8_t> = Type::Int8;
template <> inline constexpr Type kType<uint8_t> = Type::Uint8;
template <> inline constexpr Type kType<int16_t> = Type::Int16;
template <> inline constexpr Type kType<uint16_t> = Type::Uint16;
template <> inline constexpr Type kType<int32_t> = Type::Int32;
template <> inline constexpr Type kType<uint32_t> = Type::Uint32;
template <> inline constexpr Type kType<int64_t> = Type::Int64;

template <typename T> uint64_t BitsOf(T value) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

// A place in the Unified Buffer, and the end of the buffer that it belongs to. Both are in bytes.
struct Local {
    int64_t address = 0, end = 0;
};

// A place in global memory. The base names the allocation; `limit` bytes from it may be used.
struct Global {
    const uint8_t *base = nullptr;
    uint64_t offset = 0, limit = UINT64_MAX;
};

enum class Op { Add, Sub, Mul, Min, Max, Div, MulAddDst, And, Or, ShiftRight, Abs, Ln, Exp, Sqrt };

int64_t BlockIndex();
int64_t BlockCount();
uint64_t TilingKey();
void SetTaskType(KernelMetaType type);
uint8_t *UserWorkspace(const uint8_t *workspace);
void ReadTiling(void *to, const uint8_t *tiling, int64_t bytes);
void SyncAll();

void OpenPipe(void *pipe);
void *CurrentPipe();
Local NewBuffer(int64_t bytes);
int NewQueue(AscendC::TPosition position, int depth, int64_t count, int64_t bytes);
Local AllocTensor(int queue);
void EnQue(int queue, Local tensor);
Local DeQue(int queue);
void FreeTensor(int queue, Local tensor);
Local Prefix(Local buffer, int64_t bytes);

int8_t TakeEvent(AscendC::HardEvent event, bool hold);
void ReleaseEvent(AscendC::HardEvent event, int id);
void SetFlag(AscendC::HardEvent event, int id);
void WaitFlag(AscendC::HardEvent event, int id);
void Barrier(pipe_t pipe);

void GetValue(void *to, Local from, int size);
void SetValue(Local to, uint64_t bits, int size);
void CopyIn(Local dst, Global src, int size, const AscendC::DataCopyExtParams &copy,
            const AscendC::DataCopyPadExtParams<uint64_t> &pad);
void CopyOut(Global dst, Local src, int size, const AscendC::DataCopyExtParams &copy);

// A unary call passes its source twice.
void Binary(Op op, Type type, Local dst, Local a, Local b, int64_t n, bool keep_subnormals = false);
void WithScalar(Op op, Type type, Local dst, Local a, uint64_t scalar, int64_t n);
void Strided(Op op, Type type, Local dst, Local a, Local b, int64_t lanes, int64_t repeats,
             const AscendC::BinaryRepeatParams &strides, bool keep_subnormals = false);
void Cast(Type to, Type from, Local dst, Local src, AscendC::RoundMode mode, int64_t n);
void CreateVecIndex(Type type, Local dst, uint64_t first, int64_t n);

void Compare(Type type, Local bits, Local a, Local b, AscendC::CMPMODE mode, int64_t n);
void CompareScalar(Type type, Local bits, Local a, uint64_t scalar, AscendC::CMPMODE mode,
                   int64_t n);
void Select(int size, Local dst, Local bits, Local a, uint64_t scalar, int64_t n);
// Without `bits`, the pattern picks even (1) or odd (2) elements.
uint64_t GatherMask(int size, Local dst, Local src, const Local *bits, int pattern, bool counted,
                    int64_t n, const AscendC::GatherMaskParams &params);

void Duplicate(int size, Local dst, uint64_t value, int64_t n);
void Brcb(int size, Local dst, Local src, int64_t repeats, const AscendC::BrcbRepeatParams &params);
void Gather(int size, Local dst, Local src, Local offsets, int64_t base, int64_t n);
void Transpose(int size, const uint64_t *dst, const uint64_t *src,
               const AscendC::TransDataTo5HDParams &params);

enum class Reduction { WholeSum, WholeMax, WholeMaxAndIndex, BlockSum };
struct ReduceShape {
    int64_t lanes, repeats, dst_repeat_stride, src_block_stride, src_repeat_stride;
};
void Reduce(Reduction kind, Type type, Local dst, Local src, const ReduceShape &shape);
void Sort32(Type type, Local dst, Local scores, Local ids, int64_t repeats);
void MrgSort(Type type, Local dst, const Local *lists, const AscendC::MrgSort4Info &info);
int64_t LowestSetBit(uint64_t value);

} // namespace model::machine

#endif
