/* Finds the faces of a solid hull. Its triangles are joined and made exactly convex, and then those
 * that lie in one plane are merged. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/grid.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/surface.h"
#include "shapes/surface_measures.h"
#include "shapes/surface_repair.h"

#define MIN_VERTEX_DEGREE 3

typedef struct {
    double area;
    int first_edge;
} sized_triangle;

/* Grows one face at a time. Its outline is a ring of half-edges. */
typedef struct {
    const surface *mesh;
    double flat_height;
    int *before, *after; /* by half-edge: its neighbours in the outline */
    int *untried;        /* a stack of the outline's half-edges */
    int *degrees;        /* by vertex, without the edges that are now inside faces */
    bool *is_merged;     /* by triangle */
} face_merger;

static int compare_areas(const void *left, const void *right) {
    const sized_triangle *a = left;
    const sized_triangle *b = right;
    if (a->area != b->area) {
        return a->area > b->area ? -1 : 1;
    }
    return a->first_edge - b->first_edge;
}

static bool turns_left(const double normal[3], const grid_point a, const grid_point b,
                       const grid_point c) {
    double turn[3];
    grid_normal(a, b, c, turn);
    return vector_dot(turn, normal) > 0;
}

/* Whether the face stays flat and convex if it takes the triangle beyond this edge of its outline.
 * If it does not now then it never will, since it only grows. */
static bool can_grow(const face_merger *merger, int edge, const double normal[3],
                     const grid_point in_plane) {
    const surface *mesh = merger->mesh;
    const int64_t *apex = apex_point(mesh, mesh->twin[edge]);
    double offset[3];
    grid_offset(in_plane, apex, offset);
    const int64_t *start = start_point(mesh, edge);
    const int64_t *end = end_point(mesh, edge);
    return !merger->is_merged[mesh->twin[edge] / 3] &&
           fabs(vector_dot(normal, offset)) <= merger->flat_height &&
           merger->degrees[mesh->start[edge]] > MIN_VERTEX_DEGREE &&
           merger->degrees[end_vertex(mesh, edge)] > MIN_VERTEX_DEGREE &&
           turns_left(normal, start_point(mesh, merger->before[edge]), start, apex) &&
           turns_left(normal, start, apex, end) &&
           turns_left(normal, apex, end, end_point(mesh, merger->after[edge]));
}

static void link_edges(face_merger *merger, int first, int second) {
    merger->after[first] = second;
    merger->before[second] = first;
}

/* Grows a face from one triangle, and returns a half-edge of its outline. */
static int grow_face(face_merger *merger, int first_edge, const double normal[3]) {
    const surface *mesh = merger->mesh;
    int untried_count = 0;
    for (int edge = first_edge; edge < first_edge + 3; edge++) {
        link_edges(merger, edge, next_edge(edge));
        merger->untried[untried_count++] = edge;
    }
    merger->is_merged[first_edge / 3] = true;
    int on_outline = first_edge;
    while (untried_count > 0) {
        int edge = merger->untried[--untried_count];
        if (!can_grow(merger, edge, normal, start_point(mesh, first_edge))) {
            on_outline = edge;
            continue;
        }
        int to_apex = next_edge(mesh->twin[edge]);
        int from_apex = next_edge(to_apex);
        link_edges(merger, merger->before[edge], to_apex);
        link_edges(merger, to_apex, from_apex);
        link_edges(merger, from_apex, merger->after[edge]);
        merger->untried[untried_count++] = to_apex;
        merger->untried[untried_count++] = from_apex;
        merger->is_merged[to_apex / 3] = true;
        merger->degrees[mesh->start[edge]]--;
        merger->degrees[end_vertex(mesh, edge)]--;
    }
    return on_outline;
}

/* A face has the normal of its largest triangle, which is the one that rounding has tilted least.
 * The surface is exactly convex, so the plane of any triangle is a supporting plane. */
static void add_face(face_merger *merger, int first_edge, hull_faces *faces) {
    double *normal = faces->planes[faces->face_count];
    triangle_normal(merger->mesh, first_edge, normal);
    double length = vector_length(normal);
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] /= length;
    }
    int first = grow_face(merger, first_edge, normal);
    table_range *loop = &faces->loops[faces->face_count++];
    *loop = (table_range){faces->loop_point_count, 0};
    int edge = first;
    do {
        faces->loop_points[loop->first + loop->count++] = merger->mesh->start[edge];
        edge = merger->after[edge];
    } while (edge != first);
    faces->loop_point_count += loop->count;
}

static void merge_largest_first(face_merger *merger, sized_triangle *triangles, hull_faces *faces) {
    const surface *mesh = merger->mesh;
    int count = 0;
    for (int first = 0; first < mesh->edge_count; first += 3) {
        if (mesh->start[first] == ABSENT) {
            continue;
        }
        double normal[3];
        triangle_normal(mesh, first, normal);
        triangles[count++] = (sized_triangle){vector_length(normal) / 2, first};
        for (int edge = first; edge < first + 3; edge++) {
            merger->degrees[mesh->start[edge]]++;
        }
    }
    qsort(triangles, (size_t)count, sizeof *triangles, compare_areas);
    for (int k = 0; k < count; k++) {
        if (!merger->is_merged[triangles[k].first_edge / 3]) {
            add_face(merger, triangles[k].first_edge, faces);
        }
    }
}

static abut_result merge_triangles(const surface *mesh, double flat_height, hull_faces *faces,
                                   abut_error *error) {
    size_t edges = (size_t)mesh->edge_count;
    face_merger merger = {.mesh = mesh,
                          .flat_height = flat_height,
                          .before = calloc(edges, sizeof(int)),
                          .after = calloc(edges, sizeof(int)),
                          .untried = calloc(edges, sizeof(int)),
                          .degrees = calloc((size_t)mesh->point_count, sizeof(int)),
                          .is_merged = calloc(edges / 3, sizeof(bool))};
    sized_triangle *triangles = calloc(edges / 3, sizeof *triangles);
    abut_result result = ABUT_OK;
    if (merger.before && merger.after && merger.untried && merger.degrees && merger.is_merged &&
        triangles) {
        merge_largest_first(&merger, triangles, faces);
    } else {
        result = FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu triangles", edges / 3);
    }
    free(merger.before);
    free(merger.after);
    free(merger.untried);
    free(merger.degrees);
    free(merger.is_merged);
    free(triangles);
    return result;
}

/* Puts the points on a grid about the frame's origin, and returns the grid's units in a length of
 * one. That is a power of two, and no point is farther from the origin than twice the first extent.
 */
static double put_on_grid(const hull_mesh *mesh, grid_point *points) {
    int exponent = 0;
    (void)frexp(2 * mesh->frame.extents[0], &exponent);
    double to_grid = ldexp(1, GRID_BITS - exponent);
    for (int k = 0; k < mesh->point_count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            points[k][axis] = llrint((mesh->points[k][axis] - mesh->frame.origin[axis]) * to_grid);
        }
    }
    return to_grid;
}

static abut_result find_faces(const hull_mesh *mesh, grid_point *points, surface *joined,
                              hull_faces *faces, abut_error *error) {
    double to_grid = put_on_grid(mesh, points);
    TRY(abut_surface_join(joined, (const grid_point *)points, mesh->point_count, mesh->triangles,
                          mesh->triangle_count, error));
    repair_settings settings = {.length = to_grid * mesh->frame.extents[0],
                                .dent_depth = to_grid * mesh->dent_depth,
                                .flat_height = to_grid * mesh->flat_height};
    memcpy(settings.anchors, mesh->frame.anchors, sizeof settings.anchors);
    TRY(abut_surface_repair(joined, &settings, error));
    memcpy(faces->centroid, mesh->frame.origin, sizeof faces->centroid);
    surface_size size = abut_surface_size(joined);
    vector_add_scaled(faces->centroid, 1 / to_grid, size.centroid);
    return merge_triangles(joined, settings.flat_height, faces, error);
}

abut_result abut_find_solid_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error) {
    grid_point *points = calloc((size_t)mesh->point_count, sizeof *points);
    if (!points) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d vertices",
                    mesh->point_count);
    }
    surface joined = {0};
    abut_result result = find_faces(mesh, points, &joined, faces, error);
    abut_surface_free(&joined);
    free(points);
    return result;
}
