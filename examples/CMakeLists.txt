add_executable(abut_million million.c)
target_link_libraries(abut_million PRIVATE abut m)
set_target_properties(abut_million PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
