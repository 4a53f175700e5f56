/* Twists [ω; v], and the wrenches [τ; f] that are gradients by them. */
#ifndef ABUT_MATH_TWIST_H
#define ABUT_MATH_TWIST_H

#include "math/vector3.h"
#include "simd/lanes.h"

typedef struct {
    vector angular, linear;
} twist;

/* A force at the end of a lever from the origin. */
INLINE twist wrench(vector lever, vector force) {
    twist t = {cross(lever, force), force};
    return t;
}

/* The rate of change of that wrench. */
INLINE twist wrench_rate(vector lever, vector force, vector lever_rate, vector force_rate) {
    twist t = {add(cross(lever, force_rate), cross(lever_rate, force)), force_rate};
    return t;
}

#endif
