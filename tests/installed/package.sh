#!/bin/sh
# Usage: package.sh PYTHON
# Installs the package from the wheel and the sdist in dist, and from a git URL, each into a fresh
# environment outside the checkout, and runs the main job in each.
set -eu
python=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
cp "$root/examples/digits.csv" "$root/tests/installed/main_job.py" .

# With sources under this folder, the builds take the checkout's objects from ccache.
export CCACHE_BASEDIR="$work" TMPDIR="$work"

# Usage: check ROUTE PATH_FOR_PIP ARGUMENT...
check() {
    bin=$work/env-$1/bin
    path=$2
    echo "Installing: $1"
    "$python" -m venv --without-pip "env-$1"
    shift 2
    PATH=$path "$python" -m pip --python "$bin/python" install -q --no-compile --no-cache-dir "$@"
    PATH=$bin python -I main_job.py
}

# The tree as it stands, without what git ignores.
mkdir repository
git -C "$root" ls-files -co --exclude-standard | tar -C "$root" -c --ignore-failed-read -T - |
    tar -C repository -x
git init -q repository
git -C repository add -A
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot

[ "$(uname -s)" != Linux ] || ls "$root"/dist/midspan-*-cp311-abi3-manylinux*.whl
check wheel /no/compiler --only-binary :all: "$root"/dist/*.whl
check sdist "$PATH" -C build-dir=build/sdist "$root"/dist/*.tar.gz
check git "$PATH" -C build-dir=build/git "git+file://$work/repository"
