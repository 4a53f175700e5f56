/* Calls abut_contact in a loop, for bench/python.py to hold the Python package's time to. */
#include <abut/abut.h>
#include <stdlib.h>

typedef struct {
    abut_shapes *a, *b;
    abut_pairs_state pairs;
    abut_contacts_state contacts;
} solve;

/* The shapes are those of bench/python.py. `outputs` are the arrays that abut.contact returns by
 * default, in the order below. All arrays are in rows, and their reals are float32. */
solve *open_solve(long count, const float *pos, const float *quat, void *const *outputs) {
    solve *s = malloc(sizeof *s);
    if (!s) {
        return NULL;
    }
    s->a = abut_superellipsoid((const double[]){0.5, 1, 1.5}, 8, NULL);
    s->b = abut_smooth_cone(1, 1.5, 1.5, 1.5, 20, NULL);
    s->pairs = abut_default_pairs();
    s->pairs.n_pairs = count;
    s->pairs.precision = ABUT_FLOAT32;
    s->pairs.shapes_a = s->a;
    s->pairs.shapes_b = s->b;
    s->pairs.pos_b = abut_rows(pos, 3);
    s->pairs.rot_b = abut_rows(quat, 4);
    s->contacts = abut_default_contacts();
    s->contacts.alpha = abut_rows(*outputs++, 1);
    s->contacts.point = abut_rows(*outputs++, 3);
    s->contacts.normal = abut_rows(*outputs++, 3);
    s->contacts.witness_a = abut_rows(*outputs++, 3);
    s->contacts.witness_b = abut_rows(*outputs++, 3);
    s->contacts.gap = abut_rows(*outputs++, 1);
    s->contacts.separation = abut_rows(*outputs++, 1);
    s->contacts.multipliers = abut_rows(*outputs++, 2);
    s->contacts.iterations = abut_rows(*outputs++, 1);
    s->contacts.status = abut_rows(*outputs++, 1);
    s->contacts.ok = abut_rows(*outputs++, 1);
    s->contacts.warm = abut_rows(*outputs, abut_warm_size());
    return s;
}

/* On the calling thread. It stops at the first call that is refused. */
abut_result repeat_solve(const solve *s, long repeats) {
    abut_result result = ABUT_OK;
    for (long k = 0; k < repeats && result == ABUT_OK; k++) {
        result = abut_contact(NULL, &s->pairs, &s->contacts, NULL, NULL);
    }
    return result;
}

void close_solve(solve *s) {
    abut_shapes_destroy(s->a);
    abut_shapes_destroy(s->b);
    free(s);
}
