/* Looks for dents at a surface's edges, and then for hollows round the deepest of them. */
#include "shapes/surface_dents.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_mesh.h"
#include "shapes/surface.h"
#include "shapes/surface_measures.h"

/* So that the cost stays linear, the edges are split into this many runs, and a hollow is sought
 * only at the deepest dent of each. */
#define SAMPLED_DENTS 64

/* The far side of a hollow rises above a plane in it by up to about this many times its depth. */
#define RISE_PER_DEPTH 4

typedef struct {
    int edge;
    double depth;
} dent;

/* This is 0 unless the edge is reflex, and then the least width of its two triangles' tetrahedron.
 * Each width is six times the volume, over the length of the cross product of two of its edges. A
 * sliver's own plane would be no guide. */
static double dent_depth(const surface *mesh, int edge) {
    enum { VERTICES = 4, EDGES = 6 };
    const double *vertices[VERTICES] = {start_point(mesh, edge), end_point(mesh, edge),
                                        apex_point(mesh, edge), apex_point(mesh, mesh->twin[edge])};
    const double *normal = mesh->normals[edge / 3];
    double offset[3];
    vector_subtract(vertices[3], vertices[0], offset);
    double volume = vector_dot(normal, offset);
    if (volume <= 0) {
        return 0;
    }
    double edges[EDGES][3];
    int count = 0;
    for (int from = 0; from < VERTICES; from++) {
        for (int to = from + 1; to < VERTICES; to++) {
            vector_subtract(vertices[to], vertices[from], edges[count++]);
        }
    }
    double largest = vector_length(normal);
    for (int k = 0; k < EDGES; k++) {
        for (int other = 0; other < k; other++) {
            double cross[3];
            vector_cross(edges[k], edges[other], cross);
            largest = fmax(largest, vector_length(cross));
        }
    }
    return volume / largest;
}

/* Writes the deepest dent of each run into an array of zeros, and returns the deepest of all. */
static dent sample_dents(const surface *mesh, dent samples[SAMPLED_DENTS]) {
    dent deepest = {0};
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        dent own = {edge, edge < mesh->twin[edge] ? dent_depth(mesh, edge) : 0};
        dent *sample = &samples[(int64_t)edge * SAMPLED_DENTS / mesh->edge_count];
        *sample = own.depth > sample->depth ? own : *sample;
        deepest = own.depth > deepest.depth ? own : deepest;
    }
    return deepest;
}

/* Whether a vertex rises too far above the plane of the half-edge's triangle. Rounding that leaves
 * dents as deep as `roughness` may have tilted that plane, and the more so the narrower it is. */
static bool is_in_hollow(const surface *mesh, int edge, double roughness, double depth_limit) {
    double width = abut_triangle_width(mesh, edge);
    if (width <= roughness) {
        return false;
    }
    const double *normal = mesh->normals[edge / 3];
    double offset[3];
    vector_subtract(mesh->points[abut_highest_point(mesh->points, mesh->point_count, normal)],
                    start_point(mesh, edge), offset);
    double rise = vector_dot(normal, offset) / vector_length(normal);
    return rise > RISE_PER_DEPTH * (depth_limit + vector_length(offset) * roughness / width);
}

/* A fine mesh can have a deep hollow with only a shallow dent at each edge. So can the rim of a
 * thin plate, whose triangles are too narrow to tell by, but its shadow is then not convex. */
static bool has_hollow(const surface *mesh, const hull_mesh *given,
                       const dent samples[SAMPLED_DENTS], double roughness) {
    for (int k = 0; k < SAMPLED_DENTS; k++) {
        int edge = samples[k].edge;
        if (samples[k].depth > 0 && is_in_hollow(mesh, edge, roughness, given->dent_depth) &&
            is_in_hollow(mesh, mesh->twin[edge], roughness, given->dent_depth)) {
            return true;
        }
    }
    mesh_shadow shadow = abut_mesh_shadow(given);
    return abut_spans_more_than(given, shadow.area / 2 + shadow.slack);
}

abut_result abut_check_dents(const surface *mesh, const hull_mesh *given, abut_error *error) {
    dent samples[SAMPLED_DENTS] = {0};
    dent deepest = sample_dents(mesh, samples);
    if (deepest.depth > given->dent_depth) {
        return REFUSE(error,
                      "Polytope: the mesh is not convex: it has a dent at the edge from vertex %d "
                      "to vertex %d",
                      mesh->start[deepest.edge], end_vertex(mesh, deepest.edge));
    }
    if (deepest.depth > given->flat_height && has_hollow(mesh, given, samples, deepest.depth)) {
        return REFUSE(error, "Polytope: the mesh is not convex: it has a hollow");
    }
    return ABUT_OK;
}
