# The NPU kernels, compiled as they are for a strict model of the NPU.
set(CMAKE_CXX_STANDARD 17)
find_library(CMOCKA cmocka REQUIRED)
include_directories(. ../c ${PROJECT_SOURCE_DIR}/cann/ops)

function(midspan_run_on_chip test program chip)
  add_test(NAME ${test} COMMAND ${program})
  set_tests_properties(${test} PROPERTIES LABELS ascend FAIL_REGULAR_EXPRESSION SKIPPED TIMEOUT 600
                                          ENVIRONMENT MIDSPAN_MODEL_CHIP=${chip})
endfunction()

function(midspan_add_ascend_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ascend_model ${CMOCKA} m)
  midspan_run_on_chip(${name} ${name} A2)
endfunction()

function(midspan_add_ascend_test_on_both_chips name)
  midspan_add_ascend_test(${name} ${ARGN})
  midspan_run_on_chip(${name}_950 ${name} 950)
endfunction()

add_subdirectory(model)
add_subdirectory(refusals)
add_subdirectory(pdist)
add_subdirectory(median)
add_subdirectory(package)
