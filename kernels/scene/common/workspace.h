/* One environment's flags, candidates and cached pairs. */
#ifndef ABUT_SCENE_COMMON_WORKSPACE_H
#define ABUT_SCENE_COMMON_WORKSPACE_H

#include "abi/families.h"
#include "abi/scene_job.h"
#include "scene/common/elements.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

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

/* A pair of these families is solved in scene/narrow/closed_form.h. */
INLINE bool has_closed_form(int family) {
    return has_trait(family, TRAIT_SEGMENT_CORE | TRAIT_HALF_SPACE);
}

INLINE void put_candidate(const scene_job *job, long long env, int slot, int a, int b,
                          int pair_index, double margin) {
    ASSERT(a < b && slot < job->max_pairs);
    candidate_header *c = candidate_at(job, env, slot);
    c->a = a;
    c->b = b;
    c->pair_index = pair_index;
    reals_after(c)[CANDIDATE_MARGIN] = (scalar)margin;
}

#endif
