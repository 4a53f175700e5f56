/* Writes one environment's contacts in its simulator's layout and signs. */
#ifndef ABUT_SCENE_OUTPUT_CONTACTS_H
#define ABUT_SCENE_OUTPUT_CONTACTS_H

#include "abi/field.h"
#include "abi/scene_job.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/narrow/pair_cache.h"
#include "scene/output/materials.h"
#include "scene/output/overflow.h"
#include "simd/assertions.h"
#include "simd/lanes.h"

/* A contact's two geoms, its two links and its pair. */
#define INDEX_FIELDS 5

/* One environment's part of an output, or NULL. They are found once, since any store might change
 * the job as far as a compiler can tell. */
typedef struct {
    int *indices[INDEX_FIELDS];
    scalar *position, *normal, *penetration;
    bool materials;
} contact_rows;

INLINE const field *index_field(const scene_job *job, int k) {
    return k < 2 ? &job->contact_geoms[k] : k < 4 ? &job->contact_links[k - 2] : &job->contact_pair;
}

INLINE scalar *row_of(const field *f, long long env) { return f->data ? reals_of(f, env, 0) : 0; }

INLINE contact_rows find_contact_rows(const scene_job *job, long long env) {
    contact_rows rows = {{0},
                         row_of(&job->position, env),
                         row_of(&job->normal, env),
                         row_of(&job->penetration, env),
                         job->contact_parameters.data != 0};
    UNROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        rows.indices[k] =
            index_field(job, k)->data ? &ELEMENT(int, *index_field(job, k), env, 0) : 0;
    }
    UNROLLED for (int k = 0; k < FRICTIONS; k++) {
        rows.materials |= job->contact_frictions[k].data != 0;
    }
    return rows;
}

INLINE void put_three(scalar *row, const field *f, int item, scalar sign, const scalar *values) {
    if (row) {
        UNROLLED for (int k = 0; k < 3; k++) {
            row[item * f->outer_stride + k * f->component_stride] = sign * values[k];
        }
    }
}

INLINE void put_contact(const scene_job *job, const contact_rows *rows, long long env, int item,
                        candidate_header *c, int point) {
    const scalar *reals = reals_after(c);
    const scalar sign = job->mujoco_signs ? 1 : -1;
    const int indices[INDEX_FIELDS] = {c->a, c->b, job->geom_records[c->a].link,
                                       job->geom_records[c->b].link, c->pair_index};
    UNROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        if (rows->indices[k]) {
            rows->indices[k][item * index_field(job, k)->outer_stride] = indices[k];
        }
    }
    put_three(rows->position, &job->position, item, 1,
              reals + CANDIDATE_POINTS + (long long)CONTACT_POINT_VALUES * point);
    put_three(rows->normal, &job->normal, item, sign, reals + CANDIDATE_NORMAL);
    if (rows->penetration) {
        rows->penetration[item * job->penetration.outer_stride] = sign * gap_of(c, point);
    }
    if (rows->materials) {
        put_materials(job, env, item, c);
    }
}

/* Fills the items from `first` up to `end` with zeros. A field with no components holds indices,
 * and gets -1. */
INLINE void pad_field(const field *f, long long env, int first, int end, int components) {
#ifndef __CUDACC__
    long long each = components ? components : 1;
    long long bytes = components ? sizeof(scalar) : sizeof(int);
    if (f->data && f->outer_stride == each && (each == 1 || f->component_stride == 1)) {
        char *from = (char *)f->data + (env * f->inner_stride + first * f->outer_stride) * bytes;
        __builtin_memset(from, components ? 0 : -1, (end - first) * each * bytes);
        return;
    }
#endif
    ROLLED for (int item = first; item < end && f->data; item++) {
        ROLLED for (int k = 0; k < components; k++) { put_real(f, env, item, k, 0); }
        if (components == 0) {
            put_integer(f, env, item, -1);
        }
    }
}

OUTLINED void pad_contacts(const scene_job *job, long long env, int first) {
    int end = job->max_contacts;
    ROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        pad_field(index_field(job, k), env, first, end, 0);
    }
    pad_field(&job->penetration, env, first, end, 1);
    pad_field(&job->position, env, first, end, 3);
    pad_field(&job->normal, env, first, end, 3);
    ROLLED for (int k = 0; k < FRICTIONS; k++) {
        pad_field(&job->contact_frictions[k], env, first, end, 1);
    }
    pad_field(&job->contact_parameters, env, first, end, SOLVER_PARAMETERS);
}

INLINE void finish_contacts(const scene_job *job, long long env, int count, int needed, int pairs,
                            int status) {
    put_integer(&job->contact_count, env, 0, count);
    put_integer(&job->contacts_needed, env, 0, needed);
    put_integer(&job->pairs_needed, env, 0, pairs);
    put_integer(&job->status, env, 0, status);
    if (job->pad) {
        pad_contacts(job, env, count);
    }
}

/* Gathers the failures of an environment's geoms, whose statuses lie in a row. */
INLINE int geom_failures(const scene_job *job, long long env) {
    const int *statuses = &ELEMENT(int, job->geom_status, env, 0);
    int failures = 0;
    UNROLLED for (int geom = 0; geom < job->geom_count; geom++) { failures |= statuses[geom]; }
    return failures;
}

OUTLINED void write_contacts(const scene_job *job, long long env) {
    environment_record *e = &job->environments[env];
    int status =
        geom_failures(job, env) | (e->pairs_found > e->candidate_count ? STATUS_PAIRS_FULL : 0);

    /* The first pass counts the contacts, and fills the pair cache for the next step. */
    int needed = 0;
    e->cached_count = 0;
    ROLLED for (int slot = 0; slot < e->candidate_count; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        ASSERT(c->stage >= CANDIDATE_DONE && c->point_count <= job->max_points);
        needed += c->point_count;
        status |= c->stage == CANDIDATE_DONE ? 0 : STATUS_NOT_CONVERGED;
        if (c->stage == CANDIDATE_DONE && c->group != CLOSED_FORM_GROUP) {
            cache_warm_state(job, env, c);
        }
    }

    /* The second writes those that are deep enough to be kept, in order. */
    bool full = needed > job->max_contacts;
    int ties = 0;
    scalar cut = full ? kth_smallest_gap(job, env, &ties) : (scalar)LARGEST;
    contact_rows rows = find_contact_rows(job, env);
    int count = 0;
    ROLLED for (int slot = 0; slot < e->candidate_count; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        ROLLED for (int point = 0; point < c->point_count && count < job->max_contacts; point++) {
            if (gap_of(c, point) < cut || (gap_of(c, point) == cut && ties-- > 0)) {
                put_contact(job, &rows, env, count++, c, point);
            }
        }
    }
    finish_contacts(job, env, count, needed, e->pairs_found,
                    status | (full ? STATUS_CONTACTS_FULL : 0));
}

#endif
