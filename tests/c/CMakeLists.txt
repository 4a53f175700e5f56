# The tests of the public C interface, on every CPU back end.
foreach(name answers batches broad_phase derivatives equations errors exact planted_errors properties
             scenes user_shapes)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE abut_kit test_runner Threads::Threads)
  add_test(NAME ${name} COMMAND test_${name} --jobs 1)
endforeach()
