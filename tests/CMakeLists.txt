if(CMAKE_CROSSCOMPILING OR ABUT_SANITIZE STREQUAL thread)
  add_library(test_runner INTERFACE)
  target_include_directories(test_runner INTERFACE c/plain_runner)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
  if(NOT CRITERION_FOUND)
    message(FATAL_ERROR "The tests need Criterion (libcriterion-dev), which was not found")
  endif()
  add_library(test_runner ALIAS PkgConfig::CRITERION)
endif()

add_subdirectory(c)
add_subdirectory(released)

if(NOT ABUT_SANITIZE STREQUAL thread)
  add_test(NAME ten_bodies COMMAND abut_ten_bodies --small)
endif()

if(abut_cuda_major GREATER 0)
  add_subdirectory(cuda)
endif()

if(NOT ABUT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(kernels)

  function(add_rebuild_test name kind)
    add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/rebuild.sh
             ${kind} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/${name})
    set_tests_properties(${name} PROPERTIES COST 100)
  endfunction()
  add_rebuild_test(sanitize_address address)
  add_rebuild_test(sanitize_thread thread)
  if(ABUT_X86_64)
    add_rebuild_test(neon neon)
    set_tests_properties(neon PROPERTIES LABELS slow)
  endif()
  foreach(way installed fetched)
    add_test(NAME package_${way} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh
             ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  endforeach()
  # Each of these compiles the kernels once more.
  set_tests_properties(sanitize_thread package_fetched PROPERTIES LABELS slow)
endif()
