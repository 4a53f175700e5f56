/* Clipping and the manifold's reduction, against Sutherland-Hodgman. Points in the plane have z =
 * 0. */
#include "convex/clipping.h"
#include "convex/deepest_point.h"
#include "convex/manifold_points.h"
#include "convex/reduction.h"
#include "fixtures.h"

#define POSITION_TOLERANCE BY_PRECISION(1e-4, 1e-12)

typedef struct {
    point vertices[MAX_OVERLAP_VERTICES];
    int count;
} polygon;

/* Anticlockwise round a circle, at uneven angles. */
static polygon random_polygon(uint64_t *seed) {
    polygon p = {.count = 3 + pick(seed, pick(seed, 4) ? 4 : MAX_FACE_VERTICES - 2)};
    point center = scaled(0.15, random_point(seed));
    double radius = log_uniform(seed, 0.05, 0.5);
    double phase = uniform(seed) * p.count;
    for (int k = 0; k < p.count; k++) {
        double angle = 2 * M_PI * (phase + k + 0.5 * uniform(seed)) / p.count;
        p.vertices[k] = (point){(scalar)(center.x + radius * cos(angle)),
                                (scalar)(center.y + radius * sin(angle)), 0};
    }
    return p;
}

static polygon sutherland_hodgman(polygon subject, const polygon *clipper) {
    for (int j = 0; j < clipper->count; j++) {
        point start = clipper->vertices[j];
        point along = minus(clipper->vertices[(j + 1) % clipper->count], start);
        polygon kept = {.count = 0};
        for (int i = 0; i < subject.count; i++) {
            point from = subject.vertices[i];
            point to = subject.vertices[(i + 1) % subject.count];
            double first = outer(along, minus(from, start)).z;
            double last = outer(along, minus(to, start)).z;
            if (first >= 0) {
                kept.vertices[kept.count++] = from;
            }
            if (first * last < 0) {
                kept.vertices[kept.count++] = step(from, first / (first - last), minus(to, from));
            }
        }
        subject = kept;
    }
    return subject;
}

static void load_polygons(const polygon *polygons, projected_face *face) {
    *face = (projected_face){.max_count = 0};
    for (int lane = 0; lane < LANES; lane++) {
        const polygon *p = &polygons[lane];
        LANE(face->count, lane) = (scalar)p->count;
        face->max_count = p->count > face->max_count ? p->count : face->max_count;
        for (int k = 0; k <= MAX_FACE_VERTICES; k++) {
            LANE(face->vertices[k][0][0], lane) = (scalar)p->vertices[k < p->count ? k : 0].x;
            LANE(face->vertices[k][1][0], lane) = (scalar)p->vertices[k < p->count ? k : 0].y;
        }
    }
}

static point point_in_plane(vector2 at, int lane) {
    return (point){LANE(at.x, lane), LANE(at.y, lane), 0};
}

/* Infinite if the polygon is empty, or the point is NaN. */
static double distance_to_vertices(const polygon *p, point at) {
    double least = INFINITY;
    for (int k = 0; k < p->count; k++) {
        least = fmin(least, norm(minus(at, p->vertices[k])));
    }
    return least;
}

static polygon vertices_in(const face_overlap *overlap, int lane) {
    polygon got = {.count = 0};
    for (int k = 0; k < overlap->count; k++) {
        if (is_set(is_present(overlap_vertex(overlap, k)), lane)) {
            got.vertices[got.count++] = point_in_plane(overlap_vertex(overlap, k), lane);
        }
    }
    return got;
}

static void expect_same_vertices(const face_overlap *overlap, int lane, const polygon *expected) {
    polygon got = vertices_in(overlap, lane);
    for (int k = 0; k < got.count; k++) {
        EXPECT_NEAR(distance_to_vertices(expected, got.vertices[k]), 0, POSITION_TOLERANCE);
    }
    for (int k = 0; k < expected->count; k++) {
        EXPECT_NEAR(distance_to_vertices(&got, expected->vertices[k]), 0, POSITION_TOLERANCE);
    }
}

Test(clipping, finds_every_vertex_of_the_overlap_and_no_other) {
    uint64_t seed = 1;
    int empty = 0;
    for (int round = 0; round < CASES / LANES; round++) {
        polygon polygons[2][LANES];
        projected_face faces[2];
        for (int side = 0; side < 2; side++) {
            for (int lane = 0; lane < LANES; lane++) {
                polygons[side][lane] = random_polygon(&seed);
            }
            load_polygons(polygons[side], &faces[side]);
        }
        face_overlap overlap;
        clip_faces(faces, all_lanes(), &overlap);
        for (int lane = 0; lane < LANES; lane++) {
            polygon expected = sutherland_hodgman(polygons[SIDE_A][lane], &polygons[SIDE_B][lane]);
            expect_same_vertices(&overlap, lane, &expected);
            empty += expected.count == 0;
        }
    }
    cr_assert(empty > CASES / 10 && empty < CASES * 2 / 3, "%d are empty", empty);
}

static void load_everywhere(const polygon *p, projected_face *face) {
    polygon copies[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        copies[lane] = *p;
    }
    load_polygons(copies, face);
}

static vector2 in_every_lane(point p) { return make_vector2(REAL(p.x), REAL(p.y)); }

/* The vertices that are kept of the overlap of two faces, which is checked first. */
static polygon reduce_case(const polygon *a, const polygon *b, const polygon *expected,
                           point center, int max_points) {
    projected_face faces[2];
    load_everywhere(a, &faces[SIDE_A]);
    load_everywhere(b, &faces[SIDE_B]);
    face_overlap overlap;
    clip_faces(faces, all_lanes(), &overlap);
    expect_same_vertices(&overlap, LANES - 1, expected);
    reduced_overlap chosen;
    reduce_overlap(&overlap, is_edge(&faces[SIDE_A]) | is_edge(&faces[SIDE_B]),
                   in_every_lane(center), max_points, &chosen);
    polygon kept = {.count = 0};
    for (int k = 0; k < chosen.max_count; k++) {
        if (any_lane(is_present(chosen.vertices[k].at))) {
            kept.vertices[kept.count++] = point_in_plane(chosen.vertices[k].at, 0);
        }
    }
    return kept;
}

static const polygon whole_plane = {.count = 0};

static polygon rectangle(double left, double bottom, double right, double top) {
    return (polygon){{{left, bottom, 0}, {right, bottom, 0}, {right, top, 0}, {left, top, 0}}, 4};
}

static polygon segment(double from, double to) { return (polygon){{{from, 0, 0}, {to, 0, 0}}, 2}; }

static void expect_shape(polygon a, polygon b, polygon overlap) {
    polygon kept = reduce_case(&a, &b, &overlap, (point){0, 0, 0}, MAX_POINTS);
    EXPECT_NEAR(kept.count, overlap.count, 0);
}

Test(clipping, keeps_shared_edges_and_vertices_once) {
    const polygon unit_square = rectangle(0, 0, 1, 1);
    expect_shape(unit_square, unit_square, unit_square);
    expect_shape(unit_square, whole_plane, unit_square);
    expect_shape(unit_square, rectangle(0.5, 0, 2, 1), rectangle(0.5, 0, 1, 1));
    expect_shape(unit_square, rectangle(0, -1, 1, 0), segment(0, 1));
    expect_shape(unit_square, rectangle(-1, -1, 0, 0), (polygon){.count = 1});
}

Test(clipping, clips_an_edge_by_a_face_and_by_a_parallel_edge) {
    expect_shape(segment(-2, 0.25), rectangle(-1, -1, 1, 1), segment(-1, 0.25));
    expect_shape(rectangle(-1, -1, 1, 1), segment(-2, 3), segment(-1, 1));
    expect_shape(segment(-1, 0.5), segment(2, 0), segment(0, 0.5));
}

/* Whether no line through the centre has every point on one side. */
static bool surrounds(const polygon *p, point center) {
    for (int i = 0; i < p->count; i++) {
        bool any_to_the_right = false;
        for (int j = 0; j < p->count; j++) {
            double turn = outer(minus(p->vertices[i], center), minus(p->vertices[j], center)).z;
            any_to_the_right |= j != i && turn < 0;
        }
        if (!any_to_the_right) {
            return false;
        }
    }
    return true;
}

/* A point between an edge and the mean of the vertices, and often very near that edge. */
static point random_point_in(uint64_t *seed, const polygon *p) {
    point mean = {0, 0, 0};
    for (int k = 0; k < p->count; k++) {
        mean = step(mean, 1.0 / p->count, p->vertices[k]);
    }
    int k = pick(seed, p->count);
    point edge = minus(p->vertices[(k + 1) % p->count], p->vertices[k]);
    point on_edge = step(p->vertices[k], uniform(seed), edge);
    return step(on_edge, log_uniform(seed, 1e-3, 1), minus(mean, on_edge));
}

/* Points whose gaps rise along `slope` from the main contact, which is at the origin. */
static point_set sloping_points(const polygon *kept, point center, point slope) {
    point_set set = {.slots = kept->count,
                     .center = in_every_lane(center),
                     .distinct = square(REAL(MANIFOLD_NOISE))};
    for (int k = 0; k < kept->count; k++) {
        real height = REAL(-inner(slope, kept->vertices[k]));
        set.points[k] =
            (manifold_point){in_every_lane(kept->vertices[k]), {height, REAL(0)}, REAL(k)};
    }
    return set;
}

static polygon with_deepest(const polygon *kept, point center, point slope) {
    point_set set = sloping_points(kept, center, slope);
    point_summary summary = summarise_points(&set);
    add_main_contact(&set, &summary, all_lanes());
    manifold_point ordered[MAX_POINTS];
    real count = order_points(set.points, set.slots, set.slots, ordered);
    polygon result = {.count = (int)LANE(count, 0)};
    for (int k = 0; k < result.count; k++) {
        result.vertices[k] = point_in_plane(ordered[k].at, 0);
    }
    return result;
}

Test(clipping, the_points_surround_any_centre_in_the_overlap_whichever_is_deepest) {
    uint64_t seed = 2;
    for (int round = 0; round < CASES; round++) {
        polygon face = random_polygon(&seed);
        point deepest = face.vertices[0];
        point slope = {0, 0, 0};
        for (int k = 0; k < face.count; k++) {
            face.vertices[k] = minus(face.vertices[k], deepest);
        }
        slope = step(slope, 0.01 / norm(face.vertices[1]), face.vertices[1]);
        slope =
            step(slope, 0.01 / norm(face.vertices[face.count - 1]), face.vertices[face.count - 1]);
        point center = random_point_in(&seed, &face);
        int max_points = 3 + pick(&seed, 3);
        polygon kept = reduce_case(&face, &whole_plane, &face, center, max_points);
        EXPECT_NEAR(kept.count, fmin(max_points, face.count), 0);
        cr_assert(surrounds(&kept, center), "round %d", round);

        polygon final = with_deepest(&kept, center, slope);
        EXPECT_NEAR(final.count, kept.count, 0);
        EXPECT_NEAR(norm(final.vertices[0]), 0, 0);
        cr_assert(surrounds(&final, center), "round %d", round);
    }
}

Test(clipping, points_make_up_for_the_deepest_and_stay_in_the_overlap) {
    const polygon kept = {{{0.2, 0.3, 0}, {0.1, -0.4, 0}, {0.8, -0.5, 0}, {0.9, 0.2, 0}}, 4};
    const point mean = {0.5, -0.1, 0};
    const point level = {0, 0, 0};
    point_set set = sloping_points(&kept, mean, level);
    point_set moved = set;
    const balance_move move =
        move_to_balance(&set, REAL(0), in_every_lane(mean), REAL(0.003), &moved);
    cr_assert(is_set(is_allowed_move(&move), 0));

    /* The first point gives way to the main contact, which is at the origin. */
    point sum = {0, 0, 0};
    for (int k = 1; k < kept.count; k++) {
        point at = point_in_plane(moved.points[k].at, 0);
        cr_assert(surrounds(&kept, step(at, POSITION_TOLERANCE, minus(mean, at))));
        sum = step(sum, 1, at);
    }
    EXPECT_NEAR(norm(step(sum, -kept.count, mean)), 0, POSITION_TOLERANCE);
}

#define DISC_RADIUS 0.25

/* A disc about `center`, which is tilted and spun at random. */
static void load_disc(uint64_t *seed, point center, projected_face *face) {
    const vector x = coordinate_axis(0);
    const vector y = coordinate_axis(1);
    const double tilt = 0.2 * uniform(seed);
    const double spin = 2 * M_PI * uniform(seed);
    const vector leaning = make_vector(REAL(cos(tilt)), REAL(0), REAL(sin(tilt)));
    const face_frame frame = {zero_vector(), {x, y}, coordinate_axis(2)};
    supporting_face disc =
        vertex_face(with_height(in_every_lane(center), REAL(0)), cross(leaning, y));
    disc.count = REAL(DISC_VERTICES);
    disc.first = combine(REAL(DISC_RADIUS * cos(spin)), leaning, REAL(DISC_RADIUS * sin(spin)), y);
    disc.second = cross(disc.normal, disc.first);
    project_face(&disc, &frame, all_lanes(), face);
}

/* How far inside a disc's rim a point is, to first order. */
static double room_in_disc(const projected_face *disc, point at) {
    return DISC_RADIUS * (1 - norm(point_in_plane(on_circle(disc, in_every_lane(at)), 0)));
}

Test(clipping, a_disc_on_a_ledge_or_a_disc_gives_both_ends_and_the_apex_of_each_arc) {
    uint64_t seed = 3;
    const polygon ledge = rectangle(0, -1, 1, 1);
    for (int round = 0; round < CASES; round++) {
        const bool on_disc = round % 2;
        const double depth = log_uniform(&seed, 0.05, 0.9) * DISC_RADIUS;
        const int side = pick(&seed, 2);
        projected_face faces[2];
        load_disc(&seed, (point){depth - DISC_RADIUS, 0, 0}, &faces[side]);
        load_everywhere(&ledge, &faces[1 - side]);
        if (on_disc) {
            load_disc(&seed, (point){DISC_RADIUS, 0, 0}, &faces[1 - side]);
        }
        face_overlap overlap;
        clip_faces(faces, all_lanes(), &overlap);
        polygon got = vertices_in(&overlap, 0);
        int ends = 0;
        int apexes = 0;
        for (int k = 0; k < got.count; k++) {
            point at = got.vertices[k];
            double own = room_in_disc(&faces[side], at);
            double other = on_disc ? room_in_disc(&faces[1 - side], at) : at.x;
            EXPECT_NEAR(fmin(own, other), 0, POSITION_TOLERANCE);
            ends += fmax(own, other) < 0.01 * POSITION_TOLERANCE + MANIFOLD_NOISE;
            apexes += fabs(at.y) < MANIFOLD_NOISE;
        }
        EXPECT_NEAR(ends, 2, 0);
        EXPECT_NEAR(apexes, 1 + on_disc, 0);
    }
}
