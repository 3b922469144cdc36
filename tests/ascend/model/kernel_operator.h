// The subset of Ascend C that the kernels use, run on a strict host model of the NPU (model.h).
// A call outside the subset, or a type that A2 lacks for it, does not compile.
#ifndef TESTS_ASCEND_MODEL_KERNEL_OPERATOR_H
#define TESTS_ASCEND_MODEL_KERNEL_OPERATOR_H

#include "npu_configs.h"
#include "npu_tensors.h"
#include "npu_vector.h"

#define __gm__
#define __aicore__
#define __global__
#define GM_ADDR uint8_t *

#define REGISTER_TILING_DEFAULT(Struct)                                                            \
    static_assert(std::is_trivially_copyable_v<Struct>, "tiling data must be a plain struct")
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling)                                          \
    Struct name;                                                                                   \
    ::model::machine::ReadTiling(&(name), tiling, sizeof(name))
#define KERNEL_TASK_TYPE_DEFAULT(type) ::model::machine::SetTaskType(type)
#define TILING_KEY_IS(key) (::model::machine::TilingKey() == (key))

namespace AscendC {

inline int64_t GetBlockIdx() {
    return machine::BlockIndex();
}
inline int64_t GetBlockNum() {
    return machine::BlockCount();
}
inline uint8_t *GetUserWorkspace(uint8_t *workspace) {
    return machine::UserWorkspace(workspace);
}
inline void SyncAll() {
    machine::SyncAll();
}

template <HardEvent event> void SetFlag(int32_t id) {
    machine::SetFlag(event, id);
}
template <HardEvent event> void WaitFlag(int32_t id) {
    machine::WaitFlag(event, id);
}

template <pipe_t pipe> void PipeBarrier() {
    static_assert(pipe != PIPE_S, "the scalar pipe has no barrier");
    machine::Barrier(pipe);
}

// -1 if no bit has that value.
template <int bit> int64_t ScalarGetSFFValue(uint64_t value) {
    static_assert(bit == 1, "the subset finds set bits only");
    return machine::LowestSetBit(value);
}

template <int bit> int64_t ScalarGetCountOfValue(uint64_t value) {
    static_assert(bit == 1, "the subset counts set bits only");
    return __builtin_popcountll(value);
}

} // namespace AscendC

#endif
