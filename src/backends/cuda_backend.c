#include "backends/cuda_backend.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cuda_compiler.h"
#include "backends/cuda_driver.h"
#include "backends/cuda_images.h"
#include "core/error.h"

#define CHECK(call, doing) abut_driver_check(abut_driver()->call, doing, error)

/* A batch that cannot fill the GPU is spread over more of its multiprocessors. */
#define SMALL_BATCH 16384
#define SMALL_BLOCK 64

/* What a module is for. The built-in ones have no users' sources. */
typedef struct {
    unsigned long long user_sources[2];
    int device;
    short kernel, precision;
} module_key;

/* Each holds a reference to its device's primary context. */
typedef struct loaded_module {
    struct loaded_module *next;
    module_key key;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
} loaded_module;

/* The list only grows at its head, so it is read without the lock. */
struct cuda_modules {
    pthread_mutex_t loading;
    _Atomic(loaded_module *) first;
};

/* A spell of set-up on a device. It is not part of any graph that the thread is capturing. */
typedef struct {
    CUdevice device;
    CUcontext context;
    CUstreamCaptureMode capture_mode;
} visit;

static abut_result enter(int ordinal, visit *v, abut_error *error) {
    TRY(CHECK(device(&v->device, ordinal), "find the device"));
    TRY(CHECK(retain(&v->context, v->device), "open the device"));
    abut_result result = CHECK(push(v->context), "open the device");
    if (result != ABUT_OK) {
        (void)abut_driver()->release(v->device);
        return result;
    }
    v->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    (void)abut_driver()->exchange_capture_mode(&v->capture_mode);
    return ABUT_OK;
}

/* Whatever outlives a visit keeps its reference to the primary context, and a later visit that
 * frees it gives up two. */
static void leave(visit *v, int references) {
    CUcontext popped = NULL;
    (void)abut_driver()->exchange_capture_mode(&v->capture_mode);
    (void)abut_driver()->pop(&popped);
    for (int k = 0; k < references; k++) {
        (void)abut_driver()->release(v->device);
    }
}

static abut_result load_module(loaded_module *to, const void *image, abut_error *error) {
    visit v;
    TRY(enter(to->key.device, &v, error));
    to->context = v.context;
    abut_result result = CHECK(load_module(&to->module, image), "load the kernels");
    if (result == ABUT_OK) {
        result = CHECK(find_function(&to->kernel, to->module, "abut_kernel"), "load the kernels");
        if (result != ABUT_OK) {
            (void)abut_driver()->unload_module(to->module);
        }
    }
    leave(&v, result != ABUT_OK);
    return result;
}

static abut_result add_module(cuda_modules *modules, module_key key, const abut_pairs_state *pairs,
                              abut_error *error) {
    const cuda_image *image = &abut_cuda_images[key.kernel][key.precision];
    char *ptx = NULL;
    loaded_module *added = calloc(1, sizeof *added);
    if (!added) {
        return FAIL(error, ABUT_ERROR_MEMORY, "no memory for a module");
    }
    added->key = key;
    added->next = atomic_load(&modules->first);
    abut_result result = key.user_sources[0] || key.user_sources[1]
                             ? abut_compile_user_shapes(image->source, pairs, &ptx, error)
                             : ABUT_OK;
    result = result == ABUT_OK ? load_module(added, ptx ? ptx : image->binary, error) : result;
    free(ptx);
    if (result == ABUT_OK) {
        atomic_store(&modules->first, added);
    } else {
        free(added);
    }
    return result;
}

static const loaded_module *find_module(cuda_modules *modules, module_key key) {
    const loaded_module *each = atomic_load(&modules->first);
    while (each && memcmp(&each->key, &key, sizeof key) != 0) {
        each = each->next;
    }
    return each;
}

/* `pairs` is read only if the key has users' sources. */
static abut_result ensure_loaded(cuda_modules *modules, module_key key,
                                 const abut_pairs_state *pairs, abut_error *error) {
    abut_result result = ABUT_OK;
    if (!find_module(modules, key)) {
        pthread_mutex_lock(&modules->loading);
        result = find_module(modules, key) ? ABUT_OK : add_module(modules, key, pairs, error);
        pthread_mutex_unlock(&modules->loading);
    }
    return result;
}

abut_result abut_cuda_create(int device, cuda_modules **modules, abut_error *error) {
    TRY(abut_driver_start(error));
    cuda_modules *made = calloc(1, sizeof *made);
    if (!made) {
        return FAIL(error, ABUT_ERROR_MEMORY, "no memory for a context");
    }
    pthread_mutex_init(&made->loading, NULL);
    abut_result result = ABUT_OK;
    for (int k = 0; k < 2 * KERNEL_COUNT && device >= 0 && result == ABUT_OK; k++) {
        result = ensure_loaded(made, (module_key){{0, 0}, device, (short)(k / 2), (short)(k % 2)},
                               NULL, error);
    }
    if (result != ABUT_OK) {
        abut_cuda_destroy(made);
        made = NULL;
    }
    *modules = made;
    return result;
}

void abut_cuda_destroy(cuda_modules *modules) {
    if (!modules) {
        return;
    }
    for (loaded_module *each = atomic_load(&modules->first), *next; each; each = next) {
        visit v;
        if (enter(each->key.device, &v, NULL) == ABUT_OK) {
            (void)abut_driver()->unload_module(each->module);
            leave(&v, 2);
        }
        next = each->next;
        free(each);
    }
    pthread_mutex_destroy(&modules->loading);
    free(modules);
}

/* Memory from pools and virtual mappings has no context, so this goes by the device's ordinal. */
abut_result abut_cuda_locate(const void *memory, int *device, abut_error *error) {
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    int ordinal = -1;
    void *answers[] = {&type, &ordinal};
    CUresult result = abut_driver()->pointer_attributes(2, asked, answers, (uintptr_t)memory);
    if (result != CUDA_ERROR_NOT_INITIALIZED) { /* a forked child has only host memory */
        TRY(abut_driver_check(result, "tell where an array is", error));
    }
    *device = type == CU_MEMORYTYPE_DEVICE ? ordinal : -1;
    return *device < MAX_DEVICES
               ? ABUT_OK
               : REFUSE(error, "an array is on GPU %d; the limit is %d", *device, MAX_DEVICES - 1);
}

/* Fills new memory from the host, or with zeros. A private stream keeps this clear of the caller's
 * work, and waiting for it makes the contents visible to every other stream. */
static abut_result initialise(CUdeviceptr memory, const void *contents, size_t bytes,
                              abut_error *error) {
    CUstream stream = NULL;
    TRY(CHECK(create_stream(&stream, CU_STREAM_NON_BLOCKING), "create a stream"));
    abut_result result =
        contents ? CHECK(copy(memory, (uintptr_t)contents, bytes, stream), "copy a shape table")
                 : CHECK(fill(memory, 0, bytes, stream), "clear memory");
    result = result == ABUT_OK ? CHECK(synchronize(stream), "fill memory") : result;
    (void)abut_driver()->destroy_stream(stream);
    return result;
}

static abut_result allocate(int device, const void *contents, size_t bytes, void **memory,
                            abut_error *error) {
    visit v;
    TRY(enter(device, &v, error));
    CUdeviceptr address = 0;
    abut_result result = CHECK(allocate(&address, bytes), "allocate memory");
    if (result == ABUT_OK) {
        result = initialise(address, contents, bytes, error);
        if (result != ABUT_OK) {
            (void)abut_driver()->free(address);
        }
    }
    leave(&v, result != ABUT_OK);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
    *memory = result == ABUT_OK ? (void *)(uintptr_t)address : NULL;
    return result;
}

abut_result abut_cuda_allocate(int device, size_t bytes, void **memory, abut_error *error) {
    return allocate(device, NULL, bytes, memory, error);
}

void abut_cuda_free(int device, void *memory) {
    visit v;
    if (enter(device, &v, NULL) == ABUT_OK) {
        leave(&v, abut_driver()->free((uintptr_t)memory) == CUDA_SUCCESS ? 2 : 1);
    }
}

abut_result abut_cuda_copy(int device, void *to, const void *from, size_t bytes, void *stream,
                           abut_error *error) {
    visit v;
    TRY(enter(device, &v, error));
    abut_result result = CHECK(copy((uintptr_t)to, (uintptr_t)from, bytes, stream), "copy memory");
    result = result == ABUT_OK ? CHECK(synchronize(stream), "finish the stream's work") : result;
    leave(&v, 1);
    return result;
}

abut_result abut_cuda_prepare(int device, const abut_shapes *shapes, abut_error *error) {
    if (device < 0) {
        return REFUSE(error, "options.device was -1, so the context has no GPU of its own");
    }
    if (!atomic_load(&shapes->device_copies[device])) {
        void *copy = NULL;
        void *none = NULL;
        TRY(allocate(device, shapes->block, shapes->bytes, &copy, error));
        if (!atomic_compare_exchange_strong(&shapes->device_copies[device], &none, copy)) {
            abut_cuda_free(device, copy); /* another thread was first */
        }
    }
    return ABUT_OK;
}

void abut_cuda_drop_table(const abut_shapes *shapes) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        void *copy = atomic_load(&shapes->device_copies[device]);
        if (copy) {
            abut_cuda_free(device, copy);
        }
    }
}

static abut_result launch(const loaded_module *on, long long count, unsigned block, void *argument,
                          void *stream, abut_error *error) {
    unsigned threads = count < SMALL_BATCH ? SMALL_BLOCK : block;
    unsigned blocks = (unsigned)((count + threads - 1) / threads);
    CUcontext popped = NULL;
    TRY(CHECK(push(on->context), "open the device"));
    abut_result result =
        CHECK(launch(on->kernel, blocks, 1, 1, threads, 1, 1, 0, stream, &argument, NULL),
              "launch the kernel");
    (void)abut_driver()->pop(&popped);
    return result;
}

abut_result abut_cuda_solve(cuda_modules *modules, int device, const abut_pairs_state *pairs,
                            pair_job *job, void *stream, abut_error *error) {
    const unsigned smooth = ~EXACT_FAMILY_SET;
    const unsigned a = pairs->shapes_a->families;
    const unsigned b = pairs->shapes_b->families;
    const bool growth = job->query.uses_newton;
    const bool needed[KERNEL_COUNT] = {growth && a & smooth && b & smooth,
                                       !growth || (a | b) & ~smooth};
    const unsigned blocks[KERNEL_COUNT] = {pairs->precision == ABUT_FLOAT32 ? CUDA_NEWTON_BLOCK_32
                                                                            : CUDA_NEWTON_BLOCK_64,
                                           CUDA_CONVEX_BLOCK};
    module_key key = {{pairs->shapes_a->user_sources, pairs->shapes_b->user_sources},
                      device,
                      0,
                      (short)pairs->precision};
    for (key.kernel = 0; key.kernel < KERNEL_COUNT; key.kernel++) {
        TRY(needed[key.kernel] ? ensure_loaded(modules, key, pairs, error) : ABUT_OK);
    }
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        const abut_shapes *shapes = side == SIDE_A ? pairs->shapes_a : pairs->shapes_b;
        TRY(abut_cuda_prepare(device, shapes, error));
        job->sides[side].shapes =
            abut_table_view(shapes, atomic_load(&shapes->device_copies[device]), pairs->precision);
    }
    job->mixed = needed[KERNEL_CONVEX];
    for (key.kernel = 0; key.kernel < KERNEL_COUNT; key.kernel++) {
        TRY(needed[key.kernel]
                ? launch(find_module(modules, key), job->inner_count * job->outer_count,
                         blocks[key.kernel], job, stream, error)
                : ABUT_OK);
    }
    return ABUT_OK;
}

abut_result abut_cuda_scene(cuda_modules *modules, int device, const abut_shapes *shapes,
                            abut_precision precision, scene_job *job, void *stream,
                            abut_error *error) {
    module_key key = {
        {shapes->user_sources, shapes->user_sources}, device, KERNEL_SCENE, (short)precision};
    const abut_pairs_state tables = {.shapes_a = shapes, .shapes_b = shapes};
    TRY(ensure_loaded(modules, key, &tables, error));
    TRY(abut_cuda_prepare(device, shapes, error));
    job->geoms.shapes =
        abut_table_view(shapes, atomic_load(&shapes->device_copies[device]), precision);
    return launch(find_module(modules, key), (long long)job->env_count * job->item_count,
                  CUDA_CONVEX_BLOCK, job, stream, error);
}
