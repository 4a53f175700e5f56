#ifndef TRACE_H
#define TRACE_H

#include <abut/abut.h>

/* Runs the library's own Newton loop for some iterations, with b at this position and quaternion.
 * Gives the point, α and the residual that it has reached; NaN for a pair that is solved another
 * way. */
void trace_newton(abut_shapes *const *shapes, void *pose, int iterations, double result[5]);

#endif
