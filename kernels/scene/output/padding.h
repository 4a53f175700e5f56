/* Fills the room that an environment's contacts have left, with a team. */
#ifndef ABUT_SCENE_OUTPUT_PADDING_H
#define ABUT_SCENE_OUTPUT_PADDING_H

#include "abi/field.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/common/elements.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* A contact's two geoms, its two links and its pair. */
#define INDEX_FIELDS 5

INLINE const field *index_field(const scene_job *job, int k) {
    return k < 2 ? &job->contact_geoms[k] : k < 4 ? &job->contact_links[k - 2] : &job->contact_pair;
}

/* Fills the items from `first` up to `end` with zeros. A field with no components holds indices,
 * and gets -1. */
INLINE void pad_field(const field *f, long long env, int first, int end, int components) {
    if (!f->data) {
        return;
    }
#ifndef __CUDACC__
    const int each = components ? components : 1;
    long long bytes = components ? sizeof(scalar) : sizeof(int);
    if (f->outer_stride == each && (each == 1 || f->component_stride == 1)) {
        char *from = (char *)f->data + (env * f->inner_stride + first * f->outer_stride) * bytes;
        __builtin_memset(from, components ? 0 : -1, (end - first) * bytes * each);
        return;
    }
#endif
    FOR_TEAM(spare, end - first) {
        ROLLED for (int k = 0; k < components; k++) { put_real(f, env, first + spare, k, 0); }
        if (components == 0) {
            put_integer(f, env, first + spare, -1);
        }
    }
}

OUTLINED_ON_CPU void pad_contacts(const scene_job *job, long long env, int first) {
    int end = job->max_contacts;
    ROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        pad_field(index_field(job, k), env, first, end, 0);
    }
    pad_field(&job->contact_condim, env, first, end, 0);
    pad_field(&job->penetration, env, first, end, 1);
    pad_field(&job->position, env, first, end, 3);
    pad_field(&job->normal, env, first, end, 3);
    ROLLED for (int k = 0; k < FRICTIONS; k++) {
        pad_field(&job->contact_frictions[k], env, first, end, 1);
    }
    pad_field(&job->contact_parameters, env, first, end, SOLVER_PARAMETERS);
    pad_field(&job->tape, env, first, end, TAPE_VALUES);
}

#endif
