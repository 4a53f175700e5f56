/* The benchmark's modes. Each prints a Markdown table, and returns false if it saw a wrong result. */
#ifndef BENCH_H
#define BENCH_H

#include "audit.h"

typedef struct {
    abut_backend backend;
    int64_t count; /* 0 is the mode's own */
    bool verbose;
} bench_options;

bool bench_convergence(const bench_options *options);
bool bench_speed(const bench_options *options);
bool bench_scaling(const bench_options *options);
bool bench_cuda(const bench_options *options);

static inline const char *precision_name(abut_precision precision) {
    return precision == ABUT_FLOAT32 ? "float32" : "float64";
}

#endif
