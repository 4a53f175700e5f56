/* Both queries and their vector-Jacobian products, against closed forms. */
#include "checks.h"

enum { TWIST = 6, MANIFOLD_POINTS = 4 };

/* Body a is a sphere of radius 1 at the origin, and b one of radius 1.5 at r = 5 n. The unit
 * normal n is (0.6, 0, 0.8), so α = 2 and the distance is 2.5. */
static const double position_b[3] = {3, 0, 4};

static abut_pairs_state two_spheres(const abut_shapes *table) {
    static const int32_t row_b = 1;
    static const double identity[4] = {1, 0, 0, 0};
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = table;
    pairs.shapes_b = table;
    pairs.index_b = abut_single(&row_b);
    pairs.pos_b = abut_single(position_b);
    pairs.rot_b = abut_single(identity);
    return pairs;
}

/* The Hessian of |r| in b's position is (I - n nᵀ)/|r|. This checks its x row, times a factor. */
static void check_hessian(double hessian[TWIST][TWIST], double factor) {
    CHECK_NEAR(&hessian[3][3], JACOBIAN_TOLERANCE, factor * 0.64 / 5, 0, factor * -0.48 / 5);
}

static void check_contact(abut_context *context, const abut_shapes *table) {
    struct {
        double alpha, point[3], normal[3], witness_a[3], witness_b[3], gap, separation;
        double multipliers[2], d_alpha[TWIST], d_alpha_a[TWIST], d_normal[3][TWIST];
        double dd_alpha[TWIST][TWIST], d_alpha_size_b;
        int32_t iterations, status;
        uint8_t ok;
    } got = {.status = -1};
    double *warm = calloc((size_t)abut_warm_size(), sizeof *warm);
    abut_pairs_state pairs = two_spheres(table);
    abut_contacts_state contacts = abut_default_contacts();
    contacts.alpha = abut_single(&got.alpha);
    contacts.point = abut_single(got.point);
    contacts.normal = abut_single(got.normal);
    contacts.witness_a = abut_single(got.witness_a);
    contacts.witness_b = abut_single(got.witness_b);
    contacts.gap = abut_single(&got.gap);
    contacts.separation = abut_single(&got.separation);
    contacts.multipliers = abut_single(got.multipliers);
    contacts.iterations = abut_single(&got.iterations);
    contacts.status = abut_single(&got.status);
    contacts.ok = abut_single(&got.ok);
    contacts.warm = abut_single(warm);
    contacts.d_alpha = abut_single(got.d_alpha);
    contacts.d_alpha_a = abut_single(got.d_alpha_a);
    contacts.d_normal = abut_single(got.d_normal);
    contacts.dd_alpha = abut_single(got.dd_alpha);
    contacts.d_alpha_size_b = abut_single(&got.d_alpha_size_b);
    abut_solve_options options = abut_default_solve_options();
    CHECK(abut_contact(context, GUARDED(pairs), GUARDED(contacts), GUARDED(options), NULL) ==
          ABUT_OK);
    CHECK(got.ok == 1 && got.status == 0 && got.iterations >= 1);
    CHECK_NEAR(&got.alpha, VALUE_TOLERANCE, 2);
    CHECK_NEAR(got.point, POINT_TOLERANCE, 1.2, 0, 1.6);
    CHECK_NEAR(got.normal, POINT_TOLERANCE, 0.6, 0, 0.8);
    CHECK_NEAR(got.witness_a, POINT_TOLERANCE, 0.6, 0, 0.8);
    CHECK_NEAR(got.witness_b, POINT_TOLERANCE, 2.1, 0, 2.8);
    CHECK_NEAR(&got.gap, VALUE_TOLERANCE, 2.5);
    CHECK_NEAR(&got.separation, VALUE_TOLERANCE, 2.5);
    /* The multipliers sum to α, and are in the ratio of the radii. */
    CHECK_NEAR(got.multipliers, POINT_TOLERANCE, 0.8, 1.2);
    /* α = |r|/2.5, where 2.5 is the sum of the radii. */
    CHECK_NEAR(got.d_alpha, JACOBIAN_TOLERANCE, 0, 0, 0, 0.24, 0, 0.32);
    CHECK_NEAR(got.d_alpha_a, JACOBIAN_TOLERANCE, 0, 0, 0, -0.24, 0, -0.32);
    CHECK_NEAR(got.d_normal[1], JACOBIAN_TOLERANCE, 0, 0, 0, 0, 0.2, 0);
    CHECK_NEAR(&got.d_alpha_size_b, JACOBIAN_TOLERANCE, -0.8);
    check_hessian(got.dd_alpha, 1 / 2.5);

    pairs.warm = abut_single(warm);
    got.alpha = NAN;
    CHECK(abut_contact(context, GUARDED(pairs), GUARDED(contacts), NULL, NULL) == ABUT_OK);
    CHECK(got.iterations == 1);
    CHECK_NEAR(&got.alpha, VALUE_TOLERANCE, 2);
    free(warm);
}

static void check_distance(abut_context *context, const abut_shapes *table) {
    struct {
        double distance, point[3], normal[3], witness_a[3], witness_b[3];
        double d_distance[TWIST], d_distance_a[TWIST], dd_distance[TWIST][TWIST];
        double d_distance_size_a;
        int32_t status;
        uint8_t ok;
    } got = {.status = -1};
    abut_pairs_state pairs = two_spheres(table);
    abut_distances_state distances = abut_default_distances();
    distances.distance = abut_single(&got.distance);
    distances.point = abut_single(got.point);
    distances.normal = abut_single(got.normal);
    distances.witness_a = abut_single(got.witness_a);
    distances.witness_b = abut_single(got.witness_b);
    distances.status = abut_single(&got.status);
    distances.ok = abut_single(&got.ok);
    distances.d_distance = abut_single(got.d_distance);
    distances.d_distance_a = abut_single(got.d_distance_a);
    distances.dd_distance = abut_single(got.dd_distance);
    distances.d_distance_size_a = abut_single(&got.d_distance_size_a);
    abut_solve_options options = abut_default_solve_options();
    CHECK(abut_distance(context, GUARDED(pairs), GUARDED(distances), GUARDED(options), NULL) ==
          ABUT_OK);
    CHECK(got.ok == 1 && got.status == 0);
    CHECK_NEAR(&got.distance, VALUE_TOLERANCE, 2.5);
    CHECK_NEAR(got.point, POINT_TOLERANCE, 1.35, 0, 1.8);
    CHECK_NEAR(got.normal, POINT_TOLERANCE, 0.6, 0, 0.8);
    CHECK_NEAR(got.witness_a, POINT_TOLERANCE, 0.6, 0, 0.8);
    CHECK_NEAR(got.witness_b, POINT_TOLERANCE, 2.1, 0, 2.8);
    CHECK_NEAR(got.d_distance, JACOBIAN_TOLERANCE, 0, 0, 0, 0.6, 0, 0.8);
    CHECK_NEAR(got.d_distance_a, JACOBIAN_TOLERANCE, 0, 0, 0, -0.6, 0, -0.8);
    CHECK_NEAR(&got.d_distance_size_a, JACOBIAN_TOLERANCE, -1);
    check_hessian(got.dd_distance, 1);
}

/* The loss is 3 times the measure, plus 10 times the normal's y, whose gradient in r is y/5. */
static void check_vjps(abut_context *context, const abut_shapes *table) {
    const double by_measure = 3;
    const double by_normal[3] = {0, 10, 0};
    double twist_a[TWIST];
    double pos_b[3];
    double rot_b[4] = {NAN, NAN, NAN, NAN};
    abut_pairs_state pairs = two_spheres(table);
    abut_solve_options options = abut_default_solve_options();

    abut_contact_gradients growth = abut_default_contact_gradients();
    growth.alpha = abut_single(&by_measure);
    growth.normal = abut_single(by_normal);
    growth.twist_a = abut_single(twist_a);
    growth.pos_b = abut_single(pos_b);
    growth.rot_b = abut_single(rot_b);
    CHECK(abut_contact_vjp(context, GUARDED(pairs), GUARDED(growth), GUARDED(options), NULL) ==
          ABUT_OK);
    CHECK_NEAR(twist_a, JACOBIAN_TOLERANCE, 0, 0, 0, -0.72, -2, -0.96);
    CHECK_NEAR(pos_b, JACOBIAN_TOLERANCE, 0.72, 2, 0.96);
    CHECK_NEAR(rot_b, JACOBIAN_TOLERANCE, 0, 0, 0, 0);

    abut_distance_gradients distance = abut_default_distance_gradients();
    distance.distance = abut_single(&by_measure);
    distance.normal = abut_single(by_normal);
    distance.twist_a = abut_single(twist_a);
    distance.pos_b = abut_single(pos_b);
    CHECK(abut_distance_vjp(context, GUARDED(pairs), GUARDED(distance), GUARDED(options), NULL) ==
          ABUT_OK);
    CHECK_NEAR(twist_a, JACOBIAN_TOLERANCE, 0, 0, 0, -1.8, -2, -2.4);
    CHECK_NEAR(pos_b, JACOBIAN_TOLERANCE, 1.8, 2, 2.4);
}

/* A small box sinks 0.1 into the top of a large one, so its four lower vertices are the manifold.
 * The last member of the output struct is asked for, so that all of the struct must be read. */
static void check_manifold(abut_context *context) {
    abut_shapes *large = abut_box((const double[]){2, 2, 1}, NULL);
    abut_shapes *small = abut_box((const double[]){0.3, 0.4, 0.5}, NULL);
    const double position[3] = {0, 0, 1.4};
    int32_t count = 0;
    int32_t dimension = 0;
    double witnesses[MANIFOLD_POINTS][3];
    double gaps[MANIFOLD_POINTS];
    double d_gaps_a[MANIFOLD_POINTS][TWIST];
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = large;
    pairs.shapes_b = small;
    pairs.pos_b = abut_single(position);
    abut_distances_state distances = abut_default_distances();
    distances.manifold_count = abut_single(&count);
    distances.manifold_dim = abut_single(&dimension);
    distances.manifold_witness_b = abut_single(witnesses);
    distances.manifold_gap = abut_single(gaps);
    distances.d_manifold_gap_a = abut_single(d_gaps_a);
    CHECK(abut_distance(context, GUARDED(pairs), GUARDED(distances), NULL, NULL) == ABUT_OK);
    CHECK(count == MANIFOLD_POINTS && dimension == 2);
    CHECK_NEAR(gaps, VALUE_TOLERANCE, -0.1, -0.1, -0.1, -0.1);
    int quadrants = 0;
    for (int k = 0; k < MANIFOLD_POINTS; k++) {
        const double *vertex = witnesses[k];
        CHECK_NEAR(vertex, POINT_TOLERANCE, copysign(0.3, vertex[0]), copysign(0.4, vertex[1]),
                   0.9);
        CHECK_NEAR(d_gaps_a[k], JACOBIAN_TOLERANCE, -vertex[1], vertex[0], 0, 0, 0, -1);
        quadrants |= 1 << (2 * (vertex[0] > 0) + (vertex[1] > 0));
    }
    CHECK(quadrants == 0xf);
    abut_shapes_destroy(large);
    abut_shapes_destroy(small);
}

/* Three pairs in float32, as a structure of arrays. The middle one's pose is not finite. */
static void check_batch_with_failure(abut_context *context, const abut_shapes *table) {
    enum { PAIRS = 3 };
    const double float32_tolerance = 1e-5;
    const float positions[3][PAIRS] = {{3, NAN, 0}, {0, 0, 1}, {4, 0, 0}};
    float alpha[PAIRS];
    int32_t status[PAIRS];
    abut_pairs_state pairs = abut_default_pairs();
    pairs.n_pairs = PAIRS;
    pairs.precision = ABUT_FLOAT32;
    pairs.shapes_a = table;
    pairs.shapes_b = table;
    pairs.pos_b = abut_planes(positions, PAIRS);
    abut_contacts_state contacts = abut_default_contacts();
    contacts.alpha = abut_rows(alpha, 1);
    contacts.status = abut_rows(status, 1);
    CHECK(abut_contact(context, GUARDED(pairs), GUARDED(contacts), NULL, NULL) == ABUT_OK);
    CHECK(status[0] == 0 && status[1] == ABUT_STATUS_BAD_POSE && status[2] == 0);
    CHECK(isnan(alpha[1]));
    const double ratios[2] = {alpha[0] / 2.5, alpha[2] / 0.5};
    CHECK_NEAR(ratios, float32_tolerance, 1, 1);
}

int main(void) {
    abut_shapes *spheres[2] = {abut_sphere(1, NULL), abut_sphere(1.5, NULL)};
    abut_shapes *table = abut_shapes_join(spheres, 2, NULL);
    abut_context_options options = abut_default_context_options();
    options.backend = ABUT_BACKEND_SCALAR;
    abut_context *scalar = abut_context_create(GUARDED(options), NULL);
    CHECK(table && scalar);
    abut_context *contexts[2] = {scalar, NULL}; /* NULL is the fastest CPU back end. */
    for (int k = 0; k < 2; k++) {
        check_contact(contexts[k], table);
        check_distance(contexts[k], table);
        check_vjps(contexts[k], table);
        check_manifold(contexts[k]);
        check_batch_with_failure(contexts[k], table);
    }
    abut_context_destroy(scalar);
    abut_shapes_destroy(table);
    abut_shapes_destroy(spheres[0]);
    abut_shapes_destroy(spheres[1]);
}
