include(${PROJECT_SOURCE_DIR}/cmake/Kernels.cmake)

midspan_add_sweep(simd_sweep sweep.c)

# One build of a source for each instruction set and width, as for the kernels.
function(add_simd_checks source macro)
  foreach(isa IN LISTS MIDSPAN_ISAS)
    string(TOUPPER ${isa} upper)
    foreach(bits IN LISTS ARGN)
      set(name simd_${source}${bits}_${isa})
      add_library(${name} OBJECT ${source}.c)
      target_link_libraries(${name} PRIVATE test_support)
      target_compile_definitions(${name} PRIVATE MS_TARGET_${upper} ${macro}=${bits})
      target_compile_options(${name} PRIVATE ${MIDSPAN_FLAGS_${isa}})
      target_link_libraries(simd_sweep PRIVATE ${name})
    endforeach()
  endforeach()
endfunction()

add_simd_checks(keys MS_KEY_BITS 8 16 32 64)
add_simd_checks(real MS_REAL_BITS 32 64)
