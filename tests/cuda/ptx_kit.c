#include "ptx_kit.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TEXT_BYTES = 4096 };

CUdeviceptr memory;
uint32_t words[MEMORY_WORDS];

void set_up(void) {
    CUcontext context = NULL;
    cr_assert(!cuInit(0));
    cr_assert(!cuDevicePrimaryCtxRetain(&context, 0));
    cr_assert(!cuCtxPushCurrent(context));
    cr_assert(!cuMemAlloc(&memory, sizeof words));
}

/* It asserts nothing, since a child process must not talk to the test runner. */
emulator_launch run_module(const char *text, const char *kernel, unsigned blocks, unsigned threads,
                           unsigned shared_bytes) {
    CUmodule module = NULL;
    CUfunction function = NULL;
    void *parameters[] = {&memory};
    if (cuMemsetD8Async(memory, 0, sizeof words, NULL) || cuModuleLoadData(&module, text) ||
        cuModuleGetFunction(&function, module, kernel) ||
        cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared_bytes, NULL, parameters,
                       NULL) ||
        cuMemcpyAsync((uintptr_t)words, memory, sizeof words, NULL) || cuModuleUnload(module)) {
        abort();
    }
    return emulator_state.recent[(emulator_state.launches - 1) % EMULATOR_KEPT_LAUNCHES];
}

emulator_launch run_body(const char *body, unsigned blocks, unsigned threads) {
    char text[MOST_TEXT_BYTES];
    (void)snprintf(text, sizeof text,
                   ".visible .entry sample(.param .u64 p) {\n"
                   ".shared .align 16 .b8 s[256];\n"
                   "ld.param.u64 %%rd0, [p];\n"
                   "mad.lo.u32 %%r0, %%ctaid.x, %%ntid.x, %%tid.x;\n"
                   "mad.wide.u32 %%rd1, %%r0, 4, %%rd0;\n"
                   "%s\n"
                   "ret;\n"
                   "}\n",
                   body);
    return run_module(text, "sample", blocks, threads, 0);
}

void expect_abort(const char *body, unsigned blocks, unsigned threads, const char *complaint) {
    int ends[2];
    cr_assert(pipe(ends) == 0);
    pid_t child = fork();
    cr_assert(child >= 0);
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        run_body(body, blocks, threads);
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    cr_assert(waitpid(child, &status, 0) == child);
    char message[MOST_TEXT_BYTES] = "";
    cr_assert(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "no abort from: %s", body);
    cr_expect(strstr(message, complaint), "\"%s\" is not in: %s", complaint, message);
}
