/* The algebra of mounts. */
#include "motion/mount.h"

#include <string.h>

#include "abi/robot_table.h"
#include "abi/shape_table.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/quaternions.h"
#include "core/vectors.h"
#include "scene/reading.h"

mount abut_compose_mounts(const mount *outer, const mount *inner) {
    mount result = {{0}, {{0}}};
    for (int row = 0; row < 3; row++) {
        result.origin[row] = outer->origin[row] + vector_dot(outer->rotation[row], inner->origin);
        for (int k = 0; k < 3; k++) {
            vector_add_scaled(result.rotation[row], outer->rotation[row][k], inner->rotation[k]);
        }
    }
    return result;
}

mount abut_invert_mount(const mount *pose) {
    mount result;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            result.rotation[row][column] = pose->rotation[column][row];
        }
        result.origin[row] = -vector_dot(result.rotation[row], pose->origin);
    }
    return result;
}

abut_result abut_read_mount(const char *owner, const abut_field *pos, const abut_field *quat,
                            int item, mount *pose, abut_error *error) {
    for (int k = 0; k < 3; k++) {
        pose->origin[k] = abut_read_real(pos, ABUT_FLOAT64, item, k);
    }
    if (!(vector_length(pose->origin) < MAX_LENGTH)) {
        return REFUSE(error, "info.%s_pos[%d] must be finite, and within %g of the origin", owner,
                      item, MAX_LENGTH);
    }
    double q[4] = {1, 0, 0, 0};
    for (int k = 0; k < 4 && quat->data; k++) {
        q[k] = abut_read_real(quat, ABUT_FLOAT64, item, k);
    }
    if (!abut_normalise_quaternion(q)) {
        return REFUSE(error, "info.%s_quat[%d] is zero or not finite", owner, item);
    }
    abut_quaternion_matrix(q, pose->rotation);
    return ABUT_OK;
}

void abut_store_mount(const mount *pose, double *values) {
    memcpy(values + MOUNT_ORIGIN, pose->origin, sizeof pose->origin);
    memcpy(values + MOUNT_ROTATION, pose->rotation, sizeof pose->rotation);
    values[MOUNT_DISTANCE] = vector_length(pose->origin);
}
