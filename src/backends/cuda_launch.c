/* Chooses the CUDA kernels that a job needs, and launches them with one thread for each item. */
#include "backends/cuda_launch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/shape_table.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/cuda_driver.h"
#include "backends/cuda_images.h"
#include "backends/cuda_memory.h"
#include "backends/cuda_modules.h"
#include "core/error.h"
#include "shapes/table.h"

/* A batch that cannot fill the GPU gets small blocks, which spread over more multiprocessors. */
#define SMALL_BATCH 16384
#define SMALL_BLOCK 64

/* A team grows until there are about this many threads in all, which fill a large GPU, or until
 * each member has no more than a few items. */
#define THREADS_TO_FILL_GPU (1 << 17)
#define MIN_ITEMS_PER_MEMBER 4

typedef struct {
    unsigned grid, block;
} launch_shape;

static launch_shape thread_for_each(long long items, unsigned full_block) {
    unsigned block = items < SMALL_BATCH ? SMALL_BLOCK : full_block;
    return (launch_shape){(unsigned)((items + block - 1) / block), block};
}

/* The job is the kernel's one parameter, which the driver copies before this returns. */
static abut_result launch(const cuda_kernel *kernel, CUfunction function, launch_shape shape,
                          void *job, void *stream, abut_error *error) {
    const cuda_driver *driver = abut_driver();
    TRY(abut_driver_check(driver->push(kernel->context), "open the device", error));
    CUresult launched =
        driver->launch(function, shape.grid, 1, 1, shape.block, 1, 1, 0, stream, &job, NULL);
    abut_result result = abut_driver_check(launched, "launch the kernel", error);
    CUcontext popped = NULL;
    (void)driver->pop(&popped);
    return result;
}

abut_result abut_cuda_view_table(int device, const abut_shapes *shapes, abut_precision precision,
                                 shape_table *view, abut_error *error) {
    TRY(abut_cuda_upload_table(device, shapes, error));
    *view = abut_table_view(shapes, atomic_load(&shapes->device_copies[device]), precision);
    return ABUT_OK;
}

abut_result abut_cuda_launch_pairs(cuda_modules *modules, int device, const abut_pairs_state *pairs,
                                   pair_job *job, void *stream, abut_error *error) {
    /* The pairs' rows are on the GPU, so the choice goes by what the tables hold. If several
     * kernels are launched, each runs over the whole batch and skips the others' pairs. */
    const abut_shapes *const tables[2] = {pairs->shapes_a, pairs->shapes_b};
    unsigned families_a = tables[SIDE_A]->families;
    unsigned families_b = tables[SIDE_B]->families;
    bool both_have_smooth = (families_a & ~EXACT_FAMILY_SET) && (families_b & ~EXACT_FAMILY_SET);
    bool either_has_exact = (families_a | families_b) & EXACT_FAMILY_SET;
    bool needs_newton = job->query.uses_newton && both_have_smooth;
    bool needs_composite = has_composites(tables[SIDE_A]) || has_composites(tables[SIDE_B]);
    unsigned convex_families = ~families_with(TRAIT_COMPOSITE);
    bool needs_convex = (!job->query.uses_newton || either_has_exact) &&
                        (families_a & convex_families) && (families_b & convex_families);
    /* With one family in each table, the Newton kernel need not sort or skip any pair. */
    job->mixed = (families_a & (families_a - 1)) || (families_b & (families_b - 1));

    /* All the set-up comes first, so that if it fails nothing has been written. */
    abut_precision precision = pairs->precision;
    cuda_kernel newton = {0};
    cuda_kernel convex = {0};
    cuda_kernel composite = {0};
    if (needs_newton) {
        TRY(abut_cuda_get_kernel(modules, device, KERNEL_NEWTON, precision, tables, &newton,
                                 error));
    }
    if (needs_convex) {
        TRY(abut_cuda_get_kernel(modules, device, KERNEL_CONVEX, precision, tables, &convex,
                                 error));
    }
    if (needs_composite) {
        TRY(abut_cuda_get_kernel(modules, device, KERNEL_COMPOSITE, precision, tables, &composite,
                                 error));
    }
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        TRY(abut_cuda_view_table(device, tables[side], precision, &job->sides[side].shapes, error));
    }

    long long count = job->inner_count * job->outer_count;
    if (needs_newton) {
        unsigned block = precision == ABUT_FLOAT32 ? CUDA_NEWTON_BLOCK_32 : CUDA_NEWTON_BLOCK_64;
        TRY(launch(&newton, newton.pairs, thread_for_each(count, block), job, stream, error));
    }
    if (needs_convex) {
        job->scratch = convex.scratch;
        TRY(launch(&convex, convex.pairs, thread_for_each(count, CUDA_CONVEX_BLOCK), job, stream,
                   error));
    }
    if (needs_composite) {
        job->scratch = composite.scratch;
        TRY(launch(&composite, composite.pairs, thread_for_each(count, CUDA_CONVEX_BLOCK), job,
                   stream, error));
    }
    return ABUT_OK;
}

static launch_shape shape_of_phase(const scene_job *job, int phase) {
    const long long items = (long long)job->env_count * job->item_count;
    if (work_of_phase(phase) == WORK_BY_TEAM) {
        unsigned team = CUDA_WARP;
        while (team < CUDA_SCENE_BLOCK && (long long)job->env_count * team < THREADS_TO_FILL_GPU &&
               (unsigned)job->item_count > MIN_ITEMS_PER_MEMBER * team) {
            team *= 2;
        }
        return (launch_shape){(unsigned)job->env_count, team};
    }
    if (work_of_phase(phase) == WORK_BY_QUEUE) {
        /* Each warp is a block, so that a short queue spreads over all the multiprocessors. */
        const long long threads = items < THREADS_TO_FILL_GPU ? items : THREADS_TO_FILL_GPU;
        return (launch_shape){(unsigned)((threads + CUDA_WARP - 1) / CUDA_WARP), CUDA_WARP};
    }
    return thread_for_each(items, CUDA_CONVEX_BLOCK);
}

abut_result abut_cuda_launch_scene(cuda_modules *modules, int device, const abut_shapes *shapes,
                                   abut_precision precision, int phase, scene_job *job,
                                   void *stream, abut_error *error) {
    const abut_shapes *const tables[2] = {shapes, shapes};
    cuda_kernel kernel;
    TRY(abut_cuda_get_kernel(modules, device, module_of_phase(phase), precision, tables, &kernel,
                             error));
    TRY(abut_cuda_view_table(device, shapes, precision, &job->geoms.shapes, error));
    job->static_geoms.shapes = job->geoms.shapes;
    job->pool = kernel.scratch;
    const launch_shape shape = shape_of_phase(job, phase);
    return shape.grid > 0 ? launch(&kernel, kernel.phases[phase], shape, job, stream, error)
                          : ABUT_OK;
}

abut_result abut_cuda_launch_motion(const cuda_kernel *module, int kernel, long long count,
                                    void *job, void *stream, abut_error *error) {
    return launch(module, module->motions[kernel], thread_for_each(count, CUDA_CONVEX_BLOCK), job,
                  stream, error);
}
