cmake_minimum_required(VERSION 3.16)
project(waveprof VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "A profiler for AMD GPUs that says why a program is slow")

option(WAVEPROF_TESTS "Build the tests (needs cmocka and Python 3)" OFF)
option(WAVEPROF_CURSES "Build the terminal UI if ncursesw is found" ON)
option(WAVEPROF_WERROR "Treat compiler warnings as errors" OFF)
option(WAVEPROF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WAVEPROF_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)

# Fused multiply-adds would make the vector and the portable code round differently.
add_compile_options(-std=c17 -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla -ffp-contract=off
                    -fno-math-errno -fno-trapping-math)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
    add_compile_options(-Wno-missing-field-initializers) # it warns of designated ones too
endif()
add_compile_definitions(_GNU_SOURCE)
if(WAVEPROF_WERROR)
    add_compile_options(-Werror)
endif()
if(WAVEPROF_SANITIZE)
    add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
    # Assertions are checked here whatever the build type.
    add_compile_options(-UNDEBUG)
endif()

if(WAVEPROF_FUZZ)
    # Clang's check of pointer arithmetic also stops at NULL + 0, the end of every empty array.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
    add_compile_definitions(WP_SMALL_BLOCKS)
endif()

add_subdirectory(src)
add_subdirectory(examples)
add_subdirectory(packaging/wheel)
include(cmake/Install.cmake)

if(WAVEPROF_TESTS OR WAVEPROF_FUZZ)
    add_subdirectory(fuzz)
endif()
if(WAVEPROF_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
