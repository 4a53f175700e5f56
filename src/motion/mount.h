/* A mount is a pose in some body's frame, in float64. */
#ifndef ABUT_SOURCE_MOTION_MOUNT_H
#define ABUT_SOURCE_MOTION_MOUNT_H

#include "abut/core.h"

typedef struct {
    double origin[3];
    double rotation[3][3]; /* by rows */
} mount;

static inline mount identity_mount(void) { return (mount){{0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}; }

/* The pose of `inner`, which is given in the frame `outer`. */
mount abut_compose_mounts(const mount *outer, const mount *inner);

mount abut_invert_mount(const mount *pose);

/* Reads item `item` of the fields info.OWNER_pos and info.OWNER_quat, or refuses it. */
abut_result abut_read_mount(const char *owner, const abut_field *pos, const abut_field *quat,
                            int item, mount *pose, abut_error *error);

/* Writes MOUNT_VALUES reals. */
void abut_store_mount(const mount *pose, double *values);

#endif
