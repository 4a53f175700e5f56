/* A piece is a convex body that stands for some of a geom. It is a compound's part, or a convex
 * geom as a whole, or else is made from a sheet: a triangle, a triangle's plane, or a line.
 *
 * Each is described as abi/composite_table.h describes a part, and is loaded in the same way. */
#ifndef ABUT_COMPOSITE_PIECES_H
#define ABUT_COMPOSITE_PIECES_H

#include "abi/composite_table.h"
#include "abi/families.h"
#include "abi/shape_table.h"
#include "composite/view.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/scalars.h"
#include "math/triple.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/convex/capsule.h"
#include "shapes/convex/polytope.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

/* One lane's piece. Those that are loaded together have one group. */
typedef struct {
    const scalar *part;
    int row;
    int family, geometry, group;
} piece;

/* The room for a piece that is made from a sheet. Only a triangle uses more than the part. */
typedef struct __attribute__((aligned(16))) {
    scalar part[PART_VALUES];
    scalar vertices[3 * ITEM_REALS];
    scalar block[BLOCK_REALS];
} made_piece;

/* A triangle that rounding has flattened keeps this share of its length as its height. */
#define MIN_TRIANGLE_HEIGHT ROUNDING

INLINE piece piece_of_row(const shape_table *table, int row, const scalar *part) {
    const shape_header *header = &table->headers[row];
    const piece made = {part, row, header->family, header->geometry, header->group};
    return made;
}

INLINE piece piece_of_part(const composite_view *compound, int item) {
    const scalar *part = part_of(compound, item);
    return piece_of_row(compound->table, row_of_part(compound, part), part);
}

/* Describes a part that has no size, with these first and last axes. */
INLINE void start_part(scalar *part, triple center, triple x, triple z) {
    UNROLLED for (int k = 0; k < PART_VALUES; k++) { part[k] = 0; }
    set_triple(part + PART_CENTER, center);
    set_triple(part + PART_BOX_CENTER, center);
    set_triple(part + PART_AXES, x);
    set_triple(part + PART_AXES + 4, triple_cross(z, x));
    set_triple(part + PART_AXES + 8, z);
}

INLINE piece make_plane_piece(const composite_view *sheet, triple point, triple normal,
                              made_piece *room) {
    start_part(room->part, point, triple_perpendicular(normal), normal);
    room->part[PART_IS_PLANE] = 1;
    const piece made = {room->part, sheet->row, FAMILY_PLANE, GEOMETRY_PLANE, FAMILY_PLANE};
    return made;
}

/* A capsule that has no radius. */
INLINE piece make_line_piece(const composite_view *sheet, triple middle, triple direction,
                             scalar half_length, made_piece *room) {
    start_part(room->part, middle, triple_perpendicular(direction), direction);
    room->part[PART_SIZE + CAPSULE_HALF_LENGTH] = half_length;
    room->part[PART_HALF_EXTENTS + 2] = half_length;
    const piece made = {room->part, sheet->row, FAMILY_CAPSULE, GEOMETRY_CAPSULE, FAMILY_CAPSULE};
    return made;
}

/* The first vertex of the longest edge. */
INLINE int longest_edge(const triple *vertices) {
    scalar spans[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        const triple edge = triple_subtract(vertices[(k + 1) % 3], vertices[k]);
        spans[k] = triple_dot(edge, edge);
    }
    return spans[0] >= greater_of(spans[1], spans[2]) ? 0 : spans[1] >= spans[2] ? 1 : 2;
}

/* A flat polytope about the centroid, with x along the longest edge. Its scale is its outer radius.
 */
OUTLINED piece make_triangle_piece(const composite_view *sheet, const triple *vertices,
                                   made_piece *room) {
    const int first = longest_edge(vertices);
    const triple start = vertices[first];
    const triple base = triple_subtract(vertices[(first + 1) % 3], start);
    const triple to_tip = triple_subtract(vertices[(first + 2) % 3], start);
    const scalar length = greater_of(triple_length(base), SCALAR(MIN_LENGTH));
    const triple x = length > SCALAR(MIN_LENGTH) ? triple_unit(base) : make_triple(1, 0, 0);
    const triple rise = triple_across(x, triple_scale(inverse_of(length), to_tip));
    const bool has_area = triple_length(rise) > SCALAR(MIN_TRIANGLE_HEIGHT);
    const triple z =
        has_area ? triple_unit(triple_cross(x, triple_unit(rise))) : triple_perpendicular(x);
    start_part(room->part, triple_add_scaled(start, SCALAR(1.0 / 3), triple_add(base, to_tip)), x,
               z);

    const scalar along = triple_dot(x, to_tip);
    const scalar height = length * greater_of(triple_length(rise), SCALAR(MIN_TRIANGLE_HEIGHT));
    const scalar center_x = SCALAR(1.0 / 3) * (length + along);
    const scalar center_y = SCALAR(1.0 / 3) * height;
    const scalar xs[3] = {-center_x, length - center_x, along - center_x};
    const scalar ys[3] = {-center_y, -center_y, height - center_y};
    scalar span = 0;
    UNROLLED for (int k = 0; k < 3; k++) { span = greater_of(span, xs[k] * xs[k] + ys[k] * ys[k]); }
    room->part[PART_SIZE] = root_of(span);
    const scalar shrink = inverse_of(room->part[PART_SIZE]);
    UNROLLED for (int place = 0; place < BLOCK_VERTICES; place++) {
        const int k = place < 3 ? place : 0;
        const scalar item[ITEM_REALS] = {shrink * xs[k], shrink * ys[k], 0, (scalar)k};
        UNROLLED for (int part = 0; part < ITEM_REALS; part++) {
            room->vertices[ITEM_REALS * k + part] = item[part];
            room->block[BLOCK_VERTICES * part + place] = item[part];
        }
    }
    const piece made = {room->part, sheet->row, FAMILY_POLYTOPE, GEOMETRY_POLYTOPE,
                        FAMILY_POLYTOPE};
    return made;
}

/* Four of each lane's part's reals, from `first` on. */
INLINE void gather_part_values(const piece *const *pieces, int first, real *values) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) { from[lane] = pieces[lane]->part + first; }
    gather_fours(from, values);
}

/* The sheet's own header has all of a triangle but its vertices. */
INLINE void attach_triangles(const piece *const *pieces, real radius, loaded_shape *shape) {
    shape->parameters[POLYTOPE_OUTER_RADIUS] = radius;
    shape->parameters[POLYTOPE_INNER_RADIUS] = shape->parameters[POLYTOPE_WIDTH] = REAL(0);
    shape->unscaled_radius = shape->cells_per_side = REAL(1);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const made_piece *room = (const made_piece *)pieces[lane]->part;
        shape->vertices[lane] = room->vertices;
        shape->candidates[lane] = room->block;
    }
}

/* The caller has set the body's origin and rotation, which are its geom's. */
OUTLINED void load_pieces(const shape_table *table, const piece *const *pieces, loaded_body *body) {
    placement *place = &body->place;
    real values[PART_SIZE];
    UNROLLED for (int k = 0; k < PART_SIZE; k += 4) { gather_part_values(pieces, k, values + k); }
    gather_part_values(pieces, PART_SIZE, place->size);
    const matrix basis =
        make_matrix(vector_at(values + PART_AXES), vector_at(values + PART_AXES + 4),
                    vector_at(values + PART_AXES + 8));
    place->frame = product_transposed(&place->rotation, &basis);
    place->offset = apply(&place->rotation, vector_at(values + PART_CENTER));
    place->good_pose = place->good_shape = all_lanes();

    shape_rows rows;
    rows.table = table;
    rows.shared = true;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        rows.row[lane] = pieces[lane]->row;
        rows.shared &= rows.row[lane] == rows.row[0];
    }
    loaded_shape *shape = &body->shape;
    shape->family = pieces[0]->family;
    shape->geometry = pieces[0]->geometry;
    (void)load_shape(&rows, place->size, shape);
    if (shape->geometry == GEOMETRY_POLYTOPE && is_sheet(table->headers[rows.row[0]].family)) {
        attach_triangles(pieces, place->size[0], shape);
    }
}

#endif
