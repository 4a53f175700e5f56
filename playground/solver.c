/* What the page calls. Each function leaves its numbers in one array, and returns where that is. */
#include <abut/abut.h>

#include "trace.h"

#define EXPORTED __attribute__((used, visibility("default")))

static abut_shapes *shapes[2];
static abut_error error;
static double numbers[64];

/* The kinds are in the order of the page's list. */
static abut_shapes *make_shape(int kind, double beta, int n) {
    static const double sizes[3] = {0.5, 0.7, 0.9};
    static const double b[8] = {1, 1, 1, 1, 1.4, 1.4, 1.4, 1.4};
    static const double A[24] = {1,  1,  1,  1,  -1, -1, -1, 1,  -1, -1, -1, 1,
                                 -1, -1, -1, -1, 1,  1,  1,  -1, 1,  1,  1,  -1};
    switch (kind) {
    case 0:
        return abut_superellipsoid(sizes, n, &error);
    case 1:
        return abut_supercylinder(0.5, 0.8, n, &error);
    case 2:
        return abut_smooth_box(sizes, beta, &error);
    case 3:
        return abut_smooth_cone(0.8, 0.4, 0.7, 0.7, beta, &error);
    case 4:
        return abut_smooth_polytope(A, b, 8, beta, 0, NULL, 1, &error);
    case 5:
        return abut_ellipsoid(sizes, &error);
    case 6:
        return abut_box(sizes, &error);
    case 7:
        return abut_capsule(0.4, 0.6, &error);
    case 8:
        return abut_cylinder(0.5, 0.8, &error);
    default:
        return abut_cone(1.6, 0.45, &error);
    }
}

/* Returns NULL, or else why the shape is refused and the last one stays. */
EXPORTED const char *choose_shape(int side, int kind, double beta, int n) {
    abut_shapes *made = make_shape(kind, beta, n);
    if (made) {
        abut_shapes_destroy(shapes[side]);
        shapes[side] = made;
    }
    return made ? NULL : error.message;
}

/* Where a ball in this direction touches the shape. */
EXPORTED const double *surface_point(int side, double x, double y, double z) {
    static abut_shapes *ball;
    ball = ball ? ball : abut_sphere(0.5, NULL);
    const double direction[3] = {x, y, z};
    abut_pairs_state pairs = abut_default_pairs();
    abut_contacts_state found = abut_default_contacts();
    pairs.shapes_a = shapes[side];
    pairs.shapes_b = ball;
    pairs.pos_b = abut_single(direction);
    found.witness_a = abut_single(numbers);
    return abut_contact(NULL, &pairs, &found, NULL, NULL) == ABUT_OK ? numbers : NULL;
}

/* α, the gap, the evaluations and the status; the point, the normal and both witnesses; d_point;
 * and the Newton iterate after `iterations`, as its point, its α and its residual. */
EXPORTED const double *solve_pose(double x, double y, double z, double qw, double qx, double qy,
                                  double qz, int iterations) {
    double pose[7] = {x, y, z, qw, qx, qy, qz};
    int32_t evaluations = 0;
    int32_t status = 0;
    abut_pairs_state pairs = abut_default_pairs();
    abut_contacts_state found = abut_default_contacts();
    pairs.shapes_a = shapes[0];
    pairs.shapes_b = shapes[1];
    pairs.pos_b = abut_single(pose);
    pairs.rot_b = abut_single(pose + 3);
    found.alpha = abut_single(numbers);
    found.gap = abut_single(numbers + 1);
    found.iterations = abut_single(&evaluations);
    found.status = abut_single(&status);
    found.point = abut_single(numbers + 4);
    found.normal = abut_single(numbers + 7);
    found.witness_a = abut_single(numbers + 10);
    found.witness_b = abut_single(numbers + 13);
    found.d_point = abut_single(numbers + 16);
    if (abut_contact(NULL, &pairs, &found, NULL, NULL) != ABUT_OK) {
        return NULL;
    }
    numbers[2] = evaluations;
    numbers[3] = status;
    trace_newton(shapes, pose, iterations, numbers + 34);
    return numbers;
}
