# The same programs run on the emulator everywhere, and on the real one where there is a GPU.

get_filename_component(nvcc_folder ${ABUT_NVCC} REALPATH)
get_filename_component(nvcc_folder ${nvcc_folder} DIRECTORY)
find_path(ABUT_CUDA_HEADERS cuda.h HINTS ${nvcc_folder}/../include REQUIRED)

file(GLOB emulator_sources CONFIGURE_DEPENDS emulator/*.c)
add_library(emulator SHARED ${emulator_sources})
# Some instructions change the direction of rounding, and none may be fused by the host's compiler.
target_compile_options(emulator PRIVATE -frounding-math -ffp-contract=off -fno-math-errno)
target_include_directories(emulator SYSTEM PUBLIC ${ABUT_CUDA_HEADERS})
target_include_directories(emulator PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(emulator PRIVATE m Threads::Threads)
set_target_properties(emulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)

add_executable(test_driver test_driver.c)
target_link_libraries(test_driver PRIVATE abut_kit PkgConfig::CRITERION Threads::Threads ${CMAKE_DL_LIBS})
add_executable(test_strictness test_strictness.c)
target_link_libraries(test_strictness PRIVATE emulator PkgConfig::CRITERION m)

# This reaches the pool through the library's private calls, which only the static library has.
set(borrowers ${CMAKE_CURRENT_BINARY_DIR}/scratch_borrowers.ptx)
add_custom_command(OUTPUT ${borrowers} DEPENDS scratch_borrowers.cu DEPFILE ${borrowers}.d VERBATIM
  COMMAND ${ABUT_NVCC} -arch=compute_75 -I${PROJECT_SOURCE_DIR}/kernels -MD -MF ${borrowers}.d
          -ptx ${CMAKE_CURRENT_SOURCE_DIR}/scratch_borrowers.cu -o ${borrowers})
add_executable(test_scratch test_scratch.c ${borrowers})
target_compile_definitions(test_scratch PRIVATE BORROWERS_PTX="${borrowers}")
target_include_directories(test_scratch PRIVATE ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_scratch PRIVATE abut_kit abut_static PkgConfig::CRITERION ${CMAKE_DL_LIBS})

function(add_emulator_test name)
  add_test(NAME cuda_${name} COMMAND ${ARGN})
  set_tests_properties(cuda_${name} PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:emulator>)
endfunction()
function(add_gpu_test name)
  add_test(NAME cuda_gpu_${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh ${ARGN})
  set_tests_properties(cuda_gpu_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_emulator_test(compare abut_check_backend cuda)
add_emulator_test(driver test_driver --jobs 1)
add_emulator_test(scratch test_scratch --jobs 1)
add_gpu_test(scratch $<TARGET_FILE:test_scratch> --jobs 1)
add_gpu_test(compare $<TARGET_FILE:abut_check_backend> cuda 200)
add_gpu_test(driver $<TARGET_FILE:test_driver> --jobs 1 --filter driver/*)

if(NOT ABUT_SANITIZE)
  # These also take the blocks and warps in reverse, which then costs no run of its own.
  foreach(product first second)
    add_emulator_test(fused_${product} env EMULATOR_FUSE=${product} EMULATOR_ORDER=reversed
      $<TARGET_FILE:abut_check_backend> cuda)
  endforeach()
  set_tests_properties(cuda_fused_second PROPERTIES LABELS slow)
  add_emulator_test(strictness test_strictness --jobs 1)
  set(samples ${CMAKE_CURRENT_BINARY_DIR}/samples.ptx)
  add_custom_command(OUTPUT ${samples} DEPENDS samples.cu VERBATIM
    COMMAND ${ABUT_NVCC} -ftz=true -arch=compute_75 -ptx ${CMAKE_CURRENT_SOURCE_DIR}/samples.cu -o ${samples})
  add_executable(test_interpreter
    ptx_kit.c test_instructions.c test_races.c test_samples.c test_warps.c ${samples})
  target_compile_definitions(test_interpreter PRIVATE SAMPLES_PTX="${samples}")
  target_link_libraries(test_interpreter PRIVATE emulator PkgConfig::CRITERION m)
  add_emulator_test(interpreter test_interpreter --jobs 1)
  add_executable(read_image read_image.c)
  target_include_directories(read_image PRIVATE ../kit)
  target_link_libraries(read_image PRIVATE m)
  set(images $<TARGET_FILE:read_image> ${PROJECT_BINARY_DIR})
  add_test(NAME cuda_resources COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/resources.sh ${images})
  add_emulator_test(planted_errors sh ${CMAKE_CURRENT_SOURCE_DIR}/planted_errors.sh ${images}
    $<TARGET_FILE:abut_check_backend>)
  add_emulator_test(planted_source_errors sh ${CMAKE_CURRENT_SOURCE_DIR}/planted_source_errors.sh ${images}
    $<TARGET_FILE:abut_check_backend> ${PROJECT_SOURCE_DIR}/kernels ${ABUT_NVCC} ${abut_nvcc_flags})
  set_tests_properties(cuda_planted_errors cuda_planted_source_errors PROPERTIES LABELS slow)
endif()
