/* The broad phase of a small scene: every listed pair, for a vector of environments at once. */
#ifndef ABUT_SCENE_BROAD_PAIR_LIST_H
#define ABUT_SCENE_BROAD_PAIR_LIST_H

#include "abi/scene_job.h"
#include "scene/broad/overlap.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* Loads the components from `first` up to `end`, which are `row` apart. */
INLINE void load_bounds(const scalar *from, long long row, int first, int end, geom_bounds *b) {
    UNROLLED for (int k = first; k < end; k++) { b->of[k] = load_lanes(from + k * row); }
}

/* `lanes` has a bit for each environment from `env` on that is wanted. Each component of the bounds
 * is a row of environments, which is padded to whole vectors. */
OUTLINED void test_listed_pairs(const scene_job *job, long long env, unsigned lanes) {
    const scalar *all = reals_of(&job->lower, env, 0);
    const long long row = job->lower.component_stride;
    const long long geom_stride = job->lower.outer_stride;
    const pair_record *end = job->pairs + job->pair_count;
    int found[LANES] = {0};
    ROLLED for (const pair_record *pair = job->pairs; pair < end; pair++) {
        const int first = pair->a;
        geom_bounds a;
        geom_bounds b;
        unsigned hits = 0;
        load_bounds(all + first * geom_stride, row, 0, BOUND_CENTER, &a);

        /* Most pairs miss, and follow one with the same first geom, whose AABB stays in registers.
         */
        ROLLED for (;; pair++) {
            geom_bounds aabb;
            load_bounds(all + pair->b * geom_stride, row, 0, BOUND_CENTER, &aabb);
            hits = lanes & lane_bits(aabbs_overlap(a.of, aabb.of));
            if (hits || pair + 1 == end || pair[1].a != first) {
                break;
            }
        }
        if (!hits) {
            continue;
        }

        /* Pairs beyond the room for candidates are still counted. */
        load_bounds(all + first * geom_stride, row, BOUND_CENTER, BOUND_CONVEX_RADIUS, &a);
        load_bounds(all + pair->b * geom_stride, row, 0, BOUND_CONVEX_RADIUS, &b);
        FOR_EACH_BIT (lane, hits & lane_bits(bounds_overlap(job, pair->a, pair->b, &a, &b))) {
            if (found[lane]++ < job->max_pairs) {
                put_candidate(job, env + lane, found[lane] - 1, pair->a, pair->b, pair->pair_index,
                              pair->margin);
            }
        }
    }
    FOR_EACH_BIT (lane, lanes) {
        job->environments[env + lane].pairs_found = found[lane];
    }
}

#endif
