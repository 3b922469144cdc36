// A stand-in for CANN's change of a tensor's format label.
#ifndef TESTS_ASCEND_PACKAGE_TRANSDATA_H
#define TESTS_ASCEND_PACKAGE_TRANSDATA_H

#include "opdev/make_op_executor.h"

namespace l0op {

inline const aclTensor *ReFormat(const aclTensor *x, op::Format format, aclOpExecutor *executor) {
    return executor->Keep({x->name, x->type, x->shape, format});
}

} // namespace l0op

#endif
