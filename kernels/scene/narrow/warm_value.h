/* An environment's pair cache as an array of the caller's, which goes into a step and comes out.
 *
 * It is a count of pairs, and then WARM_PAIR_VALUES reals for each. Zeros are cold. A pair that
 * finds no room is left out, and so starts cold. Both functions take a team. */
#ifndef ABUT_SCENE_NARROW_WARM_VALUE_H
#define ABUT_SCENE_NARROW_WARM_VALUE_H

#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/common/elements.h"
#include "scene/narrow/pair_cache.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* Float32 holds every integer up to this. */
#define MAX_WARM_INTEGER (1 << 24)

/* Anything else that the caller's array holds, NaN included, becomes 0. */
INLINE int warm_integer(scalar value) {
    return value > 0 && value <= (scalar)MAX_WARM_INTEGER ? (int)value : 0;
}

INLINE int fit_warm_count(const scene_job *job, int count) {
    const int room = (job->warm_size - WARM_FIRST_PAIR) / WARM_PAIR_VALUES;
    count = count < room ? count : room;
    return count < job->max_pairs ? count : job->max_pairs;
}

INLINE void read_warm_value(const scene_job *job, long long env) {
    const long long stride = job->warm_in.component_stride;
    const scalar *values = reals_of(&job->warm_in, env, 0);
    const int count = fit_warm_count(job, warm_integer(values[0]));
    FOR_TEAM(place, count) {
        const scalar *own =
            values + (WARM_FIRST_PAIR + (long long)WARM_PAIR_VALUES * place) * stride;
        const cached_pair cached = {
            warm_integer(own[WARM_GEOM_A * stride]), warm_integer(own[WARM_GEOM_B * stride]),
            warm_integer(own[WARM_PART * stride]), warm_integer(own[WARM_TOUCHING * stride])};
        cached_pairs_of(job, env)[place] = cached;
        scalar *state = cached_state_at(job, env, place);
        UNROLLED for (int k = 0; k < CONVEX_WARM_VALUES; k++) {
            state[k] = own[(WARM_STATE + k) * stride];
        }
    }
    if (team_rank() == 0) {
        job->environments[env].cached_count = count;
    }
}

INLINE void write_warm_value(const scene_job *job, long long env) {
    const long long stride = job->warm_out.component_stride;
    scalar *values = reals_of(&job->warm_out, env, 0);
    const int count = fit_warm_count(job, job->environments[env].cached_count);
    FOR_TEAM(place, count) {
        scalar *own = values + (WARM_FIRST_PAIR + (long long)WARM_PAIR_VALUES * place) * stride;
        const cached_pair cached = cached_pairs_of(job, env)[place];
        own[WARM_GEOM_A * stride] = (scalar)cached.a;
        own[WARM_GEOM_B * stride] = (scalar)cached.b;
        own[WARM_PART * stride] = (scalar)cached.part;
        own[WARM_TOUCHING * stride] = (scalar)cached.was_touching;
        const scalar *state = cached_state_at(job, env, place);
        UNROLLED for (int k = 0; k < CONVEX_WARM_VALUES; k++) {
            own[(WARM_STATE + k) * stride] = state[k];
        }
    }
    if (team_rank() == 0) {
        values[0] = (scalar)count;
    }
    const int used = WARM_FIRST_PAIR + WARM_PAIR_VALUES * count;
#ifndef __CUDACC__
    if (stride == 1) {
        __builtin_memset(values + used, 0, (job->warm_size - used) * sizeof(scalar));
        return;
    }
#endif
    FOR_TEAM(spare, job->warm_size - used) { values[(used + spare) * stride] = 0; }
}

#endif
