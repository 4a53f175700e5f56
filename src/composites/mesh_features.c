/* Matches a mesh's edges by sorting them. Winding plays no part. */
#include "composites/mesh_features.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "abi/composite_table.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/geometry.h"

/* A vertex with more neighbours is taken for a peak without comparing them all. */
#define MAX_COMPARED_NEIGHBORS 16

/* A peak has at least this many bent edges. */
#define MIN_BENT_EDGES 2

double abut_triangle_height(const double *const corners[3]) {
    double normal[3];
    abut_triangle_normal(corners[0], corners[1], corners[2], normal);
    double longest = 0;
    for (int k = 0; k < 3; k++) {
        longest = fmax(longest, abut_distance_between(corners[k], corners[(k + 1) % 3]));
    }
    return longest > 0 ? vector_length(normal) / longest : 0;
}

double abut_triangle_reach(const double *const corners[3]) {
    double reach = 0;
    for (int k = 0; k < 9; k++) {
        const double size = fabs(corners[k / 3][k % 3]);
        reach = size > reach ? size : reach;
    }
    return reach;
}

/* One triangle's edge, which is listed under its lesser vertex. */
typedef struct {
    int greater_vertex;
    int triangle, side;
} listed_edge;

typedef struct {
    mesh_items *mesh;
    int *starts; /* of each vertex's edges, and then their end */
    listed_edge *edges;
    int *bent_counts; /* by vertex */
    int *degrees;     /* likewise */
} edge_list;

static void find_corners(const mesh_items *mesh, int triangle, const double *corners[3]) {
    for (int k = 0; k < 3; k++) {
        corners[k] = mesh->vertices[mesh->triangles[triangle].vertices[k]];
    }
}

/* A needle closes a crack, but rounding gives it any normal. So it has no features of its own, and
 * its neighbours do not see it. */
static void mark_faces(mesh_items *mesh) {
    for (int k = 0; k < mesh->triangle_count; k++) {
        const double *corners[3];
        find_corners(mesh, k, corners);
        const bool is_needle =
            abut_triangle_height(corners) <= FLAT_EDGE_ROUNDING * abut_triangle_reach(corners);
        mesh->triangles[k].features = is_needle ? 0 : 1 << FEATURE_FACE;
        for (int side = 0; side < 3; side++) {
            mesh->triangles[k].opposite[side] = EDGE_IS_BORDER;
        }
    }
}

static int compare_edges(const void *left, const void *right) {
    const listed_edge *a = left;
    const listed_edge *b = right;
    return a->greater_vertex != b->greater_vertex ? a->greater_vertex - b->greater_vertex
                                                  : a->triangle - b->triangle;
}

/* The first pass counts each vertex's edges, and the second fills its range from the end. */
static void list_edges(const edge_list *list) {
    const mesh_items *mesh = list->mesh;
    for (int pass = 0; pass < 2; pass++) {
        for (int k = 0; k < mesh->triangle_count; k++) {
            const mesh_triangle *triangle = &mesh->triangles[k];
            for (int side = 0; side < 3 && triangle->features; side++) {
                const int from = triangle->vertices[side];
                const int to = triangle->vertices[(side + 1) % 3];
                int *start = &list->starts[from < to ? from : to];
                if (pass == 0) {
                    ++*start;
                } else {
                    list->edges[--*start] = (listed_edge){from < to ? to : from, k, side};
                }
            }
        }
        for (int vertex = 0; vertex < mesh->vertex_count && pass == 0; vertex++) {
            list->starts[vertex + 1] += list->starts[vertex];
        }
    }
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        qsort(list->edges + list->starts[vertex],
              (size_t)(list->starts[vertex + 1] - list->starts[vertex]), sizeof *list->edges,
              compare_edges);
    }
}

static int far_vertex(const mesh_items *mesh, listed_edge edge) {
    return mesh->triangles[edge.triangle].vertices[(edge.side + 2) % 3];
}

/* The narrower triangle's far vertex is held against the other's plane, which is the better known.
 * Two triangles that are folded onto each other are in one plane too, but are not flat. */
static bool is_flat(const mesh_items *mesh, int lesser_vertex, const listed_edge *pair) {
    const double *start = mesh->vertices[lesser_vertex];
    const double *end = mesh->vertices[pair->greater_vertex];
    double normals[2][3];
    for (int k = 0; k < 2; k++) {
        abut_triangle_normal(start, end, mesh->vertices[far_vertex(mesh, pair[k])], normals[k]);
    }
    const int wider = vector_length(normals[1]) > vector_length(normals[0]);
    const double *corners[3] = {start, end, mesh->vertices[far_vertex(mesh, pair[1 - wider])]};
    double offset[3];
    vector_subtract(corners[2], start, offset);
    const double allowed = FLAT_EDGE_ROUNDING * abut_triangle_reach(corners);
    return vector_dot(normals[0], normals[1]) < 0 &&
           fabs(vector_dot(normals[wider], offset)) <= allowed * vector_length(normals[wider]);
}

/* `run` has the `count` triangles of one edge. The first answers for it. */
static void join_edge(const edge_list *list, int lesser_vertex, const listed_edge *run, int count) {
    const mesh_items *mesh = list->mesh;
    const bool flat = count == 2 && is_flat(mesh, lesser_vertex, run);
    for (int k = 0; k < count && count == 2; k++) {
        mesh->triangles[run[k].triangle].opposite[run[k].side] =
            flat ? EDGE_IS_FLAT : far_vertex(mesh, run[1 - k]);
    }
    if (!flat) {
        mesh->triangles[run->triangle].features |= 1 << (FEATURE_FIRST_EDGE + run->side);
    }
    const int ends[2] = {lesser_vertex, run->greater_vertex};
    for (int k = 0; k < 2; k++) {
        list->bent_counts[ends[k]] += !flat;
        list->degrees[ends[k]]++;
    }
}

static void add_to_rings(const edge_list *list, int lesser_vertex, const listed_edge *run,
                         int count) {
    (void)count;
    int *rings = list->mesh->rings;
    const int ends[2] = {lesser_vertex, run->greater_vertex};
    for (int k = 0; k < 2; k++) {
        if (list->degrees[ends[k]] > 0) {
            rings[rings[ends[k]] + --list->degrees[ends[k]]] = ends[1 - k];
        }
    }
}

typedef void edge_visitor(const edge_list *list, int lesser_vertex, const listed_edge *run,
                          int count);

static void visit_edges(const edge_list *list, edge_visitor *visit) {
    for (int vertex = 0; vertex < list->mesh->vertex_count; vertex++) {
        const int end = list->starts[vertex + 1];
        for (int first = list->starts[vertex]; first < end;) {
            const listed_edge *run = &list->edges[first];
            int count = 1;
            while (first + count < end && run[count].greater_vertex == run->greater_vertex) {
                count++;
            }
            visit(list, vertex, run, count);
            first += count;
        }
    }
}

/* Makes room for the ring of each vertex that has enough bent edges. The others' degrees become 0.
 */
static bool plan_rings(const edge_list *list) {
    mesh_items *mesh = list->mesh;
    mesh->ring_size = mesh->vertex_count + 1;
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        list->degrees[vertex] *= list->bent_counts[vertex] >= MIN_BENT_EDGES;
        mesh->ring_size += list->degrees[vertex];
    }
    mesh->rings = calloc((size_t)mesh->ring_size, sizeof *mesh->rings);
    if (!mesh->rings) {
        return false;
    }
    mesh->rings[0] = mesh->vertex_count + 1;
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        mesh->rings[vertex + 1] = mesh->rings[vertex] + list->degrees[vertex];
    }
    return true;
}

/* No plane can touch it alone if it lies between two of its neighbours. */
static bool is_peak(const mesh_items *mesh, int vertex) {
    const int *ring = mesh->rings + mesh->rings[vertex];
    const int count = mesh->rings[vertex + 1] - mesh->rings[vertex];
    for (int k = 0; k < count && count <= MAX_COMPARED_NEIGHBORS; k++) {
        for (int other = 0; other < k; other++) {
            const double *corners[3] = {mesh->vertices[vertex], mesh->vertices[ring[k]],
                                        mesh->vertices[ring[other]]};
            const double off = abut_distance_to_segment(corners[0], corners[1], corners[2]);
            if (off <= FLAT_EDGE_ROUNDING * abut_triangle_reach(corners)) {
                return false;
            }
        }
    }
    return count > 0;
}

/* The first triangle that has a peak answers for it. A vertex that has been seen loses its count.
 */
static void assign_peaks(const edge_list *list) {
    const mesh_items *mesh = list->mesh;
    for (int k = 0; k < mesh->triangle_count; k++) {
        mesh_triangle *triangle = &mesh->triangles[k];
        for (int corner = 0; corner < 3 && triangle->features; corner++) {
            const int vertex = triangle->vertices[corner];
            if (list->bent_counts[vertex] > 0 && is_peak(mesh, vertex)) {
                triangle->features |= 1 << (FEATURE_FIRST_PEAK + corner);
            }
            list->bent_counts[vertex] = 0;
        }
    }
}

abut_result abut_find_mesh_features(mesh_items *mesh, abut_error *error) {
    const size_t vertex_count = (size_t)mesh->vertex_count;
    const edge_list list = {mesh, calloc(vertex_count + 1, sizeof *list.starts),
                            calloc(3 * (size_t)mesh->triangle_count, sizeof *list.edges),
                            calloc(vertex_count, sizeof *list.bent_counts),
                            calloc(vertex_count, sizeof *list.degrees)};
    bool has_memory = list.starts && list.edges && list.bent_counts && list.degrees;
    if (has_memory) {
        mark_faces(mesh);
        list_edges(&list);
        visit_edges(&list, join_edge);
        has_memory = plan_rings(&list);
    }
    if (has_memory) {
        visit_edges(&list, add_to_rings);
        assign_peaks(&list);
    }
    free(list.starts);
    free(list.edges);
    free(list.bent_counts);
    free(list.degrees);
    return has_memory
               ? ABUT_OK
               : FAIL(error, ABUT_ERROR_MEMORY, "TriangleMesh: no memory to match the edges");
}
