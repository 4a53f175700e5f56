/* Enters and leaves a GPU's primary context. */
#include "backends/cuda_device.h"

#include <stddef.h>

#include "abut/core.h"
#include "backends/cuda_driver.h"
#include "core/error.h"

abut_result abut_cuda_enter(int device, device_scope *scope, abut_error *error) {
    const cuda_driver *driver = abut_driver();
    TRY(abut_driver_check(driver->device(&scope->device, device), "find the device", error));
    TRY(abut_driver_check(driver->retain(&scope->context, scope->device), "open the device",
                          error));
    abut_result result = abut_driver_check(driver->push(scope->context), "open the device", error);
    if (result != ABUT_OK) {
        (void)driver->release(scope->device);
        return result;
    }
    /* In the relaxed mode, a thread may allocate and synchronise while it captures a graph. The
     * exchange leaves the mode that the thread had. */
    scope->callers_capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    (void)driver->exchange_capture_mode(&scope->callers_capture_mode);
    return ABUT_OK;
}

void abut_cuda_leave(device_scope *scope, resource_change change) {
    const cuda_driver *driver = abut_driver();
    CUcontext popped = NULL;
    (void)driver->exchange_capture_mode(&scope->callers_capture_mode);
    (void)driver->pop(&popped);
    for (int released = 0; released < (int)change; released++) {
        (void)driver->release(scope->device);
    }
}
