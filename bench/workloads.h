/* Batches of smooth pairs, made ready for timing. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#include "bench.h"

typedef struct {
    const char *name;
    uint64_t outputs;
    bool warm, shuffled;
    layout layout;
    const char *set; /* NULL is "paper" */
} workload;

/* A workload that is staged and has been solved once. Cold poses are random, and warm ones are the
 * third step along the sweep. */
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

/* Writes each trial's least time per pair on the CPU. They are timed in turn, round after round, so
 * that a busy spell of the machine's favours none. A trial is repeated in each round until it has
 * solved `least_pairs`. Returns false if any pair failed. */
bool time_trials(const trial *trials, int count, int rounds, int64_t least_pairs,
                 double *nanoseconds);

#endif
