/* The benchmark's modes. Each prints a Markdown table, and returns false if it saw a wrong result.
 */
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

/* Calls of malloc and its kin so far, in any thread, or -1 if they cannot be counted. */
int64_t allocations(void);

typedef struct {
    const char *name;
    uint64_t outputs;
    bool warm, shuffled;
    layout layout;
    const char *set; /* NULL is "paper" */
} workload;

/* A workload, staged and solved once. Cold poses are random; warm ones are a step along the sweep.
 */
typedef struct {
    shape_set set;
    staged staged;
    int64_t count, failed;
    double evaluations; /* per pair */
    double bytes;       /* read and written, per pair */
} trial;

void open_trial(trial *t, const workload *work, abut_context *context, abut_precision precision,
                int64_t count);
void close_trial(trial *t);

static inline const char *precision_name(abut_precision precision) {
    return precision == ABUT_FLOAT32 ? "float32" : "float64";
}

#endif
