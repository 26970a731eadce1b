# shellcheck shell=bash
# Sourced by make-binaries and wheel/make-wheel: how this tree is built for glibc 2.28, and given the
# libraries that it needs.

# shellcheck source=scripts/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../scripts/common.sh"
umask 022

readonly toolchain=(gcc_linux-64=12 sysroot_linux-64=2.28 patchelf opencl-headers ocl-icd
    libsqlite zlib isa-l zstd yaml libutf8proc libxcrypt)
readonly target=x86_64-conda-linux-gnu

system_archive() {
    run_compiler "-print-file-name=$1"
}

# use_toolchain DIRECTORY fetches the compiler and the libraries there, unless that is done. It sets
# `tools`, `sysroot`, `notices`, and the `variables` and CMake `options` to build with.
# shellcheck disable=SC2034 # The callers read them.
use_toolchain() {
    tools=$1 sysroot=$1/$target/sysroot notices=$1/THIRD-PARTY-NOTICES.txt
    CONDA_OVERRIDE_GLIBC=2.28 keep_from_conda_forge "$tools" "${toolchain[@]}"
    # The licences come from micromamba's cache, which may not last as long as the tools.
    if ! cmp -s "$root/packaging/notices.py" "$tools/notices.py"; then
        python3 "$root/packaging/notices.py" "$tools" >"$notices"
        cp "$root/packaging/notices.py" "$tools/"
    fi
    # The compiler must not see the system's other headers, which are those of a later glibc.
    mkdir -p "$tools/curses"
    cp -p /usr/include/{curses,ncurses_dll,term,unctrl}.h "$tools/curses/"
    variables=(CC="$tools/bin/$target-gcc" CFLAGS=-fstack-protector-strong
        LDFLAGS="-Wl,--as-needed,-z,relro,-rpath,$tools/lib,-rpath-link,$tools/lib")
    # libiberty and ncurses are the system's archives: conda-forge lacks the header of one, and its
    # build of the other cannot read the terminfo of Linux systems.
    options=(-DCMAKE_PREFIX_PATH="$tools" -DCMAKE_RULE_MESSAGES=OFF
        -Diberty_LIBRARY="$(system_archive libiberty.a)" -Diberty_INCLUDE_DIR=/usr/include/libiberty
        -Dcurses_LIBRARY="$(system_archive libncursesw.a)" -Dcurses_INCLUDE_DIR="$tools/curses"
        -Dtinfo_LIBRARY="$(system_archive libtinfo.a)")
}

patchelf() {
    "$tools/bin/patchelf" "$@"
}

# Prints the libraries of the toolchain that a file needs.
needed_by() {
    local name
    for name in $(patchelf --print-needed "$1"); do
        [[ ! -e $tools/lib/$name ]] || echo "$name"
    done
}

remove_search_path() {
    patchelf --set-rpath . "$1" # removing alone would leave its text
    patchelf --remove-rpath "$1"
}

# bundle PREFIX LIBRARY copies what the installed program and libwaveprof need to lib/waveprof.
bundle() {
    local private=$1/lib/waveprof file name
    for file in "$private"/{libwaveprof-*.so,plugins/*,examples/*}; do
        remove_search_path "$file"
    done
    for file in "$1/bin/waveprof" "$2"; do
        for name in $(needed_by "$file"); do
            if ! grep -qF "$name" "$notices"; then
                echo "packaging/notices.py does not name $name." >&2
                return 1
            fi
            install -m 644 "$tools/lib/$name" "$private/$name"
        done
        # An RPATH outranks LD_LIBRARY_PATH, where a cluster's modules may have older libraries.
        patchelf --force-rpath --set-rpath "\$ORIGIN/../lib/waveprof" "$file"
    done
}

# check_no_file_names DIRECTORY TREE
check_no_file_names() {
    if grep -rlF -- "$1" "$2" >&2; then
        echo "These files name the directory that they were built in." >&2
        return 1
    fi
}
