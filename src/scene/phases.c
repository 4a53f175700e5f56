/* The order of a scene's phases, and the three ways in which they are shared out.
 *
 * - A GPU takes one launch for each phase, over all environments.
 * - On a CPU, each thread takes a block of environments through every phase, and then another.
 * - In a large scene, the blocks are taken in turn, and the threads share each phase's items. */
#include "scene/phases.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "abi/cpu_entry.h"
#include "abi/scene_job.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "backends/context.h"
#include "backends/cpu_backend.h"
#include "backends/cuda_device.h"
#include "backends/cuda_launch.h"
#include "core/threads.h"
#include "scene/call.h"
#include "scene/state.h"
#include "scene/workspace.h"
#include "shapes/table.h"

/* How much of the pool's work one block counts as. Each block is worth a thread of its own. */
#define WORK_PER_BLOCK MIN_WORK_PER_THREAD

/* The environments of one block, in a pipeline that needs no scratch: two of the widest vectors. */
#define BLOCK_ENVS_WITHOUT_SCRATCH 32

typedef struct phase_runner phase_runner;

/* Runs one phase over this many items of each environment. Only PHASE_BVH_LEVEL has a level. */
typedef void phase_function(phase_runner *runner, int phase, int level, int items);

struct phase_runner {
    phase_function *run;
    const scene_call *call;
    scene_pipeline pipeline;
    scene_job *job;

    /* On a CPU. */
    scene_kernel *kernel;
    int block_envs;
    int first_env, end_env; /* of the block in progress */

    /* On a GPU. Nothing more is launched after a failure. */
    abut_result result;
    abut_error *error;
};

static void run_phase(phase_runner *runner, int phase, int items) {
    runner->run(runner, phase, 0, items);
}

/* Builds the BVH, and then queries it with every geom. */
static void run_bvh_phases(phase_runner *runner) {
    const scene_job *job = runner->job;
    run_phase(runner, PHASE_BVH_FRAME, 1);
    run_phase(runner, PHASE_BVH_KEYS, job->key_count);
    run_phase(runner, PHASE_BVH_SORT, 1);
    for (int level = 0; level < job->level_count; level++) {
        int nodes = job->level_start[level + 1] - job->level_start[level];
        runner->run(runner, PHASE_BVH_LEVEL, level, nodes);
    }
    run_phase(runner, PHASE_BVH_COUNT, job->geom_count);
    run_phase(runner, PHASE_BVH_SUM, 1);
    run_phase(runner, PHASE_BVH_FILL, job->geom_count);
}

static void run_collision_phases(phase_runner *runner) {
    const scene_job *job = runner->job;
    run_phase(runner, PHASE_BOUNDS, job->geom_count);
    if (runner->call->scene->uses_bvh) {
        run_bvh_phases(runner);
    } else {
        run_phase(runner, PHASE_PAIR_LIST, 1);
    }
    run_phase(runner, PHASE_RECALL, 1);
    run_phase(runner, PHASE_CULL, job->max_pairs);
    run_phase(runner, PHASE_WARM, job->max_pairs);
    run_phase(runner, PHASE_COLD, job->max_pairs);
    run_phase(runner, PHASE_CONTACTS, 1);
}

static void run_phases(phase_runner *runner) {
    switch (runner->pipeline) {
    case PIPELINE_BOUNDS:
        run_phase(runner, PHASE_BOUNDS, runner->job->geom_count);
        break;
    case PIPELINE_COLLIDE:
        run_collision_phases(runner);
        break;
    case PIPELINE_GATHER:
        run_phase(runner, PHASE_GATHER, runner->job->pair_count);
        break;
    case PIPELINE_JOINTS:
        run_phase(runner, PHASE_JOINTS, runner->job->pair_count);
        break;
    }
}

static void launch(phase_runner *runner, int items) {
    const scene_call *call = runner->call;
    runner->job->item_count = items;
    if (items > 0 && runner->result == ABUT_OK) {
        runner->result = abut_cuda_launch_scene(call->context->cuda, call->device, call->shapes,
                                                call->geoms.precision, runner->job,
                                                call->options.stream, runner->error);
    }
}

/* A phase_function. A GPU sorts with a bitonic network, each step of which is a launch. */
static void run_on_gpu(phase_runner *runner, int phase, int level, int items) {
    scene_job *job = runner->job;
    job->phase = phase;
    job->level = level;
    if (phase != PHASE_BVH_SORT) {
        launch(runner, items);
        return;
    }
    for (job->sort_span = 2; job->sort_span <= job->key_count; job->sort_span *= 2) {
        for (job->sort_step = job->sort_span / 2; job->sort_step > 0; job->sort_step /= 2) {
            launch(runner, job->key_count);
        }
    }
}

static scene_range range_of_block(const phase_runner *runner, int phase, int level, int items) {
    return (scene_range){.job = runner->job,
                         .phase = phase,
                         .level = level,
                         .first_env = runner->first_env,
                         .end_env = runner->end_env,
                         .first_item = 0,
                         .end_item = items};
}

/* A phase_function, for a thread that is already in the kernels' floating-point mode. */
static void run_on_this_thread(phase_runner *runner, int phase, int level, int items) {
    scene_range range = range_of_block(runner, phase, level, items);
    runner->kernel(&range);
}

typedef struct {
    scene_kernel *kernel;
    scene_range range;
} shared_phase;

/* A range_task over the items of a shared_phase. */
static void run_items(const void *argument, long long begin, long long end) {
    const shared_phase *shared = argument;
    scene_range range = shared->range;
    range.first_item = (int)begin;
    range.end_item = (int)end;
    shared->kernel(&range);
}

/* A phase_function. */
static void run_on_all_threads(phase_runner *runner, int phase, int level, int items) {
    const scene_call *call = runner->call;
    shared_phase shared = {runner->kernel, range_of_block(runner, phase, level, items)};
    abut_cpu_run(context_pool(call->context), call->options.threads, run_items, &shared, items);
}

/* There are as many scratches as blocks that can be in progress at once, so one is always free. */
static int claim_scratch(const scene_scratches *scratches) {
    int scratch = 0;
    while (atomic_exchange(&scratches->busy[scratch], true)) {
        scratch = (scratch + 1) % scratches->count;
    }
    return scratch;
}

static void run_block(phase_runner *runner, int block) {
    int remaining_envs = runner->job->env_count - block * runner->block_envs;
    runner->first_env = block * runner->block_envs;
    runner->end_env = runner->first_env +
                      (remaining_envs < runner->block_envs ? remaining_envs : runner->block_envs);
    if (runner->pipeline != PIPELINE_COLLIDE) {
        run_phases(runner);
        return;
    }
    const abut_scene *scene = runner->call->scene;
    int scratch = claim_scratch(&scene->scratches);
    abut_point_at_scratch(scene, scratch, runner->first_env, runner->job);
    run_phases(runner);
    atomic_store(&scene->scratches.busy[scratch], false);
}

/* A range_task, which runs the blocks whose work starts in the range. It has its own copy of the
 * job, to point at its own scratch. */
static void run_blocks(const void *argument, long long begin, long long end) {
    phase_runner runner = *(const phase_runner *)argument;
    scene_job job = *runner.job;
    runner.job = &job;
    long long first_block = (begin + WORK_PER_BLOCK - 1) / WORK_PER_BLOCK;
    for (long long block = first_block; block * WORK_PER_BLOCK < end; block++) {
        run_block(&runner, (int)block);
    }
}

static void run_on_cpu(phase_runner *runner) {
    const scene_call *call = runner->call;
    scene_job *job = runner->job;
    job->geoms.shapes = abut_table_view(call->shapes, call->shapes->block, call->geoms.precision);
    runner->kernel = abut_cpu_scene_kernel(context_cpu(call->context), call->geoms.precision);
    runner->block_envs = runner->pipeline == PIPELINE_COLLIDE ? call->scene->scratches.block_envs
                                                              : BLOCK_ENVS_WITHOUT_SCRATCH;
    long long blocks = (job->env_count + runner->block_envs - 1LL) / runner->block_envs;
    if (job->geom_count >= LARGE_SCENE_GEOMS) {
        runner->run = run_on_all_threads;
        run_blocks(runner, 0, blocks * WORK_PER_BLOCK);
    } else {
        runner->run = run_on_this_thread;
        abut_cpu_run(context_pool(call->context), call->options.threads, run_blocks, runner,
                     blocks * WORK_PER_BLOCK);
    }
}

abut_result abut_run_pipeline(scene_call *call, scene_pipeline pipeline, abut_error *error) {
    phase_runner runner = {
        .call = call, .pipeline = pipeline, .job = &call->job, .result = ABUT_OK, .error = error};
    if (call->device == NO_DEVICE) {
        run_on_cpu(&runner);
    } else {
        runner.run = run_on_gpu;
        run_phases(&runner);
    }
    return runner.result;
}
