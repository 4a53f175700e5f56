/* The broad and mid phases of a small scene: every listed pair of placed geoms, in order.
 *
 * A CPU takes one pair at a time in a vector of environments. A GPU gives each environment a team,
 * whose members take a pair each. */
#ifndef ABUT_SCENE_BROAD_PAIR_LIST_H
#define ABUT_SCENE_BROAD_PAIR_LIST_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "math/vector3.h"
#include "scene/common/workspace.h"
#include "scene/common/world_box.h"
#include "scene/mid/candidate_list.h"
#include "scene/mid/separating_axes.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/team.h"

INLINE candidate candidate_of_test(const scene_job *job, int test) {
    const slot_pair slots = job->tests[test];
    return whole_geoms(job->placed.geoms[slots.a], job->placed.geoms[slots.b],
                       job->listed_tests[test]);
}

#ifdef __CUDACC__

/* The mid phase of up to one waiting test for each member. Returns the new count of candidates. */
INLINE int test_waiting_pairs(const scene_job *job, long long env, const world_box *boxes,
                              const int *waiting, int waiting_count, int found) {
    bool is_near = team_rank() < waiting_count;
    const int test = is_near ? waiting[team_rank()] : 0;
    if (is_near) {
        const slot_pair slots = job->tests[test];
        const oriented_box a = boxes[slots.a].oriented;
        const oriented_box b = boxes[slots.b].oriented;
        is_near = boxes_are_near(&a, &b, true);
    }
    int total;
    int slot = found + team_count(is_near, &total);
    if (is_near && slot < job->max_pairs) {
        candidates_of(job, env)[slot] = candidate_of_test(job, test);
    }
    return found + total;
}

/* Few AABBs overlap. Those that do wait until there is one for each member, so that the longer test
 * of their oriented boxes has full warps. */
INLINE void test_listed_pairs(const scene_job *job, long long env) {
    TEAM_SHARED int waiting[2 * MAX_TEAM_SIZE];
    const world_box *boxes = (const world_box *)placed_arrays(job, env).boxes;
    int waiting_count = 0;
    int found = 0;
    ROLLED for (int first = 0; first < job->test_count || waiting_count > 0;) {
        ROLLED for (; first < job->test_count && waiting_count < team_size();
                    first += team_size()) {
            const int test = first + team_rank();
            bool overlaps = test < job->test_count;
            if (overlaps) {
                const slot_pair slots = job->tests[test];
                const aabb a = boxes[slots.a].bounds;
                const aabb b = boxes[slots.b].bounds;
                overlaps = aabbs_overlap(&a, &b);
            }
            int total;
            int place = waiting_count + team_count(overlaps, &total);
            if (overlaps) {
                waiting[place] = test;
            }
            waiting_count += total;
        }
        team_sync();
        found = test_waiting_pairs(job, env, boxes, waiting, waiting_count, found);
        waiting_count = waiting_count > team_size() ? waiting_count - team_size() : 0;
        if (team_rank() < waiting_count) {
            waiting[team_rank()] = waiting[team_size() + team_rank()];
        }
        team_sync();
    }
    if (team_rank() == 0) {
        job->environments[env].pairs_found = found;
    }
}

#else

INLINE vector lesser_parts(vector a, vector b) {
    return make_vector(minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z));
}

INLINE vector greater_parts(vector a, vector b) {
    return make_vector(maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z));
}

INLINE void bound_runs(const scene_job *job, const world_box *boxes, aabb *run_bounds) {
    for (int run = 0; run < job->run_count; run++) {
        vector lower = all_three(REAL(LARGEST));
        vector upper = all_three(REAL(-LARGEST));
        for (int slot = job->runs[run].first; slot < job->runs[run].end; slot++) {
            lower = lesser_parts(lower, boxes[slot].bounds.lower);
            upper = greater_parts(upper, boxes[slot].bounds.upper);
        }
        run_bounds[run].lower = lower;
        run_bounds[run].upper = upper;
    }
}

/* The list is taken in rounds of this many spans. Each step of a round lists what is left for the
 * next without a branch, since a processor could not predict one. */
#define ROUND_SPANS 64
#define ROUND_TESTS (ROUND_SPANS * MAX_RUN_GEOMS)

typedef struct {
    const scene_job *job;
    const world_box *boxes;
    const aabb *run_bounds;
    mask wanted;
    int spans[ROUND_SPANS];
    int tests[ROUND_TESTS];
    unsigned near_lanes[ROUND_TESTS]; /* of those tests, after the mid phase */
} list_round;

/* Each of these steps returns how many it has left. */
INLINE int cull_spans(list_round *round, int first, int end) {
    int kept = 0;
    for (int k = first; k < end; k++) {
        const test_span *span = &round->job->spans[k];
        round->spans[kept] = k;
        kept += any_lane(round->wanted & aabbs_overlap(&round->boxes[span->a].bounds,
                                                       &round->run_bounds[span->run]));
    }
    return kept;
}

INLINE int cull_tests(list_round *round, int span_count) {
    const slot_pair *tests = round->job->tests;
    int kept = 0;
    for (int k = 0; k < span_count; k++) {
        const test_span span = round->job->spans[round->spans[k]];
        const aabb own = round->boxes[span.a].bounds;
        for (int test = span.first; test < span.end; test++) {
            round->tests[kept] = test;
            kept +=
                any_lane(round->wanted & aabbs_overlap(&own, &round->boxes[tests[test].b].bounds));
        }
    }
    return kept;
}

INLINE int cull_by_oriented_boxes(list_round *round, int test_count) {
    int kept = 0;
    for (int k = 0; k < test_count; k++) {
        const int test = round->tests[k];
        const world_box *a = &round->boxes[round->job->tests[test].a];
        const world_box *b = &round->boxes[round->job->tests[test].b];
        const mask near = boxes_are_near(&a->oriented, &b->oriented,
                                         round->wanted & aabbs_overlap(&a->bounds, &b->bounds));
        round->tests[kept] = test;
        round->near_lanes[kept] = lane_bits(near);
        kept += any_lane(near);
    }
    return kept;
}

/* `boxes` has each slot's, in the environments from `env` on. The AABBs of the runs follow them. */
OUTLINED void test_listed_pairs(const scene_job *job, long long env, world_box *boxes,
                                mask wanted) {
    aabb *run_bounds = (aabb *)(boxes + job->placed.count);
    bound_runs(job, boxes, run_bounds);
    list_round round;
    round.job = job;
    round.boxes = boxes;
    round.run_bounds = run_bounds;
    round.wanted = wanted;
    candidate *candidates = candidates_of(job, env);
    const int room = job->max_pairs;
    int found[LANES] = {0};
    for (int first = 0; first < job->span_count; first += ROUND_SPANS) {
        const int end =
            first + ROUND_SPANS < job->span_count ? first + ROUND_SPANS : job->span_count;
        int count = cull_spans(&round, first, end);
        count = cull_tests(&round, count);
        count = cull_by_oriented_boxes(&round, count);
        for (int k = 0; k < count; k++) {
            const candidate c = candidate_of_test(job, round.tests[k]);
            FOR_EACH_BIT (lane, round.near_lanes[k]) {
                if (found[lane]++ < room) {
                    candidates[(long long)lane * room + found[lane] - 1] = c;
                }
            }
        }
    }
    FOR_EACH_LANE (lane, wanted) {
        job->environments[env + lane].pairs_found = found[lane];
    }
}

#endif

#endif
