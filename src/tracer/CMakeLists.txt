# These libraries are injected into other people's programs, which have no sanitizer's runtime.
include(${PROJECT_SOURCE_DIR}/cmake/Uninstrumented.cmake)

foreach(api opencl hip)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.c ${api}/*.c)
    add_library(waveprof-${api} MODULE ${sources})
    target_include_directories(waveprof-${api} PRIVATE ..)
    target_link_libraries(waveprof-${api} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    # The core names the API in the header of its files.
    string(TOUPPER ${api} name)
    target_compile_definitions(waveprof-${api} PRIVATE WP_TRACED_API=WP_TRACE_${name})
    # Its thread and its exit handlers must outlive a runtime that closes its layers or tools.
    target_link_options(waveprof-${api} PRIVATE LINKER:-z,nodelete,-z,defs)
    set_target_properties(waveprof-${api} PROPERTIES
        C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_libraries(waveprof-opencl PRIVATE waveprof::opencl)

# The hooks get their versions from lines of assembly, which link-time optimisation would misplace.
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/hip/calls/versions.map)
target_link_options(waveprof-hip PRIVATE LINKER:--version-script=${versions})
set_property(TARGET waveprof-hip APPEND PROPERTY LINK_DEPENDS ${versions})
set_source_files_properties(hip/calls/functions.c hip/calls/lookup.c
    PROPERTIES COMPILE_OPTIONS -fno-lto)
