enable_language(CXX)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy
             OPTIONAL_COMPONENTS Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE
                    native/batch.cpp native/module.cpp native/scene.cpp native/scene_module.cpp native/xla.cpp)
target_compile_definitions(_native PRIVATE ABUT_CUDA_MAJOR=${abut_cuda_major})
target_include_directories(_native SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(_native PRIVATE abut_static)
# Another copy of abut in the process must not stand in for this one's functions.
target_link_options(_native PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
install(TARGETS _native LIBRARY DESTINATION abut COMPONENT python EXCLUDE_FROM_ALL)
