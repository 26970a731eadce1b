# The library is injected into other people's programs, which have no sanitizer's runtime.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "sanitize")
    set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

file(GLOB tracer_sources CONFIGURE_DEPENDS *.c)
add_library(waveprof-opencl MODULE ${tracer_sources})
target_include_directories(waveprof-opencl PRIVATE ..)
target_compile_options(waveprof-opencl PRIVATE -fno-sanitize=all)
target_link_libraries(waveprof-opencl PRIVATE waveprof::opencl Threads::Threads ${CMAKE_DL_LIBS})
# Its thread and its exit handlers must outlive a loader that closes its layers.
target_link_options(waveprof-opencl PRIVATE -fno-sanitize=all LINKER:-z,nodelete,-z,defs)
set_target_properties(waveprof-opencl PROPERTIES
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
