# The aclnn calls of the NPU package, over a stand-in for CANN's executor that records their steps.
set(ops ${PROJECT_SOURCE_DIR}/cann/ops)
midspan_add_ascend_test(ascend_package_calls test_calls.cpp prototypes.cpp
  ${ops}/pdist/op_api/aclnn_pdist.cpp ${ops}/median/op_api/aclnn_median.cpp)
target_include_directories(ascend_package_calls PRIVATE . ${PROJECT_SOURCE_DIR}/cann/acl/include)
