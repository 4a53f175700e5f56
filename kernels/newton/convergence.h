/* When the Newton iteration may stop: on a short step, or on a flat by a small residual. */
#ifndef ABUT_NEWTON_CONVERGENCE_H
#define ABUT_NEWTON_CONVERGENCE_H

#include "math/vector3.h"
#include "newton/kkt_step.h"
#include "newton/start.h"
#include "newton/tuning.h"
#include "simd/lanes.h"

typedef struct {
    mask converged;
    mask quadratic; /* the step is short enough to be taken without another evaluation */
    mask improving; /* a longer one would still improve the normal */
} convergence;

/* The sums let a NaN anywhere fail every test. */
INLINE convergence test_convergence(const iterate *at, const gauges *both, const newton_step *step,
                                    scalar step_tolerance, int iteration) {
    real wa = at->weight_a;
    real wb = at->weight_b;
    real unit = square(step->inverse_gauge);
    real length_a = length_squared(step->move_a);
    real length_b = length_squared(step->move_b);
    real miss_a = both->a.value - both->a.scale;
    real miss_b = both->b.value - both->b.scale;
    real excess = both->a.value - both->b.value;
    real span = unit * (square(both->a.sharpness) * (length_a + square(miss_a)) +
                        square(both->b.sharpness) * (length_b + square(miss_b)) + square(excess));
    mask weights_settled = less(absolute(step->weight), REAL(WEIGHT_STEP_MAX) * wa * wb);
    convergence v;
    v.quadratic = less(span, REAL(1)) & weights_settled;
    /* At the tip of a pointed cone, one rounding of the position is already a long step. */
    real sharpness = maximum(both->a.sharpness, both->b.sharpness);
    real allowed = splat(step_tolerance) +
                   splat(iteration < STUBBORN_FROM ? 0 : (scalar)POSITION_NOISE) * sharpness;
    v.converged = less(span, square(allowed)) & v.quadratic;

    /* On a flat the step stays long, and only the residual can tell. What rounding leaves in it
     * across a sharp edge is discounted: a step would cut that part to sharpness·dᵀK d. */
    real length = wa * length_a + wb * length_b;
    real after = step->damping * square_root(length) + sharpness * step->curvature *
                                                           step->inverse_gauge *
                                                           reciprocal_root(REAL(4) * wa * wb);
    real mismatch =
        (wa * absolute(miss_a) + wb * absolute(miss_b) + REAL(2) * wa * wb * absolute(excess)) *
        step->inverse_gauge;
    real remainder =
        minimum(after, step->residual) + mismatch + REAL(RESIDUAL_FLOOR_SHARE) * step->residual;
    v.improving = v.quadratic | less(after, step->residual);
    mask flat = less(step->curvature,
                     REAL(FLAT_STEP_SHARE * FLAT_CURVATURE) * step->inverse_gauge * length);
    /* The rounding floor of a stubborn pair may lie a little above the tolerance. */
    scalar tolerance = (scalar)RESIDUAL_TOLERANCE * (scalar)(iteration < STUBBORN_FROM       ? 1
                                                             : iteration < 3 * STUBBORN_FROM ? 2
                                                                                             : 4);
    v.converged |=
        less(remainder, splat(tolerance)) & (iteration < STUBBORN_FROM ? flat : all_lanes());
    return v;
}

#endif
