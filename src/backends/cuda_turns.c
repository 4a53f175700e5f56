/* The event by which calls take turns. */
#include "backends/cuda_turns.h"

#include <stdbool.h>
#include <stddef.h>

#include "abut/core.h"
#include "backends/cuda_device.h"
#include "backends/cuda_driver.h"
#include "core/error.h"

abut_result abut_cuda_open_turns(int device, cuda_turns *turns, abut_error *error) {
    device_scope scope;
    TRY(abut_cuda_enter(device, &scope, error));
    CUevent event = NULL;
    const abut_result result = abut_driver_check(
        abut_driver()->create_event(&event, CU_EVENT_DISABLE_TIMING), "create an event", error);
    if (result == ABUT_OK) {
        *turns = (cuda_turns){device, event};
    }
    abut_cuda_leave(&scope, result == ABUT_OK ? RESOURCE_CREATED : RESOURCE_UNCHANGED);
    return result;
}

void abut_cuda_close_turns(const cuda_turns *turns) {
    device_scope scope;
    if (turns->last_call && abut_cuda_enter(turns->device, &scope, NULL) == ABUT_OK) {
        const CUresult result = abut_driver()->destroy_event(turns->last_call);
        abut_cuda_leave(&scope, result == CUDA_SUCCESS ? RESOURCE_DESTROYED : RESOURCE_UNCHANGED);
    }
}

/* Waiting for an event that has never been recorded does nothing. */
static abut_result mark_turn(const cuda_turns *turns, void *stream, bool is_end,
                             abut_error *error) {
    if (!turns->last_call) {
        return ABUT_OK;
    }
    const cuda_driver *driver = abut_driver();
    device_scope scope;
    TRY(abut_cuda_enter(turns->device, &scope, error));
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = driver->is_capturing(stream, &capture);
    if (result == CUDA_SUCCESS && capture == CU_STREAM_CAPTURE_STATUS_NONE) {
        result = is_end ? driver->record_event(turns->last_call, stream)
                        : driver->wait_for_event(stream, turns->last_call, 0);
    }
    abut_cuda_leave(&scope, RESOURCE_UNCHANGED);
    return abut_driver_check(result, "put a scene's calls in order", error);
}

abut_result abut_cuda_begin_turn(const cuda_turns *turns, void *stream, abut_error *error) {
    return mark_turn(turns, stream, false, error);
}

abut_result abut_cuda_end_turn(const cuda_turns *turns, void *stream, abut_error *error) {
    return mark_turn(turns, stream, true, error);
}
