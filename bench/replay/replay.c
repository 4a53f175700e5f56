/* Checks and times recorded scenes, with no MuJoCo, no Python and no network. */
#include "bench.h"
#include "check.h"
#include "files.h"

enum { ROUNDS = 7 };

static double time_steps(const player *p, int first, int count) {
    double start = seconds_now();
    for (int step = first; step < first + count; step++) {
        play_step(p, step);
    }
    wait_for_steps(p);
    return seconds_now() - start;
}

/* The mean over the warm steps. Noise only ever adds time, so each step keeps its least time of all
 * the rounds. A GPU's steps are timed as one, since a simulator would not wait for each. */
static double seconds_per_step(const player *p) {
    int warm_up_steps = p->recording->header.n_warm_up_steps;
    int timed_steps = p->recording->header.n_steps - warm_up_steps;
    int steps_per_timing = abut_context_backend(p->context) == ABUT_BACKEND_CUDA ? timed_steps : 1;
    int timings = timed_steps / steps_per_timing;
    double *least = zeroed(timings, sizeof *least);
    for (int round = 0; round < ROUNDS; round++) {
        (void)time_steps(p, 0, warm_up_steps);
        for (int k = 0; k < timings; k++) {
            double seconds = time_steps(p, warm_up_steps + k * steps_per_timing, steps_per_timing);
            least[k] = round == 0 ? seconds : fmin(least[k], seconds);
        }
    }
    double total = 0;
    for (int k = 0; k < timings; k++) {
        total += least[k];
    }
    free(least);
    return total / timed_steps;
}

static bool replay_file(const char *path, abut_context *context, int64_t n_envs, bool timed) {
    recording r = read_recording(path);
    player p = open_player(&r, context, n_envs);
    replay_totals totals = check_replay(&p);
    double worlds = (double)totals.worlds;
    print_scene_name(path);
    printf("| %.2f / %.2f | %.4f | %lld of %lld |", (double)totals.contacts / worlds,
           (double)totals.recorded_contacts / worlds, 1e3 * totals.worst_depth_error,
           (long long)totals.wrong_worlds, (long long)totals.worlds);
    if (timed) {
        double seconds = seconds_per_step(&p);
        printf(" %.1f | %.1f |", 1e6 * seconds, 1e9 * seconds / (double)n_envs);
    }
    printf("\n");
    (void)fflush(stdout);
    close_player(&p);
    free_recording(&r);
    return totals.right;
}

static bool replay_files(char *const *paths, size_t count, const bench_options *options) {
    abut_context *context = require_backend(options->backend, options->threads);
    abut_backend backend = abut_context_backend(context);
    bool on_gpu = backend == ABUT_BACKEND_CUDA;
    int64_t n_envs = count_environments(options, context);
    bool timed = !options->check_only;
    printf("%lld environments in float32 on %s", (long long)n_envs, abut_backend_name(backend));
    printf(on_gpu ? ".\n\n" : ", with threads=%d.\n\n", abut_context_threads(context));
    printf("| Scene | Contacts, replayed / recorded | Worst depth error, mm | Wrong worlds |%s\n",
           timed ? " µs a step | ns a world |" : "");
    printf("|---|---|---|---|%s\n", timed ? "---|---|" : "");
    bool right = true;
    for (size_t k = 0; k < count; k++) {
        right &= replay_file(paths[k], context, n_envs, timed);
    }
    abut_context_destroy(context);
    return right;
}

bool bench_replay(const bench_options *options) { return with_recordings(options, replay_files); }
