/* Holds a back end's sweeps and queries on a robot to scalar float64, and that to the distance at
 * single poses. The shapes are those of composite_check.h. */
#ifndef MOTION_CHECK_H
#define MOTION_CHECK_H

#include "composite_check.h"

/* Each body comes down from above its landing, while it turns. Half go on through it. */
proof check_sweeps(const landing_suite *suite, backend on);

/* A scene's sweep of bodies that do not move gives their distances. */
proof check_sweeps_at_rest(const landing_suite *suite, backend on);

/* An arm with every kind of joint, among a plane, a compound and a mesh. */
abut_robot_info arm_info(const abut_shapes *table);
enum { ARM_QS = 13, ARM_LINKS = 5, ARM_OBSTACLES = 3 };

proof check_robot(const landing_suite *suite, backend on);

#endif
