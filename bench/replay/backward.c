/* Times the vector-Jacobian product of recorded scenes, beside the steps that it is of. */
#include "bench.h"
#include "files.h"
#include "player.h"

enum { ROUNDS = 7 };
enum { MOST_SIZES = 4 };

typedef enum { PLAIN_STEP, TAPED_STEP, BY_POSES, BY_SIZES_TOO, ACTIONS } action;

/* A contact's own numbers serve as its cotangents. */
typedef struct {
    player taped;
    abut_scene_derivatives by_poses, by_sizes_too;
} reverse_mode;

static reverse_mode open_reverse_mode(const player *p) {
    const recording_header *header = &p->recording->header;
    reverse_mode r = {*p, abut_default_scene_derivatives(), abut_default_scene_derivatives()};
    r.taped.collisions.tape = allocate_rows(p, header->max_contacts, abut_tape_size());
    r.by_poses.pos = p->collisions.pos;
    r.by_poses.normal = p->collisions.normal;
    r.by_poses.penetration = p->collisions.penetration;
    r.by_poses.geom_pos = allocate_rows(p, header->n_geoms, 3);
    r.by_poses.geom_rot = allocate_rows(p, header->n_geoms, 9);
    r.by_sizes_too = r.by_poses;
    r.by_sizes_too.geom_size = allocate_rows(p, header->n_geoms, MOST_SIZES);
    return r;
}

static void close_reverse_mode(const reverse_mode *r) {
    abut_free(r->taped.context, r->taped.collisions.tape.data);
    abut_free(r->taped.context, r->by_poses.geom_pos.data);
    abut_free(r->taped.context, r->by_poses.geom_rot.data);
    abut_free(r->taped.context, r->by_sizes_too.geom_size.data);
}

static double time_action(const player *p, const reverse_mode *r, action which, int step) {
    const double start = seconds_now();
    if (which == PLAIN_STEP || which == TAPED_STEP) {
        play_step(which == PLAIN_STEP ? p : &r->taped, step);
    } else {
        const abut_geoms_state geoms = geoms_of_step(p, step);
        abut_error error = {ABUT_OK, ""};
        require(abut_scene_vjp(p->scene, &geoms, &r->taped.collisions,
                               which == BY_POSES ? &r->by_poses : &r->by_sizes_too, NULL,
                               &error) == ABUT_OK,
                error.message);
    }
    wait_for_steps(p);
    return seconds_now() - start;
}

static int64_t count_not_finite(const player *p, abut_field gradient) {
    float *numbers = download(p, gradient, gradient.env_stride);
    int64_t count = 0;
    for (int64_t k = 0; k < p->n_envs * gradient.env_stride; k++) {
        count += !isfinite(numbers[k]);
    }
    free(numbers);
    return count;
}

/* Plays every step, with or without a tape and its products. Each keeps its least time so far.
 * Returns how many numbers of the gradients were not finite. */
static int64_t play_round(const player *p, const reverse_mode *r, action first, action last,
                          double (*least)[ACTIONS]) {
    int64_t wrong = 0;
    for (int step = 0; step < p->recording->header.n_steps; step++) {
        for (action which = first; which <= last; which++) {
            const double seconds = time_action(p, r, which, step);
            least[step][which] =
                least[step][which] > 0 ? fmin(least[step][which], seconds) : seconds;
        }
        if (last == BY_SIZES_TOO) {
            wrong += count_not_finite(p, r->by_poses.geom_pos) +
                     count_not_finite(p, r->by_sizes_too.geom_size);
        }
    }
    return wrong;
}

static bool time_file(const char *path, abut_context *context, int64_t n_envs) {
    recording recorded = read_recording(path);
    const recording_header *header = &recorded.header;
    player p = open_player(&recorded, context, n_envs);
    const reverse_mode r = open_reverse_mode(&p);
    double(*least)[ACTIONS] = zeroed(header->n_steps, sizeof *least);
    int64_t wrong = 0;
    for (int round = 0; round < ROUNDS; round++) {
        wrong += play_round(&p, &r, PLAIN_STEP, PLAIN_STEP, least);
        wrong += play_round(&p, &r, TAPED_STEP, BY_SIZES_TOO, least);
    }
    double totals[ACTIONS] = {0};
    for (int step = header->n_warm_up_steps; step < header->n_steps; step++) {
        for (action which = 0; which < ACTIONS; which++) {
            totals[which] += least[step][which];
        }
    }
    const double worlds = (double)n_envs * (header->n_steps - header->n_warm_up_steps);
    print_scene_name(path);
    printf("| %.0f ", 1e9 * totals[PLAIN_STEP] / worlds);
    for (action which = TAPED_STEP; which < ACTIONS; which++) {
        printf("| %.2f ", totals[which] / totals[PLAIN_STEP]);
    }
    printf("| %lld |\n", (long long)wrong / ROUNDS);
    (void)fflush(stdout);
    free(least);
    close_reverse_mode(&r);
    close_player(&p);
    free_recording(&recorded);
    return wrong == 0;
}

static bool time_files(char *const *paths, size_t count, const bench_options *options) {
    abut_context *context = require_backend(options->backend, options->threads);
    const abut_backend backend = abut_context_backend(context);
    const int64_t n_envs = count_environments(options, context);
    printf("%lld environments in float32 on %s. The last three times are over the step's.\n\n",
           (long long)n_envs, abut_backend_name(backend));
    printf("| Scene | Step, ns a world | With a tape | Backward, by poses | By sizes too | "
           "Numbers not finite |\n|---|---|---|---|---|---|\n");
    bool right = true;
    for (size_t k = 0; k < count; k++) {
        right &= time_file(paths[k], context, n_envs);
    }
    abut_context_destroy(context);
    return right;
}

bool bench_backward(const bench_options *options) { return with_recordings(options, time_files); }
