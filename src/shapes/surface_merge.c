/* Merges coplanar triangles.
 *
 * 1. The largest triangle that is left starts a patch, since rounding has tilted its plane least.
 *    The patch spreads to each neighbour that lies in that plane. So it takes in the slivers, and
 *    the flipped triangles that Qhull leaves within a facet.
 * 2. A patch's face is its boundary, less the vertices at which only two faces meet.
 * 3. If that is not a convex polygon that holds the whole patch, then its triangles stay as faces,
 *    and share its normal. */
#include "shapes/surface_merge.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/geometry.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"
#include "shapes/hull_mesh.h"
#include "shapes/surface.h"
#include "shapes/surface_measures.h"

#define MIN_FACES_AT_CORNER 3
#define MIN_FACE_CORNERS 3

typedef struct {
    double area;
    int triangle;
} sized_triangle;

typedef struct {
    double normal[3];
    const int *triangles;
    int count;
    bool is_one_face;
} patch;

typedef struct {
    const surface *mesh;
    const hull_mesh *given;
    patch *patches;
    int patch_count;
    int *patch_triangles; /* those of each patch in turn */
    patch **patch_of;     /* by triangle */
    int *face_counts;     /* by vertex */
    int *leaving;         /* by vertex: the half-edge by which one patch's boundary leaves it */
} merger;

static int compare_areas(const void *left, const void *right) {
    const sized_triangle *a = left;
    const sized_triangle *b = right;
    if (a->area != b->area) {
        return a->area > b->area ? -1 : 1;
    }
    return a->triangle - b->triangle;
}

static double height_above(const double normal[3], const double base[3], const double point[3]) {
    double offset[3];
    vector_subtract(point, base, offset);
    return vector_dot(normal, offset);
}

/* Whether the half-edge's triangle may be on the other side of a thin plate. It then faces against
 * the patch. A flipped one does too, but faces into the body by more than rounding can tilt it. */
static bool is_round_the_rim(const merger *m, const patch *own, int edge) {
    const double *normal = m->mesh->normals[edge / 3];
    double width = abut_triangle_width(m->mesh, edge);
    if (vector_dot(normal, own->normal) >= 0 || width <= m->given->flat_height) {
        return false;
    }
    const hull_frame *frame = &m->given->frame;
    double tilt = m->given->flat_height / width;
    double height = height_above(normal, start_point(m->mesh, edge), frame->origin);
    return height / vector_length(normal) < tilt * frame->extents[0];
}

/* A triangle with no area has the normal of some plane through it. */
static void find_unit_normal(const surface *mesh, int triangle, double unit[3]) {
    double normal[3];
    memcpy(normal, mesh->normals[triangle], sizeof normal);
    for (int k = 0; k < 3 * 3 && vector_length(normal) == 0; k++) {
        double axis[3] = {0};
        double side[3];
        axis[k / 3] = 1;
        vector_subtract(end_point(mesh, 3 * triangle + k % 3),
                        start_point(mesh, 3 * triangle + k % 3), side);
        vector_cross(axis, side, normal);
    }
    double length = vector_length(normal);
    for (int axis = 0; axis < 3; axis++) {
        unit[axis] = length > 0 ? normal[axis] / length : axis == 0;
    }
}

/* Lists the patch's triangles in `triangles`, and returns their count. */
static int grow_patch(merger *m, int seed, int *triangles) {
    const surface *mesh = m->mesh;
    patch *own = &m->patches[m->patch_count++];
    find_unit_normal(mesh, seed, own->normal);
    own->triangles = triangles;
    triangles[own->count++] = seed;
    m->patch_of[seed] = own;
    for (int k = 0; k < 3 * own->count; k++) {
        int twin = mesh->twin[3 * triangles[k / 3] + k % 3];
        if (m->patch_of[twin / 3]) {
            continue;
        }
        double height =
            height_above(own->normal, start_point(mesh, 3 * seed), apex_point(mesh, twin));
        if (fabs(height) <= m->given->flat_height && !is_round_the_rim(m, own, twin)) {
            triangles[own->count++] = twin / 3;
            m->patch_of[twin / 3] = own;
        }
    }
    own->is_one_face = own->count > 1;
    return own->count;
}

static void grow_largest_first(merger *m, sized_triangle *sorted) {
    int count = m->mesh->edge_count / 3;
    for (int triangle = 0; triangle < count; triangle++) {
        sorted[triangle] =
            (sized_triangle){vector_length(m->mesh->normals[triangle]) / 2, triangle};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_areas);
    int *room = m->patch_triangles;
    for (int k = 0; k < count; k++) {
        if (!m->patch_of[sorted[k].triangle]) {
            room += grow_patch(m, sorted[k].triangle, room);
        }
    }
}

/* The patch's half-edges are numbered from 0 to three times its count. */
static int patch_edge(const patch *own, int place) {
    return 3 * own->triangles[place / 3] + place % 3;
}

static const patch *patch_across(const merger *m, int edge) {
    return m->patch_of[m->mesh->twin[edge] / 3];
}

static void count_faces_at_vertices(merger *m) {
    memset(m->face_counts, 0, (size_t)m->mesh->point_count * sizeof *m->face_counts);
    for (int edge = 0; edge < m->mesh->edge_count; edge++) {
        const patch *own = m->patch_of[edge / 3];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every triangle has a patch. */
        m->face_counts[m->mesh->start[edge]] += !own->is_one_face || patch_across(m, edge) != own;
    }
}

static bool is_corner(const merger *m, int vertex) {
    return m->face_counts[vertex] >= MIN_FACES_AT_CORNER;
}

/* Writes the corners of the patch's boundary, and returns their count. That is 0 if the boundary is
 * not one simple loop, or if a triangle across it needs a vertex that is not a corner. */
static int trace_boundary(merger *m, const patch *own, int *loop) {
    const surface *mesh = m->mesh;
    int first = ABSENT;
    int length = 0;
    for (int place = 0; place < 3 * own->count; place++) {
        int edge = patch_edge(own, place);
        if (patch_across(m, edge) != own) {
            m->leaving[mesh->start[edge]] = edge;
            first = edge;
            length++;
        }
    }
    int count = 0;
    for (int edge = first; length > 0; length--) {
        if (is_corner(m, mesh->start[edge])) {
            loop[count++] = mesh->start[edge];
        } else if (!patch_across(m, edge)->is_one_face) {
            return 0;
        }
        edge = m->leaving[end_vertex(mesh, edge)];
        if ((edge == first) != (length == 1)) {
            return 0;
        }
    }
    return count;
}

/* Whether the boundary is straight from each corner to the next, and turns left there. */
static bool is_convex(const merger *m, const patch *own, const int *loop, int count) {
    const surface *mesh = m->mesh;
    double tolerance = m->given->flat_height;
    for (int k = 0; k < count; k++) {
        const double *start = mesh->points[loop[k]];
        const double *end = mesh->points[loop[(k + 1) % count]];
        const double *next = mesh->points[loop[(k + 2) % count]];
        double turn[3];
        abut_triangle_normal(start, end, next, turn);
        if (vector_dot(turn, own->normal) < -tolerance * abut_distance_between(start, next)) {
            return false;
        }
        int vertex = end_vertex(mesh, m->leaving[loop[k]]);
        for (; !is_corner(m, vertex); vertex = end_vertex(mesh, m->leaving[vertex])) {
            if (abut_distance_to_segment(mesh->points[vertex], start, end) > tolerance) {
                return false;
            }
        }
    }
    return true;
}

/* An inner vertex can be beyond the boundary only if it has a triangle that is flipped, or that has
 * no area. That happens at the tip of a needle. */
static bool holds_inner_vertices(const merger *m, const patch *own, const int *loop, int count) {
    const surface *mesh = m->mesh;
    for (int place = 0; place < 3 * own->count; place++) {
        int edge = patch_edge(own, place);
        if (m->face_counts[mesh->start[edge]] == 0 &&
            vector_dot(mesh->normals[edge / 3], own->normal) <= 0 &&
            abut_distance_to_polygon(start_point(mesh, edge), mesh->points, loop, count,
                                     own->normal) > m->given->flat_height) {
            return false;
        }
    }
    return true;
}

/* Its loop is already in place. */
static void add_face(hull_faces *faces, const patch *own, int count) {
    memcpy(faces->planes[faces->face_count], own->normal, sizeof own->normal);
    faces->loops[faces->face_count++] = (table_range){faces->loop_point_count, count};
    faces->loop_point_count += count;
}

static bool add_as_one_face(merger *m, const patch *own, hull_faces *faces) {
    int *loop = faces->loop_points + faces->loop_point_count;
    int count = trace_boundary(m, own, loop);
    if (count < MIN_FACE_CORNERS || !is_convex(m, own, loop, count) ||
        !holds_inner_vertices(m, own, loop, count)) {
        return false;
    }
    add_face(faces, own, count);
    return true;
}

static void add_as_triangles(const surface *mesh, const patch *own, hull_faces *faces) {
    for (int first = 0; first < 3 * own->count; first += 3) {
        memcpy(faces->loop_points + faces->loop_point_count, mesh->start + patch_edge(own, first),
               3 * sizeof *mesh->start);
        add_face(faces, own, 3);
    }
}

/* Returns false if a patch could not be one face. Its neighbours then have more corners, and so
 * the faces must be listed again. */
static bool list_faces(merger *m, hull_faces *faces) {
    count_faces_at_vertices(m);
    faces->face_count = 0;
    faces->loop_point_count = 0;
    bool is_settled = true;
    for (patch *own = m->patches; own < m->patches + m->patch_count; own++) {
        if (!own->is_one_face) {
            add_as_triangles(m->mesh, own, faces);
        } else if (!add_as_one_face(m, own, faces)) {
            own->is_one_face = false;
            is_settled = false;
        }
    }
    return is_settled;
}

abut_result abut_merge_triangles(const surface *mesh, const hull_mesh *given, hull_faces *faces,
                                 abut_error *error) {
    size_t count = (size_t)mesh->edge_count / 3;
    merger m = {.mesh = mesh,
                .given = given,
                .patches = calloc(count, sizeof(patch)),
                .patch_triangles = calloc(count, sizeof(int)),
                .patch_of = (patch **)calloc(count, sizeof(patch *)),
                .face_counts = calloc((size_t)mesh->point_count, sizeof(int)),
                .leaving = calloc((size_t)mesh->point_count, sizeof(int))};
    sized_triangle *sorted = calloc(count, sizeof *sorted);
    abut_result result = ABUT_OK;
    if (m.patches && m.patch_triangles && m.patch_of && m.face_counts && m.leaving && sorted) {
        grow_largest_first(&m, sorted);
        for (bool is_settled = false; !is_settled;) {
            is_settled = list_faces(&m, faces);
        }
    } else {
        result = FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %zu triangles", count);
    }
    free(m.patches);
    free(m.patch_triangles);
    free((void *)m.patch_of);
    free(m.face_counts);
    free(m.leaving);
    free(sorted);
    return result;
}
