// What the argument rules of both operators are made of, free of CANN's headers.
#ifndef MIDSPAN_OPS_RULES_H
#define MIDSPAN_OPS_RULES_H

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace midspan {

// Numbered like aclDataType and ge::DataType. A tensor may have any other number too.
enum class Type { float32, float16, int8, int32, uint8, int16 = 6, int64 = 9, bfloat16 = 27 };

using Sizes = std::vector<int64_t>;

// What is wrong with a call's arguments; empty if nothing is.
using Fault = std::string;

struct Facts {
    const char *name;
    Type type;
    Sizes shape;
    bool blocked; // in one of the NPU's own layouts, such as FRACTAL_NZ
};

inline std::string text_of(Type type) {
    switch (type) {
    case Type::float32:
        return "FLOAT";
    case Type::float16:
        return "FLOAT16";
    case Type::bfloat16:
        return "BF16";
    case Type::int8:
        return "INT8";
    case Type::uint8:
        return "UINT8";
    case Type::int16:
        return "INT16";
    case Type::int32:
        return "INT32";
    case Type::int64:
        return "INT64";
    }
    return std::to_string(static_cast<int>(type));
}

inline std::string text_of(const Sizes &shape) {
    std::string text;
    for (const int64_t size : shape)
        text += (text.empty() ? "" : ", ") + std::to_string(size);
    return "[" + text + "]";
}

inline Fault first_of(std::initializer_list<Fault> faults) {
    for (const Fault &fault : faults)
        if (!fault.empty())
            return fault;
    return {};
}

inline Fault wrong_shape(const Facts &tensor, const std::string &rule) {
    return tensor.name + (" has shape " + text_of(tensor.shape)) + "; it must " + rule;
}

inline Fault check_shape(const Facts &tensor, const Sizes &shape) {
    return tensor.shape == shape ? Fault() : wrong_shape(tensor, "be " + text_of(shape));
}

inline Fault check_tensor(const Facts &tensor, std::initializer_list<Type> types) {
    if (std::count(types.begin(), types.end(), tensor.type) == 0) {
        std::string allowed;
        for (const Type type : types)
            allowed += (allowed.empty() ? "" : " or ") + text_of(type);
        return tensor.name + (" has type " + text_of(tensor.type)) + "; it must be " + allowed;
    }
    if (tensor.blocked)
        return tensor.name + Fault(" has a blocked format; it must be ND");
    if (tensor.shape.size() > 8)
        return wrong_shape(tensor, "have a rank of at most 8");
    if (std::any_of(tensor.shape.begin(), tensor.shape.end(), [](int64_t n) { return n < 0; }))
        return wrong_shape(tensor, "have no negative size");
    return {};
}

} // namespace midspan

#endif
