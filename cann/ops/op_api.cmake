# make-project includes this at the end of the generated op_host/CMakeLists.txt, whose target
# cust_opapi then builds op_api. The headers of CANN's executor need C++17, and the source's own
# flag comes after the project's C++11.
file(GLOB midspan_calls ${CMAKE_SOURCE_DIR}/op_api/aclnn_*.cpp)
set_source_files_properties(${midspan_calls} PROPERTIES COMPILE_OPTIONS -std=gnu++17)

set(cann ${ASCEND_CANN_PACKAGE_PATH})
target_include_directories(cust_opapi PRIVATE
  ${cann}/include/aclnn
  ${cann}/include/experiment/platform # CANN 8
  ${cann}/pkg_inc ${cann}/pkg_inc/base ${cann}/pkg_inc/profiling) # CANN 9

# Contiguous, ReFormat and ViewCopy are in opapi_math in CANN 9, and in opapi in CANN 8.1.
find_library(MIDSPAN_STOCK_CALLS NAMES opapi_math opapi PATHS ${cann}/lib64 NO_DEFAULT_PATH)
if(NOT MIDSPAN_STOCK_CALLS)
  message(FATAL_ERROR "${cann}/lib64 has no libopapi; install CANN's kernels or ops package")
endif()
target_link_libraries(cust_opapi PRIVATE ${MIDSPAN_STOCK_CALLS})
