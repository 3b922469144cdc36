#!/bin/sh
# Usage: first_release.sh BUILD_FOLDER PYTHON
# Builds the first release's examples against its own headers, and runs them on today's libraries
# and today's package. The CANN examples check their own results.
set -eu
release=e27b5b7
root=$(cd "$(dirname "$0")/../.." && pwd)
python=$2
if ! git -C "$root" cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "This test needs the first release, commit $release: run it in a full git clone." >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/today" >/dev/null
git -C "$root" archive $release include cann examples | tar -C "$work" -x
cd "$work"
export LD_LIBRARY_PATH="$work/today/lib"

# The names by which that release's programs load the libraries.
cc examples/demo.c -Iinclude -Ltoday/lib -l:libmidspan.so.0 -o demo
for source in examples/acl/*.c; do
    cc "$source" -Icann/acl/include -Icann/acl/include/aclnnop -Ltoday/lib -l:libmidspan_acl.so.0 -o acl
    ./acl
done
c++ examples/ge/graph.cpp -Icann/ge/include -Icann/ops/pdist/op_graph -Icann/ops/median/op_graph \
    -Ltoday/lib -l:libmidspan_ge.so.0 -o graph
./graph

expect() {
    line=$1
    shift
    "$@" >printed
    grep -F "$line" printed || { cat printed && echo "$*: expected \"$line\"" && exit 1; }
}
expect "Closest pair: rows 1585 and 1648 (digits 1 and 1), 5.2915 apart" ./demo examples/digits.csv
expect "Median distance: 49.0918" ./demo examples/digits.csv
expect "bandwidth: 49.0000" "$python" examples/rbf_bandwidth.py
expect "cluster 10: 181 images" "$python" examples/clustering.py
expect "mean error of the median: 0.09" "$python" examples/image_stack.py
