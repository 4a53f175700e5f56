/* Measures a surface, its edges and its vertices. */
#include "shapes/surface_measures.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/vectors.h"
#include "shapes/grid.h"
#include "shapes/surface.h"

/* Each triangle makes a tetrahedron with the origin. With n twice its vector area, that has the
 * volume n·a/6 and the centroid (a + b + c)/4. */
surface_size abut_surface_size(const surface *mesh) {
    static const grid_point origin = {0};
    surface_size size = {0};
    double moment[3] = {0};
    for (int first = 0; first < mesh->edge_count; first += 3) {
        if (mesh->start[first] == ABSENT) {
            continue;
        }
        double normal[3];
        double vertex[3];
        triangle_normal(mesh, first, normal);
        grid_offset(origin, start_point(mesh, first), vertex);
        double volume = vector_dot(normal, vertex) / 6;
        size.volume += volume;
        size.area += vector_length(normal) / 2;
        for (int k = 0; k < 3; k++) {
            grid_offset(origin, start_point(mesh, first + k), vertex);
            vector_add_scaled(moment, volume / 4, vertex);
        }
    }
    if (size.volume != 0) {
        vector_add_scaled(size.centroid, 1 / size.volume, moment);
    }
    return size;
}

bool abut_is_reflex(const surface *mesh, int edge) {
    return grid_side(start_point(mesh, edge), end_point(mesh, edge), apex_point(mesh, edge),
                     apex_point(mesh, mesh->twin[edge])) > 0;
}

/* This is the least width of their tetrahedron. Each width is six times the volume, over the length
 * of the cross product of two of its edges. A sliver's own plane would be no guide. */
double abut_dent_depth(const surface *mesh, int edge) {
    enum { VERTICES = 4, EDGES = 6 };
    const int64_t *vertices[VERTICES] = {start_point(mesh, edge), end_point(mesh, edge),
                                         apex_point(mesh, edge),
                                         apex_point(mesh, mesh->twin[edge])};
    double edges[EDGES][3];
    int count = 0;
    for (int from = 0; from < VERTICES; from++) {
        for (int to = from + 1; to < VERTICES; to++) {
            grid_offset(vertices[from], vertices[to], edges[count++]);
        }
    }
    double cross[3];
    double largest = 0;
    for (int k = 0; k < EDGES; k++) {
        for (int other = 0; other < k; other++) {
            vector_cross(edges[k], edges[other], cross);
            largest = fmax(largest, vector_length(cross));
        }
    }
    triangle_normal(mesh, edge, cross);
    return vector_dot(cross, edges[2]) / fmax(largest, vector_length(cross));
}

/* Whether the vertex is more than `height` above all its neighbours along the mean of its
 * triangles' normals. That settles nearly every vertex at little cost. */
static bool plainly_stands_out(const surface *mesh, int first, double height) {
    double up[3] = {0};
    int spoke = first;
    do {
        double normal[3];
        triangle_normal(mesh, spoke, normal);
        vector_add_scaled(up, 1 / vector_length(normal), normal);
        spoke = next_spoke(mesh, spoke);
    } while (spoke != first);
    double least_rise = height * vector_length(up);
    do {
        double from_neighbour[3];
        grid_offset(end_point(mesh, spoke), start_point(mesh, spoke), from_neighbour);
        if (vector_dot(up, from_neighbour) <= least_rise) {
            return false;
        }
        spoke = next_spoke(mesh, spoke);
    } while (spoke != first);
    return true;
}

/* Whether the point's foot on the triangle's plane is in the triangle, and within `height`. */
static bool is_on_triangle(const grid_point point, const int64_t *const vertices[3],
                           double height) {
    double normal[3];
    double offset[3];
    grid_normal(vertices[0], vertices[1], vertices[2], normal);
    grid_offset(vertices[0], point, offset);
    if (!(fabs(vector_dot(normal, offset)) < height * vector_length(normal))) {
        return false;
    }
    for (int k = 0; k < 3; k++) {
        double part[3];
        grid_normal(vertices[k], vertices[(k + 1) % 3], point, part);
        if (vector_dot(part, normal) < 0) {
            return false;
        }
    }
    return true;
}

static bool is_on_segment(const grid_point point, const grid_point start, const grid_point end,
                          double height) {
    double to_start[3];
    double to_end[3];
    grid_offset(point, start, to_start);
    grid_offset(point, end, to_end);
    if (vector_dot(to_start, to_end) > 0) {
        return vector_dot(to_start, to_start) <= height * height;
    }
    double along[3];
    double cross[3];
    grid_offset(start, end, along);
    grid_normal(point, start, end, cross);
    return vector_length(cross) <= height * vector_length(along);
}

/* A vertex within a face lies on the fan of triangles between its neighbours. One within an edge
 * has a neighbour each way along that edge. */
bool abut_stands_out(const surface *mesh, int vertex, double height) {
    int first = mesh->first_spoke[vertex];
    if (plainly_stands_out(mesh, first, height)) {
        return true;
    }
    const int64_t *point = mesh->points[vertex];
    int spoke = first;
    do {
        const int64_t *const fan[3] = {end_point(mesh, first), end_point(mesh, spoke),
                                       apex_point(mesh, spoke)};
        if (is_on_triangle(point, fan, height)) {
            return false;
        }
        spoke = next_spoke(mesh, spoke);
    } while (spoke != first);
    do {
        for (int other = next_spoke(mesh, spoke); other != spoke; other = next_spoke(mesh, other)) {
            if (is_on_segment(point, end_point(mesh, spoke), end_point(mesh, other), height)) {
                return false;
            }
        }
        spoke = next_spoke(mesh, spoke);
    } while (spoke != first);
    return true;
}
