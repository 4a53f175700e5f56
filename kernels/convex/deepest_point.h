/* Bringing the main contact into a manifold whose points are all less deep.
 *
 * It takes the place of one of them. That would be enough for a query, but a body at rest would
 * rock for ever: the new point pushes the deep side up, another side becomes the deepest, and so
 * on. So in a scene the other points move as well, until springs at the points would have the same
 * centre of pressure as before. It then makes no difference to a solver which point is deepest. */
#ifndef ABUT_CONVEX_DEEPEST_POINT_H
#define ABUT_CONVEX_DEEPEST_POINT_H

#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/facing_pair.h"
#include "convex/manifold_points.h"
#include "convex/pair.h"
#include "convex/reduction.h"
#include "convex/tolerances.h"
#include "math/vector2.h"
#include "simd/lanes.h"

/* A point that has moved is no vertex of the overlap. Its index is this plus its slot. */
#define MOVED_INDEX MAX_OVERLAP_VERTICES

INLINE mask was_moved(const manifold_point *point) {
    return greater(point->index, REAL(MOVED_INDEX - 0.5));
}

/* A manifold's points, of which any may be absent, and what they are to hold up. */
typedef struct {
    manifold_point points[MAX_POINTS];
    int slots;
    vector2 center;
    real distinct; /* as in reduced_overlap */
    mask on_line;  /* a face is only an edge */
} point_set;

/* What the derivatives need to make a balance again. */
typedef struct {
    point_set vertices; /* before the main contact came in */
    real slot;          /* that it took, or NO_VERTEX where there was no balance */
} balance_start;

typedef struct {
    real count;
    real least_gap, greatest_gap; /* beyond the main contact's */
    vector2 mean;
} point_summary;

INLINE point_summary summarise_points(const point_set *set) {
    point_summary s = {REAL(0), REAL(LARGEST), REAL(0), {REAL(0), REAL(0)}};
    ROLLED for (int k = 0; k < set->slots; k++) {
        const manifold_point *point = &set->points[k];
        mask present = is_present(point->at);
        s.count += one_if(present);
        s.least_gap = choose(present, minimum(s.least_gap, extra_gap(point)), s.least_gap);
        s.greatest_gap = choose(present, maximum(s.greatest_gap, extra_gap(point)), s.greatest_gap);
        s.mean = choose_vector2(present, add2(s.mean, point->at), s.mean);
    }
    s.mean = scale2(reciprocal(s.count), s.mean);
    return s;
}

/* The bracket of the set's points. Its indices are slots. */
OUTLINED_ON_CPU center_bracket bracket_of(const point_set *set, vector2 anchor, vector2 center) {
    center_bracket bracket = open_bracket(anchor, center);
    ROLLED for (int k = 0; k < set->slots; k++) {
        offer_to_bracket(&bracket, set->points[k].at, k);
    }
    return bracket;
}

INLINE void put_point_in(point_set *set, real slot, const manifold_point *point, mask wanted) {
    ROLLED for (int k = 0; k < set->slots; k++) {
        set->points[k] =
            choose_point(wanted & equal(slot, splat((scalar)k)), point, &set->points[k]);
    }
}

/* Whether the main contact is off the line through a set of two points. */
INLINE mask widens_line(const point_set *set, vector2 mean) {
    vector2 half = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < set->slots; k++) {
        half =
            choose_vector2(is_present(set->points[k].at), from_to(mean, set->points[k].at), half);
    }
    return mask_not(set->on_line) &
           greater(square(cross2(half, mean)), set->distinct * dot2(half, half));
}

/* Puts the main contact in a free slot if it widens the manifold, and otherwise in that of the
 * nearest point which is not needed to hold the centre. */
OUTLINED_ON_CPU void add_main_contact(point_set *set, const point_summary *summary, mask wanted) {
    const manifold_point main = main_point();
    center_bracket bracket = bracket_of(set, main.at, set->center);
    mask guards_center = greater(summary->count, REAL(2)) & holds_center(&bracket);
    mask may_add = mask_not(equal(summary->count, REAL(2))) | widens_line(set, summary->mean);
    real slot = REAL(0);
    real least_cost = REAL(LARGEST);
    ROLLED for (int k = 0; k < set->slots; k++) {
        const vector2 at = set->points[k].at;
        real number = splat((scalar)k);
        mask needed = guards_center & (equal(number, bracket.vertices[0].index) |
                                       equal(number, bracket.vertices[1].index));
        /* The cost is the squared distance. A repeat of the main contact goes before a free slot.
         */
        real cost = choose(needed, REAL(LARGEST), dot2(at, at));
        cost = choose(may_add & mask_not(is_present(at)), REAL(-1), cost);
        cost = choose(less(dot2(at, at), set->distinct), REAL(-2), cost);
        mask better = less(cost, least_cost);
        slot = choose(better, number, slot);
        least_cost = choose(better, cost, least_cost);
    }
    put_point_in(set, slot, &main, wanted);
}

/* A spring's force goes as its depth to this power, since a simulator's contacts stiffen. A power
 * that is too high only makes the deepest point stay the deepest. */
#define SPRING_POWER 1.25

typedef struct {
    real force;     /* up to a factor */
    real stiffness; /* ∂force/∂depth */
} spring;

/* The spring at a point begins at the margin, and `main_depth` is how far within that the main
 * contact is. Lanes that are not `counted` have none. */
INLINE spring spring_at(const manifold_point *point, real main_depth, mask counted) {
    const real depth = maximum(main_depth - extra_gap(point), REAL(0));
    const real root = square_root(square_root(depth));
    const spring result = {zero_unless(counted, depth * root),
                           zero_unless(counted, REAL(SPRING_POWER) * root)};
    return result;
}

INLINE real spring_force(const manifold_point *point, real main_depth) {
    return spring_at(point, main_depth, is_present(point->at)).force;
}

/* The mean of the places in `set`, weighted by the springs at the points of `loaded`. The slot
 * `skipped` is left out, and `force` gets the sum of the weights. */
INLINE vector2 center_of_pressure(const point_set *set, const point_set *loaded, real skipped,
                                  real main_depth, real *force) {
    vector2 torque = {REAL(0), REAL(0)};
    *force = REAL(0);
    ROLLED for (int k = 0; k < set->slots; k++) {
        mask counted = is_present(set->points[k].at) & mask_not(equal(skipped, splat((scalar)k)));
        real own = zero_unless(counted, spring_force(&loaded->points[k], main_depth));
        torque = choose_vector2(counted, add_scaled2(torque, own, set->points[k].at), torque);
        *force += own;
    }
    return scale2(reciprocal(*force), torque);
}

INLINE real nearest_slot(const point_set *set) {
    real slot = REAL(NO_VERTEX);
    real nearest = REAL(LARGEST);
    ROLLED for (int k = 0; k < set->slots; k++) {
        real span = dot2(set->points[k].at, set->points[k].at);
        mask better = less(span, nearest);
        slot = choose(better, splat((scalar)k), slot);
        nearest = choose(better, span, nearest);
    }
    return slot;
}

INLINE real free_slot(const point_set *set) {
    real slot = REAL(NO_VERTEX);
    ROLLED for (int k = set->slots - 1; k >= 0; k--) {
        slot = choose(is_present(set->points[k].at), slot, splat((scalar)k));
    }
    return slot;
}

/* One pass of a balance. Every point goes the same `share` of the way to `from`, and then takes the
 * `step`. In all, that is towards one place on the `edge`. */
typedef struct {
    vector2 from, step;
    real force; /* of all the springs but the main contact's */
    real share;
    chosen_vertex edge[2];
} balance_move;

/* Sets the places in `moved` so that, with the main contact in `slot`, its centre of pressure is
 * `target`. The springs are taken to keep their present forces. Every point goes the same share of
 * the way to one place on the boundary of `set`, and so stays in the overlap. */
OUTLINED_ON_CPU balance_move move_to_balance(const point_set *set, real slot, vector2 target,
                                             real main_depth, point_set *moved) {
    const manifold_point main = main_point();
    balance_move move;
    move.from = center_of_pressure(set, moved, slot, main_depth, &move.force);
    vector2 to = scale2(REAL(1) + spring_force(&main, main_depth) * reciprocal(move.force), target);
    move.step = from_to(move.from, to);

    center_bracket edge = bracket_of(set, from_to(move.step, move.from), move.from);
    move.edge[0] = edge.vertices[0];
    move.edge[1] = edge.vertices[1];
    vector2 along = from_to(move.edge[0].at, move.edge[1].at);
    move.share =
        cross2(along, move.step) * reciprocal(cross2(along, from_to(move.from, move.edge[0].at)));
    ROLLED for (int k = 0; k < set->slots; k++) {
        const vector2 at = set->points[k].at;
        moved->points[k].at = add2(add_scaled2(at, move.share, from_to(at, move.from)), move.step);
    }
    return move;
}

/* Whether the points stay in the overlap, and well apart. */
INLINE mask is_allowed_move(const balance_move *move) {
    return greater(move->share, REAL(0)) & less(move->share, REAL(MAX_BALANCE_SHARE));
}

/* The `wanted` lanes in which point k moves, when the main contact takes `slot`. This marks them.
 */
INLINE mask mark_as_moved(manifold_point *point, int k, real slot, mask wanted) {
    mask moves = wanted & is_present(point->at) & mask_not(equal(slot, splat((scalar)k)));
    point->index = choose(moves, splat((scalar)(MOVED_INDEX + k)), REAL(NO_VERTEX));
    return moves;
}

/* Puts the main contact in a slot, and moves the others to make up for it.
 * Returns the lanes in which that could be done. */
OUTLINED mask add_in_balance(const convex_pair *pair, const facing_pair *facing, real main_depth,
                             real slot, point_set *set, mask wanted) {
    const manifold_point main = main_point();
    real force;
    const vector2 target = center_of_pressure(set, set, REAL(NO_VERTEX), main_depth, &force);

    /* A point's depth changes as it moves, so the move is worked out again with the new depths. */
    point_set moved = *set;
    ROLLED for (int pass = 0; pass < BALANCE_PASSES && any_lane(wanted); pass++) {
        const balance_move move = move_to_balance(set, slot, target, main_depth, &moved);
        wanted &= is_allowed_move(&move);
        ROLLED for (int k = 0; k < set->slots; k++) {
            manifold_point *point = &moved.points[k];
            const mask moves = mark_as_moved(point, k, slot, wanted);
            lift_point(pair, facing, point);
            wanted &= mask_not(moves) | (less(extra_gap(point), main_depth) &
                                         greater(dot2(point->at, point->at), set->distinct));
        }
    }
    put_point_in(&moved, slot, &main, wanted);

    /* A centre that the points could hold must still be held. */
    center_bracket before = bracket_of(set, main.at, set->center);
    center_bracket after = bracket_of(&moved, main.at, set->center);
    wanted &= holds_center(&after) | mask_not(holds_center(&before));
    ROLLED for (int k = 0; k < set->slots; k++) {
        set->points[k] = choose_point(wanted, &moved.points[k], &set->points[k]);
    }
    return wanted;
}

/* A disc is tilted if its rim falls by this many times the noise. A point of that rim which is as
 * deep as the main contact is then within 0.1 radians of it. */
#define TILTED_RIM_NOISES 256

/* Whether the main contact is at one of the vertices that are fixed in a tilted disc's rim. That
 * one must still give way to it, since the main contact slides round the rim as the disc rolls. */
OUTLINED_ON_GPU mask is_at_rim_vertex(const facing_pair *facing, const point_set *set) {
    mask found = no_lanes();
    ROLLED for (int side = 0; side < 2; side++) {
        const projected_face *face = &facing->faces[side];
        const mask is_tilted = face->disc & greater(face->radius * sum_of_magnitudes(face->slope),
                                                    REAL(TILTED_RIM_NOISES * MANIFOLD_NOISE));
        ROLLED for (int k = 0; k < set->slots && any_lane(is_tilted); k++) {
            const manifold_point *point = &set->points[k];
            const mask is_deepest =
                is_tilted & is_present(point->at) & less(extra_gap(point), REAL(MANIFOLD_NOISE));
            if (any_lane(is_deepest)) {
                real on[2];
                find_places(&facing->overlap, point->index, on);
                found |= is_deepest & is_at_vertex(on[side]);
            }
        }
    }
    return found;
}

/* For a solver, a face that is all but level keeps its points as they are. Returns the slot that
 * the main contact took in a balance, or NO_VERTEX where there was none. */
INLINE real include_deepest(const convex_pair *pair, const facing_pair *facing,
                            const manifold_request *request, point_set *set) {
    const point_summary summary = summarise_points(set);
    const real radius = held_radius(pair);
    mask wanted = greater(summary.least_gap, REAL(MANIFOLD_NOISE));
    if (any_lane((facing->faces[SIDE_A].disc | facing->faces[SIDE_B].disc) & mask_not(wanted))) {
        wanted |= is_at_rim_vertex(facing, set);
    }
    real balanced_slot = REAL(NO_VERTEX);
    if (request->for_solver && request->max_points > 2) {
        mask has_area = greater(summary.count, REAL(2));
        wanted &= mask_not(has_area & less(summary.greatest_gap, REAL(LEVEL_SPREAD) * radius));
        mask resting =
            wanted & has_area & less(summary.greatest_gap, REAL(RESTING_SPREAD) * radius);
        /* A point more adds to the force, so that is only the second choice. */
        ROLLED for (int choice = 0; choice < 2 && any_lane(resting); choice++) {
            real slot = choice == 0 ? nearest_slot(set) : free_slot(set);
            resting &= greater(slot, REAL(NO_VERTEX));
            const mask balanced =
                add_in_balance(pair, facing, request->max_extra_gap, slot, set, resting);
            balanced_slot = choose(balanced, slot, balanced_slot);
            wanted &= mask_not(balanced);
            resting &= wanted;
        }
    }
    if (any_lane(wanted)) {
        add_main_contact(set, &summary, wanted);
    }
    return balanced_slot;
}

#endif
