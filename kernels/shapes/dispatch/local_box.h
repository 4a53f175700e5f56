/* The box that holds a shape's core, in its geom's own axes, when the caller gives its sizes. */
#ifndef ABUT_SHAPES_DISPATCH_LOCAL_BOX_H
#define ABUT_SHAPES_DISPATCH_LOCAL_BOX_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "shapes/convex/frustum.h"
#include "shapes/dispatch/by_family.h"
#include "simd/lanes.h"

typedef struct {
    vector center;
    real convex_radius;
    vector half_extents; /* or a plane's normal */
    real is_plane;       /* 1 or 0 */
} local_box;

/* For a shape of revolution, which reaches `below` and `above` along z. */
INLINE void set_upright_box(real radius, real below, real above, local_box *box) {
    box->center = make_vector(REAL(0), REAL(0), REAL(0.5) * (above - below));
    box->half_extents = make_vector(radius, radius, REAL(0.5) * (above + below));
}

/* Changes `box` from that of the table's sizes to that of these, and returns the lanes in which
 * they are fit. A smooth shape lies within the exact one that it resembles. */
INLINE mask resize_local_box(int family, const shape_rows *rows, const real *size, local_box *box) {
    if (has_trait(family, TRAIT_OWN_FRAME)) {
        real ratio = size[0] * reciprocal(read_value(rows, VALUE_SIZE));
        box->center = scale(ratio, box->center);
        box->half_extents = scale(ratio, box->half_extents);
        box->convex_radius = has_trait(family, TRAIT_ROUNDED) ? size[1] : REAL(0);
        return all_lanes();
    }
    loaded_shape shape;
    shape.family = family;
    UNROLLED for (int k = 0; k < SHAPE_PARAMETERS; k++) { shape.parameters[k] = REAL(0); }
    mask fit = load_family(&shape, rows, size);
    const frustum f = frustum_of(&shape);
    box->center = zero_vector();
    switch (family) {
    case FAMILY_SPHERE:
        box->convex_radius = size[0];
        break;
    case FAMILY_CAPSULE:
        box->convex_radius = size[0];
        box->half_extents.z = size[1];
        break;
    case FAMILY_BOX:
    case FAMILY_SMOOTH_BOX:
    case FAMILY_ELLIPSOID:
    case FAMILY_SUPERELLIPSOID:
        box->half_extents = vector_at(size);
        break;
    case FAMILY_CYLINDER:
    case FAMILY_SUPERCYLINDER:
        set_upright_box(size[0], size[1], size[1], box);
        break;
    case FAMILY_CONE:
    case FAMILY_TRUNCATED_CONE:
        set_upright_box(maximum(f.bottom, f.top), f.below, f.above, box);
        break;
    case FAMILY_SMOOTH_CONE:
        set_upright_box(maximum(size[0], size[1]), size[2], size[3], box);
        break;
    default: /* A family that has no case here is still right, but is never culled. */
        box->half_extents = all_three(REAL(MAX_LENGTH));
    }
    return fit;
}

#endif
