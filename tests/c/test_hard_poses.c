/* Poses at which a solver that is nearly right goes wrong, on each back end. */
#include "common.h"

#define WARM_ROOM 16

/* b's position and its wxyz rotation. a is at the identity. */
typedef struct {
    double position[3], rotation[4];
} pose_of_b;

/* All that one solve reads and writes, as reals of either precision. */
enum {
    POSITION = 0,
    ROTATION = 3,
    MEASURE = 7,
    WITNESS = 8,
    NORMAL_RATES = 11,
    WARM_STATE = 29,
    REALS = WARM_STATE + WARM_ROOM
};

typedef struct {
    double reals[REALS];
    int32_t status;
} solved_pair;

/* It starts from the state that `earlier` left, or cold if that is NULL. */
static solved_pair solve_one(run how, bool distance, abut_shapes *const *shapes, pose_of_b pose,
                             const solved_pair *earlier) {
    solved_pair result = earlier ? *earlier : (solved_pair){.status = 0};
    memcpy(result.reals, &pose, sizeof pose);
    float rounded[REALS];
    for (int k = 0; k < REALS; k++) {
        rounded[k] = (float)result.reals[k];
    }
    bool single = how.precision == ABUT_FLOAT32;
#define AT(first) \
    abut_single(single ? (void *)(rounded + (first)) : (void *)(result.reals + (first)))
    abut_pairs_state pairs = abut_default_pairs();
    pairs.precision = how.precision;
    pairs.shapes_a = shapes[0];
    pairs.shapes_b = shapes[1];
    pairs.pos_b = AT(POSITION);
    pairs.rot_b = AT(ROTATION);
    pairs.warm = AT(WARM_STATE);
    abut_contacts_state contacts = abut_default_contacts();
    abut_distances_state distances = abut_default_distances();
    contacts.alpha = distances.distance = AT(MEASURE);
    contacts.witness_a = distances.witness_a = AT(WITNESS);
    contacts.d_normal = distances.d_normal = AT(NORMAL_RATES);
    contacts.warm = distances.warm = AT(WARM_STATE);
    contacts.status = distances.status = abut_single(&result.status);
    cr_assert((distance ? abut_distance(how.context, &pairs, &distances, NULL, NULL)
                        : abut_contact(how.context, &pairs, &contacts, NULL, NULL)) == ABUT_OK);
    for (int k = 0; k < REALS && single; k++) {
        result.reals[k] = rounded[k];
    }
    cr_assert(!(result.status & ABUT_STATUS_FAILED), "the status is %d", result.status);
    return result;
}

static solved_pair solve_reference(bool distance, abut_shapes *const *shapes, pose_of_b pose) {
    return solve_one((run){.precision = ABUT_FLOAT64}, distance, shapes, pose, NULL);
}

static void destroy_both(abut_shapes *const *shapes) {
    abut_shapes_destroy(shapes[0]);
    abut_shapes_destroy(shapes[1]);
}

/* Diagonal neighbours in a packed pile. GJK's nearest point stays on an edge of its simplex. */
Test(hard_poses, cubes_with_nearly_parallel_edges_a_hair_apart) {
    const double half[3] = {0.5, 0.5, 0.5};
    abut_shapes *cubes[2] = {abut_box(half, NULL), abut_box(half, NULL)};
    const pose_of_b poses[] = {{{1.00023115, -0.999942422, 3.5569763e-05},
                                {1, -0.000100728794, -3.50586051e-05, -4.21957666e-05}},
                               {{0.999960959, -1.00006914, -0.000123079633},
                                {1, 6.18994236e-05, 2.31698468e-05, 1.36518311e-05}},
                               {{1.00009513, -1.00001383, 2.35703301e-05},
                                {1, -3.69160193e-06, -3.09526913e-05, -3.24916837e-05}},
                               {{1.00013101, -0.999930143, -9.40349273e-05},
                                {1, 2.06937239e-06, 5.07823315e-05, -1.0360227e-05}}};
    FOR_EACH_BACKEND (how) {
        for (int k = 0; k < COUNT(poses); k++) {
            double expected = solve_reference(true, cubes, poses[k]).reals[MEASURE];
            ASSERT_NEAR(solve_one(how, true, cubes, poses[k], NULL).reals[MEASURE], expected, 8e-5);
        }
    }
    destroy_both(cubes);
}

/* The old points are on the same side of the new pose, so the iteration starts far too large. */
Test(hard_poses, a_stale_warm_state_costs_no_digits) {
    const double axes[3] = {0.6, 0.4, 0.5};
    abut_shapes *eggs[2] = {abut_ellipsoid(axes, NULL), abut_ellipsoid(axes, NULL)};
    FOR_EACH_BACKEND (how) {
        solved_pair earlier =
            solve_one(how, false, eggs, (pose_of_b){{0.46875, 1.1875, 0.5}, {2, 1, -1, -1}}, NULL);
        solved_pair later = solve_one(
            how, false, eggs, (pose_of_b){{1.09375, 0.375, -0.125}, {1, 1, 0, 2}}, &earlier);
        ASSERT_NEAR(later.reals[MEASURE], 1.18038283, 1e-5);
    }
    destroy_both(eggs);
}

Test(hard_poses, a_warm_slide_up_a_cone_takes_the_new_curvature) {
    abut_shapes *shapes[2] = {abut_sphere(0.4, NULL), abut_cone(1.2, 0.4, NULL)};
    const pose_of_b pose = {{0.8, 0, 0}, {1, 0, 0, 0}};
    FOR_EACH_BACKEND (how) {
        for (int distance = 0; distance < 2; distance++) {
            solved_pair earlier =
                solve_one(how, distance, shapes, (pose_of_b){{0.8, 0, 0.05}, {1, 0, 0, 0}}, NULL);
            solved_pair later = solve_one(how, distance, shapes, pose, &earlier);
            solved_pair cold = solve_reference(distance, shapes, pose);
            for (int k = NORMAL_RATES; k < WARM_STATE; k++) {
                ASSERT_NEAR(later.reals[k], cold.reals[k],
                            how.precision == ABUT_FLOAT32 ? 1e-3 : 1e-7);
            }
        }
    }
    destroy_both(shapes);
}

Test(hard_poses, a_warm_solve_that_ends_level_is_flagged) {
    const double half[3] = {0.5, 0.5, 0.5};
    abut_shapes *shapes[2] = {abut_cylinder(0.25, 0.45, NULL), abut_box(half, NULL)};
    const pose_of_b level = {{0.1, 0.76, 0.2}, {1, 0, 0, 0}};
    FOR_EACH_BACKEND (how) {
        uint64_t seed = 1;
        for (int k = 0; k < 200; k++) {
            pose_of_b tilted = level;
            double tilt = log_uniform(&seed, 1e-5, 1e-2);
            for (int axis = 1; axis < 4; axis++) {
                tilted.rotation[axis] = tilt * gaussian(&seed);
            }
            solved_pair earlier = solve_one(how, k % 2, shapes, tilted, NULL);
            cr_assert(solve_one(how, k % 2, shapes, level, &earlier).status &
                      ABUT_STATUS_WITNESS_JACOBIAN_INVALID);
        }
    }
    destroy_both(shapes);
}

/* A cap lies almost flat on a face, where float32 can find the distance but not the point. */
Test(hard_poses, a_witness_is_right_or_flagged) {
    const double half[3] = {0.5, 0.5, 0.5};
    abut_shapes *shapes[2] = {abut_truncated_cone(0.5, 0.25, 0.5, NULL), abut_box(half, NULL)};
    const pose_of_b poses[] = {{{0.521535635, -1.03921211, 1.62902582},
                                {1.66807568, 0.0134874079, -0.650082707, 0.593076408}},
                               {{-0.036948774, 0.938849688, 1.60026395},
                                {1.34914112, 1.04271293, 0.324660301, 0.421633184}}};
    FOR_EACH_BACKEND (how) {
        for (int k = 0; k < COUNT(poses); k++) {
            solved_pair got = solve_one(how, true, shapes, poses[k], NULL);
            solved_pair expected = solve_reference(true, shapes, poses[k]);
            cr_assert(expected.status == 0);
            cr_assert(got.status & ABUT_STATUS_WITNESS_JACOBIAN_INVALID ||
                      distance_between(got.reals + WITNESS, expected.reals + WITNESS) < 1e-3);
        }
    }
    destroy_both(shapes);
}
