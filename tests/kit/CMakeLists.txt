# What the tests and the benchmark share. It needs no test framework.
add_library(abut_kit STATIC EXCLUDE_FROM_ALL
  audit.c batch.c catalogue.c oracle.c poses.c random_shapes.c reference.c spoil.c staging.c
  certificate.c convex_bodies.c convex_check.c convex_oracle.c convex_pairs.c convex_poses.c
  convex_reference.c differences.c least_depth.c mirror.c
  composite_contacts.c composite_rays.c composite_suite.c motion_robot.c motion_sweeps.c
  bounds_check.c hull_bodies.c hull_check.c
  ball_crowds.c host_rules.c scene_contacts.c scene_derivatives.c scene_measures.c scene_suite.c)
target_include_directories(abut_kit PUBLIC .)
target_compile_definitions(abut_kit PRIVATE ABUT_DATA_FOLDER="${PROJECT_SOURCE_DIR}/tests/data")
target_link_libraries(abut_kit PUBLIC abut m)

add_executable(abut_check_backend check_backend.c)
target_link_libraries(abut_check_backend PRIVATE abut_kit)
set_target_properties(abut_check_backend PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
