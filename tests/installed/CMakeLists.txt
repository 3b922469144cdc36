add_test(NAME installed_cann COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/cann.sh ${PROJECT_BINARY_DIR})
add_test(NAME installed_manual COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_BINARY_DIR})
