find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

Python_add_library(_core MODULE WITH_SOABI
  binding/arguments.c binding/arrays.c binding/call.c binding/keys.c binding/module.c
  binding/cdist.c binding/neighbours.c binding/rows.c
  binding/pdist.c binding/select.c binding/sliding.c binding/statistics.c binding/strided.c
  binding/tensors.c)
# Not the public library, as keys.c calls the selection engine.
target_link_libraries(_core PRIVATE midspan_internal Python::NumPy)
if(NOT APPLE)
  # Keeps this copy of the library apart from a libmidspan.so in the same process.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()
# A free-threaded Python has no stable ABI.
if(NOT Python_SOABI MATCHES "^cpython-[0-9]+t")
  set_target_properties(_core PROPERTIES SUFFIX .abi3.so)
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION midspan)
endif()
include(${PROJECT_SOURCE_DIR}/bench/TimedCore.cmake OPTIONAL)
