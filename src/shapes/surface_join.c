/* Joins a list of triangles into a surface, or says why they do not form one. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abut/core.h"
#include "core/error.h"
#include "shapes/grid.h"
#include "shapes/surface.h"

#define MIN_TRIANGLES 4

typedef struct {
    grid_point point;
    int vertex;
} numbered_point;

static int compare_points(const void *left, const void *right) {
    const numbered_point *a = left;
    const numbered_point *b = right;
    int order = memcmp(a->point, b->point, sizeof a->point);
    return order != 0 ? order : a->vertex - b->vertex;
}

/* Gives each vertex the first one that is at the same point. */
static abut_result weld(const surface *mesh, int *welded, abut_error *error) {
    numbered_point *sorted = malloc((size_t)mesh->point_count * sizeof *sorted);
    if (!sorted) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory to join equal vertices");
    }
    for (int k = 0; k < mesh->point_count; k++) {
        memcpy(sorted[k].point, mesh->points[k], sizeof(grid_point));
        sorted[k].vertex = k;
    }
    qsort(sorted, (size_t)mesh->point_count, sizeof *sorted, compare_points);
    int first = 0;
    for (int k = 0; k < mesh->point_count; k++) {
        if (memcmp(sorted[k].point, sorted[first].point, sizeof(grid_point)) != 0) {
            first = k;
        }
        welded[sorted[k].vertex] = sorted[first].vertex;
    }
    free(sorted);
    return ABUT_OK;
}

/* Takes the triangles that have three different vertices. `welded` may be NULL. */
static void read_triangles(surface *mesh, const int32_t *triangles, int count, const int *welded) {
    mesh->edge_count = 0;
    for (int first = 0; first < 3 * count; first += 3) {
        int *vertices = mesh->start + mesh->edge_count;
        for (int k = 0; k < 3; k++) {
            vertices[k] = welded ? welded[triangles[first + k]] : triangles[first + k];
        }
        if (vertices[0] != vertices[1] && vertices[1] != vertices[2] &&
            vertices[2] != vertices[0]) {
            mesh->edge_count += 3;
        }
    }
}

static int lower_end(const surface *mesh, int edge) {
    return mesh->start[edge] < end_vertex(mesh, edge) ? mesh->start[edge] : end_vertex(mesh, edge);
}

static int higher_end(const surface *mesh, int edge) {
    return mesh->start[edge] + end_vertex(mesh, edge) - lower_end(mesh, edge);
}

static abut_result refuse_edge(const surface *mesh, int edge, const char *how_many,
                               abut_error *error) {
    return REFUSE(error,
                  "Polytope: the mesh is not closed: the edge from vertex %d to vertex %d is in %s",
                  mesh->start[edge], end_vertex(mesh, edge), how_many);
}

/* Pairs the half-edges that have the same two ends. `latest` has room for an int for each vertex.
 * The half-edges are first put in a linked list for each lower end, which makes this linear. */
static abut_result pair_edges(surface *mesh, int *latest, abut_error *error) {
    int *list_head = mesh->first_spoke;
    int *list_next = mesh->changed;
    for (int vertex = 0; vertex < mesh->point_count; vertex++) {
        list_head[vertex] = ABSENT;
        latest[vertex] = ABSENT;
    }
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        mesh->twin[edge] = ABSENT;
        list_next[edge] = list_head[lower_end(mesh, edge)];
        list_head[lower_end(mesh, edge)] = edge;
    }
    for (int vertex = 0; vertex < mesh->point_count; vertex++) {
        for (int edge = list_head[vertex]; edge != ABSENT; edge = list_next[edge]) {
            int *other = &latest[higher_end(mesh, edge)];
            if (*other == ABSENT || lower_end(mesh, *other) != vertex) {
                *other = edge;
            } else if (mesh->twin[*other] == ABSENT) {
                mesh->twin[*other] = edge;
                mesh->twin[edge] = *other;
            } else {
                return refuse_edge(mesh, edge, "more than two triangles", error);
            }
        }
    }
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        if (mesh->twin[edge] == ABSENT) {
            return refuse_edge(mesh, edge, "only one triangle", error);
        }
    }
    return ABUT_OK;
}

/* Swaps the last two vertices of the triangle that starts at `first`, and so its first and last
 * half-edges. */
static void reverse_triangle(surface *mesh, int first) {
    int vertex = mesh->start[first + 1];
    mesh->start[first + 1] = mesh->start[first + 2];
    mesh->start[first + 2] = vertex;
    int twin = mesh->twin[first];
    mesh->twin[first] = mesh->twin[first + 2];
    mesh->twin[first + 2] = twin;
    mesh->twin[mesh->twin[first]] = first;
    mesh->twin[twin] = first + 2;
}

/* Winds each triangle like the neighbour that it is reached from. Returns how many it reached. */
static int spread_winding(surface *mesh) {
    int *queue = mesh->changed;
    bool *is_reached = mesh->is_changed;
    int count = 1;
    queue[0] = 0;
    is_reached[0] = true;
    for (int place = 0; place < count; place++) {
        for (int edge = queue[place]; edge < queue[place] + 3; edge++) {
            int twin = mesh->twin[edge];
            int first = twin - twin % 3;
            if (!is_reached[first]) {
                is_reached[first] = true;
                queue[count++] = first;
                if (mesh->start[twin] == mesh->start[edge]) {
                    reverse_triangle(mesh, first);
                }
            }
        }
    }
    memset(is_reached, 0, (size_t)mesh->edge_count * sizeof *is_reached);
    return count;
}

/* Gives each vertex a spoke, and returns how many have one. */
static int find_spokes(surface *mesh) {
    for (int vertex = 0; vertex < mesh->point_count; vertex++) {
        mesh->first_spoke[vertex] = ABSENT;
    }
    int count = 0;
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        count += mesh->first_spoke[mesh->start[edge]] == ABSENT;
        mesh->first_spoke[mesh->start[edge]] = edge;
    }
    return count;
}

/* Of closed surfaces in one piece, only a sphere has its characteristic. One that is twisted, has a
 * handle or touches itself at a vertex has less. */
static abut_result close_up(surface *mesh, int *scratch, abut_error *error) {
    int triangle_count = mesh->edge_count / 3;
    TRY(pair_edges(mesh, scratch, error));
    if (triangle_count < MIN_TRIANGLES) {
        return REFUSE(error, "Polytope: the mesh is not closed: it has under %d proper triangles",
                      MIN_TRIANGLES);
    }
    if (spread_winding(mesh) < triangle_count) {
        return REFUSE(error, "Polytope: the mesh is not convex: it is in more than one piece");
    }
    if (find_spokes(mesh) - mesh->edge_count / 2 + triangle_count != SPHERE_CHARACTERISTIC) {
        return REFUSE(error, "Polytope: the mesh is not convex: it has a hole through it, or it "
                             "touches itself");
    }
    return ABUT_OK;
}

static abut_result join_triangles(surface *mesh, const int32_t *triangles, int triangle_count,
                                  int *scratch, abut_error *error) {
    read_triangles(mesh, triangles, triangle_count, NULL);
    if (close_up(mesh, scratch, NULL) == ABUT_OK) {
        return ABUT_OK;
    }
    TRY(weld(mesh, scratch, error));
    read_triangles(mesh, triangles, triangle_count, scratch);
    return close_up(mesh, scratch, error);
}

abut_result abut_surface_join(surface *mesh, const grid_point *points, int point_count,
                              const int32_t *triangles, int triangle_count, abut_error *error) {
    size_t edge_room = 3 * (size_t)triangle_count;
    *mesh = (surface){.points = points, .point_count = point_count, .spare = ABSENT};
    mesh->start = calloc(edge_room, sizeof *mesh->start);
    mesh->twin = calloc(edge_room, sizeof *mesh->twin);
    mesh->changed = calloc(edge_room, sizeof *mesh->changed);
    mesh->is_changed = calloc(edge_room, sizeof *mesh->is_changed);
    mesh->first_spoke = calloc((size_t)point_count, sizeof *mesh->first_spoke);
    int *scratch = calloc((size_t)point_count, sizeof *scratch);
    abut_result result;
    if (mesh->start && mesh->twin && mesh->changed && mesh->is_changed && mesh->first_spoke &&
        scratch) {
        result = join_triangles(mesh, triangles, triangle_count, scratch, error);
    } else {
        result =
            FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d triangles", triangle_count);
    }
    free(scratch);
    return result;
}
