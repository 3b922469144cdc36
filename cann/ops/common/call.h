// What both operators' aclnn calls ask of CANN and tell it.
#ifndef MIDSPAN_OPS_CALL_H
#define MIDSPAN_OPS_CALL_H

#include <utility>

#include "aclnn_kernels/contiguous.h"
#include "aclnn_kernels/transdata.h"
#include "opdev/make_op_executor.h"
#include "opdev/op_dfx.h"

#include "rules.h"

namespace midspan {

inline Facts facts_of(const char *name, const aclTensor *tensor) {
    const op::Shape &view = tensor->GetViewShape();
    Sizes shape;
    for (size_t axis = 0; axis < view.GetDimNum(); axis++)
        shape.push_back(view.GetDim(axis));
    return {name, static_cast<Type>(tensor->GetDataType()), shape,
            op::IsPrivateFormat(tensor->GetStorageFormat())};
}

inline aclnnStatus
refuse_null(std::initializer_list<std::pair<const char *, const void *>> arguments) {
    for (const auto &argument : arguments) {
        if (!argument.second) {
            OP_LOGE(ACLNN_ERR_PARAM_NULLPTR, "%s is null", argument.first);
            return ACLNN_ERR_PARAM_NULLPTR;
        }
    }
    return ACLNN_SUCCESS;
}

inline aclnnStatus refuse_invalid(const Fault &fault) {
    OP_LOGE(ACLNN_ERR_PARAM_INVALID, "%s", fault.c_str());
    return ACLNN_ERR_PARAM_INVALID;
}

// The kernels take row-major tensors labelled ND; PyTorch labels its own NCL, NCHW or NCDHW.
inline const aclTensor *dense(const aclTensor *tensor, aclOpExecutor *executor) {
    const aclTensor *packed = l0op::Contiguous(tensor, executor);
    return packed ? l0op::ReFormat(packed, op::Format::FORMAT_ND, executor) : nullptr;
}

// A place for a kernel's dense result. ViewCopy makes it `out` itself if that is dense too.
inline aclTensor *dense_like(const aclTensor *out, aclOpExecutor *executor) {
    return executor->AllocTensor(out->GetViewShape(), out->GetDataType());
}

// Hands over an executor with the steps that `add_steps` gives it, if that returns true.
template <typename AddSteps>
aclnnStatus plan(uint64_t *workspace_size, aclOpExecutor **executor, AddSteps add_steps) {
    auto owner = CREATE_EXECUTOR();
    if (!owner.get() || !add_steps(owner.get())) {
        OP_LOGE(ACLNN_ERR_INNER_NULLPTR, "%s", "CANN could not plan the kernel or its copies");
        return ACLNN_ERR_INNER_NULLPTR;
    }
    *workspace_size = owner->GetWorkspaceSize();
    owner.ReleaseTo(executor);
    return ACLNN_SUCCESS;
}

} // namespace midspan

#endif
