/* The C benchmark's command line. */
#include <string.h>

#include "bench.h"

#define MOST_COUNT 2e9
#define MOST_THREADS 4096

static const struct {
    const char *name, *summary;
    bool (*run)(const bench_options *);
} modes[] = {
    {"convergence", "failures, wrong results and evaluations on every set", bench_convergence},
    {"speed", "time per pair on the CPU, against the scalar reference", bench_speed},
    {"scaling", "time per pair and allocations, from 1e4 to 1e7 pairs", bench_scaling},
    {"cuda", "pairs per second on the GPU, beside their floor", bench_cuda},
    {"replay", "time per world on the scenes that `./run bench robots --save` wrote", bench_replay},
    {"backward", "the time of their gradients, over that of their steps", bench_backward},
    {"budgets", "instructions, lanes and sectors of those scenes, interpreted", bench_budgets},
};

static int usage(void) {
    (void)fputs("usage: abut_bench MODE [--backend NAME] [--count PAIRS] [--verbose]\n"
                "       abut_bench replay [--backend NAME] [--count ENVIRONMENTS] [--threads N]\n"
                "                         [--check-only] [FILE...]\n"
                "       abut_bench backward [--backend NAME] [--count ENVIRONMENTS] [FILE...]\n"
                "       abut_bench budgets [--count ENVIRONMENTS] [FILE...]\n",
                stderr);
    for (int k = 0; k < COUNT(modes); k++) {
        (void)fprintf(stderr, "  %-12s %s\n", modes[k].name, modes[k].summary);
    }
    return 2;
}

/* It may be written as 1e6. */
static int64_t read_positive(const char *text, double most, const char *complaint) {
    char *end = NULL;
    double number = strtod(text, &end);
    require(*end == '\0' && number >= 1, complaint);
    return (int64_t)fmin(number, most);
}

/* Returns false at an argument that the mode does not take. */
static bool read_options(char **argument, bool is_replay, bool takes_files,
                         bench_options *options) {
    for (; *argument; argument++) {
        const char *value = argument[1];
        if (strcmp(*argument, "--verbose") == 0) {
            options->verbose = true;
        } else if (strcmp(*argument, "--backend") == 0 && value) {
            options->backend = backend_named(value);
            argument++;
        } else if (strcmp(*argument, "--count") == 0 && value) {
            options->count = read_positive(value, MOST_COUNT, "--count needs a positive number");
            argument++;
        } else if (is_replay && strcmp(*argument, "--threads") == 0 && value) {
            options->threads =
                (int)read_positive(value, MOST_THREADS, "--threads needs a positive number");
            argument++;
        } else if (is_replay && strcmp(*argument, "--check-only") == 0) {
            options->check_only = true;
        } else if (takes_files && **argument != '-') {
            options->files[options->n_files++] = *argument;
        } else {
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    for (int k = 0; k < COUNT(modes) && argc > 1; k++) {
        if (strcmp(argv[1], modes[k].name) == 0) {
            /* The files' names are gathered in argv, over arguments that have been read. */
            bench_options options = {.backend = ABUT_BACKEND_CPU, .threads = 1, .files = argv};
            bool is_replay = modes[k].run == bench_replay;
            bool takes_files =
                is_replay || modes[k].run == bench_backward || modes[k].run == bench_budgets;
            if (!read_options(argv + 2, is_replay, takes_files, &options)) {
                return usage();
            }
            return modes[k].run(&options) ? 0 : 1;
        }
    }
    return usage();
}
