add_executable(abut_bench
  allocations.c convergence.c cuda.c main.c scaling.c speed.c workloads.c
  replay/backward.c replay/budgets.c replay/check.c replay/files.c replay/player.c
  replay/recording.c replay/replay.c)
target_include_directories(abut_bench PRIVATE .)
target_link_libraries(abut_bench PRIVATE abut_kit ${CMAKE_DL_LIBS})
set_target_properties(abut_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
