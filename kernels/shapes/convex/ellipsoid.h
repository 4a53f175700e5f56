/* The ellipsoid. It gives up most of the ball that rolls inside it as a convex radius, so that a
 * slight overlap is still a distance between cores, and needs no EPA. */
#ifndef ABUT_SHAPES_CONVEX_ELLIPSOID_H
#define ABUT_SHAPES_CONVEX_ELLIPSOID_H

#include "math/vector3.h"
#include "shapes/common/feature.h"
#include "shapes/common/shape.h"
#include "shapes/common/smooth_feature.h"
#include "shapes/common/smooth_surface.h"
#include "shapes/smooth/ellipsoid.h"
#include "simd/lanes.h"

#define ROLLING_SHARE 0.9
/* The rest of that ball rolls inside the core. Its bound, r (1 - cos x), is above this share of
 * r x²/2 for turns of up to a radian. */
#define ROLLING_SAFETY 0.8

INLINE extent ellipsoid_extent(const loaded_shape *shape) {
    real shortest = smallest(shape->axes);
    extent e = {largest(shape->axes), shortest,
                REAL(ROLLING_SHARE) * ellipsoid_rolling_radius(shape), REAL(2) * shortest};
    return e;
}

INLINE vector ellipsoid_support(const loaded_shape *shape, vector n) {
    vector on_surface = multiply(shape->axes, unit_vector(multiply(shape->axes, n)));
    return add_scaled(on_surface, -shape->convex_radius, n);
}

/* The surface's own feature, moved inwards by the convex radius. */
INLINE feature ellipsoid_feature(const loaded_shape *shape, vector p, vector n) {
    real radius = shape->convex_radius;
    p = add_scaled(p, radius, n);
    phi_sample sample = ellipsoid_evaluate(shape, multiply(reciprocals(shape->axes), p), REAL(1));
    feature at;
    smooth_feature(shape, p, &sample, &at);
    at.point = add_scaled(at.point, -radius, at.normal);
    UNROLLED for (int k = 0; k < 2; k++) {
        at.radius[k] -= radius;
        at.safe_radius[k] = REAL(ROLLING_SAFETY * (1 - ROLLING_SHARE) / ROLLING_SHARE) * radius;
    }
    return at;
}

INLINE supporting_face ellipsoid_supporting_face(const loaded_shape *shape, vector p, vector n,
                                                 real sine) {
    (void)shape;
    (void)sine;
    return vertex_face(p, n);
}

#endif
