/* Finding one environment's part of a scene's arrays. */
#ifndef ABUT_SCENE_COMMON_WORKSPACE_H
#define ABUT_SCENE_COMMON_WORKSPACE_H

#include "abi/field.h"
#include "abi/scene_job.h"
#include "io/fields.h"
#include "simd/lanes.h"

#define ELEMENT(type, f, env, item) \
    (((type *)(f).data)[(env) * (f).inner_stride + (item) * (f).outer_stride])

INLINE scalar *reals_of(const field *f, long long env, long long item) {
    return &ELEMENT(scalar, *f, env, item);
}

INLINE bool is_active_environment(const scene_job *job, long long env) {
    return !job->active.data || ELEMENT(unsigned char, job->active, env, 0);
}

/* Whether the environment is to forget its warm states. */
INLINE bool is_reset(const scene_job *job, long long env) {
    return job->reset.data && ELEMENT(unsigned char, job->reset, env, 0);
}

INLINE candidate_header *candidate_at(const scene_job *job, long long env, long long slot) {
    return (candidate_header *)(job->candidates +
                                (env * job->max_pairs + slot) * job->candidate_bytes);
}

INLINE candidate_header *cached_pair_at(const scene_job *job, long long env, long long slot) {
    return (candidate_header *)(job->pair_cache +
                                (env * job->max_pairs + slot) * job->cached_pair_bytes);
}

INLINE scalar *reals_after(candidate_header *header) { return (scalar *)(header + 1); }

/* One item in every lane. */
INLINE lane_items same_item(long long env, long long item) {
    lane_items same;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        same.inner[lane] = env;
        same.outer[lane] = item;
    }
    same.consecutive = LANES == 1;
    return same;
}

#endif
