# Included by a folder whose targets must have no sanitizer or fuzzer in them, whatever the build.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "sanitize")
    set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()
# These undo what CFLAGS and LDFLAGS may hold.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
