/* Cores that are polyhedra: a point, a segment, a box or an exact polytope.
 *
 * Their vertices have numbers. A polytope's are its table's. The others are symmetric about their
 * own axes, and bit k of a number says that coordinate k is positive. */
#ifndef ABUT_CONVEX_POLYHEDRAL_H
#define ABUT_CONVEX_POLYHEDRAL_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "convex/support.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope.h"
#include "shapes/convex/polytope_level.h"
#include "shapes/convex/polytope_support.h"
#include "simd/lanes.h"

#define BOX_VERTICES 8

INLINE bool has_listed_vertices(const loaded_shape *shape) {
    return has_trait(shape->family, TRAIT_LISTED_VERTICES);
}

/* Any shape's support point. Only a listed vertex comes with its `index`. */
INLINE vector indexed_support(const loaded_shape *shape, vector n, mask wanted, real *index) {
    if (!has_listed_vertices(shape)) {
        *index = REAL(0);
        return support_of(shape, n, wanted);
    }
    polytope_vertex top = find_support_vertex(shape, n, wanted);
    *index = top.index;
    return scale(shape->parameters[POLYTOPE_OUTER_RADIUS], top.point);
}

/* The number of a support point. The middle of a box's edge or face gets one of its vertices'. */
INLINE real vertex_number(const loaded_shape *shape, vector point, real index) {
    if (has_listed_vertices(shape)) {
        return index;
    }
    return one_if(greater(point.x, REAL(0))) + zero_unless(greater(point.y, REAL(0)), REAL(2)) +
           zero_unless(greater(point.z, REAL(0)), REAL(4));
}

/* The vertex with this number. Any other number, as from a garbled warm state, becomes 0. */
OUTLINED_ON_CPU vector numbered_vertex(const loaded_shape *shape, real *number) {
    real count = REAL(BOX_VERTICES);
    if (has_listed_vertices(shape)) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            LANE(count, lane) = (scalar)shape->headers[lane]->ranges[SECTION_VERTICES].count;
        }
    }
    *number = zero_unless(greater(*number, REAL(0)) & less(*number, count), *number);
    if (has_listed_vertices(shape)) {
        polytope_vertex vertex = gather_vertices(shape, *number);
        *number = vertex.index;
        return scale(shape->parameters[POLYTOPE_OUTER_RADIUS], vertex.point);
    }
    real z = *number - REAL(3.5);
    real y = z - with_sign_of(z, REAL(2));
    real x = y - with_sign_of(y, REAL(1));
    return support_of(shape, make_vector(x, y, z), all_lanes());
}

/* Widens a feature to the core's whole support set along n, of which `top` is a point. Slopes that
 * are only rounding count as level, and so does whatever is higher than `top`. Lanes that are not
 * `wanted` may get anything. */
INLINE void widen_to_level(const loaded_shape *shape, vector top, vector n, mask wanted,
                           flat_span *span) {
    if (has_listed_vertices(shape)) {
        top = scale(reciprocal(shape->parameters[POLYTOPE_OUTER_RADIUS]), top);
        widen_polytope_feature(shape, top, n, wanted, span);
        return;
    }
    /* This vertex has no extent along an axis that the core lacks. */
    vector half = support_of(shape, all_three(REAL(1)), wanted);
    vector slope =
        make_vector(with_sign_of(top.x, n.x), with_sign_of(top.y, n.y), with_sign_of(top.z, n.z));
    vector level = make_vector(one_if(greater(half.x, REAL(0)) & less(slope.x, REAL(LEVEL_SLOPE))),
                               one_if(greater(half.y, REAL(0)) & less(slope.y, REAL(LEVEL_SLOPE))),
                               one_if(greater(half.z, REAL(0)) & less(slope.z, REAL(LEVEL_SLOPE))));
    real dimension = level.x + level.y + level.z;
    span->direction = choose_vector(greater(dimension, span->dimension), level, span->direction);
    span->dimension = maximum(dimension, span->dimension);
}

#endif
