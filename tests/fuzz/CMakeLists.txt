set(MIDSPAN_FUZZ_SECONDS 600 CACHE STRING "How long each fuzzer runs under `ctest -C long`")
add_custom_target(fuzzers)

# midspan_add_fuzzer(NAME SOURCES ... LIBRARIES ... [SEEDS DIR] [DICTIONARY FILE] [RUNS N]
#                    [OPTIONS libFuzzer's flags ...])
#
# Adds two tests. NAME, labelled `fuzz`, tries the seeds and then RUNS inputs from a fixed seed.
# NAME_long, under `ctest -C long -L long`, runs by the clock and keeps its corpus for the next time.
# Both write only to the build folder, where an input that fails is saved as NAME-crash-HASH.
function(midspan_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SEEDS;DICTIONARY;RUNS" "SOURCES;LIBRARIES;OPTIONS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})

  if(NOT arg_RUNS)
    set(arg_RUNS 20000)
  endif()
  if(arg_SEEDS)
    cmake_path(ABSOLUTE_PATH arg_SEEDS)
  endif()
  set(flags -artifact_prefix=${name}- -timeout=60 -print_final_stats=1 ${arg_OPTIONS})
  if(arg_DICTIONARY)
    cmake_path(ABSOLUTE_PATH arg_DICTIONARY)
    list(APPEND flags -dict=${arg_DICTIONARY})
  endif()

  # libFuzzer adds to the first folder that it is given, so a short run starts with an empty one.
  add_test(NAME ${name} COMMAND sh -c "rm -rf $0 && mkdir $0 && exec \"$@\"" ${name}-short
    $<TARGET_FILE:${name}> -seed=1 -runs=${arg_RUNS} -reload=0 ${flags} ${name}-short ${arg_SEEDS})
  set_tests_properties(${name} PROPERTIES LABELS fuzz TIMEOUT 300)

  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}-corpus)
  add_test(NAME ${name}_long CONFIGURATIONS long
    COMMAND ${name} -max_total_time=${MIDSPAN_FUZZ_SECONDS} -entropic_scale_per_exec_time=1
            ${flags} ${name}-corpus ${arg_SEEDS})
  set_tests_properties(${name}_long PROPERTIES LABELS long)
endfunction()

midspan_add_fuzzer(fuzz_api
  SOURCES fuzz_api.c fuzz_api_giants.c fuzz_api_pdist.c fuzz_api_refusals.c fuzz_api_select.c
          fuzz_api_sets.c fuzz_api_sliding.c fuzz_api_tuning.c fuzz_api_views.c
  LIBRARIES test_support
  SEEDS seeds/api
  RUNS 2000
  OPTIONS -max_len=512 -len_control=0)
foreach(step isa_default plan_distances pool_prepare plan_gradient schedule_select
    schedule_window)
  target_link_options(fuzz_api PRIVATE LINKER:--wrap=ms_${step})
endforeach()
target_link_options(fuzz_api PRIVATE LINKER:--wrap=midspan_plan_pdist_median)
# Instrumented, the checks take longer than the calls.
set_source_files_properties(fuzz_api_pdist.c fuzz_api_select.c fuzz_api_sets.c fuzz_api_sliding.c
  fuzz_api_views.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O2")

foreach(reader npy text)
  midspan_add_fuzzer(fuzz_${reader}
    SOURCES fuzz_${reader}.c reports.c
    LIBRARIES midspan_formats
    SEEDS seeds/${reader}
    OPTIONS -max_len=2500)
endforeach()
