# Programs for test_tracer.py. AddressSanitizer refuses to start behind a preloaded library.
include(${PROJECT_SOURCE_DIR}/cmake/Uninstrumented.cmake)

find_library(opencl_LIBRARY OpenCL)
if(NOT opencl_LIBRARY)
    return()
endif()

add_executable(opencl-scenarios
               scenarios.c rig.c work.c endings.c appearances.c processes.c command_buffers.c)
target_link_libraries(opencl-scenarios PRIVATE waveprof::opencl ${opencl_LIBRARY} Threads::Threads)

add_library(opencl-spy MODULE spy.c)
target_link_libraries(opencl-spy PRIVATE waveprof::opencl ${opencl_LIBRARY})

add_library(full-disk MODULE full_disk.c)
