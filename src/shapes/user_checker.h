/* Examines the body that a user's function describes, before any solve relies on it. */
#ifndef ABUT_SOURCE_SHAPES_USER_CHECKER_H
#define ABUT_SOURCE_SHAPES_USER_CHECKER_H

#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/proxy_ellipsoid.h"

/* What errors call a user's shape. */
#define USER_SHAPE_NAME "UserShape"

/* What the checker learns of a body. */
typedef struct {
    proxy_ellipsoid proxy;
    double unit_axes[3][3]; /* by rows: each axis of the unit frame, in the shape's own frame */
    double sharpness;       /* for VALUE_SHARPNESS */
} user_body;

/* Refuses a body that does not hold its centre or is unbounded, or that has a wrong gradient or
 * Hessian or is not convex at some sample of its surface. */
abut_result abut_check_user_body(const abut_user_shape_info *info, user_body *body,
                                 abut_error *error);

#endif
