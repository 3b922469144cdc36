#!/bin/sh
# Usage: installed.sh BUILD_FOLDER C_COMPILER
# Installs the build, moves the result, and uses it in every way that the docs promise.
set -eux
here=$(cd "$(dirname "$0")" && pwd)
compiler=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first"
cd "$work"
mv first prefix
export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig" LD_LIBRARY_PATH="$work/prefix/lib"

# Each library defines the header's functions, and no other global symbol.
sed -n 's/^MIDSPAN_API .*\(midspan_[a-z_0-9]*\)(.*/\1/p' prefix/include/midspan/*.h | sort >declared
test -s declared
nm -D --defined-only prefix/lib/libmidspan.so | awk '{print $3}' | sort | diff declared -
nm -g --defined-only prefix/lib/libmidspan.a | awk 'NF == 3 {print $3}' | sort | diff declared -

readelf -d prefix/lib/libmidspan.so >dynamic
grep 'SONAME.*libmidspan\.so\.[0-9]*\]' dynamic
grep NODELETE dynamic
test -z "$(grep NEEDED dynamic | grep -Ev '\[(libc|libm|libpthread|ld-linux.*)\.so')"

strict="-Wall -Wextra -Wpedantic -Werror"
source=$here/consumer/consumer.c
# shellcheck disable=SC2046,SC2086
{
    "$compiler" -std=c11 $strict "$source" $(pkg-config --cflags --libs midspan) -o shared
    "$compiler" -static "$source" $(pkg-config --static --cflags --libs midspan) -o static
    c++ -std=c++11 $strict -x c++ "$source" $(pkg-config --cflags --libs midspan) -o from_cpp
}
cmake -S "$here/consumer" -B project -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build project
for program in shared static from_cpp project/with_midspan project/with_midspan_static; do
    "./$program"
done
