add_executable(make-sample make_sample.c)
set_target_properties(make-sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Only this example links to an OpenCL loader, so waveprof builds without one.
find_library(opencl_LIBRARY OpenCL)
if(opencl_LIBRARY)
    add_executable(swarm swarm.c)
    target_compile_definitions(swarm PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS)
    target_link_libraries(swarm PRIVATE waveprof::opencl "${opencl_LIBRARY}")
    set_target_properties(swarm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

add_library(folded MODULE folded.c)
target_include_directories(folded PRIVATE ../include)
set_target_properties(folded PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(summary summary.c)
target_link_libraries(summary PRIVATE waveprof_library)
set_target_properties(summary PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
