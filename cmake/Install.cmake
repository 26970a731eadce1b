# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libwaveprof goes, under the prefix")
if(SKBUILD)
    # In a wheel the prefix is the Python package, but manual pages and completions go where they
    # are looked for. It can hold no links, so the library has one name.
    set(CMAKE_INSTALL_DATAROOTDIR "${SKBUILD_DATA_DIR}/share")
    set_property(TARGET waveprof_library PROPERTY VERSION)
    set_property(TARGET waveprof_library PROPERTY SOVERSION)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Some packagers give these as absolute paths.
foreach(kind BINDIR LIBDIR INCLUDEDIR DATADIR MANDIR DOCDIR)
    if(IS_ABSOLUTE "${CMAKE_INSTALL_${kind}}")
        file(RELATIVE_PATH CMAKE_INSTALL_${kind} "${CMAKE_INSTALL_PREFIX}"
             "${CMAKE_INSTALL_${kind}}")
    endif()
endforeach()

function(waveprof_way_up variable directory)
    file(RELATIVE_PATH way "/prefix/${directory}" /prefix)
    string(REGEX REPLACE "/$" "" way "${way}")
    set(${variable} "${way}" PARENT_SCOPE)
endfunction()

# The program looks for the tracers and for plugins here, starting from its own place.
file(RELATIVE_PATH private_directory /prefix "/prefix/${CMAKE_INSTALL_BINDIR}/../lib/waveprof")
set(data "${CMAKE_INSTALL_DATADIR}")
set(packaging "${PROJECT_SOURCE_DIR}/packaging")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# Dependencies from a module or a prefix of one's own are still found once that is unloaded.
set_target_properties(waveprof waveprof_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS waveprof DESTINATION "${CMAKE_INSTALL_BINDIR}")
install(TARGETS waveprof-hip waveprof-opencl DESTINATION "${private_directory}")
install(TARGETS folded DESTINATION "${private_directory}/plugins")
install(TARGETS make-sample DESTINATION "${private_directory}/examples")
if(TARGET swarm AND NOT SKBUILD) # It needs an OpenCL loader, and a wheel needs nothing.
    install(TARGETS swarm DESTINATION "${private_directory}/examples")
endif()

install(TARGETS waveprof_library EXPORT waveprof
        LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" NAMELINK_COMPONENT development
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/waveprof DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" COMPONENT development)
set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/waveprof")
install(EXPORT waveprof NAMESPACE waveprof:: FILE waveprof-targets.cmake
        DESTINATION "${package_directory}" COMPONENT development)
write_basic_package_version_file(waveprof-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${packaging}/waveprof-config.cmake"
              "${PROJECT_BINARY_DIR}/waveprof-config-version.cmake"
        DESTINATION "${package_directory}" COMPONENT development)
waveprof_way_up(prefix_from_pkgconfig "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
configure_file("${packaging}/waveprof.pc.in" waveprof.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/waveprof.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
        COMPONENT development)

# The program writes its own manual pages, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man1/waveprof.1 COMMAND waveprof __manual man1
                       DEPENDS waveprof VERBATIM)
    add_custom_target(manual ALL DEPENDS man1/waveprof.1)
    install(DIRECTORY "${PROJECT_BINARY_DIR}/man1" DESTINATION "${CMAKE_INSTALL_MANDIR}")
endif()
install(FILES README.md CHANGELOG.md MAINTAINERS.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}"
        PATTERN CMakeLists.txt EXCLUDE)

install(FILES "${packaging}/completion/waveprof.bash" RENAME waveprof
        DESTINATION "${data}/bash-completion/completions")
install(FILES "${packaging}/completion/_waveprof" DESTINATION "${data}/zsh/site-functions")
install(FILES "${packaging}/completion/waveprof.fish"
        DESTINATION "${data}/fish/vendor_completions.d")

if(NOT SKBUILD)
    waveprof_way_up(prefix_from_module "${data}/modulefiles/waveprof")
    configure_file("${packaging}/modulefile.in" modulefile @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/modulefile" RENAME "${PROJECT_VERSION}"
            DESTINATION "${data}/modulefiles/waveprof")
endif()
