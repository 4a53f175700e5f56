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
#include "abi/scene_records.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "backends/context.h"
#include "backends/cpu_backend.h"
#include "backends/cuda_device.h"
#include "backends/cuda_launch.h"
#include "backends/cuda_turns.h"
#include "core/error.h"
#include "core/threads.h"
#include "scene/call.h"
#include "scene/state.h"
#include "shapes/table.h"

/* How much of the pool's work one block counts as. Each block is worth a thread of its own. */
#define WORK_PER_BLOCK MIN_WORK_PER_THREAD

/* The environments of one block, in a pipeline that needs no scratch: two of the widest vectors. */
#define BLOCK_ENVS_WITHOUT_SCRATCH 32

/* From this many rays in an environment, the threads share its rays. */
#define LARGE_SCENE_RAYS 4096

typedef struct phase_runner phase_runner;

/* Runs one phase, which has this many items in each environment. */
typedef void phase_function(phase_runner *runner, int phase, int items);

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

/* A stopped phase may have left its results half made, so no later one may run. */
static void run_phase(phase_runner *runner, int phase, int items) {
    if (runner->call->device != NO_DEVICE || !is_stopped(&runner->call->options)) {
        runner->run(runner, phase, items);
    }
}

/* A CPU's list places its own geoms and queries the static ones, while their boxes are in its
 * cache. */
static void run_broad_phase(phase_runner *runner, bool on_gpu) {
    const scene_job *job = runner->job;
    const int slots = job->placed.count;
    const bool uses_bvh = runner->call->scene->uses_bvh;
    const bool boxes_are_rows = uses_bvh || on_gpu;
    if (boxes_are_rows) {
        run_phase(runner, PHASE_PLACE, slots);
    }
    if (uses_bvh) {
        run_phase(runner, PHASE_BVH_BUILD, slots);
        run_phase(runner, PHASE_BVH_COUNT, slots);
        run_phase(runner, PHASE_BVH_SUM, slots);
        run_phase(runner, PHASE_BVH_FILL, slots);
    } else {
        run_phase(runner, PHASE_PAIR_LIST, job->test_count);
    }
    if (boxes_are_rows && job->in_static_bvh.count > 0) {
        run_phase(runner, PHASE_STATIC_QUERY, slots);
    }
}

/* A GPU's queues are launched with enough threads for the most that they can hold. */
static void run_queues(phase_runner *runner) {
    scene_job *job = runner->job;
    run_phase(runner, PHASE_CLOSED_FORM, job->max_pairs);
    for (job->stage = STAGE_CULL; job->stage <= STAGE_COLD; job->stage++) {
        run_phase(runner, PHASE_CONVEX, job->max_pairs);
    }
    run_phase(runner, PHASE_MANIFOLD, job->max_pairs);
    if (has_composites(runner->call->shapes)) {
        run_phase(runner, PHASE_COMPOSITES, job->max_pairs);
    }
}

/* Lays the candidates of the environments from `first` on end to end, for as long as they fit one
 * batch, and returns where it stopped. One that is not active may have a stale count, which only
 * wastes room. */
static int plan_batch(const scene_job *job, int first, int end) {
    int used = 0;
    for (int env = first; env < end; env++) {
        environment_record *record = &job->environments[env];
        int count = record->pairs_found < job->max_pairs ? record->pairs_found : job->max_pairs;
        if (env > first && used + count > BATCH_CANDIDATES) {
            return env;
        }
        record->first_reals = used;
        used += count;
    }
    return end;
}

/* Takes each batch through a phase that fills its candidates' reals, and one that reads them. */
static void run_batches(phase_runner *runner, int filling, int reading) {
    const int first = runner->first_env;
    const int end = runner->end_env;
    for (; runner->first_env < end; runner->first_env = runner->end_env) {
        runner->end_env = plan_batch(runner->job, runner->first_env, end);
        run_phase(runner, filling, runner->job->max_pairs);
        run_phase(runner, reading, runner->job->max_pairs);
    }
    runner->first_env = first;
}

static void find_contacts(phase_runner *runner) {
    const scene_job *job = runner->job;
    const bool on_gpu = runner->call->device != NO_DEVICE;
    if (job->placed.count > 0) {
        run_broad_phase(runner, on_gpu);
    }
    if (!on_gpu) {
        run_batches(runner, PHASE_RECALL, PHASE_CONTACTS);
        return;
    }
    if (job->max_pairs > 0) {
        const bool queried_static = job->placed.count > 0 && job->in_static_bvh.count > 0;
        if (!queried_static) {
            run_phase(runner, PHASE_RECALL, job->max_pairs);
        }
        run_queues(runner);
    }
    run_phase(runner, PHASE_CONTACTS, job->max_pairs);
}

static void run_collision_phases(phase_runner *runner) {
    const scene_job *job = runner->job;
    if (job->warm_in.data) {
        run_phase(runner, PHASE_READ_WARM, job->max_pairs);
    }
    find_contacts(runner);
    if (job->warm_out.data) {
        run_phase(runner, PHASE_WRITE_WARM, job->warm_size);
    }
}

static void run_derivative_phases(phase_runner *runner) {
    scene_job *job = runner->job;
    run_phase(runner, PHASE_FIND_TOUCHING, job->max_contacts);
    if (runner->call->device == NO_DEVICE) {
        run_batches(runner, PHASE_DIFFERENTIATE, PHASE_SUM_TOUCHING);
        return;
    }
    run_phase(runner, PHASE_QUEUE_TOUCHING, job->max_pairs);
    job->stage = STAGE_CLOSED_FORM;
    run_phase(runner, PHASE_DIFFERENTIATE, job->max_pairs);
    job->stage = STAGE_MANIFOLD;
    run_phase(runner, PHASE_DIFFERENTIATE, job->max_pairs);
    if (has_composites(runner->call->shapes)) {
        run_phase(runner, PHASE_DIFFERENTIATE_COMPOSITES, job->max_pairs);
    }
    run_phase(runner, PHASE_SUM_TOUCHING, job->row_count);
}

static bool needs_scratch(scene_pipeline pipeline) {
    return pipeline == PIPELINE_COLLIDE || pipeline == PIPELINE_DERIVATIVE;
}

static void run_phases(phase_runner *runner) {
    switch (runner->pipeline) {
    case PIPELINE_BOUNDS:
        run_phase(runner, PHASE_BOUNDS, runner->job->geom_count);
        break;
    case PIPELINE_OWN_RAYS:
    case PIPELINE_RAYS:
        run_phase(runner, PHASE_RAYS, runner->job->rays.count);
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
    case PIPELINE_DERIVATIVE:
        run_derivative_phases(runner);
        break;
    }
}

/* A phase_function. */
static void run_on_gpu(phase_runner *runner, int phase, int items) {
    const scene_call *call = runner->call;
    runner->job->item_count = items;
    if (runner->result == ABUT_OK) {
        runner->result = abut_cuda_launch_scene(call->context->cuda, call->device, call->shapes,
                                                call->geoms.precision, phase, runner->job,
                                                call->options.stream, runner->error);
    }
}

static scene_range range_of_block(const phase_runner *runner, int phase, int items) {
    return (scene_range){.job = runner->job,
                         .phase = phase,
                         .first_env = runner->first_env,
                         .end_env = runner->end_env,
                         .first_item = 0,
                         .end_item = items,
                         .stop = runner->call->options.stop};
}

/* A phase_function, for a thread that is already in the kernels' floating-point mode. */
static void run_on_this_thread(phase_runner *runner, int phase, int items) {
    scene_range range = range_of_block(runner, phase, items);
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

/* A phase_function. A team's phase has one thread, but for the narrow phase's. */
static void run_on_all_threads(phase_runner *runner, int phase, int items) {
    const scene_call *call = runner->call;
    shared_phase shared = {runner->kernel, range_of_block(runner, phase, items)};
    const bool is_shared = work_of_phase(phase) != WORK_BY_TEAM || phase == PHASE_RECALL;
    abut_cpu_run(context_pool(call->context), &call->options, run_items, &shared,
                 is_shared ? items : 1);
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
    if (!needs_scratch(runner->pipeline)) {
        run_phases(runner);
        return;
    }
    const abut_scene *scene = runner->call->scene;
    /* A step that was stopped, or cut short by a fork, may have left its geoms' failures. */
    for (int env = runner->first_env; env < runner->end_env; env++) {
        runner->job->environments[env].failures = 0;
    }
    int scratch = claim_scratch(&scene->scratches);
    runner->job->scratch = scene->scratches.arrays[scratch];
    runner->job->scratch.first_env = runner->first_env;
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

/* In a child that was forked during a step, threads that no longer exist still have their claims.
 */
static void drop_stale_claims(const scene_scratches *scratches) {
    for (int scratch = 0; scratch < scratches->count; scratch++) {
        atomic_store(&scratches->busy[scratch], false);
    }
}

/* Whether one environment is enough work for all the threads. */
static bool has_large_environments(const phase_runner *runner) {
    if (runner->pipeline == PIPELINE_RAYS) {
        return runner->job->rays.count >= LARGE_SCENE_RAYS;
    }
    return needs_scratch(runner->pipeline) ? is_large_scene(runner->call->scene)
                                           : runner->job->geom_count >= LARGE_SCENE_GEOMS;
}

static void run_on_cpu(phase_runner *runner) {
    const scene_call *call = runner->call;
    scene_job *job = runner->job;
    job->geoms.shapes = abut_table_view(call->shapes, call->shapes->block, call->geoms.precision);
    job->static_geoms.shapes = job->geoms.shapes;
    runner->kernel = abut_cpu_scene_kernel(context_cpu(call->context), call->geoms.precision);
    runner->block_envs = needs_scratch(runner->pipeline) ? call->scene->scratches.block_envs
                                                         : BLOCK_ENVS_WITHOUT_SCRATCH;
    if (needs_scratch(runner->pipeline)) {
        drop_stale_claims(&call->scene->scratches);
    }
    long long blocks = (job->env_count + runner->block_envs - 1LL) / runner->block_envs;
    if (has_large_environments(runner)) {
        runner->run = run_on_all_threads;
        run_blocks(runner, 0, blocks * WORK_PER_BLOCK);
    } else {
        runner->run = run_on_this_thread;
        abut_cpu_run(context_pool(call->context), &call->options, run_blocks, runner,
                     blocks * WORK_PER_BLOCK);
    }
}

abut_result abut_run_pipeline(scene_call *call, scene_pipeline pipeline, abut_error *error) {
    phase_runner runner = {
        .call = call, .pipeline = pipeline, .job = &call->job, .result = ABUT_OK, .error = error};
    if (call->device == NO_DEVICE) {
        run_on_cpu(&runner);
        return abut_cpu_result(&call->options, error);
    }
    const bool has_no_scene = pipeline == PIPELINE_BOUNDS || pipeline == PIPELINE_OWN_RAYS;
    const cuda_turns turns = has_no_scene ? (cuda_turns){0} : call->scene->turns;
    TRY(abut_cuda_begin_turn(&turns, call->options.stream, error));
    runner.run = run_on_gpu;
    run_phases(&runner);
    TRY(runner.result);
    return abut_cuda_end_turn(&turns, call->options.stream, error);
}
