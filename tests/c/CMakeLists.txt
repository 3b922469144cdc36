option(MIDSPAN_QUICK_SWEEPS "Thin the sweeps, for sanitizers and emulators" OFF)
set(MIDSPAN_EXPECTED_ISA "" CACHE STRING "The instruction set that the library must choose")

add_library(test_support STATIC support/guarded.c support/request.c
  pdist/gradient.c pdist/metrics.c pdist/problem.c pdist/reference.c
  select/reference.c select/trial.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC midspan_internal)
if(MIDSPAN_FUZZ)
  # The references would take most of a fuzzer's time, and their branches are no progress.
  target_compile_options(test_support PRIVATE -fno-sanitize=all -O2)
endif()

add_library(shortage OBJECT support/shortage.c)
target_include_directories(shortage PUBLIC .)
foreach(function malloc calloc realloc posix_memalign free fopen fclose pthread_create)
  target_link_options(shortage INTERFACE LINKER:--wrap=${function})
endforeach()

# Also runs a test on an emulated processor with no AVX, under `ctest -C nehalem -L nehalem`.
function(midspan_add_nehalem_test name)
  add_test(NAME ${name}_nehalem CONFIGURATIONS nehalem
    COMMAND qemu-x86_64 -cpu Nehalem $<TARGET_FILE:${name}> ${ARGN})
  set_tests_properties(${name}_nehalem PROPERTIES LABELS nehalem)
endfunction()

# A test with no framework, so that it also runs cross-compiled: it exits non-zero on a failure.
# The argument `quick` thins it.
add_custom_target(sweeps)
function(midspan_add_sweep name)
  add_executable(${name} ${ARGN})
  add_dependencies(sweeps ${name})
  target_link_libraries(${name} PRIVATE test_support)
  if(MIDSPAN_QUICK_SWEEPS)
    set(thinning quick)
  endif()
  add_test(NAME ${name} COMMAND ${name} ${thinning})
  set_tests_properties(${name} PROPERTIES LABELS sweep)
  midspan_add_nehalem_test(${name} quick)
endfunction()

function(midspan_add_cmocka_test name)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  find_library(CMOCKA cmocka REQUIRED)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support ${CMOCKA})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "SKIPPED" TIMEOUT 300)
endfunction()

add_subdirectory(runtime)
add_subdirectory(simd)
add_subdirectory(pdist)
add_subdirectory(select)
add_subdirectory(pdist_median)
add_subdirectory(window)
add_subdirectory(command)
