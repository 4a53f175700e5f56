# Defines abut::abut (shared) and abut::abut_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/abutTargets.cmake")
