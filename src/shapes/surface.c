/* Joins a list of triangles into a surface, or says why they do not form one. */
#include "shapes/surface.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_mesh.h"
#include "shapes/weld.h"

#define MIN_TRIANGLES 4

/* V - E + F of a sphere. */
#define SPHERE_CHARACTERISTIC 2

/* Room that each step of joining uses in its own way. */
typedef struct {
    int *by_edge, *by_vertex, *also_by_vertex;
    bool *by_triangle;
} scratch;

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
    return REFUSE(
        error,
        "Polytope: the mesh is not watertight: the edge from vertex %d to vertex %d is in "
        "%s; with no triangles, Qhull finds the hull",
        mesh->start[edge], end_vertex(mesh, edge), how_many);
}

/* Pairs the half-edges that have the same two ends. They are first put in a linked list for each
 * lower end, which makes this linear. */
static abut_result pair_edges(surface *mesh, const scratch *room, abut_error *error) {
    int *list_head = room->by_vertex;
    int *list_next = room->by_edge;
    int *latest = room->also_by_vertex;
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
static int spread_winding(surface *mesh, const scratch *room) {
    int *queue = room->by_edge;
    bool *is_reached = room->by_triangle;
    memset(is_reached, 0, (size_t)mesh->edge_count / 3 * sizeof *is_reached);
    int count = 1;
    queue[0] = 0;
    is_reached[0] = true;
    for (int place = 0; place < count; place++) {
        for (int edge = queue[place]; edge < queue[place] + 3; edge++) {
            int twin = mesh->twin[edge];
            int first = twin - twin % 3;
            if (!is_reached[first / 3]) {
                is_reached[first / 3] = true;
                queue[count++] = first;
                if (mesh->start[twin] == mesh->start[edge]) {
                    reverse_triangle(mesh, first);
                }
            }
        }
    }
    return count;
}

static int count_vertices(const surface *mesh, const scratch *room) {
    int *uses = room->by_vertex;
    memset(uses, 0, (size_t)mesh->point_count * sizeof *uses);
    int count = 0;
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        count += uses[mesh->start[edge]] == 0;
        uses[mesh->start[edge]]++;
    }
    return count;
}

/* Of closed surfaces in one piece, only a sphere has its characteristic. One that is twisted, has a
 * handle or touches itself at a vertex has less. */
static abut_result close_up(surface *mesh, const scratch *room, abut_error *error) {
    int triangle_count = mesh->edge_count / 3;
    TRY(pair_edges(mesh, room, error));
    if (triangle_count < MIN_TRIANGLES) {
        return REFUSE(error, "Polytope: the mesh is not closed: it has under %d proper triangles",
                      MIN_TRIANGLES);
    }
    if (spread_winding(mesh, room) < triangle_count) {
        return REFUSE(error, "Polytope: the mesh is not convex: it is in more than one piece");
    }
    if (count_vertices(mesh, room) - mesh->edge_count / 2 + triangle_count !=
        SPHERE_CHARACTERISTIC) {
        return REFUSE(error, "Polytope: the mesh is not convex: it has a hole through it, or it "
                             "touches itself");
    }
    return ABUT_OK;
}

/* The frame must be that of the surface, so each anchor must be at one of its vertices. */
static abut_result check_anchor(const surface *mesh, int anchor, abut_error *error) {
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        const double *point = start_point(mesh, edge);
        const double *wanted = mesh->points[anchor];
        if (point[0] == wanted[0] && point[1] == wanted[1] && point[2] == wanted[2]) {
            return ABUT_OK;
        }
    }
    return REFUSE(error,
                  "Polytope: the mesh is not convex: vertex %d stands out from it, and is only in "
                  "triangles that have no area",
                  anchor);
}

/* Finds the normals, and reverses every triangle if the volume within them is negative. */
static void wind_outwards(surface *mesh, const double origin[3]) {
    double volume = 0;
    for (int first = 0; first < mesh->edge_count; first += 3) {
        double *normal = mesh->normals[first / 3];
        abut_triangle_normal(start_point(mesh, first), end_point(mesh, first),
                             apex_point(mesh, first), normal);
        double offset[3];
        vector_subtract(start_point(mesh, first), origin, offset);
        volume += vector_dot(normal, offset) / 6;
    }
    for (int first = 0; volume < 0 && first < mesh->edge_count; first += 3) {
        reverse_triangle(mesh, first);
        for (int axis = 0; axis < 3; axis++) {
            mesh->normals[first / 3][axis] *= -1;
        }
    }
}

static abut_result join_triangles(surface *mesh, const hull_mesh *given, const scratch *room,
                                  abut_error *error) {
    read_triangles(mesh, given->triangles, given->triangle_count, NULL);
    if (close_up(mesh, room, NULL) != ABUT_OK) {
        TRY(abut_weld(mesh->points, mesh->point_count, room->by_vertex, error));
        read_triangles(mesh, given->triangles, given->triangle_count, room->by_vertex);
        TRY(close_up(mesh, room, error));
    }
    for (int k = 0; k < FRAME_ANCHORS; k++) {
        TRY(check_anchor(mesh, given->frame.anchors[k], error));
    }
    wind_outwards(mesh, given->frame.origin);
    return ABUT_OK;
}

abut_result abut_surface_join(surface *mesh, const hull_mesh *given, abut_error *error) {
    size_t triangle_count = (size_t)given->triangle_count;
    *mesh = (surface){.points = given->points,
                      .point_count = given->point_count,
                      .start = calloc(3 * triangle_count, sizeof(int)),
                      .twin = calloc(3 * triangle_count, sizeof(int)),
                      .normals = calloc(triangle_count, sizeof(hull_point))};
    const scratch room = {.by_edge = calloc(3 * triangle_count, sizeof(int)),
                          .by_vertex = calloc((size_t)given->point_count, sizeof(int)),
                          .also_by_vertex = calloc((size_t)given->point_count, sizeof(int)),
                          .by_triangle = calloc(triangle_count, sizeof(bool))};
    abut_result result;
    if (mesh->start && mesh->twin && mesh->normals && room.by_edge && room.by_vertex &&
        room.also_by_vertex && room.by_triangle) {
        result = join_triangles(mesh, given, &room, error);
    } else {
        result =
            FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu triangles", triangle_count);
    }
    free(room.by_edge);
    free(room.by_vertex);
    free(room.also_by_vertex);
    free(room.by_triangle);
    return result;
}

void abut_surface_free(surface *mesh) {
    free(mesh->start);
    free(mesh->twin);
    free(mesh->normals);
}
