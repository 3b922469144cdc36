# A user's project, which builds midspan from source as a part of itself.
cmake_minimum_required(VERSION 3.21)
project(parent LANGUAGES C)
add_compile_options(-ffast-math)
add_subdirectory(${MIDSPAN_SOURCE} midspan)
add_executable(app ${MIDSPAN_SOURCE}/tests/c/runtime/consumer/consumer.c)
target_link_libraries(app PRIVATE midspan::midspan)
install(TARGETS app)
