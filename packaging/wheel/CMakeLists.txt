# Other builds have this target only for the linters.
add_executable(launcher launcher.c)
target_compile_definitions(launcher PRIVATE WAVEPROF_VERSION="${PROJECT_VERSION}")
set_target_properties(launcher PROPERTIES OUTPUT_NAME waveprof)
if(SKBUILD)
    install(TARGETS launcher DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT program)
else()
    set_target_properties(launcher PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
