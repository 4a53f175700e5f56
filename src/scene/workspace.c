/* Lays a scene's tables and workspace out in one block of the back end's memory. */
#include <stdlib.h>

#include "core/error.h"
#include "scene/scene.h"

#define LINE 64
#define WIDEST_VECTOR 16
#define PAIRS_PER_GEOM 8 /* in a dense pile of like bodies, about 5 have boxes that meet */
#define MAX_IN_BLOCK 64
#define MIN_PAIRS 128

/* The layout runs twice: with no memory to find its size, and then to fill it. */
typedef struct {
    abut_scene *scene;
    size_t bytes;
    abut_result result;
    abut_error *error;
} layout;

static void *take(layout *l, long long count, long long each, const void *contents) {
    void *place = l->scene->memory ? (char *)l->scene->memory + l->bytes : NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, each, &bytes) || bytes > SIZE_MAX / 256) {
        l->result =
            FAIL(l->error, ABUT_ERROR_MEMORY, "the scene needs more memory than any machine has");
    } else if (place && contents && l->result == ABUT_OK) {
        l->result = abut_copy(l->scene->context, place, contents, bytes, NULL, l->error);
    }
    l->bytes += (bytes + LINE - 1) / LINE * LINE;
    return place;
}

/* Whole vectors, and an odd count of them, so that rows do not share a cache's sets. */
static long long padded_row(long long count) {
    return ((count + WIDEST_VECTOR - 1) / WIDEST_VECTOR | 1) * WIDEST_VECTOR;
}

static void lay_out_bounds(layout *l, scene_job *job, long long real_bytes) {
    long long envs = l->scene->scratch.environments;
    long long geoms = job->geom_count;
    long long row = padded_row(envs);
    bool tree = l->scene->tables.tree;
    char *data = take(l, (tree ? envs : row) * geoms, BOUND_VALUES * real_bytes, NULL);
    field all = tree ? (field){data, geoms * BOUND_VALUES, BOUND_VALUES, 1}
                     : (field){data, 1, BOUND_VALUES * row, row};
    field *parts[] = {&job->lower, &job->upper, &job->center, &job->radius, &job->axis};
    static const int starts[] = {BOUND_LOWER, BOUND_UPPER, BOUND_CENTER, BOUND_RADIUS, BOUND_AXIS};
    for (int k = 0; k < 5; k++) {
        *parts[k] = all;
        parts[k]->data = data ? data + starts[k] * all.component_stride * real_bytes : NULL;
    }
    job->geom_status = (field){take(l, envs * geoms, sizeof(int), NULL), geoms, 1, 1};
}

static void lay_out_bvh(layout *l, scene_job *job, long long real_bytes) {
    job->level_count = 0;
    for (int nodes = job->geom_count;;) {
        int runs = (nodes + BVH_FAN_OUT - 1) / BVH_FAN_OUT;
        job->level_start[job->level_count + 1] =
            job->level_start[job->level_count] + runs * BVH_FAN_OUT;
        job->level_count++;
        nodes = runs;
        if (runs == 1) {
            break;
        }
    }
    for (job->key_count = 1; job->key_count < job->geom_count; job->key_count *= 2) {
    }
    job->keys = take(l, l->scene->scratch.environments,
                     2LL * job->key_count * (long long)sizeof *job->keys, NULL);
    job->boxes = take(l, l->scene->scratch.environments,
                      6 * real_bytes * job->level_start[job->level_count], NULL);
    job->frames = take(l, l->scene->scratch.environments, 4 * real_bytes, NULL);
    job->offsets = take(l, l->scene->scratch.environments,
                        (job->geom_count + 1LL) * (long long)sizeof(int), NULL);
}

static void lay_out(layout *l, bool dense) {
    scene_job *job = &l->scene->job;
    const scene_tables *t = &l->scene->tables;
    long long real_bytes = l->scene->precision == ABUT_FLOAT32 ? 4 : 8;
    long long envs = job->env_count;
    job->geom_records = take(l, job->geom_count, sizeof *t->geoms, t->geoms);
    job->pairs = take(l, t->pair_count, sizeof *t->pairs, t->pairs);
    job->excluded = take(l, t->excluded_count, sizeof *t->excluded, t->excluded);
    job->environments = take(l, envs, sizeof *job->environments, NULL);
    job->cached_pair_bytes = (long long)sizeof(candidate_header) + WARM_VALUES * real_bytes;
    job->candidate_bytes =
        (long long)sizeof(candidate_header) + (CANDIDATE_POINTS + 4 * job->max_points) * real_bytes;
    scene_scratch *scratch = &l->scene->scratch;
    size_t before = l->bytes;
    lay_out_bounds(l, job, real_bytes);
    if (t->tree) {
        lay_out_bvh(l, job, real_bytes);
    }
    job->candidates =
        take(l, (long long)scratch->environments * job->max_pairs, job->candidate_bytes, NULL);
    scratch->bytes = l->bytes - before;
    (void)take(l, scratch->count - 1, (long long)scratch->bytes, NULL);
    job->pair_cache = take(l, envs * job->max_pairs, job->cached_pair_bytes, NULL);
    if (dense) {
        long long row = padded_row(envs * t->pair_count);
        job->moves = t->moves ? take(l, t->link_count, job->dof_count, t->moves) : NULL;
        job->dof_groups = take(l, job->dof_count, sizeof(int), t->dof_groups);
        job->dense_integers = (field){take(l, row, 3 * sizeof(int), NULL), 1, envs, row};
        job->dense = (field){take(l, row, DENSE_VALUES * real_bytes, NULL), 1, envs, row};
    }
    l->bytes += LINE; /* so that nothing empty lies at the very end */
}

/* A block is large enough to fill vectors of each kind of pair, if every thread can have two. */
static abut_result plan_scratch(abut_scene *scene, abut_error *error) {
    int envs = scene->job.env_count;
    int threads = abut_context_threads(scene->context);
    int block = MAX_IN_BLOCK;
    while (block > WIDEST_VECTOR && threads > 1 && envs / block / 2 < threads) {
        block /= 2;
    }
    if (scene->job.geom_count >= LARGE_SCENE) {
        block = scene->tables.tree ? 1 : WIDEST_VECTOR;
        threads = 1;
    }
    block =
        envs < block || abut_context_backend(scene->context) == ABUT_BACKEND_CUDA ? envs : block;
    int blocks = (envs + block - 1) / block;
    int count = threads < blocks ? threads : blocks;
    scene->scratch = (scene_scratch){block, count, 0, calloc((size_t)count, sizeof(atomic_bool))};
    return scene->scratch.busy ? ABUT_OK : FAIL(error, ABUT_ERROR_MEMORY, "no memory for a scene");
}

abut_result abut_lay_out_scene(abut_scene *scene, const abut_scene_options *options,
                               abut_error *error) {
    scene_job *job = &scene->job;
    long long geoms = job->geom_count;
    long long most = PAIRS_PER_GEOM * geoms > MIN_PAIRS ? PAIRS_PER_GEOM * geoms : MIN_PAIRS;
    long long possible =
        !scene->tables.tree || job->pairs_only ? scene->tables.pair_count : geoms * (geoms - 1) / 2;
    most = options->max_pairs ? options->max_pairs : most;
    job->max_pairs = (int)(most < possible ? most : possible);
    job->pair_count = scene->tables.pair_count;
    job->excluded_count = scene->tables.excluded_count;

    TRY(plan_scratch(scene, error));
    layout sized = {scene, 0, ABUT_OK, error};
    layout filled = sized;
    lay_out(&sized, options->dense != 0);
    TRY(sized.result);
    scene->memory = abut_allocate(scene->context, sized.bytes, error);
    if (!scene->memory) {
        return ABUT_ERROR_MEMORY;
    }
    lay_out(&filled, options->dense != 0);
    return filled.result;
}
