foreach(name caller changing cores element fork plan pool progress shortage statistics threads view)
  midspan_add_cmocka_test(test_${name} test_${name}.c)
endforeach()

# No framework, as the Arm code differs and must run too.
midspan_add_sweep(float_mode float_mode.c)

add_executable(consumer consumer/consumer.c)
target_link_libraries(consumer PRIVATE midspan::midspan)
add_test(NAME dispatch COMMAND consumer ${MIDSPAN_EXPECTED_ISA})
set_tests_properties(dispatch PROPERTIES LABELS dispatch)
if(NOT MIDSPAN_ONLY_ISA)
  add_test(NAME dispatch_capped COMMAND consumer portable)
  set_tests_properties(dispatch_capped PROPERTIES ENVIRONMENT MIDSPAN_ISA=portable)
endif()
midspan_add_nehalem_test(consumer portable)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

set_tests_properties(test_fork test_pool test_threads PROPERTIES
  LABELS threads ENVIRONMENT TSAN_OPTIONS=die_after_fork=0:halt_on_error=1)
add_library(test_jobs STATIC jobs.c)
target_link_libraries(test_jobs PUBLIC test_support ${CMOCKA})
foreach(name caller changing fork shortage threads)
  target_link_libraries(test_${name} PRIVATE test_jobs)
endforeach()
target_link_libraries(test_shortage PRIVATE shortage)
target_link_options(test_fork PRIVATE LINKER:--wrap=pthread_create,--wrap=clock_gettime)

if(MIDSPAN_SANITIZE OR MIDSPAN_FUZZ)
  target_compile_definitions(test_caller PRIVATE SANITIZED)
  target_compile_definitions(test_statistics PRIVATE SANITIZED)
endif()

if(NOT MIDSPAN_SANITIZE)
  add_test(NAME installed
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
endif()
