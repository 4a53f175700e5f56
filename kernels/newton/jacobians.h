/* Writes the derivatives that a job asks for, in the bodies' own twists ξ = [ω; v]. */
#ifndef ABUT_NEWTON_JACOBIANS_H
#define ABUT_NEWTON_JACOBIANS_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "io/center_line.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/pose_gradients.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "newton/sensitivity.h"
#include "newton/solution.h"
#include "newton/start.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"
#include "simd/parking.h"

/* A solved vector of pairs. */
typedef struct {
    lane_items items;
    newton_problem pair;
    placement place[2];
    center_line line;
    newton_solution contact;
    mask ok;
} newton_lanes;

INLINE void park_motion_frame(placement *place, int side) {
    PARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS, place->offset);
    PARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS + 3, place->rotation);
}

INLINE void unpark_motion_frame(placement *place, int side) {
    UNPARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS, place->offset);
    UNPARK(PARKED_MOTION_FRAME + side * MOTION_FRAME_SLOTS + 3, place->rotation);
}

/* From the body's origin to the contact point x. */
INLINE vector lever(const newton_lanes *s, int side) {
    return add_scaled(s->place[side].offset, s->contact.alpha, s->contact.arm[side]);
}

/* The gradient of α is a force ±N through x: it needs no linear solve. */
INLINE twist alpha_gradient(const newton_lanes *s, int side) {
    return wrench(lever(s, side), scale(side_sign(side), s->contact.force));
}

/* ∂α/∂θ = α w ∂γ/∂θ. A polytope's scale also moves its centre away from its origin. */
INLINE void write_size_gradient(const pair_job *job, newton_lanes *s, int side) {
    const body_fields *to = &job->sides[side];
    loaded_shape shape;
    placement place;
    reload_addresses(&s->items);
    load_body(to, job->rotation_format, false, &s->items, &shape, &place);
    vector force = scale(side_sign(side), s->contact.force);
    real weight = s->contact.weight[side];
    real rates[MAX_SIZES] = {REAL(0), REAL(0), REAL(0), REAL(0)};
    surface_point at = {
        multiply(reciprocals(shape.axes), apply_transposed(&place.frame, s->contact.arm[side])),
        scale(-reciprocal(weight), multiply(shape.axes, apply_transposed(&place.frame, force))),
        s->contact.radial_derivative[side]};
    gauge_size_gradient(&shape, &at, rates);
    UNROLLED for (int k = 0; k < MAX_SIZES; k++) {
        real rate = s->contact.alpha * weight * rates[k];
        rate = (k == 0 ? rate + dot(force, place.offset) : rate) * reciprocal(place.size[k]);
        rate = k < size_count(shape.family) ? rate : REAL(0);
        if (k < to->shapes.size_count) {
            write_or_zero(&to->size_gradient, &s->items, k, 1, 1, &rate, s->ok);
        }
    }
}

OUTLINED_ON_CPU void write_alpha_gradients(const pair_job *job, const newton_lanes *s) {
    UNROLLED for (int side = 0; side < 2; side++) {
        const field *to = &job->sides[side].jacobians[QUANTITY_MEASURE];
        if (to->data) {
            real row[6];
            to_body_axes(&s->place[side], alpha_gradient(s, side), row);
            write_or_zero(to, &s->items, 0, 1, 6, row, s->ok);
        }
    }
}

OUTLINED_ON_CPU void write_size_gradients(const pair_job *job, newton_lanes *s) {
    UNROLLED for (int side = 0; side < 2; side++) {
        if (job->sides[side].size_gradient.data) {
            write_size_gradient(job, s, side);
        }
    }
}

/* How α's gradient for one body changes in world axes, as that body's origin moves at `velocity`.
 */
INLINE twist gradient_rate(const newton_lanes *s, int side, const response *r, vector velocity) {
    return wrench_rate(lever(s, side), scale(side_sign(side), s->contact.force),
                       subtract(r->point, velocity), scale(side_sign(side), r->force));
}

INLINE void write_columns(const pair_job *job, newton_lanes *s, const sensitivity *d, int side) {
    const body_fields *to = &job->sides[side];
    const placement *place = &s->place[side];
    held_jacobians held;
    ROLLED for (int column = 0; column < 6; column++) {
        reload_addresses(&s->items);
        unpark_motion_frame(&s->place[side], side);
        twist motion = unit_motion(place, column);
        vector velocity = add(motion.linear, cross(motion.angular, place->offset));
        response r = push_forward(&s->contact, d, &s->line, side, motion.angular, velocity);
        put_column(to, &s->items, column, &r.rates, s->ok, &held);
        ROLLED for (int point = 0; job->wanted & WANT_MANIFOLD_RATES && point < job->max_points;
                    point++) {
            reload_addresses(&s->items);
            write_point_rates(to, &s->items, point, column, &r.rates, s->ok);
        }
        if (to->hessian.data) {
            write_hessian_column(&to->hessian, &s->items, s->ok, place, column,
                                 alpha_gradient(s, side), gradient_rate(s, side, &r, motion.linear),
                                 motion);
        }
        if (side == SIDE_B && job->mixed_hessian.data) {
            real entries[6];
            unpark_motion_frame(&s->place[SIDE_A], SIDE_A);
            to_body_axes(&s->place[SIDE_A], gradient_rate(s, SIDE_A, &r, zero_vector()), entries);
            write_or_zero(&job->mixed_hessian, &s->items, column, 6, 6, entries, s->ok);
        }
    }
}

INLINE void write_pose_gradients(const pair_job *job, newton_lanes *s, const sensitivity *d) {
    quantities cotangents = read_cotangents(job, &s->items);
    ROLLED for (int point = 0; job->wanted & WANT_MANIFOLD_RATES && point < job->max_points;
                point++) {
        reload_addresses(&s->items);
        add_point_cotangents(job, &s->items, point, &cotangents);
    }
    twist gradient[2];
    pull_back(&s->contact, d, &s->line, &cotangents, gradient);
    UNROLLED for (int side = 0; side < 2; side++) {
        unpark_motion_frame(&s->place[side], side);
        gradient[side].angular =
            add(gradient[side].angular, cross(s->place[side].offset, gradient[side].linear));
        write_pose_gradient(job, side, &s->items, s->ok, &s->place[side], gradient[side]);
    }
}

OUTLINED_ON_CPU void write_sensitivities(const pair_job *job, newton_lanes *s) {
    park_motion_frame(&s->place[SIDE_A], SIDE_A);
    park_motion_frame(&s->place[SIDE_B], SIDE_B);
    UNPARK(PARKED_BENDING, s->contact.bends);
    sensitivity d = linearise(&s->pair, s->place, &s->line, &s->contact);
    if (job->wanted & WANT_VJP) {
        write_pose_gradients(job, s, &d);
    }
    if (job->wanted & WANT_JACOBIANS_A) {
        write_columns(job, s, &d, SIDE_A);
    }
    if (job->wanted & WANT_JACOBIANS_B) {
        write_columns(job, s, &d, SIDE_B);
    }
}

#endif
