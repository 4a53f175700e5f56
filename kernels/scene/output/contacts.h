/* Writes one environment's contacts in its simulator's layout and signs, with a team.
 *
 * A contact is one point of one candidate's manifold. The candidate's geoms and its tape fix that
 * manifold, so they are all that its derivatives need. */
#ifndef ABUT_SCENE_OUTPUT_CONTACTS_H
#define ABUT_SCENE_OUTPUT_CONTACTS_H

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/narrow/pair_cache.h"
#include "scene/output/materials.h"
#include "scene/output/overflow.h"
#include "scene/output/padding.h"
#include "simd/assertions.h"
#include "simd/bits.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* A face on a face most often has this many points, which a CPU writes with no loop. */
#define FACE_POINTS 4

/* One environment's part of each output, or NULL. */
typedef struct {
    long long env;
    int *indices[INDEX_FIELDS];
    scalar *position, *normal, *penetration;
    bool has_materials;
} contact_rows;

INLINE scalar *row_of(const field *f, long long env) { return f->data ? reals_of(f, env, 0) : 0; }

INLINE contact_rows find_contact_rows(const scene_job *job, long long env) {
    contact_rows rows = {env,
                         {0},
                         row_of(&job->position, env),
                         row_of(&job->normal, env),
                         row_of(&job->penetration, env),
                         job->contact_parameters.data || job->contact_condim.data};
    UNROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        const field *f = index_field(job, k);
        rows.indices[k] = f->data ? &ELEMENT(int, *f, env, 0) : 0;
    }
    UNROLLED for (int k = 0; k < FRICTIONS; k++) {
        rows.has_materials |= job->contact_frictions[k].data != 0;
    }
    return rows;
}

INLINE void put_three(scalar *row, const field *f, int item, scalar sign, const scalar *values) {
    if (row) {
        scalar *to = row + item * f->outer_stride;
        UNROLLED for (int k = 0; k < 3; k++) { to[k * f->component_stride] = sign * values[k]; }
    }
}

/* What the contacts of one candidate share. */
typedef struct {
    candidate pair;
    int indices[INDEX_FIELDS];
    const four_scalars *points;
    four_scalars normal;
    bool has_own_normals; /* so this serves for only the one point that it was opened for */
} contact_source;

INLINE contact_source open_contact_source(const scene_job *job, long long env, int slot,
                                          long long point) {
    const bool has_own_normals = outcomes_of(job, env)[slot] & OUTCOME_HAS_OWN_NORMALS;
    const long long normal = has_own_normals ? CANDIDATE_OWN_NORMALS + 4 * point : CANDIDATE_NORMAL;
    const candidate c = candidates_of(job, env)[slot];
    const scalar *reals = candidate_reals(job, env, slot);
    const contact_source source = {c,
                                   {c.a, c.b, job->geom_records[c.a].link,
                                    job->geom_records[c.b].link,
                                    c.listed == NOT_LISTED ? -1 : job->pairs[c.listed].pair_index},
                                   (const four_scalars *)(reals + CANDIDATE_POINTS),
                                   *(const four_scalars *)(reals + normal),
                                   has_own_normals};
    return source;
}

INLINE void put_tape(const scene_job *job, long long env, int item, const contact_source *source,
                     long long point) {
    const scalar *from =
        (const scalar *)source->points + (first_tape_value(job) - CANDIDATE_POINTS);
    scalar *to = reals_of(&job->tape, env, item);
    const long long stride = job->tape.component_stride;
    if (source->has_own_normals) {
        ROLLED for (int k = 0; k < TAPE_VALUES; k++) {
            to[k * stride] = k < PIECE_TAPE_VALUES ? from[PIECE_TAPE_VALUES * point + k] : 0;
        }
        return;
    }
#ifndef __CUDACC__
    if (stride == 1) {
        __builtin_memcpy(to, from, TAPE_VALUES * sizeof(scalar));
        to[TAPE_PROVENANCE] = from[TAPE_VALUES + point];
        return;
    }
#endif
    ROLLED for (int k = 0; k < TAPE_VALUES; k++) {
        to[k * stride] = from[k == TAPE_PROVENANCE ? TAPE_VALUES + point : k];
    }
}

/* Writes `count` contacts from `item` on, which are these points of one candidate. It takes a field
 * at a time, so that each is looked up once. */
INLINE void put_points(const scene_job *job, const contact_rows *rows, int item,
                       const contact_source *source, const four_scalars *points, int count) {
    const scalar sign = job->mujoco_signs ? 1 : -1;
    UNROLLED for (int k = 0; k < INDEX_FIELDS; k++) {
        const long long stride = index_field(job, k)->outer_stride;
        if (rows->indices[k]) {
            UNROLLED for (int point = 0; point < count; point++) {
                rows->indices[k][(item + point) * stride] = source->indices[k];
            }
        }
    }
    UNROLLED for (int point = 0; point < count; point++) {
        const four_scalars own = points[point];
        put_three(rows->position, &job->position, item + point, 1, own.of);
        put_three(rows->normal, &job->normal, item + point, sign, source->normal.of);
        if (rows->penetration) {
            rows->penetration[(item + point) * job->penetration.outer_stride] =
                sign * own.of[CONTACT_GAP];
        }
    }
    ROLLED for (int point = 0; point < count && rows->has_materials; point++) {
        put_materials(job, rows->env, item + point, &source->pair);
    }
    ROLLED for (int point = 0; point < count && job->tape.data; point++) {
        put_tape(job, rows->env, item + point, source, points - source->points + point);
    }
}

/* Each member has the `kept` points of one candidate, in a row from `first_slot`. This writes them
 * after the first `count` contacts, and returns how many there were. */
INLINE int put_contacts(const scene_job *job, const contact_rows *rows, int first_slot,
                        unsigned kept, int count) {
    const long long env = rows->env;
    int total = 0;
#ifdef __CUDACC__
    /* The points are dealt out afresh, so that neighbouring members write neighbouring contacts. */
    TEAM_SHARED unsigned short points[MAX_TEAM_SIZE * MAX_POINTS];
    int place = team_scan(__popc(kept), &total);
    FOR_EACH_BIT (point, kept) {
        points[place++] = (unsigned short)(team_rank() * MAX_POINTS + point);
    }
    team_sync();
    FOR_TEAM(k, total) {
        const contact_source source = open_contact_source(
            job, env, first_slot + points[k] / MAX_POINTS, points[k] % MAX_POINTS);
        /* Each field's address is found again, since there are too many to keep in registers. */
        const contact_rows own_rows = find_contact_rows(job, opaque_index(env));
        put_points(job, &own_rows, count + k, &source, source.points + points[k] % MAX_POINTS, 1);
    }
    team_sync();
#else
    if (kept) {
        contact_source source = open_contact_source(job, env, first_slot, 0);
        if (kept == (1U << FACE_POINTS) - 1 && !source.has_own_normals) {
            put_points(job, rows, count, &source, source.points, FACE_POINTS);
            return FACE_POINTS;
        }
        FOR_EACH_BIT (point, kept) {
            if (source.has_own_normals) {
                source = open_contact_source(job, env, first_slot, point);
            }
            put_points(job, rows, count + total++, &source, source.points + point, 1);
        }
    }
#endif
    return total;
}

INLINE void finish_contacts(const scene_job *job, long long env, int count, int needed, int pairs,
                            int status) {
    if (team_rank() == 0) {
        put_integer(&job->contact_count, env, 0, count);
        put_integer(&job->contacts_needed, env, 0, needed);
        put_integer(&job->pairs_needed, env, 0, pairs);
        put_integer(&job->status, env, 0, status);
    }
    if (job->pad) {
        pad_contacts(job, env, count);
    }
}

OUTLINED_ON_CPU void write_contacts(const scene_job *job, long long env) {
    if (!is_active_environment(job, env)) {
        if (job->pad) {
            finish_contacts(job, env, 0, 0, 0, 0);
        }
        return;
    }
    const environment_record before = job->environments[env];
    const int candidate_count = count_candidates(job, env);
    const int *outcomes = outcomes_of(job, env);
    int needed = 0;
    int failed = 0;
    FOR_TEAM(slot, candidate_count) {
        ASSERT((outcomes[slot] & OUTCOME_POINT_COUNT) <= job->most_points);
        needed += outcomes[slot] & OUTCOME_POINT_COUNT;
        failed |= outcomes[slot] & OUTCOME_FAILED;
    }
    needed = team_total(needed);
    team_count(failed != 0, &failed);
    const bool full = needed > job->max_contacts;
    contact_cut cut = {0, 0};
    if (full) {
        cut = find_cut(job, env);
    }

    /* This pass also fills the pair cache for the next step. */
    const contact_rows rows = find_contact_rows(job, env);
    int count = 0;
    int cached_count = 0;
    ROLLED for (int first = 0; first < candidate_count; first += team_size()) {
        const int slot = first + team_rank();
        const int outcome = slot < candidate_count ? outcomes[slot] : 0;
        const int points = outcome & OUTCOME_POINT_COUNT;
        int newly_cached;
        int place = cached_count + team_count(outcome & OUTCOME_HAS_WARM_STATE, &newly_cached);
        if (outcome & OUTCOME_HAS_WARM_STATE) {
            cache_candidate(job, env, slot, points > 0, place);
        }
        cached_count += newly_cached;
        unsigned kept = (1U << points) - 1;
        if (full) {
            kept = cut_points(candidate_reals(job, env, points ? slot : 0), points, &cut);
        }
        count += put_contacts(job, &rows, first, kept, count);
    }
    ASSERT(count <= job->max_contacts);

    team_sync();
    if (team_rank() == 0) {
        job->environments[env].cached_count = cached_count;
        job->environments[env].failures = 0;
    }
    int status = before.failures | (failed ? STATUS_NOT_CONVERGED : 0) |
                 (before.pairs_found > candidate_count ? STATUS_PAIRS_FULL : 0) |
                 (full ? STATUS_CONTACTS_FULL : 0);
    finish_contacts(job, env, count, needed, before.pairs_found, status);
}

#endif
