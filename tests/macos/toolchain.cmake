# Builds for macOS on Arm with `zig cc`, from PATH, which brings Clang and Apple's C headers.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
# Without optimisation, Zig would add a sanitizer and build its library.
set(CMAKE_C_COMPILER zig cc -target aarch64-macos -fno-sanitize=undefined)
# GNU's archiver cannot index Apple's objects.
set(CMAKE_C_ARCHIVE_CREATE "zig ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# Zig has the header of Apple's iconv, but no list of its symbols.
set(Iconv_LIBRARY ${CMAKE_CURRENT_LIST_DIR}/libiconv.tbd CACHE FILEPATH "")
set(Iconv_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR} CACHE PATH "")
