/* Time per pair on the CPU, against the scalar back end and against the core's peak. */
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "operations.h"
#include "workloads.h"

enum { ROUNDS = 15, USUAL_PAIRS = 65536, LEAST_PAIRS_PER_ROUND = 16384 };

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
    enum { LANES = 8, CHAINS = 12, ITERATIONS_PER_ROUND = 2000000 };
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        __m256 sums[CHAINS] = {0};
        __m256 half = _mm256_set1_ps(0.5F);
        double start = seconds_now();
        for (int iteration = 0; iteration < ITERATIONS_PER_ROUND; iteration++) {
            _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++) {
                sums[k] = _mm256_fmadd_ps(sums[k], half, half);
                __asm__ volatile("" : "+x"(sums[k]));
            }
        }
        best = fmax(best, 1e-9 * LANES * CHAINS * ITERATIONS_PER_ROUND / (seconds_now() - start));
    }
    return best;
}

/* The count is the CUDA kernel's, where an exponential or a logarithm is one operation. */
static void print_floor(const char *work, const trial *t, double per_pair, double time) {
    double peak = measure_peak();
    double operations = per_pair + OPERATIONS_PER_EVALUATION * t->evaluations;
    printf("\n%s, float32: %.0f operations and %.0f bytes a pair. At the measured peak of %.0f "
           "billion a second that is %.0f ns, so it runs at %.0f%% of peak.",
           work, operations, t->bytes, peak, operations / peak, 100 * operations / peak / time);
}
#endif

/* Each workload is timed in each of these ways. */
enum { SCALAR_64, VECTOR_64, VECTOR_32, THREADED_32, COLUMNS };

static void print_row(const char *work, const trial *trials, const double *times) {
    printf("| %s | %.0f ", work, times[SCALAR_64]);
    printf("| %.0f (%.1f×) ", times[VECTOR_64], times[SCALAR_64] / times[VECTOR_64]);
    printf("| %.0f (%.1f×) ", times[VECTOR_32], times[SCALAR_64] / times[VECTOR_32]);
    printf("| %.0f | %.1f, %.1f |\n", times[THREADED_32], trials[VECTOR_64].evaluations,
           trials[VECTOR_32].evaluations);
}

bool bench_speed(const bench_options *options) {
    abut_context *scalar = require_backend(ABUT_BACKEND_SCALAR, 1);
    abut_context *vector = require_backend(options->backend, 1);
    abut_context *threaded = require_backend(options->backend, 0);
    int64_t count = options->count ? options->count : USUAL_PAIRS;
    const char *name = abut_backend_name(abut_context_backend(vector));
    printf("Nanoseconds per pair on `paper`, %lld pairs, one thread unless stated.\n\n",
           (long long)count);
    printf("| Work | scalar float64 | %s float64 | %s float32 | The same on %d threads "
           "| Evaluations |\n|---|---|---|---|---|---|\n",
           name, name, abut_context_threads(threaded));

    enum { TRIALS = COLUMNS * COUNT(workloads) };
    abut_context *contexts[COLUMNS] = {scalar, vector, vector, threaded};
    trial *trials = zeroed(TRIALS, sizeof *trials);
    double times[TRIALS];
    for (int k = 0; k < TRIALS; k++) {
        int column = k % COLUMNS;
        abut_precision precision = column < VECTOR_32 ? ABUT_FLOAT64 : ABUT_FLOAT32;
        open_trial(&trials[k], &workloads[k / COLUMNS], contexts[column], precision, count);
    }
    bool right = time_trials(trials, TRIALS, ROUNDS, LEAST_PAIRS_PER_ROUND, times);
    for (int k = 0; k < TRIALS; k += COLUMNS) {
        print_row(workloads[k / COLUMNS].name, trials + k, times + k);
    }
#ifdef __x86_64__
    if (abut_context_backend(vector) == ABUT_BACKEND_AVX2) {
        enum { COLD = VECTOR_32, WARM = TRIALS - COLUMNS + VECTOR_32 }; /* first and last rows */
        print_floor("Cold", &trials[COLD], OPERATIONS_COLD_PAIR, times[COLD]);
        print_floor("Warm", &trials[WARM], OPERATIONS_WARM_PAIR, times[WARM]);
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
