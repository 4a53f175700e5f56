/* An exact core's model, for the Newton search: a bundle of its support points, in its own axes.
 *
 * Each iteration finds the bundle's best point, and then one support point along the new force.
 * That shows how far the bundle is from the whole core, and takes the place of a vertex with no
 * weight. */
#ifndef ABUT_CONVEX_CORE_MODEL_H
#define ABUT_CONVEX_CORE_MODEL_H

#include "abi/families.h"
#include "convex/bundle.h"
#include "convex/gauge_model.h"
#include "convex/search_tuning.h"
#include "convex/support.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

typedef struct {
    vector vertices[BUNDLE_SIZE]; /* a segment has only its two ends */
    vector base, move;            /* of the line search */
    vector point;                 /* at the trial's length along that */
    force_basis basis;
    vector next;                    /* the bundle's best point */
    real gap_of_next, gap_of_point; /* how far the core reaches beyond each, along the new force */
} core_model;

INLINE bool is_segment(const loaded_shape *shape) {
    return has_trait(shape->family, TRAIT_SEGMENT_CORE);
}

#define SINE_OF_THIRD_TURN 0.8660254

/* The first vertices are the support points along n, and along three directions round it. Those are
 * tilted along no axis, where edges are likely to be level. */
INLINE void begin_core_model(const loaded_shape *shape, vector n, mask wanted, core_model *m) {
    m->base = support_of(shape, n, wanted);
    m->move = zero_vector();
    if (is_segment(shape)) {
        m->vertices[0] = support_of(shape, coordinate_axis(2), wanted);
        m->vertices[1] = opposite(m->vertices[0]);
        return;
    }
    vector axes[2];
    axes[0] = perpendicular(n);
    axes[1] = cross(n, axes[0]);
    vector2 tilt = scale2(REAL(FIRST_VERTICES_TILT), make_vector2(REAL(0.8), REAL(0.6)));
    UNROLLED for (int k = 0; k < BUNDLE_SIZE; k++) { m->vertices[k] = m->base; }
    ROLLED for (int k = 0; k < BUNDLE_SIZE - 1; k++) {
        /* They move along, since an index that varied would keep them out of a GPU's registers. */
        m->vertices[0] = m->vertices[1];
        m->vertices[1] = m->vertices[2];
        m->vertices[2] = support_of(shape, unit_vector(add(n, from_plane(axes, tilt))), wanted);
        tilt = add_scaled2(scale2(REAL(-0.5), tilt), REAL(SINE_OF_THIRD_TURN), left_of(tilt));
    }
}

/* The factor L of a compliance L Lᵀ, whose inverse takes places to the bundle's coordinates. */
typedef struct {
    vector2 inverse_roots;
    real shear;
} whitening;

INLINE whitening factor_compliance(tilt_compliance c) {
    whitening w;
    w.inverse_roots.x = reciprocal_root(c.xx);
    w.shear = c.xy * reciprocal(c.xx);
    w.inverse_roots.y = reciprocal_root(maximum(c.yy - w.shear * c.xy, REAL(ROUNDING) * c.yy));
    return w;
}

/* L⁻¹ v */
INLINE vector2 whiten_place(const whitening *w, vector2 v) {
    return make_vector2(w->inverse_roots.x * v.x, w->inverse_roots.y * (v.y - w->shear * v.x));
}

/* L⁻ᵀ v */
INLINE vector2 unwhiten_tilt(const whitening *w, vector2 v) {
    const real y = w->inverse_roots.y * v.y;
    return make_vector2(w->inverse_roots.x * v.x - w->shear * y, y);
}

/* Sets the next point, and returns the tilt there. `spare_heights` gets each vertex's height along
 * the new force, or else LARGEST if it has weight. */
INLINE vector2 solve_bundle(int count, const whitening *w, vector2 place, core_model *m,
                            real *spare_heights) {
    bundle b;
    UNROLLED for (int k = 0; k < count; k++) {
        b.heights[k] = dot(m->basis.normal, m->vertices[k]);
        b.places[k] = whiten_place(w, add2(place, to_plane(m->basis.tilts, m->vertices[k])));
    }
    const bundle_point best = best_blend(&b, count);
    m->next = zero_vector();
    UNROLLED for (int k = 0; k < count; k++) {
        m->next = add_scaled(m->next, best.weights[k], m->vertices[k]);
        spare_heights[k] = choose(greater(best.weights[k], REAL(0)), REAL(LARGEST),
                                  tilted_height(&b, k, best.tilt));
    }
    return unwhiten_tilt(w, best.tilt);
}

/* Returns the tilt of the step's force. `place` is where the smooth body's point would be with no
 * tilt. Only the lanes that are `stepping` change their bundle. */
INLINE vector2 step_core_model(const loaded_shape *shape, const whitening *w, vector2 place,
                               mask stepping, core_model *m) {
    real heights[BUNDLE_SIZE];
    if (is_segment(shape)) {
        const vector2 tilt = solve_bundle(2, w, place, m, heights);
        const vector force = tilted_force(&m->basis, tilt);
        const real reach = absolute(force.z) * m->vertices[0].z;
        m->gap_of_next = reach - force.z * m->next.z;
        m->gap_of_point = reach - force.z * m->point.z;
        return tilt;
    }
    const vector2 tilt = solve_bundle(BUNDLE_SIZE, w, place, m, heights);
    const vector force = tilted_force(&m->basis, tilt);
    const vector top = support_of(shape, unit_vector(force), stepping);
    m->gap_of_next = dot(force, subtract(top, m->next));
    m->gap_of_point = dot(force, subtract(top, m->point));

    const real lowest = minimum(minimum(heights[0], heights[1]), minimum(heights[2], heights[3]));
    UNROLLED for (int k = 0; k < BUNDLE_SIZE; k++) {
        const mask replaced = stepping & mask_not(greater(heights[k], lowest));
        m->vertices[k] = choose_vector(replaced, top, m->vertices[k]);
        stepping &= mask_not(replaced);
    }
    return tilt;
}

#endif
