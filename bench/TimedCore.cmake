# For the suite `scaling`, which builds it: the Python extension with a stand-in for the pool.
add_library(timed_core MODULE EXCLUDE_FROM_ALL
  ${CMAKE_CURRENT_LIST_DIR}/timed_pool.c $<TARGET_OBJECTS:_core>)
target_link_libraries(timed_core PRIVATE midspan_internal Python::Module)
target_link_options(timed_core PRIVATE LINKER:--wrap=ms_parallel LINKER:--exclude-libs,ALL)
set_target_properties(timed_core PROPERTIES PREFIX "" SUFFIX .so)
