/* Finds an exact polytope's face and edge at a point, by walking over its surface from the support
 * vertex. Lengths are in the polytope's own outer radii. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_WALK_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_WALK_H

#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope_support.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* Among the faces and edges at a point, this much of its slope picks the most level. */
#define SLOPE_WEIGHT BY_PRECISION(1e-3, 1e-6)
/* That choice holds for points within this distance of the edge between two faces. */
#define PROBE_RANGE (0.1 * SLOPE_WEIGHT)
/* A shorter edge has no direction that can be trusted. */
#define MIN_EDGE_LENGTH (8 * LENGTH_NOISE)
/* A point is past a tip if it is this much farther from every edge than twice its room. */
#define PAST_TIP_NOISE (16 * LENGTH_NOISE)
/* A walk crosses at most this many edges. A point that is farther off gets the wrong face, so that
 * refinement fails and the search's own result stands. */
#define MAX_WALK_STEPS 256

/* A vertex, or a face's unit normal and distance. */
typedef struct {
    vector v;
    real w;
} table_item;

INLINE table_item gather_items(const scalar *const *from) {
    real parts[ITEM_REALS];
    gather_fours(from, parts);
    table_item item = {vector_at(parts), parts[3]};
    return item;
}

/* The vertex at each lane's own place in its faces' loops. A negative place gives vertex 0. */
OUTLINED_ON_CPU vector loop_vertex(const loaded_shape *shape, real place) {
    real index = REAL(0);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int at = (int)LANE(place, lane);
        LANE(index, lane) =
            at < 0 ? 0
                   : (scalar)shape->table
                         ->loop_vertices[first_item(shape, lane, SECTION_LOOP_VERTICES) + at];
    }
    return gather_vertices(shape, index).point;
}

/* Each lane's own face plane. NO_INDEX gives zeros, which are one that every point is on. */
INLINE table_item gather_planes(const loaded_shape *shape, real face) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int index = (int)LANE(face, lane);
        ASSERT(index < shape->headers[lane]->ranges[SECTION_FACE_PLANES].count);
        from[lane] =
            index < 0 ? (const scalar *)shape->table->vertices
                      : (const scalar *)shape->table->face_planes +
                            ITEM_REALS *
                                (long long)(first_item(shape, lane, SECTION_FACE_PLANES) + index);
    }
    table_item plane = gather_items(from);
    mask exists = greater(face, REAL(NO_INDEX));
    plane.v = choose_vector(exists, plane.v, zero_vector());
    plane.w = zero_unless(exists, plane.w);
    return plane;
}

/* A face, and how well it suits a point p with a normal n. The face that p is on, or the most level
 * of several, is the one that a probe from p along n is highest above. */
typedef struct {
    real index; /* NO_INDEX for a segment or a point */
    vector normal;
    real distance;
    real height; /* of the probe */
    real tilt;   /* the square of the normal's difference from n */
} polytope_face;

INLINE polytope_face probe_face(const loaded_shape *shape, real index, vector probe, vector n) {
    table_item plane = gather_planes(shape, index);
    polytope_face face = {index, plane.v, plane.w, dot(plane.v, probe) - plane.w,
                          length_squared(subtract(plane.v, n))};
    return face;
}

/* Rounding hides the probe's preference between faces that are nearly level. Then the more level is
 * the better, or else the other if it is to `win_ties`. */
INLINE mask is_better_face(const polytope_face *other, const polytope_face *own, mask win_ties) {
    mask tied = less(absolute(other->height - own->height), REAL(LENGTH_NOISE));
    return choose_mask(tied, win_ties | less(other->tilt, own->tilt),
                       greater(other->height, own->height));
}

INLINE void replace_face(mask m, const polytope_face *from, polytope_face *to) {
    to->index = choose(m, from->index, to->index);
    to->normal = choose_vector(m, from->normal, to->normal);
    to->distance = choose(m, from->distance, to->distance);
    to->height = choose(m, from->height, to->height);
    to->tilt = choose(m, from->tilt, to->tilt);
}

/* What meets at the support vertex. */
typedef struct {
    vector vertex;
    vector
        level_edge; /* from there, along the edge that falls away least steeply; n if it has none */
    real slope;     /* the sine of that edge's slope */
    polytope_face face; /* the best of its faces */
} vertex_star;

OUTLINED_ON_CPU void find_star(const loaded_shape *shape, vector probe, vector n,
                               vertex_star *star) {
    polytope_vertex top = find_support_vertex(shape, n, all_lanes());
    const polytope_half_edge *edges[LANES];
    int degree[LANES];
    int max_degree = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const table_range *ranges = shape->headers[lane]->ranges;
        table_range own =
            shape->table
                ->vertex_edges[ranges[SECTION_VERTEX_EDGES].first + (int)LANE(top.index, lane)];
        edges[lane] = shape->table->half_edges + ranges[SECTION_HALF_EDGES].first + own.first;
        degree[lane] = own.count;
        max_degree = own.count > max_degree ? own.count : max_degree;
    }

    real least = REAL(2); /* above the square of any sine */
    polytope_face best = {REAL(NO_INDEX), zero_vector(), REAL(0), REAL(-LARGEST), REAL(0)};
    star->level_edge = n;
    ROLLED for (int k = 0; k < max_degree; k++) {
        /* A lane that has no more edges gets one with no length and no face. */
        real to = top.index;
        real left = REAL(NO_INDEX);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            if (k < degree[lane]) {
                LANE(to, lane) = (scalar)edges[lane][k].to;
                LANE(left, lane) = (scalar)edges[lane][k].face;
            }
        }
        vector edge = subtract(gather_vertices(shape, to).point, top.point);
        real span = length_squared(edge);
        real fall = square(dot(edge, n));
        mask more_level =
            greater(span, REAL(MIN_EDGE_LENGTH * MIN_EDGE_LENGTH)) & less(fall, least * span);
        star->level_edge = choose_vector(more_level, edge, star->level_edge);
        least = choose(more_level, fall * reciprocal(span), least);

        polytope_face face = probe_face(shape, left, probe, n);
        replace_face(greater(left, REAL(NO_INDEX)) & is_better_face(&face, &best, no_lanes()),
                     &face, &best);
    }
    star->vertex = top.point;
    star->slope = square_root(least);
    star->face = best;
}

typedef struct {
    vector start, direction;
    real length;
    real room;     /* from p to the face's nearest edge, which may be another; negative outside */
    real neighbor; /* the face across it, or where p is outside, across the edge that it is farthest
                      beyond */
} polytope_edge;

/* The face's edge that p is on or nearest, or the more level of two. Lanes that are not `wanted`
 * get no edge, and cost no time. */
INLINE polytope_edge edge_at(const loaded_shape *shape, const polytope_face *face, vector p,
                             vector n, mask wanted) {
    real first = REAL(NO_INDEX);
    real count = REAL(0);
    FOR_EACH_LANE (lane, wanted) {
        table_range loop = shape->table->face_loops[first_item(shape, lane, SECTION_FACE_PLANES) +
                                                    (int)LANE(face->index, lane)];
        LANE(first, lane) = (scalar)loop.first;
        LANE(count, lane) = (scalar)loop.count;
    }
    polytope_edge result = {p, n, REAL(1), REAL(1), face->index};
    real best = REAL(LARGEST);
    real nearest = REAL(LARGEST);
    real last = first + count - REAL(1);
    real place = last;
    real best_place = first;
    real exit_place = first;
    vector start = loop_vertex(shape, place);
    ROLLED for (real k = REAL(0); any_lane(less(k, count)); k += REAL(1)) {
        real next_place = minimum(first + k, last);
        vector end = loop_vertex(shape, next_place);
        real length = length_of(subtract(end, start));
        vector direction = scale(reciprocal(length), subtract(end, start));
        vector offset = subtract(p, start);
        real room = dot(cross(face->normal, direction), offset);
        real along = dot(direction, offset);
        real apart = absolute(room) + maximum(maximum(-along, along - length), REAL(0));
        real score = apart + REAL(SLOPE_WEIGHT) * absolute(dot(direction, n));
        mask long_enough = greater(length, REAL(MIN_EDGE_LENGTH));
        nearest = choose(less(apart, nearest), apart, nearest);
        mask better = long_enough & less(score, best);
        result.start = choose_vector(better, start, result.start);
        result.direction = choose_vector(better, direction, result.direction);
        result.length = choose(better, length, result.length);
        best_place = choose(better, place, best_place);
        best = choose(better, score, best);
        /* A short edge's direction is in doubt, and so is its line far away. */
        room += REAL(LENGTH_NOISE) * absolute(along) * reciprocal(length);
        mask tighter = long_enough & less(room, result.room);
        result.room = choose(tighter, room, result.room);
        exit_place = choose(tighter, place, exit_place);
        start = end;
        place = next_place;
    }
    best_place = choose(less(result.room, REAL(-POINT_NOISE)), exit_place, best_place);
    FOR_EACH_LANE (lane, wanted) {
        int first_neighbor = first_item(shape, lane, SECTION_LOOP_NEIGHBORS);
        LANE(result.neighbor, lane) =
            (scalar)shape->table->loop_neighbors[first_neighbor + (int)LANE(best_place, lane)];
    }

    /* Far beyond a needle's tip, p is still within rounding of both its sides' lines. */
    mask past_tip = greater(nearest, REAL(2) * absolute(result.room) + REAL(PAST_TIP_NOISE));
    result.room = choose(past_tip, -nearest, result.room);
    return result;
}

INLINE void replace_edge(mask m, const polytope_edge *from, polytope_edge *to) {
    to->start = choose_vector(m, from->start, to->start);
    to->direction = choose_vector(m, from->direction, to->direction);
    to->length = choose(m, from->length, to->length);
    to->room = choose(m, from->room, to->room);
}

/* Moves `star->face` across edges while the next face suits p better, and returns its edge at p. A
 * segment has no face, and is its own edge. */
INLINE polytope_edge walk_to_point(const loaded_shape *shape, vector p, vector n,
                                   vertex_star *star) {
    const vector probe = add_scaled(p, REAL(SLOPE_WEIGHT), n);
    find_star(shape, probe, n, star);
    polytope_face *face = &star->face;
    polytope_edge result = {star->vertex, unit_vector(star->level_edge),
                            length_of(star->level_edge), REAL(-1), REAL(NO_INDEX)};
    real previous = REAL(NO_INDEX);
    mask active = greater(face->index, REAL(NO_INDEX));
    ROLLED for (int steps = 0; any_lane(active); steps++) {
        polytope_edge edge = edge_at(shape, face, p, n, active);
        replace_edge(active, &edge, &result);
        polytope_face next = probe_face(shape, edge.neighbor, probe, n);
        active &= is_better_face(&next, face, less(edge.room, REAL(-POINT_NOISE))) &
                  all_if(steps < MAX_WALK_STEPS) &
                  mask_not(equal(next.index, previous) | equal(next.index, face->index));
        previous = face->index;
        replace_face(active, &next, face);
    }
    return result;
}

#endif
