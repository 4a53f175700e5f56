/* The ellipsoid that stands in for a body at the start of a solve, and sets its unit frame. */
#ifndef ABUT_SOURCE_SHAPES_PROXY_ELLIPSOID_H
#define ABUT_SOURCE_SHAPES_PROXY_ELLIPSOID_H

typedef struct {
    double basis[3][3]; /* a rotation, whose rows are the axes' directions */
    double axes[3];
} proxy_ellipsoid;

/* The multiple of `direction` that reaches the body's surface from its centre. */
typedef double surface_reach(const void *body, const double direction[3]);

static inline double abut_dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void abut_cross(const double *a, const double *b, double *result) {
    for (int k = 0; k < 3; k++) {
        result[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
    }
}

/* The rows of a rotation, of which the last is the unit vector n. */
void abut_basis_about(const double n[3], double basis[3][3]);

/* One of `count` points spread evenly over the proxy: along its own axes, and in the body's
 * frame. */
void abut_spread_direction(const proxy_ellipsoid *fit, int sample, int count, double local[3],
                           double direction[3]);

/* Fills in a fitted shape's values, but for its β and sharpness. */
void abut_store_proxy(const proxy_ellipsoid *fit, const double center[3], double scale,
                      double *values);

/* Finds the frame in which the body's surface, seen from its centre, is roundest. */
proxy_ellipsoid abut_fit_proxy(surface_reach *reach, const void *body);

#endif
