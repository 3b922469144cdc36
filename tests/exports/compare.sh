#!/bin/sh
# Usage: compare.sh NM LIBRARY LIST
# The library exports the names in the list and no others. A C++ name has a line for each overload.
set -eu
export LC_ALL=C
# With musl, every library has _init and _fini.
"$1" -DC --defined-only "$2" | cut -d ' ' -f 3- | grep -Evx '_init|_fini' | sort -u |
    sed 's/(.*//' | sort | diff "$3" -
