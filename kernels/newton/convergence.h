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
    mask far;       /* the step is long enough to meet another face */
} convergence;

typedef struct {
    scalar step;     /* as STEP_TOLERANCE */
    scalar residual; /* as RESIDUAL_TOLERANCE */
} newton_tolerances;

/* The rounding floor of a stubborn pair may lie a little above the tolerance. So that doubles, and
 * is in the end four times the usual one. */
INLINE scalar residual_tolerance(newton_tolerances tolerances, int iteration) {
    if (iteration >= VERY_STUBBORN_FROM) {
        return (scalar)(4 * RESIDUAL_TOLERANCE);
    }
    return tolerances.residual * (scalar)(1 + (iteration >= STUBBORN_FROM));
}

/* The sums let a NaN anywhere fail every test. */
INLINE convergence test_convergence(const iterate *at, const gauges *both, const newton_step *step,
                                    newton_tolerances tolerances, int iteration) {
    real wa = at->weight_a;
    real wb = at->weight_b;

    /* The step, the errors of the guesses and the gauges' difference, each over the distance in
     * which the curvature changes. Below 1 the quadratic model holds. */
    real inverse_gauge_squared = square(step->inverse_gauge);
    real step_a_squared = length_squared(step->move_a);
    real step_b_squared = length_squared(step->move_b);
    real guess_error_a = both->a.value - both->a.guess;
    real guess_error_b = both->b.value - both->b.guess;
    real excess = both->a.value - both->b.value;
    real scaled_step_squared =
        inverse_gauge_squared *
        (square(both->a.sharpness) * (step_a_squared + square(guess_error_a)) +
         square(both->b.sharpness) * (step_b_squared + square(guess_error_b)) + square(excess));
    mask weights_settled = less(absolute(step->weight), REAL(WEIGHT_STEP_MAX) * wa * wb);
    convergence result;
    result.quadratic = less(scaled_step_squared, REAL(1)) & weights_settled;
    /* At the tip of a pointed cone, one rounding of the position is already a long step. */
    real sharpness = maximum(both->a.sharpness, both->b.sharpness);
    real allowed = splat(tolerances.step) +
                   splat(iteration < STUBBORN_FROM ? 0 : (scalar)POSITION_NOISE) * sharpness;
    result.converged = less(scaled_step_squared, square(allowed)) & result.quadratic;
    result.improving = result.quadratic;
    result.far = greater(scaled_step_squared, REAL(FAR_STEP * FAR_STEP));

    /* On a flat the step stays long, and only the residual can tell. What rounding leaves in it
     * across a sharp edge is discounted: a step would cut that part to sharpness·dᵀK d. */
    real step_squared = wa * step_a_squared + wb * step_b_squared;
    mask flat = less(step->curvature,
                     REAL(FLAT_STEP_SHARE * FLAT_CURVATURE) * step->inverse_gauge * step_squared);
    flat |= all_if(iteration >= STUBBORN_FROM);
    if (!any_lane(flat)) {
        return result;
    }
    real predicted_residual =
        step->damping * square_root(step_squared) +
        sharpness * step->curvature * step->inverse_gauge * reciprocal_root(REAL(4) * wa * wb);
    real mismatch = (wa * absolute(guess_error_a) + wb * absolute(guess_error_b) +
                     REAL(2) * wa * wb * absolute(excess)) *
                    step->inverse_gauge;
    real error_bound = minimum(predicted_residual, step->residual) + mismatch +
                       REAL(RESIDUAL_FLOOR_SHARE) * step->residual;
    result.improving |= flat & less(predicted_residual, step->residual);
    result.converged |= flat & less(error_bound, splat(residual_tolerance(tolerances, iteration)));
    return result;
}

#endif
