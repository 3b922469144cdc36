find_package(Iconv REQUIRED)

# Apart from the command, for the fuzzers, which bring their own report().
add_library(midspan_formats STATIC
  array.c npy_type.c progress.c input/npy.c input/span.c
  input/text/cell.c input/text/columns.c input/text/decode.c input/text/layout.c input/text/marks.c
  input/text/rows.c input/text/separator.c input/text/table.c input/text/text.c output/digits.c)
target_include_directories(midspan_formats PUBLIC .)
target_compile_definitions(midspan_formats PUBLIC _FILE_OFFSET_BITS=64)
# Static, so that the command runs from wherever it is copied.
target_link_libraries(midspan_formats PUBLIC midspan::midspan_static Iconv::Iconv m)

add_executable(midspan_command
  arguments.c cdist.c help.c integers.c jobs.c main.c medians.c pdist.c points.c report.c sliding.c
  within.c input/input.c output/sink.c output/temporary.c output/writer.c)
target_link_libraries(midspan_command PRIVATE midspan_formats Threads::Threads)
set_target_properties(midspan_command PROPERTIES OUTPUT_NAME midspan)

if(SKBUILD)
  install(TARGETS midspan_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
