#include "staging.h"

#include <string.h>

#define GUARD_BYTES 256
#define POISON 0xf7 /* as a real it is far larger than any output */

abut_context *open_backend(abut_backend backend, int threads) {
    abut_context_options options = abut_default_context_options();
    abut_error error = {ABUT_OK, ""};
    options.backend = backend;
    options.threads = threads;
    abut_context *context = abut_context_create(&options, &error);
    require(context || error.code == ABUT_ERROR_UNAVAILABLE, error.message);
    return context;
}

abut_backend backend_named(const char *name) {
    abut_backend backend = ABUT_BACKEND_AUTO;
    for (; strcmp(abut_backend_name(backend), name) != 0; backend++) {
        require(abut_backend_name(backend + 1),
                "the back ends are auto, cpu, scalar, avx2, avx512, neon and cuda");
    }
    return backend;
}

static abut_field *field_of(staged *s, int field) {
    void *owner = field < COTANGENT                   ? (void *)&s->pairs
                  : field < ALPHA || field >= TWIST_A ? (void *)&s->gradients
                                                      : (void *)&s->contacts;
    return (abut_field *)((char *)owner + field_offset(field));
}

static bool is_integer(int field) {
    return field <= INDEX_B || field == ITERATIONS || field == STATUS;
}

int64_t item_bytes(const staged *s, int field) {
    return field == OK ? 1 : is_integer(field) || s->how.precision == ABUT_FLOAT32 ? 4 : 8;
}

static void put(unsigned char *to, int field, int64_t bytes, double value) {
    if (is_integer(field)) {
        *(int32_t *)(void *)to = (int32_t)value;
    } else if (bytes == 4) {
        *(float *)(void *)to = (float)value;
    } else {
        *(double *)(void *)to = value;
    }
}

static double get(const unsigned char *from, int field, int64_t bytes) {
    const void *item = from;
    return bytes == 1          ? *from
           : is_integer(field) ? *(const int32_t *)item
           : bytes == 4        ? (double)*(const float *)item
                               : *(const double *)item;
}

/* Where component k of a pair lies, in bytes from the start of the allocation. */
static int64_t position(staged *s, int field, int64_t pair, int k) {
    const abut_field *f = field_of(s, field);
    int64_t envs = s->pairs.n_envs;
    return (unsigned char *)f->data - s->memory[field] +
           item_bytes(s, field) * (pair / envs * f->pair_stride + pair % envs * f->env_stride +
                                   k * f->component_stride);
}

static void copy(const staged *s, void *to, const void *from, size_t bytes) {
    abut_error error;
    require(abut_copy(s->how.context, to, from, bytes, s->how.options.stream, &error) == ABUT_OK,
            error.message);
}

static void stage_field(staged *s, const batch *b, int field) {
    int64_t width = field_width(b, field);
    int64_t pairs = s->pairs.n_pairs;
    int64_t envs = s->pairs.n_envs;
    int64_t item = item_bytes(s, field);
    const abut_field strides[LAYOUT_COUNT] = {{NULL, envs, 1, b->count},
                                              {NULL, envs * width, width, 1},
                                              {NULL, width, pairs * width, 1},
                                              {NULL, -2 * envs * width, -2 * width, -2}};
    int64_t span = item * width * b->count * (s->how.layout == SCATTERED ? 2 : 1);
    abut_error error;
    s->bytes[field] = (size_t)(span + GUARD_BYTES + GUARD_BYTES);
    s->memory[field] = abut_allocate(s->how.context, s->bytes[field], &error);
    require(s->memory[field], error.message);
    abut_field *f = field_of(s, field);
    *f = strides[s->how.layout];
    f->data = s->memory[field] + GUARD_BYTES + (s->how.layout == SCATTERED ? span - item : 0);

    unsigned char *image = zeroed((int64_t)s->bytes[field], 1);
    memset(image, POISON, s->bytes[field]);
    for (int64_t pair = 0; pair < b->count && field < ALPHA; pair++) {
        for (int k = 0; k < width; k++) {
            put(image + position(s, field, pair, k), field, item, row(b, field, pair)[k]);
        }
    }
    copy(s, s->memory[field], image, s->bytes[field]);
    free(image);
}

void stage(staged *s, const batch *b, run how) {
    how.options.struct_size = sizeof how.options;
    *s = (staged){.how = how,
                  .pairs = abut_default_pairs(),
                  .contacts = abut_default_contacts(),
                  .gradients = abut_default_contact_gradients()};
    s->pairs.n_envs = how.n_envs ? how.n_envs : 1;
    s->pairs.n_pairs = b->count / s->pairs.n_envs;
    require(b->count % s->pairs.n_envs == 0, "the environments must divide the batch");
    s->pairs.precision = how.precision;
    s->pairs.rotation_format = b->rotation_format;
    s->pairs.shapes_a = s->pairs.shapes_b = b->set->table;
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (field < ALPHA ? b->fields[field] != NULL : (how.outputs & BIT(field)) != 0) {
            stage_field(s, b, field);
        }
    }
    if (how.warm_in_place) {
        abut_free(how.context, s->memory[WARM_OUT]);
        s->memory[WARM_OUT] = s->memory[WARM_IN];
        s->bytes[WARM_OUT] = s->bytes[WARM_IN];
        s->memory[WARM_IN] = NULL;
        s->contacts.warm = s->pairs.warm;
    }
}

abut_result try_staged(const staged *s, abut_error *error) {
    return s->how.outputs & TWISTS
               ? abut_contact_vjp(s->how.context, &s->pairs, &s->gradients, &s->how.options, error)
               : abut_contact(s->how.context, &s->pairs, &s->contacts, &s->how.options, error);
}

void solve_staged(const staged *s) {
    abut_error error;
    require(try_staged(s, &error) == ABUT_OK, error.message);
}

static bool is_poison(const unsigned char *bytes, size_t count) {
    return bytes[0] == POISON && memcmp(bytes, bytes + 1, count - 1) == 0;
}

void fetch_staged(staged *s, batch *b) {
    for (int field = ALPHA; field < FIELD_COUNT; field++) {
        if (!s->memory[field]) {
            continue;
        }
        unsigned char *image = zeroed((int64_t)s->bytes[field], 1);
        int64_t item = item_bytes(s, field);
        int width = field_width(b, field);
        double *values = edit(b, field, 0);
        copy(s, image, s->memory[field], s->bytes[field]);
        for (int64_t pair = 0; pair < b->count; pair++) {
            for (int k = 0; k < width; k++) {
                unsigned char *at = image + position(s, field, pair, k);
                require(!is_poison(at, (size_t)item), "an output was not written");
                *values++ = get(at, field, item);
                memset(at, POISON, (size_t)item);
            }
        }
        require(is_poison(image, s->bytes[field]), "a guard zone was overwritten");
        free(image);
    }
}

void free_staged(staged *s) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        abut_free(s->how.context, s->memory[field]);
    }
}

void solve(batch *b, run how) {
    staged s;
    stage(&s, b, how);
    solve_staged(&s);
    fetch_staged(&s, b);
    free_staged(&s);
}
