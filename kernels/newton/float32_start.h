/* A vector holds twice as many pairs in float32, so a float64 pair's cold start is that kernel's
 * answer. It is only a start: what float32 cannot solve is caught as any bad warm state is. */
#ifndef ABUT_NEWTON_FLOAT32_START_H
#define ABUT_NEWTON_FLOAT32_START_H

#include "abi/cpu_entry.h"
#include "newton/solution.h"

typedef float float32_vector __attribute__((vector_size(VECTOR_BYTES)));
#define FLOAT32_LANES (VECTOR_BYTES / 4)

/* One float32 vector, in the same layout whichever precision reads it. */
struct float32_pairs {
    struct {
        int family, order, shared;
        const float *faces;
        int first_face[FLOAT32_LANES], face_count[FLOAT32_LANES];
        float32_vector sharpness, parameters[4];
    } bodies[2];
    float32_vector to_a[9], to_b[9], direction[3], wanted;
    float32_vector state[WARM_VALUES], evaluations; /* the results */
};

#if ABUT_BITS == 32

INLINE void unpack_float32_shape(const float32_pairs *from, int side, loaded_shape *shape) {
    shape->family = from->bodies[side].family;
    shape->order = from->bodies[side].order;
    shape->shared = from->bodies[side].shared;
    shape->faces = from->bodies[side].faces;
    shape->sharpness = from->bodies[side].sharpness;
    UNROLLED for (int k = 0; k < 4; k++) {
        shape->parameters[k] = from->bodies[side].parameters[k];
    }
    for (int lane = 0; lane < LANES; lane++) {
        shape->first_face[lane] = from->bodies[side].first_face[lane];
        shape->face_count[lane] = from->bodies[side].face_count[lane];
    }
}

INLINE void solve_in_float32(float32_pairs *all, int count) {
    newton_problem pairs[INTERLEAVED];
    newton_solver solvers[INTERLEAVED];
    for (int k = 0; k < count; k++) {
        unpack_float32_shape(&all[k], SIDE_A, &pairs[k].a);
        unpack_float32_shape(&all[k], SIDE_B, &pairs[k].b);
        pairs[k].to_b = matrix_at(all[k].to_b);
        matrix to_a = matrix_at(all[k].to_a);
        newton_start from = cold_start(&to_a, &pairs[k].to_b, vector_at(all[k].direction));
        begin_newton(&solvers[k], &pairs[k], from.at, no_lanes(), less(all[k].wanted, REAL(1)));
        solvers[k].step_tolerance = (scalar)FLOAT32_START_TOLERANCE;
    }
    newton_solve(solvers, count);
    for (int k = 0; k < count; k++) {
        const newton_state *last = &solvers[k].now;
        real taken = one_if(last->result.quadratic);
        real *state = all[k].state;
        set_vector(state, scale(reciprocal(last->both.a.value + taken * last->step.slope_a),
                                add_scaled(last->at.p, taken, last->step.move_a)));
        set_vector(state + 3, scale(reciprocal(last->both.b.value + taken * last->step.slope_b),
                                    add_scaled(last->at.q, taken, last->step.move_b)));
        state[6] = last->at.weight_a + taken * last->step.weight;
        state[7] = last->at.weight_b - taken * last->step.weight;
        all[k].evaluations = last->evaluations;
    }
}

#else

typedef float float32_half __attribute__((vector_size(VECTOR_BYTES / 2), may_alias));

/* The first half fills the second too, in case it has no vector of its own. */
INLINE void narrow(float32_vector *to, int half, real x) {
    ((float32_half *)to)[half] = ((float32_half *)to)[1] = __builtin_convertvector(x, float32_half);
}

INLINE real widen(const float32_vector *from, int half) {
    return __builtin_convertvector(((const float32_half *)from)[half], real);
}

INLINE void narrow_vector(float32_vector *to, int half, vector v) {
    narrow(to, half, v.x);
    narrow(to + 1, half, v.y);
    narrow(to + 2, half, v.z);
}

INLINE void narrow_matrix(float32_vector *to, int half, const matrix *m) {
    narrow_vector(to, half, m->x);
    narrow_vector(to + 3, half, m->y);
    narrow_vector(to + 6, half, m->z);
}

INLINE void narrow_body(const shape_table *table, const loaded_shape *shape, int side, int half,
                        float32_pairs *to) {
    __typeof__(&to->bodies[0]) own = &to->bodies[side];
    narrow(&own->sharpness, half, shape->sharpness);
    UNROLLED for (int k = 0; k < 4; k++) {
        narrow(&own->parameters[k], half, shape->parameters[k]);
    }
    bool fitted = IS_FITTED(shape->family);
    for (int lane = half * LANES; lane < FLOAT32_LANES; lane++) {
        own->first_face[lane] = fitted ? shape->first_face[lane % LANES] : 0;
        own->face_count[lane] = fitted ? shape->face_count[lane % LANES] : 0;
    }
    own->family = shape->family;
    own->faces = table->rough_faces;
    own->order = half && own->order > shape->order ? own->order : shape->order;
    own->shared =
        shape->shared && (!half || (own->shared && own->first_face[0] == own->first_face[LANES]));
}

/* Puts a float64 vector in one half of a float32 one. */
INLINE void narrow_pairs(const pair_job *job, const newton_problem *pair, const matrix *to_a,
                         vector direction, mask wanted, int half, float32_pairs *to) {
    narrow_body(&job->sides[SIDE_A].shapes, &pair->a, SIDE_A, half, to);
    narrow_body(&job->sides[SIDE_B].shapes, &pair->b, SIDE_B, half, to);
    narrow_matrix(to->to_a, half, to_a);
    narrow_matrix(to->to_b, half, &pair->to_b);
    narrow_vector(to->direction, half, direction);
    narrow(&to->wanted, half, one_if(wanted));
}

#endif
#endif
