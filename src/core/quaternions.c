/* Quaternions in float64. */
#include "core/quaternions.h"

#include <math.h>
#include <stdbool.h>

void abut_quaternion_matrix(const double q[4], double m[3][3]) {
    const double *v = q + 1;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        m[i][i] = 1 - 2 * (v[j] * v[j] + v[k] * v[k]);
        m[i][j] = 2 * (v[i] * v[j] - q[0] * v[k]);
        m[j][i] = 2 * (v[i] * v[j] + q[0] * v[k]);
    }
}

bool abut_normalise_quaternion(double q[4]) {
    const double length = hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
    for (int k = 0; k < 4; k++) {
        q[k] /= length;
    }
    return length > 0 && isfinite(length);
}
