// A stand-in for CANN's logging and profiling macros.
#ifndef TESTS_ASCEND_PACKAGE_OP_DFX_H
#define TESTS_ASCEND_PACKAGE_OP_DFX_H

#include <cstdio>

namespace recorder {
inline char last_error[256];
} // namespace recorder

#define OP_LOGE(status, ...)                                                                       \
    (void)std::snprintf(recorder::last_error, sizeof recorder::last_error, __VA_ARGS__)
#define OP_TYPE_REGISTER(kernel) constexpr const char *kernel##Registered = #kernel;
#define L0_DFX(...)
#define L2_DFX_PHASE_2(call)
#define L2_DFX_PHASE_1(...)                                                                        \
    if (!workspaceSize || !executor)                                                               \
    return ACLNN_ERR_PARAM_NULLPTR

#endif
