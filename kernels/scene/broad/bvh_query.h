/* The broad phase of a large scene: each geom queries the BVH for its partners with greater
 * numbers.
 *
 * It runs twice, so that the candidates come out in the list's order without atomics. The first run
 * counts each geom's partners, a prefix sum gives it its slots, and the second run fills them. */
#ifndef ABUT_SCENE_BROAD_BVH_QUERY_H
#define ABUT_SCENE_BROAD_BVH_QUERY_H

#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "scene/broad/bvh_build.h"
#include "scene/broad/overlap.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* A run of nodes that is still to be visited is its number, and then its level in this many bits.
 */
#define LEVEL_BITS 3
#define MAX_PAIR_COUNT 0x7fffffff

/* Each geom's first slot, and then the total. */
INLINE int *offsets_of(const scene_job *job, long long env) {
    return job->offsets + env * (job->geom_count + 1);
}

INLINE void splat_bounds(const scene_job *job, long long env, int geom, geom_bounds *b) {
    const scalar *from = reals_of(&job->lower, env, geom);
    UNROLLED for (int k = 0; k < BOUND_CONVEX_RADIUS; k++) { b->of[k] = splat(from[k]); }
}

/* One geom's partners so far. With no room, they are only counted. */
typedef struct {
    long long env;
    int geom, count;
    int first, room; /* its slots */
    geom_bounds own;
} partners;

/* Adds a partner if the filters and the bounds allow it. The lowest numbered are kept, by
 * insertion. */
OUTLINED void offer_partner(const scene_job *job, partners *p, int other) {
    const geom_record *a = &job->geom_records[p->geom];
    const geom_record *b = &job->geom_records[other];
    const pair_record *listed = find_listed(job->pairs, job->pair_count, p->geom, other);
    if (!listed && (job->pairs_only || !passes_filters(a, b, job->excluded, job->excluded_count))) {
        return;
    }
    geom_bounds theirs;
    splat_bounds(job, p->env, other, &theirs);
    if (!any_lane(aabbs_overlap(p->own.of, theirs.of) &
                  bounds_overlap(job, p->geom, other, &p->own, &theirs))) {
        return;
    }
    int slot = p->count < p->room ? p->count : p->room;
    ROLLED for (; slot > 0 && candidate_at(job, p->env, p->first + slot - 1)->b > other; slot--) {
        candidate_header *c = candidate_at(job, p->env, p->first + slot - 1);
        if (slot < p->room) {
            put_candidate(job, p->env, p->first + slot, c->a, c->b, c->pair_index,
                          (double)reals_after(c)[CANDIDATE_MARGIN]);
        }
    }
    if (slot < p->room) {
        put_candidate(job, p->env, p->first + slot, p->geom, other,
                      listed ? listed->pair_index : -1,
                      listed ? listed->margin : a->margin + b->margin);
    }
    p->count++;
}

/* The lanes hold the children of one node. */
INLINE void traverse_bvh(const scene_job *job, partners *p) {
    const bvh_key *keys = keys_of(job, p->env);
    int stack[BVH_MAX_LEVELS * BVH_FAN_OUT];
    int depth = 1;
    stack[0] = job->level_count - 1;
    ROLLED while (depth > 0) {
        int run = stack[--depth];
        int level = run % (1 << LEVEL_BITS);
        int first = (run >> LEVEL_BITS) * BVH_FAN_OUT;
        const scalar *nodes = node_at(job, p->env, job->level_start[level] + first);
        bit_set hits = 0;
        ROLLED for (int child = 0; child < BVH_FAN_OUT; child += LANES) {
            real aabb[AABB_VALUES];
            UNROLLED for (int k = 0; k < AABB_VALUES; k++) {
                aabb[k] = load_lanes(nodes + (long long)k * BVH_FAN_OUT + child);
            }
            hits |= (bit_set)lane_bits(aabbs_overlap(p->own.of, aabb)) << child;
        }
        FOR_EACH_BIT (child, hits) {
            if (level > 0) {
                ASSERT(depth < BVH_MAX_LEVELS * BVH_FAN_OUT);
                stack[depth++] = (first + child) << LEVEL_BITS | (level - 1);
            } else if (geom_of(keys[first + child]) > p->geom) {
                offer_partner(job, p, geom_of(keys[first + child]));
            }
        }
    }
}

/* Finds the partners with greater numbers than one leaf's geom. A plane is offered every geom, and
 * every geom is offered the planes. */
OUTLINED void find_partners(const scene_job *job, long long env, int item, bool filling) {
    const bvh_key *keys = keys_of(job, env);
    int *offsets = offsets_of(job, env);
    int planes = job->environments[env].plane_count;
    partners p;
    p.env = env;
    p.geom = geom_of(keys[item]);
    p.count = p.first = p.room = 0;
    if (filling) {
        int end = offsets[p.geom + 1] < job->max_pairs ? offsets[p.geom + 1] : job->max_pairs;
        p.first = offsets[p.geom];
        p.room = end - p.first;
    }
    if (keys[item] < NO_KEY && (!filling || p.room > 0)) {
        splat_bounds(job, env, p.geom, &p.own);
        if (keys[item] >= PLANE_KEY) {
            ROLLED for (int other = p.geom + 1; other < job->geom_count; other++) {
                offer_partner(job, &p, other);
            }
        } else {
            traverse_bvh(job, &p);
            int first = planes ? rank_of(keys, job->geom_count, PLANE_KEY) : 0;
            ROLLED for (int k = first; k < first + planes; k++) {
                if (geom_of(keys[k]) > p.geom) {
                    offer_partner(job, &p, geom_of(keys[k]));
                }
            }
        }
    }
    if (!filling) {
        offsets[p.geom + 1] = p.count;
    }
}

/* The prefix sum, which saturates rather than overflows. */
INLINE void sum_partners(const scene_job *job, long long env) {
    int *offsets = offsets_of(job, env);
    ROLLED for (int geom = 0; geom < job->geom_count; geom++) {
        int room = MAX_PAIR_COUNT - offsets[geom];
        offsets[geom + 1] = offsets[geom] + (offsets[geom + 1] < room ? offsets[geom + 1] : room);
    }
    job->environments[env].pairs_found = offsets[job->geom_count];
}

#endif
