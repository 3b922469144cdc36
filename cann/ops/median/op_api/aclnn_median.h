/* The calls that stand in for CANN's own. Callers find them by name, so the prototypes must not
 * differ. */
#ifndef MIDSPAN_OPS_ACLNN_MEDIAN_H
#define MIDSPAN_OPS_ACLNN_MEDIAN_H

#include "aclnn/aclnn_base.h"

#pragma GCC visibility push(default)
extern "C" {

aclnnStatus aclnnMedianGetWorkspaceSize(const aclTensor *self, aclTensor *valuesOut,
                                        uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnMedian(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                        aclrtStream stream);

aclnnStatus aclnnMedianDimGetWorkspaceSize(const aclTensor *self, int64_t dim, bool keepDim,
                                           aclTensor *valuesOut, aclTensor *indicesOut,
                                           uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnMedianDim(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                           aclrtStream stream);
}
#pragma GCC visibility pop

#endif
