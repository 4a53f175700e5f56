add_executable(abut_bench main.c convergence.c)
target_link_libraries(abut_bench PRIVATE abut_support ${CMAKE_DL_LIBS})
set_target_properties(abut_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
