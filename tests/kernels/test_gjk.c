/* GJK's simplex, and GJK itself with no refinement after it, against brute force. */
#include "convex/gjk.h"
#include "fixtures.h"

#define DIRECTION_TOLERANCE BY_PRECISION(2e-3, 1e-11)

static minkowski_vertex vertex_at(vector w) { return (minkowski_vertex){.w = w, .points.a = w}; }

/* The nearest point of the simplex's triangle, whose spare vertices repeat the first, and of the
 * three that join it to `apex`. */
static point nearest_with_apex(const simplex *s, int lane, point apex, point target) {
    point best = apex;
    for (int k = 0; k < 3; k++) {
        point first = point_of(s->vertices[k].w, lane);
        point second = point_of(s->vertices[(k + 1) % 3].w, lane);
        best = nearer(best, nearest_on_triangle(apex, first, second, target), target);
    }
    return best;
}

static bool tetrahedron_holds(const simplex *s, int lane, point apex, point target) {
    int inside_faces = 0;
    for (int k = 0; k < 3; k++) {
        point first = minus(point_of(s->vertices[k].w, lane), apex);
        point second = minus(point_of(s->vertices[(k + 1) % 3].w, lane), apex);
        point third = minus(point_of(s->vertices[(k + 2) % 3].w, lane), apex);
        point normal = outer(first, second);
        inside_faces += inner(normal, minus(target, apex)) * inner(normal, third) > 0;
    }
    return is_set(s->has_face, lane) && inside_faces == 3;
}

Test(gjk, each_new_vertex_leads_to_the_nearest_part_of_the_simplex) {
    enum { VERTEX, EDGE, FACE, INTERIOR, REGIONS };
    int seen[REGIONS] = {0};
    uint64_t seed = 1;
    const point target = {0, 0, 0};
    for (int round = 0; round < CASES / LANES; round++) {
        vector w = zero_vector();
        for (int lane = 0; lane < LANES; lane++) {
            put_point(&w, lane, scaled(3, random_point(&seed)));
        }
        minkowski_vertex vertices[4];
        simplex s = {.vertices = vertices};
        minkowski_vertex added = vertex_at(w);
        begin_simplex(&s, &added);
        vector n = search_direction(&s, zero_vector());
        for (int count = 1; count < 6; count++) {
            /* As in GJK, each new vertex is beyond the simplex along its direction. */
            mask active = mask_not(s.encloses);
            for (int lane = 0; lane < LANES; lane++) {
                point p = random_point(&seed);
                point direction = point_of(n, lane);
                double height = inner(direction, minus(p, point_of(s.vertices[0].w, lane)));
                put_point(&w, lane, step(p, fmax(0.1 - height, 0), direction));
            }
            minkowski_vertex vertices_before[4] = {vertices[0], vertices[1], vertices[2],
                                                   vertices[3]};
            simplex before = s;
            before.vertices = vertices_before;
            added = vertex_at(w);
            add_vertex(&s, &added, zero_vector(), no_lanes(), false, active);
            n = search_direction(&s, zero_vector());
            FOR_EACH_LANE (lane, active) {
                cr_assert(is_set(s.encloses, lane) ==
                          tetrahedron_holds(&before, lane, point_of(w, lane), target));
                if (is_set(s.encloses, lane)) {
                    seen[INTERIOR]++;
                    continue;
                }
                seen[VERTEX + is_set(s.has_edge, lane) + is_set(s.has_face, lane)]++;
                point nearest = nearest_with_apex(&before, lane, point_of(w, lane), target);
                EXPECT_NEAR(norm(minus(point_of(n, lane), unit(minus(target, nearest)))), 0,
                            DIRECTION_TOLERANCE);
            }
        }
    }
    for (int region = 0; region < REGIONS; region++) {
        cr_assert(seen[region] > CASES / 20, "region %d was seen only %d times", region,
                  seen[region]);
    }
}

/* Returns the count of lanes whose boxes are apart. */
static int check_gjk(const box *a, const box *b) {
    convex_pair pair;
    join_boxes(a, b, &pair);
    real lane_tolerances = distance_tolerance(&pair);
    search_result found;
    mask encloses =
        gjk(&pair, pair.offset, pair.direction, NULL, lane_tolerances, all_lanes(), &found);
    int apart = 0;
    for (int lane = 0; lane < LANES; lane++) {
        double unit_length = LANE(pair.unit, lane);
        double tolerance = GJK_CONVERGED_GAP * unit_length * LANE(lane_tolerances, lane);
        double gap = separating_axis_gap(&a[lane], &b[lane]);
        double bound = unit_length * LANE(found.bound, lane);
        point normal = from_axes(&a[lane], point_of(found.at.normal, lane));
        EXPECT_NEAR(gap_along(&a[lane], &b[lane], normal), bound, tolerance);
        if (is_set(encloses, lane)) {
            cr_assert(gap < tolerance, "boxes that are %g apart were taken to overlap", gap);
            continue;
        }
        apart++;
        cr_assert(is_set(found.converged, lane), "it did not converge at a gap of %g", gap);
        double distance = gap > 0 ? distance_of_boxes(&a[lane], &b[lane]) : gap;
        EXPECT_NEAR(bound, distance, tolerance);
        expect_witnesses(&a[lane], &b[lane], scaled(unit_length, point_of(found.at.points.a, lane)),
                         scaled(unit_length, point_of(found.at.points.b, lane)), distance,
                         tolerance);
    }
    return apart;
}

Test(gjk, finds_the_distance_of_boxes_or_that_they_overlap) {
    uint64_t seed = 2;
    int apart = 0;
    for (int round = 0; round < CASES / LANES; round++) {
        box a[LANES];
        box b[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            a[lane] = random_box(&seed, 0.3);
            b[lane] = random_box(&seed, 0.3);
        }
        apart += check_gjk(a, b);
    }
    cr_assert(apart > CASES / 4 && apart < 3 * CASES / 4, "%d are apart", apart);
}

/* Every tie is exact here: face to face, edge to edge and vertex to vertex, touching and apart. */
Test(gjk, converges_on_a_grid_of_aligned_cubes) {
    int apart = 0;
    for (int first = 0; first < 512; first += LANES) {
        box a[LANES];
        box b[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            int cell = first + lane;
            point center = {cell & 7, cell >> 3 & 7, cell >> 6};
            a[lane] = upright_box((point){1, 2, 3}, 1, 1, 1);
            b[lane] = upright_box(center, 1, 1, 1);
        }
        apart += check_gjk(a, b);
    }
    cr_assert(apart >= 512 - 4 * 5 * 5);
}

Test(gjk, leaves_alone_the_lanes_that_are_not_wanted) {
    box a[LANES];
    box b[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        a[lane] = b[lane] = upright_box((point){0, 0, 0}, 1, 2, 3);
    }
    convex_pair pair;
    join_boxes(a, b, &pair);
    search_result found;
    mask encloses = gjk(&pair, pair.offset, pair.direction, NULL, distance_tolerance(&pair),
                        no_lanes(), &found);
    cr_assert(!any_lane(encloses | greater(found.evaluations, REAL(0))));
}
