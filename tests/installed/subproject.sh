#!/bin/sh
# Builds a user's project that holds midspan as a subproject, with no build type and unsafe flags.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/build/subproject
rm -rf "$work"
mkdir -p "$work"
cd "$work"
cp "$root/tests/installed/parent_project.cmake" CMakeLists.txt
configure() { cmake -S . -G Ninja --log-level=WARNING -DMIDSPAN_SOURCE="$root" -B "$@"; }

# Prints the last -O of each command that compiles a kernel.
kernel_levels() {
    ninja -C "$1" -t commands | grep -e ' -c .*/kernels/' | sed 's/.* \(-O[^ ]*\) .*/\1/' | sort -u
}
for type in Debug MinSizeRel ""; do
    configure "built$type" -DCMAKE_BUILD_TYPE="$type"
    test "$(kernel_levels "built$type")" = -O2
done
test -z "$(ninja -C built -t commands midspan | grep -e ' -c ' | grep -v -e '-ffast-math.*-fno-fast-math')"

cmake --build built >/dev/null
test "$(find built -name 'lib*' -type f ! -name '*_internal.a' | sed 's|.*/||; s/\.so.*//')" = libmidspan
test -z "$(find built -name midspan -type f -o -name compile_commands.json)"
cmake --install built --prefix prefix >/dev/null
test "$(find prefix ! -type d | sed 's/\.so.*//' | sort -u | xargs)" = "prefix/bin/app prefix/lib/libmidspan"
LD_LIBRARY_PATH=prefix/lib prefix/bin/app

# The other libraries are there for a parent that wants them.
ninja -C built -n midspan_acl midspan_ge midspan_static midspan_command >/dev/null
configure everything -DMIDSPAN_INSTALL=ON
ninja -C everything -t commands | grep -q libmidspan_ge
