# What the tests and the benchmark share. It needs no test framework.
add_library(abut_support STATIC EXCLUDE_FROM_ALL
  audit.c batch.c catalogue.c exact_pairs.c oracle.c poses.c random_shapes.c reference.c scenes.c spoil.c staging.c)
target_include_directories(abut_support PUBLIC .)
target_compile_definitions(abut_support PRIVATE ABUT_DATA_FOLDER="${PROJECT_SOURCE_DIR}/tests/data")
target_link_libraries(abut_support PUBLIC abut m)

add_executable(abut_check_backend ../check_backend.c)
target_link_libraries(abut_check_backend PRIVATE abut_support)
set_target_properties(abut_check_backend PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
