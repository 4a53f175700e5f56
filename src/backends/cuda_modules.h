/* A context's cache of CUDA modules. A module is one solver's kernel, or a scene's, in one
 * precision on one GPU. It is loaded at first use, and compiled then if the tables hold users'
 * shapes. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_MODULES_H
#define ABUT_SOURCE_BACKENDS_CUDA_MODULES_H

#include "abi/motion_jobs.h"
#include "abi/scene_job.h"
#include "abi/scratch_pool.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/cuda_driver.h"
#include "backends/cuda_images.h"

typedef struct cuda_modules cuda_modules;

/* What a launch needs of a module. */
typedef struct {
    CUcontext context;
    CUfunction pairs; /* the modules of scenes and of motions have none */
    CUfunction motions[MOTION_KERNEL_COUNT];
    CUfunction phases[PHASE_COUNT];
    scratch_pool *scratch; /* for the job; NULL for the Newton kernel, which needs none */
} cuda_kernel;

static inline int module_of_phase(int phase) {
    return phase < FIRST_COMPOSITE_PHASE ? KERNEL_SCENE : KERNEL_COMPOSITE;
}

/* Starts the driver, and loads every built-in module on the device, unless that is NO_DEVICE.
 * `modules` is written only on success. */
abut_result abut_cuda_create_modules(int device, cuda_modules **modules, abut_error *error);

/* Accepts NULL. */
void abut_cuda_destroy_modules(cuda_modules *modules);

/* Finds or loads the kernel that can solve the shapes of both sides' tables. `kind` is one of the
 * KERNEL_ values of cuda_images.h. Several threads may call this at once. */
abut_result abut_cuda_get_kernel(cuda_modules *modules, int device, int kind,
                                 abut_precision precision, const abut_shapes *const tables[2],
                                 cuda_kernel *kernel, abut_error *error);

#endif
