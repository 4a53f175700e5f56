# Writes a header that includes every shape family's, so that adding a family needs no second list.
# Include it from a project, or run it alone: cmake -DOUTPUT=family_headers.h -P FamilyHeaders.cmake

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(abut_generated_folder ${PROJECT_BINARY_DIR}/generated)
  set(OUTPUT ${abut_generated_folder}/family_headers.h)
  set(watch CONFIGURE_DEPENDS)
endif()
get_filename_component(kernels ${CMAKE_CURRENT_LIST_DIR}/../kernels ABSOLUTE)
file(GLOB headers ${watch} RELATIVE ${kernels} ${kernels}/shapes/smooth/*.h ${kernels}/shapes/convex/*.h)
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "/* Written by cmake/FamilyHeaders.cmake. */\n${includes}")
