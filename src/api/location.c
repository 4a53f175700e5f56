/* Asks the CUDA driver where each of a call's arrays is. */
#include "api/location.h"

#include <stdio.h>

#include "abut/context.h"
#include "abut/core.h"
#include "api/binding.h"
#include "backends/context.h"
#include "backends/cuda_device.h"
#include "backends/cuda_memory.h"
#include "core/error.h"
#include "core/fields.h"

#define PLACE_TEXT_BYTES 32

static const char *describe_place(int device, char text[PLACE_TEXT_BYTES]) {
    if (device == NO_DEVICE) {
        return "in host memory";
    }
    (void)snprintf(text, PLACE_TEXT_BYTES, "on GPU %d", device);
    return text;
}

abut_result abut_locate_fields(const abut_context *context, const field_binding *binding,
                               int *device, abut_error *error) {
    *device = NO_DEVICE;
    if (!context_has_gpu(context) || binding->count == 0) {
        return ABUT_OK;
    }
    const field_use *first = &binding->fields[0].use;
    TRY(abut_cuda_locate(first->array.data, device, error));
    for (int k = 1; k < binding->count; k++) {
        const field_use *other = &binding->fields[k].use;
        int other_device = NO_DEVICE;
        TRY(abut_cuda_locate(other->array.data, &other_device, error));
        if (other_device != *device) {
            char other_place[PLACE_TEXT_BYTES];
            char first_place[PLACE_TEXT_BYTES];
            return REFUSE(error, "%s is %s but %s is %s; all fields must be in one place",
                          other->name, describe_place(other_device, other_place), first->name,
                          describe_place(*device, first_place));
        }
    }
    if (*device == NO_DEVICE && !context->pool) {
        return REFUSE(
            error,
            "%s is in host memory, but the back end is CUDA; see abut_allocate and abut_copy",
            first->name);
    }
    return ABUT_OK;
}
