// A stand-in for what op_api uses of CANN's executor. It computes nothing: it writes down each
// step.
#ifndef TESTS_ASCEND_PACKAGE_MAKE_OP_EXECUTOR_H
#define TESTS_ASCEND_PACKAGE_MAKE_OP_EXECUTOR_H

#include <algorithm>
#include <deque>
#include <memory>
#include <sstream>
#include <vector>

#include "aclnn/aclnn_base.h"

// NOLINTBEGIN(misc-non-private-member-variables-in-classes): the tests set and read them
namespace op {

enum class Format { FORMAT_NCHW, FORMAT_ND, FORMAT_FRACTAL_NZ };

inline bool IsPrivateFormat(Format format) {
    return format == Format::FORMAT_FRACTAL_NZ;
}

struct Shape {
    std::vector<int64_t> sizes;
    size_t GetDimNum() const { return sizes.size(); }
    int64_t GetDim(size_t axis) const { return sizes.at(axis); }
};

} // namespace op

struct aclTensor {
    std::string name;
    aclDataType type;
    op::Shape shape;
    op::Format format = op::Format::FORMAT_ND;

    const op::Shape &GetViewShape() const { return shape; }
    aclDataType GetDataType() const { return type; }
    op::Format GetStorageFormat() const { return format; }
    bool IsEmpty() const { return std::count(shape.sizes.begin(), shape.sizes.end(), 0) > 0; }
};

struct aclScalar {
    double value;
    float ToFloat() const { return static_cast<float>(value); }
};

namespace recorder {
// How many more steps succeed; then one fails. Negative if none is to fail.
inline int steps_to_failure = -1;

inline bool step_succeeds() {
    return steps_to_failure-- != 0;
}
} // namespace recorder

struct aclOpExecutor {
    std::deque<aclTensor> tensors;
    std::ostringstream steps;
    int allocated = 0;

    aclTensor *Keep(const aclTensor &tensor) {
        return recorder::step_succeeds() ? &tensors.emplace_back(tensor) : nullptr;
    }
    aclTensor *AllocTensor(const op::Shape &shape, aclDataType type) {
        return Keep({"new" + std::to_string(allocated++), type, shape});
    }
    uint64_t GetWorkspaceSize() const { return 512 * allocated; }
};
// NOLINTEND(misc-non-private-member-variables-in-classes)

namespace recorder {

struct Owner : std::unique_ptr<aclOpExecutor> {
    using unique_ptr::unique_ptr;
    void ReleaseTo(aclOpExecutor **executor) { *executor = release(); }
};

// An attribute is read by its type, so the type is part of the record.
inline void write(std::ostream &to, float value) {
    to << " float " << value;
}

inline void write(std::ostream &to, int64_t value) {
    to << " int " << value;
}

inline void write(std::ostream &to, bool value) {
    to << (value ? " true" : " false");
}

inline void write(std::ostream &to, const aclTensor *tensor) {
    to << ' ' << tensor->name << (tensor->format == op::Format::FORMAT_ND ? "" : " not ND");
}

template <typename... Values> std::string list(const char *kind, Values... values) {
    std::ostringstream text;
    text << kind;
    (write(text, values), ...);
    return text.str();
}

template <typename... Lists>
aclnnStatus launch(aclOpExecutor *executor, const char *kernel, const Lists &...lists) {
    ((executor->steps << kernel) << ... << lists) << "; ";
    return step_succeeds() ? ACLNN_SUCCESS : ACLNN_ERR_INNER;
}

inline std::string last_run;

} // namespace recorder

inline aclnnStatus CommonOpExecutorRun(void *workspace, uint64_t size, aclOpExecutor *executor,
                                       aclrtStream stream) {
    const recorder::Owner owner(executor);
    recorder::last_run = executor->steps.str();
    const bool in_order = std::string(static_cast<char *>(workspace)) == "workspace" &&
                          std::string(static_cast<char *>(stream)) == "stream";
    return in_order && size == executor->GetWorkspaceSize() ? ACLNN_SUCCESS : ACLNN_ERR_INNER;
}

#define CREATE_EXECUTOR() recorder::Owner(recorder::step_succeeds() ? new aclOpExecutor : nullptr)
#define OP_INPUT(...) recorder::list(" from", __VA_ARGS__)
#define OP_OUTPUT(...) recorder::list(" to", __VA_ARGS__)
#define OP_ATTR(...) recorder::list(" with", __VA_ARGS__)
#define ADD_TO_LAUNCHER_LIST_AICORE(kernel, ...)                                                   \
    recorder::launch(executor, kernel##Registered, __VA_ARGS__)

#endif
