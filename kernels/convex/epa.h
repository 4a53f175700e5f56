/* The least depth of an overlap, by an expanding polytope (van den Bergen, 2001). The depth has
 * local minima, so only a hull that holds the whole ball about r can prove it. */
#ifndef ABUT_CONVEX_EPA_H
#define ABUT_CONVEX_EPA_H

#include "abi/field.h"
#include "convex/epa_polytope.h"
#include "convex/gjk.h"
#include "convex/minkowski.h"
#include "convex/simplex.h"
#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* How closely a deep overlap is bounded before refinement takes over, as a share of its depth. */
#define DEEP_TOLERANCE BY_PRECISION(1e-2, 0)

INLINE void copy_normal(vector *to, const epa_polytope *h, int slot, int lane) {
    LANE(to->x, lane) = h->normal[0][slot];
    LANE(to->y, lane) = h->normal[1][slot];
    LANE(to->z, lane) = h->normal[2][slot];
}

/* Moves each lane on to its next face that is no deeper than `limit`, and says which had one.
 * `after` starts at zero, and is left one past that face's slot. */
INLINE mask step_faces(const epa_polytope *hulls, real limit, mask wanted, int *after) {
    real more = REAL(0);
    FOR_EACH_BIT (lane, lane_bits(wanted)) {
        after[lane] = next_face(&hulls[lane], after[lane], LANE(limit, lane)) + 1;
        LANE(more, lane) = (scalar)after[lane];
    }
    return greater(more, REAL(0));
}

/* Several faces may share the nearest plane, and one of them holds r's foot on it. */
INLINE void find_foot(const epa_polytope *hulls, const minkowski_vertex *all, vector foot,
                      real limit, mask wanted, core_points *result) {
    real least = REAL(LARGEST);
    minkowski_vertex corners[3] = {all[0], all[0], all[0]};
    int after[LANES] = {0};
    ROLLED while (any_lane(wanted = step_faces(hulls, limit, wanted, after))) {
        FOR_EACH_BIT (bit, lane_bits(wanted)) {
            int lane = (int)bit;
            for (int c = 0; c < 3; c++) {
                const minkowski_vertex *from = &all[hulls[lane].face[after[lane] - 1][c]];
                copy_lane(&corners[c].w, &from->w, lane);
                copy_lane(&corners[c].points.a, &from->points.a, lane);
                copy_lane(&corners[c].points.b, &from->points.b, lane);
            }
        }
        core_points points;
        real miss = points_nearest(corners, foot, &points);
        mask nearer = wanted & less(miss, least);
        *result = choose_points(nearer, points, *result);
        least = choose(nearer, miss, least);
        wanted &= greater(least, REAL(LENGTH_NOISE * LENGTH_NOISE));
    }
}

/* A quarter of the smaller body's least width, or more. Up to there the depth must be the least. */
INLINE real shallow_limit(const convex_pair *pair) {
    const extent *a = &pair->size[SIDE_A];
    const extent *b = &pair->size[SIDE_B];
    return REAL(0.25) * choose(less(a->outer_radius, b->outer_radius), a->width, b->width) -
           pair->margin;
}

/* Replaces what was found in the lanes where the simplex holds r, and says which of those have
 * points. Returns the hull's own depth, which the true one is at least. */
OUTLINED real find_depth(const convex_pair *pair, const simplex *s, epa_polytope *hulls,
                         search_result *found, mask *pointed) {
    const vector r = pair->offset;
    real tight = REAL(2) * distance_tolerance(pair);
    real shallow = shallow_limit(pair);
    real depth = REAL(0);
    bit_set edges[HULL_CORNERS] = {0};
    minkowski_vertex corners[HULL_CORNERS];
    UNROLLED for (int k = 0; k < 4; k++) { corners[k] = s->corners[k]; }
    FOR_EACH_BIT (lane, lane_bits(s->holds)) {
        UNROLLED for (int k = 0; k < 4; k++) {
            store_point(hulls[lane].corner[k], subtract(corners[k].w, r), (int)lane);
        }
        begin_hull(&hulls[lane]);
    }
    mask going = s->holds;
    vector n = found->at.normal;
    vector best = n;
    real upper = -found->bound;
    *pointed = no_lanes();
    ROLLED for (int apex = 4;; apex++) {
        FOR_EACH_BIT (lane, lane_bits(going)) {
            const epa_polytope *h = &hulls[lane];
            int slot = nearest_face(h);
            copy_normal(&n, h, slot, (int)lane);
            LANE(depth, lane) = h->depth[slot];
        }
        going &= less(depth, REAL(NO_FACE));
        minkowski_vertex next = support_corner(pair, n, going);
        vector offset = subtract(next.w, r);
        real height = dot(n, offset);
        real tolerance =
            tight + where(greater(depth, shallow), REAL(DEEP_TOLERANCE) * absolute(depth));
        mask met = less(height - depth, tolerance);
        /* The points come from the last face, so its normal is preferred. */
        mask better = going & less(height, upper + where(met, tolerance));
        best = choose_vector(better, n, best);
        upper = choose(better, height, upper);
        found->evaluations += one_if(going);
        *pointed |= better & met;
        going &= negate(met);
        if (apex == HULL_CORNERS || !any_lane(going)) {
            break;
        }
        corners[apex] = next;
        real grown = REAL(0);
        FOR_EACH_BIT (lane, lane_bits(going)) {
            store_point(hulls[lane].corner[apex], offset, (int)lane);
            LANE(grown, lane) = expand_hull(&hulls[lane], apex, edges);
        }
        going = greater(grown, REAL(0));
    }
    find_foot(hulls, corners, add_scaled(r, depth, best), depth + REAL(2 * LENGTH_NOISE), *pointed,
              &found->at.points);
    found->at.normal = choose_vector(s->holds, best, found->at.normal);
    found->bound = choose(s->holds, -upper, found->bound);
    found->closed =
        choose_mask(s->holds, *pointed & less(absolute(upper - depth), tight), found->closed);
    return depth;
}

#endif
