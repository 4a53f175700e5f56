# Each release's programs, built against that release's own headers and run on the present shared
# library. pytest runs the other checks of this folder.
if(ABUT_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */programs/*.c)
foreach(program IN LISTS programs)
  string(REGEX MATCH "^[^/]+" release ${program})
  get_filename_component(topic ${program} NAME_WE)
  set(name released_${release}_${topic})
  add_executable(${name} ${program})
  target_include_directories(${name} PRIVATE .)
  target_include_directories(${name} SYSTEM PRIVATE ${release}/include)
  # Linking the target, rather than its file, would bring the present headers with it.
  target_link_libraries(${name} PRIVATE $<TARGET_FILE:abut> m ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:abut>)
  add_dependencies(${name} abut)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
