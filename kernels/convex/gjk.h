/* The distance from r to the cores' Minkowski difference (Gilbert, Johnson and Keerthi, 1988). The
 * nearest part of each simplex is chosen by signs, since lengths would lose half their digits. */
#ifndef ABUT_CONVEX_GJK_H
#define ABUT_CONVEX_GJK_H

#include "abi/field.h"
#include "convex/minkowski.h"
#include "convex/simplex.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/lanes.h"

/* Over the smaller outer radius. */
#define DISTANCE_TOLERANCE BY_PRECISION(1e-5, 1e-10)

INLINE real distance_tolerance(const convex_pair *pair) {
    return REAL(LENGTH_NOISE) + REAL(DISTANCE_TOLERANCE) * minimum(pair->size[SIDE_A].outer_radius,
                                                                   pair->size[SIDE_B].outer_radius);
}

/* Corners that are not in use repeat the first. */
typedef struct {
    minkowski_vertex corners[4]; /* the last only if it holds r */
    mask edge, face;             /* whether it has at least two corners, and three */
    mask clockwise;              /* the face, seen from r */
    mask holds;
} simplex;

/* Makes `found` the first corner, and keeps those of the others that the nearest part needs. If r
 * is already `on` the simplex, to within rounding, it keeps them all. */
INLINE void add_corner(simplex *s, const minkowski_vertex *found, vector r, mask on, mask going) {
    vector offset = subtract(r, found->w);
    vector edges[3];
    vector moments[3];
    vector normals[3];
    mask used[3] = {all_lanes(), s->edge, s->face};
    mask ahead[3];
    mask pulls[3];
    mask pulled[3];
    mask near[3];
    real misses[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        edges[k] = subtract(s->corners[k].w, found->w);
        moments[k] = cross(edges[k], offset);
        ahead[k] = used[k] & greater(dot(edges[k], offset), REAL(0));
        misses[k] =
            choose(ahead[k], length_squared(moments[k]) * reciprocal(length_squared(edges[k])),
                   REAL(LARGEST));
    }
    /* Face k has edges k and k + 1. Each edge's nearest point may be pulled towards the other. */
    UNROLLED for (int k = 0; k < 3; k++) {
        int next = (k + 1) % 3;
        normals[k] = stable_cross(edges[k], edges[next]);
        vector far_edge = subtract(s->corners[next].w, s->corners[k].w);
        near[k] = greater(dot(cross(far_edge, subtract(r, s->corners[k].w)), normals[k]), REAL(0));
        pulls[k] = used[k] & used[next] & greater(dot(moments[k], normals[k]), REAL(0));
        pulled[k] = used[k] & used[next] & less(dot(moments[next], normals[k]), REAL(0));
    }
    mask keep[3];
    mask within = s->face;
    real least = minimum(minimum(misses[0], misses[1]), misses[2]);
    mask taken = no_lanes();
    mask faces[3];
    mask best_edges[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        real height = dot(normals[k], offset);
        mask outside = negate(s->face) | less(choose(s->clockwise, height, -height), REAL(0));
        within &= negate(outside);
        faces[k] = negate(taken) & pulls[k] & pulled[k] & near[k] & outside;
        taken |= faces[k];
    }
    UNROLLED for (int k = 0; k < 3; k++) {
        best_edges[k] = negate(taken) & ahead[k] & negate(pulls[k] | pulled[(k + 2) % 3]);
        taken |= best_edges[k];
    }
    UNROLLED for (int k = 0; k < 3; k++) {
        mask nearest = negate(taken) & ahead[k] & negate(greater(misses[k], least));
        keep[k] = (faces[k] | faces[(k + 2) % 3] | best_edges[k] | nearest | on) & used[k];
        taken |= nearest;
    }
    mask holds = going & s->face & (within | on);
    mask moving = going & negate(holds);
    s->holds |= holds;
    s->corners[3] = choose_corner(holds, found, &s->corners[3]);

    minkowski_vertex second = choose_corner(keep[2], &s->corners[2], found);
    mask edge = keep[0] | keep[1] | keep[2];
    mask face = (keep[0] & keep[1]) | (keep[2] & (keep[0] | keep[1]));
    minkowski_vertex third = choose_corner(keep[2], &s->corners[2], &s->corners[1]);
    third = choose_corner(face, &third, found);
    second = choose_corner(keep[1], &s->corners[1], &second);
    second = choose_corner(keep[0], &s->corners[0], &second);
    s->corners[0] = choose_corner(moving, found, &s->corners[0]);
    s->corners[1] = choose_corner(moving, &second, &s->corners[1]);
    s->corners[2] = choose_corner(moving, &third, &s->corners[2]);
    s->edge = choose_mask(moving, edge, s->edge);
    s->face = choose_mask(moving, face, s->face);
}

/* From the simplex's nearest point towards r. It is at right angles to the simplex however near r
 * is, and the nudge gives it a direction if r is on a line. */
INLINE vector simplex_normal(simplex *s, vector r) {
    vector offset = subtract(r, s->corners[0].w);
    vector edge = scale(REAL(1e4), subtract(s->corners[1].w, s->corners[0].w));
    offset = scale(reciprocal(largest(magnitudes(offset)) + REAL(TINY)), offset);
    vector nudge = scale(REAL(0.01 * ROUNDING), make_vector(REAL(0.31), REAL(0.57), REAL(0.76)));
    vector line = cross(add(cross(edge, offset), cross(edge, nudge)), scale(REAL(1e4), edge));
    vector face = triangle_normal(s->corners[0].w, s->corners[1].w, s->corners[2].w);
    s->clockwise = less(dot(face, offset), REAL(0));
    face = choose_vector(s->clockwise, opposite(face), face);
    return choose_vector(s->face, face,
                         unit_vector(choose_vector(s->edge, line, add(offset, nudge))));
}

/* Leaves a tetrahedron in the lanes where the cores overlap, and the answer in the others. It tries
 * the normal `best` first. */
OUTLINED void find_nearest(const convex_pair *pair, vector r, vector best, real tolerance,
                           mask wanted, simplex *result, search_result *found) {
    real evaluations = one_if(wanted);
    simplex s;
    s.corners[0] = s.corners[1] = s.corners[2] = s.corners[3] = support_corner(pair, best, wanted);
    s.edge = s.face = s.holds = no_lanes();
    real lower = dot(best, subtract(r, s.corners[0].w));
    real upper = REAL(0);
    vector n = best;
    mask going = wanted;
    ROLLED for (int iteration = 0; iteration < MAX_CUTS; iteration++) {
        n = simplex_normal(&s, r);
        upper = dot(n, subtract(r, s.corners[0].w));
        real allowed = widened(tolerance, iteration);
        /* At touching, the simplex has no normal of its own to improve on the best. */
        going &= negate(less(upper - lower, allowed) & less(upper, allowed));
        if (!any_lane(going)) {
            break;
        }
        minkowski_vertex next = support_corner(pair, n, going);
        real rise = dot(n, subtract(next.w, s.corners[0].w));
        mask met = less(rise, allowed);
        mask better = going & (met | greater(upper - rise, lower + REAL(0.5 * LENGTH_NOISE)));
        best = choose_vector(better, n, best);
        lower = choose(better, upper - rise, lower);
        evaluations += one_if(going);
        going &= negate(met);
        add_corner(
            &s, &next, r,
            less(upper, widened(REAL(LENGTH_NOISE), iteration) * splat(iteration < 96 ? 1 : 8)),
            going);
        going &= negate(s.holds);
    }
    real miss = points_nearest(s.corners, add_scaled(r, -upper, n), &found->at.points);
    found->at.normal = best;
    found->bound = lower;
    found->evaluations = evaluations;
    found->closed = less(square_root(square(upper) + miss) - lower,
                         REAL(5) * distance_tolerance(pair) + REAL(4 * LENGTH_NOISE) * upper);
    *result = s;
}

#endif
