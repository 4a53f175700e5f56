/* The constants of the Newton iteration. Those without a stated reason came from a random search
 * for the fewest evaluations in the slowest of 32 neighbouring pairs. */
#ifndef ABUT_TUNING_H
#define ABUT_TUNING_H

#define START_ROUNDS 3
#define DAMPING_COLD 2.7
#define DAMPING_WARM 0.05
#define DAMPING_MOST 7.0
#define DAMPING_FALL 0.485
#define DAMPING_RISE 2.3
#define DAMPING_FROM_GAUGES 0.165
#define RESIDUAL_MOST 1.0
#define PENALTY 1.5
#define STEP_MOST 0.375
#define WEIGHT_KEPT 0.2
#define GAUGE_KEPT 0.7
#define MERIT_MARGIN 1.74
#define MERIT_FALL 0.85
#define SUFFICIENT_DECREASE 0.01
#define RETREAT_LEAST 0.02
#define RETREAT_MOST 0.31
#define GUESS_ERROR_EARLY 0.2
#define GUESS_ERROR_LATE 0.01
#define EXPERIMENT_A 0.0
#define EXPERIMENT_B 0.0

/* From this trip on, a pair gets the guards against cycling, and may stop at its rounding floor. */
#define PATIENCE 16
#define MOST_WARM_TRIPS 24
#define MOST_TRIPS 256
#define WARM_MISMATCH_MOST 0.25

/* The least damping: just above the rounding error in the curvature. */
#define DAMPING_FLOOR BY_PRECISION(1e-5, 1e-12)
/* Step times sharpness. It bounds the relative error of the Hessians; values get its square. */
#define STEP_TOLERANCE BY_PRECISION(4e-3, 3e-7)
/* On a flat, α is out by at most about twice the residual. */
#define RESIDUAL_TOLERANCE BY_PRECISION(2e-6, 2e-10)
/* Curvature, relative to the stand-in ellipsoids', below which the contact point is not unique. */
#define FLAT_CURVATURE BY_PRECISION(1e-2, 1e-4)

#endif
