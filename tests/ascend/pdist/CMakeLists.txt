set(op ${PROJECT_SOURCE_DIR}/cann/ops/pdist)

# As in CANN, the entry point is compiled once for each type and chip. The chips' builds meet in one
# program, so each gets a namespace of its own.
foreach(type float half)
  foreach(arch 2201 3510)
    set(build pdist_${type}_${arch})
    add_library(ascend_${build} OBJECT ${op}/op_kernel/pdist.cpp)
    target_compile_definitions(ascend_${build} PRIVATE
      DTYPE_X=${type} __NPU_ARCH__=${arch} pdist=${build} pdist_kernel=pdist_kernel_${arch})
    target_link_libraries(ascend_${build} PRIVATE ascend_model)
    list(APPEND builds ascend_${build})
  endforeach()
endforeach()

add_library(ascend_pdist_trial STATIC trial.cpp ${op}/op_host/pdist_split.c
  ../../c/pdist/reference.c ${PROJECT_SOURCE_DIR}/src/base/dtype.c)
target_include_directories(ascend_pdist_trial
  PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ascend_pdist_trial PRIVATE ascend_model ${builds})

midspan_add_ascend_test_on_both_chips(ascend_pdist_split test_split.cpp)
midspan_add_ascend_test_on_both_chips(ascend_pdist_kernel test_kernel.cpp)
midspan_add_ascend_test_on_both_chips(ascend_pdist_counts counts.cpp baseline.cpp)
foreach(test split kernel counts)
  target_link_libraries(ascend_pdist_${test} PRIVATE ascend_pdist_trial)
endforeach()
