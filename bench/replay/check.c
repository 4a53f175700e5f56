#include "check.h"

#include "numbers.h"

enum { MOST_PRINTED = 5 };

/* A rounding can add a point to a manifold or take one away, so no pair's count of points is
 * certain. The total is held to this share, which shows if manifolds are being lost. */
#define COUNT_TOLERANCE 0.1

/* One environment's contacts, in host memory. */
typedef struct {
    int32_t count, status;
    const int32_t *geom_a, *geom_b;
    const float *depth;
} world_contacts;

/* Returns what is wrong, or NULL. Both lists are in order of geoms, and a pair's first contact is
 * its deepest. A contact that is left over belongs to no recorded pair. */
static const char *check_world(const recording *r, int64_t world, world_contacts contacts,
                               double *worst_depth_error) {
    if (contacts.status != 0) {
        return "something failed or overflowed";
    }
    const recorded_touch *touching = &r->touching[r->first_touch[world]];
    int next = 0;
    for (int k = 0; k < r->worlds[world].n_touching; k++) {
        int deepest = next;
        while (next < contacts.count && contacts.geom_a[next] == touching[k].geoms[0] &&
               contacts.geom_b[next] == touching[k].geoms[1]) {
            next++;
        }
        if (next == deepest && !touching[k].is_grazing) {
            return "its touching pairs are not the recorded ones";
        }
        if (next > deepest) {
            double error = fabs((double)contacts.depth[deepest] - touching[k].depth);
            *worst_depth_error = worse(*worst_depth_error, error);
            if (!(error <= r->header.depth_tolerance)) {
                return "a pair's depth is not the recorded one";
            }
        }
    }
    return next < contacts.count ? "it has a touching pair that was not recorded" : NULL;
}

static void check_step(const player *p, int step, replay_totals *totals) {
    const recording *r = p->recording;
    int64_t room = p->collisions.max_contacts;
    int32_t *counts = download(p, p->collisions.n_contacts, 1);
    int32_t *statuses = download(p, p->collisions.status, 1);
    int32_t *geom_a = download(p, p->collisions.geom_a, room);
    int32_t *geom_b = download(p, p->collisions.geom_b, room);
    float *depths = download(p, p->collisions.penetration, room);
    for (int64_t env = 0; env < p->n_envs; env++) {
        int64_t world = (int64_t)step * r->header.n_envs + env % r->header.n_envs;
        int64_t first = env * room;
        world_contacts contacts = {counts[env], statuses[env], geom_a + first, geom_b + first,
                                   depths + first};
        const char *fault = check_world(r, world, contacts, &totals->worst_depth_error);
        if (fault && totals->wrong_worlds < MOST_PRINTED) {
            (void)fprintf(stderr, "%s, step %d, environment %lld, status %d: %s\n", r->path, step,
                          (long long)env, contacts.status, fault);
        }
        totals->worlds++;
        totals->wrong_worlds += fault != NULL;
        totals->contacts += contacts.count;
        totals->recorded_contacts += r->worlds[world].n_contacts;
    }
    free(counts);
    free(statuses);
    free(geom_a);
    free(geom_b);
    free(depths);
}

replay_totals check_replay(const player *p) {
    replay_totals totals = {0};
    for (int step = 0; step < p->recording->header.n_steps; step++) {
        play_step(p, step);
        check_step(p, step, &totals);
    }
    double miscount = fabs((double)(totals.contacts - totals.recorded_contacts));
    bool count_fits = miscount <= COUNT_TOLERANCE * (double)totals.recorded_contacts;
    if (!count_fits) {
        (void)fprintf(stderr, "%s: the count of contacts is far from the recorded one\n",
                      p->recording->path);
    }
    totals.right = count_fits && totals.wrong_worlds == 0;
    return totals;
}
