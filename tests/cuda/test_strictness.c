/* The emulator refuses what it should, and errs as it should. */
#include <criterion/criterion.h>
#include <cuda.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>

static CUdeviceptr memory;

static void set_up(void) {
    CUcontext context = NULL;
    cr_assert(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxPushCurrent(context) &&
              !cuMemAlloc(&memory, 256));
}

TestSuite(strict, .init = set_up);

/* In `body`, %rd1 is the address given plus four bytes for each thread, and %f1 is the thread + 1.
 */
static void launch(const char *body, CUdeviceptr address, unsigned blocks, unsigned threads) {
    char text[1024];
    CUmodule module = NULL;
    CUfunction function = NULL;
    (void)snprintf(
        text, sizeof text,
        ".visible .entry k(\n.param .align 8 .b8 p[8]\n)\n.maxntid 128, 1, 1\n{\n.shared .align 4 "
        ".b8 s[4];"
        "ld.param.u64 %%rd1, [p]; mov.u32 %%r1, %%tid.x; mad.wide.u32 %%rd1, %%r1, 4, %%rd1;"
        "add.s32 %%r1, %%r1, 1; cvt.rn.f32.s32 %%f1, %%r1; %s; ret;\n}",
        body);
    cr_assert(!cuModuleLoadData(&module, text) && !cuModuleGetFunction(&function, module, "k"));
    cr_assert(!cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, NULL, (void *[]){&address},
                              NULL));
    cuModuleUnload(module);
}

#define STORE "st.global.f32 [%rd1], %f1"

Test(strict, approximations_reach_their_bounds_on_both_sides) {
    float results[64];
    double low = 0;
    double high = 0;
    launch("rcp.approx.ftz.f32 %f1, %f1;" STORE, memory, 1, 64);
    cr_assert(!cuMemcpyAsync((uintptr_t)results, memory, sizeof results, NULL));
    for (int k = 0; k < 64; k++) {
        double units = ldexp(results[k] - 1.0 / (k + 1), 23 - ilogb(1.0 / (k + 1)));
        cr_assert(fabs(units) <= 1);
        low = fmin(low, units);
        high = fmax(high, units);
    }
    cr_assert(low < -0.9 && high > 0.9);
}

Test(strict, unknown_instruction, .signal = SIGABRT) {
    launch("tanh.approx.f32 %f1, %f1", memory, 1, 1);
}
Test(strict, unknown_modifier, .signal = SIGABRT) {
    launch("add.rna.f32 %f1, %f1, %f1", memory, 1, 1);
}
Test(strict, unknown_register, .signal = SIGABRT) { launch("mov.u32 %r1, %smid", memory, 1, 1); }
Test(strict, past_the_allocation, .signal = SIGABRT) { launch(STORE, memory, 1, 65); }
Test(strict, before_the_allocation, .signal = SIGABRT) { launch(STORE, memory - 4, 1, 1); }
Test(strict, misaligned, .signal = SIGABRT) { launch(STORE, memory + 2, 1, 1); }
Test(strict, host_pointer, .signal = SIGABRT) { launch(STORE, (uintptr_t)&memory, 1, 1); }
Test(strict, shared_memory_race, .signal = SIGABRT) {
    launch("st.shared.f32 [s], %f1", memory, 1, 2);
}
Test(strict, empty_grid, .signal = SIGABRT) { launch(STORE, memory, 0, 1); }
Test(strict, block_too_large, .signal = SIGABRT) { launch("ret", memory, 1, 129); }

Test(strict, missing_context, .signal = SIGABRT) {
    CUcontext context = NULL;
    cuCtxPopCurrent(&context);
    launch(STORE, memory, 1, 1);
}

Test(strict, memory_that_another_stream_is_writing, .signal = SIGABRT) {
    CUstream other = NULL;
    cr_assert(!cuStreamCreate(&other, CU_STREAM_NON_BLOCKING) &&
              !cuMemsetD8Async(memory, 0, 4, other));
    launch(STORE, memory, 1, 1);
}
