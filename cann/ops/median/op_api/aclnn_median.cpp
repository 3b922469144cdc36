// aclnnMedian and aclnnMedianDim: check, make the input dense, launch, copy to the outputs' views.
#include "aclnn_median.h"

#include "../../common/call.h"
#include "median_rules.h"

namespace midspan {

OP_TYPE_REGISTER(Median)
OP_TYPE_REGISTER(MedianDim)

static bool Median(const aclTensor *input, aclTensor *values, aclOpExecutor *executor) {
    L0_DFX(Median, input, values);
    return ADD_TO_LAUNCHER_LIST_AICORE(Median, OP_INPUT(input), OP_OUTPUT(values)) == ACLNN_SUCCESS;
}

static bool MedianDim(const aclTensor *input, int64_t dim, bool keepdim, aclTensor *values,
                      aclTensor *indices, aclOpExecutor *executor) {
    L0_DFX(MedianDim, input, dim, keepdim, values, indices);
    return ADD_TO_LAUNCHER_LIST_AICORE(MedianDim, OP_INPUT(input), OP_OUTPUT(values, indices),
                                       OP_ATTR(dim, keepdim)) == ACLNN_SUCCESS;
}

static bool add_median(const aclTensor *self, const aclTensor *out, aclOpExecutor *executor) {
    // With no elements, the kernel reads nothing and writes CANN's answer for the type.
    const aclTensor *input = dense(self, executor);
    aclTensor *values = dense_like(out, executor);
    return input && values && Median(input, values, executor) &&
           l0op::ViewCopy(values, out, executor);
}

static bool add_median_dim(const aclTensor *self, int64_t dim, bool keepdim,
                           const aclTensor *values_out, const aclTensor *indices_out,
                           aclOpExecutor *executor) {
    if (self->IsEmpty())
        return true;
    const aclTensor *input = dense(self, executor);
    aclTensor *values = dense_like(values_out, executor);
    aclTensor *indices = dense_like(indices_out, executor);
    return input && values && indices &&
           MedianDim(input, dim, keepdim, values, indices, executor) &&
           l0op::ViewCopy(values, values_out, executor) &&
           l0op::ViewCopy(indices, indices_out, executor);
}

} // namespace midspan

aclnnStatus aclnnMedianGetWorkspaceSize(const aclTensor *self, aclTensor *valuesOut,
                                        uint64_t *workspaceSize, aclOpExecutor **executor) {
    using namespace midspan;
    L2_DFX_PHASE_1(aclnnMedian, DFX_IN(self), DFX_OUT(valuesOut));
    if (const aclnnStatus status = refuse_null({{"self", self}, {"valuesOut", valuesOut}}))
        return status;
    const Fault fault = check_median(facts_of("self", self), facts_of("valuesOut", valuesOut));
    if (!fault.empty())
        return refuse_invalid(fault);
    return plan(workspaceSize, executor,
                [=](aclOpExecutor *steps) { return add_median(self, valuesOut, steps); });
}

aclnnStatus aclnnMedian(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                        aclrtStream stream) {
    L2_DFX_PHASE_2(aclnnMedian);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnMedianDimGetWorkspaceSize(const aclTensor *self, int64_t dim, bool keepDim,
                                           aclTensor *valuesOut, aclTensor *indicesOut,
                                           uint64_t *workspaceSize, aclOpExecutor **executor) {
    using namespace midspan;
    L2_DFX_PHASE_1(aclnnMedianDim, DFX_IN(self, dim, keepDim), DFX_OUT(valuesOut, indicesOut));
    if (const aclnnStatus status =
            refuse_null({{"self", self}, {"valuesOut", valuesOut}, {"indicesOut", indicesOut}}))
        return status;
    const Fault fault =
        check_median_dim(facts_of("self", self), dim, keepDim, facts_of("valuesOut", valuesOut),
                         facts_of("indicesOut", indicesOut));
    if (!fault.empty())
        return refuse_invalid(fault);
    return plan(workspaceSize, executor, [=](aclOpExecutor *steps) {
        return add_median_dim(self, dim, keepDim, valuesOut, indicesOut, steps);
    });
}

aclnnStatus aclnnMedianDim(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                           aclrtStream stream) {
    L2_DFX_PHASE_2(aclnnMedianDim);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}
