/* Finds where a call's arrays are, which decides the back end that runs it. */
#ifndef ABUT_SOURCE_API_LOCATION_H
#define ABUT_SOURCE_API_LOCATION_H

#include "abut/context.h"
#include "abut/core.h"
#include "api/binding.h"

/* Sets `device` to the GPU that holds every field, or to NO_DEVICE if all are in host memory. It
 * refuses fields that are in different places, or in a place where the context cannot run. */
abut_result abut_locate_fields(const abut_context *context, const field_binding *binding,
                               int *device, abut_error *error);

#endif
