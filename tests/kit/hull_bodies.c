#include "hull_bodies.h"

#include <string.h>

/* A hull is a stack of rings about the z axis. One ring is flat and two are a prism. More lie on an
 * ellipsoid, between its poles. Each is symmetric about its middle, which is thus its centroid. */
typedef struct {
    int rings;
    int sides;
    double semi_axes[3];
    double middle[3];
    double convex_radius;
} hull_spec;

static const hull_spec specs[KINDS_WITH_HULLS] = {
    [BODY_GEM] = {3, 5, {0.6, 0.4, 0.5}, {0.05, 0, -0.1}, 0},
    [BODY_PEBBLE] = {9, 22, {0.5, 0.3, 0.4}, {0}, 0.1},
    [BODY_GLOBE] = {31, 64, {0.4, 0.6, 0.5}, {0, 0.1, 0.05}, 0},
    [BODY_PRISM] = {2, 96, {0.4, 0.4, 0.5}, {0}, 0},
    [BODY_PLATE] = {2, 24, {0.6, 0.5, 0.01}, {0.1, 0, 0}, 0},
    [BODY_SHEET] = {1, 40, {0.7, 0.5, 0}, {0}, 0}};

typedef struct {
    int vertex_count;
    int triangle_count;
    double (*vertices)[3];
    int32_t (*triangles)[3]; /* anticlockwise, seen from outside */
} mesh;

static void add_vertex(mesh *m, const hull_spec *spec, double radius, double azimuth,
                       double height) {
    double on_unit_body[3] = {radius * cos(azimuth), radius * sin(azimuth), height};
    for (int k = 0; k < 3; k++) {
        m->vertices[m->vertex_count][k] = spec->middle[k] + spec->semi_axes[k] * on_unit_body[k];
    }
    m->vertex_count++;
}

static void add_triangle(mesh *m, int a, int b, int c) {
    memcpy(m->triangles[m->triangle_count++], (int32_t[3]){a, b, c}, sizeof *m->triangles);
}

/* On an ellipsoid each ring is turned half a side beyond the one below, so that every triangle is a
 * face of its own. The poles come last, and otherwise each lid is a fan from its first vertex. */
static mesh make_mesh(const hull_spec *spec) {
    int sides = spec->sides;
    int most_vertices = spec->rings * sides + 2;
    bool has_poles = spec->rings > 2;
    mesh m = {.vertices = zeroed(most_vertices, sizeof *m.vertices),
              .triangles = zeroed(2 * (int64_t)most_vertices, sizeof *m.triangles)};
    for (int ring = 0; ring < spec->rings; ring++) {
        double polar = M_PI * (ring + 1) / (spec->rings + 1);
        for (int side = 0; side < sides; side++) {
            int own = m.vertex_count;
            int next = ring * sides + (side + 1) % sides;
            if (has_poles) {
                add_vertex(&m, spec, sin(polar), M_PI * (2 * side + ring) / sides, -cos(polar));
            } else {
                add_vertex(&m, spec, 1, M_PI * 2 * side / sides, 2 * ring - 1);
            }
            if (ring > 0) {
                add_triangle(&m, own - sides, next - sides, own);
                add_triangle(&m, own, next - sides, next);
            }
        }
    }
    int top_ring = m.vertex_count - sides;
    int bottom_apex = has_poles ? m.vertex_count : 0;
    int top_apex = has_poles ? m.vertex_count + 1 : top_ring;
    if (has_poles) {
        add_vertex(&m, spec, 0, 0, -1);
        add_vertex(&m, spec, 0, 0, 1);
    }
    for (int side = has_poles ? 0 : 1; side < (has_poles ? sides : sides - 1); side++) {
        int next = (side + 1) % sides;
        add_triangle(&m, bottom_apex, next, side);
        add_triangle(&m, top_apex, top_ring + side, top_ring + next);
    }
    return m;
}

abut_shapes *make_hull(body_kind kind, abut_error *error) {
    mesh m = make_mesh(&specs[kind]);
    abut_hull_info info = abut_default_hull_info();
    info.vertices = (const double *)m.vertices;
    info.n_vertices = m.vertex_count;
    info.triangles = (const int32_t *)m.triangles;
    info.n_triangles = m.triangle_count;
    info.radius = specs[kind].convex_radius;
    abut_shapes *hull = abut_hull(&info, error);
    free(m.vertices);
    free(m.triangles);
    return hull;
}

/* The face through `corner` that holds both directions, which turn anticlockwise from outside. */
static void add_face(convex_body *body, const double *corner, const double *first,
                     const double *second) {
    double *normal = body->normals[body->face_count];
    cross(first, second, normal);
    normalise(normal, 3);
    body->offsets[body->face_count++] = dot(normal, corner);
}

/* A lid has a face for each of its triangles, so that resting poses often choose it. */
static void add_triangle_and_edges(convex_body *body, const int32_t *triangle) {
    double sides[3][3];
    for (int k = 0; k < 3; k++) {
        int from = triangle[k];
        int to = triangle[(k + 1) % 3];
        combine(1, body->vertices[to], -1, body->vertices[from], sides[k]);
        if (from < to) { /* another triangle has the reverse */
            memcpy(body->edges[body->edge_count++], (int[2]){from, to}, sizeof *body->edges);
        }
    }
    add_face(body, body->vertices[triangle[0]], sides[0], sides[1]);
}

static void add_rim(convex_body *body) {
    for (int k = 0; k < body->vertex_count; k++) {
        double side[3];
        combine(1, body->vertices[(k + 1) % body->vertex_count], -1, body->vertices[k], side);
        add_face(body, body->vertices[k], side, (double[3]){0, 0, 1});
    }
}

void describe_hull(convex_body *body) {
    const hull_spec *spec = &specs[body->kind];
    mesh m = make_mesh(spec);
    body->size_count = spec->convex_radius > 0 ? 2 : 1;
    body->size[0] = 1;
    body->size[1] = spec->convex_radius;
    body->convex_radius = spec->convex_radius;
    body->flat_core = spec->rings == 1;
    memcpy(body->center, spec->middle, sizeof body->center);
    body->vertex_count = m.vertex_count;
    body->vertices = m.vertices;
    body->edges = zeroed(3 * m.triangle_count / 2, sizeof *body->edges);
    body->normals = zeroed(m.triangle_count + spec->sides, sizeof *body->normals);
    body->offsets = zeroed(m.triangle_count + spec->sides, sizeof *body->offsets);
    for (int k = 0; k < m.triangle_count; k++) {
        add_triangle_and_edges(body, m.triangles[k]);
    }
    if (body->flat_core) {
        add_rim(body);
    }
    free(m.triangles);
}
