/* Polytopes, and polygons with a margin. job.h describes their rows. */
#ifndef ABUT_SHAPES_CONVEX_POLYTOPE_H
#define ABUT_SHAPES_CONVEX_POLYTOPE_H

#include "shapes/common/convex_family.h"

enum { POLYTOPE_OUTER, POLYTOPE_INNER, POLYTOPE_WIDTH, POLYTOPE_MARGIN };

/* Among the faces and edges at a point, this much of its slope picks the most level. */
#define SLOPE_WEIGHT BY_PRECISION(1e-3, 1e-6)

typedef struct {
    vector v;
    real w;
} table_row;

INLINE table_row gather_rows(const scalar *const *from) {
    real parts[FACE_VALUES];
    gather_fours(from, parts);
    table_row row = {vector_at(parts), parts[3]};
    return row;
}

/* Each lane's own row, counted from the shape's first or from its first face's loop. */
STAGE table_row row_at(const loaded_shape *shape, real index, bool loops) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        int row = (int)LANE(index, lane) +
                  (loops ? shape->vertex_count[lane] + shape->face_count[lane] : 0);
        from[lane] = shape->faces + FACE_VALUES * ((long long)shape->first_face[lane] + row);
    }
    return gather_rows(from);
}

/* Each lane's vertices, or its faces. */
typedef struct {
    const scalar *first[LANES];
    const int *counts;
    int least; /* of the counts */
    bool shared;
} row_list;

INLINE row_list list_of(const loaded_shape *shape, bool faces) {
    row_list list;
    list.counts = faces ? shape->face_count : shape->vertex_count;
    list.least = list.counts[0];
    list.shared = shape->shared;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        list.first[lane] = shape->faces + FACE_VALUES * ((long long)shape->first_face[lane] +
                                                         (faces ? shape->vertex_count[lane] : 0));
        list.least = list.counts[lane] < list.least ? list.counts[lane] : list.least;
    }
    return list;
}

/* A lane that has fewer rows repeats its last. */
INLINE table_row listed_row(const row_list *list, long long index) {
    const scalar *from[LANES];
    if (LANES == 1 || list->shared) {
        const scalar *all = list->first[0] + FACE_VALUES * index;
        table_row row = {make_vector(splat(all[0]), splat(all[1]), splat(all[2])), splat(all[3])};
        return row;
    }
    if (index < list->least) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            from[lane] = list->first[lane] + FACE_VALUES * index;
        }
        return gather_rows(from);
    }
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = list->first[lane] +
                     FACE_VALUES * (index < list->counts[lane] ? index : list->counts[lane] - 1);
    }
    return gather_rows(from);
}

INLINE mask polytope_prepare(loaded_shape *shape, const real *size, real beta) {
    (void)beta;
    shape->parameters[POLYTOPE_OUTER] = size[0] * shape->axes.x;
    shape->parameters[POLYTOPE_INNER] = size[0] * shape->axes.y;
    shape->parameters[POLYTOPE_WIDTH] = size[0] * shape->axes.z;
    return all_lanes();
}

INLINE mask polygon_prepare(loaded_shape *shape, const real *size, real beta) {
    shape->parameters[POLYTOPE_MARGIN] = size[1];
    return polytope_prepare(shape, size, beta);
}

INLINE extent polytope_extent(const loaded_shape *shape) {
    real margin = shape->parameters[POLYTOPE_MARGIN];
    extent e = {shape->parameters[POLYTOPE_OUTER] + margin,
                shape->parameters[POLYTOPE_INNER] + margin, margin,
                shape->parameters[POLYTOPE_WIDTH] + REAL(2) * margin};
    return e;
}

/* In outer radii. */
STAGE vector support_vertex(const loaded_shape *shape, vector n) {
    real best = REAL(-2);
    vector result = zero_vector();
    const row_list vertices = list_of(shape, false);
    ROLLED for (int index = 0; index < shape->most_vertices; index++) {
        vector v = listed_row(&vertices, index).v;
        real height = dot(v, n);
        result = choose_vector(greater(height, best), v, result);
        best = maximum(height, best);
    }
    return result;
}

INLINE vector polytope_support(const loaded_shape *shape, vector n) {
    return scale(shape->parameters[POLYTOPE_OUTER], support_vertex(shape, n));
}

/* The edge from the vertex farthest along n that falls away least steeply, and its slope. */
STAGE vector most_level_edge(const loaded_shape *shape, vector from, vector n, real *slope) {
    real best = REAL(2);
    vector result = n;
    const row_list vertices = list_of(shape, false);
    ROLLED for (int index = 0; index < shape->most_vertices; index++) {
        vector edge = subtract(listed_row(&vertices, index).v, from);
        real span = length_squared(edge);
        real fall = square(dot(edge, n));
        mask better = greater(span, REAL(64 * NOISE * NOISE)) & less(fall, best * span);
        result = choose_vector(better, edge, result);
        best = choose(better, fall * reciprocal(span), best);
    }
    *slope = square_root(best);
    return result;
}

typedef struct {
    table_row plane;
    real first_row, count;
} polytope_face;

/* The face that p is on, or the most level of several. */
STAGE polytope_face face_at(const loaded_shape *shape, vector p, vector n) {
    vector probe = add_scaled(p, REAL(SLOPE_WEIGHT), n);
    polytope_face result = {{n, REAL(0)}, REAL(0), REAL(0)};
    real best = REAL(-LARGEST);
    real number = REAL(0);
    real tilt = REAL(0);
    const row_list faces = list_of(shape, true);
    ROLLED for (int index = 0; index < shape->order; index++) {
        table_row f = listed_row(&faces, index);
        real height = dot(f.v, probe) - f.w;
        real own_tilt = length_squared(subtract(f.v, n));
        /* Rounding hides the probe's preference between faces that are nearly level. */
        mask better = choose_mask(less(absolute(height - best), REAL(NOISE)), less(own_tilt, tilt),
                                  greater(height, best));
        result.plane.v = choose_vector(better, f.v, result.plane.v);
        result.plane.w = choose(better, f.w, result.plane.w);
        number = choose(better, splat((scalar)index), number);
        tilt = choose(better, own_tilt, tilt);
        best = choose(better, height, best);
    }
    table_row loop = row_at(shape, number, true);
    result.first_row = loop.v.x;
    result.count = loop.v.y;
    return result;
}

typedef struct {
    vector start, direction;
    real length;
    real room; /* from p to the face's nearest edge, which may be another */
} polytope_edge;

/* The face's edge that p is on or nearest, or the more level of two. */
INLINE polytope_edge edge_at(const loaded_shape *shape, const polytope_face *f, vector p,
                             vector n) {
    polytope_edge result = {p, n, REAL(1), REAL(1)};
    real best = REAL(LARGEST);
    real nearest = REAL(LARGEST);
    real last = f->count - REAL(1);
    vector start = row_at(shape, f->first_row + last, false).v;
    ROLLED for (real k = REAL(0); any_lane(less(k, f->count)); k += REAL(1)) {
        vector end = row_at(shape, f->first_row + minimum(k, last), false).v;
        real length = length_of(subtract(end, start));
        vector direction = scale(reciprocal(length), subtract(end, start));
        vector offset = subtract(p, start);
        real room = dot(cross(f->plane.v, direction), offset);
        real along = dot(direction, offset);
        real apart = absolute(room) + maximum(maximum(-along, along - length), REAL(0));
        real score = apart + REAL(SLOPE_WEIGHT) * absolute(dot(direction, n));
        nearest = minimum(apart, nearest);
        mask real_edge = greater(length, REAL(8 * NOISE));
        mask better = real_edge & less(score, best);
        result.start = choose_vector(better, start, result.start);
        result.direction = choose_vector(better, direction, result.direction);
        result.length = choose(better, length, result.length);
        best = choose(better, score, best);
        /* A short edge's direction is in doubt, and so is its line far away. */
        room += REAL(NOISE) * absolute(along) * reciprocal(length);
        result.room = choose(real_edge, minimum(room, result.room), result.room);
        start = end;
    }
    /* Far beyond a needle's tip, p is still within rounding of both its sides' lines. */
    mask past_tip = greater(nearest, REAL(2) * absolute(result.room) + REAL(16 * NOISE));
    result.room = choose(past_tip, -nearest, result.room);
    return result;
}

STAGE feature polytope_patch(const loaded_shape *shape, vector p, vector n) {
    real outer = shape->parameters[POLYTOPE_OUTER];
    p = scale(reciprocal(outer), p);
    polytope_face f = face_at(shape, p, n);
    polytope_edge e = edge_at(shape, &f, p, n);
    vector tilt = subtract(n, f.plane.v);
    mask beyond = less(e.room, REAL(-4 * NOISE));
    mask on_face = is_active(
        choose(beyond, dot(tilt, cross(e.direction, f.plane.v)), length_of(tilt)), e.room, REAL(1));
    real along = dot(e.direction, subtract(p, e.start));
    real room = minimum(along, e.length - along);
    real rise = dot(e.direction, n);
    mask on_edge = is_active(with_sign_of(along - REAL(0.5) * e.length, rise), room,
                             REAL(0.5) * reciprocal(e.length)) &
                   less(absolute(rise), REAL(0.5));
    vector point = add_scaled(e.start, clamp(along, REAL(0), e.length), e.direction);
    mask on_vertex = negate(on_face | on_edge);
    if (any_lane(on_vertex)) {
        real slope;
        vector vertex = support_vertex(shape, n);
        vector edge = most_level_edge(shape, vertex, n, &slope);
        mask level = on_vertex & less(slope, REAL(LEVEL));
        point = choose_vector(on_vertex, vertex, point);
        e.direction = choose_vector(level, unit_vector(edge), e.direction);
        room = where(negate(level), room);
        on_edge |= level;
    }
    point = choose_vector(on_face & negate(beyond),
                          add_scaled(p, f.plane.w - dot(f.plane.v, p), f.plane.v), point);
    vector normal = unit_vector(add_scaled(n, where(on_edge, -dot(e.direction, n)), e.direction));
    feature at = vertex_feature(scale(outer, point), choose_vector(on_face, f.plane.v, normal));
    vector tangent = unit_vector(add_scaled(e.direction, -dot(e.direction, at.normal), at.normal));
    at.tangent = choose_vector(on_face | on_edge, tangent, at.tangent);
    straighten(&at, 0, on_face | on_edge,
               outer * choose(on_face & greater(e.room, REAL(4 * NOISE)), e.room, room));
    straighten(&at, 1, on_face, outer * e.room);
    return at;
}

STAGE supporting_face polytope_facet(const loaded_shape *shape, vector p, vector n, real sine) {
    real outer = shape->parameters[POLYTOPE_OUTER];
    real slope = REAL(1);
    polytope_face f = face_at(shape, scale(reciprocal(outer), p), n);
    mask level = less(length_of(subtract(n, f.plane.v)), sine);
    supporting_face result = vertex_face(scale(outer * f.plane.w, f.plane.v), f.plane.v);
    if (any_lane(negate(level))) {
        vector vertex = support_vertex(shape, n);
        vector half = scale(REAL(0.5), most_level_edge(shape, vertex, n, &slope));
        result.center = choose_vector(level, result.center, scale(outer, add(vertex, half)));
        result.first = scale(outer, half);
    }
    result.count = choose(level, f.count, REAL(1) + one_if(less(slope, sine)));
    result.first_row = where(level, f.first_row);
    return result;
}

INLINE void polytope_growth(const loaded_shape *shape, const real *size, vector p, vector n,
                            real *result) {
    (void)size;
    result[0] = dot(n, p) * shape->axes.x * reciprocal(shape->parameters[POLYTOPE_OUTER]);
    result[1] = REAL(1);
}

#define polygon_extent polytope_extent
#define polygon_support polytope_support
#define polygon_patch polytope_patch
#define polygon_facet polytope_facet
#define polygon_growth polytope_growth

#endif
