// Div, Ln, Exp and Sqrt that keep subnormal values. Ascend 950 flushes them unless told not to, and
// the logarithm of a tiny difference would be -inf. A2 and A3 have no such setting.
// On the 950 the strided Div uses the buffer that --cce-disable-asc-reserved-ubuf takes away.
#ifndef PDIST_MATH_H
#define PDIST_MATH_H

#include "kernel_operator.h"

namespace pdist_kernel {

using Floats = AscendC::LocalTensor<float>;

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
constexpr AscendC::DivConfig kDivConfig{AscendC::DivAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr AscendC::LnConfig kLnConfig{AscendC::LnAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr AscendC::ExpConfig kExpConfig{AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr AscendC::SqrtConfig kSqrtConfig{AscendC::SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};
#define PDIST_WITH(config) , config
#else
#define PDIST_WITH(config)
#endif

__aicore__ inline void Quotients(const Floats &to, const Floats &a, const Floats &b, uint64_t lanes,
                                 uint8_t repeats, const AscendC::BinaryRepeatParams &strides) {
    AscendC::Div<float, true PDIST_WITH(kDivConfig)>(to, a, b, lanes, repeats, strides);
}

__aicore__ inline void Logarithms(const Floats &values, int32_t count) {
    AscendC::Ln<float PDIST_WITH(kLnConfig)>(values, values, count);
}

__aicore__ inline void Exponentials(const Floats &values, int32_t count) {
    AscendC::Exp<float PDIST_WITH(kExpConfig)>(values, values, count);
}

__aicore__ inline void SquareRoots(const Floats &values, int32_t count) {
    AscendC::Sqrt<float PDIST_WITH(kSqrtConfig)>(values, values, count);
}

#undef PDIST_WITH

} // namespace pdist_kernel

#endif
