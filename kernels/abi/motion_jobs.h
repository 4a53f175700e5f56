/* The jobs that the host hands to the kernels of motions: a sweep of pairs, and a query on a robot.
 */
#ifndef ABUT_ABI_MOTION_JOBS_H
#define ABUT_ABI_MOTION_JOBS_H

#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/robot_table.h"
#include "abi/scratch_pool.h"
#include "abi/shape_table.h"

enum { MOTION_SWEEP, MOTION_ROBOT, MOTION_KERNEL_COUNT };

/* The start and the end of a motion. */
enum { AT_START, AT_END };

typedef struct {
    long long inner_count, outer_count;
    int rotation_format;
    double margin;
    double cutoff;                            /* it is infinite if there is none */
    body_fields sides[2];                     /* at the start */
    field end_positions[2], end_rotations[2]; /* by side */

    /* Written. The gradients are by body twists, and are by side and then by the pose. */
    field hit, status, time, distance, time_of_distance, normal, witnesses[2];
    field time_gradients[2][2], distance_gradients[2][2];

    scratch_pool *scratch;
} sweep_job;

enum { ROBOT_LINK_POSES, ROBOT_IS_FREE, ROBOT_CLEARANCE, ROBOT_COST, ROBOT_NEAR_PAIRS };

/* An item is one configuration, or a segment if it has an end. */
typedef struct {
    long long inner_count, outer_count;
    int query;
    int rotation_format; /* of the obstacles */
    int max_pairs;
    double limit; /* the cutoff or the margin */
    robot_table robot;
    shape_table shapes;
    field coordinates[2]; /* by AT_START and AT_END */
    field obstacle_positions, obstacle_rotations;

    /* Written. */
    field status;
    field link_positions, link_rotations, link_jacobians;
    field is_free, value, pair;
    field gradients[2], obstacle_gradients;
    field near_count, near_needed, near_pairs, near_distances, near_normals, near_witnesses[2];
    field near_gradients, near_hessians, near_obstacle_gradients;

    scratch_pool *scratch;
} robot_job;

#endif
