# Finds a library by its header and defines the target waveprof::<name> for it.
function(waveprof_find_library name header library)
    find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
    find_library(${name}_LIBRARY ${library})
    if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
        message(FATAL_ERROR "${name} (${header}, lib${library}) was not found. "
                            "scripts/build installs it, or says which package has it.")
    endif()
    add_library(waveprof::${name} UNKNOWN IMPORTED)
    set_target_properties(waveprof::${name} PROPERTIES
        IMPORTED_LOCATION "${${name}_LIBRARY}"
        INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
waveprof_find_library(zlib zlib.h z)
waveprof_find_library(zstd zstd.h zstd)
waveprof_find_library(yaml yaml.h yaml)
waveprof_find_library(iberty demangle.h iberty libiberty)
waveprof_find_library(sqlite sqlite3.h sqlite3)

# Optional. Some systems keep terminfo in a library of its own, which may have a wide variant.
find_path(curses_INCLUDE_DIR NAMES ncursesw/curses.h curses.h)
find_library(curses_LIBRARY ncursesw)
find_library(tinfo_LIBRARY NAMES tinfow tinfo)
if(WAVEPROF_CURSES AND curses_INCLUDE_DIR AND curses_LIBRARY)
    add_library(waveprof::curses INTERFACE IMPORTED)
    target_link_libraries(waveprof::curses INTERFACE "${curses_LIBRARY}"
                          "$<$<BOOL:${tinfo_LIBRARY}>:${tinfo_LIBRARY}>")
    target_compile_definitions(waveprof::curses INTERFACE NCURSES_WIDECHAR=1)
    if(EXISTS "${curses_INCLUDE_DIR}/ncursesw/curses.h")
        target_include_directories(waveprof::curses INTERFACE "${curses_INCLUDE_DIR}/ncursesw")
    endif()
    target_include_directories(waveprof::curses INTERFACE "${curses_INCLUDE_DIR}")
else()
    message(STATUS "Building without ncursesw: `waveprof view` will not be available")
endif()

# Only the headers: the loader is opened when it is needed, so analysis runs without one.
find_path(opencl_INCLUDE_DIR CL/cl_icd.h)
if(NOT opencl_INCLUDE_DIR)
    message(FATAL_ERROR "OpenCL's headers (CL/cl_icd.h) were not found. "
                        "scripts/build installs them, or says which package has them.")
endif()
add_library(waveprof::opencl INTERFACE IMPORTED)
set_target_properties(waveprof::opencl PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${opencl_INCLUDE_DIR}"
    INTERFACE_COMPILE_DEFINITIONS CL_TARGET_OPENCL_VERSION=300)
