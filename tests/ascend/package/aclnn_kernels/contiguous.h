// Stand-ins for CANN's copies from and to a strided view.
#ifndef TESTS_ASCEND_PACKAGE_CONTIGUOUS_H
#define TESTS_ASCEND_PACKAGE_CONTIGUOUS_H

#include "opdev/make_op_executor.h"

namespace l0op {

inline const aclTensor *Contiguous(const aclTensor *x, aclOpExecutor *executor) {
    return executor->Keep({"dense " + x->name, x->type, x->shape, x->format});
}

inline const aclTensor *ViewCopy(const aclTensor *x, const aclTensor *y, aclOpExecutor *executor) {
    executor->steps << x->name << " into " << y->name << "; ";
    return x->type == y->type && x->shape.sizes == y->shape.sizes ? executor->Keep(*y) : nullptr;
}

} // namespace l0op

#endif
