/* The tolerances and limits of the convex solver. Lengths are in the pair's unit, which is the sum
 * of its two outer radii. shapes/common/feature.h has the rounding levels that these build on. */
#ifndef ABUT_CONVEX_TOLERANCES_H
#define ABUT_CONVEX_TOLERANCES_H

#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Accuracy. */

/* Of the distance, over the smaller outer radius. */
#define DISTANCE_TOLERANCE BY_PRECISION(1e-5, 1e-10)
/* A search between polyhedra goes on to this, which seldom takes another iteration. What it cannot
 * tell from level is flagged as flat. */
#define POLYHEDRAL_TOLERANCE (0.1 * DISTANCE_TOLERANCE)
/* Of α, relative. */
#define GROWTH_TOLERANCE BY_PRECISION(1e-6, 1e-11)
/* Refinement nearly always succeeds from a search that stops this early. */
#define FIRST_PASS_TOLERANCE BY_PRECISION(1e-4, 1e-5)
/* Two results that each meet a tolerance may differ by this many of it. */
#define TOLERANCES_APART 2
/* Beyond this distance, squares of lengths could overflow. */
#define MAX_SEPARATION BY_PRECISION(1e11, 1e60)

/* Both GJK and the growth LP. */

#define MAX_SEARCH_ITERATIONS 200
/* A bound must improve by more than rounding to replace the best, so that ties keep the first. */
#define MIN_IMPROVEMENT (0.5 * LENGTH_NOISE)
/* A pair's rounding floor may lie a little above the tolerance. So that doubles at each of these.
 */
#define FIRST_WIDENING 48
#define SECOND_WIDENING 72

INLINE real widened(real tolerance, int iteration) {
    int doublings = (iteration >= FIRST_WIDENING) + (iteration >= SECOND_WIDENING);
    return tolerance * splat((scalar)(1 << doublings));
}

/* GJK. */

/* Most pairs are done before this iteration, from which the simplex's tests allow for rounding. */
#define GJK_LENIENT_FROM 12
/* From this iteration on, r is taken to be on the simplex from this many times as far away. EPA
 * then decides whether the cores overlap. */
#define GJK_STALLED_FROM 96
#define GJK_STALLED_WIDENING 8
/* The gap between GJK's two bounds, in tolerances, at which its own result may stand. It covers the
 * four of a fully widened search, and one for the witness points. */
#define GJK_CONVERGED_GAP 5

/* The growth LP. */

/* The same gap for a search to full tolerance. */
#define LP_CONVERGED_GAP 7
/* The first triangle lies within this share of a ball that the Minkowski difference holds. */
#define LP_START_SHARE 0.9
/* Flat bodies hold no ball. The triangle then stands out of their difference by a few roundings. */
#define LP_MIN_START_RADIUS (4 * LENGTH_NOISE)
/* Growth fails where the difference reaches less far than this along the normal. */
#define MIN_GROWTH_THICKNESS (32 * LENGTH_NOISE)
/* An earlier triangle is taken over only if its area is this many times its own rounding. */
#define LP_MIN_WARM_AREA 8

/* Simplices of polyhedral pairs. */

/* Rounding turns the normal of a thinner simplex by too much. */
#define MIN_SIMPLEX_HEIGHT BY_PRECISION(5e-4, 1e-7)
/* The most that a search's stopping early may have turned the normal, in radians. */
#define MAX_SIMPLEX_TURN BY_PRECISION(3e-4, 1e-8)
/* A contact nearer than this to the simplex's boundary may be at a kink. */
#define MIN_SIMPLEX_ROOM (2 * KINK_RADIUS)
/* A warm overlap is followed by at most this many descents. The first parts the cores by this share
 * of the smaller radius more, since its depth is only that of the last contact's plane. */
#define MAX_WARM_DESCENTS 4
#define WARM_CLEARANCE 2e-3

/* EPA. */

/* In distance tolerances. */
#define EPA_TOLERANCE 2
/* How closely a deep overlap is bounded before refinement takes over, as a share of its depth. */
#define EPA_DEEP_TOLERANCE BY_PRECISION(1e-2, 0)
/* An overlap is shallow up to this share of the smaller body's width. Its depth must be the least.
 */
#define SHALLOW_SHARE 0.25
/* A new vertex sees a face only from this far beyond it, so that coplanar faces stay. */
#define EPA_VISIBLE_HEIGHT (0.5 * LENGTH_NOISE)
/* Faces whose depths differ by less than this may be parts of one plane. */
#define EPA_COPLANAR_DEPTH (2 * LENGTH_NOISE)
/* A depth within this many tolerances of EPA's lower bound is proved to be the least. */
#define PROVED_DEPTH_GAP BY_PRECISION(8, 80)

/* Two normals of least depth are told apart if the angle between them is above this. */
#define TIE_ANGLE BY_PRECISION(2e-2, 1e-4)
/* Their depths tie if they differ by less than this many tolerances. */
#define TIE_GAP (2 * EPA_TOLERANCE)
/* The most faces of EPA's polytope that are tried for a tie. */
#define MAX_TIE_TRIES 3
/* Between curved bodies, a normal may lead to a tie if it is deeper by less than this share,
 * and this many tolerances more. */
#define CURVED_TIE_SHARE 0.05
#define CURVED_TIE_GAP 256

/* A warm depth's certificate takes this many support points, at this angle from the normal. */
#define RING_POINTS 4
#define RING_TANGENT 0.4
/* It relies on this share of the features' room, so that a depth that ties is never proved. */
#define FEATURE_MARGIN 0.8

/* Descents from a bound on the depth. */

#define MAX_DESCENTS 12
/* A descent parts the bodies by this multiple of the depth, and this many tolerances more. */
#define DESCENT_OVERSHOOT 1.01
#define DESCENT_CLEARANCE 64

/* EPA's restarts. */

#define MAX_RESTARTS 8
/* Two normals closer than this, in radians, are taken to lead to one minimum. */
#define RESTART_ANGLE 3e-3
/* A restart is worth trying only if it could gain this many tolerances. It is half the proof's gap.
 */
#define RESTART_MIN_GAIN (0.5 * PROVED_DEPTH_GAP)
/* Tries at refinement, from a restart and then from the bottom of its valley. */
#define TRIES_FROM_RESTART 1
#define TRIES_FROM_VALLEY 2
/* Along a valley: the most strides, the first in radians, and the share that follows a loss. */
#define MAX_STRIDES 48
#define FIRST_STRIDE 0.3
#define STRIDE_AFTER_LOSS (-0.6)

/* Refinement. */

/* Newton steps, from a warm state and from a search. */
#define MAX_WARM_REFINEMENTS BY_PRECISION(4, 5)
#define MAX_IMPLICIT_REFINEMENTS BY_PRECISION(1, 3) /* where the Newton search can take over */
#define MAX_COLD_REFINEMENTS BY_PRECISION(4, 6)
/* A radius of curvature below this is a kink. */
#define KINK_RADIUS BY_PRECISION(2e-6, 1e-11)
/* If the points slide together by more than this many smaller radii for each radian, they are one
 * of many. Implicit shapes are flagged sooner, since their flats end abruptly. */
#define FLAT_SLIDE BY_PRECISION(1e3, 1e8)
#define IMPLICIT_FLAT_SLIDE BY_PRECISION(1e2, 1e4)
/* On a flat contact, a point is held still along each direction whose radius is above this. */
#define HELD_RADIUS (0.1 * FLAT_SLIDE)
/* The rounding in the two heights that a certificate of growth compares. */
#define GROWTH_CERTIFICATE_NOISE (2 * LENGTH_NOISE)
/* A witness may be moved over its rounded surface by this share of the convex radius. It leaves the
 * surface only by the square of that. */
#define MAX_ROLL 0.05

/* Manifolds. */

/* The least sine of a manifold's angle, which takes in the faces that are level but for rounding.
 */
#define MIN_MANIFOLD_SINE (4 * LEVEL_SLOPE)
/* Two edges share a line only while they stay within this many inner radii of each other. */
#define MAX_EDGES_APART 0.1
/* Points nearer than this are one, and depths that differ by less are equal. */
#define MANIFOLD_NOISE (4 * POINT_NOISE)
/* So are points whose squared distance is below this share of that across the manifold. */
#define MIN_POINT_SPREAD 1e-10
/* Lengths and areas that differ by less than this share are tied, and a fixed order decides. */
#define TIE_SHARE 2e-3
/* A vertex that is listed twice is taken from its first listing, despite this much rounding. */
#define REPEAT_SHARE (64 * ROUNDING)
/* How far the reduction's measures are skewed, so that mirror images do not tie. */
#define REDUCTION_SKEW 0.04
/* The chosen points must hold the centre even if it is this share farther from their mean. */
#define CENTER_PROBE_SHARE 0.05
/* In a scene, points whose gaps differ by less than this many of the smaller radius are as deep as
 * the main contact. Up to the second figure, the body may be at rest. */
#define LEVEL_SPREAD 5e-7
#define RESTING_SPREAD 3e-2
/* Points that move to keep a centre of pressure go at most this share of the way to one place. */
#define MAX_BALANCE_SHARE 0.8
#define BALANCE_PASSES 2

/* An arc gets an apex if an edge cuts its disc with less than this many radii beyond the centre. */
#define APEX_MAX_ROOM 0.3
/* Two rims that cross at an angle with a greater cosine make no corner. */
#define MAX_RIMS_COSINE 0.995
#define RIM_CROSSING_STEPS BY_PRECISION(4, 6)

/* A hull's outline. The skew decides ties, and must outweigh the rounding of a mesh's file. */
#define OUTLINE_SKEW 0.01
/* Each pass halves the edges that matter. */
#define MAX_OUTLINE_PASSES 8
/* What lies beyond an edge is taken to stand out by up to this share of the edge's length. */
#define BULGE_SHARE 0.2
/* An edge is split if the centre is not inside it by this share of its length. */
#define CENTER_CLEARANCE 1e-3
/* Looking for a vertex beyond the centre, the skew is at most this share of the centre's distance
 * from the edge, over the edge's length. It then cannot hide that vertex. */
#define CENTER_SKEW_SHARE 0.1
/* An outline is flat if it leaves its plane by less than the first share of the hull's radius, and
 * the second of the room in the margin. */
#define FILE_ROUNDING 3e-4
#define FLAT_DROP_SHARE 0.25
/* A resting hull bears on the vertices within this many radii of the plane under the centre, and
 * within this slope of it. The drop is kept between two shares of that plane's depth. */
#define BEARING_DROP 1.2e-3
#define BEARING_SLOPE 0.02
#define MIN_BEARING_SHARE 0.1
#define MAX_BEARING_SHARE 0.7
/* A plane that touches too low is raised this many times. Each keeps at most the first share of its
 * fall, and otherwise the factor times the root of the ratio of the drops. */
#define MAX_OUTLINE_TRIES 6
#define MAX_RAISED_SHARE 0.7
#define RAISED_ROOT_FACTOR 1.5
/* A body may clip the other's face if it is at least this share of its size. Its outline then has
 * every face that stays in the margin over this share of the smaller radius. */
#define MIN_CLIPPING_SIZE 0.5
#define CLIPPING_REACH 0.5
/* Exchanges of a vertex in finding a hull's height. */
#define MAX_HEIGHT_STEPS 32

#endif
