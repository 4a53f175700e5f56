/* The contact patch: the overlap of the two bodies' facets, seen along the normal.
 *
 * Every corner of the overlap is where one facet's edge starts, once the other facet has clipped
 * it. The deepest is kept, and then each that is farthest from those kept. */
#ifndef ABUT_CONVEX_MANIFOLD_H
#define ABUT_CONVEX_MANIFOLD_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "convex/minkowski.h"
#include "convex/support.h"
#include "math/matrix3.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/convex/polytope.h"
#include "simd/lanes.h"

#define MAX_CORNERS 32 /* of a larger face, this many are spread round it */
/* Two segments share a line only while they stay within this many inner radii of each other. */
#define SEGMENTS_APART 0.1

/* A facet over the tangent plane, measured from the main contact's point on that body. */
typedef struct {
    vector2 corners[MAX_CORNERS + 1]; /* anticlockwise, and then the first again */
    real count;
    int most;
    real height; /* along the normal, at the origin */
    vector2 slope;
    vector2 across, roll_slope; /* a segment rolls along `across`, with this radius */
    real roll;
} outline;

typedef struct {
    vector2 at;
    matrix2 share; /* of a mismatch, that a's point slides by; b's makes up the rest */
    mask main;     /* it is the main contact, and no corner */
} manifold_point;

typedef struct {
    outline of[2];
    vector axes[2];
    manifold_point points[MAX_POINTS];
    real count, dimension;
} manifold;

INLINE real height_at(const outline *o, vector2 at) { return o->height + dot2(o->slope, at); }
INLINE real roll_at(const outline *o, vector2 at) { return o->roll + dot2(o->roll_slope, at); }

/* `axes` and `n` are the tangent plane's, in this body's own axes. */
INLINE void trace_outline(const loaded_shape *shape, const supporting_face *f, vector point,
                          const vector *axes, vector n, outline *o) {
    vector center = subtract(f->center, point);
    vector2 middle = to_plane(axes, center);
    vector2 first = to_plane(axes, f->first);
    vector2 second = to_plane(axes, f->second);
    mask segment = equal(f->count, REAL(2));
    mask listed = f->listed;
    vector2 spread = scale2(reciprocal(dot2(first, first) + REAL(TINY)), first);
    o->slope = choose_vector2(segment, scale2(dot(n, f->first), spread),
                              scale2(-reciprocal(dot(n, f->normal)), to_plane(axes, f->normal)));
    o->height = dot(n, center) - dot2(o->slope, middle);
    o->across = left_of(scale2(square_root(dot2(first, first)), spread));
    o->roll_slope = scale2(REAL(0.5) * (f->roll[0] - f->roll[1]), spread);
    o->roll = REAL(0.5) * (f->roll[0] + f->roll[1]) - dot2(o->roll_slope, middle);
    o->count = minimum(f->count, REAL(MAX_CORNERS));

    /* The corners turn by 180°, 90° or 45°. A listed face is anticlockwise about its own normal. */
    mask disc = greater(f->count, REAL(5));
    mask reversed = less(dot(n, f->normal), REAL(0));
    real cosine = choose(disc, REAL(0.7071067811865476), -one_if(segment));
    real sine = with_sign_of(cross2(first, second), choose(disc, cosine, one_if(negate(segment))));
    vector2 angle = {REAL(1), REAL(0)};
    real stride = f->count * reciprocal(maximum(o->count, REAL(1)));
    ROLLED for (o->most = 0; any_lane(greater(o->count, splat((scalar)o->most))); o->most++) {
        real k = splat((scalar)o->most);
        vector2 at = {middle.x + angle.x * first.x + angle.y * second.x,
                      middle.y + angle.x * first.y + angle.y * second.y};
        vector2 turned = {cosine * angle.x - sine * angle.y, sine * angle.x + cosine * angle.y};
        angle = turned;
        if (any_lane(listed)) {
            real index = clamp(choose(reversed, o->count - REAL(1) - k, k) * stride + REAL(0.25),
                               REAL(0), f->count - REAL(1));
            vector row = listed_vertex(shape, f, index);
            at = choose_vector2(listed, to_plane(axes, subtract(row, point)), at);
        }
        o->corners[o->most] =
            o->most == 0 ? at : choose_vector2(less(k, o->count), at, o->corners[0]);
    }
    o->corners[o->most] = o->most ? o->corners[0] : middle;
}

typedef struct {
    vector2 at;
    real source;  /* twice the edge's number, plus its side */
    real clipper; /* the other's edge that it starts on, or -1 */
    real score;   /* -LARGEST in the lanes that lack it */
} candidate;

/* Adds the start of each of one side's edges that the other's outline leaves. A segment clips by
 * its two ends alone, and only another segment. */
INLINE int clip_edges(const manifold *m, int side, mask wanted, real noise, candidate *list,
                      int count) {
    const outline *own = &m->of[side];
    const outline *other = &m->of[1 - side];
    mask by_segment = equal(other->count, REAL(2));
    wanted &= negate(by_segment) | equal(own->count, REAL(2));
    ROLLED for (int i = 0; i < own->most && any_lane(wanted); i++) {
        vector2 from = own->corners[i];
        vector2 edge = from_to(from, own->corners[i + 1]);
        real enter = REAL(0);
        real leave = REAL(1);
        real clipper = REAL(-1);
        ROLLED for (int j = 0; j < other->most; j++) {
            vector2 along = from_to(other->corners[j], other->corners[j + 1]);
            vector2 inward = choose_vector2(by_segment, along, left_of(along));
            real inside = dot2(inward, from_to(other->corners[j], from));
            real rate = dot2(inward, edge);
            real slack = noise * (absolute(along.x) + absolute(along.y));
            real crossing = -inside * reciprocal(rate);
            mask out = less(inside, -slack);
            mask end_out = less(inside + rate, -slack);
            mask later = out & greater(crossing, enter);
            enter = choose(later, crossing, enter);
            clipper = choose(later, splat((scalar)j), clipper);
            leave = choose(
                end_out, choose(out, REAL(-1), minimum(leave, maximum(crossing, REAL(0)))), leave);
        }
        mask kept = wanted & less(splat((scalar)i), own->count) & negate(greater(enter, leave)) &
                    negate(by_segment & greater(clipper, REAL(-1)));
        if (any_lane(kept)) {
            candidate c = {{from.x + enter * edge.x, from.y + enter * edge.y},
                           splat((scalar)(2 * i + side)),
                           clipper,
                           choose(kept, REAL(LARGEST), REAL(-LARGEST))};
            list[count++] = c;
        }
    }
    return count;
}

/* Edge number `which` of each lane. */
INLINE vector2 edge_of(const outline *o, real which) {
    vector2 result = {REAL(0), REAL(0)};
    ROLLED for (int k = 0; k < o->most; k++) {
        result = choose_vector2(equal(which, splat((scalar)k)),
                                from_to(o->corners[k], o->corners[k + 1]), result);
    }
    return result;
}

/* A corner of a stays put on a, a corner of b slides freely over a, and a crossing slides along
 * a's edge. */
INLINE matrix2 sliding_share(const manifold *m, const candidate *c) {
    real half = REAL(0.5) * c->source;
    mask of_b = no_lanes();
    mask crossing = greater(c->clipper, REAL(-1));
    ROLLED for (int k = 0; k < m->of[SIDE_B].most; k++) {
        of_b |= equal(c->source, splat((scalar)(2 * k + 1)));
    }
    matrix2 share = {one_if(of_b), REAL(0), REAL(0), one_if(of_b)};
    if (any_lane(crossing)) {
        vector2 a = edge_of(&m->of[SIDE_A], choose(of_b, c->clipper, half));
        vector2 b = edge_of(&m->of[SIDE_B], choose(of_b, half - REAL(0.5), c->clipper));
        real sine = cross2(a, b);
        a = scale2(
            where(greater(square(sine), REAL(LEVEL_SLOPE * LEVEL_SLOPE) * dot2(a, a) * dot2(b, b)),
                  reciprocal(sine)),
            a);
        share.xx = choose(crossing, a.x * b.y, share.xx);
        share.xy = where(crossing, -a.x * b.x);
        share.yx = where(crossing, a.y * b.y);
        share.yy = choose(crossing, -a.y * b.x, share.yy);
    }
    return share;
}

INLINE void take_if(mask better, const candidate *c, real score, candidate *best) {
    best->at = choose_vector2(better, c->at, best->at);
    best->source = choose(better, c->source, best->source);
    best->clipper = choose(better, c->clipper, best->clipper);
    best->score = choose(better, score, best->score);
}

INLINE void select_points(manifold *m, candidate *list, int count, int most, real noise, real spare,
                          bool sliding) {
    vector2 origin = {REAL(0), REAL(0)};
    candidate first = {origin, REAL(0), REAL(-1), REAL(-LARGEST)};
    ROLLED for (int k = 0; k < count; k++) {
        real depth = height_at(&m->of[SIDE_A], list[k].at) - height_at(&m->of[SIDE_B], list[k].at);
        list[k].score = choose(greater(-depth, spare), REAL(-LARGEST), list[k].score);
        take_if(greater(list[k].score, REAL(0)) & greater(depth, first.score + noise), &list[k],
                depth, &first);
    }
    /* On a tilted disc, or between a face's chosen corners, the main contact is deeper than any. */
    mask main = less(first.score, REAL(-4) * noise);
    first.at = choose_vector2(main, origin, first.at);
    candidate last = first;
    real distinct = square(REAL(4) * noise);
    m->count = REAL(1);
    m->dimension = REAL(0);
    ROLLED for (int chosen = 0;; chosen++) {
        manifold_point *point = &m->points[chosen];
        if (chosen < most) {
            mask repeated = negate(less(splat((scalar)chosen), m->count));
            take_if(repeated, &first, REAL(0), &last);
            point->at = last.at;
            point->main = main & (repeated | all_if(chosen == 0));
            matrix2 still = {REAL(0), REAL(0), REAL(0), REAL(0)};
            point->share = sliding ? sliding_share(m, &last) : still;
        }
        if (chosen > 0 && chosen + 1 >= most) {
            return;
        }
        candidate next = first;
        next.score = distinct;
        ROLLED for (int k = 0; k < count; k++) {
            vector2 apart = from_to(last.at, list[k].at);
            list[k].score = minimum(list[k].score, dot2(apart, apart));
            take_if(greater(list[k].score, REAL(1.001) * next.score), &list[k], list[k].score,
                    &next);
        }
        mask found = greater(next.score, distinct);
        if (chosen == 0) {
            vector2 line = from_to(first.at, next.at);
            distinct += REAL(1e-10) * next.score;
            mask wide = no_lanes();
            ROLLED for (int k = 0; k < count; k++) {
                real area = cross2(line, from_to(first.at, list[k].at));
                wide |=
                    greater(list[k].score, REAL(0)) & greater(square(area), distinct * next.score);
            }
            wide &=
                negate(equal(m->of[SIDE_A].count, REAL(2)) | equal(m->of[SIDE_B].count, REAL(2)));
            m->dimension = one_if(found) + one_if(found & wide);
        }
        found &= chosen == 0 ? all_if(most > 1) : greater(m->dimension, REAL(1));
        m->count += one_if(found & equal(m->count, splat((scalar)(chosen + 1))));
        last = next;
    }
}

/* Of an angle up to 0.5, and no less than rounding. */
INLINE real sine_of(float angle) {
    real x = splat((scalar)angle);
    return maximum(x - REAL(1.0 / 6) * x * x * x, REAL(4 * LEVEL_SLOPE));
}

/* Corners more than `spare` farther apart than the main contact are left out. `sliding` asks for
 * what the derivatives need. */
OUTLINED void find_manifold(const convex_pair *pair, const contact_estimate *at, real sine,
                            real spare, int most, bool sliding, manifold *m) {
    const vector n = at->normal;
    vector normal_b = normal_of_b(pair, n);
    supporting_face a = supporting_face_of(&pair->shape[SIDE_A], at->points.a, n, sine);
    supporting_face b = supporting_face_of(&pair->shape[SIDE_B], at->points.b, normal_b, sine);
    mask wide = negate(equal(a.count, REAL(1)) | equal(b.count, REAL(1)) | less(spare, REAL(0)));
    a.count = where(wide, a.count);
    b.count = where(wide, b.count);
    a.listed &= wide;
    b.listed &= wide;
    vector *axes = m->axes;
    axes[0] = perpendicular(n);
    axes[1] = cross(n, axes[0]);
    vector axes_b[2] = {apply(&pair->to_b, axes[0]), apply(&pair->to_b, axes[1])};
    trace_outline(&pair->shape[SIDE_A], &a, at->points.a, axes, n, &m->of[SIDE_A]);
    trace_outline(&pair->shape[SIDE_B], &b, at->points.b, axes_b, opposite(normal_b),
                  &m->of[SIDE_B]);

    real noise = REAL(4 * LENGTH_NOISE);
    mask segments = equal(a.count, REAL(2)) & equal(b.count, REAL(2));
    real skew = absolute(cross2(m->of[SIDE_A].across, m->of[SIDE_B].across));
    real shorter = REAL(2) * square_root(minimum(length_squared(a.first), length_squared(b.first)));
    real width = REAL(SEGMENTS_APART) *
                 minimum(pair->size[SIDE_A].inner_radius, pair->size[SIDE_B].inner_radius);
    wide &= negate(segments) | (less(skew, sine) & less(skew * shorter, width + noise));

    candidate list[2 * MAX_CORNERS];
    int count =
        clip_edges(m, SIDE_B, wide, noise, list, clip_edges(m, SIDE_A, wide, noise, list, 0));
    select_points(m, list, count, most, noise, spare, sliding);
}

#endif
