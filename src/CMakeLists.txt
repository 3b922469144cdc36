include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)

add_library(midspan_private_headers INTERFACE)
target_include_directories(midspan_private_headers INTERFACE . ${PROJECT_SOURCE_DIR}/include)
foreach(isa IN LISTS MIDSPAN_ISAS)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(midspan_private_headers INTERFACE MS_HAVE_${upper})
endforeach()

option(MIDSPAN_ASSERTIONS "For tests: check the preconditions of kernels and engines" OFF)
if(MIDSPAN_ASSERTIONS)
  target_compile_definitions(midspan_private_headers INTERFACE MS_ASSERTIONS)
endif()

# Every object, with its internal symbols still reachable: tests link this.
add_library(midspan_internal STATIC
  base/dtype.c base/extended.c base/status.c base/view.c
  runtime/cores.c runtime/cpu.c runtime/paging.c runtime/plan.c runtime/pool.c)
target_link_libraries(midspan_internal PUBLIC midspan_private_headers Threads::Threads m)

if(MIDSPAN_ASSERTIONS AND MIDSPAN_ISAS MATCHES avx)
  # As on Apple's Arm processors, so that the tests would notice any reliance on a wider one.
  target_compile_options(midspan_internal PRIVATE -mlong-double-64)
endif()

add_subdirectory(distance)
add_subdirectory(select)
add_subdirectory(window)
add_subdirectory(ops)
