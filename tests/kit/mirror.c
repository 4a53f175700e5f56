#include "mirror.h"

#include <string.h>

static void copy(const mirror *m, void *to, const void *from) {
    abut_error error;
    require(abut_copy(m->context, to, from, m->count * m->item, NULL, &error) == ABUT_OK,
            error.message);
}

static mirror open_mirror(backend on, const void *host, size_t bytes, size_t host_item,
                          size_t item) {
    mirror m = {on.context, bytes / host_item, host_item, item, host, NULL};
    abut_error error;
    m.memory = abut_allocate(on.context, m.count * item, &error);
    require(m.memory, error.message);
    if (item == host_item) {
        copy(&m, m.memory, host);
        return m;
    }
    float *narrow = zeroed((int64_t)m.count, sizeof *narrow);
    for (size_t k = 0; k < m.count; k++) {
        narrow[k] = (float)((const double *)host)[k];
    }
    copy(&m, m.memory, narrow);
    free(narrow);
    return m;
}

mirror mirror_reals(backend on, const void *host, size_t bytes) {
    size_t item = on.precision == ABUT_FLOAT32 ? sizeof(float) : sizeof(double);
    return open_mirror(on, host, bytes, sizeof(double), item);
}

mirror mirror_outputs(backend on, void *host, size_t bytes) {
    const int not_a_number = 0xff;
    memset(host, not_a_number, bytes);
    return mirror_reals(on, host, bytes);
}

mirror mirror_integers(backend on, const void *host, size_t bytes) {
    return open_mirror(on, host, bytes, sizeof(int32_t), sizeof(int32_t));
}

abut_field mirrored_field(const mirror *m, const void *first, size_t pair_stride,
                          size_t env_stride) {
    size_t element = (size_t)((const char *)first - m->host) / m->host_item;
    return abut_strided(m->memory + element * m->item, (int64_t)(pair_stride / m->host_item),
                        (int64_t)(env_stride / m->host_item), 1);
}

void close_mirror(mirror *m, void *host) {
    if (host && m->item == m->host_item) {
        copy(m, host, m->memory);
    } else if (host) {
        float *narrow = zeroed((int64_t)m->count, sizeof *narrow);
        copy(m, narrow, m->memory);
        for (size_t k = 0; k < m->count; k++) {
            ((double *)host)[k] = narrow[k];
        }
        free(narrow);
    }
    abut_free(m->context, m->memory);
}
