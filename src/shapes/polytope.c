/* The constructors of the exact polytope and the polygon, from faces.
 *
 * 1. Each face starts as a large square in its own plane, and is clipped by all the other faces
 *    (Sutherland and Hodgman). What is left is its loop of vertices.
 * 2. A first pass of that finds the outer radius, so that the squares need be no larger.
 * 3. A second pass merges the vertices that faces share, and drops the faces that have no area.
 * 4. Where three faces are nearly parallel, or nearly share a line, each may find their common
 *    vertex in a different place. traced_loops.c deals with the cracks that this leaves. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"
#include "shapes/faces.h"
#include "shapes/polytope_items.h"
#include "shapes/polytope_table.h"
#include "shapes/table.h"
#include "shapes/traced_loops.h"

/* These allow for rounding. A vertex may be the first beyond a face, and two that are within the
 * second are one; both are in outer radii. Faces whose normals are within the third are parallel.
 */
#define OVERHANG 1e-14
#define SAME_VERTEX 1e-12
#define SAME_NORMAL 1e-14

/* The first square, in units of the farthest face's distance. It is as wide as any polytope that
 * faces.c takes for bounded. */
#define FIRST_HALF_WIDTH 2e9

/* Clipping a square costs the vertices about one rounding of its width. So the outer radius is
 * trusted once it is the first of these fractions of the half-width, and until then the square
 * shrinks, though never to less than the second fraction at once. */
#define TRUSTED_RADIUS 1e-3
#define MAX_SHRINK 1e-10
#define MAX_RADIUS_PASSES 4

/* By Euler's formula, a polytope's loops have fewer than 6 vertices for each face, and one loop has
 * fewer vertices than there are faces. These leave room for the few more that rounding may add. */
#define LOOP_ROOM_PER_FACE 8
#define SPARE_LOOP_ROOM 64
#define CLIP_ROOM_PER_FACE 2
#define SPARE_CLIP_ROOM 8

#define MIN_LOOP_VERTICES 3
#define MIN_POLYTOPE_FACES 4

/* Room to clip one face. Each clip reads `vertices` and writes `clipped`, and then they swap. */
typedef struct {
    table_item *vertices, *clipped;
    int room;
} clip_buffers;

static int loop_room(const face_list *list) {
    return LOOP_ROOM_PER_FACE * list->count + SPARE_LOOP_ROOM;
}

static double manhattan_distance(const double a[3], const double b[3]) {
    return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

/* Keeps the part of a loop of `count` vertices that is behind a face, and returns its count. */
static int clip_loop(clip_buffers *buffers, int count, const face *by, double overhang) {
    table_item *from = buffers->vertices;
    table_item *to = buffers->clipped;
    int kept = 0;
    /* One edge adds at most two vertices. */
    for (int k = 0; k < count && kept + 2 <= buffers->room; k++) {
        const double *start = from[k];
        const double *end = from[(k + 1) % count];
        double start_height = vector_dot(by->normal, start) - by->distance;
        double end_height = vector_dot(by->normal, end) - by->distance;
        if (start_height <= overhang) {
            memcpy(to[kept], start, sizeof *to);
            kept++;
        }
        if (fmin(start_height, end_height) < -overhang &&
            fmax(start_height, end_height) > overhang) {
            /* The crossing is more accurate if it is reached from the nearer end. */
            const double *near = fabs(start_height) < fabs(end_height) ? start : end;
            const double *far = near == start ? end : start;
            double fraction =
                fmin(fabs(start_height), fabs(end_height)) / fabs(start_height - end_height);
            for (int axis = 0; axis < 3; axis++) {
                to[kept][axis] = near[axis] + fraction * (far[axis] - near[axis]);
            }
            kept++;
        }
    }
    buffers->vertices = to;
    buffers->clipped = from;
    return kept;
}

/* Writes a square in the face's plane, anticlockwise from outside, and returns its count. */
static int start_square(const face *own, double half_width, table_item *vertices) {
    enum { SQUARE_VERTICES = 4 };
    static const double signs[SQUARE_VERTICES][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    double basis[3][3];
    basis_about(own->normal, basis);
    for (int k = 0; k < SQUARE_VERTICES; k++) {
        for (int axis = 0; axis < 3; axis++) {
            vertices[k][axis] = own->distance * own->normal[axis] +
                                signs[k][0] * half_width * basis[0][axis] +
                                signs[k][1] * half_width * basis[1][axis];
        }
    }
    return SQUARE_VERTICES;
}

typedef struct {
    double center[3], radius;
} bounding_ball;

static bounding_ball ball_round(const clip_buffers *buffers, int count) {
    bounding_ball ball = {0};
    for (int k = 0; k < count; k++) {
        vector_add_scaled(ball.center, 1.0 / count, buffers->vertices[k]);
    }
    double squared_radius = 0;
    for (int k = 0; k < count; k++) {
        double offset[3];
        vector_subtract(buffers->vertices[k], ball.center, offset);
        double squared = vector_dot(offset, offset);
        squared_radius = squared > squared_radius ? squared : squared_radius;
    }
    ball.radius = sqrt(squared_radius);
    return ball;
}

/* Whether the loop may reach beyond a face. Nearly all faces miss it, and most by a long way. Along
 * the loop's own plane, the face rises by at most the sine between the two normals. */
static bool may_cut(const face *by, const face *own, const bounding_ball *ball) {
    double room = by->distance - vector_dot(by->normal, ball->center);
    double line[3];
    vector_cross(by->normal, own->normal, line);
    return room <= 0 || room * room <= ball->radius * ball->radius * vector_dot(line, line);
}

/* Leaves one face's loop in buffers->vertices, and returns its count, or 0 if it has no area. */
static int trace_face(const face_list *list, int index, double half_width, clip_buffers *buffers) {
    const face *own = &list->faces[index];
    int count = start_square(own, half_width, buffers->vertices);
    bounding_ball ball = ball_round(buffers, count);
    for (int k = 0; k < list->count; k++) {
        const face *other = &list->faces[k];
        if (manhattan_distance(other->normal, own->normal) < SAME_NORMAL) {
            /* Of two parallel faces the nearer stands, or the earlier if they coincide. */
            if (other->distance < own->distance ||
                (other->distance == own->distance && k < index)) {
                return 0;
            }
            continue;
        }
        if (!may_cut(other, own, &ball)) {
            continue;
        }
        count = clip_loop(buffers, count, other, OVERHANG * half_width / 2);
        if (count < MIN_LOOP_VERTICES) {
            return 0;
        }
        ball = ball_round(buffers, count);
    }
    return count;
}

/* The distance of the farthest vertex from the centre. */
static double find_outer_radius(const face_list *list, int first_face, clip_buffers *buffers) {
    double half_width = 0;
    for (int k = 0; k < list->count; k++) {
        half_width = fmax(half_width, FIRST_HALF_WIDTH * list->faces[k].distance);
    }
    double radius = 0;
    for (int pass = 0; pass < MAX_RADIUS_PASSES; pass++) {
        radius = 0;
        for (int index = first_face; index < list->count; index++) {
            int count = trace_face(list, index, half_width, buffers);
            for (int k = 0; k < count; k++) {
                radius = fmax(radius, vector_length(buffers->vertices[k]));
            }
        }
        if (radius > TRUSTED_RADIUS * half_width) {
            break;
        }
        half_width = fmax(2 * radius, MAX_SHRINK * half_width);
    }
    return radius;
}

/* Returns the index of the vertex at this point, which it adds if no face has it yet. */
static int find_or_add_vertex(polytope_items *items, const double point[3]) {
    const table_item vertex = {point[0] / items->outer_radius, point[1] / items->outer_radius,
                               point[2] / items->outer_radius, 0};
    for (int k = items->vertex_count - 1; k >= 0; k--) {
        if (manhattan_distance(items->vertices[k], vertex) < SAME_VERTEX) {
            return k;
        }
    }
    memcpy(items->vertices[items->vertex_count], vertex, sizeof vertex);
    return items->vertex_count++;
}

/* Adds a face with its loop, unless too few of the loop's points are distinct. */
static void add_face(polytope_items *items, const face *own, table_item *points, int count,
                     int room) {
    int *loop = items->loop_vertices + items->loop_vertex_count;
    int vertices_before = items->vertex_count;
    int length = 0;
    for (int k = 0; k < count && length < room; k++) {
        int vertex = find_or_add_vertex(items, points[k]);
        if (length == 0 || (vertex != loop[length - 1] && vertex != loop[0])) {
            loop[length++] = vertex;
        }
    }
    if (length < MIN_LOOP_VERTICES) {
        items->vertex_count = vertices_before;
        return;
    }
    double *plane = items->face_planes[items->face_count];
    memcpy(plane, own->normal, sizeof own->normal);
    plane[3] = own->distance / items->outer_radius;
    items->face_loops[items->face_count] = (table_range){items->loop_vertex_count, length};
    items->face_count++;
    items->loop_vertex_count += length;
}

/* Makes a polygon's second face the reverse of its first, so that the two share every vertex. */
static void add_reverse_face(polytope_items *items) {
    int count = items->face_loops[0].count;
    for (int k = 0; k < count; k++) {
        items->loop_vertices[count + k] = items->loop_vertices[count - 1 - k];
    }
    items->face_planes[1][2] = -items->face_planes[0][2];
    items->face_loops[1] = (table_range){count, count};
    items->face_count = POLYGON_FLAT_FACES;
    items->loop_vertex_count = 2 * count;
}

/* Finds the polytope's items. */
static abut_result trace_faces(const face_list *list, clip_buffers *buffers, polytope_items *items,
                               shape_record *record, abut_error *error) {
    /* A polygon's edges only clip its two flat faces. */
    bool is_polygon = record->header.family == FAMILY_POLYGON;
    int first_face = is_polygon ? list->count - POLYGON_FLAT_FACES : 0;
    items->outer_radius = find_outer_radius(list, first_face, buffers);
    items->inner_radius = INFINITY;
    for (int index = 0; index < list->count; index++) {
        items->inner_radius = fmin(items->inner_radius, list->faces[index].distance);
    }
    int end_face = is_polygon ? first_face + 1 : list->count;
    for (int index = first_face; index < end_face; index++) {
        int count = trace_face(list, index, 2 * items->outer_radius, buffers);
        add_face(items, &list->faces[index], buffers->vertices, count,
                 loop_room(list) - items->loop_vertex_count);
    }
    if (is_polygon && items->face_count > 0) {
        add_reverse_face(items);
    }
    int least_faces = is_polygon ? POLYGON_FLAT_FACES : MIN_POLYTOPE_FACES;
    if (items->face_count < least_faces || items->loop_vertex_count == loop_room(list)) {
        return REFUSE(
            error,
            "%s: its faces are so nearly alike, or it is so thin, that rounding hides its "
            "vertices; drop or merge some rows of A",
            list->name);
    }
    return abut_check_length(list->name, "the distance of its farthest vertex", items->outer_radius,
                             error);
}

/* The record has the family, and any size but the scale. */
static abut_shapes *from_faces(const face_list *list, shape_record *record, double scale,
                               abut_error *error) {
    clip_buffers buffers = {.room = CLIP_ROOM_PER_FACE * list->count + SPARE_CLIP_ROOM};
    buffers.vertices = calloc((size_t)buffers.room, sizeof *buffers.vertices);
    buffers.clipped = calloc((size_t)buffers.room, sizeof *buffers.clipped);
    polytope_items items = {0};
    items.vertices = calloc((size_t)loop_room(list), sizeof *items.vertices);
    items.face_planes = calloc((size_t)list->count, sizeof *items.face_planes);
    items.face_loops = calloc((size_t)list->count, sizeof *items.face_loops);
    items.loop_vertices = calloc((size_t)loop_room(list), sizeof *items.loop_vertices);

    abut_shapes *shapes = NULL;
    if (!buffers.vertices || !buffers.clipped || !items.vertices || !items.face_planes ||
        !items.face_loops || !items.loop_vertices) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "%s: no memory for %d faces", list->name,
                       list->count);
    } else if (trace_faces(list, &buffers, &items, record, error) == ABUT_OK) {
        shapes = record->header.family == FAMILY_POLYGON
                     ? abut_polytope_table(&items, record, list->center, scale, error)
                     : abut_traced_polytope_table(&items, record, list->center, scale, error);
    }
    free(buffers.vertices);
    free(buffers.clipped);
    free(items.vertices);
    free(items.face_planes);
    free(items.face_loops);
    free(items.loop_vertices);
    return shapes;
}

abut_shapes *abut_polytope(const double *A, const double *b, int n_faces, const double *center,
                           double scale, abut_error *error) {
    face_list list = {.name = "Polytope"};
    abut_shapes *shapes = NULL;
    if (abut_check_length(list.name, "scale", scale, error) == ABUT_OK &&
        abut_read_faces(&list, A, b, n_faces, 3, center, error) == ABUT_OK) {
        shape_record record = {.header.family = FAMILY_POLYTOPE};
        shapes = from_faces(&list, &record, scale, error);
    }
    free(list.faces);
    return shapes;
}

abut_shapes *abut_polygon(const double *A, const double *b, int n_edges, const double *center,
                          double scale, double radius, abut_error *error) {
    face_list list = {.name = "Polygon"};
    abut_shapes *shapes = NULL;
    if (abut_check_length(list.name, "scale", scale, error) == ABUT_OK &&
        abut_check_length(list.name, "radius", radius, error) == ABUT_OK &&
        abut_read_faces(&list, A, b, n_edges, 2, center, error) == ABUT_OK) {
        shape_record record = {.header.family = FAMILY_POLYGON, .values[VALUE_SIZE + 1] = radius};
        shapes = from_faces(&list, &record, scale, error);
    }
    free(list.faces);
    return shapes;
}
