# Language level, warnings and sanitizers for everything in the tree.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
# Files repeat their static names, and Libraries.cmake merges machine code.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# The kernels unroll by hand; -O3 adds size and build time but no speed.
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
# A parent project may name no build type.
add_compile_options($<$<CONFIG:>:-O2>)
if(CMAKE_C_FLAGS OR NOT PROJECT_IS_TOP_LEVEL)
  # Flags that are meant for other code must not take away NaN, infinity or the order of a sum.
  add_compile_options(-fno-fast-math -fno-lto)
endif()

add_compile_definitions(_GNU_SOURCE)
# Clang fuses a * b + c and GCC does not, so the kernels say where they want it.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla)
if(MIDSPAN_WERROR)
  add_compile_options(-Werror)
endif()
if(MIDSPAN_FUZZ)
  set(MIDSPAN_SANITIZE address,undefined,fuzzer-no-link)
endif()
if(MIDSPAN_SANITIZE)
  # Optimising the instrumented kernels any further takes longer than running the tests.
  add_compile_options(-fsanitize=${MIDSPAN_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${MIDSPAN_SANITIZE})
endif()

find_package(Threads REQUIRED)
