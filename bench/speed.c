/* CPU timings. The things compared are timed in turn, over and over, and each keeps its best. */
#include <time.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "bench.h"
#include "operations.h"

#define ROUNDS 15

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double nanoseconds_per_pair(const trial *t, int64_t repeats) {
    double start = nanoseconds();
    for (int64_t k = 0; k < repeats; k++) {
        solve_staged(&t->staged);
    }
    return (nanoseconds() - start) / (double)(t->count * repeats);
}

/* Each trial does at least `pairs` in a round. Returns false if any pair failed. */
static bool race(trial *trials, int count, int rounds, int64_t pairs, double *best) {
    bool right = true;
    for (int round = 0; round < rounds; round++) {
        for (int k = 0; k < count; k++) {
            double time =
                nanoseconds_per_pair(&trials[k], (pairs + trials[k].count - 1) / trials[k].count);
            best[k] = round == 0 ? time : fmin(best[k], time);
            right &= trials[k].failed == 0;
        }
    }
    return right;
}

static const workload workloads[] = {
    {"Cold, values", .outputs = VALUES},
    {"Cold, values, in rows", VALUES, .layout = ROWS},
    {"Cold, values, shapes shuffled", VALUES, .shuffled = true},
    {"Cold, values and `d_alpha`", .outputs = VALUES | BIT(D_ALPHA)},
    {"Cold, values and b's Jacobians", .outputs = VALUES | JACOBIANS},
    {"Cold, values and b's Jacobians, in rows", VALUES | JACOBIANS, .layout = ROWS},
    {"Warm, values", VALUES, .warm = true},
};

#ifdef __x86_64__
/* Billions of float32 multiply-adds a second, from twelve chains that never wait. */
__attribute__((target("avx2,fma"))) static double measure_peak(void) {
    enum { CHAINS = 12, TRIPS = 2000000 };
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        __m256 sums[CHAINS] = {0};
        __m256 half = _mm256_set1_ps(0.5F);
        double start = nanoseconds();
        for (int trip = 0; trip < TRIPS; trip++) {
            _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++) {
                sums[k] = _mm256_fmadd_ps(sums[k], half, half);
                __asm__ volatile("" : "+x"(sums[k]));
            }
        }
        best = fmax(best, 8.0 * CHAINS * TRIPS / (nanoseconds() - start));
    }
    return best;
}

/* The count is the CUDA kernel's, where an exponential or a logarithm is one operation. */
static void print_floor(const char *work, const trial *t, double per_pair, double time) {
    double peak = measure_peak();
    double operations = per_pair + OPERATIONS_PER_EVALUATION * t->evaluations;
    printf("\n%s, float32: %.0f operations and %.0f bytes a pair. At the measured peak of %.0f "
           "billion a "
           "second that is %.0f ns, so it runs at %.0f%% of peak.",
           work, operations, t->bytes, peak, operations / peak, 100 * operations / peak / time);
}
#endif

bool bench_speed(const bench_options *options) {
    abut_context *scalar = open_backend(ABUT_BACKEND_SCALAR, 1);
    abut_context *vector = open_backend(options->backend, 1);
    abut_context *threaded = open_backend(options->backend, 0);
    require(vector, "this machine lacks that back end");
    int64_t count = options->count ? options->count : 65536;
    const char *name = abut_backend_name(abut_context_backend(vector));
    printf("Nanoseconds per pair on `paper`, %lld pairs, one thread unless stated.\n\n| Work | "
           "scalar float64 | %s float64 "
           "| %s float32 | The same on %d threads | Evaluations |\n|---|---|---|---|---|---|\n",
           (long long)count, name, name, abut_context_threads(threaded));
    enum { COLUMNS = 4, TRIALS = COLUMNS * COUNT(workloads) };
    abut_context *contexts[COLUMNS] = {scalar, vector, vector, threaded};
    trial *trials = zeroed(TRIALS, sizeof *trials);
    double times[TRIALS];
    for (int k = 0; k < TRIALS; k++) {
        open_trial(&trials[k], &workloads[k / COLUMNS], contexts[k % COLUMNS],
                   k % COLUMNS < 2 ? ABUT_FLOAT64 : ABUT_FLOAT32, count);
    }
    bool right = race(trials, TRIALS, ROUNDS, 16384, times);
    for (int k = 0; k < TRIALS; k += COLUMNS) {
        const double *t = times + k;
        printf("| %s | %.0f | %.0f (%.1f×) | %.0f (%.1f×) | %.0f | %.1f, %.1f |\n",
               workloads[k / COLUMNS].name, t[0], t[1], t[0] / t[1], t[2], t[0] / t[2], t[3],
               trials[k + 1].evaluations, trials[k + 2].evaluations);
    }
#ifdef __x86_64__
    if (abut_context_backend(vector) == ABUT_BACKEND_AVX2) {
        print_floor("Cold", &trials[2], OPERATIONS_COLD_PAIR, times[2]);
        print_floor("Warm", &trials[TRIALS - 2], OPERATIONS_WARM_PAIR, times[TRIALS - 2]);
        printf("\n");
    }
#endif
    for (int k = 0; k < TRIALS; k++) {
        close_trial(&trials[k]);
    }
    free(trials);
    abut_context_destroy(scalar);
    abut_context_destroy(vector);
    abut_context_destroy(threaded);
    return right;
}

bool bench_scaling(const bench_options *options) {
    static const int64_t counts[] = {10000, 100000, 1000000, 10000000};
    abut_context *context = open_backend(options->backend, 0);
    require(context, "this machine lacks that back end");
    trial trials[COUNT(counts)];
    double alone[COUNT(counts)];
    double together[COUNT(counts)];
    for (int k = 0; k < COUNT(counts); k++) {
        open_trial(&trials[k], &workloads[0], context, ABUT_FLOAT32, counts[k]);
    }
    int64_t before = allocations();
    bool right = race(trials, COUNT(counts), 3, counts[COUNT(counts) - 1], together);
    for (int k = 0; k < COUNT(counts); k++) {
        trials[k].staged.how.options.threads = 1;
    }
    right &= race(trials, COUNT(counts), 3, counts[COUNT(counts) - 1], alone);
    int64_t made = allocations() - before;
    printf("Nanoseconds per pair on `paper`, cold, values, %s float32.\n\n| Pairs | 1 thread | "
           "Against the smallest | %d threads |\n"
           "|---|---|---|---|\n",
           abut_backend_name(abut_context_backend(context)), abut_context_threads(context));
    for (int k = 0; k < COUNT(counts); k++) {
        printf("| %.0e | %.0f | %.2f | %.0f |\n", (double)counts[k], alone[k], alone[k] / alone[0],
               together[k]);
        close_trial(&trials[k]);
    }
    if (before > 0) {
        printf("\nAllocations during all these solves: %lld\n", (long long)made);
    } else {
        printf("\nAllocations cannot be counted in this build.\n");
    }
    abut_context_destroy(context);
    return right && made == 0;
}
