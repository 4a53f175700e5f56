/* The broad phase of a small scene: every listed pair, for a vector of environments at once. */
#ifndef ABUT_SCENE_BROAD_PAIR_LIST_H
#define ABUT_SCENE_BROAD_PAIR_LIST_H

#include "abi/scene_job.h"
#include "scene/broad/bounds.h"
#include "scene/common/workspace.h"
#include "simd/bits.h"
#include "simd/lanes.h"

INLINE void put_candidate(const scene_job *job, long long env, int slot, int a, int b, int place,
                          double margin) {
    candidate_header *c = candidate_at(job, env, slot);
    c->a = a;
    c->b = b;
    c->place = place;
    reals_after(c)[CANDIDATE_MARGIN] = (scalar)margin;
}

INLINE void load_bounds(const scalar *from, long long row, int first, int end, geom_bounds *b) {
    UNROLLED for (int k = first; k < end; k++) { b->of[k] = load_lanes(from + k * row); }
}

/* `lanes` has a bit for each environment from `env` on that is wanted. Each component of the bounds
 * is a row of environments, which is padded to whole vectors. */
OUTLINED void test_listed_pairs(const scene_job *job, long long env, unsigned lanes) {
    const scalar *all = reals_of(&job->lower, env, 0);
    const long long row = job->lower.component_stride;
    const long long each = job->lower.outer_stride;
    const pair_record *end = job->pairs + job->pair_count;
    int found[LANES] = {0};
    ROLLED for (const pair_record *pair = job->pairs; pair < end; pair++) {
        const int first = pair->a;
        geom_bounds a;
        geom_bounds b;
        unsigned hits = 0;
        load_bounds(all + first * each, row, 0, BOUND_CENTER, &a);
        ROLLED for (;; pair++) { /* most pairs miss, and follow one with the same first geom */
            geom_bounds box;
            load_bounds(all + pair->b * each, row, 0, BOUND_CENTER, &box);
            hits = lanes & lane_bits(aabbs_overlap(a.of, box.of));
            if (hits || pair + 1 == end || pair[1].a != first) {
                break;
            }
        }
        if (!hits) {
            continue;
        }
        load_bounds(all + first * each, row, BOUND_CENTER, BOUND_CONVEX_RADIUS, &a);
        load_bounds(all + pair->b * each, row, 0, BOUND_CONVEX_RADIUS, &b);
        FOR_EACH_BIT (lane, hits & lane_bits(bounds_overlap(job, pair->a, pair->b, &a, &b))) {
            if (found[lane]++ < job->max_pairs) {
                put_candidate(job, env + lane, found[lane] - 1, pair->a, pair->b, pair->place,
                              pair->margin);
            }
        }
    }
    FOR_EACH_BIT (lane, lanes) {
        job->environments[env + lane].pairs_found = found[lane];
    }
}

#endif
