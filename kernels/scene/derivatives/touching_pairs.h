/* The first phase of a derivative: makes a candidate of each pair that a step gave contacts to.
 *
 * A pair's contacts are in a row in the caller's arrays. Its candidate's outcome is the first of
 * them. Nothing that a step leaves in the scene is read, so the scene may have stepped on. */
#ifndef ABUT_SCENE_DERIVATIVES_TOUCHING_PAIRS_H
#define ABUT_SCENE_DERIVATIVES_TOUCHING_PAIRS_H

#include "abi/field.h"
#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "composite/view.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "scene/narrow/pair_cache.h"
#include "simd/lanes.h"
#include "simd/team.h"

INLINE int count_contacts(const scene_job *job, long long env) {
    const int count =
        is_active_environment(job, env) ? ELEMENT(int, job->contact_count, env, 0) : 0;
    return count < 0 ? 0 : count < job->max_contacts ? count : job->max_contacts;
}

INLINE candidate pair_of_contact(const scene_job *job, long long env, int contact) {
    const candidate c = {ELEMENT(int, job->contact_geoms[SIDE_A], env, contact),
                         ELEMENT(int, job->contact_geoms[SIDE_B], env, contact), 0, NOT_LISTED};
    return c;
}

INLINE bool follows_own_pair(const scene_job *job, long long env, int contact, int back,
                             const candidate *c) {
    if (contact < back) {
        return false;
    }
    const candidate earlier = pair_of_contact(job, env, contact - back);
    return earlier.a == c->a && earlier.b == c->b;
}

/* One of the scene's geoms that can collide. */
INLINE bool is_colliding_geom(const scene_job *job, int geom) {
    return geom >= 0 && geom < job->geom_count && job->geom_records[geom].shape >= 0;
}

/* Only the pairs that the caller gave can have margins of their own. */
INLINE int find_given_pair(const scene_job *job, const candidate *c) {
    const bool may_be_given =
        job->geom_records[c->a].in_given_pair && job->geom_records[c->b].in_given_pair;
    return may_be_given ? find_listed(job->pairs, job->pair_count, c->a, c->b) : NOT_LISTED;
}

/* With a team. Contacts that no step could have written fail their environment, which then gets no
 * candidates. */
OUTLINED_ON_CPU void find_touching_pairs(const scene_job *job, long long env) {
    const int contacts = count_contacts(job, env);
    int count = 0;
    int faults = 0;
    ROLLED for (int first = 0; first < contacts; first += team_size()) {
        const int contact = first + team_rank();
        candidate c = {0, 0, 0, NOT_LISTED};
        bool starts_pair = false;
        if (contact < contacts) {
            c = pair_of_contact(job, env, contact);
            starts_pair = !follows_own_pair(job, env, contact, 1, &c);
            faults |= starts_pair ? !is_colliding_geom(job, c.a) || !is_colliding_geom(job, c.b)
                                  : follows_own_pair(job, env, contact, job->most_points, &c);
        }
        int new_pairs;
        const int slot = count + team_count(starts_pair, &new_pairs);
        if (starts_pair && slot < job->max_pairs) {
            c.listed = faults ? NOT_LISTED : find_given_pair(job, &c);
            candidates_of(job, env)[slot] = c;
            outcomes_of(job, env)[slot] = contact;
        }
        count += new_pairs;
    }
    team_count(faults != 0, &faults);
    if (team_rank() == 0) {
        const bool failed = faults > 0 || count > job->max_pairs;
        job->environments[env].pairs_found = failed ? 0 : count;
        job->environments[env].failures = failed;
    }
}

INLINE int count_own_contacts(const scene_job *job, long long env, long long slot) {
    const int *starts = outcomes_of(job, env);
    const bool is_last = slot + 1 == job->environments[env].pairs_found;
    return (is_last ? count_contacts(job, env) : starts[slot + 1]) - starts[slot];
}

/* The stage whose queue a touching pair waits in. */
INLINE int stage_of_derivative(int family_a, int family_b) {
    if (has_composite(family_a, family_b)) {
        return STAGE_COMPOSITE;
    }
    return has_closed_form(family_a) && has_closed_form(family_b) ? STAGE_CLOSED_FORM
                                                                  : STAGE_MANIFOLD;
}

#endif
