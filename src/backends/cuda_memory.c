/* Allocates, copies and locates memory on a GPU, and keeps each GPU's copy of a shape table. */
#include "backends/cuda_memory.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "abut/core.h"
#include "abut/shapes.h"
#include "backends/cuda_device.h"
#include "backends/cuda_driver.h"
#include "core/error.h"
#include "shapes/table.h"

/* Memory from pools and virtual mappings has no context, so this goes by the device's ordinal. */
abut_result abut_cuda_locate(const void *memory, int *device, abut_error *error) {
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned memory_type = 0;
    int ordinal = NO_DEVICE;
    void *values[] = {&memory_type, &ordinal};
    CUresult result = abut_driver()->pointer_attributes(sizeof attributes / sizeof *attributes,
                                                        attributes, values, (uintptr_t)memory);
    /* The driver does not work in a forked child, which therefore has only host memory. */
    if (result != CUDA_ERROR_NOT_INITIALIZED) {
        TRY(abut_driver_check(result, "tell where an array is", error));
    }
    *device = memory_type == CU_MEMORYTYPE_DEVICE && ordinal >= 0 ? ordinal : NO_DEVICE;
    if (*device >= MAX_DEVICES) {
        return REFUSE(error, "an array is on GPU %d; the limit is %d", *device, MAX_DEVICES - 1);
    }
    return ABUT_OK;
}

/* Fills new memory with the contents, or with zeros if they are NULL. A private stream keeps this
 * clear of the caller's work, and waiting for it makes the contents visible to every stream. */
static abut_result fill_new_memory(CUdeviceptr memory, const void *contents, size_t bytes,
                                   abut_error *error) {
    const cuda_driver *driver = abut_driver();
    CUstream stream = NULL;
    TRY(abut_driver_check(driver->create_stream(&stream, CU_STREAM_NON_BLOCKING), "create a stream",
                          error));
    abut_result result;
    if (contents) {
        result = abut_driver_check(driver->copy(memory, (uintptr_t)contents, bytes, stream),
                                   "copy a shape table", error);
    } else {
        result = abut_driver_check(driver->fill(memory, 0, bytes, stream), "clear memory", error);
    }
    if (result == ABUT_OK) {
        result = abut_driver_check(driver->synchronize(stream), "fill memory", error);
    }
    (void)driver->destroy_stream(stream);
    return result;
}

/* `memory` is written only on success. */
static abut_result allocate_filled(int device, const void *contents, size_t bytes, void **memory,
                                   abut_error *error) {
    const cuda_driver *driver = abut_driver();
    device_scope scope;
    TRY(abut_cuda_enter(device, &scope, error));
    CUdeviceptr address = 0;
    abut_result result =
        abut_driver_check(driver->allocate(&address, bytes), "allocate memory", error);
    if (result == ABUT_OK) {
        result = fill_new_memory(address, contents, bytes, error);
        if (result == ABUT_OK) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
            *memory = (void *)(uintptr_t)address;
        } else {
            (void)driver->free(address);
        }
    }
    abut_cuda_leave(&scope, result == ABUT_OK ? RESOURCE_CREATED : RESOURCE_UNCHANGED);
    return result;
}

abut_result abut_cuda_allocate(int device, size_t bytes, void **memory, abut_error *error) {
    return allocate_filled(device, NULL, bytes, memory, error);
}

void abut_cuda_free(int device, void *memory) {
    device_scope scope;
    if (abut_cuda_enter(device, &scope, NULL) == ABUT_OK) {
        CUresult result = abut_driver()->free((uintptr_t)memory);
        abut_cuda_leave(&scope, result == CUDA_SUCCESS ? RESOURCE_DESTROYED : RESOURCE_UNCHANGED);
    }
}

abut_result abut_cuda_copy(int device, void *to, const void *from, size_t bytes, void *stream,
                           abut_error *error) {
    const cuda_driver *driver = abut_driver();
    device_scope scope;
    TRY(abut_cuda_enter(device, &scope, error));
    abut_result result = abut_driver_check(
        driver->copy((uintptr_t)to, (uintptr_t)from, bytes, stream), "copy memory", error);
    if (result == ABUT_OK) {
        result = abut_driver_check(driver->synchronize(stream), "finish the stream's work", error);
    }
    abut_cuda_leave(&scope, RESOURCE_UNCHANGED);
    return result;
}

abut_result abut_cuda_upload_block(int device, const void *block, size_t bytes,
                                   _Atomic(void *) *copies, abut_error *error) {
    if (device == NO_DEVICE) {
        return REFUSE(error, "options.device was -1, so the context has no GPU of its own");
    }
    if (atomic_load(&copies[device])) {
        return ABUT_OK;
    }
    void *copy = NULL;
    TRY(allocate_filled(device, block, bytes, &copy, error));
    void *expected = NULL;
    if (!atomic_compare_exchange_strong(&copies[device], &expected, copy)) {
        /* Another thread made its copy first. */
        abut_cuda_free(device, copy);
    }
    return ABUT_OK;
}

abut_result abut_cuda_upload_table(int device, const abut_shapes *shapes, abut_error *error) {
    return abut_cuda_upload_block(device, shapes->block, shapes->bytes, shapes->device_copies,
                                  error);
}

void abut_cuda_free_copies(_Atomic(void *) *copies) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        void *copy = atomic_load(&copies[device]);
        if (copy) {
            abut_cuda_free(device, copy);
        }
    }
}
