/* Which contacts are kept when an environment has more than there is room for: the deepest. */
#ifndef ABUT_SCENE_OUTPUT_OVERFLOW_H
#define ABUT_SCENE_OUTPUT_OVERFLOW_H

#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "simd/lanes.h"
#include "simd/team.h"

/* The signed distance of one of a candidate's points. */
INLINE scalar gap_of(const scalar *reals, int point) {
    return reals[CANDIDATE_POINTS + CONTACT_POINT_VALUES * point + CONTACT_GAP];
}

/* How many gaps are up to a limit, and the nearest gaps on its two sides. */
typedef struct {
    int count;
    scalar below, above;
} gap_census;

INLINE gap_census count_within(const scene_job *job, long long env, scalar limit) {
    gap_census own = {0, (scalar)-LARGEST, (scalar)LARGEST};
    FOR_TEAM(slot, count_candidates(job, env)) {
        const int points = outcomes_of(job, env)[slot] & OUTCOME_POINT_COUNT;
        ROLLED for (int point = 0; point < points; point++) {
            scalar gap = gap_of(candidate_reals(job, env, slot), point);
            own.count += gap <= limit;
            own.below = gap <= limit ? greater_of(gap, own.below) : own.below;
            own.above = gap > limit && gap < own.above ? gap : own.above;
        }
    }
    gap_census all;
    all.count = team_total(own.count);
    all.below = team_maximum(own.below);
    all.above = -team_maximum(-own.above);
    return all;
}

/* The greatest gap that is kept, and how many more points of that very gap fit. */
typedef struct {
    scalar gap;
    int ties;
} contact_cut;

/* It is found by bisection among the gaps, with a team. */
OUTLINED_ON_CPU contact_cut find_cut(const scene_job *job, long long env) {
    contact_cut low = {count_within(job, env, (scalar)-LARGEST).above, job->max_contacts};
    scalar high = count_within(job, env, (scalar)LARGEST).below;
    ROLLED while (low.gap < high) {
        scalar middle = low.gap / 2 + high / 2;
        gap_census census =
            count_within(job, env, middle >= low.gap && middle < high ? middle : low.gap);
        if (census.count >= job->max_contacts) {
            high = census.below;
        } else {
            low.gap = census.above;
            low.ties = job->max_contacts - census.count;
        }
    }
    return low;
}

/* The bits of those of a candidate's points that are kept. The team's candidates are in a row, and
 * the earlier ones take the ties first. */
INLINE unsigned cut_points(const scalar *reals, int points, contact_cut *cut) {
    int own_ties = 0;
    ROLLED for (int point = 0; point < points; point++) {
        own_ties += gap_of(reals, point) == cut->gap;
    }
    int all_ties;
    int ties = cut->ties - team_scan(own_ties, &all_ties);
    cut->ties = cut->ties > all_ties ? cut->ties - all_ties : 0;
    unsigned kept = 0;
    ROLLED for (int point = 0; point < points; point++) {
        scalar gap = gap_of(reals, point);
        kept |= (unsigned)(gap < cut->gap || (gap == cut->gap && ties-- > 0)) << point;
    }
    return kept;
}

#endif
