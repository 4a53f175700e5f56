# Compiles the CUDA sources to one fat binary for each kernel and precision, embedded in abut_cuda_kernels.
# Nothing links to the toolkit. abut_cuda_major is its major version, or 0 without it.

add_library(abut_cuda_images OBJECT src/backends/cuda_images.c)
target_include_directories(abut_cuda_images PRIVATE src)
target_compile_options(abut_cuda_images PRIVATE -fno-lto)
set(abut_cuda_kernels $<TARGET_OBJECTS:abut_cuda_images>)
set(abut_cuda_major 0)
if(NOT ABUT_CUDA)
  return()
endif()
find_program(ABUT_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(ABUT_NVCC)
  execute_process(COMMAND ${ABUT_NVCC} --version OUTPUT_VARIABLE nvcc_version)
  if(nvcc_version MATCHES "release (1[2-9]|[2-9][0-9])\\.")
    set(abut_cuda_major ${CMAKE_MATCH_1})
  endif()
endif()
if(abut_cuda_major EQUAL 0)
  if(NOT ABUT_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "ABUT_CUDA is on, but nvcc 12 or newer was not found")
  endif()
  message(STATUS "abut: building without CUDA, as nvcc 12 or newer was not found")
  return()
endif()

# The sanitizers' build takes the main one's images, which they would not change.
if(ABUT_IMAGE_FOLDER)
  file(GLOB images ${ABUT_IMAGE_FOLDER}/*.fatbin)
  set_source_files_properties(src/backends/cuda_images.c PROPERTIES OBJECT_DEPENDS "${images}")
  target_compile_definitions(abut_cuda_images PRIVATE ABUT_IMAGE_FOLDER="${ABUT_IMAGE_FOLDER}")
  return()
endif()

set(architectures ${ABUT_CUDA_ARCHITECTURES})
if(NOT architectures)
  execute_process(COMMAND ${ABUT_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  foreach(architecture 75 80 90 100 120)
    if(known MATCHES "sm_${architecture}\n")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
endif()
message(STATUS "abut: CUDA ${abut_cuda_major}, for ${architectures}")
list(TRANSFORM architectures PREPEND sm_)
list(JOIN architectures "," codes)

# Every chip's code comes from one PTX, which is embedded uncompressed so that tests can run it.
# The register level stops ptxas from trading registers for scheduling until it spills.
set(abut_nvcc_flags -I${abut_generated_folder} -ftz=true -arch=compute_75 -Xptxas=--register-usage-level=2)
if(ABUT_WERROR)
  list(APPEND abut_nvcc_flags -Werror=all-warnings)
endif()
set(images "")
foreach(name newton_32 newton_64 convex_32 convex_64 scene_32 scene_64 composite_32 composite_64
             motion_32 motion_64)
  string(REGEX MATCH "[0-9]+" bits ${name})
  string(REGEX MATCH "[a-z]+" kernel ${name})
  set(definitions -DABUT_BITS=${bits} -I${PROJECT_SOURCE_DIR}/kernels -I${abut_generated_folder})
  set(source ${PROJECT_SOURCE_DIR}/kernels/entry/cuda_${kernel}.cu)
  set(image ${PROJECT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(OUTPUT ${image}
    COMMAND ${ABUT_NVCC} ${abut_nvcc_flags} -code=compute_75,${codes} -fatbin -no-compress
            ${definitions} -MD -MF ${image}.d ${source} -o ${image}
    DEPENDS ${source} DEPFILE ${image}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMENT "Compiling the CUDA kernel ${name}")
  # The same source as one text, for NVRTC to compile with users' own shapes.
  set(text ${PROJECT_BINARY_DIR}/${name}.source)
  add_custom_command(OUTPUT ${text}
    COMMAND ${CMAKE_C_COMPILER} -E -P -x c -undef -D__CUDACC__ -DABUT_USER_SHAPES ${definitions}
            -MD -MF ${text}.d -MT ${text} ${source} -o ${text}
    DEPENDS ${source} DEPFILE ${text}.d COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND images ${image} ${text})
endforeach()
target_sources(abut_cuda_images PRIVATE ${images})
set_source_files_properties(src/backends/cuda_images.c PROPERTIES OBJECT_DEPENDS "${images}")
target_compile_definitions(abut_cuda_images PRIVATE ABUT_IMAGE_FOLDER="${PROJECT_BINARY_DIR}")
