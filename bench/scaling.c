/* Shows that time per pair does not depend on the batch's size, and that solves allocate nothing.
 */
#include "allocations.h"
#include "workloads.h"

enum { ROUNDS = 3 };

bool bench_scaling(const bench_options *options) {
    static const int64_t counts[] = {10000, 100000, 1000000, 10000000};
    enum { SIZES = COUNT(counts) };
    const workload work = {"Cold, values", .outputs = VALUES};
    abut_context *context = require_backend(options->backend, 0);
    trial trials[SIZES];
    for (int k = 0; k < SIZES; k++) {
        open_trial(&trials[k], &work, context, ABUT_FLOAT32, counts[k]);
    }

    double all_threads[SIZES];
    double one_thread[SIZES];
    int64_t allocations_before = count_allocations();
    bool right = time_trials(trials, SIZES, ROUNDS, counts[SIZES - 1], all_threads);
    for (int k = 0; k < SIZES; k++) {
        trials[k].staged.how.options.threads = 1;
    }
    right &= time_trials(trials, SIZES, ROUNDS, counts[SIZES - 1], one_thread);
    int64_t allocations = count_allocations() - allocations_before;

    printf("Nanoseconds per pair on `paper`, cold, values, %s float32.\n\n",
           abut_backend_name(abut_context_backend(context)));
    printf("| Pairs | 1 thread | Against the smallest | %d threads |\n|---|---|---|---|\n",
           abut_context_threads(context));
    for (int k = 0; k < SIZES; k++) {
        printf("| %.0e | %.0f | %.2f | %.0f |\n", (double)counts[k], one_thread[k],
               one_thread[k] / one_thread[0], all_threads[k]);
        close_trial(&trials[k]);
    }
    if (allocations_before > 0) {
        printf("\nAllocations during all these solves: %lld\n", (long long)allocations);
    } else {
        printf("\nAllocations cannot be counted in this build.\n");
    }
    abut_context_destroy(context);
    return right && allocations == 0;
}
