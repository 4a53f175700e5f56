/* Sizes and lays out a scene's memory. In order, it holds:
 *
 * 1. the constant tables, and a record for each environment;
 * 2. the scratches, each with the bounds, BVH and candidates of one block of environments;
 * 3. each environment's pair cache, which carries warm states from step to step;
 * 4. the arrays of the dense mode, if it was asked for. */
#include "scene/workspace.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abut/context.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/error.h"
#include "core/fields.h"
#include "scene/state.h"

/* Each part starts on a cache line of its own. */
#define CACHE_LINE_BYTES 64

/* There are far fewer parts than the divisor, so their sum cannot overflow. */
#define MAX_PART_BYTES (SIZE_MAX / 256)

/* The most lanes of any back end: AVX-512's, in float32. */
#define WIDEST_VECTOR 16

/* The default room for one environment's candidates. In a dense pile of like bodies, about 5 pairs
 * for each geom have AABBs that meet. */
#define DEFAULT_PAIRS_PER_GEOM 8
#define MIN_DEFAULT_PAIRS 128

/* A block of this many environments fills the vectors of each kind of pair. It is halved until
 * every thread can have a few blocks, so that they finish at about the same time. */
#define MAX_BLOCK_ENVS 64
#define MIN_BLOCKS_PER_THREAD 2

/* The bytes that one environment takes in each of a scratch's arrays, other than the bounds. */
typedef struct {
    long long geom_status, candidates;
    long long keys, bvh_nodes, bvh_frames, offsets;
} environment_bytes;

static environment_bytes bytes_for_each_environment(const abut_scene *scene) {
    const scene_job *job = &scene->job;
    const long long real_bytes = bytes_per_real(scene->precision);
    const long long int_bytes = sizeof(int);
    return (environment_bytes){
        .geom_status = job->geom_count * int_bytes,
        .candidates = job->max_pairs * job->candidate_bytes,
        .keys = (long long)sizeof *job->keys * BVH_KEY_BUFFERS * job->key_count,
        .bvh_nodes = real_bytes * AABB_VALUES * job->level_start[job->level_count],
        .bvh_frames = real_bytes * FRAME_VALUES,
        .offsets = (job->geom_count + 1) * int_bytes,
    };
}

/* The layout runs twice: with no memory, to find its size, and then again to fill it. */
typedef struct {
    abut_scene *scene;
    size_t bytes; /* so far */
    abut_result result;
    abut_error *error;
} memory_layout;

/* Adds a zeroed part, and returns its address, or NULL if there is no memory yet. */
static void *reserve(memory_layout *layout, long long count, long long item_bytes) {
    char *memory = layout->scene->memory;
    void *part = memory ? memory + layout->bytes : NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > MAX_PART_BYTES) {
        layout->result = FAIL(layout->error, ABUT_ERROR_MEMORY,
                              "the scene needs more memory than any machine has");
    }
    layout->bytes += (bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
    return part;
}

/* Adds a part that is a copy of a table in host memory. */
static void *reserve_copy(memory_layout *layout, const void *table, long long count,
                          long long item_bytes) {
    void *part = reserve(layout, count, item_bytes);
    if (part && layout->result == ABUT_OK) {
        layout->result = abut_copy(layout->scene->context, part, table,
                                   (size_t)(count * item_bytes), NULL, layout->error);
    }
    return part;
}

/* The length of one row of a structure of arrays: whole vectors, and an odd count of them, so that
 * the rows do not fall in the same sets of a cache. */
static long long padded_row(long long count) {
    long long vectors = (count + WIDEST_VECTOR - 1) / WIDEST_VECTOR;
    return (vectors | 1) * WIDEST_VECTOR;
}

/* The part of a field of reals that starts at one of its components. */
static field from_component(field whole, int component, long long real_bytes) {
    if (whole.data) {
        whole.data = (char *)whole.data + component * whole.component_stride * real_bytes;
    }
    return whole;
}

/* The list tests one pair in a vector of environments, so its bounds are [geom][component][env].
 * The BVH works within one environment, so its bounds are [env][geom][component]. */
static void lay_out_bounds(memory_layout *layout) {
    abut_scene *scene = layout->scene;
    scene_job *job = &scene->job;
    long long real_bytes = bytes_per_real(scene->precision);
    long long envs = scene->scratches.block_envs;
    long long geoms = job->geom_count;
    field bounds;
    if (scene->uses_bvh) {
        bounds = (field){.data = reserve(layout, envs * geoms, BOUND_VALUES * real_bytes),
                         .inner_stride = geoms * BOUND_VALUES,
                         .outer_stride = BOUND_VALUES,
                         .component_stride = 1};
    } else {
        long long row = padded_row(envs);
        bounds = (field){.data = reserve(layout, row * geoms, BOUND_VALUES * real_bytes),
                         .inner_stride = 1,
                         .outer_stride = BOUND_VALUES * row,
                         .component_stride = row};
    }
    job->lower = from_component(bounds, BOUND_LOWER, real_bytes);
    job->upper = from_component(bounds, BOUND_UPPER, real_bytes);
    job->center = from_component(bounds, BOUND_CENTER, real_bytes);
    job->radius = from_component(bounds, BOUND_RADIUS, real_bytes);
    job->axis = from_component(bounds, BOUND_AXIS, real_bytes);
}

/* The job points at the first scratch, and the others follow it with the same layout. */
static void lay_out_scratches(memory_layout *layout) {
    abut_scene *scene = layout->scene;
    scene_job *job = &scene->job;
    const environment_bytes each = bytes_for_each_environment(scene);
    long long envs = scene->scratches.block_envs;
    size_t start = layout->bytes;
    lay_out_bounds(layout);
    job->geom_status = (field){.data = reserve(layout, envs, each.geom_status),
                               .inner_stride = job->geom_count,
                               .outer_stride = 1,
                               .component_stride = 1};
    if (scene->uses_bvh) {
        job->keys = reserve(layout, envs, each.keys);
        job->bvh_nodes = reserve(layout, envs, each.bvh_nodes);
        job->bvh_frames = reserve(layout, envs, each.bvh_frames);
        job->offsets = reserve(layout, envs, each.offsets);
    }
    job->candidates = reserve(layout, envs, each.candidates);
    scene->scratches.stride = layout->bytes - start;
    (void)reserve(layout, scene->scratches.count - 1, (long long)scene->scratches.stride);
}

/* The gathered pairs are a structure of arrays, [component][pair][env]. */
static void lay_out_dense_mode(memory_layout *layout) {
    scene_job *job = &layout->scene->job;
    const scene_tables *tables = &layout->scene->tables;
    long long real_bytes = bytes_per_real(layout->scene->precision);
    if (tables->moves) {
        job->moves = reserve_copy(layout, tables->moves, tables->link_count, job->dof_count);
    }
    job->dof_groups =
        reserve_copy(layout, tables->dof_groups, job->dof_count, sizeof *tables->dof_groups);
    long long row = padded_row((long long)job->env_count * tables->pair_count);
    const field strides = {
        .inner_stride = 1, .outer_stride = job->env_count, .component_stride = row};
    job->dense_integers = strides;
    job->dense_integers.data = reserve(layout, row, DENSE_INTEGERS * sizeof(int));
    job->dense = strides;
    job->dense.data = reserve(layout, row, DENSE_VALUES * real_bytes);
}

/* Sets `bytes` to the size of the whole. */
static abut_result lay_out(abut_scene *scene, bool dense, size_t *bytes, abut_error *error) {
    memory_layout layout = {.scene = scene, .result = ABUT_OK, .error = error};
    scene_job *job = &scene->job;
    const scene_tables *tables = &scene->tables;
    long long envs = job->env_count;
    job->geom_records =
        reserve_copy(&layout, tables->geoms, job->geom_count, sizeof *tables->geoms);
    job->pairs = reserve_copy(&layout, tables->pairs, tables->pair_count, sizeof *tables->pairs);
    job->excluded =
        reserve_copy(&layout, tables->excluded, tables->excluded_count, sizeof *tables->excluded);
    job->environments = reserve(&layout, envs, sizeof *job->environments);
    lay_out_scratches(&layout);
    job->pair_cache = reserve(&layout, envs * job->max_pairs, job->cached_pair_bytes);
    if (dense) {
        lay_out_dense_mode(&layout);
    }
    /* One more line keeps the address of an empty last part inside the allocation. */
    *bytes = layout.bytes + CACHE_LINE_BYTES;
    return layout.result;
}

/* Sets how many candidates one environment has room for, and the size of each. */
static void plan_candidates(abut_scene *scene, const abut_scene_options *options) {
    scene_job *job = &scene->job;
    long long geoms = job->geom_count;
    long long room = options->max_pairs;
    if (room == 0) {
        room = DEFAULT_PAIRS_PER_GEOM * geoms;
        room = room > MIN_DEFAULT_PAIRS ? room : MIN_DEFAULT_PAIRS;
    }
    bool finds_only_listed = !scene->uses_bvh || job->pairs_only;
    long long possible = finds_only_listed ? scene->tables.pair_count : geoms * (geoms - 1) / 2;
    job->max_pairs = (int)(room < possible ? room : possible);

    const long long header_bytes = sizeof(candidate_header);
    const long long real_bytes = bytes_per_real(scene->precision);
    int candidate_reals = CANDIDATE_POINTS + CONTACT_POINT_VALUES * job->max_points;
    job->candidate_bytes = header_bytes + candidate_reals * real_bytes;
    job->cached_pair_bytes = header_bytes + WARM_VALUES * real_bytes;
}

/* The BVH's lowest level has a leaf for each geom. Each level above has a node for each run of
 * BVH_FAN_OUT below it, up to a level that is a single run. */
static void plan_bvh(scene_job *job) {
    int nodes = job->geom_count;
    do {
        int runs = (nodes + BVH_FAN_OUT - 1) / BVH_FAN_OUT;
        job->level_start[job->level_count + 1] =
            job->level_start[job->level_count] + runs * BVH_FAN_OUT;
        job->level_count++;
        nodes = runs;
    } while (nodes > 1);

    /* A GPU's bitonic sort needs a power of two. */
    job->key_count = 1;
    while (job->key_count < job->geom_count) {
        job->key_count *= 2;
    }
}

static int choose_block_envs(const abut_scene *scene, int threads) {
    int envs = scene->job.env_count;
    if (abut_context_backend(scene->context) == ABUT_BACKEND_CUDA) {
        return envs;
    }
    int block = MAX_BLOCK_ENVS;
    if (scene->job.geom_count >= LARGE_SCENE_GEOMS) {
        /* The least block: only the list needs a vector of environments. */
        block = scene->uses_bvh ? 1 : WIDEST_VECTOR;
    } else if (threads > 1) {
        while (block > WIDEST_VECTOR && envs / block < MIN_BLOCKS_PER_THREAD * threads) {
            block /= 2;
        }
    }
    return envs < block ? envs : block;
}

/* There is a scratch for each block that can be in progress at once. */
static abut_result plan_scratches(abut_scene *scene, abut_error *error) {
    scene_scratches *scratches = &scene->scratches;
    int threads = abut_context_threads(scene->context);
    scratches->block_envs = choose_block_envs(scene, threads);
    int blocks = (scene->job.env_count - 1) / scratches->block_envs + 1;
    int at_once = scene->job.geom_count >= LARGE_SCENE_GEOMS ? 1 : threads;
    scratches->count = at_once < blocks ? at_once : blocks;
    scratches->busy = calloc((size_t)scratches->count, sizeof *scratches->busy);
    return scratches->busy ? ABUT_OK : FAIL(error, ABUT_ERROR_MEMORY, "no memory for a scene");
}

abut_result abut_create_workspace(abut_scene *scene, const abut_scene_options *options,
                                  abut_error *error) {
    plan_candidates(scene, options);
    if (scene->uses_bvh) {
        plan_bvh(&scene->job);
    }
    TRY(plan_scratches(scene, error));
    size_t bytes = 0;
    TRY(lay_out(scene, options->dense != 0, &bytes, error));
    scene->memory = abut_allocate(scene->context, bytes, error);
    if (!scene->memory) {
        return ABUT_ERROR_MEMORY;
    }
    return lay_out(scene, options->dense != 0, &bytes, error);
}

/* Where environment 0 would be in an array of the scratch that starts `scratch_offset` bytes after
 * the first, if the array's own start held environment `first_env`. */
static void *rebased(void *array, long long scratch_offset, long long first_env,
                     long long bytes_per_env) {
    uintptr_t address = (uintptr_t)array + (uintptr_t)(scratch_offset - first_env * bytes_per_env);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie before the array until it is indexed */
    return array ? (void *)address : NULL;
}

/* The kernels index every array by an environment's own number, and know nothing of blocks. */
void abut_point_at_scratch(const abut_scene *scene, int scratch, long long first_env,
                           scene_job *job) {
    const scene_job *own = &scene->job;
    const environment_bytes each = bytes_for_each_environment(scene);
    long long bound_bytes = own->lower.inner_stride * bytes_per_real(scene->precision);
    long long offset = scratch * (long long)scene->scratches.stride;
    job->lower.data = rebased(own->lower.data, offset, first_env, bound_bytes);
    job->upper.data = rebased(own->upper.data, offset, first_env, bound_bytes);
    job->center.data = rebased(own->center.data, offset, first_env, bound_bytes);
    job->radius.data = rebased(own->radius.data, offset, first_env, bound_bytes);
    job->axis.data = rebased(own->axis.data, offset, first_env, bound_bytes);
    job->geom_status.data = rebased(own->geom_status.data, offset, first_env, each.geom_status);
    job->candidates = rebased(own->candidates, offset, first_env, each.candidates);
    job->keys = rebased(own->keys, offset, first_env, each.keys);
    job->bvh_nodes = rebased(own->bvh_nodes, offset, first_env, each.bvh_nodes);
    job->bvh_frames = rebased(own->bvh_frames, offset, first_env, each.bvh_frames);
    job->offsets = rebased(own->offsets, offset, first_env, each.offsets);
}
