#!/bin/sh
# Usage: manual.sh BUILD_FOLDER
# Runs the manual's C programs and its commands for linking, against a copy installed as it says.
set -eux
root=$(cd "$(dirname "$0")/../.." && pwd)
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
cmake --install "$1" --prefix "$HOME/.local"
cd "$HOME"
ln -s "$root/examples" .

# Usage: extract PAGE LANGUAGE. Writes each block in that language to a file such as c-api-1.c.
extract() {
    awk -v stem="$(basename "$1" .md)" -v language="$2" '
        $0 == "```" language {file = stem "-" ++n "." language; next}
        /^```/ {file = ""}
        file {print >file}' "$root/$1"
}

# Usage: prints PROGRAM. What its comment says that it prints.
prints() { sed -n 's|.*/\* prints \(.*\) \*/|\1|p' "$1" | grep .; }

extract README.md c
extract docs/c-api.md c
for program in README-*.c c-api-*.c; do
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror "$program" -I.local/include -L.local/lib -lmidspan
    expected=$(prints "$program")
    test "$(LD_LIBRARY_PATH=.local/lib ./a.out)" = "$expected"
done

extract docs/c-api.md cmake
extract docs/c-api.md sh
cp c-api-1.c app.c
cp c-api-1.cmake CMakeLists.txt
for commands in c-api-*.sh; do
    sh -e "$commands" >printed
    test "$(tail -n 1 printed)" = "$(prints app.c)"
done

extract docs/cann.md sh
for commands in cann-*.sh; do
    sh -e "$commands"
done
