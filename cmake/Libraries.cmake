# The shared and the static library. Both come from one object, merged from midspan_internal, in
# which the internal symbols are local: they cannot clash with a program's own.
set(merged ${PROJECT_BINARY_DIR}/midspan${CMAKE_C_OUTPUT_EXTENSION})
if(APPLE)
  # Apple's linker makes hidden symbols local as it merges.
  get_target_property(kernels midspan_internal SOURCES)
  list(FILTER kernels INCLUDE REGEX TARGET_OBJECTS)
  separate_arguments(compiler_arguments UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
  set(merge COMMAND ${CMAKE_C_COMPILER} ${compiler_arguments} -r -nostdlib -o ${merged}
    $<TARGET_OBJECTS:midspan_internal> ${kernels})
else()
  set(merge COMMAND ${CMAKE_LINKER} -r -o ${merged} --whole-archive $<TARGET_FILE:midspan_internal>)
  if(CMAKE_OBJCOPY)
    list(APPEND merge COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged})
  endif()
endif()
add_custom_command(OUTPUT ${merged} ${merge} DEPENDS midspan_internal COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(midspan_merged DEPENDS ${merged})

add_library(midspan SHARED ${merged})
add_library(midspan_static STATIC ${merged})
foreach(library midspan midspan_static)
  add_library(midspan::${library} ALIAS ${library})
  add_dependencies(${library} midspan_merged)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME midspan LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m)
endforeach()

set_target_properties(midspan PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(NOT APPLE)
  # The pool's threads outlive a dlclose, so their code must stay mapped.
  target_link_options(midspan PRIVATE LINKER:-z,nodelete)
  if(NOT MIDSPAN_SANITIZE)
    target_link_options(midspan PRIVATE LINKER:--no-undefined)
  endif()
endif()
