// Which arguments aclnnPdist and aclnnPdistForward take.
#ifndef MIDSPAN_PDIST_RULES_H
#define MIDSPAN_PDIST_RULES_H

#include "../../common/rules.h"

namespace midspan {

inline Fault check_pdist(const Facts &self, float p, const Facts &out) {
    Fault fault = first_of(
        {check_tensor(self, {Type::float32, Type::float16}), check_tensor(out, {self.type})});
    if (!fault.empty())
        return fault;
    if (self.shape.size() != 2)
        return wrong_shape(self, "have rank 2");
    if (!(p >= 0))
        return "p must not be negative or NaN";
    int64_t twice_pairs = 0;
    if (__builtin_mul_overflow(self.shape[0], self.shape[0] - 1, &twice_pairs))
        return "self has so many rows that its pairs overflow";
    return check_shape(out, {twice_pairs / 2});
}

} // namespace midspan

#endif
