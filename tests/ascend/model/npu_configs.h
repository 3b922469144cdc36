// Div, Ln, Exp and Sqrt. Only a kernel compiled for Ascend 950 can tell them to keep subnormals.
#ifndef TESTS_ASCEND_MODEL_NPU_CONFIGS_H
#define TESTS_ASCEND_MODEL_NPU_CONFIGS_H

#include "npu_vector.h"

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
#define MODEL_CONFIG(name)                                                                         \
    enum class name##Algo{INTRINSIC, PRECISION_1ULP_FTZ_FALSE};                                    \
    struct name##Config {                                                                          \
        name##Algo algo = name##Algo::INTRINSIC;                                                   \
    };                                                                                             \
    inline constexpr name##Config kDefault##name;
#define MODEL_PARAMETER(name) , const name##Config &config = kDefault##name
#define MODEL_KEEPS(name) (config.algo == name##Algo::PRECISION_1ULP_FTZ_FALSE)
#else
#define MODEL_CONFIG(name)
#define MODEL_PARAMETER(name)
#define MODEL_KEEPS(name) false
#endif

#define MODEL_UNARY(name)                                                                          \
    MODEL_CONFIG(name)                                                                             \
    template <typename T MODEL_PARAMETER(name)>                                                    \
    void name(machine::Tensor<T> dst, machine::Tensor<T> src, int64_t n) {                         \
        machine::Binary(machine::Op::name, machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(src), \
                        PlaceOf(src), n, MODEL_KEEPS(name));                                       \
    }

namespace AscendC {

MODEL_UNARY(Ln)
MODEL_UNARY(Exp)
MODEL_UNARY(Sqrt)
MODEL_CONFIG(Div)

template <typename T MODEL_PARAMETER(Div)>
void Div(machine::Tensor<T> dst, machine::Tensor<T> a, machine::Tensor<T> b, int64_t n) {
    machine::Binary(machine::Op::Div, machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(a),
                    PlaceOf(b), n, MODEL_KEEPS(Div));
}

template <typename T, bool set_mask = true MODEL_PARAMETER(Div)>
void Div(machine::Tensor<T> dst, machine::Tensor<T> a, machine::Tensor<T> b, int64_t lanes,
         int64_t repeats, const BinaryRepeatParams &strides) {
    static_assert(set_mask, "the subset has no mask set outside a call");
    machine::Strided(machine::Op::Div, machine::FloatingType<T>(), PlaceOf(dst), PlaceOf(a),
                     PlaceOf(b), lanes, repeats, strides, MODEL_KEEPS(Div));
}

} // namespace AscendC

#undef MODEL_CONFIG
#undef MODEL_PARAMETER
#undef MODEL_KEEPS
#undef MODEL_UNARY

#endif
