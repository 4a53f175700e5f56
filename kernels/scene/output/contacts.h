/* Writes one environment's contacts as its host has them, and remembers its warm states. */
#ifndef ABUT_SCENE_OUTPUT_CONTACTS_H
#define ABUT_SCENE_OUTPUT_CONTACTS_H

#include "abi/field.h"
#include "abi/scene_job.h"
#include "scene/common/workspace.h"
#include "scene/narrow/pair_cache.h"
#include "simd/lanes.h"

INLINE void put_integer(const field *f, long long env, int item, int value) {
    if (f->data) {
        ELEMENT(int, *f, env, item) = value;
    }
}

INLINE void put_real(const field *f, long long env, int item, int component, scalar value) {
    if (f->data) {
        reals_of(f, env, item)[component * f->component_stride] = value;
    }
}

INLINE scalar get_real(const field *f, long long env, int item, int component, scalar otherwise) {
    return f->data ? reals_of(f, env, item)[component * f->component_stride] : otherwise;
}

INLINE scalar greater_of(scalar a, scalar b) { return a < b ? b : a; }

INLINE scalar gap_of(candidate_header *c, int point) {
    return reals_after(c)[CANDIDATE_POINTS + 4 * point + 3];
}

INLINE void put_materials(const scene_job *job, long long env, int item,
                          const candidate_header *c) {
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

/* One environment's part of an output, or NULL. They are found once, since any store might change
 * the job as far as a compiler can tell. */
typedef struct {
    int *integers[5];
    scalar *position, *normal, *penetration;
    bool materials;
} contact_rows;

INLINE const field *integer_field(const scene_job *job, int k) {
    return k < 2 ? &job->contact_geoms[k] : k < 4 ? &job->contact_links[k - 2] : &job->contact_pair;
}

INLINE scalar *row_of(const field *f, long long env) { return f->data ? reals_of(f, env, 0) : 0; }

INLINE contact_rows find_contact_rows(const scene_job *job, long long env) {
    contact_rows rows = {{0},
                         row_of(&job->position, env),
                         row_of(&job->normal, env),
                         row_of(&job->penetration, env),
                         job->contact_parameters.data != 0};
    UNROLLED for (int k = 0; k < 5; k++) {
        rows.integers[k] =
            integer_field(job, k)->data ? &ELEMENT(int, *integer_field(job, k), env, 0) : 0;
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
    const int integers[5] = {c->a, c->b, job->geom_records[c->a].link, job->geom_records[c->b].link,
                             c->place};
    UNROLLED for (int k = 0; k < 5; k++) {
        if (rows->integers[k]) {
            rows->integers[k][item * integer_field(job, k)->outer_stride] = integers[k];
        }
    }
    put_three(rows->position, &job->position, item, 1, reals + CANDIDATE_POINTS + 4LL * point);
    put_three(rows->normal, &job->normal, item, sign, reals + CANDIDATE_NORMAL);
    if (rows->penetration) {
        rows->penetration[item * job->penetration.outer_stride] = sign * gap_of(c, point);
    }
    if (rows->materials) {
        put_materials(job, env, item, c);
    }
}

/* A field with no components holds indices. */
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
    ROLLED for (int k = 0; k < 5; k++) { pad_field(integer_field(job, k), env, first, end, 0); }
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

/* Counts the gaps up to `limit`, and finds the nearest gaps on its two sides. */
INLINE int count_within(const scene_job *job, long long env, scalar limit, scalar *below,
                        scalar *above) {
    int count = 0;
    *below = (scalar)-LARGEST;
    *above = (scalar)LARGEST;
    ROLLED for (int slot = 0; slot < job->environments[env].candidate_count; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        ROLLED for (int point = 0; point < c->point_count; point++) {
            scalar gap = gap_of(c, point);
            count += gap <= limit;
            *below = gap <= limit ? greater_of(gap, *below) : *below;
            *above = gap > limit && gap < *above ? gap : *above;
        }
    }
    return count;
}

/* The greatest gap that is kept, by bisection among the gaps. `ties` is how many of that very gap
 * fit. */
OUTLINED scalar deepest_cut(const scene_job *job, long long env, int *ties) {
    scalar low;
    scalar high;
    scalar below;
    scalar above;
    count_within(job, env, (scalar)-LARGEST, &below, &low);
    count_within(job, env, (scalar)LARGEST, &high, &above);
    *ties = job->max_contacts;
    ROLLED while (low < high) {
        scalar middle = low / 2 + high / 2;
        int count =
            count_within(job, env, middle >= low && middle < high ? middle : low, &below, &above);
        if (count >= job->max_contacts) {
            high = below;
        } else {
            low = above;
            *ties = job->max_contacts - count;
        }
    }
    return low;
}

OUTLINED void write_contacts(const scene_job *job, long long env) {
    environment_record *e = &job->environments[env];
    int needed = 0;
    int status = e->pairs_found > e->candidate_count ? STATUS_PAIRS_FULL : 0;
    int count = 0;
    int ties = 0;
    const int *failures = &ELEMENT(int, job->geom_status, env, 0); /* which lie in a row */
    UNROLLED for (int geom = 0; geom < job->geom_count; geom++) { status |= failures[geom]; }
    e->cached_count = 0;
    ROLLED for (int slot = 0; slot < e->candidate_count; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        needed += c->point_count;
        status |= c->stage != CANDIDATE_DONE ? STATUS_NOT_CONVERGED : 0;
        if (c->stage == CANDIDATE_DONE && c->group != CLOSED_FORM_GROUP) {
            cache_warm_state(job, env, c);
        }
    }
    contact_rows rows = find_contact_rows(job, env);
    bool full = needed > job->max_contacts;
    scalar cut = full ? deepest_cut(job, env, &ties) : (scalar)LARGEST;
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
