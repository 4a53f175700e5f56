/* Growth with an exact shape, or distance, for one vector of pairs: load, solve, write. */
#ifndef ABUT_QUERIES_CONVEX_QUERY_H
#define ABUT_QUERIES_CONVEX_QUERY_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_job.h"
#include "convex/jacobians.h"
#include "convex/manifold.h"
#include "convex/minkowski.h"
#include "convex/refine.h"
#include "convex/solution.h"
#include "convex/support.h"
#include "convex/world_contact.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "newton/solution.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

/* Beyond this many of the pair's units, squares of lengths could overflow. */
#define FARTHEST BY_PRECISION(1e11, 1e60)

/* Entries that are only rounding become zero, so that bodies whose axes agree break ties alike. */
INLINE vector without_noise(vector v) {
    return make_vector(where(greater(absolute(v.x), REAL(LENGTH_NOISE)), v.x),
                       where(greater(absolute(v.y), REAL(LENGTH_NOISE)), v.y),
                       where(greater(absolute(v.z), REAL(LENGTH_NOISE)), v.z));
}

/* Returns the pair's unit of length. `pair.growth` is already set. */
OUTLINED real load_solids(const body_fields *from_a, const body_fields *from_b,
                          const lane_items *slots_a, const lane_items *slots_b, int rotation_format,
                          bool own_frames_keep_sizes, convex_lanes *s) {
    convex_pair *pair = &s->pair;
    const placement *a = &s->place[SIDE_A];
    const placement *b = &s->place[SIDE_B];
    pair->plane = -1;
    ROLLED for (int side = 0; side < 2; side++) {
        load_body(side ? from_b : from_a, rotation_format, own_frames_keep_sizes,
                  side ? slots_b : slots_a, &pair->shape[side], &s->place[side]);
        pair->size[side] = extent_of(&pair->shape[side]);
        if (has_trait(pair->shape[side].family, TRAIT_HALF_SPACE)) {
            s->place[side].good_shape &= all_if(pair->plane < 0);
            pair->plane = side;
        }
    }
    real unit = pair->size[SIDE_A].outer_radius + pair->size[SIDE_B].outer_radius;
    real shrink = reciprocal(unit);
    UNROLLED for (int side = 0; side < 2; side++) {
        loaded_shape *shape = &pair->shape[side];
        extent *size = &pair->size[side];
        size->outer_radius *= shrink;
        size->inner_radius *= shrink;
        size->convex_radius *= shrink;
        size->width *= shrink;
        shape->convex_radius = size->convex_radius;
        if (is_exact(shape->family)) {
            UNROLLED for (int k = 0; k < 4; k++) { shape->parameters[k] *= shrink; }
        } else {
            shape->axes = scale(shrink, shape->axes);
        }
    }
    pair->margin = pair->size[SIDE_A].convex_radius + pair->size[SIDE_B].convex_radius;
    s->line = join_centers(a, b, all_three(unit), zero_vector());
    s->line.finite &= less(s->line.distance * shrink, REAL(FARTHEST)) |
                      all_if(pair->growth && pair->plane < 0) | negate(is_finite(shrink));
    pair->direction = apply_transposed(&a->frame, s->line.direction);
    pair->offset = scale(shrink, apply_transposed(&a->frame, between_centers(a, b)));
    matrix frame_a = transpose(&a->frame);
    matrix frame_b = transpose(&b->frame);
    matrix to_b = product_transposed(&frame_b, &frame_a);
    pair->to_b = make_matrix(without_noise(to_b.x), without_noise(to_b.y), without_noise(to_b.z));
    return unit;
}

/* The state is the two points and the normal, folded onto an octahedron. */
INLINE void fold(real *x, real *y, mask below) {
    real folded_x = with_sign_of(*x, REAL(1) - absolute(*y));
    real folded_y = with_sign_of(*y, REAL(1) - absolute(*x));
    *x = choose(below, folded_x, *x);
    *y = choose(below, folded_y, *y);
}

/* The last number is moved on by 4, which tells the state from zeros and from the Newton loop's. */
INLINE contact_estimate unpack_estimate(const real *w, mask *usable) {
    real x = w[6];
    real y = w[7] - REAL(4);
    real z = REAL(1) - absolute(x) - absolute(y);
    fold(&x, &y, less(z, REAL(0)));
    contact_estimate at = {{vector_at(w), vector_at(w + 3)}, unit_vector(make_vector(x, y, z))};
    *usable = less(absolute(w[7] - REAL(4)), REAL(1.001)) & less(absolute(w[6]), REAL(1.001)) &
              less(length_squared(at.points.a) + length_squared(at.points.b), REAL(16));
    return at;
}

INLINE void pack_estimate(const contact_estimate *at, real *w) {
    vector sizes = magnitudes(at->normal);
    vector n = scale(reciprocal(sizes.x + sizes.y + sizes.z), at->normal);
    fold(&n.x, &n.y, less(n.z, REAL(0)));
    set_vector(w, at->points.a);
    set_vector(w + 3, at->points.b);
    w[6] = n.x;
    w[7] = n.y + REAL(4);
}

/* Points at the very corner of a flat contact look like a kink. The whole contact set tells. */
INLINE void settle_degeneracy(convex_lanes *s, mask coincident) {
    feature_model *model = &s->found.model;
    mask doubtful = model->flat & greater(model->cone_dimension, REAL(0)) & negate(coincident);
    if (any_lane(doubtful)) {
        find_manifold(&s->pair, &s->found.at, REAL(4 * LEVEL_SLOPE), REAL(LARGEST), 1, false,
                      &s->patches);
        real room = choose(doubtful, REAL(2) - s->patches.dimension, REAL(2));
        model->cone_dimension = minimum(model->cone_dimension, room);
        model->flat &= negate(doubtful) | less(room, REAL(2)) | all_if(has_implicit(&s->pair));
    }
}

OUTLINED void write_manifold(const pair_job *job, convex_lanes *s) {
    manifold *patches = &s->patches;
    find_manifold(&s->pair, &s->found.at, sine_of(job->manifold_angle), REAL(LARGEST),
                  job->max_points, job->wanted & WANT_MANIFOLD_RATES, patches);
    UNROLLED for (int k = 0; k < 2; k++) {
        patches->axes[k] = apply(&s->place[SIDE_A].frame, patches->axes[k]);
    }
    ROLLED for (int point = 0; point < job->max_points; point++) {
        quantities values;
        arms at = point_arms(&s->contact, patches, &patches->points[point]);
        set_point_values(&s->contact, &at, &values);
        write_point(job, &s->pairs, point, &values, s->ok);
    }
    write_integers(&job->reports[REPORT_MANIFOLD_COUNT], &s->pairs, where(s->ok, patches->count));
    write_integers(&job->reports[REPORT_MANIFOLD_DIMENSION], &s->pairs,
                   where(s->ok, patches->dimension));
    write_integers(&job->reports[REPORT_CONE_DIMENSION], &s->pairs,
                   where(s->ok, s->found.model.cone_dimension));
}

INLINE void solve_by_support(const pair_job *job, convex_lanes *s) {
    s->pair.growth = job->query.scales_bodies;
    real unit = load_solids(&job->sides[SIDE_A], &job->sides[SIDE_B], &s->pairs, &s->pairs,
                            job->rotation_format, false, s);
    const placement *a = &s->place[SIDE_A];
    const placement *b = &s->place[SIDE_B];
    mask shapes = a->good_shape & b->good_shape;
    mask poses = a->good_pose & b->good_pose & (s->line.finite | negate(shapes));
    mask coincident = s->line.coincident & all_if(s->pair.growth && s->pair.plane < 0);
    mask warm;
    real state[WARM_VALUES] = {REAL(0)};
    if (job->warm_in.data) {
        read_reals(&job->warm_in, &s->pairs, WARM_VALUES, state);
    }
    contact_estimate last = unpack_estimate(state, &warm);
    solve_solids(&s->pair, poses & shapes, warm & poses & shapes & negate(coincident), last, true,
                 &s->found);
    place_touch(&s->pair, s->place, &s->line, unit, &s->found, &s->contact);

    quantities values = touch_values(&s->contact);
    const normal_compliance *yield = &s->contact.yield;
    real checked = values.of[QUANTITY_SEPARATION][0] + values.of[QUANTITY_MEASURE][0] +
                   yield->by_mismatch.xx + yield->by_turn.yy;
    UNROLLED for (int k = 0; k < 3; k++) {
        checked += values.of[QUANTITY_POINT][k] + values.of[QUANTITY_WITNESS_B][k];
    }
    s->ok = poses & shapes & s->found.converged & is_finite(checked) &
            greater(length_squared(s->contact.normal), REAL(0.5));
    write_quantities(job, &s->pairs, &values, s->ok);
    settle_degeneracy(s, coincident);
    const feature_model *model = &s->found.model;
    real remarks =
        flag(coincident, STATUS_COINCIDENT) + flag(s->found.deep, STATUS_DEEP) +
        flag(coincident | model->flat, STATUS_WITNESS_JACOBIAN_INVALID) +
        flag(coincident | greater(model->cone_dimension, REAL(0)), STATUS_NORMAL_JACOBIAN_INVALID);
    write_integers(&job->reports[REPORT_STATUS], &s->pairs,
                   failure_flags(poses, shapes, s->ok) + where(s->ok, remarks));
    write_integers(&job->reports[REPORT_ITERATIONS], &s->pairs, s->found.evaluations);
    write_booleans(&job->reports[REPORT_OK], &s->pairs, s->ok);
    pack_estimate(&s->found.at, state);
    write_derivatives(&job->reports[REPORT_WARM], &s->pairs, 0, 1, WARM_VALUES, state, s->ok);
    if (job->wanted & WANT_MANIFOLD) {
        write_manifold(job, s);
    }
    write_touch_derivatives(job, s);
}

#endif
