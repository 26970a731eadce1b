# shellcheck shell=bash
# Sourced. `require_packages GROUP...` installs whatever those groups lack, and nothing else.

# A need is met when its probe succeeds, wherever the files came from: on a cluster they often
# come from a module and not from a package. Commas separate alternatives in a probe, and
# several packages in a package column.
readonly package_table='
#group probe     argument                        apt           dnf               zypper
build  compiler  -                               gcc           gcc               gcc
build  header    stdio.h                         libc6-dev     glibc-devel       glibc-devel
build  command   cmake                           cmake         cmake             cmake
build  command   make                            make          make              make
build  header    zlib.h                          zlib1g-dev    zlib-devel        zlib-devel
build  header    isa-l.h                         libisal-dev   isa-l-devel       libisal-devel
build  header    zstd.h                          libzstd-dev   libzstd-devel     libzstd-devel
build  header    yaml.h                          libyaml-dev   libyaml-devel     libyaml-devel
build  header    utf8proc.h                      libutf8proc-dev utf8proc-devel  utf8proc-devel
build  header    crypt.h                         libcrypt-dev  libxcrypt-devel   libxcrypt-devel
build  header    sqlite3.h                       libsqlite3-dev sqlite-devel     sqlite3-devel
build  header    libiberty/demangle.h,demangle.h libiberty-dev binutils-devel    binutils-devel
build  header    CL/cl_icd.h                     opencl-c-headers opencl-headers opencl-headers
curses header    ncursesw/curses.h,curses.h      libncurses-dev ncurses-devel    ncurses-devel
tmux   command   tmux                            tmux          tmux              tmux
python command   python3                         python3       python3           python3
test   header    cmocka.h                        libcmocka-dev libcmocka-devel   libcmocka-devel
test   sanitizer address,undefined               gcc           libasan,libubsan  gcc
amdgpu command   clang-19,clang-22               clang-19      clang19           clang19
amdgpu command   ld.lld-19,ld.lld-22             lld-19        lld19             lld19
amdgpu command   llvm-readelf-19,llvm-readelf-22 llvm-19       llvm19            llvm19
amdgpu command   clang-offload-bundler-19,clang-offload-bundler-22 clang-tools-19 clang19-tools-extra clang19
amdgpu shared    libdw.so.1                      libdw1        elfutils-libs     libdw1
amdgpu shared    librocrand.so.1                 librocrand1   rocrand           librocrand1
sparse shared    librocsparse.so.0               librocsparse0 rocsparse         librocsparse0
hip    command   hipcc                           hipcc         hipcc,rocm-hip-devel hipcc
hip    command   g++                             g++           gcc-c++           gcc-c++
hip    command   rocminfo                        rocminfo      rocminfo          rocminfo
hip    library   rocrand                         librocrand-dev rocrand-devel    rocrand-devel
mpi    command   mpicc                           openmpi-bin,libopenmpi-dev openmpi-devel openmpi4-devel
pocl   file      /etc/OpenCL/vendors/pocl.icd    pocl-opencl-icd,ocl-icd-libopencl1 pocl,ocl-icd pocl,libOpenCL1
opencl library   OpenCL                          ocl-icd-opencl-dev ocl-icd-devel ocl-icd-devel
peers  command   clpeak                          clpeak        clpeak            clpeak
peers  command   clblast_test_xaxpy              clblast-tests clblast           clblast
peers  module    pyopencl                        python3-pyopencl python3-pyopencl python3-pyopencl
igzip  command   igzip                           isal          isa-l-tools       isa-l
readers command  protoc                          protobuf-compiler protobuf-compiler protobuf-devel
readers command  zstd                            zstd          zstd              zstd
readers module   pandas                          python3-pandas python3-pandas   python3-pandas
node   command   node                            nodejs        nodejs            nodejs-default
node   command   npm                             npm           npm               npm-default
web    command   chromium,chromium-browser,google-chrome chromium chromium       chromium
web    command   firefox-esr,firefox             firefox-esr   firefox           MozillaFirefox
shells command   zsh                             zsh           zsh               zsh
shells command   fish                            fish          fish              fish
prefix command   pkg-config                      pkgconf       pkgconf-pkg-config pkg-config
prefix command   groff                           groff-base    groff-base        groff
prefix file      /usr/share/modules/init/bash,/usr/share/Modules/init/bash,/usr/share/lmod/lmod/init/bash environment-modules environment-modules Modules
prefix command   git                             git           git               git
prefix command   localedef                       libc-bin      glibc-common      glibc-locale
prefix file      /usr/share/i18n/locales/de_DE   locales       glibc-locale-source glibc-i18ndata
release command  rpmbuild                        rpm           rpm-build         rpm-build
release command  dpkg-deb                        dpkg          dpkg              dpkg
release command  script                          bsdutils      util-linux        util-linux
release command  objdump                         binutils      binutils          binutils
fuzz   command   clang                           clang,libclang-rt-dev clang,compiler-rt clang
lint   command   clang-format                    clang-format  clang-tools-extra clang-tools
lint   command   clang-tidy                      clang-tidy    clang-tools-extra clang-tools
lint   command   shellcheck                      shellcheck    ShellCheck        ShellCheck
lint   command   flake8                          flake8        python3-flake8    python3-flake8
lint   command   mypy                            mypy          python3-mypy      python3-mypy
cmakelint command cmake-lint                     cmake-format  python3-cmakelang python3-cmakelang
'

# Runs the compiler that CMake will choose. CC may hold several words, as in "ccache gcc".
run_compiler() {
    local -a compiler
    read -ra compiler <<<"${CC:-$(command -v cc || command -v gcc || echo clang)}"
    "${compiler[@]}" "$@"
}

probe_command() {
    local name
    for name in ${1//,/ }; do
        command -v "$name" && return 0
    done
    return 1
}

probe_compiler() {
    run_compiler --version
}

probe_header() {
    local -a prefixes
    local prefix header
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for header in ${1//,/ }; do
        for prefix in ${prefixes[@]+"${prefixes[@]}"}; do
            [[ -f $prefix/include/$header ]] && return 0
        done
        run_compiler -E -x c - <<<"#include <$header>" && return 0
    done
    return 1
}

probe_file() {
    local file
    for file in ${1//,/ }; do
        [[ -f $file ]] && return 0
    done
    return 1
}

probe_library() {
    run_compiler -x c -o /dev/null - "-l$1" <<<'int main(void) { return 0; }'
}

# A library to read and not to link to, which the compiler finds among the system's.
probe_shared() {
    [[ $(run_compiler "-print-file-name=$1") == /* ]]
}

# Packages install for the system's Python, which need not be the first on PATH.
probe_module() {
    /usr/bin/python3 -c "import $1"
}

probe_sanitizer() {
    run_compiler "-fsanitize=$1" -x c -o /dev/null - <<<'int main(void) { return 0; }'
}

# missing_packages MANAGER GROUP... prints each missing package once, on one line.
missing_packages() {
    local manager=$1 missing='' group probe argument apt dnf zypper names name
    shift
    while read -r group probe argument apt dnf zypper; do
        [[ " $* " == *" $group "* ]] || continue
        "probe_$probe" "$argument" </dev/null >/dev/null 2>&1 && continue
        case $manager in
        dnf) names=$dnf ;;
        zypper) names=$zypper ;;
        *) names=$apt ;;
        esac
        for name in ${names//,/ }; do
            [[ "$missing " == *" $name "* ]] || missing+=" $name"
        done
    done <<<"$package_table"
    echo "${missing# }"
}

package_manager() {
    local manager
    for manager in apt-get dnf zypper; do
        if command -v "$manager" >/dev/null; then
            echo "$manager"
            return
        fi
    done
}

# RHEL and its rebuilds keep libyaml-devel and libcmocka-devel in a repository that is off by
# default and has a different name on each. Fedora has none, and dnf refuses an unknown name.
dnf_builder_option() {
    local id
    while read -r id _; do
        case ${id,,} in
        *debug* | *source* | *-eus-*) ;;
        crb | powertools | codeready-builder-for-* | *_codeready_builder)
            echo " --enablerepo=$id"
            return
            ;;
        esac
    done < <(dnf -q repolist --all 2>/dev/null)
}

# install_commands MANAGER PACKAGES prints one command a line.
install_commands() {
    case $1 in
    apt-get)
        echo "apt-get update"
        echo "apt-get install -y --no-install-recommends $2"
        ;;
    dnf) echo "dnf install -y$(dnf_builder_option) $2" ;;
    zypper) echo "zypper --non-interactive install --no-recommends $2" ;;
    esac
}

repository_hint() {
    if [[ $1 == dnf && $2 =~ isa-l|ShellCheck|flake8|mypy ]]; then
        echo "On RHEL and its rebuilds, ISA-L, ShellCheck, flake8 and mypy need the EPEL repository."
    elif [[ $1 == zypper ]]; then
        echo "On SLES, some of these need the Development Tools module or Package Hub."
    fi
}

# advise_on_packages GROUP... says how to get what those groups lack, and installs nothing.
advise_on_packages() {
    local manager missing words
    manager=$(package_manager)
    missing=$(missing_packages "$manager" "$@")
    [[ -n $missing ]] || return 0
    if [[ -z $manager ]]; then
        echo "Some packages are missing, and there is no apt-get, dnf or zypper to install them."
        echo "Install your system's equivalents of these Debian packages: $missing"
        return
    fi
    echo "Some packages are missing, and installing them needs root. Run this, then try again:"
    install_commands "$manager" "$missing" | while read -r words; do
        echo "    sudo $words"
    done
    repository_hint "$manager" "$missing"
}

require_packages() {
    local manager missing words
    manager=$(package_manager)
    missing=$(missing_packages "$manager" "$@")
    [[ -n $missing ]] || return 0
    if [[ -z $manager || $(id -u) != 0 ]]; then
        advise_on_packages "$@"
        return 1
    fi

    echo "Installing $missing"
    # One unreachable repository fails an update without spoiling the installation, so the
    # probes judge the outcome, not the exit status.
    install_commands "$manager" "$missing" | while read -ra words; do
        DEBIAN_FRONTEND=noninteractive "${words[@]}" </dev/null || true
    done
    missing=$(missing_packages "$manager" "$@")
    [[ -n $missing ]] || return 0
    echo "$manager did not provide: $missing"
    repository_hint "$manager" "$missing"
    return 1
} >&2

# require_node_modules DIRECTORY installs what its lock file names, unless that is done.
require_node_modules() {
    require_packages node || return
    [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] ||
        (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund)
} >&2
