/* EPA, the expanding polytope algorithm: the penetration depth of two cores that overlap (van den
 * Bergen, "Proximity queries and penetration depth computation on 3D game objects", 2001).
 *
 * The depth is the distance from r to the boundary of the Minkowski difference, which holds r. It
 * has local minima, so a proof must show that the difference holds the whole ball of that radius
 * about r.
 *
 *   1. Start the polytope as GJK's tetrahedron round r.
 *   2. Find its face that is nearest to r. The polytope lies within the difference, so that face's
 *      depth is a lower bound.
 *   3. Find the support point along the face's normal. Moving b by that point's height parts the
 *      cores, so the height is an upper bound.
 *   4. Stop if the bounds have met, or if the polytope is full. It also stops if rounding leaves no
 *      face, or no way to add the point.
 *   5. Add the point: remove the faces that it sees, and join their horizon to it. Go to 2.
 *   6. Blend the witness points from the nearest face.
 *
 * It departs from the paper in having a fixed size, and in returning the best upper bound, so that
 * its result always parts the cores. A curved shape often fills the polytope first. descent.h and
 * epa_restart.h then go on from what it found. */
#ifndef ABUT_CONVEX_EPA_H
#define ABUT_CONVEX_EPA_H

#include "abi/field.h"
#include "convex/epa_polytope.h"
#include "convex/minkowski.h"
#include "convex/pair.h"
#include "convex/simplex.h"
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* EPA's working memory, which the restarts read afterwards, and what it proved. */
typedef struct {
    epa_polytope polytopes[LANES];
    real lower_bound;   /* the nearest face's depth */
    mask has_witnesses; /* it stopped because its bounds met, and so step 6 was taken */
} epa_state;

/* The cores' depth up to which an overlap is shallow. */
INLINE real shallow_limit(const convex_pair *pair) {
    const extent *a = &pair->size[SIDE_A];
    const extent *b = &pair->size[SIDE_B];
    real width = choose(less(a->outer_radius, b->outer_radius), a->width, b->width);
    return REAL(SHALLOW_SHARE) * width - pair->convex_radius;
}

/* The cores' points that made each of the polytope's vertices. The lanes add their vertices in
 * step, so one list serves them all. */
typedef struct {
    core_points points[EPA_MAX_VERTICES];
    int indices[LANES][EPA_MAX_VERTICES][2];
} vertex_sources;

INLINE void add_epa_vertex(const minkowski_vertex *vertex, vector r, int index, int lane,
                           epa_polytope *polytope, vertex_sources *sources) {
    set_vertex(polytope, index, subtract(vertex->w, r), lane);
    sources->indices[lane][index][SIDE_A] = (int)LANE(vertex->indices[SIDE_A], lane);
    sources->indices[lane][index][SIDE_B] = (int)LANE(vertex->indices[SIDE_B], lane);
}

/* Several triangles may share the nearest plane. Of those no deeper than `limit`, this takes the
 * one that holds r's foot on that plane, or else comes closest to it. */
INLINE void find_witnesses(const convex_pair *pair, const epa_polytope *polytopes,
                           const vertex_sources *sources, vector foot, real limit, mask wanted,
                           search_result *result) {
    real least = REAL(LARGEST);
    const minkowski_vertex first = {zero_vector(), sources->points[0], {REAL(0), REAL(0)}};
    minkowski_vertex triangle[3] = {first, first, first};
    int cursor[LANES] = {0};
    wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    ROLLED while (any_lane(wanted)) {
        FOR_EACH_LANE (lane, wanted) {
            for (int k = 0; k < 3; k++) {
                int vertex = polytopes[lane].face[cursor[lane] - 1][k];
                copy_lane(&triangle[k].points.a, &sources->points[vertex].a, lane);
                copy_lane(&triangle[k].points.b, &sources->points[vertex].b, lane);
                LANE(triangle[k].indices[SIDE_A], lane) =
                    (scalar)sources->indices[lane][vertex][SIDE_A];
                LANE(triangle[k].indices[SIDE_B], lane) =
                    (scalar)sources->indices[lane][vertex][SIDE_B];
            }
        }
        UNROLLED for (int k = 0; k < 3; k++) {
            triangle[k].w = difference_of(pair, triangle[k].points);
        }
        core_points points;
        real miss_squared = closest_on_triangle(triangle, foot, &points);
        mask nearer = wanted & less(miss_squared, least);
        result->at.points = choose_points(nearer, points, result->at.points);
        if (pair->polyhedral) {
            choose_triangle(nearer, triangle, result->simplex);
        }
        least = choose(nearer, miss_squared, least);
        wanted &= greater(least, REAL(LENGTH_NOISE * LENGTH_NOISE));
        wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    }
}

/* start   GJK's last simplex; only the lanes where it `encloses` r are solved
 * state   written
 * result  holds GJK's result, which is replaced in those lanes; its bound is minus the depth */
OUTLINED void epa(const convex_pair *pair, const simplex *start, epa_state *state,
                  search_result *result) {
    const vector r = pair->offset;
    const mask wanted = start->encloses;
    const real full_tolerance = REAL(EPA_TOLERANCE) * distance_tolerance(pair);
    /* Between polyhedra the bounds soon meet, and refinement would cost more than going on. */
    const real shallow = pair->polyhedral ? REAL(LARGEST) : shallow_limit(pair);
    epa_polytope *polytopes = state->polytopes;
    bit_set edges[EPA_MAX_VERTICES] = {0};
    face_queue new_faces;
    new_faces.count = 0;

    /* Step 1. */
    vertex_sources sources;
    UNROLLED for (int k = 0; k < 4; k++) { sources.points[k] = start->vertices[k].points; }
    FOR_EACH_LANE (lane, wanted) {
        UNROLLED for (int k = 0; k < 4; k++) {
            add_epa_vertex(&start->vertices[k], r, k, lane, &polytopes[lane], &sources);
        }
        begin_polytope(&polytopes[lane], &new_faces);
    }
    vector n = result->at.normal;
    vector best_normal = n;
    real upper = -result->bound;
    real lower = REAL(0);
    mask has_witnesses = no_lanes();

    mask active = wanted;
    ROLLED for (int apex = 4;; apex++) {
        /* Step 2. */
        set_face_planes(&new_faces);
        FOR_EACH_LANE (lane, active) {
            int slot = nearest_face(&polytopes[lane]);
            copy_normal(&n, &polytopes[lane], slot, lane);
            LANE(lower, lane) = polytopes[lane].depth[slot];
        }
        active &= less(lower, REAL(NO_FACE));

        /* Step 3. */
        minkowski_vertex next = minkowski_support(pair, n, active);
        result->evaluations += one_if(active);
        real height = dot(n, subtract(next.w, r));

        /* Step 4. The witness points come from the last face, so its normal is preferred. */
        real tolerance =
            REAL(EPA_TOLERANCE) * search_tolerance(pair) +
            zero_unless(greater(lower, shallow), REAL(EPA_DEEP_TOLERANCE) * absolute(lower));
        mask met = less(height - lower, tolerance);
        mask better = active & less(height, upper + zero_unless(met, tolerance));
        best_normal = choose_vector(better, n, best_normal);
        upper = choose(better, height, upper);
        has_witnesses |= better & met;
        active &= mask_not(met);
        if (apex == EPA_MAX_VERTICES || !any_lane(active)) {
            break;
        }

        /* Step 5. */
        sources.points[apex] = next.points;
        real expanded = REAL(0);
        FOR_EACH_LANE (lane, active) {
            add_epa_vertex(&next, r, apex, lane, &polytopes[lane], &sources);
            LANE(expanded, lane) = expand_polytope(&polytopes[lane], apex, edges, &new_faces);
        }
        active = greater(expanded, REAL(0));
    }

    /* Step 6. */
    find_witnesses(pair, polytopes, &sources, add_scaled(r, lower, best_normal),
                   lower + REAL(EPA_COPLANAR_DEPTH), has_witnesses, result);
    mask converged = has_witnesses & less(absolute(upper - lower), full_tolerance);
    result->at.normal = choose_vector(wanted, best_normal, result->at.normal);
    result->bound = choose(wanted, -upper, result->bound);
    result->converged = choose_mask(wanted, converged, result->converged);
    state->lower_bound = lower;
    state->has_witnesses = has_witnesses;
}

#endif
