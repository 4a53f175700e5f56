/* Which contacts are kept when an environment has more than there is room for: the deepest. */
#ifndef ABUT_SCENE_OUTPUT_OVERFLOW_H
#define ABUT_SCENE_OUTPUT_OVERFLOW_H

#include "abi/scene_job.h"
#include "scene/common/elements.h"
#include "scene/common/workspace.h"
#include "simd/lanes.h"

/* The signed distance of one of a candidate's points. */
INLINE scalar gap_of(candidate_header *c, int point) {
    return reals_after(c)[CANDIDATE_POINTS + CONTACT_POINT_VALUES * point + CONTACT_GAP];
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
OUTLINED scalar kth_smallest_gap(const scene_job *job, long long env, int *ties) {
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

#endif
