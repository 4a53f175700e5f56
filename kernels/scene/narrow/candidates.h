/* From candidates to contact points. A vector runs as long as its slowest pair, so each candidate
 * goes only as far as it must: one support point along its last normal, then Newton's method from
 * its last answer, and then a search. Each phase packs its vectors afresh. */
#ifndef ABUT_SCENE_NARROW_CANDIDATES_H
#define ABUT_SCENE_NARROW_CANDIDATES_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/pair_filter.h"
#include "abi/scene_job.h"
#include "abi/shape_table.h"
#include "convex/gjk.h"
#include "convex/jacobians.h"
#include "convex/manifold.h"
#include "convex/minkowski.h"
#include "convex/simplex.h"
#include "convex/solution.h"
#include "convex/world_contact.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "io/quantities.h"
#include "math/matrix3.h"
#include "math/vector3.h"
#include "queries/convex_query.h"
#include "scene/broad/bounds.h"
#include "scene/common/workspace.h"
#include "scene/narrow/closed_form.h"
#include "simd/lanes.h"

/* Both lists are in order, so one pass finds each candidate's last state. */
OUTLINED void recall_states(const scene_job *job, long long env) {
    environment_record *e = &job->environments[env];
    int cached_count =
        job->reset.data && ELEMENT(unsigned char, job->reset, env, 0) ? 0 : e->cached_count;
    int next = 0;
    e->searched = 0;
    e->kept = e->found < job->max_pairs ? e->found : job->max_pairs;
    ROLLED for (int slot = 0; slot < e->kept; slot++) {
        candidate_header *c = candidate_at(job, env, slot);
        const shape_header *a = header_of(&job->geoms, env, c->a);
        const shape_header *b = header_of(&job->geoms, env, c->b);
        c->state = CANDIDATE_CULL;
        c->kind = (unsigned long long)a->group << 32 | (unsigned)b->group;
        if (is_round(a->family) && is_round(b->family)) {
            c->kind = CLOSED_FORM_GROUP;
            continue;
        }
        e->searched++;
        candidate_header *last = cached_pair_at(job, env, next);
        ROLLED while (next < cached_count && pair_key(last->a, last->b) < pair_key(c->a, c->b)) {
            last = cached_pair_at(job, env, ++next);
        }
        bool known = next < cached_count && last->a == c->a && last->b == c->b;
        c->state = has_trait(a->family, TRAIT_HALF_SPACE) ||
                           has_trait(b->family, TRAIT_HALF_SPACE) || (known && last->state > 0)
                       ? CANDIDATE_WARM
                       : CANDIDATE_CULL;
        const scalar cold[WARM_VALUES] = {0};
        copy_state(known ? reals_after(last) : cold, reals_after(c) + CANDIDATE_WARM_STATE);
    }
}

/* A vector of candidates, of which the inner axis is the environment. */
typedef struct {
    candidate_header *headers[LANES];
    lane_items geoms[2];
    real margin;
} candidate_lanes;

INLINE void open_candidates(const scene_job *job, const lane_items *which, candidate_lanes *c) {
    c->margin = REAL(0);
    c->geoms[SIDE_A].consecutive = c->geoms[SIDE_B].consecutive = LANES == 1;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        candidate_header *header = c->headers[lane] =
            candidate_at(job, which->inner[lane], which->outer[lane]);
        c->geoms[SIDE_A].inner[lane] = c->geoms[SIDE_B].inner[lane] = which->inner[lane];
        c->geoms[SIDE_A].outer[lane] = header->a;
        c->geoms[SIDE_B].outer[lane] = header->b;
        LANE(c->margin, lane) = reals_after(header)[CANDIDATE_MARGIN];
    }
}

INLINE void read_four(const candidate_lanes *c, int first, real *values) {
    const scalar *from[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        from[lane] = reals_after(c->headers[lane]) + first;
    }
    gather_fours(from, values);
}

INLINE void write_four(const candidate_lanes *c, int first, const real *values) {
    scalar *to[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        to[lane] = reals_after(c->headers[lane]) + first;
    }
    scatter_fours(to, values);
}

INLINE void write_states(const candidate_lanes *c, real states) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        c->headers[lane]->state = (int)LANE(states, lane);
    }
}

INLINE void write_normal(const candidate_lanes *c, vector n) {
    real values[4] = {n.x, n.y, n.z, c->margin};
    write_four(c, CANDIDATE_NORMAL, values);
}

OUTLINED void solve_closed_form(const scene_job *job, const lane_items *which) {
    candidate_lanes c;
    vector normal;
    real points[2][4];
    open_candidates(job, which, &c);
    real count = collide_round(job, c.geoms, sine_of(job->manifold_angle), &normal, points);
    count = where(negate(greater(points[0][3], c.margin)),
                  count - one_if(greater(count, REAL(1)) & greater(points[1][3], c.margin)));
    write_normal(&c, normal);
    write_four(&c, CANDIDATE_POINTS, points[0]);
    if (job->max_points > 1) {
        write_four(&c, CANDIDATE_POINTS + 4, points[1]);
    }
    write_states(&c, choose(is_finite(points[0][0] + points[0][3]), count, REAL(CANDIDATE_FAILED)));
}

INLINE void write_point_of(const candidate_lanes *c, int point, const world_contact *t,
                           const arms *at) {
    quantities q;
    set_point_values(t, at, &q);
    real values[4] = {q.of[QUANTITY_POINT][0], q.of[QUANTITY_POINT][1], q.of[QUANTITY_POINT][2],
                      q.of[QUANTITY_GAP][0]};
    write_four(c, CANDIDATE_POINTS + 4 * point, values);
}

/* Returns the count of points within the margin. */
INLINE real write_points(const scene_job *job, const candidate_lanes *c, convex_lanes *s,
                         mask touching) {
    if (!is_exact(s->pair.shape[SIDE_A].family) || !is_exact(s->pair.shape[SIDE_B].family)) {
        arms at = main_arms(&s->contact); /* a smooth body touches at one point */
        write_point_of(c, 0, &s->contact, &at);
        return one_if(touching);
    }
    manifold *patches = &s->patches;
    real spare = (c->margin - s->contact.gap) * reciprocal(s->contact.unit);
    find_manifold(&s->pair, &s->found.at, sine_of(job->manifold_angle),
                  choose(touching, spare, REAL(-1)), job->max_points, false, patches);
    UNROLLED for (int k = 0; k < 2; k++) {
        patches->axes[k] = apply(&s->place[SIDE_A].frame, patches->axes[k]);
    }
    real count = where(touching, patches->count);
    ROLLED for (int point = 0; any_lane(greater(count, splat((scalar)point))); point++) {
        arms at = point_arms(&s->contact, patches, &patches->points[point]);
        write_point_of(c, point, &s->contact, &at);
    }
    return count;
}

/* The lanes share their families. */
OUTLINED void solve_candidates(const scene_job *job, const lane_items *which, int phase) {
    candidate_lanes c;
    convex_lanes s;
    open_candidates(job, which, &c);
    s.pair.growth = false;
    real unit = load_solids(&job->geoms, &job->geoms, &c.geoms[SIDE_A], &c.geoms[SIDE_B],
                            job->rotation_format, job->own_frames_keep_sizes, &s);
    real state[WARM_VALUES];
    mask warm;
    read_four(&c, CANDIDATE_WARM_STATE, state);
    read_four(&c, CANDIDATE_WARM_STATE + 4, state + 4);
    contact_estimate last = unpack_estimate(state, &warm);
    if (phase == PHASE_CULL) {
        vector n = choose_vector(warm, last.normal, s.pair.direction);
        real apart = dot(n, subtract(s.pair.offset, support_corner(&s.pair, n, all_lanes()).w)) -
                     s.pair.margin;
        mask parted = greater((apart - distance_tolerance(&s.pair)) * unit, c.margin);
        write_states(
            &c, where(negate(parted), choose(warm, REAL(CANDIDATE_WARM), REAL(CANDIDATE_COLD))));
        return;
    }

    bool searching = phase == PHASE_COLD;
    solve_solids(&s.pair, all_lanes(), warm & all_if(!searching), last, searching, &s.found);
    mask solved_lanes = s.found.converged & is_finite(s.found.value);
    real count = REAL(0);
    if (any_lane(solved_lanes)) {
        pack_estimate(&s.found.at, state);
        write_four(&c, CANDIDATE_WARM_STATE, state);
        write_four(&c, CANDIDATE_WARM_STATE + 4, state + 4);
        mask touching =
            solved_lanes & negate(greater(unit * (s.found.value - s.pair.margin), c.margin));
        if (any_lane(touching)) {
            place_touch(&s.pair, s.place, &s.line, unit, &s.found, &s.contact);
            write_normal(&c, s.contact.normal);
            count = write_points(job, &c, &s, touching);
        }
    }
    write_states(
        &c, choose(solved_lanes, count, searching ? REAL(CANDIDATE_FAILED) : REAL(CANDIDATE_COLD)));
}

#endif
