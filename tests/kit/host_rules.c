#include "host_rules.h"

#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-5

/* Balls in a row, each 0.1 into the next, but for the last. */
enum { BALLS = 5, TOUCHING = 3, PARAMETERS = 7 };

typedef struct {
    double pos[3], friction, sol_params[PARAMETERS];
} ball;

static const ball balls[BALLS] = {{{0, 0, 0}, 0.9, {0.01, 1, 0.9, 0.9, 0.001, 0.5, 2}},
                                  {{1.9, 0, 0}, 0.4, {0.07, 1, 0.6, 0.6, 0.003, 0.5, 2}},
                                  {{3.8, 0, 0}, 0.2, {-100, -5, 0.5, 0.5, 0.005, 0.5, 2}},
                                  {{5.7, 0, 0}, 1, {0.02, 1, 0.9, 0.9, 0.001, 0.5, 2}},
                                  {{7.69, 0, 0}, 1, {0.02, 1, 0.9, 0.9, 0.001, 0.5, 2}}};

typedef struct {
    double friction, sol_params[PARAMETERS];
} material;

typedef struct {
    int32_t count, condim[BALLS];
    int32_t excluded[2];
} contact_integers;

/* An info's reals are in host memory, and in the scene's precision. */
static mirror on_host(backend on, const double *values, size_t bytes) {
    return mirror_reals((backend){NULL, on.precision}, values, bytes);
}

/* Ball 2 has the higher priority, but its pair with ball 3 is given. Ball 4 has a negative margin.
 */
static abut_scene *make_row(backend on, abut_friction_mix friction_mix, abut_solver_mix solver_mix,
                            bool greater_margin) {
    static const double values[] = {1,   3, 1, 1, 1, 0, 0, 0, 0, -0.02,
                                    0.7, 0, 0, 1, 2, 3, 4, 5, 6, 7};
    enum { SOLMIX = 0, MARGINS = BALLS, FRICTIONS = 2 * BALLS, SOL_PARAMS = FRICTIONS + 3 };
    mirror reals = on_host(on, values, sizeof values);
    abut_shapes *shape = abut_sphere(1, NULL);
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = BALLS;
    info.precision = on.precision;
    info.host = ABUT_HOST_MUJOCO;
    info.shapes = shape;
    info.shape_idx = abut_single((const int32_t[]){0});
    info.friction_mix = friction_mix;
    info.solver_mix = solver_mix;
    info.greater_margin = greater_margin;
    info.priority = abut_rows((const int32_t[]){0, 0, 1, 0, 0}, 1);
    info.condim = abut_rows((const int32_t[]){4, 3, 1, 3, 3}, 1);
    info.solmix = mirrored_field(&reals, values + SOLMIX, sizeof(double), 0);
    info.margin = mirrored_field(&reals, values + MARGINS, sizeof(double), 0);
    info.n_pairs = 1;
    info.pairs = abut_rows((const int32_t[]){3, 2}, 2);
    info.pair_condim = abut_single((const int32_t[]){6});
    info.pair_friction = mirrored_field(&reals, values + FRICTIONS, 0, 0);
    info.pair_sol_params = mirrored_field(&reals, values + SOL_PARAMS, 0, 0);
    abut_error error;
    abut_scene *scene = abut_scene_create(on.context, &info, NULL, &error);
    require(scene, error.message);
    abut_shapes_destroy(shape);
    close_mirror(&reals, NULL);
    return scene;
}

/* It destroys the scene. */
static contact_integers collide_row(backend on, abut_scene *scene, bool excludes_last,
                                    material *materials) {
    contact_integers integers = {.excluded = {excludes_last ? BALLS - 1 : -1, BALLS - 2}};
    mirror inputs = mirror_reals(on, balls, sizeof balls);
    mirror reals = mirror_outputs(on, materials, BALLS * sizeof *materials);
    mirror counts = mirror_integers(on, &integers, sizeof integers);
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = BALLS;
    geoms.precision = on.precision;
    geoms.pos = mirrored_field(&inputs, balls->pos, sizeof(ball), 0);
    geoms.friction = mirrored_field(&inputs, &balls->friction, sizeof(ball), 0);
    geoms.sol_params = mirrored_field(&inputs, balls->sol_params, sizeof(ball), 0);
    geoms.n_excluded = 1;
    geoms.excluded = mirrored_field(&counts, integers.excluded, 0, 0);
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = BALLS;
    found.n_contacts = mirrored_field(&counts, &integers.count, 0, 0);
    found.condim = mirrored_field(&counts, integers.condim, sizeof(int32_t), 0);
    found.friction = mirrored_field(&reals, &materials->friction, sizeof(material), 0);
    found.sol_params = mirrored_field(&reals, materials->sol_params, sizeof(material), 0);
    abut_error error;
    require(abut_scene_collide(scene, &geoms, &found, NULL, &error) == ABUT_OK, error.message);
    close_mirror(&inputs, NULL);
    close_mirror(&reals, materials);
    close_mirror(&counts, &integers);
    abut_scene_destroy(scene);
    return integers;
}

proof check_mixing(backend on) {
    /* These are the first contact's, whose balls have equal priorities. */
    static const struct {
        abut_friction_mix friction_mix;
        abut_solver_mix solver_mix;
        double friction, time_constant, impedance;
    } rules[] = {{ABUT_FRICTION_MIX_GREATER, ABUT_SOLVER_MIX_MEAN, 0.9, 0.055, 0.675},
                 {ABUT_FRICTION_MIX_GEOMETRIC, ABUT_SOLVER_MIX_SERIES, 0.6, 0.05, 0.72},
                 {ABUT_FRICTION_MIX_LESSER, ABUT_SOLVER_MIX_MEAN, 0.4, 0.055, 0.675}};
    proof p = {0};
    for (int k = 0; k < COUNT(rules); k++) {
        const bool greater_margin = k == 1;
        material got[BALLS];
        const contact_integers integers = collide_row(
            on, make_row(on, rules[k].friction_mix, rules[k].solver_mix, greater_margin), false,
            got);
        claim(&p, "the count of contacts", integers.count == TOUCHING + greater_margin);
        claim(&p, "condim",
              integers.condim[0] == 4 && integers.condim[1] == 1 && integers.condim[2] == 6);
        claim_near(&p, "a mixed friction", got[0].friction, rules[k].friction, TOLERANCE);
        claim_near(&p, "a mixed solref", got[0].sol_params[0], rules[k].time_constant, TOLERANCE);
        claim_near(&p, "a mixed solimp", got[0].sol_params[2], rules[k].impedance, TOLERANCE);
        claim_near(&p, "the friction of priority", got[1].friction, balls[2].friction, TOLERANCE);
        claim_near(&p, "a pair's own friction", got[2].friction, 0.7, TOLERANCE);
        for (int j = 0; j < PARAMETERS; j++) {
            claim_near(&p, "sol_params of priority", got[1].sol_params[j], balls[2].sol_params[j],
                       TOLERANCE);
            claim_near(&p, "a pair's own sol_params", got[2].sol_params[j], j + 1, TOLERANCE);
        }
    }
    material got[BALLS];
    abut_scene *scene = make_row(on, ABUT_FRICTION_MIX_GREATER, ABUT_SOLVER_MIX_MEAN, true);
    claim(&p, "a step's own exclusion", collide_row(on, scene, true, got).count == TOUCHING);
    return p;
}

/* Each environment has two ellipsoids that overlap, which have one contact. */
enum { EGG_ENVS = 6, EGGS = 2 };

enum { MOST_EGG_WARM_REALS = 32 };

typedef struct {
    double normals[EGG_ENVS][3];
    double warm[EGG_ENVS][MOST_EGG_WARM_REALS];
} egg_contacts;

/* It starts from the warm state of `last`, or from the scene's own if that is NULL. */
static egg_contacts collide_eggs_from(backend on, abut_scene *scene, int step,
                                      const egg_contacts *last) {
    double pos[EGG_ENVS][EGGS][3] = {{{0}}};
    for (int env = 0; env < EGG_ENVS; env++) {
        pos[env][1][0] = 0.3 + 0.07 * env + 0.01 * step;
        pos[env][1][1] = 0.5;
        pos[env][1][2] = 0.8;
    }
    egg_contacts contacts;
    mirror inputs = mirror_reals(on, pos, sizeof pos);
    mirror outputs = mirror_outputs(on, &contacts, sizeof contacts);
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = EGGS;
    geoms.n_envs = EGG_ENVS;
    geoms.precision = on.precision;
    geoms.pos = mirrored_field(&inputs, pos, sizeof pos[0][0], sizeof pos[0]);
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = 1;
    found.normal = mirrored_field(&outputs, &contacts, 0, sizeof contacts.normals[0]);
    geoms.warm_size = MOST_EGG_WARM_REALS;
    found.warm = mirrored_field(&outputs, contacts.warm, 0, sizeof *contacts.warm);
    mirror state = mirror_reals(on, last ? last : &contacts, sizeof contacts);
    if (last) {
        geoms.warm = mirrored_field(&state, last->warm, 0, sizeof *last->warm);
    }
    abut_error error;
    require(abut_scene_collide(scene, &geoms, &found, NULL, &error) == ABUT_OK, error.message);
    close_mirror(&state, NULL);
    close_mirror(&inputs, NULL);
    close_mirror(&outputs, &contacts);
    return contacts;
}

static egg_contacts collide_eggs(backend on, abut_scene *scene, int step) {
    return collide_eggs_from(on, scene, step, NULL);
}

static bool are_equal(egg_contacts a, egg_contacts b) {
    bool equal = true;
    for (int env = 0; env < EGG_ENVS; env++) {
        equal &= distance_between(a.normals[env], b.normals[env]) == 0;
    }
    return equal;
}

proof check_saving(backend on) {
    abut_shapes *shape = abut_ellipsoid((const double[]){1, 0.7, 0.5}, NULL);
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = EGGS;
    info.n_envs = EGG_ENVS;
    info.precision = on.precision;
    info.shapes = shape;
    info.shape_idx = abut_single((const int32_t[]){0});
    abut_error error;
    abut_scene *scene = abut_scene_create(on.context, &info, NULL, &error);
    require(scene, error.message);

    proof p = {0};
    const egg_contacts cold = collide_eggs(on, scene, 1);
    const egg_contacts earlier = collide_eggs(on, scene, 0);
    size_t size = 0;
    claim(&p, "sizing", abut_scene_save(scene, NULL, 0, &size, NULL, NULL) == ABUT_OK);
    char *saved = zeroed((int64_t)size, 1);
    claim(&p, "saving", abut_scene_save(scene, saved, size, &size, NULL, NULL) == ABUT_OK);
    const egg_contacts warm = collide_eggs(on, scene, 1);
    claim(&p, "that a warm state changes some bit", !are_equal(warm, cold));

    claim(&p, "restoring", abut_scene_restore(scene, saved, size, NULL, NULL) == ABUT_OK);
    for (size_t cut = 1; cut < size; cut += size / 8) {
        claim(&p, "refusing what is cut short",
              abut_scene_restore(scene, saved, cut, NULL, NULL) == ABUT_ERROR_ARGUMENT);
    }
    claim(&p, "the replay", are_equal(collide_eggs(on, scene, 1), warm));

    /* The version is the second int32. */
    saved[sizeof(int32_t)]++;
    claim(&p, "a later version", abut_scene_restore(scene, saved, size, NULL, NULL) == ABUT_OK);
    claim(&p, "the cold replay", are_equal(collide_eggs(on, scene, 1), cold));
    free(saved);

    require(abut_scene_warm_size(1) <= MOST_EGG_WARM_REALS, "the warm state has outgrown its room");
    egg_contacts garbled = {0};
    claim(&p, "a warm value", are_equal(collide_eggs_from(on, scene, 1, &earlier), warm));
    claim(&p, "a warm value of zeros", are_equal(collide_eggs_from(on, scene, 1, &garbled), cold));
    for (int env = 0; env < EGG_ENVS; env++) {
        static const double garbage[] = {NAN, INFINITY, -1, 1e9, 1, 2};
        claim(&p, "a warm value's padding", earlier.warm[env][MOST_EGG_WARM_REALS - 1] == 0);
        for (int k = 0; k < MOST_EGG_WARM_REALS; k++) {
            garbled.warm[env][k] = garbage[env % COUNT(garbage)];
        }
    }
    claim(&p, "a garbled warm value", are_equal(collide_eggs_from(on, scene, 1, &garbled), cold));
    abut_scene_destroy(scene);
    abut_shapes_destroy(shape);
    return p;
}
