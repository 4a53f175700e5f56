/* Clipping and the manifold's reduction, against Sutherland-Hodgman. Points in the plane have z =
 * 0. */
#include "convex/manifold.h"
#include "fixtures.h"

#define POSITION_TOLERANCE BY_PRECISION(1e-4, 1e-12)

typedef struct {
    point vertices[MAX_CLIP_VERTICES];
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
            LANE(face->vertices[k].x, lane) = (scalar)p->vertices[k < p->count ? k : 0].x;
            LANE(face->vertices[k].y, lane) = (scalar)p->vertices[k < p->count ? k : 0].y;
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

static void expect_same_vertices(const clip_vertex *list, int count, int lane,
                                 const polygon *expected) {
    polygon got = {.count = 0};
    for (int k = 0; k < count; k++) {
        if (LANE(list[k].score, lane) > 0) {
            got.vertices[got.count] = point_in_plane(list[k].at, lane);
            EXPECT_NEAR(distance_to_vertices(expected, got.vertices[got.count]), 0,
                        POSITION_TOLERANCE);
            got.count++;
        }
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
        clip_vertex list[MAX_CLIP_VERTICES];
        int count = clip_faces(faces, all_lanes(), list);
        for (int lane = 0; lane < LANES; lane++) {
            polygon expected = sutherland_hodgman(polygons[SIDE_A][lane], &polygons[SIDE_B][lane]);
            expect_same_vertices(list, count, lane, &expected);
            empty += expected.count == 0;
        }
    }
    cr_assert(empty > CASES / 10 && empty < CASES * 2 / 3, "%d are empty", empty);
}

/* Clips one case in every lane, with b rising along `slope`, and reduces it. */
static manifold reduce_case(const polygon *a, const polygon *b, const polygon *overlap, point slope,
                            double max_extra_gap, int max_points) {
    manifold m;
    for (int side = 0; side < 2; side++) {
        polygon copies[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            copies[lane] = side == SIDE_A ? *a : *b;
        }
        load_polygons(copies, &m.faces[side]);
    }
    m.faces[SIDE_B].slope = make_vector2(REAL(slope.x), REAL(slope.y));
    clip_vertex list[MAX_CLIP_VERTICES];
    int count = clip_faces(m.faces, all_lanes(), list);
    expect_same_vertices(list, count, LANES - 1, overlap);
    reduce_manifold(&m, list, count, max_points, REAL(max_extra_gap), false);
    return m;
}

static polygon rectangle(double left, double bottom, double right, double top) {
    return (polygon){{{left, bottom, 0}, {right, bottom, 0}, {right, top, 0}, {left, top, 0}}, 4};
}

static polygon segment(double from, double to) { return (polygon){{{from, 0, 0}, {to, 0, 0}}, 2}; }

static void expect_shape(polygon a, polygon b, polygon overlap, int dimension) {
    manifold m = reduce_case(&a, &b, &overlap, (point){0, 0, 0}, LARGEST, MAX_POINTS);
    EXPECT_NEAR(LANE(m.count, 0), overlap.count, 0);
    EXPECT_NEAR(LANE(m.dimension, 0), dimension, 0);
}

Test(clipping, keeps_shared_edges_and_vertices_once) {
    const polygon unit_square = rectangle(0, 0, 1, 1);
    const polygon whole_plane = {.count = 0};
    expect_shape(unit_square, unit_square, unit_square, 2);
    expect_shape(unit_square, whole_plane, unit_square, 2);
    expect_shape(unit_square, rectangle(0.5, 0, 2, 1), rectangle(0.5, 0, 1, 1), 2);
    expect_shape(unit_square, rectangle(0, -1, 1, 0), segment(0, 1), 1);
    expect_shape(unit_square, rectangle(-1, -1, 0, 0), (polygon){.count = 1}, 0);
}

Test(clipping, clips_an_edge_by_a_face_and_by_a_parallel_edge) {
    expect_shape(segment(-2, 0.25), rectangle(-1, -1, 1, 1), segment(-1, 0.25), 1);
    expect_shape(rectangle(-1, -1, 1, 1), segment(-2, 3), segment(-1, 1), 1);
    expect_shape(segment(-1, 0.5), segment(2, 0), segment(0, 0.5), 1);
}

Test(clipping, the_deepest_point_comes_first_and_then_the_farthest) {
    const polygon a = rectangle(-2, -1, 0, 0);
    const polygon b = rectangle(-3, -3, 3, 3);
    const point slope = {-0.01, -0.001, 0};
    manifold m = reduce_case(&a, &b, &a, slope, LARGEST, 2);
    EXPECT_NEAR(LANE(m.count, 0), 2, 0);
    EXPECT_NEAR(LANE(m.dimension, 0), 2, 0);
    EXPECT_NEAR(norm(point_in_plane(m.points[0].at, 0)), 0, 0);
    EXPECT_NEAR(norm(minus(point_in_plane(m.points[1].at, 0), a.vertices[0])), 0, 0);

    /* The far end is 0.02 higher, so less room than that leaves the near edge, padded with its
     * first. */
    m = reduce_case(&a, &b, &a, slope, 0.01, 4);
    EXPECT_NEAR(LANE(m.count, 0), 2, 0);
    EXPECT_NEAR(norm(minus(point_in_plane(m.points[1].at, 0), a.vertices[1])), 0, 0);
    EXPECT_NEAR(norm(point_in_plane(m.points[3].at, 0)), 0, 0);
}
