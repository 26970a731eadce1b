# The null GPU is preloaded into programs that have no sanitizer. Outside ctest, scripts/null-gpu
# builds it by itself.
include(${PROJECT_SOURCE_DIR}/cmake/Uninstrumented.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(null-gpu MODULE ${sources})
set_target_properties(null-gpu PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(null-gpu PRIVATE include)
# Not -I, since memory.h would hide that of libc.
target_compile_options(null-gpu PRIVATE "-iquote${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(null-gpu PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
