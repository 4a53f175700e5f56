#include "bench.h"

#define SWEEP_STEP 1e-4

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
        batch before = sweep_batch(&t->set, count, 0);
        solve(&before, how);
        carry_warm_state(&before, &b);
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
