# Tests of single algorithms, which include the kernels' headers and call them with assertions on.
# They run with one lane in float64, and with the lanes of a vector in float32.

include(CheckCSourceRuns)
check_c_source_runs([[int main(void) { return !__builtin_cpu_supports("avx2"); }]] ABUT_RUNS_AVX2)
set(options_64 "")
set(options_32 "")
if(ABUT_RUNS_AVX2)
  set(options_32 -DABUT_LANES_HEADER="simd/avx2.h" -mavx2 -mfma)
elseif(ABUT_AARCH64)
  set(options_32 -DABUT_LANES_HEADER="simd/neon.h")
endif()

foreach(name clipping epa gjk)
  foreach(bits 32 64)
    set(target test_${name}_${bits})
    add_executable(${target} test_${name}.c)
    target_include_directories(${target} PRIVATE ../kit ${PROJECT_SOURCE_DIR}/kernels ${abut_generated_folder})
    target_compile_definitions(${target} PRIVATE ABUT_BITS=${bits} ABUT_ASSERTIONS)
    target_compile_options(${target} PRIVATE -Og -fno-math-errno ${options_${bits}})
    target_link_libraries(${target} PRIVATE test_runner m)
    add_test(NAME ${name}_${bits} COMMAND ${target} --jobs 1)
  endforeach()
endforeach()
