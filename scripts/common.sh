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

# from_conda_forge DIRECTORY ARGUMENT... installs what the distributions lack, into the checkout.
from_conda_forge() {
    command -v micromamba >/dev/null &&
        quietly micromamba create -y -p "$root/$1" --override-channels -c conda-forge "${@:2}"
}

# keep_from_conda_forge PATH PACKAGE... installs them there, unless just that was done before.
keep_from_conda_forge() {
    [[ -f $1/wanted && $(<"$1/wanted") == "$*" ]] && return
    rm -rf -- "$1"
    quietly micromamba create -y -p "$1" --override-channels -c conda-forge "${@:2}" &&
        echo "$*" >"$1/wanted"
}

# What the Python package works with. Debian has neither pyarrow nor polars.
require_python_companions() {
    keep_from_conda_forge "$root/build-tools/python" python=3.12 pyarrow-core polars python-duckdb \
        distributed nbclient ipykernel
}

# What packaging/portable.sh takes from this machine.
require_portable_build() {
    if [[ $(uname -m) != x86_64 ]]; then
        echo "The portable binaries are made on x86-64." >&2
        return 1
    fi
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed, to fetch a compiler and libraries for glibc 2.28 from conda-forge." >&2
        return 1
    fi
    require_packages build curses python
}

# The distribution has one version of AMD's runtime, and conda-forge a later one.
require_later_runtime() {
    [[ -e $root/build-tools/rocm-6.3.3/lib/libamdhip64.so ]] ||
        from_conda_forge build-tools/rocm-6.3.3 hip-runtime-amd=6.3.3 rocr-runtime=6.3.3
}

# skip_or_fail WHAT is called when a tool could not be installed. It fails where skips are
# forbidden, by the same rule as tests/judge_skips.py.
skip_or_fail() {
    local in_ci=0
    [[ ${CI:-} != true ]] || in_ci=1
    if [[ ${WAVEPROF_NO_SKIPS:-$in_ci} != 0 ]]; then
        echo "$1 cannot run, and skips are forbidden here." >&2
        return 1
    fi
    echo "$1 will be skipped." >&2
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
