/* The broad phase of a large scene. Each step sorts the geoms along a Morton curve, and bounds each
 * run of BVH_FAN_OUT with a node, level upon level. Planes sort last, and stay out of the tree. */
#ifndef ABUT_SCENE_BROAD_BVH_QUERY_H
#define ABUT_SCENE_BROAD_BVH_QUERY_H

#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "scene/broad/bounds.h"
#include "scene/broad/pair_list.h"
#include "scene/common/workspace.h"
#include "simd/bits.h"
#include "simd/lanes.h"

#define AXIS_BITS 13
#define PLANE_KEY (1ULL << 62)
#define NO_KEY (1ULL << 63) /* absent, failed or padding */

INLINE bit_set *keys_of(const scene_job *job, long long env) {
    return job->keys + 2 * env * job->key_count;
}
INLINE int geom_of(bit_set key) { return (int)(key & ((1ULL << BVH_GEOM_BITS) - 1)); }
INLINE scalar *frame_of(const scene_job *job, long long env) {
    return (scalar *)job->frames + 4 * env;
}
INLINE int *offsets_of(const scene_job *job, long long env) {
    return job->offsets + env * (job->geom_count + 1);
}

/* Runs of BVH_FAN_OUT nodes hold each of their six bounds in a row. */
INLINE scalar *node_at(const scene_job *job, long long env, int node) {
    return (scalar *)job->boxes +
           6 * (env * job->level_start[job->level_count] + node - node % BVH_FAN_OUT) +
           node % BVH_FAN_OUT;
}

INLINE scalar magnitude_of(scalar x) { return x < 0 ? -x : x; }

/* The middle and the spread of the geoms, each round without those far from the last. One that has
 * flown away then does not squeeze the rest into a cell. */
OUTLINED void find_frame(const scene_job *job, long long env) {
    scalar *frame = frame_of(job, env);
    scalar middle[3] = {0, 0, 0};
    scalar spread = (scalar)(LARGEST / 1e9);
    int stride = job->geom_count / 256 | 1;
    int planes = 0;
    ROLLED for (int round = 0; round < 8; round++) {
        scalar sum[3] = {0, 0, 0};
        scalar count = (scalar)TINY;
        scalar distances = 0;
        ROLLED for (int geom = 0; geom < job->geom_count; geom += stride) {
            const scalar *center = reals_of(&job->center, env, geom);
            scalar distance = magnitude_of(center[0] - middle[0]) +
                              magnitude_of(center[1] - middle[1]) +
                              magnitude_of(center[2] - middle[2]);
            if (distance <= 4 * spread) {
                sum[0] += center[0];
                sum[1] += center[1];
                sum[2] += center[2];
                distances += distance;
                count += 1;
            }
        }
        middle[0] = sum[0] / count;
        middle[1] = sum[1] / count;
        middle[2] = sum[2] / count;
        spread = distances / count;
    }
    frame[0] = middle[0];
    frame[1] = middle[1];
    frame[2] = middle[2];
    frame[3] = spread + (scalar)TINY;
    ROLLED for (int geom = 0; geom < job->geom_count; geom++) {
        planes += *reals_of(&job->radius, env, geom) > (scalar)LARGEST;
    }
    job->environments[env].plane_count = planes;
}

/* Puts two zeros after each of the low 13 bits. */
INLINE bit_set spread_bits(bit_set x) {
    x = (x | x << 16) & 0x1f0000ffULL;
    x = (x | x << 8) & 0x100f00f00fULL;
    x = (x | x << 4) & 0x10c30c30c3ULL;
    return (x | x << 2) & 0x1249249249ULL;
}

INLINE void make_key(const scene_job *job, long long env, int geom) {
    bit_set key = NO_KEY;
    if (geom<job->geom_count && * reals_of(&job->radius, env, geom)> 0) {
        const scalar *frame = frame_of(job, env);
        const scalar *center = reals_of(&job->center, env, geom);
        key = 0;
        UNROLLED for (int k = 0; k < 3; k++) {
            scalar offset = center[k] - frame[k];
            scalar squeezed = offset / (2 * frame[3] + magnitude_of(offset));
            int cell = magnitude_of(squeezed) <= 1
                           ? (int)((squeezed + 1) * ((1 << (AXIS_BITS - 1)) - 1))
                           : 0;
            key |= spread_bits((bit_set)cell) << (BVH_GEOM_BITS + k);
        }
        key = *reals_of(&job->radius, env, geom) > (scalar)LARGEST ? PLANE_KEY : key;
    }
    keys_of(job, env)[geom] = key | (bit_set)geom;
}

/* Each step compares keys that are `step` apart, within runs of `span` that rise and fall in turn.
 */
INLINE void bitonic_step(const scene_job *job, long long env, int item) {
    bit_set *keys = keys_of(job, env);
    int other = item ^ job->step;
    if (other > item && (keys[item] > keys[other]) == ((item & job->span) == 0)) {
        bit_set first = keys[item];
        keys[item] = keys[other];
        keys[other] = first;
    }
}

/* The keys are already in order of their low bits. An even count of passes ends where it began. */
INLINE void radix_sort(const scene_job *job, long long env) {
    bit_set *from = keys_of(job, env);
    bit_set *to = from + job->key_count;
    for (int shift = BVH_GEOM_BITS; shift < 64; shift += 7) {
        int starts[129] = {0};
        for (int k = 0; k < job->geom_count; k++) {
            starts[(from[k] >> shift & 127) + 1]++;
        }
        for (int digit = 0; digit < 128; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (int k = 0; k < job->geom_count; k++) {
            to[starts[from[k] >> shift & 127]++] = from[k];
        }
        bit_set *sorted = to;
        to = from;
        from = sorted;
    }
}

INLINE void bound_node(const scene_job *job, long long env, int level, int item) {
    scalar *node = node_at(job, env, job->level_start[level] + item);
    int first = level > 0 ? job->level_start[level - 1] + item * BVH_FAN_OUT : 0;
    bit_set key = level == 0 && item < job->geom_count ? keys_of(job, env)[item] : NO_KEY;
    ROLLED for (int k = 0; k < 6; k++) {
        scalar sign = k < 3 ? -1 : 1;
        scalar most = (scalar)-LARGEST;
        if (key < PLANE_KEY) {
            most = sign * reals_of(&job->lower, env, geom_of(key))[k];
        } else if (level > 0 && first < job->level_start[level]) {
            const scalar *children = node_at(job, env, first) + (long long)k * BVH_FAN_OUT;
            UNROLLED for (int child = 0; child < BVH_FAN_OUT; child++) {
                most = sign * children[child] > most ? sign * children[child] : most;
            }
        }
        node[(long long)k * BVH_FAN_OUT] = sign * most;
    }
}

INLINE void splat_bounds(const scene_job *job, long long env, int geom, geom_bounds *b) {
    const scalar *from = reals_of(&job->lower, env, geom);
    UNROLLED for (int k = 0; k < BOUND_CONVEX_RADIUS; k++) { b->of[k] = splat(from[k]); }
}

/* Where one geom's partners go. A first search only counts them. */
typedef struct {
    long long env;
    int geom, count;
    int first, room; /* its slots */
    geom_bounds own;
} partners;

/* Keeps the least `room` of them, in order. */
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
            put_candidate(job, p->env, p->first + slot, c->a, c->b, c->place,
                          (double)reals_after(c)[CANDIDATE_MARGIN]);
        }
    }
    if (slot < p->room) {
        put_candidate(job, p->env, p->first + slot, p->geom, other, listed ? listed->place : -1,
                      listed ? listed->margin : a->margin + b->margin);
    }
    p->count++;
}

INLINE void traverse_bvh(const scene_job *job, partners *p) {
    const bit_set *keys = keys_of(job, p->env);
    int runs[BVH_MAX_LEVELS * BVH_FAN_OUT];
    int depth = 1; /* each is its level, and its number times 8 */
    runs[0] = job->level_count - 1;
    ROLLED while (depth > 0) {
        int level = runs[--depth] & 7;
        int first = (runs[depth] >> 3) * BVH_FAN_OUT;
        const scalar *nodes = node_at(job, p->env, job->level_start[level] + first);
        bit_set hits = 0;
        ROLLED for (int child = 0; child < BVH_FAN_OUT; child += LANES) {
            real box[6];
            UNROLLED for (int k = 0; k < 6; k++) {
                box[k] = load_lanes(nodes + (long long)k * BVH_FAN_OUT + child);
            }
            hits |= (bit_set)lane_bits(aabbs_overlap(p->own.of, box)) << child;
        }
        FOR_EACH_BIT (child, hits) {
            if (level > 0) {
                runs[depth++] = (first + child) << 3 | (level - 1);
            } else if (geom_of(keys[first + child]) > p->geom) {
                offer_partner(job, p, geom_of(keys[first + child]));
            }
        }
    }
}

/* How many keys are below this one. */
INLINE int rank_of(const bit_set *keys, int count, bit_set key) {
    int low = 0;
    ROLLED while (low < count) {
        int middle = low + (count - low) / 2;
        if (keys[middle] < key) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* Finds the partners with greater numbers than one leaf's geom. */
OUTLINED void find_partners(const scene_job *job, long long env, int item, bool filling) {
    const bit_set *keys = keys_of(job, env);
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

INLINE void sum_partners(const scene_job *job, long long env) {
    int *offsets = offsets_of(job, env);
    ROLLED for (int geom = 0; geom < job->geom_count; geom++) {
        int room = 0x7fffffff - offsets[geom];
        offsets[geom + 1] = offsets[geom] + (offsets[geom + 1] < room ? offsets[geom + 1] : room);
    }
    job->environments[env].pairs_found = offsets[job->geom_count];
}

#endif
