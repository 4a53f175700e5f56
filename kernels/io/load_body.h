/* From the caller's shapes and poses to each body's frames. */
#ifndef ABUT_IO_LOAD_BODY_H
#define ABUT_IO_LOAD_BODY_H

#include "io/fields.h"
#include "shapes/convex/box.h"
#include "shapes/convex/capsule.h"
#include "shapes/convex/frustum.h"
#include "shapes/convex/plane.h"
#include "shapes/convex/polytope.h"
#include "shapes/dispatch/gauge.h"

/* A GPU's Newton kernel has no registers to spare for the exact families. */
#ifdef ABUT_SMOOTH_FAMILIES_ONLY
#define LOADED_FAMILIES(X) SMOOTH_FAMILIES(X)
#else
#define LOADED_FAMILIES(X) SMOOTH_FAMILIES(X) EXACT_FAMILIES(X)
#endif

typedef struct {
    vector origin;
    matrix rotation; /* body to world */
    vector offset;   /* from the origin to the centre, in world axes */
    matrix frame;    /* the unit frame's axes to world: `rotation`, but for a fitted shape */
    real size[MAX_SIZES];
    mask good_pose, good_shape;
} placement;

/* Three bits for each family. */
#define PACKED_SIZE_COUNT(NAME, name, sizes) | (unsigned long long)(sizes) << 3 * FAMILY_##NAME
INLINE int size_count(int family) {
    return (int)((0 ALL_FAMILIES(PACKED_SIZE_COUNT)) >> 3 * family & 7);
}

INLINE mask prepare_shape(loaded_shape *shape, const real *size, real beta) {
    switch (shape->family) {
    default:
#define PREPARE(NAME, name, sizes) \
    case FAMILY_##NAME:            \
        return name##_prepare(shape, size, beta);
        LOADED_FAMILIES(PREPARE)
#undef PREPARE
    }
}

/* The pair's shape, or -1 if its index is outside the table. */
INLINE int shape_index(const body_fields *side, long long inner, long long outer) {
    const field *f = &side->index;
    int index =
        f->data ? ((const int *)f->data)[inner * f->inner_stride + outer * f->outer_stride] : 0;
    return index >= 0 && index < side->shapes.count ? index : -1;
}

/* A bad index gets the first shape's. */
INLINE const shape_header *header_of(const body_fields *side, long long inner, long long outer) {
    int index = shape_index(side, inner, outer);
    return &side->shapes.headers[index < 0 ? 0 : index];
}

INLINE int family_of(const body_fields *side, long long inner, long long outer) {
    return header_of(side, inner, outer)->family;
}

/* Whether a pair is for the Newton kernel, and not for the one that searches support functions. */
INLINE bool is_for_newton(const pair_job *job, long long inner, long long outer) {
    return job->query.uses_newton && !IS_EXACT(family_of(&job->sides[SIDE_A], inner, outer)) &&
           !IS_EXACT(family_of(&job->sides[SIDE_B], inner, outer));
}

/* `count` of the table's values from `first` on, where count is a multiple of 4. */
INLINE void shape_values(const shape_table *table, const int *rows, bool shared, int first,
                         int count, real *result) {
    UNROLLED for (int k = 0; k < count; k += 4) {
        const scalar *from[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            from[lane] =
                (const scalar *)table->values + (long long)rows[lane] * SHAPE_VALUES + first + k;
        }
        if (shared) {
            UNROLLED for (int part = 0; part < 4; part++) {
                result[k + part] = splat(from[0][part]);
            }
        } else {
            gather_fours(from, result + k);
        }
    }
}

/* (w, v) times the sum of its magnitudes. Taking that out keeps the squares within range. */
typedef struct {
    real w;
    vector v;
    real magnitude;
} quaternion;

INLINE quaternion read_quaternion(const field *f, int format, const lane_items *pairs) {
    quaternion q = {REAL(1), zero_vector(), REAL(1)};
    if (f->data) {
        real r[4];
        read_reals(f, pairs, 4, r);
        bool first = format == ROTATION_WXYZ;
        q.w = first ? r[0] : r[3];
        q.v = first ? make_vector(r[1], r[2], r[3]) : make_vector(r[0], r[1], r[2]);
        q.magnitude = absolute(q.w) + absolute(q.v.x) + absolute(q.v.y) + absolute(q.v.z);
        real shrink = reciprocal(q.magnitude);
        q.w *= shrink;
        q.v = scale(shrink, q.v);
    }
    return q;
}

INLINE matrix quaternion_rotation(quaternion q, mask *good) {
    *good = greater(q.magnitude, REAL(TINY)) & less(q.magnitude, REAL(1 / TINY));
    real w = q.w;
    vector v = q.v;
    vector twice = scale(REAL(2) * reciprocal(w * w + length_squared(v)), v);
    vector squares = times(twice, v);
    vector spin = scale(w, twice);
    real xy = twice.x * v.y;
    real xz = twice.x * v.z;
    real yz = twice.y * v.z;
    return make_matrix(make_vector(REAL(1) - squares.y - squares.z, xy - spin.z, xz + spin.y),
                       make_vector(xy + spin.z, REAL(1) - squares.x - squares.z, yz - spin.x),
                       make_vector(xz - spin.y, yz + spin.x, REAL(1) - squares.x - squares.y));
}

/* Each round of R ← R (3I - RᵀR)/2 squares the distance from the nearest rotation. */
INLINE matrix nearest_rotation(matrix m, mask *good) {
    symmetric g = add_diagonal(gram(&m), REAL(-1));
    real error =
        square(g.xx) + square(g.yy) + square(g.zz) + square(g.xy) + square(g.xz) + square(g.yz);
    *good = less(error, REAL(1e-6)) & greater(dot(m.x, cross(m.y, m.z)), REAL(0));
    UNROLLED for (int round = 0; round < BY_PRECISION(1, 2); round++) {
        g = add_diagonal(scale_symmetric(REAL(-0.5), gram(&m)), REAL(1.5));
        m = make_matrix(apply_symmetric(&g, m.x), apply_symmetric(&g, m.y),
                        apply_symmetric(&g, m.z));
    }
    return m;
}

INLINE matrix load_rotation(const field *f, int format, const lane_items *pairs, mask *good) {
    if (!f->data) {
        *good = all_lanes();
        return identity();
    }
    if (format == ROTATION_MATRIX) {
        real r[9];
        read_reals(f, pairs, 9, r);
        return nearest_rotation(matrix_at(r), good);
    }
    return quaternion_rotation(read_quaternion(f, format, pairs), good);
}

/* Replaces the table's sizes with the pair's own. */
INLINE mask load_sizes(const field *f, const lane_items *pairs, int family, real *size) {
    mask good = all_lanes();
    UNROLLED for (int k = 0; k < MAX_SIZES; k++) {
        if (k < size_count(family)) {
            read_reals_from(f, pairs, k, 1, &size[k]);
            bool may_vanish = family == FAMILY_TRUNCATED_CONE && k < 2;
            good &= greater(size[k], may_vanish ? REAL(-TINY) : REAL(0.99 * MIN_LENGTH)) &
                    less(size[k], REAL(1.01 * MAX_LENGTH));
        }
    }
    return good;
}

/* The lanes share a family. One with a bad index takes shape 0, and the host groups it so. */
STAGE void load_body(const body_fields *side, int rotation_format, bool own_frames_keep_sizes,
                     const lane_items *pairs, loaded_shape *shape, placement *place) {
    const shape_table *table = &side->shapes;
    int rows[LANES];
    real known = REAL(1);
    bool shared = true;
    bool alike = !side->index.data || (pairs->consecutive && side->index.inner_stride == 0);
    rows[0] = shape_index(side, pairs->inner[0], pairs->outer[0]);
    UNROLLED for (int lane = 1; lane < LANES; lane++) {
        rows[lane] = alike ? rows[0] : shape_index(side, pairs->inner[lane], pairs->outer[lane]);
        shared &= rows[lane] == rows[0];
    }
    if (!shared || rows[0] < 0) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            LANE(known, lane) = (scalar)(rows[lane] >= 0);
            rows[lane] = rows[lane] < 0 ? 0 : rows[lane];
        }
    }
    shape->family = table->headers[rows[0]].family;
    shape->order = table->headers[rows[0]].order;
    shape->most_vertices = 0;
    if (LANES == 1 || IS_FITTED(shape->family)) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            const shape_header *header = &table->headers[rows[lane]];
            shape->first_face[lane] = header->first_face;
            shape->face_count[lane] = header->order;
            shape->vertex_count[lane] = header->vertex_count;
            shape->most_vertices = header->vertex_count > shape->most_vertices
                                       ? header->vertex_count
                                       : shape->most_vertices;
            shape->order = header->order > shape->order ? header->order : shape->order;
        }
    }
    shape->shared = shared;
    shape->exact_faces = table->exact_faces;
    shape->faces = (const scalar *)table->faces;

    place->good_shape = greater(known, REAL(0));
    shape_values(table, rows, shared, VALUE_SIZE, MAX_SIZES, place->size);
    UNROLLED for (int k = 0; k < MAX_SIZES; k++) { shape->parameters[k] = REAL(0); }
    if (side->size.data && !(own_frames_keep_sizes && IS_FITTED(shape->family))) {
        place->good_shape &= load_sizes(&side->size, pairs, shape->family, place->size);
    }

    place->origin = read_vector(&side->position, pairs);
    place->rotation = load_rotation(&side->rotation, rotation_format, pairs, &place->good_pose);
    place->frame = place->rotation;
    place->offset = shape->axes = zero_vector();
    shape->sharpness = REAL(0);
    if (IS_FITTED(shape->family)) {
        real values[SHAPE_VALUES];
        shape_values(table, rows, shared, VALUE_SHARPNESS, SHAPE_VALUES - VALUE_SHARPNESS,
                     values + VALUE_SHARPNESS);
        matrix basis = matrix_at(values + VALUE_BASIS);
        place->frame = product_transposed(&place->rotation, &basis);
        place->offset =
            apply(&place->rotation, scale(place->size[0], vector_at(values + VALUE_CENTER)));
        shape->axes = vector_at(values + VALUE_AXES);
        shape->sharpness = values[VALUE_SHARPNESS];
    }
    real beta[4];
    shape_values(table, rows, shared, VALUE_BETA, 4, beta);
    place->good_shape &= prepare_shape(shape, place->size, beta[0]);
}

#endif
