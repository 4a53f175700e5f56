/* Makes a GPU current for a spell of set-up, such as loading a module or allocating memory.
 *
 * All work goes to a device's primary context, which abut shares with the CUDA runtime, and every
 * call leaves the thread's current context as it found it. The driver destroys a primary context
 * with its last reference, so each module and each allocation holds one. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_DEVICE_H
#define ABUT_SOURCE_BACKENDS_CUDA_DEVICE_H

#include "abut/core.h"
#include "backends/cuda_driver.h"

/* In place of a GPU's number: host memory, or the CPU. */
#define NO_DEVICE (-1)

typedef struct {
    CUdevice device;
    CUcontext context;
    CUstreamCaptureMode callers_capture_mode;
} device_scope;

/* What a scope did, which says how many references to the context it gives up as it ends. */
typedef enum {
    RESOURCE_CREATED = 0,   /* The new module or allocation keeps the scope's reference. */
    RESOURCE_UNCHANGED = 1, /* The scope gives up its own. */
    RESOURCE_DESTROYED = 2  /* It gives up its own, and the one that the resource held. */
} resource_change;

/* What is done in the scope is no part of any graph that the thread is capturing. If this fails,
 * there is no scope to leave. */
abut_result abut_cuda_enter(int device, device_scope *scope, abut_error *error);

void abut_cuda_leave(device_scope *scope, resource_change change);

#endif
