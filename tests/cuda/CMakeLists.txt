# The same programs run on the stand-in driver everywhere, and on the real one where there is a GPU.

get_filename_component(nvcc_folder ${ABUT_NVCC} REALPATH)
get_filename_component(nvcc_folder ${nvcc_folder} DIRECTORY)
find_path(ABUT_CUDA_HEADERS cuda.h HINTS ${nvcc_folder}/../include REQUIRED)

add_library(stand_in SHARED stand_in/decode.c stand_in/driver.c stand_in/execute.c)
target_include_directories(stand_in SYSTEM PUBLIC ${ABUT_CUDA_HEADERS})
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(stand_in PRIVATE m Threads::Threads)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)

add_executable(test_driver test_driver.c)
target_link_libraries(test_driver PRIVATE abut_kit PkgConfig::CRITERION Threads::Threads ${CMAKE_DL_LIBS})
add_executable(test_strictness test_strictness.c)
target_link_libraries(test_strictness PRIVATE stand_in PkgConfig::CRITERION m)

function(add_stand_in_test name)
  add_test(NAME cuda_${name} COMMAND ${ARGN})
  set_tests_properties(cuda_${name} PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in>)
endfunction()
function(add_gpu_test name)
  add_test(NAME cuda_gpu_${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh ${ARGN})
  set_tests_properties(cuda_gpu_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_stand_in_test(compare abut_check_backend cuda)
add_stand_in_test(driver test_driver --jobs 1)
add_gpu_test(compare $<TARGET_FILE:abut_check_backend> cuda 200)
add_gpu_test(driver $<TARGET_FILE:test_driver> --jobs 1 --filter driver/*)

if(NOT ABUT_SANITIZE)
  add_stand_in_test(strictness test_strictness --jobs 1)
  add_stand_in_test(planted_errors sh ${CMAKE_CURRENT_SOURCE_DIR}/planted_errors.sh
    ${PROJECT_SOURCE_DIR}/kernels $<TARGET_FILE:abut_check_backend> ${ABUT_NVCC} ${abut_nvcc_flags})
  add_test(NAME cuda_resources COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/resources.sh
    ${PROJECT_SOURCE_DIR}/kernels/cuda.cu ${ABUT_NVCC} ${abut_nvcc_flags})
endif()
