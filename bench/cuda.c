/* GPU timings, by events, beside the floors that bytes and operations set. */
#include "driver_calls.h"
#include "operations.h"
#include "workloads.h"

#define ROUNDS 9
#define COPY_BYTES ((size_t)1 << 30)
#define FEWEST_PAIRS 1000
#define USUAL_PAIRS 1000000
#define MOST_PAIRS 10000000

enum { MULTIPROCESSORS = 16, KILOHERTZ = 13, MAJOR = 75, MINOR = 76 }; /* CUdevice_attribute */

typedef struct {
    void *start, *end; /* events */
    double bytes_per_second, operations_per_second;
} gpu;

static int attribute(int which) {
    int value = 0;
    DRIVER(cuDeviceGetAttribute, (int *, int, int), &value, which, 0);
    return value;
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The median seconds for one call, after a round of warming up. */
static double time_calls(const gpu *g, void (*call)(const void *), const void *argument,
                         int repeats) {
    float milliseconds[ROUNDS + 1];
    for (int round = 0; round <= ROUNDS; round++) {
        DRIVER(cuEventRecord, (void *, void *), g->start, NULL);
        for (int k = 0; k < repeats; k++) {
            call(argument);
        }
        DRIVER(cuEventRecord, (void *, void *), g->end, NULL);
        DRIVER(cuEventSynchronize, (void *), g->end);
        DRIVER(cuEventElapsedTime, (float *, void *, void *), &milliseconds[round], g->start,
               g->end);
    }
    qsort(milliseconds + 1, ROUNDS, sizeof *milliseconds, by_value);
    return 1e-3 * milliseconds[1 + ROUNDS / 2] / repeats;
}

static void copy_half(const void *memory) {
    DRIVER(cuMemcpyAsync, (const void *, const void *, size_t, void *),
           (const char *)memory + COPY_BYTES / 2, memory, COPY_BYTES / 2, NULL);
}

static void solve_trial(const void *t) { solve_staged(&((const trial *)t)->staged); }

static gpu open_gpu(abut_context *context) {
    gpu g = {0};
    void *primary = NULL;
    char name[128] = "";
    DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &primary, 0);
    DRIVER(cuCtxPushCurrent_v2, (void *), primary);
    DRIVER(cuEventCreate, (void **, unsigned), &g.start, 0);
    DRIVER(cuEventCreate, (void **, unsigned), &g.end, 0);
    DRIVER(cuDeviceGetName, (char *, int, int), name, sizeof name, 0);
    void *memory = abut_allocate(context, COPY_BYTES, NULL);
    require(memory, "the GPU is out of memory");
    g.bytes_per_second = COPY_BYTES / time_calls(&g, copy_half, memory, 4);
    abut_free(context, memory);
    /* A multiprocessor has 64 float32 lanes up to sm_80, and 128 since. */
    int lanes = 10 * attribute(MAJOR) + attribute(MINOR) <= 80 ? 64 : 128;
    g.operations_per_second = 1e3 * attribute(KILOHERTZ) * attribute(MULTIPROCESSORS) * lanes;
    printf("%s: %.2f TB/s in a copy; %.1f trillion float32 instructions a second by its clock.\n\n",
           name, g.bytes_per_second * 1e-12, g.operations_per_second * 1e-12);
    return g;
}

static const struct {
    workload work;
    abut_precision precision;
    bool every_size;
} cases[] = {
    {{"Cold, values", .outputs = VALUES}, ABUT_FLOAT32, true},
    {{"Warm, values and `d_alpha`", VALUES | BIT(D_ALPHA), .warm = true}, ABUT_FLOAT32, true},
    {{"Cold, values, in rows", VALUES, .layout = ROWS}, ABUT_FLOAT32, false},
    {{"Cold, values, shapes shuffled", VALUES, .shuffled = true}, ABUT_FLOAT32, false},
    {{"Cold, values and b's Jacobians", .outputs = VALUES | JACOBIANS}, ABUT_FLOAT32, false},
    {{"Cold, values and b's Jacobians, in rows", VALUES | JACOBIANS, .layout = ROWS},
     ABUT_FLOAT32,
     false},
    {{"Cold, values, on `sharp`", VALUES, .set = "sharp"}, ABUT_FLOAT32, false},
    {{"Cold, values, float64", .outputs = VALUES}, ABUT_FLOAT64, false},
};

/* Returns false if any pair failed. */
static bool print_row(const gpu *g, abut_context *context, const workload *work,
                      abut_precision precision, int64_t count) {
    trial t;
    open_trial(&t, work, context, precision, count);
    double seconds = time_calls(g, solve_trial, &t, count < USUAL_PAIRS ? 50 : 5);
    printf("| %s | %.0e | %.1f | %.2f | %.1f | ", work->name, (double)count, 1e6 * seconds,
           1e-9 * (double)count / seconds, 1e-9 * g->bytes_per_second / t.bytes);
    /* Operations have been counted only for values in float32, on `paper`. */
    if (precision == ABUT_FLOAT32 && !work->set && !(work->outputs & BIT(D_POINT))) {
        double operations = (work->warm ? OPERATIONS_WARM_PAIR : OPERATIONS_COLD_PAIR) +
                            OPERATIONS_PER_EVALUATION * t.evaluations;
        printf("%.1f ", 1e-9 * g->operations_per_second / operations);
    }
    printf("|\n");
    bool right = t.failed == 0;
    close_trial(&t);
    return right;
}

bool bench_cuda(const bench_options *options) {
    abut_context *context = require_backend(ABUT_BACKEND_CUDA, 0);
    require(!driver_function("emulator_state"), "the emulator cannot be timed");
    gpu g = open_gpu(context);
    printf("| Work | Pairs | µs a call | Billion pairs/s | Limit by bytes | Limit by operations "
           "|\n|---|---|---|---|---|---|\n");
    int64_t most = options->count ? options->count : MOST_PAIRS;
    int64_t usual = most < USUAL_PAIRS ? most : USUAL_PAIRS;
    bool right = true;
    for (int k = 0; k < COUNT(cases); k++) {
        int64_t first = cases[k].every_size ? FEWEST_PAIRS : usual;
        int64_t last = cases[k].every_size ? most : usual;
        for (int64_t count = first; count <= last; count *= 10) {
            right &= print_row(&g, context, &cases[k].work, cases[k].precision, count);
        }
    }
    abut_context_destroy(context);
    return right;
}
