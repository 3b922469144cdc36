/* The calls that stand in for CANN's own. Callers find them by name, so the prototypes must not
 * differ: given a double p, the kernel would read PyTorch's float as 0. */
#ifndef MIDSPAN_OPS_ACLNN_PDIST_H
#define MIDSPAN_OPS_ACLNN_PDIST_H

#include "aclnn/aclnn_base.h"

#pragma GCC visibility push(default)
extern "C" {

aclnnStatus aclnnPdistGetWorkspaceSize(const aclTensor *self, float p, aclTensor *out,
                                       uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnPdist(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                       aclrtStream stream);

aclnnStatus aclnnPdistForwardGetWorkspaceSize(const aclTensor *self, const aclScalar *p,
                                              aclTensor *out, uint64_t *workspaceSize,
                                              aclOpExecutor **executor);
aclnnStatus aclnnPdistForward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                              aclrtStream stream);
}
#pragma GCC visibility pop

#endif
