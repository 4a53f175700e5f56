/* The C benchmark's modes, and what they all use. Each prints a Markdown table, and returns false
 * if it saw a wrong result. */
#ifndef BENCH_H
#define BENCH_H

#include <time.h>

#include "staging.h"

typedef struct {
    abut_backend backend;
    int64_t count; /* 0 is the mode's own */
    bool verbose;
    /* Only `replay` takes the rest, and `backward` and `budgets` the files. */
    int threads;
    bool check_only;
    char **files;
    int n_files;
} bench_options;

bool bench_convergence(const bench_options *options);
bool bench_speed(const bench_options *options);
bool bench_scaling(const bench_options *options);
bool bench_cuda(const bench_options *options);
bool bench_replay(const bench_options *options);
bool bench_backward(const bench_options *options);
bool bench_budgets(const bench_options *options);

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Ends the program, with the library's reason, if this machine lacks the back end. With 0 threads
 * it has one for each core. */
static inline abut_context *require_backend(abut_backend backend, int threads) {
    abut_context_options options = abut_default_context_options();
    options.backend = backend;
    options.threads = threads;
    abut_error error = {ABUT_OK, ""};
    abut_context *context = abut_context_create(&options, &error);
    require(context, error.message);
    return context;
}

static inline const char *precision_name(abut_precision precision) {
    return precision == ABUT_FLOAT32 ? "float32" : "float64";
}

#endif
