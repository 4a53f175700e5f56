#include "workloads.h"

#define SWEEP_STEP 1e-4 /* how far along the sweep a warm pose is from the one before */

void open_trial(trial *t, const workload *work, abut_context *context, abut_precision precision,
                int64_t count) {
    *t = (trial){.set = named_set(work->set ? work->set : "paper"), .count = count};
    run how = {.context = context,
               .precision = precision,
               .outputs = BIT(WARM_OUT),
               .layout = work->layout};
    batch b = work->warm ? sweep_batch(&t->set, count, SWEEP_STEP)
                         : random_batch(&t->set, RANDOM_POSES, count, 1);
    if (work->warm) {
        batch first = sweep_batch(&t->set, count, -SWEEP_STEP);
        batch before = sweep_batch(&t->set, count, 0);
        solve(&first, how);
        carry_warm_state(&first, &before);
        solve(&before, how);
        carry_warm_state(&before, &b);
        free_batch(&first);
        free_batch(&before);
    }
    if (work->shuffled) {
        batch sorted = b;
        b = shuffled(&sorted, 1, NULL);
        free_batch(&sorted);
    }
    how.outputs = BIT(ITERATIONS) | BIT(OK);
    solve(&b, how);
    for (int64_t pair = 0; pair < count; pair++) {
        t->evaluations += *row(&b, ITERATIONS, pair) / (double)count;
        t->failed += *row(&b, OK, pair) == 0;
    }
    how.outputs = work->outputs | (work->warm ? BIT(WARM_OUT) : 0);
    stage(&t->staged, &b, how);
    for (int field = 0; field < FIELD_COUNT; field++) {
        t->bytes += t->staged.memory[field]
                        ? (double)(field_width(&b, field) * item_bytes(&t->staged, field))
                        : 0;
    }
    solve_staged(&t->staged);
    free_batch(&b);
}

void close_trial(trial *t) {
    free_staged(&t->staged);
    free_set(&t->set);
}

static double nanoseconds_per_pair(const trial *t, int64_t least_pairs) {
    int64_t repeats = (least_pairs + t->count - 1) / t->count;
    double start = seconds_now();
    for (int64_t k = 0; k < repeats; k++) {
        solve_staged(&t->staged);
    }
    return 1e9 * (seconds_now() - start) / (double)(t->count * repeats);
}

bool time_trials(const trial *trials, int count, int rounds, int64_t least_pairs,
                 double *nanoseconds) {
    bool right = true;
    for (int round = 0; round < rounds; round++) {
        for (int k = 0; k < count; k++) {
            double time = nanoseconds_per_pair(&trials[k], least_pairs);
            nanoseconds[k] = round == 0 ? time : fmin(nanoseconds[k], time);
            right &= trials[k].failed == 0;
        }
    }
    return right;
}
