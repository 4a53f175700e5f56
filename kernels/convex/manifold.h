/* The contact manifold: a few points that span the region where two bodies touch.
 *
 *   1. Find each body's supporting face at the main contact, and project it along the normal.
 *   2. Clip the two against each other.
 *   3. Reduce the overlap's vertices: keep the deepest, and then each that is farthest from
 *      those kept. That does not maximise their area. A line keeps only its two ends. */
#ifndef ABUT_CONVEX_MANIFOLD_H
#define ABUT_CONVEX_MANIFOLD_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/clipping.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/support.h"
#include "convex/tolerances.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

typedef struct {
    vector2 at;    /* in the tangent plane, from the main contact */
    matrix2 share; /* of a mismatch, that a's point slides by; b's makes up the rest */
    mask main;     /* it is the main contact itself, and no vertex of the overlap */
} manifold_point;

typedef struct {
    projected_face faces[2];
    vector axes[2];                    /* of the tangent plane */
    manifold_point points[MAX_POINTS]; /* padded by repeating the first */
    real count;
    real dimension; /* 0 for a point, 1 for a line and 2 for an area */
} manifold;

/* Edge number `which` of each lane. */
INLINE vector2 edge_of(const projected_face *face, real which) {
    vector2 result = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < face->max_count; k++) {
        result = choose_vector2(equal(which, splat((scalar)k)),
                                from_to(face->vertices[k], face->vertices[k + 1]), result);
    }
    return result;
}

/* How a vertex of the overlap moves, for the derivatives. A vertex of a stays put on a, a vertex of
 * b slides freely over a, and a crossing slides along a's edge. */
INLINE matrix2 sliding_share(const manifold *m, const clip_vertex *vertex) {
    mask of_b = no_lanes();
    ROLLED for (int k = 0; k < m->faces[SIDE_B].max_count; k++) {
        of_b |= equal(vertex->source, splat((scalar)(2 * k + SIDE_B)));
    }
    matrix2 share = {one_if(of_b), REAL(0), REAL(0), one_if(of_b)};
    mask crossing = greater(vertex->clipper, REAL(NO_EDGE));
    if (any_lane(crossing)) {
        /* The slide along a is the mismatch's part across b, over the sine between the edges. */
        real own_edge = REAL(0.5) * (vertex->source - one_if(of_b));
        vector2 a = edge_of(&m->faces[SIDE_A], choose(of_b, vertex->clipper, own_edge));
        vector2 b = edge_of(&m->faces[SIDE_B], choose(of_b, own_edge, vertex->clipper));
        real sine = cross2(a, b);
        mask askew =
            greater(square(sine), REAL(LEVEL_SLOPE * LEVEL_SLOPE) * dot2(a, a) * dot2(b, b));
        a = scale2(zero_unless(askew, reciprocal(sine)), a);
        share.xx = choose(crossing, a.x * b.y, share.xx);
        share.xy = zero_unless(crossing, -a.x * b.x);
        share.yx = zero_unless(crossing, a.y * b.y);
        share.yy = choose(crossing, -a.y * b.x, share.yy);
    }
    return share;
}

INLINE void take_if(mask better, const clip_vertex *vertex, real score, clip_vertex *best) {
    best->at = choose_vector2(better, vertex->at, best->at);
    best->source = choose(better, vertex->source, best->source);
    best->clipper = choose(better, vertex->clipper, best->clipper);
    best->score = choose(better, score, best->score);
}

/* Drops the vertices that are more than `max_extra_gap` farther apart than the main contact, and
 * returns the deepest. Its score is how much deeper than the main contact it is. */
INLINE clip_vertex find_deepest(const manifold *m, clip_vertex *list, int count,
                                real max_extra_gap) {
    clip_vertex deepest = {{REAL(0), REAL(0)}, REAL(0), REAL(NO_EDGE), REAL(-LARGEST)};
    ROLLED for (int k = 0; k < count; k++) {
        real depth =
            height_at(&m->faces[SIDE_A], list[k].at) - height_at(&m->faces[SIDE_B], list[k].at);
        list[k].score = choose(greater(-depth, max_extra_gap), REAL(-LARGEST), list[k].score);
        mask deeper =
            greater(list[k].score, REAL(0)) & greater(depth, deepest.score + REAL(POINT_NOISE));
        take_if(deeper, &list[k], depth, &deepest);
    }
    return deepest;
}

/* Each vertex's score is its squared distance from the nearest point kept. This updates them for
 * the point just `kept`, and puts the highest in `farthest` if it beats the score already there. */
INLINE void find_farthest(clip_vertex *list, int count, vector2 kept, clip_vertex *farthest) {
    ROLLED for (int k = 0; k < count; k++) {
        vector2 apart = from_to(kept, list[k].at);
        list[k].score = minimum(list[k].score, dot2(apart, apart));
        take_if(greater(list[k].score, REAL(FARTHER_FACTOR) * farthest->score), &list[k],
                list[k].score, farthest);
    }
}

/* Whether some vertex is off the line through the first two points, by more than the root of
 * `distinct`. */
INLINE mask spans_area(const manifold *m, const clip_vertex *list, int count, vector2 first,
                       const clip_vertex *second, real distinct) {
    vector2 line = from_to(first, second->at);
    mask wide = no_lanes();
    ROLLED for (int k = 0; k < count; k++) {
        real area = cross2(line, from_to(first, list[k].at));
        wide |= greater(list[k].score, REAL(0)) & greater(square(area), distinct * second->score);
    }
    return wide & mask_not(is_edge(&m->faces[SIDE_A]) | is_edge(&m->faces[SIDE_B]));
}

/* Step 3. */
INLINE void reduce_manifold(manifold *m, clip_vertex *list, int count, int max_points,
                            real max_extra_gap, bool for_derivatives) {
    /* On a tilted disc, or between a large face's chosen vertices, the main contact is deeper than
     * any. */
    clip_vertex first = find_deepest(m, list, count, max_extra_gap);
    mask main = less(first.score, REAL(-MANIFOLD_NOISE));
    first.at = choose_vector2(main, make_vector2(REAL(0), REAL(0)), first.at);

    clip_vertex last = first;
    real distinct = square(REAL(MANIFOLD_NOISE));
    m->count = REAL(1);
    ROLLED for (int k = 0;; k++) {
        mask padding = mask_not(less(splat((scalar)k), m->count));
        take_if(padding, &first, REAL(0), &last);
        matrix2 still = {REAL(0), REAL(0), REAL(0), REAL(0)};
        m->points[k].at = last.at;
        m->points[k].main = main & (padding | all_if(k == 0));
        m->points[k].share = for_derivatives ? sliding_share(m, &last) : still;
        if (k > 0 && k + 1 == max_points) {
            return;
        }

        clip_vertex next = first;
        next.score = distinct;
        find_farthest(list, count, last.at, &next);
        mask found = greater(next.score, distinct);
        if (k > 0) {
            found &= greater(m->dimension, REAL(1));
        } else {
            /* The second point tells the dimension, so it is looked for even if it is not wanted.
             */
            distinct += REAL(MIN_POINT_SPREAD) * next.score;
            m->dimension = one_if(found) +
                           one_if(found & spans_area(m, list, count, first.at, &next, distinct));
            if (max_points == 1) {
                return;
            }
        }
        m->count += one_if(found & equal(m->count, splat((scalar)(k + 1))));
        last = next;
    }
}

/* The sine of a manifold's angle, which is at most 0.5, from two terms of its series. */
INLINE real manifold_sine(float angle) {
    real x = splat((scalar)angle);
    return maximum(x - REAL(1.0 / 6) * x * x * x, REAL(MIN_MANIFOLD_SINE));
}

/* Two edges touch along a line only if they are nearly parallel, and stay close over the shorter.
 */
INLINE mask edges_line_up(const convex_pair *pair, const supporting_face *a,
                          const supporting_face *b, const manifold *m, real sine) {
    real skew = absolute(cross2(m->faces[SIDE_A].across, m->faces[SIDE_B].across));
    real shorter =
        REAL(2) * square_root(minimum(length_squared(a->first), length_squared(b->first)));
    real width = REAL(MAX_EDGES_APART) *
                 minimum(pair->size[SIDE_A].inner_radius, pair->size[SIDE_B].inner_radius);
    return less(skew, sine) & less(skew * shorter, width + REAL(POINT_NOISE));
}

/* at               the main contact
 * sine             a face or an edge takes part if it is level to within this
 * max_extra_gap    points more than this farther apart than the main contact are left out
 * max_points       from 1 to MAX_POINTS
 * for_derivatives  whether to find how each point slides */
OUTLINED void find_manifold(const convex_pair *pair, const contact_estimate *at, real sine,
                            real max_extra_gap, int max_points, bool for_derivatives, manifold *m) {
    ASSERT(max_points >= 1 && max_points <= MAX_POINTS);

    /* Step 1. If either face is a vertex, the main contact is all there is. */
    const vector n = at->normal;
    vector normal_b = normal_of_b(pair, n);
    supporting_face a = supporting_face_of(shape_of(pair, SIDE_A), at->points.a, n, sine);
    supporting_face b = supporting_face_of(shape_of(pair, SIDE_B), at->points.b, normal_b, sine);
    mask clipped =
        mask_not(equal(a.count, REAL(1)) | equal(b.count, REAL(1)) | less(max_extra_gap, REAL(0)));
    a.count = zero_unless(clipped, a.count);
    b.count = zero_unless(clipped, b.count);
    a.listed &= clipped;
    b.listed &= clipped;
    m->axes[0] = perpendicular(n);
    m->axes[1] = cross(n, m->axes[0]);
    vector axes_b[2] = {apply(&pair->to_b, m->axes[0]), apply(&pair->to_b, m->axes[1])};
    project_face(shape_of(pair, SIDE_A), &a, at->points.a, m->axes, n, &m->faces[SIDE_A]);
    project_face(shape_of(pair, SIDE_B), &b, at->points.b, axes_b, opposite(normal_b),
                 &m->faces[SIDE_B]);

    /* Step 2. */
    mask two_edges = is_edge(&m->faces[SIDE_A]) & is_edge(&m->faces[SIDE_B]);
    clipped &= mask_not(two_edges) | edges_line_up(pair, &a, &b, m, sine);
    clip_vertex list[MAX_CLIP_VERTICES];
    int count = clip_faces(m->faces, clipped, list);

    reduce_manifold(m, list, count, max_points, max_extra_gap, for_derivatives);
}

#endif
