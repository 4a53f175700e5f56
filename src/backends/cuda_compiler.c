#include "backends/cuda_compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/field.h"
#include "core/error.h"
#include "shapes/table.h"

#define TEXT_OF(x) #x
#define EXPANDED_TEXT_OF(x) TEXT_OF(x)
#define LIBRARY "libnvrtc.so." EXPANDED_TEXT_OF(ABUT_CUDA_MAJOR)

/* Written once, by load_compiler. Each call returns 0 if it succeeds. */
static struct {
    int (*create)(void **, const char *, const char *, int, const char *const *,
                  const char *const *);
    int (*compile)(void *, int, const char *const *);
    int (*ptx_size)(void *, size_t *), (*ptx)(void *, char *);
    int (*log_size)(void *, size_t *), (*log)(void *, char *);
    int (*destroy)(void **);
} nvrtc;
static bool loaded;
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load_compiler(void) {
    static const char *const names[] = {
        "nvrtcCreateProgram",     "nvrtcCompileProgram", "nvrtcGetPTXSize",    "nvrtcGetPTX",
        "nvrtcGetProgramLogSize", "nvrtcGetProgramLog",  "nvrtcDestroyProgram"};
    void *symbols[sizeof names / sizeof *names];
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    _Static_assert(sizeof symbols == sizeof nvrtc, "one name for each member, in order");
    library = library ? library : dlopen("/usr/local/cuda/lib64/" LIBRARY, RTLD_NOW | RTLD_LOCAL);
    loaded = library != NULL;
    for (size_t k = 0; loaded && k < sizeof names / sizeof *names; k++) {
        symbols[k] = dlsym(library, names[k]);
        loaded = symbols[k] != NULL;
    }
    if (loaded) {
        memcpy(&nvrtc, (const void *)symbols, sizeof nvrtc);
    }
}

#define PARAMETERS \
    "const double *y, const double *parameters, double *phi, double *gradient, double *hessian"

/* Each source gets a namespace, and a declaration beforehand that has its function inlined. */
static void write_definition(FILE *to, unsigned long long id, const char *text, int name_length) {
    (void)fprintf(to,
                  "namespace user_%llx {\nstatic __forceinline__ void %.*s(" PARAMETERS
                  ");\n#line 1 \"source\"\n%s\n}\n",
                  id, name_length, text, text + name_length + 1);
}

static void write_call(FILE *to, unsigned long long id, const char *text, int name_length) {
    (void)fprintf(
        to, "if (identity == %#llxULL) user_%llx::%.*s(y, parameters, phi, gradient, hessian);\n",
        id, id, name_length, text);
}

/* Writes something for each user's shape. The guards leave one for each distinct source. */
static abut_result write_each(FILE *to, const abut_pairs_state *pairs, const char *guard,
                              void (*write)(FILE *, unsigned long long, const char *, int),
                              abut_error *error) {
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        const abut_shapes *table = side == SIDE_A ? pairs->shapes_a : pairs->shapes_b;
        for (int row = 0; row < table->count; row++) {
            const user_record *user = abut_table_user(table, row);
            if (!user) {
                continue;
            }
            const char *text = (const char *)((const double *)(user + 1) + user->parameter_count);
            if (!text[0]) {
                return REFUSE(error,
                              "shape %d of pairs.shapes_%c is a user's shape with no source, so it "
                              "cannot run on CUDA",
                              row, "ab"[side]);
            }
            (void)fprintf(to, "#ifndef %s_%llx\n#define %s_%llx\n", guard, user->identity, guard,
                          user->identity);
            write(to, user->identity, text, (int)strcspn(text, "\n"));
            (void)fputs("#endif\n", to);
        }
    }
    return ABUT_OK;
}

/* The kernels come first, so that no macro of a user's can change them. */
static abut_result write_program(FILE *to, const char *kernel, const abut_pairs_state *pairs,
                                 abut_error *error) {
    const char *chooser =
        "static __forceinline__ void abut_user_function(unsigned long long identity, " PARAMETERS
        ")";
    (void)fprintf(to, "%s;\n%s\n", chooser, kernel);
    TRY(write_each(to, pairs, "DEFINED", write_definition, error));
    (void)fprintf(to, "%s {\n", chooser);
    TRY(write_each(to, pairs, "CALLED", write_call, error));
    (void)fputs("}\n", to);
    return ABUT_OK;
}

static abut_result compile(const char *text, char **ptx, abut_error *error) {
    /* NVRTC has the maths functions but no header for them. */
    static const char *const headers[] = {""};
    static const char *const header_names[] = {"math.h"};
    static const char *const options[] = {
        "-arch=compute_75", "-std=c++17", "-default-device",
        "-ftz=true",        "-w",         "-Drestrict=__restrict__"};
    void *program = NULL;
    if (nvrtc.create(&program, text, "abut", 1, headers, header_names) != 0) {
        return FAIL(error, ABUT_ERROR_CUDA, "NVRTC could not start");
    }
    bool compiled = nvrtc.compile(program, sizeof options / sizeof *options, options) == 0;
    size_t bytes = 0;
    (void)(compiled ? nvrtc.ptx_size : nvrtc.log_size)(program, &bytes);
    char *output = calloc(bytes + 1, 1);
    abut_result result = ABUT_OK;
    if (!output || (compiled ? nvrtc.ptx : nvrtc.log)(program, output) != 0) {
        result = FAIL(error, ABUT_ERROR_MEMORY, "no memory for NVRTC's output");
    } else if (!compiled) {
        result = REFUSE(error, "a user's shape does not compile for CUDA: %s", output);
    }
    (void)nvrtc.destroy(&program);
    *ptx = output;
    return result;
}

abut_result abut_compile_user_shapes(const char *kernel, const abut_pairs_state *pairs, char **ptx,
                                     abut_error *error) {
    pthread_once(&load_once, load_compiler);
    if (!loaded) {
        return FAIL(error, ABUT_ERROR_UNAVAILABLE,
                    "users' own shapes need NVRTC on CUDA, and " LIBRARY
                    " was not found; add its folder to LD_LIBRARY_PATH");
    }
    char *text = NULL;
    size_t bytes = 0;
    FILE *to = open_memstream(&text, &bytes);
    abut_result result = to ? write_program(to, kernel, pairs, error) : ABUT_OK;
    if (!to || fclose(to) != 0) {
        result = FAIL(error, ABUT_ERROR_MEMORY, "no memory for the kernels' source");
    }
    result = result == ABUT_OK ? compile(text, ptx, error) : result;
    free(text);
    return result;
}
