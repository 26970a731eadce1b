# The oldest versions are about those of RHEL 8.
function(waveprof_need_version what found needed)
    if(found VERSION_LESS needed)
        message(FATAL_ERROR "${what} is too old: version ${found} was found, and waveprof needs "
                            "${needed} or later. ${ARGN}")
    endif()
endfunction()

set(another_compiler "Name another in CC, and configure a new build directory.")
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    waveprof_need_version("GCC (${CMAKE_C_COMPILER})" "${CMAKE_C_COMPILER_VERSION}" 8
                          "${another_compiler}")
elseif(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    waveprof_need_version("Clang (${CMAKE_C_COMPILER})" "${CMAKE_C_COMPILER_VERSION}" 12
                          "${another_compiler}")
endif()

# Joins the numbers in the definitions of the macros that follow `needed`.
function(waveprof_check_header what header needed)
    set(numbers "")
    foreach(macro IN LISTS ARGN)
        file(STRINGS "${header}" line REGEX "^#[ \t]*define[ \t]+${macro}[ \t]" LIMIT_COUNT 1)
        if(line MATCHES "${macro}[ \t\"]+([0-9.]*[0-9])")
            list(APPEND numbers "${CMAKE_MATCH_1}")
        endif()
    endforeach()
    list(JOIN numbers . found)
    if(NOT found STREQUAL "")
        waveprof_need_version("${what} (${header})" "${found}" "${needed}"
                              "Name the prefix of another in CMAKE_PREFIX_PATH, and configure a "
                              "new build directory.")
    endif()
endfunction()

find_file(libc_FEATURES features.h PATHS ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH)
if(libc_FEATURES)
    waveprof_check_header(glibc "${libc_FEATURES}" 2.28 __GLIBC__ __GLIBC_MINOR__)
endif()

# Names the packages of all that is missing, since a user of pip has no scripts/build to ask.
function(waveprof_fail_without what)
    execute_process(
        COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}"
                bash -c [[source "$0" && advise_on_packages build curses]]
                "${PROJECT_SOURCE_DIR}/scripts/packages.sh"
        OUTPUT_VARIABLE advice ERROR_QUIET)
    string(APPEND advice "CMAKE_PREFIX_PATH finds libraries in a prefix of your own.")
    if(SKBUILD)
        string(APPEND advice " The wheel of a release needs none of them, and no compiler.")
    endif()
    message(FATAL_ERROR "${what} not found. ${advice}")
endfunction()

# Finds a library by its header and defines the target waveprof::<name> for it.
function(waveprof_find_library name header library)
    find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
    find_library(${name}_LIBRARY ${library})
    if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
        waveprof_fail_without("${name} (${header}, lib${library}) was")
    endif()
    add_library(waveprof::${name} UNKNOWN IMPORTED)
    set_target_properties(waveprof::${name} PROPERTIES
        IMPORTED_LOCATION "${${name}_LIBRARY}"
        INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
waveprof_find_library(zlib zlib.h z)
waveprof_find_library(isal isa-l.h isal)
waveprof_find_library(zstd zstd.h zstd)
waveprof_find_library(yaml yaml.h yaml)
waveprof_find_library(utf8proc utf8proc.h utf8proc)
waveprof_find_library(crypt crypt.h crypt)
waveprof_find_library(iberty demangle.h iberty libiberty)
waveprof_find_library(sqlite sqlite3.h sqlite3)
waveprof_check_header(zlib "${zlib_INCLUDE_DIR}/zlib.h" 1.2.11 ZLIB_VERSION)
waveprof_check_header(ISA-L "${isal_INCLUDE_DIR}/isa-l.h" 2.30 ISAL_MAJOR_VERSION
                      ISAL_MINOR_VERSION)
waveprof_check_header(zstd "${zstd_INCLUDE_DIR}/zstd.h" 1.4.0 ZSTD_VERSION_MAJOR ZSTD_VERSION_MINOR
                      ZSTD_VERSION_RELEASE)
# Older versions take the widths from a font, in which many of our symbols are wide.
waveprof_check_header(utf8proc "${utf8proc_INCLUDE_DIR}/utf8proc.h" 2.3 UTF8PROC_VERSION_MAJOR
                      UTF8PROC_VERSION_MINOR)
waveprof_check_header(SQLite "${sqlite_INCLUDE_DIR}/sqlite3.h" 3.26.0 SQLITE_VERSION)

# Optional. Some systems keep terminfo in a library of its own, which may have a wide variant.
find_path(curses_INCLUDE_DIR NAMES ncursesw/curses.h curses.h)
find_library(curses_LIBRARY ncursesw)
find_library(tinfo_LIBRARY NAMES tinfow tinfo)
if(WAVEPROF_CURSES AND curses_INCLUDE_DIR AND curses_LIBRARY)
    add_library(waveprof::curses INTERFACE IMPORTED)
    target_link_libraries(waveprof::curses INTERFACE "${curses_LIBRARY}"
                          "$<$<BOOL:${tinfo_LIBRARY}>:${tinfo_LIBRARY}>")
    target_compile_definitions(waveprof::curses INTERFACE NCURSES_WIDECHAR=1)
    set(curses_header "${curses_INCLUDE_DIR}/curses.h")
    if(EXISTS "${curses_INCLUDE_DIR}/ncursesw/curses.h")
        set(curses_header "${curses_INCLUDE_DIR}/ncursesw/curses.h")
        target_include_directories(waveprof::curses INTERFACE "${curses_INCLUDE_DIR}/ncursesw")
    endif()
    waveprof_check_header(ncurses "${curses_header}" 6.0 NCURSES_VERSION)
    target_include_directories(waveprof::curses INTERFACE "${curses_INCLUDE_DIR}")
else()
    message(STATUS "Building without ncursesw: `waveprof view` will not be available")
endif()

# Only the headers: the loader is opened when it is needed, so analysis runs without one.
find_path(opencl_INCLUDE_DIR CL/cl.h)
if(NOT opencl_INCLUDE_DIR)
    waveprof_fail_without("OpenCL's headers (CL/cl.h) were")
endif()
# They have no version of their own, but a macro for each version of OpenCL that they know.
set(opencl_version 1.0)
foreach(header cl.h cl_version.h)
    if(EXISTS "${opencl_INCLUDE_DIR}/CL/${header}")
        file(STRINGS "${opencl_INCLUDE_DIR}/CL/${header}" lines REGEX "define +CL_VERSION_[0-9]_")
        foreach(line IN LISTS lines)
            string(REGEX REPLACE ".*CL_VERSION_([0-9])_([0-9]).*" "\\1.\\2" known "${line}")
            if(known VERSION_GREATER opencl_version)
                set(opencl_version "${known}")
            endif()
        endforeach()
    endif()
endforeach()
waveprof_need_version("OpenCL (${opencl_INCLUDE_DIR}/CL/cl.h)" "${opencl_version}" 3.0
                      "Only its headers are needed: -Dopencl_INCLUDE_DIR=DIR names another copy.")
add_library(waveprof::opencl INTERFACE IMPORTED)
set_target_properties(waveprof::opencl PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${opencl_INCLUDE_DIR}"
    INTERFACE_COMPILE_DEFINITIONS CL_TARGET_OPENCL_VERSION=300)
