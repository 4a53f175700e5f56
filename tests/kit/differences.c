/* Confirms the reference's derivatives by finite differences of its values. */
#include <string.h>

#include "convex_reference.h"

/* Each body moves along its six twists, and then changes each of its sizes. */
enum { MOTIONS = TWIST + MOST_SIZES };
enum { BACKWARD, FORWARD, WAYS };

/* Nearly parallel faces need a short step, since their contact slides quickly. A long one suits the
 * Newton solver, whose last digits are the noisiest. The last also gives the one-sided differences.
 */
static const double steps[] = {1e-6, 1e-5, 1e-7};

typedef struct {
    pair_result at[SIDES][MOTIONS][WAYS];
} moved_results;

/* The manifold's points may change order as the pair moves, so each is followed to its nearest. */
static void follow_manifold(const pair_values *from, pair_values *moved) {
    pair_values unordered = *moved;
    for (int k = 0; k < MANIFOLD_POINTS; k++) {
        const double *point = from->manifold_witness[SIDE_A][k];
        int nearest = 0;
        for (int other = 1; other < MANIFOLD_POINTS; other++) {
            if (distance_between(point, unordered.manifold_witness[SIDE_A][other]) <
                distance_between(point, unordered.manifold_witness[SIDE_A][nearest])) {
                nearest = other;
            }
        }
        moved->manifold_gap[k] = unordered.manifold_gap[nearest];
        memcpy(moved->manifold_points[k], unordered.manifold_points[nearest], sizeof(double[3]));
        for (int side = 0; side < SIDES; side++) {
            memcpy(moved->manifold_witness[side][k], unordered.manifold_witness[side][nearest],
                   sizeof(double[3]));
        }
    }
}

static void solve_moved(const pair_solver *reference, const convex_pair *pair,
                        const pair_result *unmoved, double step, moved_results *results) {
    enum { MOVED = SIDES * MOTIONS * WAYS };
    convex_pair moved[MOVED];
    pair_result solved[MOVED];
    for (int k = 0; k < MOVED; k++) {
        int side = k / (MOTIONS * WAYS);
        int motion = k / WAYS % MOTIONS;
        double change = k % WAYS == FORWARD ? step : -step;
        moved[k] = *pair;
        memcpy(moved[k].warm, unmoved->warm, sizeof unmoved->warm);
        if (motion < TWIST) {
            double twist[TWIST] = {0};
            twist[motion] = change;
            move_pose(&moved[k].pose[side], twist);
        } else if (motion - TWIST < body_of(pair, side).body->size_count) {
            moved[k].size_change[side][motion - TWIST] = change;
        }
    }
    solve_pairs(reference, moved, MOVED, solved, NULL);
    for (int k = 0; k < MOVED; k++) {
        follow_manifold(&unmoved->values, &solved[k].values);
    }
    memcpy(results->at, solved, sizeof solved);
}

/* Fills in the derivatives by one motion of one body, from results that are `span` apart in it. */
static void take_differences(const pair_result *before, const pair_result *after, double span,
                             int side, int motion, pair_derivatives *d) {
    if (motion >= TWIST) {
        for (int row = 0; row < VALUE_COUNT; row++) {
            d->by_size[side][row][motion - TWIST] =
                (reals_of(&after->values)[row] - reals_of(&before->values)[row]) / span;
        }
        return;
    }
    for (int row = 0; row < VALUE_COUNT; row++) {
        d->jacobian[side][row][motion] =
            (reals_of(&after->values)[row] - reals_of(&before->values)[row]) / span;
    }
    for (int row = 0; row < TWIST; row++) {
        d->hessian[side == SIDE_A ? HESSIAN_AA : HESSIAN_BB][row][motion] =
            (after->gradient[side][row] - before->gradient[side][row]) / span;
        if (side == SIDE_B) {
            d->hessian[HESSIAN_AB][row][motion] =
                (after->gradient[SIDE_A][row] - before->gradient[SIDE_A][row]) / span;
        }
    }
}

/* A body's gradient is in its moving frame, so its rate is the Hessian plus an antisymmetric term
 * in the twists' Lie bracket. This takes that term away. */
static void symmetrise_hessians(pair_derivatives *d) {
    for (int block = HESSIAN_AA; block <= HESSIAN_BB; block++) {
        for (int row = 0; row < TWIST; row++) {
            for (int column = 0; column < row; column++) {
                double mean = (d->hessian[block][row][column] + d->hessian[block][column][row]) / 2;
                d->hessian[block][row][column] = mean;
                d->hessian[block][column][row] = mean;
            }
        }
    }
}

static pair_derivatives central_differences(const moved_results *results, double step) {
    pair_derivatives d;
    for (int side = 0; side < SIDES; side++) {
        for (int motion = 0; motion < MOTIONS; motion++) {
            const pair_result *at = results->at[side][motion];
            take_differences(&at[BACKWARD], &at[FORWARD], 2 * step, side, motion, &d);
        }
    }
    symmetrise_hessians(&d);
    return d;
}

static void one_sided_range(const moved_results *results, const pair_result *unmoved, double step,
                            pair_derivatives *low, pair_derivatives *high) {
    pair_derivatives forward;
    for (int side = 0; side < SIDES; side++) {
        for (int motion = 0; motion < MOTIONS; motion++) {
            const pair_result *at = results->at[side][motion];
            take_differences(&at[BACKWARD], unmoved, step, side, motion, low);
            take_differences(unmoved, &at[FORWARD], step, side, motion, &forward);
        }
    }
    *high = *low;
    widen_range((double *)low, (double *)high, (const double *)&forward,
                sizeof forward / sizeof(double));
    symmetrise_hessians(low);
    symmetrise_hessians(high);
}

bool prove_derivatives(proof *p, const pair_solver *reference, const convex_pair *pair,
                       const solution *expected) {
    double relative = tolerances_of(pair, ABUT_FLOAT64).derivative;
    moved_results results;
    for (int k = 0; k < COUNT(steps); k++) {
        solve_moved(reference, pair, &expected->result, steps[k], &results);
        pair_derivatives central = central_differences(&results, steps[k]);
        proof attempt = {0};
        compare_derivatives(&attempt, &expected->derivatives, &central, &central, relative);
        if (holds(attempt)) {
            return false;
        }
    }
    pair_derivatives low;
    pair_derivatives high;
    one_sided_range(&results, &expected->result, steps[COUNT(steps) - 1], &low, &high);
    compare_derivatives(p, &expected->derivatives, &low, &high, relative);
    return true;
}
