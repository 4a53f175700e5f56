/* Proves a back end's scenes: crowds of the oracle's bodies along one chain of links. */
#ifndef SCENE_CHECK_H
#define SCENE_CHECK_H

#include "convex_check.h"

enum { MOST_GEOMS = 40, SCENE_DOFS = 3, LISTED_PAIRS = 6, MOST_CONTACTS = 256 };
enum { FEW_GEOMS = 12, MANY_GEOMS = 37 }; /* the second leaves a BVH with a ragged last level */
enum { SCENE_STEPS = 2 }; /* the first is cold, and the second is warm after a small move */

#define SCENE_MARGIN 0.05

/* These are kept whatever the filters say, and are the dense mode's only pairs. */
extern const int32_t listed_pairs[LISTED_PAIRS][SIDES];

typedef struct {
    pose poses[MOST_GEOMS];
    double joints[SCENE_DOFS][TWIST]; /* cdof: unit twists in world axes, about the origin */
} environment;

/* A pair of geoms that the oracle could not show at once to be beyond the margin. */
typedef struct {
    int64_t env;
    int geoms[SIDES];
    convex_pair pair;
    pair_result expected;
} near_pair;

typedef struct {
    environment *envs;
    near_pair *near; /* in the order of the contacts */
    int64_t near_count;
} scene_step;

/* Geom i is on link i, whose parent is link i - 1. The first SCENE_DOFS links each have a joint. */
typedef struct {
    pair_solver reference;
    int geom_count;
    int64_t env_count;
    scene_step steps[SCENE_STEPS];
    proof proof; /* of the reference's distances for all the near pairs */
} scene_suite;

typedef struct {
    double position[3];
    double normal[3]; /* from b to a, as in Genesis */
    double penetration;
} contact;

/* What a step gives for one environment. */
typedef struct {
    int32_t count;
    int32_t status;
    int32_t geoms[MOST_CONTACTS][SIDES];
} contact_indices;

typedef struct {
    contact of[MOST_CONTACTS];
} contact_reals;

/* What the dense mode gives for one listed pair of one environment. */
typedef struct {
    double value;
    double gradient[SCENE_DOFS];
    double hessian[SCENE_DOFS][SCENE_DOFS];
} joint_measure;

scene_suite open_scene_suite(int geom_count, int64_t env_count);
void close_scene_suite(scene_suite *suite);

convex_pair pair_of_geoms(const environment *env, int a, int b);
abut_scene *make_scene(const scene_suite *suite, backend on, abut_broad_phase broad_phase,
                       bool dense);
abut_geoms_state mirrored_geoms(const scene_suite *suite, backend on, const mirror *m,
                                const environment *envs);

/* Runs one step, and gives each environment's contacts. */
void collide_step(const scene_suite *suite, backend on, abut_scene *scene, int step,
                  contact_indices *indices, contact_reals *reals);

/* Every contact is true, and no pair or manifold point within the margin is missing. */
proof prove_contacts(const scene_suite *suite, backend on, int step, const contact_indices *indices,
                     const contact_reals *reals);

/* Runs every step, and proves every environment. */
proof check_contacts(const scene_suite *suite, backend on, abut_broad_phase broad_phase);

/* The dense mode with both queries, cold and then warm. It proves each value, and its gradient and
 * Hessian by the joint coordinates. */
proof check_measures(const scene_suite *suite, backend on);

/* The contacts' derivatives in both modes and by the joints, once the scene has stepped on. */
proof check_contact_derivatives(const scene_suite *suite, backend on);

#endif
