find_package(Python3 REQUIRED COMPONENTS Interpreter)
waveprof_find_library(cmocka cmocka.h cmocka)

set(test_environment
    "WAVEPROF=$<TARGET_FILE:waveprof>"
    "WAVEPROF_MAKE_SAMPLE=$<TARGET_FILE:make-sample>"
    # A sanitizer's usual status is 1, which a test of bad input would take for a clean refusal.
    "ASAN_OPTIONS=exitcode=99"
    "UBSAN_OPTIONS=exitcode=99:print_stacktrace=1")

# Registers the command in the further arguments as a test, which runs in `directory`.
function(waveprof_add_test name directory)
    add_test(NAME ${name} WORKING_DIRECTORY "${directory}"
             COMMAND "${Python3_EXECUTABLE}" -S "${PROJECT_SOURCE_DIR}/tests/judge_skips.py"
                     ${ARGN})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_include_directories(${name} PRIVATE unit)
    target_link_libraries(${name} PRIVATE waveprof_core waveprof::cmocka)
    waveprof_add_test(unit/${name} "${CMAKE_CURRENT_BINARY_DIR}" $<TARGET_FILE:${name}>)
endforeach()
file(GLOB memory_sources CONFIGURE_DEPENDS unit/memory/*.c)
file(GLOB plan_sources CONFIGURE_DEPENDS unit/plan/*.c)
target_sources(test_allocation_failure PRIVATE ${memory_sources})
target_sources(test_plan PRIVATE ${plan_sources})
target_compile_definitions(test_allocation_failure PRIVATE
                           STORED="${CMAKE_CURRENT_SOURCE_DIR}/cli/stored"
                           BINARIES="${CMAKE_CURRENT_BINARY_DIR}/binaries")
target_compile_definitions(test_costs PRIVATE
                           KNOWN_COSTS="${CMAKE_CURRENT_SOURCE_DIR}/unit/costs/known_costs.tsv")
add_custom_command(OUTPUT binaries/stored_code/seed-0 DEPENDS cli/helpers/binaries.py VERBATIM
    COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/cli/helpers/binaries.py"
            binaries)
target_sources(test_allocation_failure PRIVATE binaries/stored_code/seed-0)
target_link_libraries(test_digests PRIVATE waveprof_library_objects)
target_link_libraries(test_library PRIVATE waveprof_library_objects)
target_link_libraries(test_library_tables PRIVATE waveprof_library_objects)
foreach(name test_allocation_failure test_digests test_library test_library_tables test_rank_sums
        test_tui)
    target_link_options(${name} PRIVATE
                        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup)
endforeach()

add_executable(skipping cli/project/skipping.c)
target_link_libraries(skipping PRIVATE waveprof::cmocka)

add_executable(library-client cli/front_ends/library_client.c)
target_link_libraries(library-client PRIVATE waveprof_library)

add_executable(document-client cli/front_ends/document_client.c)
target_link_libraries(document-client PRIVATE waveprof_library)

add_executable(print-invocations cli/collect/print_invocations.c)
target_link_libraries(print-invocations PRIVATE waveprof_core)

add_executable(print-flow cli/instructions/print_flow.c)
target_link_libraries(print-flow PRIVATE waveprof_core)

add_executable(print-waits cli/instructions/print_waits.c)
target_link_libraries(print-waits PRIVATE waveprof_core)

add_subdirectory(cli/opencl)
add_subdirectory(null_gpu)
list(APPEND test_environment "WAVEPROF_LIBRARY_CLIENT=$<TARGET_FILE:library-client>"
     "WAVEPROF_DOCUMENT_CLIENT=$<TARGET_FILE:document-client>"
     "NULL_GPU_LIBRARY=$<TARGET_FILE:null-gpu>"
     "WAVEPROF_PRINT_FLOW=$<TARGET_FILE:print-flow>"
     "WAVEPROF_PRINT_INVOCATIONS=$<TARGET_FILE:print-invocations>"
     "WAVEPROF_PRINT_WAITS=$<TARGET_FILE:print-waits>"
     "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli/helpers:${CMAKE_CURRENT_SOURCE_DIR}/cli")
file(GLOB cli_tests RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS cli/*/test_*.py)
# These make builds of their own, which no sanitizer is in.
set(building_tests cli/project/test_wheel cli/project/test_pip_install)
if(WAVEPROF_SANITIZE)
    list(JOIN building_tests | pattern)
    list(FILTER cli_tests EXCLUDE REGEX "${pattern}")
endif()
foreach(source IN LISTS cli_tests)
    get_filename_component(name "${source}" NAME_WE)
    get_filename_component(folder "${source}" DIRECTORY)
    waveprof_add_test(${folder}/${name} "${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
                      "${Python3_EXECUTABLE}" -B -m unittest --verbose ${name})
endforeach()

add_subdirectory(python)

# The page's script is the same in every build, so one visit with each browser is enough.
if(NOT WAVEPROF_SANITIZE)
    file(GLOB web_tests CONFIGURE_DEPENDS web/*.test.js)
    foreach(source IN LISTS web_tests)
        get_filename_component(name "${source}" NAME_WE)
        foreach(browser chromium firefox)
            waveprof_add_test(web/${name}/${browser} "${CMAKE_CURRENT_SOURCE_DIR}/web"
                sh -c [[command -v node || exit 77 && WAVEPROF_BROWSER=$0 exec node "$@"]]
                ${browser} "${source}" "${Python3_EXECUTABLE}")
        endforeach()
    endforeach()
endif()

# The longest start first, so that no core waits at the end.
if(NOT WAVEPROF_SANITIZE)
    set_tests_properties(${building_tests} PROPERTIES COST 200)
endif()
set_tests_properties(cli/collect/test_profile cli/collect/test_profile_safety
                     cli/collect/test_profile_opencl cli/collect/test_tracer cli/collect/test_roofs
                     PROPERTIES COST 100)
set_tests_properties(cli/hip/test_calls cli/hip/test_collector cli/hip/test_hardware_check
                     cli/hip/test_queues unit/test_library PROPERTIES COST 50)
set_tests_properties(cli/hip/test_code_objects cli/hip/test_copies cli/hip/test_example
                     cli/hip/test_null_gpu cli/hip/test_other_programs PROPERTIES COST 20)

# These spend their time in stand-ins or in AMD's runtime, so scripts/test runs them only under the
# sanitizers.
list(FILTER cli_tests INCLUDE REGEX "^cli/(collect|hip)/")
list(FILTER cli_tests EXCLUDE REGEX "collect/test_(tracer|roofs)\\.py$")
list(TRANSFORM cli_tests REPLACE "\\.py$" "")
set_tests_properties(${cli_tests} cli/training/test_steps_while_reading PROPERTIES LABELS once)

# Which faults the example shows depends on its having the machine to itself.
set_tests_properties(cli/analysis/test_example cli/project/test_walkthroughs
                     PROPERTIES RUN_SERIAL ON)

waveprof_add_test(corpus "${CMAKE_CURRENT_SOURCE_DIR}/cli/helpers" "${Python3_EXECUTABLE}" -B
                  corpus.py $<TARGET_FILE:waveprof> workloads traces metrics findings trust
                  operators models instructions kernel-causes rdna)
