/* Quaternions (w, x, y, z) in float64, for the poses that the host reads. */
#ifndef ABUT_SOURCE_CORE_QUATERNIONS_H
#define ABUT_SOURCE_CORE_QUATERNIONS_H

#include <stdbool.h>

/* Returns false for one that is zero or not finite. */
bool abut_normalise_quaternion(double q[4]);

/* The rotation of a unit quaternion, by rows. */
void abut_quaternion_matrix(const double q[4], double m[3][3]);

#endif
