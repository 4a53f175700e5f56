/* What an exact shape family provides. A body is its core, grown by a margin. All is in the body's
 * own axes, from its centre, and n is a unit vector. The parameters are lengths, which the pair
 * rescales so that the two outer radii sum to 1.
 *
 *   name_prepare(body, size, beta)            sets the parameters; false if invalid
 *   name_extent(body)                         its radii and margin
 *   name_support(body, n)                     a point of the core that is farthest along n
 *   name_patch(body, p, n)                    the core's feature at about p, with normal about n
 *   name_facet(body, p, n, sine)              the widest feature there that is level to within sine
 *   name_growth(body, size, p, n, result)     ∂(reach along n)/∂size at p, with sizes in any unit
 */
#ifndef ABUT_SHAPES_COMMON_CONVEX_FAMILY_H
#define ABUT_SHAPES_COMMON_CONVEX_FAMILY_H

#include "shapes/common/shape.h"

/* The radius of curvature of a straight line. Its square must not overflow. */
#define STRAIGHT BY_PRECISION(1e12, 1e30)
/* The slope that rounding can give to a direction that is level. */
#define LEVEL BY_PRECISION(2e-6, 1e-13)
/* The rounding error in a pair's lengths. */
#define NOISE (2 * ROUNDING)
/* A turn of the normal whose square is below rounding. */
#define SMALL_TURN BY_PRECISION(5e-4, 2e-8)

typedef struct {
    real outer, inner; /* of balls about the centre that hold the body, and that it holds */
    real margin;
    real width; /* the least, or more */
} extent;

/* The surface near a point, along `tangent` and along normal × tangent. The point slides by
 * `radius` times the normal's turn: 0 at a sharp edge, and STRAIGHT along a flat.
 *
 * An estimate leaves both p's distance from the end of a feature and n's slope along it in doubt,
 * but their product is small. So a feature is taken to be active if the slope is the smaller. */
typedef struct {
    vector point, normal, tangent;
    real radius[2];
    real room[2]; /* how far the point may slide before this stops describing it */
    real sure[2]; /* the support function exceeds the point's by sure x²/2, for all turns x <= 1 */
    real slope;   /* as in gauge.h */
    vector slope_gradient;
} feature;

/* A point, a segment or a flat convex face. Corner k is center + first cos θ + second sin θ, with
 * θ = 2πk/count, unless it is listed from `first_row` on. A count of 0 is a whole plane. */
typedef struct {
    real count, first_row;
    vector center, first, second;
    vector normal; /* of a face */
    real roll[2];  /* the radii of curvature across a segment, at its two ends */
} supporting_face;

INLINE real with_sign_of(real sign, real x) { return choose(less(sign, REAL(0)), -x, x); }

/* A tie gives the middle, which keeps a symmetric pose's answer symmetric. */
INLINE real farthest_end(real along, real half) {
    return where(greater(along, REAL(0)), half) - where(less(along, REAL(0)), half);
}

/* `slope` is positive if the feature rises towards its nearer end, which is `room` away. */
INLINE mask is_active(real slope, real room, real inverse_length) {
    real share = REAL(0.5) * room * inverse_length;
    return less(slope,
                choose(less(room, REAL(-4 * NOISE)), REAL(-LEVEL), maximum(share, REAL(LEVEL))));
}

INLINE feature vertex_feature(vector point, vector n) {
    real zero = REAL(0);
    feature at = {point,        n,       perpendicular(n), {zero, zero}, {zero, zero},
                  {zero, zero}, REAL(1), zero_vector()};
    return at;
}

/* Makes one of the patch's directions straight, in the lanes of `straight`. */
INLINE void straighten(feature *at, int direction, mask straight, real room) {
    room = maximum(room, REAL(0));
    at->radius[direction] = choose(straight, REAL(STRAIGHT), at->radius[direction]);
    at->room[direction] =
        choose(straight, REAL(0.7) * room, at->room[direction]); /* both ways at once */
    at->sure[direction] = choose(straight, REAL(2) * room, at->sure[direction]);
}

INLINE supporting_face vertex_face(vector point, vector n) {
    supporting_face f = {REAL(1), REAL(0),           point, zero_vector(), zero_vector(),
                         n,       {REAL(0), REAL(0)}};
    return f;
}

#endif
