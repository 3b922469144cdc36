// The lower median of each row, and the index of its first occurrence.
// Vector calls are ordered with each other and with the scalar pipe by --cce-auto-sync, the
// default.
#ifndef MEDIAN_H
#define MEDIAN_H

#include "median_lanes.h"
#include "median_rows.h"

namespace midspan_median {

// As in CANN: NaN for floats, the least value for int32 and int64, else 0.
template <typename T> __aicore__ inline int64_t MedianOfNothing() {
    if constexpr (FormatOf<T>::kFloat)
        return FormatOf<T>::kMagnitude;
    return sizeof(T) == 8 ? INT64_MIN : sizeof(T) == 4 ? INT32_MIN : 0;
}

// Rows of one element are their own medians.
template <typename T>
__aicore__ inline void RunCopy(const Arguments &arguments, const MedianTilingData &tiling) {
    using Stored = typename FormatOf<T>::Stored;
    TPipe pipe;
    const auto values = Reserve<Stored>(pipe, tiling.chunk);
    const auto zeros = Reserve<int64_t>(pipe, tiling.chunk);
    const Share rows = ShareOf(tiling.tasks);
    if (arguments.indices != nullptr && rows.begin < rows.end)
        Duplicate(zeros.template ReinterpretCast<int32_t>(), 0,
                  2 * Smaller(tiling.chunk, rows.end - rows.begin));
    for (int64_t at = rows.begin; at < rows.end; at += tiling.chunk) {
        const int64_t count = Smaller(tiling.chunk, rows.end - at);
        if (tiling.length == 0)
            values.SetValue(0, static_cast<Stored>(MedianOfNothing<T>()));
        else
            CopyIn(values, Global<Stored>(arguments.input)[at], count);
        Fence<HardEvent::MTE2_MTE3>();
        CopyOut(Global<Stored>(arguments.values)[at], values, count);
        if (arguments.indices != nullptr)
            CopyOut(Global<int64_t>(arguments.indices)[at], zeros, count);
    }
}

template <typename T>
__aicore__ inline void RunRows(const Arguments &arguments, const MedianTilingData &tiling,
                               bool shared) {
    TPipe pipe;
    RowMedian<T> kernel;
    kernel.Run(pipe, arguments, tiling, shared);
}

template <typename T>
__aicore__ inline void RunLanes(const Arguments &arguments, const MedianTilingData &tiling) {
    TPipe pipe;
    LaneMedian<T> kernel;
    kernel.Run(pipe, arguments, tiling);
}

} // namespace midspan_median

#endif
