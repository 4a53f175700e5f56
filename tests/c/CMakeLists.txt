# The tests of the public C interface, on every CPU back end.
set(names batches broad_phase composites derivatives equations errors exact hard_poses hull_pairs hulls
  motions properties scenes user_shapes values)
if(NOT CMAKE_CROSSCOMPILING AND NOT ABUT_SANITIZE)
  list(APPEND names planted_errors) # it tests the proofs, which are the same in every build
endif()
foreach(name ${names})
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE abut_kit test_runner Threads::Threads)
  if(CMAKE_CROSSCOMPILING)
    target_compile_definitions(test_${name} PRIVATE SAMPLE_DIVISOR=5)
  endif()
  add_test(NAME ${name} COMMAND test_${name} --jobs 1)
endforeach()
target_compile_definitions(test_hulls PRIVATE HAS_QHULL=${abut_has_qhull})
