// aclnnPdist and aclnnPdistForward: check, make the input dense, launch, copy to the output's view.
#include "aclnn_pdist.h"

#include "../../common/call.h"
#include "pdist_rules.h"

namespace midspan {

OP_TYPE_REGISTER(Pdist)

static bool Pdist(const aclTensor *x, float p, aclTensor *y, aclOpExecutor *executor) {
    L0_DFX(Pdist, x, p, y);
    return ADD_TO_LAUNCHER_LIST_AICORE(Pdist, OP_INPUT(x), OP_OUTPUT(y), OP_ATTR(p)) ==
           ACLNN_SUCCESS;
}

static bool add_pdist(const aclTensor *self, float p, const aclTensor *out,
                      aclOpExecutor *executor) {
    if (out->IsEmpty())
        return true;
    // With no columns, the kernel reads nothing and writes zeros.
    const aclTensor *x = dense(self, executor);
    aclTensor *y = dense_like(out, executor);
    return x && y && Pdist(x, p, y, executor) && l0op::ViewCopy(y, out, executor);
}

static aclnnStatus plan_pdist(const aclTensor *self, float p, const aclTensor *out,
                              uint64_t *workspace_size, aclOpExecutor **executor) {
    if (const aclnnStatus status = refuse_null({{"self", self}, {"out", out}}))
        return status;
    const Fault fault = check_pdist(facts_of("self", self), p, facts_of("out", out));
    if (!fault.empty())
        return refuse_invalid(fault);
    return plan(workspace_size, executor,
                [=](aclOpExecutor *steps) { return add_pdist(self, p, out, steps); });
}

} // namespace midspan

aclnnStatus aclnnPdistGetWorkspaceSize(const aclTensor *self, float p, aclTensor *out,
                                       uint64_t *workspaceSize, aclOpExecutor **executor) {
    L2_DFX_PHASE_1(aclnnPdist, DFX_IN(self, p), DFX_OUT(out));
    return midspan::plan_pdist(self, p, out, workspaceSize, executor);
}

aclnnStatus aclnnPdist(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                       aclrtStream stream) {
    L2_DFX_PHASE_2(aclnnPdist);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnPdistForwardGetWorkspaceSize(const aclTensor *self, const aclScalar *p,
                                              aclTensor *out, uint64_t *workspaceSize,
                                              aclOpExecutor **executor) {
    L2_DFX_PHASE_1(aclnnPdistForward, DFX_IN(self, p), DFX_OUT(out));
    if (const aclnnStatus status = midspan::refuse_null({{"p", p}}))
        return status;
    return midspan::plan_pdist(self, p->ToFloat(), out, workspaceSize, executor);
}

aclnnStatus aclnnPdistForward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                              aclrtStream stream) {
    L2_DFX_PHASE_2(aclnnPdistForward);
    return CommonOpExecutorRun(workspace, workspaceSize, executor, stream);
}
