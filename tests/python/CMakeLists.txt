# Python cannot load a library that was built with the sanitizers.
if(WAVEPROF_SANITIZE)
    return()
endif()

list(FILTER test_environment EXCLUDE REGEX "^PYTHONPATH=")
list(APPEND test_environment
     "WAVEPROF_LIBRARY=$<TARGET_FILE:waveprof_library>" PYTHONDONTWRITEBYTECODE=1
     "PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli/helpers")

foreach(name test_profile test_parts test_jobs test_recorded_jobs)
    waveprof_add_test(python/${name} "${CMAKE_CURRENT_SOURCE_DIR}"
                      "${Python3_EXECUTABLE}" -m unittest --verbose ${name})
endforeach()

# These need pyarrow, polars, DuckDB, Dask and Jupyter, which scripts/test puts there.
foreach(name test_arrow_readers test_dask test_notebook)
    waveprof_add_test(python/${name} "${CMAKE_CURRENT_SOURCE_DIR}"
        sh -c [[ls "$0" || exit 77 && exec "$0" "$@"]]
        "${PROJECT_SOURCE_DIR}/build-tools/python/bin/python" -m unittest --verbose ${name})
endforeach()
