# The libraries, headers, CMake package and pkg-config file. All keep working if the tree is moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/abut)
install(TARGETS abut abut_static EXPORT abutTargets)
install(DIRECTORY include/abut TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT abutTargets NAMESPACE abut:: DESTINATION ${package_folder})
write_basic_package_version_file(abutConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/abutConfig.cmake ${PROJECT_BINARY_DIR}/abutConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/abut.pc.in abut.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/abut.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
