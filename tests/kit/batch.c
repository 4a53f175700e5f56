#include "batch.h"

#include <string.h>

enum { ROTATION_WIDE = -1, SIZES_WIDE = -2, WARM_WIDE = -3 };

#define INPUT(name, width) \
    { #name, offsetof(abut_pairs_state, name), width }
#define OUTPUT(name, width) \
    { #name, offsetof(abut_contacts_state, name), width }
#define GRADIENT(name, width) \
    { #name, offsetof(abut_contact_gradients, name), width }
#define BY_B(name, width) OUTPUT(d_##name, 6 * (width))
#define BY_A(name, width) OUTPUT(d_##name##_a, 6 * (width))
#define EACH_VALUE(X)                                                                    \
    X(alpha, 1), X(point, 3), X(normal, 3), X(witness_a, 3), X(witness_b, 3), X(gap, 1), \
        X(separation, 1), X(multipliers, 2)

static const struct {
    const char *name;
    size_t offset;
    int width;
} fields[FIELD_COUNT] = {INPUT(index_a, 1),
                         INPUT(index_b, 1),
                         INPUT(pos_a, 3),
                         INPUT(pos_b, 3),
                         INPUT(rot_a, ROTATION_WIDE),
                         INPUT(rot_b, ROTATION_WIDE),
                         INPUT(size_a, SIZES_WIDE),
                         INPUT(size_b, SIZES_WIDE),
                         INPUT(warm, WARM_WIDE),
                         EACH_VALUE(GRADIENT),
                         EACH_VALUE(OUTPUT),
                         OUTPUT(iterations, 1),
                         OUTPUT(status, 1),
                         OUTPUT(ok, 1),
                         OUTPUT(warm, WARM_WIDE),
                         EACH_VALUE(BY_B),
                         EACH_VALUE(BY_A),
                         OUTPUT(dd_alpha, 36),
                         OUTPUT(dd_alpha_a, 36),
                         OUTPUT(dd_alpha_ab, 36),
                         OUTPUT(d_alpha_size_a, SIZES_WIDE),
                         OUTPUT(d_alpha_size_b, SIZES_WIDE),
                         GRADIENT(twist_a, 6),
                         GRADIENT(twist_b, 6),
                         GRADIENT(pos_a, 3),
                         GRADIENT(pos_b, 3),
                         GRADIENT(rot_a, ROTATION_WIDE),
                         GRADIENT(rot_b, ROTATION_WIDE)};

const char *field_name(int field) { return fields[field].name; }

size_t field_offset(int field) { return fields[field].offset; }

int field_width(const batch *b, int field) {
    switch (fields[field].width) {
    case ROTATION_WIDE:
        return b->rotation_format == ABUT_ROTATION_MATRIX ? 9 : 4;
    case SIZES_WIDE:
        return abut_shapes_size_count(b->set->table);
    case WARM_WIDE:
        return abut_warm_size();
    default:
        return fields[field].width;
    }
}

double *edit(batch *b, int field, int64_t pair) {
    if (!b->fields[field]) {
        b->fields[field] = zeroed(b->count * field_width(b, field), sizeof(double));
    }
    return b->fields[field] + pair * field_width(b, field);
}

void drop_field(batch *b, int field) {
    free(b->fields[field]);
    b->fields[field] = NULL;
}

void free_batch(batch *b) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        drop_field(b, field);
    }
}

batch select_pairs(const batch *from, const int64_t *pairs, int64_t count) {
    batch b = {.set = from->set, .count = count, .rotation_format = from->rotation_format};
    for (int field = 0; field < FIELD_COUNT; field++) {
        for (int64_t k = 0; k < count && from->fields[field]; k++) {
            memcpy(edit(&b, field, k), row(from, field, pairs ? pairs[k] : k),
                   sizeof(double) * (size_t)field_width(&b, field));
        }
    }
    return b;
}

void round_poses(batch *b) {
    for (int field = POS_A; field <= ROT_B; field++) {
        for (int64_t k = 0; b->fields[field] && k < b->count * field_width(b, field); k++) {
            b->fields[field][k] = (float)b->fields[field][k];
        }
    }
}

void carry_warm_state(batch *from, batch *to) {
    drop_field(to, WARM_IN);
    to->fields[WARM_IN] = from->fields[WARM_OUT];
    from->fields[WARM_OUT] = NULL;
}
