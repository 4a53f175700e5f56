/* GJK's simplex: which part of it is nearest to the target r, and the direction from there to r.
 *
 * This takes the place of Johnson's distance subalgorithm. The Voronoi region of r is found from
 * signs alone, since comparing lengths would lose half their digits. Only the regions that touch
 * the newest vertex need testing: that vertex was found beyond all the rest. */
#ifndef ABUT_CONVEX_SIMPLEX_H
#define ABUT_CONVEX_SIMPLEX_H

#include "convex/minkowski.h"
#include "convex/triangle.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

/* Keeps the triple product of short edges from underflow. */
#define SIMPLEX_EDGE_SCALE 1e4
/* Gives a direction if r is exactly on a vertex or an edge. It is too small to change any other. */
#define SIMPLEX_NUDGE (0.01 * ROUNDING)

/* Vertex 0 is the newest, and vertices that are not in use repeat it. */
typedef struct {
    minkowski_vertex
        *vertices; /* room for four, of which the last is in use only once it encloses r */
    mask has_edge, has_face; /* whether it has at least two vertices, and three */
    mask clockwise;          /* the triangle, seen from r */
    mask encloses;           /* it is a tetrahedron round r, and will not change again */
} simplex;

INLINE void begin_simplex(simplex *s, const minkowski_vertex *first) {
    UNROLLED for (int k = 0; k < 4; k++) { s->vertices[k] = *first; }
    s->has_edge = s->has_face = s->clockwise = s->encloses = no_lanes();
}

/* Where r lies about a new vertex A. Edge k joins A to old vertex k, and face k is between edges k
 * and k + 1. The tests of a face are on r's projection into its plane. */
typedef struct {
    mask used[3];         /* the simplex has old vertex k */
    mask ahead[3];        /* r projects onto edge k on the old vertex's side of A */
    real miss_squared[3]; /* the square of r's distance from that edge's line, if so */
    mask inside_first[3]; /* r is on face k's side of edge k */
    mask inside_last[3];  /* and of edge k + 1 */
    mask inside_far[3];   /* and of the edge opposite A */
    mask outside[3];      /* r is beyond face k of the tetrahedron, or there is no tetrahedron */
} voronoi_tests;

/* The last nearest point may be on a face's far edge, with r's foot inside that edge by less than a
 * rounding. If the face is then refused, the simplex gets worse, and GJK can cycle. So a `lenient`
 * test allows for that rounding, at some cost. */
INLINE voronoi_tests test_regions(const simplex *s, vector apex, vector r, bool lenient) {
    voronoi_tests t;
    t.used[0] = all_lanes();
    t.used[1] = s->has_edge;
    t.used[2] = s->has_face;
    vector offset = subtract(r, apex);
    vector edges[3];
    vector moments[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        edges[k] = subtract(s->vertices[k].w, apex);
        moments[k] = cross(edges[k], offset);
        t.ahead[k] = t.used[k] & greater(dot(edges[k], offset), REAL(0));
        t.miss_squared[k] =
            choose(t.ahead[k], length_squared(moments[k]) * reciprocal(length_squared(edges[k])),
                   REAL(LARGEST));
    }
    UNROLLED for (int k = 0; k < 3; k++) {
        int next = (k + 1) % 3;
        mask exists = t.used[k] & t.used[next];
        vector normal = stable_cross(edges[k], edges[next]);
        vector far_edge = subtract(s->vertices[next].w, s->vertices[k].w);
        real inside = dot(cross(far_edge, subtract(r, s->vertices[k].w)), normal);
        if (lenient) {
            inside +=
                REAL(POINT_NOISE) * largest(magnitudes(far_edge)) * largest(magnitudes(normal));
        }
        t.inside_far[k] = greater(inside, REAL(0));
        t.inside_first[k] = exists & greater(dot(moments[k], normal), REAL(0));
        t.inside_last[k] = exists & less(dot(moments[next], normal), REAL(0));
        real height = dot(normal, offset);
        t.outside[k] = mask_not(s->has_face) | less(choose(s->clockwise, height, -height), REAL(0));
    }
    return t;
}

/* Says which old vertices the nearest part needs, besides A. The first region to claim a lane has
 * it, and a lane that none claims is in the region of A alone. */
INLINE void choose_region(const voronoi_tests *t, mask *keep) {
    mask claimed = no_lanes();

    /* Face regions: r is beyond the face, and inside its three edges. */
    mask in_face[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        in_face[k] = mask_not(claimed) & t->inside_first[k] & t->inside_last[k] & t->inside_far[k] &
                     t->outside[k];
        claimed |= in_face[k];
    }

    /* Edge regions: r is ahead of A, and inside neither of the faces that share the edge. */
    mask in_edge[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        in_edge[k] = mask_not(claimed) & t->ahead[k] &
                     mask_not(t->inside_first[k] | t->inside_last[(k + 2) % 3]);
        claimed |= in_edge[k];
    }

    /* Rounding can make the signs contradict each other. The nearest edge is then as good as any.
     */
    real least = minimum(minimum(t->miss_squared[0], t->miss_squared[1]), t->miss_squared[2]);
    UNROLLED for (int k = 0; k < 3; k++) {
        mask nearest =
            mask_not(claimed) & t->ahead[k] & mask_not(greater(t->miss_squared[k], least));
        claimed |= nearest;
        keep[k] = in_face[k] | in_face[(k + 2) % 3] | in_edge[k] | nearest;
    }
}

/* Makes `added` vertex 0, with up to two kept vertices after it in their old order. */
INLINE void reduce_simplex(simplex *s, const minkowski_vertex *added, const mask *keep,
                           mask changing) {
    mask has_edge = keep[0] | keep[1] | keep[2];
    mask has_face = (keep[0] & keep[1]) | (keep[2] & (keep[0] | keep[1]));
    minkowski_vertex second = choose_vertex(keep[2], &s->vertices[2], added);
    second = choose_vertex(keep[1], &s->vertices[1], &second);
    second = choose_vertex(keep[0], &s->vertices[0], &second);
    minkowski_vertex third = choose_vertex(keep[2], &s->vertices[2], &s->vertices[1]);
    third = choose_vertex(has_face, &third, added);

    s->vertices[0] = choose_vertex(changing, added, &s->vertices[0]);
    s->vertices[1] = choose_vertex(changing, &second, &s->vertices[1]);
    s->vertices[2] = choose_vertex(changing, &third, &s->vertices[2]);
    s->has_edge = choose_mask(changing, has_edge, s->has_edge);
    s->has_face = choose_mask(changing, has_face, s->has_face);
    ASSERT_LANES(s->has_face, s->has_edge);
}

/* Starts from the part of a triangle that is nearest to r. Its vertices may repeat, and
 * may be the simplex's own. */
INLINE void resume_simplex(simplex *s, const minkowski_vertex *triangle, vector r) {
    vector n = triangle_normal(triangle);
    vector foot = add_scaled(r, -dot(n, subtract(r, triangle[0].w)), n);
    triangle_point at = locate_on_triangle(triangle, foot);
    mask has_first = greater(REAL(1) - at.up, at.along);
    mask has_second = greater(at.along, REAL(0));
    mask has_third = greater(at.up, REAL(0));
    has_third &= mask_not(has_second) |
                 greater(length_squared(subtract(triangle[2].w, triangle[1].w)), REAL(0));

    /* The first vertex that has weight leads, and the others are kept after it. */
    minkowski_vertex lead = choose_vertex(has_second, &triangle[1], &triangle[2]);
    lead = choose_vertex(has_first, &triangle[0], &lead);
    mask keep[3];
    keep[0] = no_lanes();
    keep[1] = has_second & has_first;
    keep[2] = has_third & (has_first | has_second);
    UNROLLED for (int k = 0; k < 4; k++) { s->vertices[k] = triangle[k % 3]; }
    s->has_edge = s->has_face = s->clockwise = s->encloses = no_lanes();
    reduce_simplex(s, &lead, keep, all_lanes());
}

/* Adds a vertex in the `active` lanes, and drops those that the nearest part does not need.
 *
 * Where r is already `on` the simplex to within rounding, the signs mean nothing. Every vertex is
 * then kept, so that the simplex grows to a tetrahedron for EPA. */
INLINE void add_vertex(simplex *s, const minkowski_vertex *added, vector r, mask on, bool lenient,
                       mask active) {
    ASSERT_LANES(active, mask_not(s->encloses));
    voronoi_tests t = test_regions(s, added->w, r, lenient);

    /* The interior region: r is behind all three new faces, and was in front of the old one. */
    mask interior = mask_not(t.outside[0] | t.outside[1] | t.outside[2]);
    mask encloses = active & s->has_face & (interior | on);
    s->encloses |= encloses;
    s->vertices[3] = choose_vertex(encloses, added, &s->vertices[3]);

    mask keep[3];
    choose_region(&t, keep);
    UNROLLED for (int k = 0; k < 3; k++) { keep[k] = (keep[k] | on) & t.used[k]; }
    reduce_simplex(s, added, keep, active & mask_not(encloses));
}

/* The unit vector from the simplex's nearest point towards r. It is built at right angles to the
 * simplex, rather than by subtracting that point, so it stays accurate however near r is. It also
 * records which way the triangle winds, so call it before each add_vertex. */
INLINE vector search_direction(simplex *s, vector r) {
    vector offset = subtract(r, s->vertices[0].w);
    offset = scale(reciprocal(largest(magnitudes(offset)) + REAL(TINY)), offset);
    /* The nudge is along no axis or diagonal, where a shape's edges are likely to be. */
    vector nudge = scale(REAL(SIMPLEX_NUDGE), make_vector(REAL(0.31), REAL(0.57), REAL(0.76)));

    vector edge = scale(REAL(SIMPLEX_EDGE_SCALE), subtract(s->vertices[1].w, s->vertices[0].w));
    vector from_edge =
        cross(add(cross(edge, offset), cross(edge, nudge)), scale(REAL(SIMPLEX_EDGE_SCALE), edge));
    vector from_vertex = add(offset, nudge);

    vector from_face = triangle_normal(s->vertices);
    s->clockwise = less(dot(from_face, offset), REAL(0));
    from_face = choose_vector(s->clockwise, opposite(from_face), from_face);
    return choose_vector(s->has_face, from_face,
                         unit_vector(choose_vector(s->has_edge, from_edge, from_vertex)));
}

#endif
