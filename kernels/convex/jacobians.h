/* Writes the derivatives of pairs that the convex solver has solved, in the bodies' own twists. */
#ifndef ABUT_CONVEX_JACOBIANS_H
#define ABUT_CONVEX_JACOBIANS_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "convex/manifold.h"
#include "convex/manifold_quantities.h"
#include "convex/pair.h"
#include "convex/point_motion.h"
#include "convex/quantities.h"
#include "convex/solution.h"
#include "convex/world_contact.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/pose_gradients.h"
#include "io/quantities.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* One vector of pairs, from loading to the last output. */
typedef struct {
    lane_items items;
    convex_pair pair;
    convex_solution solution;
    /* These are made after the solve, whose place on a GPU's stack they take. */
    const world_contact *contact;
    const manifold *contact_manifold;
    const point_motion *motions; /* of its points */
    mask ok;
} convex_lanes;

/* From the body's origin to where the force acts. */
INLINE vector origin_lever(const convex_lanes *s, int side) {
    return add(place_of(&s->pair, side)->offset, s->contact->lever[side]);
}

INLINE twist measure_gradient(const convex_lanes *s, int side) {
    return wrench(origin_lever(s, side), scale(side_sign(side), s->contact->force));
}

/* How that gradient changes in world axes, as the body's origin moves at `velocity`. */
INLINE twist measure_gradient_rate(const convex_lanes *s, int side, const contact_rates *r,
                                   vector velocity) {
    return wrench_rate(origin_lever(s, side), scale(side_sign(side), s->contact->force),
                       subtract(r->lever[side], velocity), scale(side_sign(side), r->force));
}

INLINE real weighted_sum(const quantities *cotangents, const quantities *rates,
                         bool manifold_only) {
    real sum = REAL(0);
#define ADD(NAME, name, components)                                                \
    UNROLLED for (int k = 0; k < (components); k++) {                              \
        sum += cotangents->of[QUANTITY_##NAME][k] * rates->of[QUANTITY_##NAME][k]; \
    }
    if (manifold_only) {
        MANIFOLD_QUANTITIES(ADD)
    } else {
        QUANTITIES(ADD)
    }
#undef ADD
    return sum;
}

/* Writes one column of each point's Jacobians, and returns their product with the cotangents. */
INLINE real write_manifold_column(const pair_job *job, const convex_lanes *s, int side, int column,
                                  const body_motion *m, const contact_rates *main) {
    real sum = REAL(0);
    ROLLED for (int point = 0; point < job->max_points; point++) {
        quantities rates = differentiate_point(s->contact, s->contact_manifold, point,
                                               &s->motions[point], m, main);
        write_point_rates(&job->sides[side], &s->items, point, column, &rates, s->ok);
        if (job->wanted & WANT_VJP) {
            quantities cotangents = {{{REAL(0)}}};
            add_point_cotangents(job, &s->items, point, &cotangents);
            sum += weighted_sum(&cotangents, &rates, true);
        }
    }
    return sum;
}

/* A vector-Jacobian product takes each column in turn, and keeps none. */
OUTLINED void write_convex_columns(const pair_job *job, const convex_lanes *s, int side) {
    const body_fields *to = &job->sides[side];
    const placement *place = place_of(&s->pair, side);
    bool for_vjp = job->wanted & WANT_VJP;
    quantities cotangents;
    if (for_vjp) {
        cotangents = read_cotangents(job, &s->items);
    }
    twist gradient = {zero_vector(), zero_vector()};
    held_jacobians held;
    ROLLED for (int column = 0; column < 6; column++) {
        twist unit = unit_motion(place, column);
        twist own = {unit.angular, add(unit.linear, cross(unit.angular, place->offset))};
        body_motion m = relative_motion(s->contact, side, own);
        contact_rates r;
        differentiate_contact(s->contact, &m, &r);
        put_column(to, &s->items, column, &r.rates, s->ok, &held);
        real product = job->wanted & WANT_MANIFOLD_RATES
                           ? write_manifold_column(job, s, side, column, &m, &r)
                           : REAL(0);
        if (for_vjp) {
            product += weighted_sum(&cotangents, &r.rates, false);
            gradient.angular = add_scaled(gradient.angular, product, unit.angular);
            gradient.linear = add_scaled(gradient.linear, product, unit.linear);
        }
        if (to->hessian.data) {
            write_hessian_column(&to->hessian, &s->items, s->ok, place, column,
                                 measure_gradient(s, side),
                                 measure_gradient_rate(s, side, &r, unit.linear), unit);
        }
        if (side == SIDE_B && job->mixed_hessian.data) {
            real entries[6];
            to_body_axes(place_of(&s->pair, SIDE_A),
                         measure_gradient_rate(s, SIDE_A, &r, zero_vector()), entries);
            write_or_zero(&job->mixed_hessian, &s->items, column, 6, 6, entries, s->ok);
        }
    }
    if (for_vjp) {
        write_pose_gradient(job, side, &s->items, s->ok, place, gradient);
    }
}

OUTLINED void write_twist_derivatives(const pair_job *job, const convex_lanes *s) {
    ROLLED for (int side = 0; side < 2; side++) {
        const body_fields *to = &job->sides[side];
        if (to->jacobians[QUANTITY_MEASURE].data) {
            real row[6];
            to_body_axes(place_of(&s->pair, side), measure_gradient(s, side), row);
            write_or_zero(&to->jacobians[QUANTITY_MEASURE], &s->items, 0, 1, 6, row, s->ok);
        }
        if (job->wanted & WANT_JACOBIANS_A << side || to->twist_gradient.data ||
            to->position_gradient.data || to->rotation_gradient.data) {
            write_convex_columns(job, s, side);
        }
    }
}

#endif
