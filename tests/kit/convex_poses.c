/* The poses in which the oracle's bodies are tried. */
#include <string.h>

#include "convex_pairs.h"

/* Standard deviations, for bodies whose outer radii are from 0.4 to 1. */
#define RANDOM_SPREAD 0.7 /* of b's position about a's */
#define RESTING_SHIFT 0.1 /* of a resting body, across the normal */
#define RESTING_GAP 0.03
#define RESTING_TILT 0.004 /* radians; well within the default manifold_angle */

void move_pose(pose *moved, const double *twist) {
    double shift[3];
    double turn[4];
    rotate(moved->rotation, 1, twist + 3, shift);
    combine(1, moved->position, 1, shift, moved->position);
    quaternion_of(twist, turn);
    compose(moved->rotation, turn, moved->rotation);
}

void nudge_pose(uint64_t *seed, pose *moved, double size) {
    double twist[TWIST];
    for (int k = 0; k < TWIST; k++) {
        twist[k] = size * (2 * uniform(seed) - 1);
    }
    move_pose(moved, twist);
}

static double rounded_to_float(double x) {
    volatile float narrow = (float)x; /* so that no optimiser drops the round trip */
    return narrow;
}

void round_pose(pose *rounded) {
    for (int k = 0; k < 3; k++) {
        rounded->position[k] = rounded_to_float(rounded->position[k]);
    }
    for (int k = 0; k < 4; k++) {
        rounded->rotation[k] = rounded_to_float(rounded->rotation[k]);
    }
}

static void random_vector(uint64_t *seed, double deviation, double *v) {
    for (int k = 0; k < 3; k++) {
        v[k] = deviation * gaussian(seed);
    }
}

/* A direction in the body's frame along which it is flat or straight, if it has one. */
static void resting_direction(uint64_t *seed, const convex_body *body, double *direction) {
    memcpy(direction, (double[3]){1, 0, 0}, sizeof(double[3]));
    if (body->face_count > 0) {
        memcpy(direction, body->normals[pick(seed, body->face_count)], sizeof(double[3]));
    }
    if (body->revolved || body->face_count == 0) {
        double spin[4];
        quaternion_of((double[3]){0, 0, 2 * M_PI * uniform(seed)}, spin);
        rotate(spin, 1, direction, direction);
    }
}

/* The part of the body's z axis that lies across a direction, or of its x axis if that is nil. */
static void axis_across(const double *direction, double *axis) {
    memcpy(axis, fabs(direction[2]) == 1 ? (double[3]){1, 0, 0} : (double[3]){0, 0, 1},
           sizeof(double[3]));
    combine(1, axis, -dot(axis, direction), direction, axis);
}

/* Turns a pose in the world about a unit axis, so that `from` comes to point along `to`. Both lie
 * across the axis. */
static void turn_onto(pose *turned, const double *axis, const double *from, const double *to) {
    double turn[3];
    double rotation[4];
    cross(from, to, turn);
    scale_vector(atan2(dot(turn, axis), dot(from, to)), axis, turn);
    quaternion_of(turn, rotation);
    compose(rotation, turned->rotation, turned->rotation);
}

/* Slides `upper` along the unit normal until the bodies' support planes are `gap` apart. */
static void set_gap(const placed_body *lower, placed_body *upper, const double *normal,
                    double gap) {
    double down[3];
    double point[3];
    scale_vector(-1, normal, down);
    double present = -support_function(upper, down, point) - support_function(lower, normal, point);
    combine(1, upper->pose.position, gap - present, normal, upper->pose.position);
}

void rest_on(uint64_t *seed, const placed_body *lower, placed_body *upper, double tilt,
             double gap) {
    double normal[3];
    double lower_axis[3];
    resting_direction(seed, lower->body, normal);
    axis_across(normal, lower_axis);
    rotate(lower->pose.rotation, 1, normal, normal);
    rotate(lower->pose.rotation, 1, lower_axis, lower_axis);

    /* Turn the upper body's resting direction against the normal. */
    double inward[3];
    double upper_axis[3];
    double hinge[3];
    resting_direction(seed, upper->body, inward);
    axis_across(inward, upper_axis);
    random_unit(seed, upper->pose.rotation, 4);
    rotate(upper->pose.rotation, 1, inward, inward);
    scale_vector(-1, inward, inward);
    cross(inward, normal, hinge);
    normalise(hinge, 3);
    turn_onto(&upper->pose, hinge, inward, normal);

    /* Half the time, lay the two axes side by side, so that rods touch along a line. */
    if (pick(seed, 2)) {
        rotate(upper->pose.rotation, 1, upper_axis, upper_axis);
        turn_onto(&upper->pose, normal, upper_axis, lower_axis);
    }
    random_vector(seed, RESTING_SHIFT, upper->pose.position);
    combine(1, upper->pose.position, 1, lower->pose.position, upper->pose.position);
    set_gap(lower, upper, normal, gap * gaussian(seed));
    double twist[TWIST] = {0};
    random_vector(seed, tilt, twist);
    move_pose(&upper->pose, twist);
}

/* Quaternions of small integers keep the axes exactly parallel in both precisions. No offset is one
 * of the bodies' sizes, since finite differences say nothing where one rim exactly grazes another.
 */
static void square_on(uint64_t *seed, placed_body *a, placed_body *b) {
    static const double quarter_turns[][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0},
                                              {1, 0, 1, 0}, {1, 0, 0, 1}, {1, 1, 1, 1}};
    static const double offsets[] = {-0.28125, 0, 0.21875};
    static const double gaps[] = {-0.07, -0.01, 0.01, 0.3};
    double normal[3] = {0};
    normal[pick(seed, 3)] = pick(seed, 2) ? 1 : -1;
    a->pose = (pose){.rotation = {1}};
    memcpy(b->pose.rotation, quarter_turns[pick(seed, COUNT(quarter_turns))], sizeof(double[4]));
    for (int k = 0; k < 3; k++) {
        b->pose.position[k] = offsets[pick(seed, COUNT(offsets))];
    }
    set_gap(a, b, normal, gaps[pick(seed, COUNT(gaps))]);
}

convex_pair draw_pair(uint64_t *seed, body_kind a, body_kind b, pose_style style) {
    placed_body bodies[SIDES] = {{.body = convex_body_of(a)}, {.body = convex_body_of(b)}};
    for (int side = 0; side < SIDES; side++) {
        random_vector(seed, RANDOM_SPREAD, bodies[side].pose.position);
        random_unit(seed, bodies[side].pose.rotation, 4);
    }
    double *position = bodies[SIDE_B].pose.position;
    combine(1, position, 1, bodies[SIDE_A].pose.position, position);
    if (style == POSE_RESTING) {
        rest_on(seed, &bodies[SIDE_A], &bodies[SIDE_B], RESTING_TILT, RESTING_GAP);
    } else if (style == POSE_SQUARE) {
        square_on(seed, &bodies[SIDE_A], &bodies[SIDE_B]);
    }
    convex_pair pair = {.kind = {a, b}, .pose = {bodies[SIDE_A].pose, bodies[SIDE_B].pose}};
    round_pose(&pair.pose[SIDE_A]);
    round_pose(&pair.pose[SIDE_B]);
    for (int k = 0; k < VALUE_COUNT; k++) {
        ((double *)&pair.cotangent)[k] = rounded_to_float(gaussian(seed));
    }
    return pair;
}
