/* How the points that deepest_point.h moves in a balance go on to move, as the bodies do.
 *
 * Each depends on all of the overlap's chosen vertices, on the main contact, and on their depths.
 * So the balance's passes are made again here, and each of their formulas is differentiated in
 * turn. Those formulas hold in any linear coordinates about the main contact, so neither the spin
 * of the frame nor a change of the pair's unit plays a part. */
#ifndef ABUT_CONVEX_BALANCE_MOTION_H
#define ABUT_CONVEX_BALANCE_MOTION_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/deepest_point.h"
#include "convex/facing_pair.h"
#include "convex/hull_height.h"
#include "convex/manifold_points.h"
#include "convex/point_motion.h"
#include "convex/reduction.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "simd/lanes.h"

/* One pass: the points whose depths load its springs, and the move that it makes. */
typedef struct {
    manifold_point loaded[MAX_POINTS];
    point_surfaces surfaces[MAX_POINTS];
    spring springs[MAX_POINTS];
    balance_move move;
} balance_pass;

typedef struct {
    balance_start start; /* find_manifold sets this */
    point_motion motions[MAX_POINTS];
    spring springs[MAX_POINTS], main_spring;
    vector2 target; /* the vertices' centre of pressure */
    real force;     /* and the sum of their springs' forces */
    balance_pass passes[BALANCE_PASSES];
} balance_model;

INLINE mask is_balanced(const balance_model *model) {
    return greater(model->start.slot, REAL(NO_VERTEX));
}

/* Gives a point that has moved its heights, and finds its surfaces. */
INLINE void lift_moved_point(const moving_faces *from, manifold_point *point,
                             point_surfaces *surfaces) {
    ROLLED for (int side = 0; side < 2; side++) {
        const surface_sample sample =
            sample_surface(from->pair, from->facing, side, point->at, point->index);
        point->height[side] = sample.height;
        face_point witness;
        open_witness(from, side, point, sample.slope, &witness, surfaces);
    }
}

/* `main_depth` is the manifold's `max_extra_gap`. */
OUTLINED void linearise_balance(const moving_faces *from, real main_depth, balance_model *model) {
    const point_set *set = &model->start.vertices;
    const real slot = model->start.slot;
    const manifold_point main = main_point();
    model->main_spring = spring_at(&main, main_depth, all_lanes());
    model->target = center_of_pressure(set, set, REAL(NO_VERTEX), main_depth, &model->force);
    ROLLED for (int k = 0; k < set->slots; k++) {
        /* A hull's surface is dear to sample, so the lanes that have no balance are given no place.
         */
        manifold_point vertex = set->points[k];
        vertex.index = choose(is_balanced(model), vertex.index, REAL(NO_VERTEX));
        find_vertex_motion(from, &vertex, &model->motions[k]);
        model->springs[k] = spring_at(&set->points[k], main_depth, is_present(set->points[k].at));
        model->passes[0].surfaces[k] = model->motions[k].surfaces;
    }
    point_set moved = *set;
    ROLLED for (int number = 0; number < BALANCE_PASSES; number++) {
        balance_pass *pass = &model->passes[number];
        ROLLED for (int k = 0; k < set->slots; k++) {
            manifold_point *point = &moved.points[k];
            const mask moves = mark_as_moved(point, k, slot, is_balanced(model));
            if (number > 0) {
                lift_moved_point(from, point, &pass->surfaces[k]);
            }
            pass->loaded[k] = *point;
            pass->springs[k] = spring_at(point, main_depth, moves);
        }
        pass->move = move_to_balance(set, slot, model->target, main_depth, &moved);
    }
}

/* The rates of the vertices' places, and of the gaps that load their springs. */
typedef struct {
    vector2 places[MAX_POINTS];
    real gaps[MAX_POINTS];
} vertex_rates;

/* The rate of a centre of pressure. `force_rate` gets that of the sum of the forces. */
INLINE vector2 pressure_center_rate(const point_set *set, const spring *springs,
                                    const vertex_rates *rates, vector2 center, real force,
                                    real *force_rate) {
    vector2 torque = {REAL(0), REAL(0)};
    *force_rate = REAL(0);
    ROLLED for (int k = 0; k < set->slots; k++) {
        const mask pushes = greater(springs[k].force, REAL(0));
        const real own_rate = zero_unless(pushes, -springs[k].stiffness * rates->gaps[k]);
        const vector2 term = add_scaled2(scale2(springs[k].force, rates->places[k]), own_rate,
                                         from_to(center, set->points[k].at));
        torque = choose_vector2(pushes, add2(torque, term), torque);
        *force_rate += own_rate;
    }
    return scale2(reciprocal(force), torque);
}

INLINE vector2 rate_of_vertex(const point_set *set, const vertex_rates *rates, real slot) {
    vector2 rate = rates->places[0];
    ROLLED for (int k = 1; k < set->slots; k++) {
        rate = choose_vector2(equal(slot, splat((scalar)k)), rates->places[k], rate);
    }
    return rate;
}

/* The rates of a move's `from`, `step` and `share`. */
INLINE balance_move differentiate_move(const balance_model *model, const balance_pass *pass,
                                       const vertex_rates *rates, vector2 target_rate,
                                       real main_force_rate) {
    const point_set *set = &model->start.vertices;
    const balance_move *move = &pass->move;
    balance_move rate = *move;
    rate.from =
        pressure_center_rate(set, pass->springs, rates, move->from, move->force, &rate.force);
    const real ratio = model->main_spring.force * reciprocal(move->force);
    const real ratio_rate = (main_force_rate - ratio * rate.force) * reciprocal(move->force);
    const vector2 to_rate =
        add_scaled2(scale2(REAL(1) + ratio, target_rate), ratio_rate, model->target);
    rate.step = from_to(rate.from, to_rate);

    const vector2 start_rate = rate_of_vertex(set, rates, move->edge[0].index);
    const vector2 along = from_to(move->edge[0].at, move->edge[1].at);
    const vector2 along_rate = from_to(start_rate, rate_of_vertex(set, rates, move->edge[1].index));
    const vector2 reach = from_to(move->from, move->edge[0].at);
    const real step_area_rate = cross2(along_rate, move->step) + cross2(along, rate.step);
    const real reach_area_rate =
        cross2(along_rate, reach) + cross2(along, from_to(rate.from, start_rate));
    rate.share =
        (step_area_rate - move->share * reach_area_rate) * reciprocal(cross2(along, reach));
    return rate;
}

/* Gives each slot's moved point its line's velocity u. The main contact's own line has the velocity
 * `main_velocity`, and its gap the rate `main_rise`. */
OUTLINED void move_balanced_points(const balance_model *model, const face_motion *motion,
                                   vector2 main_velocity, real main_rise, vector2 *velocities) {
    const point_set *set = &model->start.vertices;
    vertex_rates rates;
    ROLLED for (int k = 0; k < set->slots; k++) {
        const point_motion *own = &model->motions[k];
        const vector2 u = line_velocity(own, motion);
        rates.places[k] = from_to(main_velocity, u);
        rates.gaps[k] = slide_point(&set->points[k], &own->surfaces, motion, u).rise;
    }
    real unused;
    const vector2 target_rate =
        pressure_center_rate(set, model->springs, &rates, model->target, model->force, &unused);
    const real main_force_rate = -model->main_spring.stiffness * main_rise;
    ROLLED for (int number = 0; number < BALANCE_PASSES; number++) {
        const balance_pass *pass = &model->passes[number];
        ROLLED for (int k = 0; k < set->slots && number > 0; k++) {
            rates.gaps[k] =
                slide_point(&pass->loaded[k], &pass->surfaces[k], motion, velocities[k]).rise;
        }
        const balance_move rate =
            differentiate_move(model, pass, &rates, target_rate, main_force_rate);
        ROLLED for (int k = 0; k < set->slots; k++) {
            vector2 u = add2(add2(main_velocity, rates.places[k]), rate.step);
            u = add_scaled2(u, pass->move.share, from_to(rates.places[k], rate.from));
            velocities[k] = add_scaled2(u, rate.share, from_to(set->points[k].at, pass->move.from));
        }
    }
}

#endif
