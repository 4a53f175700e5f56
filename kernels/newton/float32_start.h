/* A vector holds twice as many pairs in float32, so a float64 pair's cold start is that kernel's
 * result. It is only a start: what float32 cannot solve is caught as any bad warm state is. */
#ifndef ABUT_NEWTON_FLOAT32_START_H
#define ABUT_NEWTON_FLOAT32_START_H

#include "abi/cpu_entry.h"
#include "abi/field.h"
#include "abi/shape_table.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/kkt_step.h"
#include "newton/line_search.h"
#include "newton/loop.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

#if LANES > 1

typedef float float32_vector __attribute__((vector_size(VECTOR_BYTES)));
#define FLOAT32_LANES (VECTOR_BYTES / 4)

/* What evaluating a smooth shape needs. */
typedef struct {
    int family, max_faces;
    bool shared;
    shape_table table; /* with only its smooth faces */
    int first_face[FLOAT32_LANES], face_count[FLOAT32_LANES];
    float32_vector sharpness, parameters[SHAPE_PARAMETERS];
} float32_shape;

/* One float32 vector, in the same layout whichever precision reads it. */
struct float32_pairs {
    float32_shape shapes[2];
    float32_vector to_a[9], to_b[9], direction[3], wanted;
    float32_vector state[ITERATE_VALUES], evaluations; /* the results */
};

#if ABUT_BITS == 32

INLINE void unpack_float32_shape(const float32_shape *from, loaded_shape *shape) {
    shape->family = from->family;
    shape->shared = from->shared;
    shape->table = &from->table;
    shape->sharpness = from->sharpness;
    UNROLLED for (int k = 0; k < SHAPE_PARAMETERS; k++) {
        shape->parameters[k] = from->parameters[k];
    }
    shape->faces.max_count = from->max_faces;
    for (int lane = 0; lane < LANES; lane++) {
        shape->faces.first[lane] = from->first_face[lane];
        shape->faces.count[lane] = from->face_count[lane];
    }
}

/* Solves each vector cold, to a loose tolerance, and leaves its result as a warm state. */
INLINE void solve_in_float32(float32_pairs *all, int count) {
    newton_problem pairs[INTERLEAVED];
    newton_solver solvers[INTERLEAVED];
    for (int k = 0; k < count; k++) {
        unpack_float32_shape(&all[k].shapes[SIDE_A], &pairs[k].a);
        unpack_float32_shape(&all[k].shapes[SIDE_B], &pairs[k].b);
        pairs[k].to_b = matrix_at(all[k].to_b);
        matrix to_a = matrix_at(all[k].to_a);
        newton_start from = cold_start(&to_a, &pairs[k].to_b, vector_at(all[k].direction));
        begin_newton(&solvers[k], &pairs[k], from.at, no_lanes(), less(all[k].wanted, REAL(1)));
        solvers[k].tolerances.step = (scalar)FLOAT32_START_TOLERANCE;
    }
    newton_solve(solvers, count);
    for (int k = 0; k < count; k++) {
        const newton_state *last = &solvers[k].now;
        real taken = one_if(last->result.quadratic);
        const newton_step *step = &last->step;
        iterate result = {scale(reciprocal(last->both.a.value + taken * step->slope_a),
                                add_scaled(last->at.p, taken, step->move_a)),
                          scale(reciprocal(last->both.b.value + taken * step->slope_b),
                                add_scaled(last->at.q, taken, step->move_b)),
                          last->at.weight_a + taken * step->weight,
                          last->at.weight_b - taken * step->weight};
        pack_iterate(result, all[k].state);
        all[k].evaluations = last->evaluations;
    }
}

#else

typedef float float32_half __attribute__((vector_size(VECTOR_BYTES / 2), may_alias));

/* The first half fills the second too, in case it has no vector of its own. */
INLINE void to_float32(float32_vector *to, int half, real x) {
    ((float32_half *)to)[half] = ((float32_half *)to)[1] = __builtin_convertvector(x, float32_half);
}

INLINE real from_float32(const float32_vector *from, int half) {
    return __builtin_convertvector(((const float32_half *)from)[half], real);
}

INLINE void vector_to_float32(float32_vector *to, int half, vector v) {
    to_float32(to, half, v.x);
    to_float32(to + 1, half, v.y);
    to_float32(to + 2, half, v.z);
}

INLINE void matrix_to_float32(float32_vector *to, int half, const matrix *m) {
    vector_to_float32(to, half, m->x);
    vector_to_float32(to + 3, half, m->y);
    vector_to_float32(to + 6, half, m->z);
}

INLINE void shape_to_float32(const loaded_shape *shape, int half, float32_shape *to) {
    to_float32(&to->sharpness, half, shape->sharpness);
    UNROLLED for (int k = 0; k < SHAPE_PARAMETERS; k++) {
        to_float32(&to->parameters[k], half, shape->parameters[k]);
    }
    bool has_faces = shape->faces.max_count > 0;
    for (int lane = half * LANES; lane < FLOAT32_LANES; lane++) {
        to->first_face[lane] = has_faces ? shape->faces.first[lane % LANES] : 0;
        to->face_count[lane] = has_faces ? shape->faces.count[lane % LANES] : 0;
    }
    to->family = shape->family;
    to->table.smooth_faces = shape->table->float32_smooth_faces;
    if (half == 0) {
        to->max_faces = shape->faces.max_count;
        to->shared = shape->shared;
    } else {
        to->max_faces =
            shape->faces.max_count > to->max_faces ? shape->faces.max_count : to->max_faces;
        to->shared = to->shared && shape->shared && to->first_face[0] == to->first_face[LANES];
    }
}

/* Puts a float64 vector in one half of a float32 one. */
INLINE void pairs_to_float32(const newton_problem *pair, const matrix *to_a, vector direction,
                             mask wanted, int half, float32_pairs *to) {
    shape_to_float32(&pair->a, half, &to->shapes[SIDE_A]);
    shape_to_float32(&pair->b, half, &to->shapes[SIDE_B]);
    matrix_to_float32(to->to_a, half, to_a);
    matrix_to_float32(to->to_b, half, &pair->to_b);
    vector_to_float32(to->direction, half, direction);
    to_float32(&to->wanted, half, one_if(wanted));
}

#endif
#endif
#endif
