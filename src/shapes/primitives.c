/* The constructors of the shapes that have no faces to store. */
#include "shapes/checks.h"

#include <math.h>

#include "core/error.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

#define MAX_BETA 1e4

abut_result abut_check_length(const char *shape, const char *name, double length,
                              abut_error *error) {
    if (!(length >= MIN_LENGTH && length <= MAX_LENGTH)) {
        return REFUSE(error, "%s: %s is %g; it must be finite and positive, from %g to %g", shape,
                      name, length, MIN_LENGTH, MAX_LENGTH);
    }
    return ABUT_OK;
}

abut_result abut_check_beta(const char *shape, double beta, double least, abut_error *error) {
    if (!(beta > 0 && beta <= MAX_BETA)) {
        return REFUSE(error, "%s: beta is %g; it must be finite and positive, at most %g", shape,
                      beta, MAX_BETA);
    }
    if (!(beta > least)) {
        return REFUSE(error,
                      "%s: beta is %g, so small that the smoothed body no longer holds its "
                      "centre; raise beta above %.4g",
                      shape, beta, least);
    }
    return ABUT_OK;
}

static abut_result set_sizes(shape_record *record, const char *shape, const char *const *names,
                             const double *sizes, int count, abut_error *error) {
    if (!sizes) {
        return REFUSE(error, "%s: %s cannot be read from NULL", shape, names[0]);
    }
    for (int k = 0; k < count; k++) {
        TRY(abut_check_length(shape, names[k], sizes[k], error));
        record->values[VALUE_SIZE + k] = sizes[k];
    }
    return ABUT_OK;
}

static abut_result set_exponent(shape_record *record, const char *shape, int n, abut_error *error) {
    if (n < 1 || n > ABUT_MAX_EXPONENT) {
        return REFUSE(error, "%s: n is %d; it must be a whole number from 1 to %d", shape, n,
                      ABUT_MAX_EXPONENT);
    }
    double ramp = fmin(1, (n - 1) / 7.0);
    record->header.exponent = n;
    record->values[VALUE_EPSILON] = 0.002 * ramp * ramp;
    return ABUT_OK;
}

static const char *const semi_axes_names[] = {"semi_axes[0]", "semi_axes[1]", "semi_axes[2]"};
static const char *const half_extents_names[] = {"half_extents[0]", "half_extents[1]",
                                                 "half_extents[2]"};
static const char *const round_names[] = {"radius", "half_length"};

abut_shapes *abut_superellipsoid(const double semi_axes[3], int n, abut_error *error) {
    shape_record record = {.header.family = FAMILY_SUPERELLIPSOID};
    if (set_sizes(&record, "Superellipsoid", semi_axes_names, semi_axes, 3, error) ||
        set_exponent(&record, "Superellipsoid", n, error)) {
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_supercylinder(double radius, double half_length, int n, abut_error *error) {
    const double sizes[] = {radius, half_length};
    shape_record record = {.header.family = FAMILY_SUPERCYLINDER};
    if (set_sizes(&record, "SuperCylinder", round_names, sizes, 2, error) ||
        set_exponent(&record, "SuperCylinder", n, error)) {
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_smooth_box(const double half_extents[3], double beta, abut_error *error) {
    shape_record record = {.header.family = FAMILY_SMOOTH_BOX, .values[VALUE_BETA] = beta};
    if (set_sizes(&record, "SmoothBox", half_extents_names, half_extents, 3, error) ||
        abut_check_beta("SmoothBox", beta, log(6), error)) {
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_smooth_cone(double radius_bottom, double radius_top, double below, double above,
                              double beta, abut_error *error) {
    static const char *const names[] = {"radius_bottom", "radius_top", "below", "above"};
    const double sizes[] = {radius_bottom, radius_top, below, above};
    shape_record record = {.header.family = FAMILY_SMOOTH_CONE, .values[VALUE_BETA] = beta};
    if (set_sizes(&record, "SmoothCone", names, sizes, 4, error) ||
        abut_check_beta("SmoothCone", beta, log(3), error)) {
        return NULL;
    }
    int narrow_top = radius_top < radius_bottom;
    double least_beta = CONE_CONVEXITY * (narrow_top ? above : below) *
                        fabs(radius_top - radius_bottom) /
                        (fmin(radius_bottom, radius_top) * (below + above));
    if (beta < least_beta * (1 - 1e-12)) {
        (void)REFUSE(error,
                     "SmoothCone: it is so pointed that it is not convex; raise beta from %g to "
                     "at least %.4g, or widen %s",
                     beta, least_beta * 1.001, names[narrow_top]);
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

/* For a family whose sizes are all lengths. */
static abut_shapes *from_lengths(int family, const char *shape, const char *const *names,
                                 const double *sizes, int count, abut_error *error) {
    shape_record record = {.header.family = family};
    return set_sizes(&record, shape, names, sizes, count, error)
               ? NULL
               : abut_table_create(&record, 1, error);
}

abut_shapes *abut_sphere(double radius, abut_error *error) {
    return from_lengths(FAMILY_SPHERE, "Sphere", round_names, &radius, 1, error);
}

abut_shapes *abut_ellipsoid(const double semi_axes[3], abut_error *error) {
    return from_lengths(FAMILY_ELLIPSOID, "Ellipsoid", semi_axes_names, semi_axes, 3, error);
}

abut_shapes *abut_box(const double half_extents[3], abut_error *error) {
    return from_lengths(FAMILY_BOX, "Box", half_extents_names, half_extents, 3, error);
}

abut_shapes *abut_capsule(double radius, double half_length, abut_error *error) {
    return from_lengths(FAMILY_CAPSULE, "Capsule", round_names, (double[]){radius, half_length}, 2,
                        error);
}

abut_shapes *abut_cylinder(double radius, double half_length, abut_error *error) {
    return from_lengths(FAMILY_CYLINDER, "Cylinder", round_names, (double[]){radius, half_length},
                        2, error);
}

abut_shapes *abut_cone(double height, double half_angle, abut_error *error) {
    if (!(half_angle >= MIN_LENGTH && half_angle < MAX_HALF_ANGLE)) {
        (void)REFUSE(error, "Cone: half_angle is %g; it must be in radians, above 0 and below pi/2",
                     half_angle);
        return NULL;
    }
    shape_record record = {
        .header.family = FAMILY_CONE,
        .values = {height, half_angle, [VALUE_HALF_ANGLE_TANGENT] = tan(half_angle)}};
    return abut_check_length("Cone", "height", height, error)
               ? NULL
               : abut_table_create(&record, 1, error);
}

abut_shapes *abut_truncated_cone(double radius_bottom, double radius_top, double half_length,
                                 abut_error *error) {
    const char *name = "TruncatedCone";
    if (radius_bottom == 0 && radius_top == 0) {
        (void)REFUSE(error, "%s: radius_bottom and radius_top are both 0; make one positive", name);
        return NULL;
    }
    if ((radius_bottom != 0 && abut_check_length(name, "radius_bottom", radius_bottom, error)) ||
        (radius_top != 0 && abut_check_length(name, "radius_top", radius_top, error)) ||
        abut_check_length(name, "half_length", half_length, error)) {
        return NULL;
    }
    shape_record record = {.header.family = FAMILY_TRUNCATED_CONE,
                           .values = {radius_bottom, radius_top, half_length}};
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_plane(const double normal[3], const double *point, abut_error *error) {
    static const double origin[3] = {0, 0, 0};
    point = point ? point : origin;
    double length = normal ? hypot(hypot(normal[0], normal[1]), normal[2]) : 0;
    if (!normal || !(length > 0 && isfinite(length))) {
        (void)REFUSE(error, "Plane: normal must be finite and not zero");
        return NULL;
    }
    if (!(sqrt(abut_dot(point, point)) <= MAX_LENGTH)) {
        (void)REFUSE(error, "Plane: point must be finite, and within %g of the origin", MAX_LENGTH);
        return NULL;
    }
    proxy_ellipsoid frame = {.axes = {1, 1, 1}};
    abut_basis_about((double[]){normal[0] / length, normal[1] / length, normal[2] / length},
                     frame.basis);
    shape_record record = {.header.family = FAMILY_PLANE};
    abut_store_proxy(&frame, point, 1, record.values);
    return abut_table_create(&record, 1, error);
}
