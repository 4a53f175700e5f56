#include "scenes.h"

#include "exact_pairs.h"

enum { DOFS = 3, PAIRS = 6, ROOM = 200 };

/* Where each field starts in an environment's reals, and in its integers. */
enum {
    AT_CDOF = 0,
    AT_VALUES = 6 * DOFS,
    AT_RATES = AT_VALUES + PAIRS,
    AT_BENDS = AT_RATES + PAIRS * DOFS,
    AT_CONTACTS = AT_BENDS + PAIRS * DOFS * DOFS,
    AT_POSES = AT_CONTACTS + 7 * ROOM
};
enum { AT_COUNT, AT_STATUS, AT_GEOMS, INTEGERS = AT_GEOMS + 2 * ROOM };

typedef struct {
    double *reals;
    int32_t *integers;
    int64_t row;
} outcome;

static abut_scene *make_scene(abut_context *context, abut_precision precision,
                              abut_broad_phase broad_phase, int geoms, int64_t envs, bool dense) {
    static const int32_t pairs[PAIRS][2] = {{0, 3}, {4, 1}, {2, 5}, {1, 2}, {6, 10}, {7, 8}};
    abut_shapes *table = mixed_table();
    int32_t *rows = zeroed(4LL * geoms, sizeof *rows);
    for (int geom = 0; geom < geoms; geom++) {
        int32_t *own = rows + 4LL * geom;
        own[0] = geom < 11 ? geom : (geom * 7) % 10;
        own[1] = geom - 1;
        own[2] = geom;
        own[3] = geom < DOFS;
    }
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = geoms;
    info.n_envs = envs;
    info.precision = precision;
    info.shapes = table;
    info.shape_idx = abut_rows(rows, 4);
    info.parent_idx = abut_rows(rows + 1, 4);
    info.n_dofs = DOFS;
    info.dof_start = abut_rows(rows + 2, 4);
    info.dof_count = abut_rows(rows + 3, 4);
    info.n_pairs = PAIRS;
    info.pairs = abut_rows(pairs, 2);
    info.pairs_only = dense;
    abut_scene_options options = abut_default_scene_options();
    options.broad_phase = broad_phase;
    options.margin = 0.05;
    options.dense = dense;
    abut_error error;
    abut_scene *scene = abut_scene_create(context, &info, &options, &error);
    require(scene, error.message);
    abut_shapes_destroy(table);
    free(rows);
    return scene;
}

static void run_scenes(abut_scene *const *scenes, abut_geoms_state geoms, char *reals,
                       int32_t *wholes, int64_t row, abut_error *error) {
    int64_t item = geoms.precision == ABUT_FLOAT32 ? 4 : 8;
#define REALS(at, each) abut_strided(reals + item * (at), each, row, 1)
#define WHOLES(at, each) abut_strided(wholes + (at), each, INTEGERS, 1)
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = ROOM;
    found.pad = 1;
    found.n_contacts = WHOLES(AT_COUNT, 0);
    found.status = WHOLES(AT_STATUS, 0);
    found.geom_a = WHOLES(AT_GEOMS, 2);
    found.geom_b = WHOLES(AT_GEOMS + 1, 2);
    found.penetration = REALS(AT_CONTACTS, 7);
    found.normal = REALS(AT_CONTACTS + 1, 7);
    found.pos = REALS(AT_CONTACTS + 4, 7);
    geoms.pos = REALS(AT_POSES, 7);
    geoms.rot = REALS(AT_POSES + 3, 7);
    for (int step = 0; step < 2; step++) {
        (void)abut_scene_collide(scenes[0], &geoms, &found, NULL, error);
    }
    abut_joints_state joints = abut_default_joints();
    abut_measures_state measures = abut_default_measures();
    joints.cdof_ang = REALS(AT_CDOF, 6);
    joints.cdof_vel = REALS(AT_CDOF + 3, 6);
    measures.value = REALS(AT_VALUES, 1);
    measures.d_value = REALS(AT_RATES, DOFS);
    measures.dd_value = REALS(AT_BENDS, 1LL * DOFS * DOFS);
    (void)abut_scene_measure(scenes[1], &geoms, &joints, &measures, NULL, error);
}

static outcome solve_scene(abut_context *context, abut_precision precision,
                           abut_broad_phase broad_phase, int count, int64_t envs) {
    int64_t row = AT_POSES + 7LL * count;
    int64_t total = row * envs;
    int64_t item = precision == ABUT_FLOAT32 ? 4 : 8;
    outcome o = {zeroed(total, sizeof(double)), zeroed(envs * INTEGERS, sizeof(int32_t)), row};
    float *narrow = zeroed(total, sizeof *narrow);
    uint64_t seed = 1;
    for (int64_t k = 0; k < total; k++) {
        o.reals[k] = narrow[k] = (float)(0.5 * cbrt(count) * gaussian(&seed));
    }
    void *host = item == 4 ? (void *)narrow : o.reals;
    size_t bytes[2] = {(size_t)(total * item), (size_t)envs * INTEGERS * sizeof(int32_t)};
    abut_error error = {0};
    void *reals = abut_allocate(context, bytes[0], &error);
    void *wholes = abut_allocate(context, bytes[1], &error);
    (void)abut_copy(context, reals, host, bytes[0], NULL, &error);
    abut_scene *scenes[2] = {make_scene(context, precision, broad_phase, count, envs, false),
                             make_scene(context, precision, broad_phase, count, envs, true)};
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = count;
    geoms.n_envs = envs;
    geoms.precision = precision;
    run_scenes(scenes, geoms, reals, wholes, row, &error);
    (void)abut_copy(context, host, reals, bytes[0], NULL, &error);
    (void)abut_copy(context, o.integers, wholes, bytes[1], NULL, &error);
    require(error.code == ABUT_OK, error.message);
    for (int64_t k = 0; k < total && item == 4; k++) {
        o.reals[k] = narrow[k];
    }
    abut_scene_destroy(scenes[0]);
    abut_scene_destroy(scenes[1]);
    abut_free(context, reals);
    abut_free(context, wholes);
    free(narrow);
    return o;
}

/* A point within a rounding of the margin or of the manifold's angle may come or go, and so shift
 * an environment's later contacts. So a few environments may differ. */
finding check_scene(abut_context *context, abut_precision precision, abut_broad_phase broad_phase,
                    int geoms, int64_t envs) {
    abut_context *scalar = open_backend(ABUT_BACKEND_SCALAR, 1);
    outcome expected = solve_scene(scalar, ABUT_FLOAT64, ABUT_BROAD_PHASE_LIST, geoms, envs);
    outcome got = solve_scene(context, precision, broad_phase, geoms, envs);
    double tolerance = precision == ABUT_FLOAT32 ? 1e-2 : 1e-6;
    double contacts = 0;
    finding unlike = {0, POINT, -1};
    for (int64_t env = 0; env < envs; env++) {
        double error = 0;
        for (int64_t k = env * INTEGERS; k < (env + 1) * INTEGERS; k++) {
            error = worse(error, abs(got.integers[k] - expected.integers[k]));
        }
        for (int64_t k = env * got.row; k < (env + 1) * got.row; k++) {
            error = worse(error, fabs(got.reals[k] - expected.reals[k]) /
                                     fmax(1, fabs(expected.reals[k])));
        }
        contacts += got.integers[env * INTEGERS + AT_COUNT];
        unlike.error +=
            error > tolerance
                ? (got.integers[env * INTEGERS + AT_STATUS] || isinf(error) ? INFINITY
                                                                            : 10 / (double)envs)
                : 0;
        unlike.pair = error > tolerance ? env : unlike.pair;
    }
    require(contacts > (double)envs, "the scene has too few contacts to tell anything");
    free(expected.reals);
    free(expected.integers);
    free(got.reals);
    free(got.integers);
    abut_context_destroy(scalar);
    return unlike;
}
