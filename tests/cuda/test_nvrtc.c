/* The kernels stay within what NVRTC accepts, which has no system headers. */
#include <criterion/criterion.h>
#include <nvrtc.h>

Test(nvrtc, compiles_both_precisions) {
    for (int wide = 0; wide < 2; wide++) {
        const char *options[] = {"-I" KERNELS_FOLDER, "-arch=compute_75",
                                 wide ? "-DABUT_BITS=64" : "-DABUT_BITS=32"};
        static char log[1 << 20];
        nvrtcProgram program = NULL;
        size_t log_bytes = 0, ptx_bytes = 0;
        cr_assert(
            !nvrtcCreateProgram(&program, "#include \"cuda.cu\"\n", "abut.cu", 0, NULL, NULL));
        nvrtcResult result = nvrtcCompileProgram(program, 3, options);
        cr_assert(!nvrtcGetProgramLogSize(program, &log_bytes) && log_bytes < sizeof log &&
                  !nvrtcGetProgramLog(program, log));
        cr_assert(result == NVRTC_SUCCESS && !nvrtcGetPTXSize(program, &ptx_bytes) &&
                      ptx_bytes > 100000,
                  "%s", log);
        nvrtcDestroyProgram(&program);
    }
}
