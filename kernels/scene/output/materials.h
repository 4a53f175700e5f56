/* A contact's friction and solver parameters, mixed from its two geoms' by Genesis's rules. */
#ifndef ABUT_SCENE_OUTPUT_MATERIALS_H
#define ABUT_SCENE_OUTPUT_MATERIALS_H

#include "abi/scene_job.h"
#include "scene/common/elements.h"
#include "simd/lanes.h"

/* Each friction is the greater of the two, and each parameter the mean. Sliding friction and the
 * time constant, which come first, have floors. */
INLINE void put_materials(const scene_job *job, long long env, int item, const candidate *c) {
    ROLLED for (int k = 0; k < FRICTIONS; k++) {
        if (job->contact_frictions[k].data) {
            scalar a = get_real(&job->frictions[k], env, c->a, 0, 0) *
                       get_real(&job->friction_ratio, env, c->a, 0, 1);
            scalar b = get_real(&job->frictions[k], env, c->b, 0, 0) *
                       get_real(&job->friction_ratio, env, c->b, 0, 1);
            put_real(&job->contact_frictions[k], env, item, 0,
                     greater_of(greater_of(a, b), k == 0 ? (scalar)job->least_friction : 0));
        }
    }
    ROLLED for (int k = 0; k < SOLVER_PARAMETERS && job->contact_parameters.data; k++) {
        scalar mean = (get_real(&job->solver_parameters, env, c->a, k, 0) +
                       get_real(&job->solver_parameters, env, c->b, k, 0)) /
                      2;
        bool floored = k == 0 && job->least_time_constant > 0;
        put_real(&job->contact_parameters, env, item, k,
                 floored ? greater_of(mean, (scalar)job->least_time_constant) : mean);
    }
}

#endif
