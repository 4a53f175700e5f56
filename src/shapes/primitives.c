/* The constructors of the shapes that have no faces to store. Each checks its arguments, fills in
 * a shape_record, and makes a table of that one shape. A family whose sizes are all lengths needs
 * only a call of from_lengths. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi/families.h"
#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

/* A superquadric's ε gives its flat sides a little curvature. It rises as a square from 0 at n = 1,
 * where the body is an ellipsoid, to its full value. abut/shapes.h gives the formula. */
#define FULL_EPSILON 0.002
#define FULL_EPSILON_EXPONENT 8

/* A log-sum-exp of N terms that are each -1 at the centre is negative there only if β > log N. */
#define SMOOTH_BOX_TERMS 6
#define SMOOTH_CONE_TERMS 3

/* A smooth cone's β may fall short of the least that is convex by this fraction, for rounding. */
#define CONVEXITY_ROUNDING 1e-12

/* The β that an error advises is raised by this, so that it still serves as printed to 4 digits. */
#define ADVICE_FACTOR 1.001

/* What errors call each size. */
static const char *const semi_axes_names[] = {"semi_axes[0]", "semi_axes[1]", "semi_axes[2]"};
static const char *const half_extents_names[] = {"half_extents[0]", "half_extents[1]",
                                                 "half_extents[2]"};
static const char *const radius_and_half_length[] = {"radius", "half_length"};

/* Checks that `count` sizes are lengths, and puts them in the record. */
static abut_result set_lengths(shape_record *record, const char *shape, const char *const *names,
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

/* Constructs a shape that has nothing but lengths. */
static abut_shapes *from_lengths(int family, const char *shape, const char *const *names,
                                 const double *sizes, int count, abut_error *error) {
    shape_record record = {.header.family = family};
    if (set_lengths(&record, shape, names, sizes, count, error) != ABUT_OK) {
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_sphere(double radius, abut_error *error) {
    static const char *const names[] = {"radius"};
    return from_lengths(FAMILY_SPHERE, "Sphere", names, &radius, 1, error);
}

abut_shapes *abut_ellipsoid(const double semi_axes[3], abut_error *error) {
    return from_lengths(FAMILY_ELLIPSOID, "Ellipsoid", semi_axes_names, semi_axes, 3, error);
}

abut_shapes *abut_box(const double half_extents[3], abut_error *error) {
    return from_lengths(FAMILY_BOX, "Box", half_extents_names, half_extents, 3, error);
}

abut_shapes *abut_capsule(double radius, double half_length, abut_error *error) {
    const double sizes[] = {radius, half_length};
    return from_lengths(FAMILY_CAPSULE, "Capsule", radius_and_half_length, sizes, 2, error);
}

abut_shapes *abut_cylinder(double radius, double half_length, abut_error *error) {
    const double sizes[] = {radius, half_length};
    return from_lengths(FAMILY_CYLINDER, "Cylinder", radius_and_half_length, sizes, 2, error);
}

/* Constructs a superquadric, which has an exponent as well as its lengths. */
static abut_shapes *superquadric(int family, const char *shape, const char *const *names,
                                 const double *sizes, int count, int n, abut_error *error) {
    shape_record record = {.header = {.family = family, .exponent = n}};
    if (set_lengths(&record, shape, names, sizes, count, error) != ABUT_OK) {
        return NULL;
    }
    if (n < 1 || n > ABUT_MAX_EXPONENT) {
        (void)REFUSE(error, "%s: n is %d; it must be a whole number from 1 to %d", shape, n,
                     ABUT_MAX_EXPONENT);
        return NULL;
    }
    double ramp = fmin(1, (n - 1.0) / (FULL_EPSILON_EXPONENT - 1));
    record.values[VALUE_EPSILON] = FULL_EPSILON * ramp * ramp;
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_superellipsoid(const double semi_axes[3], int n, abut_error *error) {
    return superquadric(FAMILY_SUPERELLIPSOID, "Superellipsoid", semi_axes_names, semi_axes, 3, n,
                        error);
}

abut_shapes *abut_supercylinder(double radius, double half_length, int n, abut_error *error) {
    const double sizes[] = {radius, half_length};
    return superquadric(FAMILY_SUPERCYLINDER, "SuperCylinder", radius_and_half_length, sizes, 2, n,
                        error);
}

abut_shapes *abut_smooth_box(const double half_extents[3], double beta, abut_error *error) {
    const char *shape = "SmoothBox";
    shape_record record = {.header.family = FAMILY_SMOOTH_BOX, .values[VALUE_BETA] = beta};
    if (set_lengths(&record, shape, half_extents_names, half_extents, 3, error) != ABUT_OK ||
        abut_check_beta(shape, beta, log(SMOOTH_BOX_TERMS), error) != ABUT_OK) {
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_smooth_cone(double radius_bottom, double radius_top, double below, double above,
                              double beta, abut_error *error) {
    const char *shape = "SmoothCone";
    static const char *const names[] = {"radius_bottom", "radius_top", "below", "above"};
    const double sizes[] = {radius_bottom, radius_top, below, above};
    shape_record record = {.header.family = FAMILY_SMOOTH_CONE, .values[VALUE_BETA] = beta};
    if (set_lengths(&record, shape, names, sizes, 4, error) != ABUT_OK ||
        abut_check_beta(shape, beta, log(SMOOTH_CONE_TERMS), error) != ABUT_OK) {
        return NULL;
    }
    /* abi/shape_table.h states the condition for convexity. */
    bool top_is_narrow = radius_top < radius_bottom;
    double to_narrow_end = top_is_narrow ? above : below;
    double taper = fabs(radius_top - radius_bottom);
    double least_beta = CONE_CONVEXITY * to_narrow_end * taper /
                        (fmin(radius_bottom, radius_top) * (below + above));
    if (beta < least_beta * (1 - CONVEXITY_ROUNDING)) {
        (void)REFUSE(error,
                     "%s: it is so pointed that it is not convex; raise beta from %g to at least "
                     "%.4g, or widen %s",
                     shape, beta, least_beta * ADVICE_FACTOR,
                     top_is_narrow ? "radius_top" : "radius_bottom");
        return NULL;
    }
    return abut_table_create(&record, 1, error);
}

abut_shapes *abut_cone(double height, double half_angle, abut_error *error) {
    if (!(half_angle >= MIN_LENGTH && half_angle < MAX_HALF_ANGLE)) {
        (void)REFUSE(error, "Cone: half_angle is %g; it must be in radians, above 0 and below pi/2",
                     half_angle);
        return NULL;
    }
    if (abut_check_length("Cone", "height", height, error) != ABUT_OK) {
        return NULL;
    }
    shape_record record = {.header.family = FAMILY_CONE,
                           .values = {[VALUE_SIZE] = height,
                                      [VALUE_SIZE + 1] = half_angle,
                                      [VALUE_HALF_ANGLE_TANGENT] = tan(half_angle)}};
    return abut_table_create(&record, 1, error);
}

static abut_result check_truncated_cone(double radius_bottom, double radius_top, double half_length,
                                        abut_error *error) {
    const char *shape = "TruncatedCone";
    if (radius_bottom == 0 && radius_top == 0) {
        return REFUSE(error, "%s: radius_bottom and radius_top are both 0; make one positive",
                      shape);
    }
    if (radius_bottom != 0) {
        TRY(abut_check_length(shape, "radius_bottom", radius_bottom, error));
    }
    if (radius_top != 0) {
        TRY(abut_check_length(shape, "radius_top", radius_top, error));
    }
    return abut_check_length(shape, "half_length", half_length, error);
}

abut_shapes *abut_truncated_cone(double radius_bottom, double radius_top, double half_length,
                                 abut_error *error) {
    if (check_truncated_cone(radius_bottom, radius_top, half_length, error) != ABUT_OK) {
        return NULL;
    }
    shape_record record = {.header.family = FAMILY_TRUNCATED_CONE,
                           .values = {[VALUE_SIZE] = radius_bottom,
                                      [VALUE_SIZE + 1] = radius_top,
                                      [VALUE_SIZE + 2] = half_length}};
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
    if (!(vector_length(point) <= MAX_LENGTH)) {
        (void)REFUSE(error, "Plane: point must be finite, and within %g of the origin", MAX_LENGTH);
        return NULL;
    }
    /* In its own frame, the plane is z = 0. */
    const double unit_normal[3] = {normal[0] / length, normal[1] / length, normal[2] / length};
    proxy_ellipsoid frame = {.semi_axes = {1, 1, 1}};
    basis_about(unit_normal, frame.basis);
    shape_record record = {.header.family = FAMILY_PLANE};
    abut_store_own_frame(&frame, point, 1, record.values);
    return abut_table_create(&record, 1, error);
}
