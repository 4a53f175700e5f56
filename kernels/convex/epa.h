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
#include "convex/tolerances.h"
#include "convex/triangle.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/scratch.h"

/* The cores' points that made one of the polytope's vertices, and their indices. The lanes add
 * their vertices in step, so one list of these serves them all. */
typedef struct {
    core_points points;
    int indices[LANES][2];
} vertex_source;

/* The face that step 6 is trying, and its point nearest to r's foot. */
typedef struct {
    minkowski_vertex triangle[3];
    core_points points;
} witness_trial;

/* EPA's working memory, in the columns of simd/scratch.h. The restarts read the polytopes
 * afterwards. */
typedef struct {
    epa_polytope polytopes[LANES];
    vertex_source sources[EPA_MAX_VERTICES * SCRATCH_COLUMNS];
    epa_expansion expansion;
    witness_trial trials[SCRATCH_COLUMNS];
} epa_scratch;

/* What EPA proved. */
typedef struct {
    real lower_bound;   /* the nearest face's depth */
    mask has_witnesses; /* it stopped because its bounds met, and so step 6 was taken */
} epa_proof;

/* The cores' depth up to which an overlap is shallow. */
INLINE real shallow_limit(const convex_pair *pair) {
    const extent *a = &pair->size[SIDE_A];
    const extent *b = &pair->size[SIDE_B];
    real width = choose(less(a->outer_radius, b->outer_radius), a->width, b->width);
    return REAL(SHALLOW_SHARE) * width - pair->convex_radius;
}

INLINE void add_epa_vertex(const minkowski_vertex *vertex, vector r, int index, int lane,
                           epa_polytope *polytope, vertex_source *sources) {
    set_vertex(polytope, index, subtract(vertex->w, r), lane);
    sources[in_column(index)].indices[lane][SIDE_A] = (int)LANE(vertex->indices[SIDE_A], lane);
    sources[in_column(index)].indices[lane][SIDE_B] = (int)LANE(vertex->indices[SIDE_B], lane);
}

/* Several triangles may share the nearest plane. Of those no deeper than `limit`, this takes the
 * one that holds r's foot on that plane, or else comes closest to it. */
INLINE void find_witnesses(const convex_pair *pair, epa_scratch *scratch, vector foot, real limit,
                           mask wanted, search_result *result) {
    const epa_polytope *polytopes = scratch->polytopes;
    const vertex_source *sources = scratch->sources;
    witness_trial *trial = &scratch->trials[own_column()];
    minkowski_vertex *triangle = trial->triangle;
    real least = REAL(LARGEST);
    const minkowski_vertex first = {
        zero_vector(), sources[in_column(0)].points, {REAL(0), REAL(0)}};
    UNROLLED for (int k = 0; k < 3; k++) { triangle[k] = first; }
    int cursor[LANES] = {0};
    wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    ROLLED while (any_lane(wanted)) {
        FOR_EACH_LANE (lane, wanted) {
            for (int k = 0; k < 3; k++) {
                int vertex = polytopes[lane].face[in_column(cursor[lane] - 1)][k];
                copy_lane(&triangle[k].points.a, &sources[in_column(vertex)].points.a, lane);
                copy_lane(&triangle[k].points.b, &sources[in_column(vertex)].points.b, lane);
                LANE(triangle[k].indices[SIDE_A], lane) =
                    (scalar)sources[in_column(vertex)].indices[lane][SIDE_A];
                LANE(triangle[k].indices[SIDE_B], lane) =
                    (scalar)sources[in_column(vertex)].indices[lane][SIDE_B];
            }
        }
        UNROLLED for (int k = 0; k < 3; k++) {
            triangle[k].w = difference_of(pair, triangle[k].points);
        }
        real miss_squared = closest_on_triangle(triangle, foot, &trial->points);
        mask nearer = wanted & less(miss_squared, least);
        result->at.points = choose_points(nearer, trial->points, result->at.points);
        if (pair->polyhedral) {
            choose_triangle(nearer, triangle, result->simplex);
        }
        least = choose(nearer, miss_squared, least);
        wanted &= greater(least, REAL(LENGTH_NOISE * LENGTH_NOISE));
        wanted = next_face_per_lane(polytopes, limit, wanted, cursor);
    }
}

/* wanted  the lanes where GJK's simplex encloses r
 * result  holds GJK's result, which is replaced in those lanes; its bound is minus the depth */
OUTLINED epa_proof epa(const convex_pair *pair, mask wanted, epa_scratch *scratch,
                       search_result *result) {
    const vector r = pair->offset;
    const real full_tolerance = REAL(EPA_TOLERANCE) * distance_tolerance(pair);
    /* Between polyhedra the bounds soon meet, and refinement would cost more than going on. */
    const real shallow = pair->polyhedral ? REAL(LARGEST) : shallow_limit(pair);
    epa_polytope *polytopes = scratch->polytopes;
    vertex_source *sources = scratch->sources;
    bit_set *edges = scratch->expansion.edges;
    face_queue new_faces;
    new_faces.count = 0;

    /* Step 1. */
    UNROLLED for (int k = 0; k < 4; k++) {
        sources[in_column(k)].points = result->simplex[k].points;
        edges[in_column(k)] = 0;
    }
    FOR_EACH_LANE (lane, wanted) {
        UNROLLED for (int k = 0; k < 4; k++) {
            add_epa_vertex(&result->simplex[k], r, k, lane, &polytopes[lane], sources);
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
            LANE(lower, lane) = polytopes[lane].depth[in_column(slot)];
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
        sources[in_column(apex)].points = next.points;
        edges[in_column(apex)] = 0;
        real expanded = REAL(0);
        FOR_EACH_LANE (lane, active) {
            add_epa_vertex(&next, r, apex, lane, &polytopes[lane], sources);
            LANE(expanded, lane) =
                expand_polytope(&polytopes[lane], apex, &scratch->expansion, &new_faces);
        }
        active = greater(expanded, REAL(0));
    }

    /* Step 6. */
    find_witnesses(pair, scratch, add_scaled(r, lower, best_normal),
                   lower + REAL(EPA_COPLANAR_DEPTH), has_witnesses, result);
    mask converged = has_witnesses & less(absolute(upper - lower), full_tolerance);
    result->at.normal = choose_vector(wanted, best_normal, result->at.normal);
    result->bound = choose(wanted, -upper, result->bound);
    result->converged = choose_mask(wanted, converged, result->converged);
    epa_proof proof = {lower, has_witnesses};
    return proof;
}

#endif
