/* The exact polytope and polygon: finds each face's corners by clipping it with all the others. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/faces.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

/* In outer radii. A corner may be this far beyond a face, and corners this close are one. */
#define OVERHANG 1e-14
#define SAME_CORNER 1e-12

typedef double table_row[ITEM_REALS];

/* The polytope's items in the table's sections, and room to clip one face. */
typedef struct {
    table_row *vertices, *faces, *scratch[2];
    table_range *loops;
    int *corners;
    int vertex_count, face_count, corner_count, corner_room, scratch_room;
    double outer;
} outline;

static double separation(const double *a, const double *b) {
    return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

static int clip(table_row *from, int count, const face *f, double overhang, table_row *to,
                int room) {
    int kept = 0;
    for (int k = 0; k < count && kept + 2 <= room; k++) {
        const double *start = from[k];
        const double *end = from[(k + 1) % count];
        double first = abut_dot(f->normal, start) - f->distance;
        double last = abut_dot(f->normal, end) - f->distance;
        if (first <= overhang) {
            memcpy(to[kept++], start, sizeof *to);
        }
        if (fmin(first, last) < -overhang && fmax(first, last) > overhang) {
            const double *near = fabs(first) < fabs(last) ? start : end;
            const double *far = near == start ? end : start;
            double share = fmin(fabs(first), fabs(last)) / fabs(first - last);
            for (int axis = 0; axis < 3; axis++) {
                to[kept][axis] = near[axis] + share * (far[axis] - near[axis]);
            }
            kept++;
        }
    }
    return kept;
}

/* Leaves a face's corners in scratch[0], anticlockwise from outside, and returns their count. */
static int trace_face(const face_list *shape, int which, double reach, outline *o) {
    const face *own = &shape->faces[which];
    double basis[3][3];
    abut_basis_about(own->normal, basis);
    for (int k = 0; k < 12; k++) {
        o->scratch[0][k / 3][k % 3] = own->distance * own->normal[k % 3] +
                                      (k / 3 % 3 ? reach : -reach) * basis[0][k % 3] +
                                      (k < 6 ? -reach : reach) * basis[1][k % 3];
    }
    int count = 4;
    for (int k = 0; k < shape->count && count >= 3; k++) {
        const face *other = &shape->faces[k];
        if (separation(other->normal, own->normal) <
            OVERHANG) { /* of two alike, the first stands */
            count =
                other->distance < own->distance || (other->distance == own->distance && k < which)
                    ? 0
                    : count;
            continue;
        }
        count =
            clip(o->scratch[0], count, other, OVERHANG * reach / 2, o->scratch[1], o->scratch_room);
        table_row *clipped = o->scratch[1];
        o->scratch[1] = o->scratch[0];
        o->scratch[0] = clipped;
    }
    return count < 3 ? 0 : count;
}

/* The starting square costs the corners its own rounding, so it shrinks until it is about as small
 * as it can be. The first is as wide as a polytope that passes for bounded can be. */
static void measure(const face_list *shape, int first_face, outline *o) {
    double reach = 0;
    for (int k = 0; k < shape->count; k++) {
        reach = fmax(reach, 2e9 * shape->faces[k].distance);
    }
    for (int round = 0; round < 4; round++) {
        o->outer = 0;
        for (int which = first_face; which < shape->count; which++) {
            for (int k = trace_face(shape, which, reach, o) - 1; k >= 0; k--) {
                o->outer = fmax(o->outer, sqrt(abut_dot(o->scratch[0][k], o->scratch[0][k])));
            }
        }
        if (o->outer > 1e-3 * reach) {
            return;
        }
        reach = fmax(2 * o->outer, 1e-10 * reach);
    }
}

static int vertex_at(outline *o, const double *corner) {
    for (int k = o->vertex_count - 1; k >= 0; k--) {
        if (separation(o->vertices[k], corner) < SAME_CORNER) {
            return k;
        }
    }
    memcpy(o->vertices[o->vertex_count], corner, sizeof(table_row));
    return o->vertex_count++;
}

/* A face that the others leave no area is dropped. */
static void add_face(const face *f, int count, outline *o) {
    int first = o->corner_count;
    int vertex_count = o->vertex_count;
    for (int k = 0; k < count && o->corner_count < o->corner_room; k++) {
        table_row corner = {o->scratch[0][k][0] / o->outer, o->scratch[0][k][1] / o->outer,
                            o->scratch[0][k][2] / o->outer, 0};
        int vertex = vertex_at(o, corner);
        if (o->corner_count == first ||
            (vertex != o->corners[o->corner_count - 1] && vertex != o->corners[first])) {
            o->corners[o->corner_count++] = vertex;
        }
    }
    if (o->corner_count - first < 3) {
        o->corner_count = first;
        o->vertex_count = vertex_count;
        return;
    }
    memcpy(o->faces[o->face_count], f->normal, sizeof f->normal);
    o->faces[o->face_count][3] = f->distance / o->outer;
    o->loops[o->face_count++] = (table_range){first, o->corner_count - first};
}

static abut_shapes *store(const outline *o, shape_record *record, abut_error *error) {
    table_range *ranges = record->header.ranges;
    ranges[SECTION_VERTICES].count = o->vertex_count;
    ranges[SECTION_FACE_PLANES].count = o->face_count;
    ranges[SECTION_FACE_LOOPS].count = o->face_count;
    ranges[SECTION_LOOP_VERTICES].count = o->corner_count;
    record->items[SECTION_VERTICES] = o->vertices;
    record->items[SECTION_FACE_PLANES] = o->faces;
    record->items[SECTION_FACE_LOOPS] = o->loops;
    record->items[SECTION_LOOP_VERTICES] = o->corners;
    return abut_table_create(record, 1, error);
}

static abut_shapes *build(const face_list *shape, shape_record *record, double scale,
                          abut_error *error) {
    /* A polytope has fewer than 6 corners for each face. Rounding may add a few. */
    outline o = {.corner_room = 8 * shape->count + 64, .scratch_room = 2 * shape->count + 8};
    size_t faces = (size_t)shape->count;
    size_t corners = (size_t)o.corner_room;
    size_t scratch = (size_t)o.scratch_room;
    table_row *block = calloc(2 * (faces + corners + scratch), sizeof *block);
    if (!block) {
        abut_set_error(error, ABUT_ERROR_MEMORY, "%s: no memory for %d faces", shape->name,
                       shape->count);
        return NULL;
    }
    o.vertices = block;
    o.faces = o.vertices + corners;
    o.scratch[0] = o.faces + faces;
    o.scratch[1] = o.scratch[0] + scratch;
    o.loops = (void *)(o.scratch[1] + scratch);
    o.corners = (void *)(o.loops + faces);
    int first_face = record->header.family == FAMILY_POLYGON ? shape->count - 2 : 0;
    measure(shape, first_face, &o);
    double inner = o.outer;
    double width = 2 * o.outer;
    for (int which = first_face; which < shape->count; which++) {
        add_face(&shape->faces[which], trace_face(shape, which, 2 * o.outer, &o), &o);
        inner = fmin(inner, shape->faces[which].distance);
    }
    for (int which = 0; which < o.face_count; which++) {
        double behind = 0;
        for (int k = 0; k < o.vertex_count; k++) {
            behind = fmin(behind, abut_dot(o.faces[which], o.vertices[k]));
        }
        width = fmin(width, o.outer * (o.faces[which][3] - behind));
    }
    const proxy_ellipsoid unturned = {.basis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    abut_store_proxy(&unturned, shape->center, scale, record->values);
    record->values[VALUE_OUTER_RADIUS] = o.outer;
    record->values[VALUE_INNER_RADIUS] = inner;
    record->values[VALUE_WIDTH] = width;
    abut_shapes *result = NULL;
    if (o.face_count < (first_face ? 2 : 4) || o.corner_count == o.corner_room) {
        (void)REFUSE(error,
                     "%s: its faces are so nearly alike, or it is so thin, that rounding hides its "
                     "corners; drop or merge some rows of A",
                     shape->name);
    } else if (!abut_check_length(shape->name, "the distance of its farthest corner", o.outer,
                                  error)) {
        result = store(&o, record, error);
    }
    free(block);
    return result;
}

abut_shapes *abut_polytope(const double *A, const double *b, int n_faces, const double *center,
                           double scale, abut_error *error) {
    face_list shape = {.name = "Polytope"};
    shape_record record = {.header.family = FAMILY_POLYTOPE};
    bool fit = !abut_check_length(shape.name, "scale", scale, error) &&
               !abut_read_faces(&shape, A, b, n_faces, 3, center, error);
    abut_shapes *result = fit ? build(&shape, &record, scale, error) : NULL;
    free(shape.faces);
    return result;
}

abut_shapes *abut_polygon(const double *A, const double *b, int n_edges, const double *center,
                          double scale, double radius, abut_error *error) {
    face_list shape = {.name = "Polygon"};
    shape_record record = {.header.family = FAMILY_POLYGON, .values[VALUE_SIZE + 1] = radius};
    bool fit = !abut_check_length(shape.name, "scale", scale, error) &&
               !abut_check_length(shape.name, "radius", radius, error) &&
               !abut_read_faces(&shape, A, b, n_edges, 2, center, error);
    abut_shapes *result = fit ? build(&shape, &record, scale, error) : NULL;
    free(shape.faces);
    return result;
}
