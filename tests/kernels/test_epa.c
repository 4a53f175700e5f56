/* EPA's polytope, and EPA itself with no refinement after it, against brute force. */
#include "convex/epa.h"
#include "convex/gjk.h"
#include "fixtures.h"

#define PLANE_TOLERANCE BY_PRECISION(1e-5, 1e-13)

static point vertex_of(const epa_polytope *polytope, int index) {
    const scalar *v = polytope->vertex[index];
    return (point){v[0], v[1], v[2]};
}

static void put_vertex(epa_polytope *polytope, int index, point p) {
    vector v = zero_vector();
    put_point(&v, 0, p);
    set_vertex(polytope, index, v, 0);
}

/* Every vertex is on the hull. So it has 2V - 4 faces, each edge is used once each way, and no
 * vertex is in front of a face. */
static void expect_closed_and_convex(const epa_polytope *polytope, int vertex_count) {
    int uses[EPA_MAX_VERTICES][EPA_MAX_VERTICES] = {{0}};
    int face_count = 0;
    double least = INFINITY;
    for (int slot = 0; slot < polytope->used[0]; slot++) {
        if (polytope->depth[slot] == (scalar)NO_FACE) {
            continue;
        }
        face_count++;
        least = fmin(least, polytope->depth[slot]);
        point n = {polytope->normal[0][slot], polytope->normal[1][slot], polytope->normal[2][slot]};
        EXPECT_NEAR(norm(n), 1, PLANE_TOLERANCE);
        for (int k = 0; k < 3; k++) {
            int vertex = polytope->face[slot][k];
            uses[vertex][polytope->face[slot][(k + 1) % 3]]++;
            EXPECT_NEAR(inner(n, vertex_of(polytope, vertex)), polytope->depth[slot],
                        PLANE_TOLERANCE);
        }
        for (int vertex = 0; vertex < vertex_count; vertex++) {
            cr_assert(inner(n, vertex_of(polytope, vertex)) <=
                      polytope->depth[slot] + PLANE_TOLERANCE);
        }
    }
    cr_assert(face_count == 2 * vertex_count - 4, "%d faces for %d vertices", face_count,
              vertex_count);
    cr_assert(polytope->depth[nearest_face(polytope)] == least);
    for (int from = 0; from < vertex_count; from++) {
        for (int to = 0; to < from; to++) {
            cr_assert(uses[from][to] == uses[to][from] && uses[from][to] <= 1);
        }
    }
}

Test(epa, the_polytope_stays_closed_and_convex_until_it_is_full) {
    uint64_t seed = 1;
    for (int round = 0; round < 5; round++) {
        epa_polytope polytope;
        epa_expansion expansion = {0};
        for (int index = 0; index < EPA_MAX_VERTICES; index++) {
            put_vertex(&polytope, index, unit(random_point(&seed)));
        }
        face_queue new_faces = {0};
        begin_polytope(&polytope, &new_faces);
        set_face_planes(&new_faces);
        expect_closed_and_convex(&polytope, 4);
        for (int apex = 4; apex < EPA_MAX_VERTICES; apex++) {
            cr_assert(expand_polytope(&polytope, apex, &expansion, &new_faces));
            set_face_planes(&new_faces);
            expect_closed_and_convex(&polytope, apex + 1);
        }
    }
}

Test(epa, a_point_inside_the_polytope_is_refused) {
    const point points[5] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}, {0.1, 0.2, 0}};
    epa_polytope polytope;
    epa_expansion expansion = {0};
    for (int index = 0; index < 5; index++) {
        put_vertex(&polytope, index, points[index]);
    }
    face_queue new_faces = {0};
    begin_polytope(&polytope, &new_faces);
    set_face_planes(&new_faces);
    cr_assert(!expand_polytope(&polytope, 4, &expansion, &new_faces));
    expect_closed_and_convex(&polytope, 4);
}

/* Returns the count of lanes whose boxes overlap. */
static int check_epa(const box *a, const box *b) {
    convex_pair pair;
    join_boxes(a, b, &pair);
    real lane_tolerances = distance_tolerance(&pair);
    real shallow = shallow_limit(&pair);
    search_result found;
    epa_scratch scratch;
    mask encloses =
        gjk(&pair, pair.offset, pair.direction, NULL, lane_tolerances, all_lanes(), &found);
    const search_result from_gjk = found;
    epa_proof proved = epa(&pair, encloses, &scratch, &found);
    FOR_EACH_LANE (lane, mask_not(encloses)) {
        cr_assert(LANE(found.bound, lane) == LANE(from_gjk.bound, lane));
    }
    int overlapping = 0;
    FOR_EACH_LANE (lane, encloses) {
        overlapping++;
        double unit_length = LANE(pair.unit, lane);
        double tolerance =
            TOLERANCES_APART * EPA_TOLERANCE * unit_length * LANE(lane_tolerances, lane);
        double depth = -separating_axis_gap(&a[lane], &b[lane]);
        double upper = -unit_length * LANE(found.bound, lane);
        double lower = unit_length * LANE(proved.lower_bound, lane);
        point normal = from_axes(&a[lane], point_of(found.at.normal, lane));
        EXPECT_NEAR(gap_along(&a[lane], &b[lane], normal), -upper, tolerance);
        cr_assert(lower - tolerance <= depth && depth <= upper + tolerance,
                  "%g is not from %g to %g", depth, lower, upper);

        /* Only a deep overlap may stop short. */
        if (!is_set(found.converged, lane)) {
            cr_assert(LANE(proved.lower_bound, lane) > LANE(shallow, lane));
            EXPECT_NEAR(upper, depth, tolerance + EPA_DEEP_TOLERANCE * depth);
            continue;
        }
        EXPECT_NEAR(upper, depth, tolerance);
        expect_witnesses(&a[lane], &b[lane], scaled(unit_length, point_of(found.at.points.a, lane)),
                         scaled(unit_length, point_of(found.at.points.b, lane)), depth, tolerance);
    }
    return overlapping;
}

Test(epa, finds_the_depth_of_boxes_that_the_separating_axes_give) {
    uint64_t seed = 2;
    int overlapping = 0;
    for (int round = 0; round < CASES / LANES; round++) {
        box a[LANES];
        box b[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            a[lane] = random_box(&seed, 0.2);
            b[lane] = random_box(&seed, 0.2);
        }
        overlapping += check_epa(a, b);
    }
    cr_assert(overlapping > CASES / 2, "only %d overlap", overlapping);
}

/* Here r lies on GJK's simplex, many faces are coplanar, and several depths are equal. */
Test(epa, finds_the_depth_of_aligned_cubes) {
    int overlapping = 0;
    for (int first = 0; first < 64; first += LANES) {
        box a[LANES];
        box b[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            int cell = first + lane;
            a[lane] = upright_box((point){0, 0, 0}, 2, 2, 2);
            b[lane] = upright_box((point){cell & 3, cell >> 2 & 3, cell >> 4}, 2, 2, 2);
        }
        overlapping += check_epa(a, b);
    }
    cr_assert(overlapping == 64);
}
