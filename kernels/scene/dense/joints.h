/* The dense mode's last phase: carries an ordinary solve's derivatives into joint coordinates.
 *
 * With Sᵢ a body's twist for degree of freedom i, and i nearer the root than j, a step q moves the
 * body by Exp(Σ Sᵢ qᵢ + ½ Σ [Sᵢ, Sⱼ] qᵢ qⱼ). So the Hessian is SᵀH S, plus half the gradient's
 * product with each bracket. */
#ifndef ABUT_SCENE_DENSE_JOINTS_H
#define ABUT_SCENE_DENSE_JOINTS_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/dense/gather.h"
#include "simd/lanes.h"

/* The Hessian's blocks are a's, b's and the mixed one, in that order. */
#define BLOCK_VALUES (TWIST_SIZE * TWIST_SIZE)
#define MIXED_BLOCK 2
#define HESSIAN_VALUES (3 * BLOCK_VALUES)

typedef struct {
    int link;
    matrix rotation;
    vector lever; /* from the point that the twists are about to the body's origin */
    real gradient[6];
} jointed_body;

/* The body's own twist for one degree of freedom. Returns false if that does not move it. */
OUTLINED bool joint_twist(const scene_job *job, const lane_items *pairs, const jointed_body *b,
                          int dof, real *result) {
    twist t = {zero_vector(), zero_vector()};
    bool moves = job->link_jacobians.data || job->moves[(long long)b->link * job->dof_count + dof];
    if (job->link_jacobians.data) {
        lane_items links = same_environments(pairs, b->link);
        field column = job->link_jacobians;
        column.data = (scalar *)column.data + dof * column.component_stride;
        column.component_stride *= job->dof_count;
        read_reals(&column, &links, 6, result);
        t.angular = vector_at(result);
        t.linear = vector_at(result + 3);
    } else if (moves) {
        lane_items dofs = same_environments(pairs, dof);
        t.angular = read_vector(&job->angular, &dofs);
        t.linear = read_vector(&job->linear, &dofs);
    }
    set_vector(result, apply_transposed(&b->rotation, t.angular));
    set_vector(result + 3,
               apply_transposed(&b->rotation, add(t.linear, cross(t.angular, b->lever))));
    return moves;
}

INLINE real dot_six(const real *a, const real *b) {
    return dot(vector_at(a), vector_at(b)) + dot(vector_at(a + 3), vector_at(b + 3));
}

/* `later` holds both bodies' twists for degree of freedom j. This fills its row and column so far.
 */
INLINE void write_joint_row(const scene_job *job, const lane_items *pairs,
                            const jointed_body *bodies, const real *blocks, real (*later)[6], int j,
                            bool moves, mask ok) {
    real bent[2][6]; /* H Sⱼ */
    real bracketed[2][6];
    ROLLED for (int side = 0; side < 2 && moves; side++) {
        ROLLED for (int row = 0; row < 6; row++) {
            bent[side][row] =
                dot_six(blocks + (long long)BLOCK_VALUES * side + 6LL * row, later[side]);
            UNROLLED for (int k = 0; k < 6; k++) {
                bent[side][row] += blocks[MIXED_BLOCK * BLOCK_VALUES +
                                          (side == SIDE_A ? 6 * row + k : 6 * k + row)] *
                                   later[1 - side][k];
            }
        }
        /* g·[Sᵢ, Sⱼ] = ωᵢ·(ωⱼ × τ + vⱼ × f) + vᵢ·(ωⱼ × f) */
        vector torque = vector_at(bodies[side].gradient);
        vector force = vector_at(bodies[side].gradient + 3);
        vector turn = vector_at(later[side]);
        set_vector(bracketed[side],
                   add(cross(turn, torque), cross(vector_at(later[side] + 3), force)));
        set_vector(bracketed[side] + 3, cross(turn, force));
    }
    ROLLED for (int i = 0; i <= j; i++) {
        real entry = REAL(0);
        real earlier[6];
        /* Degrees of freedom that turn as one rotation vector have no bracket. */
        real share = splat(job->dof_groups[i] == job->dof_groups[j] ? 0 : (scalar)0.5);
        ROLLED for (int side = 0; side < 2 && moves; side++) {
            if (joint_twist(job, pairs, &bodies[side], i, earlier)) {
                entry += dot_six(earlier, bent[side]) + share * dot_six(earlier, bracketed[side]);
            }
        }
        write_or_zero(&job->joint_hessian, pairs, i * job->dof_count + j, 1, 1, &entry, ok);
        write_or_zero(&job->joint_hessian, pairs, j * job->dof_count + i, 1, 1, &entry, ok);
    }
}

/* The lanes are environments, and their outer axis is one pair's index. */
OUTLINED void write_measures(const scene_job *job, const lane_items *pairs,
                             const pair_record *pair) {
    real value;
    real blocks[HESSIAN_VALUES];
    read_reals_from(&job->dense, pairs, DENSE_MEASURE, 1, &value);
    mask ok = is_finite(value);
    write_or_nan(&job->value, pairs, 1, &value, ok);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        long long env = pairs->inner[lane];
        put_integer(&job->pair_status, env, pair->pair_index,
                    *dense_integer(job, env, pair, DENSE_STATUS));
    }
    if (!job->joint_gradient.data && !job->joint_hessian.data) {
        return;
    }
    jointed_body bodies[2];
    ROLLED for (int side = 0; side < 2; side++) {
        const geom_record *record = &job->geom_records[listed_geom(pair, side)];
        const body_fields *from = source_of(job, listed_geom(pair, side));
        lane_items geoms = same_environments(pairs, row_of_geom(job, listed_geom(pair, side)));
        lane_items roots =
            same_environments(pairs, job->link_jacobians.data ? record->link : record->root);
        mask good;
        bodies[side].link = record->link;
        bodies[side].rotation = load_rotation(&from->rotation, job->rotation_format, &geoms, &good);
        bodies[side].lever =
            subtract(read_vector(&from->position, &geoms), read_vector(&job->root_center, &roots));
        read_reals_from(&job->dense, pairs, DENSE_GRADIENT + 6 * side, 6, bodies[side].gradient);
    }
    if (job->joint_hessian.data) {
        read_reals_from(&job->dense, pairs, DENSE_HESSIAN, HESSIAN_VALUES, blocks);
    }
    ROLLED for (int dof = 0; dof < job->dof_count; dof++) {
        real twists[2][6];
        bool moves = joint_twist(job, pairs, &bodies[SIDE_A], dof, twists[SIDE_A]);
        moves |= joint_twist(job, pairs, &bodies[SIDE_B], dof, twists[SIDE_B]);
        real rate = dot_six(bodies[SIDE_A].gradient, twists[SIDE_A]) +
                    dot_six(bodies[SIDE_B].gradient, twists[SIDE_B]);
        write_or_zero(&job->joint_gradient, pairs, dof, 1, 1, &rate, ok);
        if (job->joint_hessian.data) {
            write_joint_row(job, pairs, bodies, blocks, twists, dof, moves, ok);
        }
    }
}

#endif
