/* Loads the CUDA driver, and turns its failures into errors that name the cause. */
#include "backends/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "abut/core.h"
#include "core/error.h"
#include "core/symbols.h"

#define DRIVER_LIBRARY "libcuda.so.1"

/* The driver gives its version as 1000 major + 10 minor. */
#define VERSION_MAJOR_UNIT 1000
#define VERSION_MINOR_UNIT 10

/* These are written once, by load_driver. */
static cuda_driver driver;
static abut_error load_failure;
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void find_symbol(void *library, const char *name, void *member) {
    if (!load_symbol(library, name, member)) {
        abut_set_error(&load_failure, ABUT_ERROR_UNAVAILABLE,
                       "the CUDA driver is too old: it lacks %s", name);
    }
}

static void load_driver(void) {
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        abut_set_error(&load_failure, ABUT_ERROR_UNAVAILABLE,
                       "CUDA is not available: no NVIDIA driver was found (%s)", dlerror());
        return;
    }
#define FIND(member, name, suffix, parameters) \
    find_symbol(library, #name #suffix, (void *)&driver.member);
    DRIVER_CALLS(FIND)
}

const cuda_driver *abut_driver(void) { return &driver; }

abut_result abut_driver_start(abut_error *error) {
    if (ABUT_CUDA_MAJOR == 0) {
        return FAIL(
            error, ABUT_ERROR_UNAVAILABLE,
            "CUDA is not available: abut was built without it; build again with nvcc on the PATH");
    }
    pthread_once(&load_once, load_driver);
    if (load_failure.code != ABUT_OK) {
        return FAIL(error, load_failure.code, "%s", load_failure.message);
    }
    int version = 0;
    TRY(abut_driver_check(driver.version(&version), "read its version", error));
    int major = version / VERSION_MAJOR_UNIT;
    int minor = version % VERSION_MAJOR_UNIT / VERSION_MINOR_UNIT;
    if (major < ABUT_CUDA_MAJOR) {
        return FAIL(error, ABUT_ERROR_UNAVAILABLE,
                    "the CUDA driver is too old: it runs CUDA %d.%d, and abut was built with "
                    "CUDA %d; update the driver, or build with an older toolkit",
                    major, minor, ABUT_CUDA_MAJOR);
    }
    return abut_driver_check(driver.init(0), "start", error);
}

/* The failures that a user can mend, in plainer words than the driver's own. */
static const struct {
    CUresult result;
    abut_result code;
    const char *cause;
} known_failures[] = {
    {CUDA_ERROR_OUT_OF_MEMORY, ABUT_ERROR_MEMORY, "the GPU is out of memory"},
    {CUDA_ERROR_NO_DEVICE, ABUT_ERROR_UNAVAILABLE,
     "there is no GPU, or CUDA_VISIBLE_DEVICES hides it"},
    {CUDA_ERROR_INVALID_DEVICE, ABUT_ERROR_UNAVAILABLE, "there is no GPU with that number"},
    {CUDA_ERROR_NOT_INITIALIZED, ABUT_ERROR_UNAVAILABLE,
     "it does not work after fork(); spawn the process instead"},
    {CUDA_ERROR_STUB_LIBRARY, ABUT_ERROR_UNAVAILABLE,
     DRIVER_LIBRARY " is the toolkit's stub, not a driver"},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, ABUT_ERROR_UNAVAILABLE,
     "the driver's library and kernel module differ in version"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, ABUT_ERROR_UNAVAILABLE,
     "this build has no code for this GPU; see ABUT_CUDA_ARCHITECTURES"},
    {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, ABUT_ERROR_UNAVAILABLE,
     "the driver is too old for this build's PTX; update it"},
    {CUDA_ERROR_INVALID_HANDLE, ABUT_ERROR_CUDA,
     "the stream does not belong to the GPU that holds the arrays"},
};

abut_result abut_driver_check(CUresult result, const char *doing, abut_error *error) {
    if (result == CUDA_SUCCESS) {
        return ABUT_OK;
    }
    abut_result code = ABUT_ERROR_CUDA;
    const char *cause = NULL;
    (void)driver.error_string(result, &cause);
    for (size_t k = 0; k < sizeof known_failures / sizeof *known_failures; k++) {
        if (known_failures[k].result == result) {
            code = known_failures[k].code;
            cause = known_failures[k].cause;
        }
    }
    return FAIL(error, code, "CUDA could not %s: %s (error %u)", doing,
                cause ? cause : "unknown cause", result);
}
