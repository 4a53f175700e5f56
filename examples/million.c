/* Solves a million pairs of mixed shapes at random poses, with all their derivatives, on the
 * fastest back end that this machine has. */
#include <abut/abut.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define COUNT 1000000
#define SHAPES 4
#define NUMBER_BYTES 4 /* of a float32 and of an int32 */
#define TWIST 6        /* the components of a body's motion, by which the Jacobians are taken */
#define LENGTH(array) (sizeof(array) / sizeof *(array))

static abut_context *context;
static abut_error error;
static void *arrays[64]; /* all that has been allocated, to be freed at the end */
static size_t array_count;

static void check(int succeeded) {
    if (!succeeded) {
        (void)fprintf(stderr, "error: %s\n", error.message);
        exit(1);
    }
}

static size_t array_bytes(int components) { return (size_t)NUMBER_BYTES * COUNT * components; }

/* An array for every pair, in the back end's memory. A GPU is fastest with a structure of arrays,
 * which abut_planes describes. A CPU that writes hundreds of components is better off with rows. */
static abut_field array(int components) {
    void *memory = abut_allocate(context, array_bytes(components), &error);
    check(memory != NULL);
    arrays[array_count++] = memory;
    return abut_context_backend(context) == ABUT_BACKEND_CUDA ? abut_planes(memory, COUNT)
                                                              : abut_rows(memory, components);
}

static abut_field upload(const void *values, int components) {
    abut_field field = array(components);
    check(abut_copy(context, field.data, values, array_bytes(components), NULL, &error) == ABUT_OK);
    return field;
}

/* Numbers from -limit to limit. Any four make a rotation, since quaternions need not be unit. */
static abut_field random_array(int components, float limit) {
    static float values[4 * COUNT];
    static uint32_t state = 1;
    for (int k = 0; k < components * COUNT; k++) {
        state = state * 1664525 + 1013904223; /* the generator of Numerical Recipes */
        values[k] = limit * ((float)(state >> 8) * 0x1p-23F - 1);
    }
    return upload(values, components);
}

/* Each shape in turn, for `run` pairs at a time. */
static abut_field shape_indices(int run) {
    static int32_t indices[COUNT];
    for (int k = 0; k < COUNT; k++) {
        indices[k] = k / run % SHAPES;
    }
    return upload(indices, 1);
}

static abut_shapes *make_shapes(void) {
    const double A[] = {1,  1,  1,  1,  -1, -1, -1, 1,  -1, -1, -1, 1,
                        -1, -1, -1, -1, 1,  1,  1,  -1, 1,  1,  1,  -1};
    const double b[] = {1, 1, 1, 1, 5.0 / 3, 5.0 / 3, 5.0 / 3, 5.0 / 3};
    const double semi_axes[] = {0.5, 1, 1.5};
    abut_shapes *each[SHAPES] = {abut_smooth_polytope(A, b, 8, 20, 0, NULL, 1, &error),
                                 abut_smooth_cone(1, 1.5, 1.5, 1.5, 20, &error),
                                 abut_superellipsoid(semi_axes, 8, &error),
                                 abut_supercylinder(1, 2, 8, &error)};
    abut_shapes *table = abut_shapes_join(each, SHAPES, &error);
    check(table != NULL);
    for (int k = 0; k < SHAPES; k++) {
        abut_shapes_destroy(each[k]);
    }
    return table;
}

static abut_contacts_state make_contacts(void) {
    abut_contacts_state c = abut_default_contacts();
    /* Each output, with its Jacobians by b's twist and by a's. */
    abut_field *scalars[][3] = {{&c.alpha, &c.d_alpha, &c.d_alpha_a},
                                {&c.gap, &c.d_gap, &c.d_gap_a},
                                {&c.separation, &c.d_separation, &c.d_separation_a}};
    abut_field *vectors[][3] = {{&c.point, &c.d_point, &c.d_point_a},
                                {&c.normal, &c.d_normal, &c.d_normal_a},
                                {&c.witness_a, &c.d_witness_a, &c.d_witness_a_a},
                                {&c.witness_b, &c.d_witness_b, &c.d_witness_b_a}};
    for (size_t k = 0; k < LENGTH(scalars); k++) {
        *scalars[k][0] = array(1);
        *scalars[k][1] = array(TWIST);
        *scalars[k][2] = array(TWIST);
    }
    for (size_t k = 0; k < LENGTH(vectors); k++) {
        *vectors[k][0] = array(3);
        *vectors[k][1] = array(3 * TWIST);
        *vectors[k][2] = array(3 * TWIST);
    }
    c.dd_alpha = array(TWIST * TWIST);
    c.status = array(1);
    return c;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
    context = abut_context_create(NULL, &error);
    check(context != NULL);
    abut_shapes *shapes = make_shapes();
    abut_pairs_state pairs = abut_default_pairs();
    pairs.n_pairs = COUNT;
    pairs.precision = ABUT_FLOAT32;
    pairs.shapes_a = shapes;
    pairs.shapes_b = shapes;
    pairs.index_a = shape_indices(COUNT / SHAPES);
    pairs.index_b = shape_indices(COUNT / SHAPES / SHAPES);
    pairs.pos_a = random_array(3, 2);
    pairs.pos_b = random_array(3, 2);
    pairs.rot_a = random_array(4, 1);
    pairs.rot_b = random_array(4, 1);
    abut_contacts_state contacts = make_contacts();

    /* The first solve warms the machine up. On a GPU, a copy waits for the solve before it. */
    static int32_t status[COUNT];
    double elapsed = 0;
    for (int round = 0; round < 2; round++) {
        double start = seconds();
        check(abut_contact(context, &pairs, &contacts, NULL, &error) == ABUT_OK);
        check(abut_copy(context, status, contacts.status.data, sizeof *status, NULL, &error) ==
              ABUT_OK);
        elapsed = seconds() - start;
    }
    check(abut_copy(context, status, contacts.status.data, sizeof status, NULL, &error) == ABUT_OK);
    int converged = 0;
    for (int k = 0; k < COUNT; k++) {
        converged += !(status[k] & ABUT_STATUS_FAILED);
    }

    abut_backend backend = abut_context_backend(context);
    printf("back end:   %s, float32", abut_backend_name(backend));
    printf(backend == ABUT_BACKEND_CUDA ? "\n" : ", %d threads\n", abut_context_threads(context));
    printf("speed:      %.0f pairs per second, cold, with both bodies' Jacobians and the Hessian\n",
           COUNT / elapsed);
    printf("converged:  %d of %d\n", converged, COUNT);
    while (array_count > 0) {
        abut_free(context, arrays[--array_count]);
    }
    abut_shapes_destroy(shapes);
    abut_context_destroy(context);
    return converged == COUNT ? 0 : 1;
}
