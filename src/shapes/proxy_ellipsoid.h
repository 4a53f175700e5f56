/* Fits a proxy ellipsoid to a smooth body that has no natural one.
 *
 * The Newton solver starts from the contact of two bodies' proxy ellipsoids, and evaluates each
 * body in its unit frame, where its proxy ellipsoid is the unit ball. The fit need only be close.
 */
#ifndef ABUT_SOURCE_SHAPES_PROXY_ELLIPSOID_H
#define ABUT_SOURCE_SHAPES_PROXY_ELLIPSOID_H

typedef struct {
    double basis[3][3]; /* a rotation, whose rows are the directions of the axes */
    double semi_axes[3];
} proxy_ellipsoid;

/* The multiple of `direction` that reaches the body's surface from its centre. */
typedef double surface_reach(const void *body, const double direction[3]);

/* Finds the frame in which the body's surface, seen from its centre, is roundest. */
proxy_ellipsoid abut_fit_proxy(surface_reach *reach, const void *body);

/* One of `count` points that are spread evenly over the proxy ellipsoid. Both results are measured
 * from its centre: `local` along its own axes, and `direction` along the body's. */
void abut_sample_proxy(const proxy_ellipsoid *proxy, int sample, int count, double local[3],
                       double direction[3]);

/* Fills in the scale, centre, basis and proxy axes in a row of values, for any family with
 * TRAIT_OWN_FRAME. An exact shape has no use for the semi-axes. */
void abut_store_own_frame(const proxy_ellipsoid *proxy, const double center[3], double scale,
                          double *values);

#endif
