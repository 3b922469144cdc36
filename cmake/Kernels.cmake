# The instruction sets of the target processor. Kernel sources are compiled once for each.
option(MIDSPAN_EMULATE_AVX512 "For tests: run the AVX-512 kernels on AVX2, over SIMDe" OFF)
option(MIDSPAN_AVX512 "Build the AVX-512 kernels; a test build that cannot run them is quicker without" ON)

set(MIDSPAN_ISAS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND MIDSPAN_ISAS avx2)
  if(MIDSPAN_AVX512)
    list(APPEND MIDSPAN_ISAS avx512)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND MIDSPAN_ISAS neon)
endif()
set(MIDSPAN_ONLY_ISA "" CACHE STRING "For tests: build this instruction set's kernels and no others")
if(MIDSPAN_ONLY_ISA)
  set(MIDSPAN_ISAS ${MIDSPAN_ONLY_ISA})
endif()

set(MIDSPAN_FLAGS_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
if(MIDSPAN_EMULATE_AVX512)
  add_compile_definitions(MS_EMULATE_AVX512)
  set(MIDSPAN_FLAGS_avx512 ${MIDSPAN_FLAGS_avx2} -O1 -DMS_ROLLED_LOOPS -Wno-psabi
    -I${PROJECT_SOURCE_DIR}/tests/c/simde)
else()
  set(MIDSPAN_FLAGS_avx512 ${MIDSPAN_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

option(MIDSPAN_FUZZ_KERNELS "With the fuzzers: instrument the kernels too, which takes minutes" OFF)
if(MIDSPAN_FUZZ AND MIDSPAN_FUZZ_KERNELS)
  # Checks on every pointer would double the build's time, and traced comparisons the run's.
  set(fuzzed_kernel_flags
    -fno-sanitize=pointer-overflow,null,alignment,object-size -fno-sanitize-coverage=trace-cmp)
elseif(MIDSPAN_FUZZ)
  set(fuzzed_kernel_flags -fno-sanitize=all -g0 -O2)
endif()

if(MIDSPAN_SANITIZE AND (MIDSPAN_FUZZ_KERNELS OR NOT MIDSPAN_FUZZ))
  add_compile_definitions(MS_ROLLED_LOOPS)
  # GCC cannot then see that a loop sets every lane of a vector.
  add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
elseif(NOT MIDSPAN_SANITIZE)
  # Whatever the build type: without it, the kernels are some sixty times slower.
  set(optimised $<$<NOT:$<CONFIG:Release>>:-O2>)
endif()

# Adds the sources to midspan_internal, once per instruction set.
function(midspan_add_kernels name)
  foreach(isa IN LISTS MIDSPAN_ISAS)
    string(TOUPPER ${isa} upper)
    add_library(${name}_${isa} OBJECT ${ARGN})
    target_link_libraries(${name}_${isa} PRIVATE midspan_private_headers)
    target_compile_definitions(${name}_${isa} PRIVATE MS_TARGET_${upper})
    target_compile_options(${name}_${isa} PRIVATE
      ${MIDSPAN_FLAGS_${isa}} ${optimised} ${fuzzed_kernel_flags} ${${name}_flags})
    target_sources(midspan_internal PRIVATE $<TARGET_OBJECTS:${name}_${isa}>)
  endforeach()
endfunction()
