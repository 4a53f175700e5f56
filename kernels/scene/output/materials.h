/* A contact's friction and solver parameters, mixed from its two geoms' by its host's rules. */
#ifndef ABUT_SCENE_OUTPUT_MATERIALS_H
#define ABUT_SCENE_OUTPUT_MATERIALS_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/common/elements.h"
#include "scene/output/series_mix.h"
#include "simd/lanes.h"

/* MuJoCo's floor for every friction, and the least solmix that it counts. */
#define MUJOCO_MIN_FRICTION 1e-5
#define MUJOCO_MIN_SOLMIX 1e-15

/* How the materials of geoms a and b make a contact's. */
typedef struct {
    const scalar *own; /* those of a given pair that has its own, or null */
    int a, b;          /* the same geom twice if it has the higher priority */
    scalar share;      /* of a in the solver's parameters */
    bool lesser_solref, in_series;
} material_mix;

INLINE const scalar *mixing_rules_of(const scene_job *job, int geom) {
    return (const scalar *)job->mixing_rules + (long long)geom * MIXING_VALUES;
}

INLINE const scalar *own_materials(const scene_job *job, const candidate *c) {
    if (c->listed == NOT_LISTED || job->pairs[c->listed].pair_index >= job->given_count) {
        return 0;
    }
    const long long pair = job->pairs[c->listed].pair_index;
    const scalar *own = (const scalar *)job->pair_materials + pair * MATERIAL_VALUES;
    return own[MATERIAL_CONDIM] > 0 ? own : 0;
}

INLINE scalar share_of_solmix(scalar own, scalar other) {
    const scalar half = (scalar)0.5;
    own = own < (scalar)MUJOCO_MIN_SOLMIX ? 0 : own;
    other = other < (scalar)MUJOCO_MIN_SOLMIX ? 0 : other;
    return own == other ? half : own / (own + other);
}

/* Genesis's rule is that of equal priorities and equal shares. */
INLINE material_mix find_mix(const scene_job *job, long long env, const candidate *c) {
    material_mix mix = {0, c->a, c->b, (scalar)0.5, false, false};
    if (!job->mixing_rules) {
        return mix;
    }
    mix.own = own_materials(job, c);
    const scalar *a = mixing_rules_of(job, c->a);
    const scalar *b = mixing_rules_of(job, c->b);
    if (a[MIXING_PRIORITY] != b[MIXING_PRIORITY]) {
        mix.a = a[MIXING_PRIORITY] > b[MIXING_PRIORITY] ? c->a : c->b;
        mix.b = mix.a;
        return mix;
    }
    mix.in_series = job->solver_mix == SOLVER_MIX_SERIES;
    mix.share = share_of_solmix(a[MIXING_SOLMIX], b[MIXING_SOLMIX]);
    /* A negative solref is a stiffness and a damping, which do not mix with a time constant. */
    mix.lesser_solref = !(get_real(&job->solver_parameters, env, c->a, 0, 0) > 0 &&
                          get_real(&job->solver_parameters, env, c->b, 0, 0) > 0);
    return mix;
}

INLINE scalar friction_of(const scene_job *job, long long env, int geom, int k) {
    return get_real(&job->frictions[k], env, geom, 0, 0) *
           get_real(&job->friction_ratio, env, geom, 0, 1);
}

INLINE scalar join_frictions(int rule, scalar a, scalar b) {
    if (rule == FRICTION_MIX_GEOMETRIC) {
        return root_of(greater_of(a, 0) * greater_of(b, 0));
    }
    return rule == FRICTION_MIX_LESSER ? lesser_of(a, b) : greater_of(a, b);
}

INLINE scalar mix_friction(const scene_job *job, long long env, const material_mix *mix, int k) {
    scalar friction = mix->own ? mix->own[MATERIAL_FRICTIONS + k]
                               : join_frictions(job->friction_mix, friction_of(job, env, mix->a, k),
                                                friction_of(job, env, mix->b, k));
    friction = greater_of(friction, job->mixing_rules ? (scalar)MUJOCO_MIN_FRICTION : 0);
    return k == 0 ? greater_of(friction, (scalar)job->least_friction) : friction;
}

INLINE solref solref_of(const scene_job *job, long long env, int geom) {
    const solref own = {get_real(&job->solver_parameters, env, geom, 0, 0),
                        get_real(&job->solver_parameters, env, geom, 1, 0)};
    return own;
}

INLINE scalar mix_parameter(const scene_job *job, long long env, const material_mix *mix, int k) {
    if (mix->own) {
        return mix->own[MATERIAL_PARAMETERS + k];
    }
    const scalar a = get_real(&job->solver_parameters, env, mix->a, k, 0);
    const scalar b = get_real(&job->solver_parameters, env, mix->b, k, 0);
    if (mix->in_series && k < SOLREF_PARAMETERS) {
        const solref first = solref_of(job, env, mix->a);
        const solref second = solref_of(job, env, mix->b);
        if (is_spring(first) && is_spring(second)) {
            const solref both = solrefs_in_series(first, second);
            return k == 0 ? both.first : both.second;
        }
    } else if (mix->in_series && k < SOLREF_PARAMETERS + IMPEDANCES) {
        return harmonic_mean(a, b);
    }
    if (k < SOLREF_PARAMETERS && mix->lesser_solref) {
        return lesser_of(a, b);
    }
    const scalar mean = mix->share * a + (1 - mix->share) * b;
    const bool floored = k == 0 && job->least_time_constant > 0;
    return floored ? greater_of(mean, (scalar)job->least_time_constant) : mean;
}

OUTLINED void put_materials(const scene_job *job, long long env, int item, const candidate *c) {
    const material_mix mix = find_mix(job, env, c);
    ROLLED for (int k = 0; k < FRICTIONS; k++) {
        if (job->contact_frictions[k].data) {
            put_real(&job->contact_frictions[k], env, item, 0, mix_friction(job, env, &mix, k));
        }
    }
    ROLLED for (int k = 0; k < SOLVER_PARAMETERS && job->contact_parameters.data; k++) {
        put_real(&job->contact_parameters, env, item, k, mix_parameter(job, env, &mix, k));
    }
    if (job->contact_condim.data) {
        const scalar condim = mix.own ? mix.own[MATERIAL_CONDIM]
                                      : greater_of(mixing_rules_of(job, mix.a)[MIXING_CONDIM],
                                                   mixing_rules_of(job, mix.b)[MIXING_CONDIM]);
        put_integer(&job->contact_condim, env, item, (int)condim);
    }
}

#endif
