/* The order of a scene's phases, and how each back end shares them out. */
#include "backends/cpu_backend.h"
#include "backends/cuda_launch.h"
#include "core/error.h"
#include "scene/scene.h"

#define BLOCK_WEIGHT 256 /* of a block of environments, as the pool counts work */
#define PLAIN_BLOCK 32   /* environments, for work that needs no scratch */

typedef struct runner {
    void (*run)(struct runner *, int phase, int level, int items);
    const scene_target *on;
    scene_job *job;
    scene_work work;
    scene_kernel *kernel;
    scene_range range;
    int block;
    abut_result result;
    abut_error *error;
} runner;

static void run_bvh_phases(runner *r) {
    const scene_job *job = r->job;
    r->run(r, PHASE_BVH_FRAME, 0, 1);
    r->run(r, PHASE_BVH_KEYS, 0, job->key_count);
    r->run(r, PHASE_BVH_SORT, 0, 1);
    for (int level = 0; level < job->level_count; level++) {
        r->run(r, PHASE_BVH_LEVEL, level, job->level_start[level + 1] - job->level_start[level]);
    }
    r->run(r, PHASE_BVH_COUNT, 0, job->geom_count);
    r->run(r, PHASE_BVH_SUM, 0, 1);
    r->run(r, PHASE_BVH_FILL, 0, job->geom_count);
}

static void run_phases(runner *r) {
    if (r->work == WORK_GATHER || r->work == WORK_JOINTS) {
        r->run(r, r->work == WORK_GATHER ? PHASE_GATHER : PHASE_JOINTS, 0, r->job->pair_count);
        return;
    }
    r->run(r, PHASE_BOUNDS, 0, r->job->geom_count);
    if (r->work == WORK_BOUNDS) {
        return;
    }
    if (r->work == WORK_BVH) {
        run_bvh_phases(r);
    } else {
        r->run(r, PHASE_PAIR_LIST, 0, 1);
    }
    r->run(r, PHASE_RECALL, 0, 1);
    for (int phase = PHASE_CULL; phase <= PHASE_COLD; phase++) {
        r->run(r, phase, 0, r->job->max_pairs);
    }
    r->run(r, PHASE_CONTACTS, 0, 1);
}

static void launch(runner *r, int items) {
    r->job->item_count = items;
    if (items > 0 && r->result == ABUT_OK) {
        r->result =
            abut_cuda_launch_scene(r->on->context->cuda, r->on->device, r->on->shapes,
                                   r->on->precision, r->job, r->on->options.stream, r->error);
    }
}

static void run_on_gpu(runner *r, int phase, int level, int items) {
    scene_job *job = r->job;
    job->phase = phase;
    job->step = level;
    if (phase != PHASE_BVH_SORT) {
        launch(r, items);
        return;
    }
    for (job->span = 2; job->span <= job->key_count; job->span *= 2) {
        for (job->step = job->span / 2; job->step > 0; job->step /= 2) {
            launch(r, job->key_count);
        }
    }
}

static void run_here(runner *r, int phase, int level, int items) {
    r->range.phase = phase;
    r->range.level = level;
    r->range.first_item = 0;
    r->range.end_item = items;
    r->kernel(&r->range);
}

static void *shifted(void *pointer, long long bytes) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie before the array until it is indexed */
    return pointer ? (void *)((uintptr_t)pointer + (uintptr_t)bytes) : NULL;
}

/* Moves the job's scratch arrays so that environment `first` falls at the start of one scratch. */
static void point_at_scratch(const runner *r, scene_job *job, int which, long long first) {
    const scene_job *whole = r->job;
    long long start = which * (long long)r->on->scratch->bytes;
    long long real = r->on->precision == ABUT_FLOAT32 ? 4 : 8;
#define SHIFT(member, bytes_each) job->member = shifted(whole->member, start - first * (bytes_each))
    long long bound = whole->lower.inner_stride * real;
    SHIFT(lower.data, bound);
    SHIFT(upper.data, bound);
    SHIFT(center.data, bound);
    SHIFT(radius.data, bound);
    SHIFT(axis.data, bound);
    SHIFT(geom_status.data, whole->geom_count * (long long)sizeof(int));
    SHIFT(candidates, whole->max_pairs * whole->candidate_bytes);
    SHIFT(keys, 2LL * whole->key_count * (long long)sizeof *whole->keys);
    SHIFT(boxes, 6 * real * whole->level_start[whole->level_count]);
    SHIFT(frames, 4 * real);
    SHIFT(offsets, (whole->geom_count + 1LL) * (long long)sizeof(int));
}

/* Takes each block through every phase. No more threads than scratches can have a block at once. */
static void run_blocks(const void *argument, long long begin, long long end) {
    const runner *shared = argument;
    const scene_scratch *scratch =
        shared->work == WORK_LIST || shared->work == WORK_BVH ? shared->on->scratch : NULL;
    runner own = *shared;
    scene_job job = *shared->job;
    own.range.job = own.job = &job;
    for (long long block = (begin + BLOCK_WEIGHT - 1) / BLOCK_WEIGHT; block * BLOCK_WEIGHT < end;
         block++) {
        int first = (int)block * own.block;
        int which = 0;
        own.range.first_env = first;
        own.range.end_env = job.env_count - first < own.block ? job.env_count : first + own.block;
        if (scratch) {
            while (atomic_exchange(&scratch->busy[which], true)) {
                which = (which + 1) % scratch->count;
            }
            point_at_scratch(shared, &job, which, first);
        }
        run_phases(&own);
        if (scratch) {
            atomic_store(&scratch->busy[which], false);
        }
    }
}

static void run_items(const void *argument, long long begin, long long end) {
    const runner *r = argument;
    scene_range range = r->range;
    range.first_item = (int)begin;
    range.end_item = (int)end;
    r->kernel(&range);
}

static void run_shared(runner *r, int phase, int level, int items) {
    r->range.phase = phase;
    r->range.level = level;
    abut_cpu_run(r->on->context ? r->on->context->pool : NULL, r->on->options.threads, run_items, r,
                 items);
}

abut_result abut_run_scene(const scene_target *on, scene_job *job, scene_work work,
                           abut_error *error) {
    runner r = {run_on_gpu, on, job, work, NULL, {.job = job}, PLAIN_BLOCK, ABUT_OK, error};
    if (on->device >= 0) {
        run_phases(&r);
        return r.result;
    }
    job->geoms.shapes = abut_table_view(on->shapes, on->shapes->block, on->precision);
    r.kernel =
        abut_cpu_scene_kernel(on->context ? on->context->cpu : abut_cpu_fastest(), on->precision);
    r.block = work == WORK_LIST || work == WORK_BVH ? on->scratch->environments : r.block;
    long long weight = (job->env_count + r.block - 1LL) / r.block * BLOCK_WEIGHT;
    r.run = job->geom_count >= LARGE_SCENE ? run_shared : run_here;
    if (r.run == run_shared) {
        run_blocks(&r, 0, weight);
    } else {
        abut_cpu_run(on->context ? on->context->pool : NULL, on->options.threads, run_blocks, &r,
                     weight);
    }
    return ABUT_OK;
}
