// Element types, copies, and the staging of results.
#ifndef MEDIAN_IO_H
#define MEDIAN_IO_H

#include "kernel_operator.h"
#include "median_tiling_data.h"

namespace midspan_median {

using namespace AscendC;
using Words = LocalTensor<int32_t>;
using Bits = LocalTensor<uint8_t>;

// Floats move as integers of their width, so no instruction rounds, flushes or orders them.
template <typename StoredType, int32_t infinity> struct Format {
    using Stored = StoredType;
    static constexpr int32_t kInfinity = infinity;
    static constexpr int32_t kMagnitude = sizeof(Stored) == 2 ? INT16_MAX : INT32_MAX;
    static constexpr bool kFloat = infinity != 0;
    static constexpr bool kWide = sizeof(Stored) == 8;
};
template <typename T> struct FormatOf : Format<T, 0> {};
template <> struct FormatOf<half> : Format<int16_t, 0x7c00> {};
template <> struct FormatOf<bfloat16_t> : Format<int16_t, 0x7f80> {};
template <> struct FormatOf<float> : Format<int32_t, 0x7f800000> {};

struct Arguments {
    GM_ADDR input;
    GM_ADDR values;
    GM_ADDR indices; // null for Median
    GM_ADDR workspace;
};

__aicore__ inline int64_t Smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

__aicore__ inline int32_t WholeRepeats(int32_t count) {
    return (count + MEDIAN_REPEAT_WORDS - 1) / MEDIAN_REPEAT_WORDS * MEDIAN_REPEAT_WORDS;
}

// This core's part of `total` things.
struct Share {
    int64_t begin;
    int64_t end;
};

__aicore__ inline Share ShareOf(int64_t total) {
    const int64_t core = GetBlockIdx();
    const int64_t cores = GetBlockNum();
    return {total * core / cores, total * (core + 1) / cores};
}

template <typename T> __aicore__ inline GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(address));
    return tensor;
}

template <typename T> __aicore__ inline LocalTensor<T> Reserve(TPipe &pipe, int64_t count) {
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, static_cast<uint32_t>(count * sizeof(T)));
    return buffer.template Get<T>();
}

template <HardEvent event> __aicore__ inline void Fence() {
    const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(event));
    SetFlag<event>(id);
    WaitFlag<event>(id);
}

template <typename T> __aicore__ inline DataCopyExtParams Adjacent(int64_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
}

// Every `stride`th element, each into a block of its own.
template <typename T> __aicore__ inline DataCopyExtParams Spaced(int64_t count, int64_t stride) {
    const auto gap = static_cast<uint32_t>((stride - 1) * sizeof(T));
    return {static_cast<uint16_t>(count), sizeof(T), gap, 0, 0};
}

// These copies are fenced on both sides, so the code around them may reuse any buffer at once.
template <typename T>
__aicore__ inline void CopyIn(const LocalTensor<T> &to, const GlobalTensor<T> &from,
                              const DataCopyExtParams &shape, const DataCopyPadExtParams<T> &pad) {
    Fence<HardEvent::V_MTE2>();
    PipeBarrier<PIPE_MTE2>();
    DataCopyPad(to, from, shape, pad);
    Fence<HardEvent::MTE2_V>();
}

template <typename T>
__aicore__ inline void CopyIn(const LocalTensor<T> &to, const GlobalTensor<T> &from,
                              int64_t count) {
    CopyIn(to, from, Adjacent<T>(count), {false, 0, 0, 0});
}

template <typename T>
__aicore__ inline void CopyOut(const GlobalTensor<T> &to, const LocalTensor<T> &from,
                               int64_t count) {
    if (count == 0)
        return;
    Fence<HardEvent::V_MTE3>();
    PipeBarrier<PIPE_MTE3>();
    DataCopyPad(to, from, Adjacent<T>(count));
    Fence<HardEvent::MTE3_V>();
    Fence<HardEvent::MTE3_MTE2>();
}

// Holds the results of neighbouring rows until they leave in one copy.
template <typename Stored> class Results {
  public:
    __aicore__ inline void Init(TPipe &pipe, const Arguments &arguments, int32_t capacity) {
        arguments_ = arguments;
        values_ = Reserve<Stored>(pipe, capacity);
        indices_ = Reserve<int64_t>(pipe, capacity);
    }

    __aicore__ inline bool WantIndices() const { return arguments_.indices != nullptr; }

    __aicore__ inline bool Holds(int32_t count) const { return count_ == count; }

    __aicore__ inline void Append(Stored value, int64_t index) {
        values_.SetValue(count_, value);
        indices_.SetValue(count_, index);
        ++count_;
    }

    // `end` is the row after the last one appended.
    __aicore__ inline void Flush(int64_t end) {
        CopyOut(Global<Stored>(arguments_.values)[end - count_], values_, count_);
        if (WantIndices())
            CopyOut(Global<int64_t>(arguments_.indices)[end - count_], indices_, count_);
        count_ = 0;
    }

  private:
    Arguments arguments_{};
    LocalTensor<Stored> values_;
    LocalTensor<int64_t> indices_;
    int32_t count_ = 0;
};

} // namespace midspan_median

#endif
