/* Every constructor makes the body that its header describes. Each body's bounds are compared with
 * a closed form, with arguments that all differ, so that two of them cannot trade places unseen. */
#include "checks.h"

static const double semi_axes[3] = {0.5, 0.7, 1.1};
static const double box_normals[6][3] = {{1, 0, 0},  {0, 1, 0},  {0, 0, 1},
                                         {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};

/* A smooth shape at this β has its faces within 1e-12 of the sharp shape's. */
#define BETA 100.0

typedef struct body_bounds {
    double lower[3], upper[3], center[3], radius;
    int32_t status;
} body_bounds;

static body_bounds bounds_of(const abut_shapes *shapes, abut_geoms_state geoms) {
    body_bounds found = {.status = -1};
    abut_bounds_state bounds = abut_default_bounds();
    bounds.aabb_min = abut_single(found.lower);
    bounds.aabb_max = abut_single(found.upper);
    bounds.center = abut_single(found.center);
    bounds.radius = abut_single(&found.radius);
    bounds.status = abut_single(&found.status);
    abut_solve_options options = abut_default_solve_options();
    CHECK(abut_bounds(NULL, shapes, GUARDED(geoms), GUARDED(bounds), GUARDED(options), NULL) ==
          ABUT_OK);
    CHECK(found.status == 0);
    return found;
}

static abut_geoms_state at_origin(void) {
    static const double origin[3] = {0, 0, 0};
    abut_geoms_state geoms = abut_default_geoms();
    geoms.pos = abut_single(origin);
    return geoms;
}

/* Checks the count of sizes, and the AABB's least and greatest x, y and z. It frees the shape. */
#define CHECK_BODY(constructor, n_sizes, ...)                              \
    do {                                                                   \
        abut_shapes *made = constructor;                                   \
        CHECK(made &&abut_shapes_count(made) == 1);                        \
        CHECK(abut_shapes_size_count(made) == (n_sizes));                  \
        body_bounds box = bounds_of(made, at_origin());                    \
        const double aabb[6] = {box.lower[0], box.lower[1], box.lower[2],  \
                                box.upper[0], box.upper[1], box.upper[2]}; \
        CHECK_NEAR(aabb, POINT_TOLERANCE, __VA_ARGS__);                    \
        abut_shapes_destroy(made);                                         \
    } while (0)

/* α of a shape against a plane whose normal is -direction, and which lies 1 along it. That is the
 * inverse of the shape's reach, if it grows about the origin. It frees the shape. */
static double reach_of(abut_shapes *shape, const double direction[3]) {
    const double normal[3] = {-direction[0], -direction[1], -direction[2]};
    abut_shapes *plane = abut_plane(normal, direction, NULL);
    double alpha = NAN;
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = shape;
    pairs.shapes_b = plane;
    abut_contacts_state contacts = abut_default_contacts();
    contacts.alpha = abut_single(&alpha);
    CHECK(abut_contact(NULL, GUARDED(pairs), GUARDED(contacts), NULL, NULL) == ABUT_OK);
    abut_shapes_destroy(plane);
    abut_shapes_destroy(shape);
    return 1 / alpha;
}

static void check_smooth_shapes(void) {
    CHECK_BODY(abut_sphere(0.4, NULL), 1, -0.4, -0.4, -0.4, 0.4, 0.4, 0.4);
    CHECK_BODY(abut_ellipsoid(semi_axes, NULL), 3, -0.5, -0.7, -1.1, 0.5, 0.7, 1.1);
    CHECK_BODY(abut_smooth_box(semi_axes, BETA, NULL), 3, -0.5, -0.7, -1.1, 0.5, 0.7, 1.1);

    /* With n = 8, ε is 0.002 and εⁿ is negligible, so each axis ends at √(1 - ε) of its size. */
    double end = sqrt(1 - 0.002);
    CHECK_BODY(abut_superellipsoid(semi_axes, 8, NULL), 3, -0.5 * end, -0.7 * end, -1.1 * end,
               0.5 * end, 0.7 * end, 1.1 * end);
    CHECK_BODY(abut_supercylinder(0.3, 0.8, 8, NULL), 2, -0.3 * end, -0.3 * end, -0.8 * end,
               0.3 * end, 0.3 * end, 0.8 * end);
    CHECK_BODY(abut_smooth_cone(0.4, 0.4, 0.6, 0.9, BETA, NULL), 4, -0.4, -0.4, -0.6, 0.4, 0.4,
               0.9);

    const double offsets[6] = {0.9, 1, 1.1, 0.8, 0.7, 1.2};
    const double center[3] = {0.1, 0, 0};
    CHECK_BODY(abut_smooth_polytope(box_normals[0], offsets, 6, BETA, 1, center, 2, NULL), 1, -1.6,
               -1.4, -2.4, 1.8, 2, 2.2);
}

static void check_exact_shapes(void) {
    CHECK_BODY(abut_box(semi_axes, NULL), 3, -0.5, -0.7, -1.1, 0.5, 0.7, 1.1);
    CHECK_BODY(abut_capsule(0.3, 0.8, NULL), 2, -0.3, -0.3, -1.1, 0.3, 0.3, 1.1);
    CHECK_BODY(abut_cylinder(0.3, 0.8, NULL), 2, -0.3, -0.3, -0.8, 0.3, 0.3, 0.8);
    CHECK_BODY(abut_cone(2, atan(0.3), NULL), 2, -0.6, -0.6, -0.5, 0.6, 0.6, 1.5);
    CHECK_BODY(abut_truncated_cone(0.6, 0.2, 0.8, NULL), 3, -0.6, -0.6, -0.8, 0.6, 0.6, 0.8);

    const double offsets[6] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6};
    const double center[3] = {-0.1, -0.2, 0};
    CHECK_BODY(abut_polytope(box_normals[0], offsets, 6, center, 2, NULL), 1, -0.8, -1, -1.2, 0.2,
               0.4, 0.6);
    const double edge_normals[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    CHECK_BODY(abut_polygon(edge_normals[0], offsets, 4, center, 2, 0.05, NULL), 2, -0.65, -0.85,
               -0.05, 0.25, 0.45, 0.05);
}

/* An AABB cannot tell which end of a cone is the wider, but a slanted plane can. */
static void check_ends_of_cones(void) {
    const double up[3] = {0.6, 0, 0.8};
    const double down[3] = {0.6, 0, -0.8};
    double top_rim = reach_of(abut_truncated_cone(0.6, 0.2, 0.8, NULL), up);
    CHECK_NEAR(&top_rim, VALUE_TOLERANCE, 0.6 * 0.2 + 0.8 * 0.8);
    double smooth_top = reach_of(abut_smooth_cone(0.6, 0.4, 0.8, 0.8, BETA, NULL), up);
    double smooth_bottom = reach_of(abut_smooth_cone(0.6, 0.4, 0.8, 0.8, BETA, NULL), down);
    const double rim_rounding = 2 / BETA;
    CHECK_NEAR(&smooth_top, rim_rounding, 0.6 * 0.4 + 0.8 * 0.8);
    CHECK_NEAR(&smooth_bottom, rim_rounding, 0.6 * 0.6 + 0.8 * 0.8);
}

/* φ = Σ (yᵢ/pᵢ)² - 1, which is the ellipsoid with the semi-axes p. */
ABUT_SHAPE_SOURCE(
    egg, static void egg(const double *y, const double *p, double *phi, double *gradient,
                         double *hessian) {
        *phi = -1;
        for (int row = 0; row < 3; row++) {
            double curvature = 2 / (p[row] * p[row]);
            *phi += curvature * y[row] * y[row] / 2;
            gradient[row] = curvature * y[row];
            for (int column = 0; column < 3; column++) {
                hessian[3 * row + column] = row == column ? curvature : 0;
            }
        }
    })

static void check_user_shape(void) {
    abut_user_shape_info info = abut_default_user_shape_info();
    info.function = egg;
    info.source = egg_source;
    info.name = "egg";
    info.parameters = semi_axes;
    info.n_parameters = 3;
    info.center[0] = 0.1;
    info.scale = 2;
    CHECK_BODY(abut_user_shape(GUARDED(info), NULL), 1, -1, -1.4, -2.2, 1, 1.4, 2.2);
}

static void check_joined_table(void) {
    abut_shapes *parts[2] = {abut_sphere(0.4, NULL), abut_box(semi_axes, NULL)};
    abut_shapes *table = abut_shapes_join(parts, 2, NULL);
    abut_shapes_destroy(parts[0]);
    abut_shapes_destroy(parts[1]);
    CHECK(table && abut_shapes_count(table) == 2 && abut_shapes_size_count(table) == 3);

    const int32_t box_row = 1;
    const double position[3] = {10, 20, 30};
    const double quarter_turn_about_z[4] = {0, 0, 1, 1};
    const double half_extents[3] = {1, 2, 2};
    abut_geoms_state geoms = abut_default_geoms();
    geoms.shape_idx = abut_single(&box_row);
    geoms.pos = abut_single(position);
    geoms.rotation_format = ABUT_ROTATION_XYZW;
    geoms.rot = abut_single(quarter_turn_about_z);
    geoms.size = abut_single(half_extents);
    body_bounds box = bounds_of(table, geoms);
    CHECK_NEAR(box.lower, POINT_TOLERANCE, 8, 19, 28);
    CHECK_NEAR(box.upper, POINT_TOLERANCE, 12, 21, 32);
    CHECK_NEAR(box.center, POINT_TOLERANCE, 10, 20, 30);
    CHECK_NEAR(&box.radius, POINT_TOLERANCE, 3);
    abut_shapes_destroy(table);
    abut_shapes_destroy(NULL);
}

int main(void) {
    check_smooth_shapes();
    check_exact_shapes();
    check_ends_of_cones();
    check_user_shape();
    check_joined_table();
}
