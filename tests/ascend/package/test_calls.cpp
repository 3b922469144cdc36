// What the package's calls take, what they refuse, and what they hand to the kernels. They are
// called through the stock prototypes, as torch_npu calls them.
#include <cmath>
#include <functional>

#include "aclnnop/aclnn_median.h"
#include "aclnnop/aclnn_pdist.h"
#include "aclnnop/aclnn_pdist_forward.h"
#include "opdev/make_op_executor.h"
#include "opdev/op_dfx.h"

#include "median/unit.h"

namespace {

using Sizes = std::vector<int64_t>;
using Tensor = std::unique_ptr<aclTensor>;
using Plan = std::function<aclnnStatus(uint64_t *, aclOpExecutor **)>;

constexpr aclDataType kMedianTypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16,  ACL_INT8,
                                        ACL_UINT8, ACL_INT16,   ACL_INT32, ACL_INT64};

Tensor tensor(const char *name, const Sizes &shape, aclDataType type, op::Format format) {
    return std::make_unique<aclTensor>(aclTensor{name, type, {shape}, format});
}

Tensor self(const Sizes &shape, aclDataType type = ACL_FLOAT,
            op::Format format = op::Format::FORMAT_ND) {
    return tensor("self", shape, type, format);
}

Tensor out(const Sizes &shape, aclDataType type = ACL_FLOAT,
           op::Format format = op::Format::FORMAT_ND) {
    return tensor("out", shape, type, format);
}

Tensor indices(const Sizes &shape, aclDataType type = ACL_INT64) {
    return tensor("indices", shape, type, op::Format::FORMAT_ND);
}

// The steps that both phases run, or the status and the message of a refusal.
std::string outcome(const Plan &plan, decltype(aclnnPdist) run) {
    assert_int_equal(plan(nullptr, nullptr), ACLNN_ERR_PARAM_NULLPTR);
    uint64_t size = 7;
    aclOpExecutor *executor = nullptr;
    if (const aclnnStatus status = plan(&size, &executor)) {
        assert_true(size == 7 && !executor);
        return std::to_string(status) + " " + recorder::last_error;
    }
    char workspace[] = "workspace", stream[] = "stream";
    assert_int_equal(run(workspace, size, executor, stream), ACLNN_SUCCESS);
    return recorder::last_run;
}

std::string forward(const Tensor &x, const aclScalar *p, const Tensor &y) {
    return outcome(
        [&](auto... to) { return aclnnPdistForwardGetWorkspaceSize(x.get(), p, y.get(), to...); },
        aclnnPdistForward);
}

// Both calls, which must agree.
std::string pdist(const Tensor &x, float p, const Tensor &y) {
    const int failure = recorder::steps_to_failure;
    std::string steps =
        outcome([&](auto... to) { return aclnnPdistGetWorkspaceSize(x.get(), p, y.get(), to...); },
                aclnnPdist);
    recorder::steps_to_failure = failure;
    const aclScalar scalar = {p};
    const std::string forward_steps = forward(x, &scalar, y);
    assert_string_equal(forward_steps.c_str(), steps.c_str());
    return steps;
}

std::string median(const Tensor &x, const Tensor &y) {
    return outcome([&](auto... to) { return aclnnMedianGetWorkspaceSize(x.get(), y.get(), to...); },
                   aclnnMedian);
}

std::string along(const Tensor &x, int64_t dim, bool keep, const Tensor &y, const Tensor &at) {
    return outcome(
        [&](auto... to) {
            return aclnnMedianDimGetWorkspaceSize(x.get(), dim, keep, y.get(), at.get(), to...);
        },
        aclnnMedianDim);
}

void is(const std::string &actual, const std::string &wanted) {
    assert_string_equal(actual.c_str(), wanted.c_str());
}

std::string pdist_steps(const std::string &p) {
    return "Pdist from dense self to new0 with float " + p + "; new0 into out; ";
}

std::string along_steps(const std::string &attributes) {
    return "MedianDim from dense self to new0 new1 with int " + attributes +
           "; new0 into out; new1 into indices; ";
}

TEST(pdist_reaches_its_kernel) {
    is(pdist(self({5, 3}), 2.5F, out({10})), pdist_steps("2.5"));
    is(pdist(self({2, 1}, ACL_FLOAT16), 0, out({1}, ACL_FLOAT16)), pdist_steps("0"));
    is(pdist(self({100000, 70000}), INFINITY, out({4999950000})), pdist_steps("inf"));
    is(pdist(self({4, 0}), 2, out({6})), pdist_steps("2"));
    for (const Sizes &shape : {Sizes{0, 3}, {1, 3}, {0, 0}, {1, 0}})
        is(pdist(self(shape), 2, out({0})), "");
}

TEST(pdist_refusals) {
    is(pdist(nullptr, 2, out({1})), "161001 self is null");
    is(pdist(self({2, 2}), 2, nullptr), "161001 out is null");
    is(forward(self({2, 2}), nullptr, out({1})), "161001 p is null");
    is(pdist(self({2, 2}, ACL_BF16), 2, out({1}, ACL_BF16)),
       "161002 self has type BF16; it must be FLOAT or FLOAT16");
    is(pdist(self({2, 2}), 2, out({1}, ACL_FLOAT16)),
       "161002 out has type FLOAT16; it must be FLOAT");
    is(pdist(self({2}), 2, out({1})), "161002 self has shape [2]; it must have rank 2");
    is(pdist(self({5, 3}), 2, out({9})), "161002 out has shape [9]; it must be [10]");
    is(pdist(self({5, 3}), 2, out({1, 10})), "161002 out has shape [1, 10]; it must be [10]");
    is(pdist(self({1, 3}), 2, out({1})), "161002 out has shape [1]; it must be [0]");
    is(pdist(self({-1, 3}), 2, out({1})),
       "161002 self has shape [-1, 3]; it must have no negative size");
    is(pdist(self({INT64_MAX, 0}), 2, out({1})),
       "161002 self has so many rows that its pairs overflow");
    is(pdist(self({2, 2}, ACL_FLOAT, op::Format::FORMAT_FRACTAL_NZ), 2, out({1})),
       "161002 self has a blocked format; it must be ND");
    for (const float p : {-1.0F, NAN})
        is(pdist(self({2, 2}), p, out({1})), "161002 p must not be negative or NaN");
}

TEST(median_reaches_its_kernel) {
    for (const aclDataType type : kMedianTypes)
        for (const Sizes &shape : {Sizes{}, {1}, {0}, {3, 0}, {2, 3, 4, 5}, Sizes(8, 2)})
            for (const Sizes &one : {Sizes{}, {1}, {1, 1, 1}})
                is(median(self(shape, type, op::Format::FORMAT_NCHW), out(one, type)),
                   "Median from dense self to new0; new0 into out; ");
}

TEST(median_refusals) {
    is(median(nullptr, out({})), "161001 self is null");
    is(median(self({2}), nullptr), "161001 valuesOut is null");
    is(median(self({2}, ACL_DOUBLE), out({}, ACL_DOUBLE)),
       "161002 self has type 11; it must be FLOAT or FLOAT16 or BF16 or INT8 or UINT8 or INT16 or "
       "INT32 or INT64");
    is(median(self({2}, ACL_INT8), out({}, ACL_UINT8)),
       "161002 valuesOut has type UINT8; it must be INT8");
    is(median(self({2}), out({2})), "161002 valuesOut has shape [2]; it must have one element");
    is(median(self({2}), out({0})), "161002 valuesOut has shape [0]; it must have one element");
    is(median(self(Sizes(9, 1)), out({})),
       "161002 self has shape [1, 1, 1, 1, 1, 1, 1, 1, 1]; it must have a rank of at most 8");
}

TEST(median_dim_reaches_its_kernel) {
    for (const aclDataType type : kMedianTypes) {
        const Tensor x = self({2, 3, 1, 5}, type, op::Format::FORMAT_NCHW);
        is(along(x, 1, false, out({2, 1, 5}, type), indices({2, 1, 5})), along_steps("1 false"));
        is(along(x, -2, false, out({2, 3, 5}, type), indices({2, 3, 5})), along_steps("-2 false"));
        is(along(x, -4, true, out({1, 3, 1, 5}, type, op::Format::FORMAT_NCHW),
                 indices({1, 3, 1, 5})),
           along_steps("-4 true"));
    }
    is(along(self({7}), 0, false, out({}), indices({})), along_steps("0 false"));
    is(along(self({}), -1, true, out({}), indices({})), along_steps("-1 true"));
    is(along(self({}), 0, false, out({1}), indices({1})), along_steps("0 false"));
    is(along(self({3, 0}), 0, false, out({0}), indices({0})), "");
    is(along(self({3, 0}), 1, false, out({3}), indices({3})), "");
}

TEST(median_dim_refusals) {
    const Tensor x = self({2, 3});
    is(along(x, 0, false, out({3}), nullptr), "161001 indicesOut is null");
    is(along(x, 2, false, out({3}), indices({3})), "161002 dim is 2; it must be -2 to 1");
    is(along(x, -3, false, out({3}), indices({3})), "161002 dim is -3; it must be -2 to 1");
    is(along(self({}), 1, false, out({}), indices({})), "161002 dim is 1; it must be -1 to 0");
    is(along(x, 0, false, out({3}), indices({3}, ACL_INT32)),
       "161002 indicesOut has type INT32; it must be INT64");
    is(along(x, 0, false, out({3}, ACL_INT16), indices({3})),
       "161002 valuesOut has type INT16; it must be FLOAT");
    is(along(x, 0, false, out({2}), indices({3})),
       "161002 valuesOut has shape [2]; it must be [3]");
    is(along(x, 0, true, out({1, 3}), indices({3})),
       "161002 indicesOut has shape [3]; it must be [1, 3]");
    is(along(self({1}), 0, true, out({}), indices({1})),
       "161002 valuesOut has shape []; it must be [1]");
}

TEST(a_failure_of_any_step_is_reported) {
    const std::pair<int, std::function<std::string()>> calls[] = {
        {6,
         [] {
             return pdist(self({3, 2}), 2, out({3}));
         }},
        {6, [] { return median(self({3}), out({})); }},
        {8, [] { return along(self({3}), 0, false, out({}), indices({})); }}};
    for (const auto &[steps, call] : calls)
        for (int step = 0; step <= steps; step++) {
            recorder::steps_to_failure = step;
            assert_int_equal(call().find("561103 ") == 0, step < steps);
        }
    recorder::steps_to_failure = -1;
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(pdist_reaches_its_kernel),         cmocka_unit_test(pdist_refusals),
        cmocka_unit_test(median_reaches_its_kernel),        cmocka_unit_test(median_refusals),
        cmocka_unit_test(median_dim_reaches_its_kernel),    cmocka_unit_test(median_dim_refusals),
        cmocka_unit_test(a_failure_of_any_step_is_reported)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
