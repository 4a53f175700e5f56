/* Fits a proxy ellipsoid by iteration: it samples the surface evenly in the present unit frame, and
 * takes the next ellipsoid from the principal axes of those points' second moments. */
#include "shapes/proxy_ellipsoid.h"

#include <math.h>

#include "abi/shape_table.h"

#define SURFACE_SAMPLES 160
#define MAX_FIT_ITERATIONS 24

/* The fit stops once an iteration changes the longest axis and the volume by less than these
 * fractions. The proxy ellipsoid only starts and scales a solve, so they can be loose. */
#define LENGTH_TOLERANCE 0.03
#define VOLUME_TOLERANCE 0.05

/* The mean of |y|² over the samples, in the unit frame of a finished fit. It is a little less than
 * that of the cube from -1 to 1, so that the body's size there is like the other families'. */
#define MEAN_SQUARE_RADIUS 1.4

/* Jacobi's method converges quadratically, so a few sweeps are ample. It leaves two axes alone if
 * their correlation is below the tolerance. */
#define JACOBI_SWEEPS 8
#define CORRELATION_TOLERANCE 1e-3

/* π (3 - √5): the turn from one point of a Fibonacci spiral to the next. */
#define GOLDEN_ANGLE 2.399963229728653

/* Replaces rows i and j by their rotation through the angle with this cosine and sine. */
static void rotate_rows(double matrix[3][3], int i, int j, double cosine, double sine) {
    for (int k = 0; k < 3; k++) {
        double first = matrix[i][k];
        double second = matrix[j][k];
        matrix[i][k] = cosine * first - sine * second;
        matrix[j][k] = sine * first + cosine * second;
    }
}

/* Turns the basis about its axis k until the moment between its axes i and j is zero. */
static void jacobi_rotation(double moments[3][3], double basis[3][3], int i, int j, int k) {
    if (fabs(moments[i][j]) <= CORRELATION_TOLERANCE * sqrt(moments[i][i] * moments[j][j])) {
        return;
    }
    double angle = atan2(2 * moments[i][j], moments[j][j] - moments[i][i]) / 2;
    double cosine = cos(angle);
    double sine = sin(angle);
    rotate_rows(basis, i, j, cosine, sine);
    rotate_rows(moments, i, j, cosine, sine);

    /* The columns turn too, but symmetry gives all of them except the diagonal. */
    moments[i][i] = cosine * moments[i][i] - sine * moments[i][j];
    moments[j][j] = sine * moments[j][i] + cosine * moments[j][j];
    moments[i][j] = 0;
    moments[j][i] = 0;
    moments[k][i] = moments[i][k];
    moments[k][j] = moments[j][k];
}

/* Turns the basis until the moments, which are given in it, are diagonal. */
static void diagonalise(double moments[3][3], double basis[3][3]) {
    for (int sweep = 0; sweep < JACOBI_SWEEPS; sweep++) {
        jacobi_rotation(moments, basis, 0, 1, 2);
        jacobi_rotation(moments, basis, 1, 2, 0);
        jacobi_rotation(moments, basis, 2, 0, 1);
    }
}

void abut_sample_proxy(const proxy_ellipsoid *proxy, int sample, int count, double local[3],
                       double direction[3]) {
    /* Equal steps in z cut the unit sphere into bands of equal area. */
    double z = 1 - (2 * sample + 1.0) / count;
    double band_radius = sqrt(1 - z * z);
    local[0] = proxy->semi_axes[0] * band_radius * cos(GOLDEN_ANGLE * sample);
    local[1] = proxy->semi_axes[1] * band_radius * sin(GOLDEN_ANGLE * sample);
    local[2] = proxy->semi_axes[2] * z;
    for (int k = 0; k < 3; k++) {
        direction[k] = local[0] * proxy->basis[0][k] + local[1] * proxy->basis[1][k] +
                       local[2] * proxy->basis[2][k];
    }
}

/* Adds up the second moments of the body's surface points, along the proxy ellipsoid's axes. */
static void sum_moments(surface_reach *reach, const void *body, const proxy_ellipsoid *proxy,
                        double moments[3][3]) {
    for (int sample = 0; sample < SURFACE_SAMPLES; sample++) {
        double local[3];
        double direction[3];
        abut_sample_proxy(proxy, sample, SURFACE_SAMPLES, local, direction);
        double multiple = reach(body, direction);
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < 3; j++) {
                moments[i][j] += multiple * multiple * local[i] * local[j] / SURFACE_SAMPLES;
            }
        }
    }
}

static double longest_axis(const proxy_ellipsoid *proxy) {
    return fmax(fmax(proxy->semi_axes[0], proxy->semi_axes[1]), proxy->semi_axes[2]);
}

static double product_of_axes(const proxy_ellipsoid *proxy) {
    return proxy->semi_axes[0] * proxy->semi_axes[1] * proxy->semi_axes[2];
}

proxy_ellipsoid abut_fit_proxy(surface_reach *reach, const void *body) {
    proxy_ellipsoid proxy = {.basis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .semi_axes = {1, 1, 1}};
    for (int iteration = 0; iteration < MAX_FIT_ITERATIONS; iteration++) {
        const proxy_ellipsoid before = proxy;
        double moments[3][3] = {{0}};
        sum_moments(reach, body, &proxy, moments);
        diagonalise(moments, proxy.basis);
        /* In the new unit frame, each axis has a third of the mean square radius. */
        for (int k = 0; k < 3; k++) {
            proxy.semi_axes[k] = sqrt(3 * moments[k][k] / MEAN_SQUARE_RADIUS);
        }
        double length_ratio = longest_axis(&proxy) / longest_axis(&before);
        double volume_ratio = product_of_axes(&proxy) / product_of_axes(&before);
        if (iteration > 0 && fabs(length_ratio - 1) < LENGTH_TOLERANCE &&
            fabs(volume_ratio - 1) < VOLUME_TOLERANCE) {
            break;
        }
    }
    return proxy;
}

void abut_store_own_frame(const proxy_ellipsoid *proxy, const double center[3], double scale,
                          double *values) {
    values[VALUE_SIZE] = scale;
    for (int row = 0; row < 3; row++) {
        values[VALUE_CENTER + row] = center[row];
        values[VALUE_PROXY_AXES + row] = proxy->semi_axes[row];
        for (int column = 0; column < 3; column++) {
            values[VALUE_BASIS + 3 * row + column] = proxy->basis[row][column];
        }
    }
}
