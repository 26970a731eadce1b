# shellcheck shell=bash
# Sourced by every script: where the checkout is, and how a build directory is made.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
cores=$(nproc)
# A login node has hundreds of cores, and they are not ours alone.
((cores <= 16)) || cores=16

# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

# Shows a command's output only when it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return 0
    printf '%s\n' "$output" >&2
    return 1
}

# configure DIRECTORY OPTION... CMake remembers options, so each is reset first: a plain build
# must not inherit -Werror from a test run.
configure() {
    quietly cmake -S "$root" -B "$root/$1" -DCMAKE_BUILD_TYPE=Release -DWAVEPROF_TESTS=OFF \
        -DWAVEPROF_WERROR=OFF -DWAVEPROF_SANITIZE=OFF -DWAVEPROF_FUZZ=OFF \
        -DCMAKE_RULE_MESSAGES=OFF "${@:2}"
}

compile() {
    quietly cmake --build "$root/$1" --parallel "$cores"
}
