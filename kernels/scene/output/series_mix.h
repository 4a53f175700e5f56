/* MuJoCo's rule for the solver parameters of two geoms that are springs in series.
 *
 * Their compliances c = 1/stiffness are averaged, so that two equal geoms give their own values.
 * The damping ratios are averaged with those compliances as weights. */
#ifndef ABUT_SCENE_OUTPUT_SERIES_MIX_H
#define ABUT_SCENE_OUTPUT_SERIES_MIX_H

#include "scene/common/elements.h"
#include "simd/lanes.h"

/* The solver's parameters start with a solref, and then the least and the greatest impedance. */
#define SOLREF_PARAMETERS 2
#define IMPEDANCES 2

/* A time constant and a damping ratio, if they are positive. Otherwise it is direct: minus a
 * stiffness, and minus a damping. */
typedef struct {
    scalar first, second;
} solref;

INLINE bool is_spring(solref own) { return (own.first > 0) == (own.second > 0); }

INLINE scalar harmonic_mean(scalar a, scalar b) { return a > 0 && b > 0 ? 2 * a * b / (a + b) : 0; }

INLINE scalar compliance_of(solref own) {
    const scalar time = own.first * own.second;
    return own.first > 0 ? time * time : -1 / own.first;
}

INLINE scalar damping_ratio_of(solref own) {
    return own.first > 0 ? own.second : -own.second * root_of(compliance_of(own)) / 2;
}

/* The result is direct if either of the two is. */
INLINE solref solrefs_in_series(solref a, solref b) {
    /* A spring of no stiffness is only a damper, and takes all the motion. */
    if (a.first == 0 && b.first == 0) {
        const solref dampers = {0, -harmonic_mean(-a.second, -b.second)};
        return dampers;
    }
    if (a.first == 0 || b.first == 0) {
        return a.first == 0 ? a : b;
    }
    const scalar sum = compliance_of(a) + compliance_of(b);
    const scalar ratio =
        (compliance_of(a) * damping_ratio_of(a) + compliance_of(b) * damping_ratio_of(b)) / sum;
    const scalar time = root_of(sum / 2); /* one over the natural frequency */
    const solref by_time = {time / ratio, ratio};
    const solref direct = {-2 / sum, -2 * ratio / time};
    return a.first > 0 && b.first > 0 ? by_time : direct;
}

#endif
