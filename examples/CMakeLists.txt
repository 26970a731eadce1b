add_executable(make-sample make_sample.c)
set_target_properties(make-sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
