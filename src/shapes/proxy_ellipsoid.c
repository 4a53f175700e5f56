#include "shapes/proxy_ellipsoid.h"

#include <math.h>

#include "abi/shape_table.h"

#define DIRECTIONS 160
#define MAX_ROUNDS 24
#define GOLDEN_ANGLE 2.399963229728653
#define MEAN_SQUARE_RADIUS 1.4 /* a little less than a unit cube's, as for the other families */

/* Replaces rows i and j by their rotation through the angle with this cosine and sine. */
static void rotate_rows(double m[3][3], int i, int j, double cosine, double sine) {
    for (int k = 0; k < 3; k++) {
        double first = m[i][k];
        double second = m[j][k];
        m[i][k] = cosine * first - sine * second;
        m[j][k] = sine * first + cosine * second;
    }
}

/* Jacobi's method: turns `basis` until the moments, which are given in it, are diagonal. */
static void diagonalise(double moments[3][3], double basis[3][3]) {
    for (int step = 0; step < 24; step++) {
        int i = step % 3;
        int j = (step + 1) % 3;
        int k = (step + 2) % 3;
        double difference = moments[j][j] - moments[i][i];
        if (fabs(moments[i][j]) <= 1e-3 * sqrt(moments[i][i] * moments[j][j])) {
            continue;
        }
        double angle = 0.5 * atan2(2 * moments[i][j], difference);
        double c = cos(angle);
        double s = sin(angle);
        rotate_rows(basis, i, j, c, s);
        rotate_rows(moments, i, j, c, s);
        moments[i][i] = c * moments[i][i] - s * moments[i][j];
        moments[j][j] = s * moments[j][i] + c * moments[j][j];
        moments[i][j] = moments[j][i] = 0;
        moments[k][i] = moments[i][k];
        moments[k][j] = moments[j][k];
    }
}

void abut_spread_direction(const proxy_ellipsoid *fit, int sample, int count, double local[3],
                           double direction[3]) {
    double z = 1 - (2 * sample + 1.0) / count;
    double ring = sqrt(1 - z * z);
    local[0] = fit->axes[0] * ring * cos(GOLDEN_ANGLE * sample);
    local[1] = fit->axes[1] * ring * sin(GOLDEN_ANGLE * sample);
    local[2] = fit->axes[2] * z;
    for (int k = 0; k < 3; k++) {
        direction[k] =
            local[0] * fit->basis[0][k] + local[1] * fit->basis[1][k] + local[2] * fit->basis[2][k];
    }
}

void abut_store_proxy(const proxy_ellipsoid *fit, const double center[3], double scale,
                      double *values) {
    values[VALUE_SIZE] = scale;
    for (int k = 0; k < 9; k++) {
        values[VALUE_BASIS + k] = fit->basis[k / 3][k % 3];
        values[VALUE_PROXY_AXES + k / 3] = fit->axes[k / 3];
        values[VALUE_CENTER + k / 3] = center[k / 3];
    }
}

/* The second moments, in the fit's basis, of surface points spread evenly over its unit frame. */
static void sample_moments(surface_reach *reach, const void *body, const proxy_ellipsoid *fit,
                           double moments[3][3]) {
    for (int sample = 0; sample < DIRECTIONS; sample++) {
        double local[3];
        double direction[3];
        abut_spread_direction(fit, sample, DIRECTIONS, local, direction);
        double multiple = reach(body, direction);
        for (int k = 0; k < 9; k++) {
            moments[k / 3][k % 3] += multiple * multiple * local[k / 3] * local[k % 3] / DIRECTIONS;
        }
    }
}

proxy_ellipsoid abut_fit_proxy(surface_reach *reach, const void *body) {
    proxy_ellipsoid fit = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {1, 1, 1}};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        double moments[3][3] = {{0}};
        double before = fit.axes[0] * fit.axes[1] * fit.axes[2];
        double longest = fmax(fmax(fit.axes[0], fit.axes[1]), fit.axes[2]);
        sample_moments(reach, body, &fit, moments);
        diagonalise(moments, fit.basis);
        for (int k = 0; k < 3; k++) {
            fit.axes[k] = sqrt(3 * moments[k][k] / MEAN_SQUARE_RADIUS);
        }
        double grown = fmax(fmax(fit.axes[0], fit.axes[1]), fit.axes[2]) / longest;
        double swollen = fit.axes[0] * fit.axes[1] * fit.axes[2] / before;
        if (round > 0 && fabs(grown - 1) < 0.03 && fabs(swollen - 1) < 0.05) {
            break;
        }
    }
    return fit;
}

void abut_basis_about(const double n[3], double basis[3][3]) {
    double sign = copysign(1, n[2]);
    double a = -1 / (sign + n[2]);
    basis[0][0] = 1 + sign * n[0] * n[0] * a;
    basis[0][1] = sign * n[0] * n[1] * a;
    basis[0][2] = -sign * n[0];
    basis[2][0] = n[0];
    basis[2][1] = n[1];
    basis[2][2] = n[2];
    abut_cross(basis[2], basis[0], basis[1]);
}
