// Which arguments aclnnMedian and aclnnMedianDim take.
#ifndef MIDSPAN_MEDIAN_RULES_H
#define MIDSPAN_MEDIAN_RULES_H

#include "../../common/rules.h"

namespace midspan {

inline Fault check_self_and_values(const Facts &self, const Facts &values) {
    return first_of({check_tensor(self, {Type::float32, Type::float16, Type::bfloat16, Type::int8,
                                         Type::uint8, Type::int16, Type::int32, Type::int64}),
                     check_tensor(values, {self.type})});
}

inline Fault check_median(const Facts &self, const Facts &values) {
    const bool single =
        std::all_of(values.shape.begin(), values.shape.end(), [](int64_t n) { return n == 1; });
    return first_of({check_self_and_values(self, values),
                     single ? Fault() : wrong_shape(values, "have one element")});
}

inline Fault check_median_dim(const Facts &self, int64_t dim, bool keep_dim, const Facts &values,
                              const Facts &indices) {
    Fault fault =
        first_of({check_self_and_values(self, values), check_tensor(indices, {Type::int64})});
    if (!fault.empty())
        return fault;
    // A 0-d input counts as a vector of one value, and its results may be spelt either way.
    const bool scalar = self.shape.empty();
    const int64_t rank = scalar ? 1 : static_cast<int64_t>(self.shape.size());
    if (dim < -rank || dim >= rank)
        return "dim is " + std::to_string(dim) + "; it must be " + std::to_string(-rank) + " to " +
               std::to_string(rank - 1);
    Sizes reduced;
    for (int64_t axis = 0; axis < rank; axis++) {
        if (axis != (dim + rank) % rank)
            reduced.push_back(self.shape[axis]);
        else if (keep_dim || scalar)
            reduced.push_back(1);
    }
    const auto check = [&](const Facts &out) {
        return scalar && out.shape.empty() ? Fault() : check_shape(out, reduced);
    };
    return first_of({check(values), check(indices)});
}

} // namespace midspan

#endif
