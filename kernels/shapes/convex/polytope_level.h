/* Which of an exact polytope's vertices are level with a support point, to within rounding. Lengths
 * are in the polytope's own outer radii.
 *
 * A real mesh has vertices that all but coincide, and straight edges that have several. So what
 * counts is how far the level vertices spread, and not how many there are. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_LEVEL_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_LEVEL_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/cube_map.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope_support.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/strip.h"

/* Level vertices that spread by less than this are one vertex, or lie along one edge. */
#define MIN_LEVEL_SPREAD BY_PRECISION(2e-4, 1e-9)

/* A support point, its normal, and two axes across that. */
typedef struct {
    lane_vectors top, normal, axes[2];
} level_frame;

/* One lane's candidates as seen from the support point: the squares of their distances along the
 * two axes, summed, or zero for one that is not level. */
INLINE strip level_spread(strip_points points, const level_frame *frame, int lane) {
    points.x -= frame->top.x[lane];
    points.y -= frame->top.y[lane];
    points.z -= frame->top.z[lane];
    strip drop = strip_maximum(-dot_strip(points, &frame->normal, lane) - (scalar)LENGTH_NOISE,
                               splat_strip(0));
    strip first = dot_strip(points, &frame->axes[0], lane);
    strip second = dot_strip(points, &frame->axes[1], lane);
    strip span = points.x * points.x + points.y * points.y + points.z * points.z;
    return strip_if_greater((scalar)(LEVEL_SLOPE * LEVEL_SLOPE) * span, drop * drop,
                            first * first + second * second, splat_strip(0));
}

/* Finds the level vertex that is farthest from `top`, the support point along n, measuring along
 * the two axes. Returns those of the `wanted` lanes in which it is farther than MIN_LEVEL_SPREAD,
 * and there sets `offset` to lead to it. */
OUTLINED_ON_CPU mask find_level_vertex(const loaded_shape *shape, vector top, vector n,
                                       const vector *axes, mask wanted, vector *offset) {
    const scalar least = (scalar)(MIN_LEVEL_SPREAD * MIN_LEVEL_SPREAD);
    scalar cells[LANES];
    store_lanes(cells, cell_of(shape->cells_per_side, n));
    level_frame frame;
    store_vectors(top, &frame.top);
    store_vectors(n, &frame.normal);
    store_vectors(axes[0], &frame.axes[0]);
    store_vectors(axes[1], &frame.axes[1]);
    scalar spreads[LANES][STRIP_WIDTH];
    scalar indices[LANES][STRIP_WIDTH];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        store_strip(spreads[lane], splat_strip(least));
        store_strip(indices[lane], splat_strip(NO_INDEX));
    }
    FOR_EACH_LANE (lane, wanted) {
        candidate_list list = list_candidates(shape, cells, lane);
        best_candidates best = {splat_strip(least), splat_strip(NO_INDEX)};
        ROLLED for (int block = 0; block < list.block_count; block++) {
            UNROLLED for (int k = 0; k < BLOCK_VERTICES; k += STRIP_WIDTH) {
                const scalar *from = list.first + BLOCK_REALS * (long long)block + k;
                keep_best(level_spread(load_points(from), &frame, lane), from, &best);
            }
        }
        store_strip(spreads[lane], best.value);
        store_strip(indices[lane], best.index);
    }

    scalar places[LANES];
    store_lanes(places, place_of_greatest(spreads));
    scalar farthest[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        farthest[lane] = indices[lane][(int)places[lane]];
    }
    real index = load_lanes(farthest);
    mask found = greater(index, REAL(NO_INDEX));
    if (any_lane(found)) {
        vector vertex = gather_vertices(shape, zero_unless(found, index)).point;
        *offset = choose_vector(found, subtract(vertex, top), *offset);
    }
    return found;
}

/* Widens a vertex or an edge at `top` to all that is level with it, in the `wanted` lanes. */
INLINE void widen_polytope_feature(const loaded_shape *shape, vector top, vector n, mask wanted,
                                   flat_span *span) {
    ROLLED for (wanted &= less(span->dimension, REAL(2)); any_lane(wanted);
                wanted &= less(span->dimension, REAL(2))) {
        /* From an edge, only the spread across it counts. */
        mask edge = greater(span->dimension, REAL(0));
        vector axes[2];
        axes[0] = choose_vector(edge, unit_vector(cross(n, span->direction)), perpendicular(n));
        axes[1] = choose_vector(edge, zero_vector(), cross(n, axes[0]));
        wanted = find_level_vertex(shape, top, n, axes, wanted, &span->direction);
        span->dimension += one_if(wanted);
    }
}

#endif
