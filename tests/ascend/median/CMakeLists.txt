add_library(ascend_median_kernels STATIC entry_points.cpp harness.cpp
                                         ${PROJECT_SOURCE_DIR}/cann/ops/median/op_host/median_split.c)
target_link_libraries(ascend_median_kernels PUBLIC ascend_model)

midspan_add_ascend_test_on_both_chips(ascend_median_split test_split.cpp)
midspan_add_ascend_test_on_both_chips(ascend_median_kernel test_kernel.cpp)
midspan_add_ascend_test_on_both_chips(ascend_median_counts counts.cpp baseline.cpp)
foreach(test split kernel counts)
  target_link_libraries(ascend_median_${test} PRIVATE ascend_median_kernels)
endforeach()
