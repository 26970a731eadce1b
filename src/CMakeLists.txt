file(GLOB_RECURSE data_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/data/*.txt"
     "${PROJECT_SOURCE_DIR}/data/*.cl")
add_custom_command(
    OUTPUT embedded_data.c
    COMMAND ${CMAKE_COMMAND} -DDATA_DIR=${PROJECT_SOURCE_DIR}/data -DOUTPUT=embedded_data.c
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedData.cmake
    DEPENDS ${data_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedData.cmake
    VERBATIM)

file(GLOB_RECURSE web_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/web/*.js"
     "${PROJECT_SOURCE_DIR}/web/*.css")
add_custom_command(
    OUTPUT embedded_web.c
    COMMAND ${CMAKE_COMMAND} -DWEB_DIR=${PROJECT_SOURCE_DIR}/web -DOUTPUT=embedded_web.c
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedWeb.cmake
    DEPENDS ${web_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedWeb.cmake
    VERBATIM)

# Every layer but the command line. test_layers.py holds them to their order.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     base/*.c gpu/*.c isa/*.c binary/*.c names/*.c model/*.c store/*.c read/*.c metrics/*.c
     analysis/*.c session/*.c report/*.c tui/*.c export/*.c show/*.c roofs/*.c collect/*.c)
add_library(waveprof_core STATIC ${core_sources} embedded_data.c embedded_web.c)
target_include_directories(waveprof_core PUBLIC . ../include)
target_link_libraries(waveprof_core PUBLIC Threads::Threads m waveprof::zlib waveprof::zstd
                      waveprof::yaml waveprof::utf8proc waveprof::iberty waveprof::sqlite
                      waveprof::crypt waveprof::isal waveprof::opencl ${CMAKE_DL_LIBS})
target_compile_definitions(waveprof_core INTERFACE WAVEPROF_VERSION="${PROJECT_VERSION}")
set_source_files_properties(session/digester.c PROPERTIES
                            COMPILE_DEFINITIONS WAVEPROF_VERSION="${PROJECT_VERSION}")

# The public library takes from the core only what it reaches. Tests link to its objects.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.c)
add_library(waveprof_library_objects OBJECT ${library_sources})
target_link_libraries(waveprof_library_objects PUBLIC waveprof_core)
set_target_properties(waveprof_core waveprof_library_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
set(version_script "${CMAKE_CURRENT_SOURCE_DIR}/library/waveprof.map")
add_library(waveprof_library SHARED $<TARGET_OBJECTS:waveprof_library_objects>)
target_link_libraries(waveprof_library PRIVATE waveprof_core)
target_include_directories(waveprof_library INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_options(waveprof_library PRIVATE "LINKER:--version-script=${version_script}")
set_target_properties(waveprof_library PROPERTIES
    OUTPUT_NAME waveprof EXPORT_NAME waveprof VERSION ${PROJECT_VERSION} SOVERSION 0
    LINK_DEPENDS "${version_script}" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
if(TARGET waveprof::curses)
    list(FILTER cli_sources EXCLUDE REGEX "/terminal_absent\\.c$")
else()
    list(FILTER cli_sources EXCLUDE REGEX "/terminal\\.c$")
endif()
add_executable(waveprof ${cli_sources})
target_link_libraries(waveprof PRIVATE $<TARGET_NAME_IF_EXISTS:waveprof::curses>)
target_link_libraries(waveprof PRIVATE waveprof_core)
set_target_properties(waveprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(tracer)
add_dependencies(waveprof waveprof-opencl waveprof-hip)
