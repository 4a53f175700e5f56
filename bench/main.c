#include <string.h>

#include "bench.h"

static const struct {
    const char *name, *summary;
    bool (*run)(const bench_options *);
} modes[] = {
    {"convergence", "failures, wrong answers and evaluations on every set", bench_convergence},
    {"speed", "time per pair on the CPU, against the scalar reference", bench_speed},
    {"scaling", "time per pair and allocations, from 1e4 to 1e7 pairs", bench_scaling},
    {"cuda", "pairs per second on the GPU, beside their floor", bench_cuda},
};

static int usage(void) {
    (void)fprintf(stderr, "usage: abut_bench MODE [--backend NAME] [--count PAIRS] [--verbose]\n");
    for (int k = 0; k < COUNT(modes); k++) {
        (void)fprintf(stderr, "  %-12s %s\n", modes[k].name, modes[k].summary);
    }
    return 2;
}

int main(int argc, char **argv) {
    bench_options options = {ABUT_BACKEND_CPU, 0, false};
    for (int k = 2; k < argc; k++) {
        if (strcmp(argv[k], "--verbose") == 0) {
            options.verbose = true;
        } else if (strcmp(argv[k], "--backend") == 0 && k + 1 < argc) {
            options.backend = backend_named(argv[++k]);
        } else if (strcmp(argv[k], "--count") == 0 && k + 1 < argc) {
            options.count = (int64_t)fmin(strtod(argv[++k], NULL), 2e9);
            require(options.count > 0, "--count needs a positive number");
        } else {
            return usage();
        }
    }
    for (int k = 0; k < COUNT(modes) && argc > 1; k++) {
        if (strcmp(argv[1], modes[k].name) == 0) {
            return modes[k].run(&options) ? 0 : 1;
        }
    }
    return usage();
}
