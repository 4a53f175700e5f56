/* Points with integer coordinates, whose orientation tests have no rounding error.
 *
 * The grid is finer than float64 is at a body's size, so putting a point on it is only a rounding.
 * In return, the tests never contradict each other, and a sliver has an accurate normal. */
#ifndef ABUT_SOURCE_SHAPES_GRID_H
#define ABUT_SOURCE_SHAPES_GRID_H

#include <stdint.h>

/* No coordinate is more than 2^GRID_BITS. The functions take differences and sums of a few. */
#define GRID_BITS 56

typedef int64_t grid_point[3];
__extension__ typedef __int128 wide_integer;

static inline void grid_subtract(const grid_point a, const grid_point b, grid_point result) {
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = a[axis] - b[axis];
    }
}

static inline void grid_cross(const grid_point a, const grid_point b, wide_integer result[3]) {
    result[0] = (wide_integer)a[1] * b[2] - (wide_integer)a[2] * b[1];
    result[1] = (wide_integer)a[2] * b[0] - (wide_integer)a[0] * b[2];
    result[2] = (wide_integer)a[0] * b[1] - (wide_integer)a[1] * b[0];
}

/* The sign of (a × b)·c, which is positive if a, b and c run anticlockwise as seen from beyond
 * them. The product needs more than 128 bits, so it is summed in a high part and a low one. */
static inline int grid_turn(const grid_point a, const grid_point b, const grid_point c) {
    enum { LOW_BITS = 56 };
    const wide_integer low_mask = ((wide_integer)1 << LOW_BITS) - 1;
    wide_integer cross[3];
    grid_cross(a, b, cross);
    wide_integer high = 0;
    wide_integer low = 0;
    for (int axis = 0; axis < 3; axis++) {
        high += (wide_integer)(int64_t)(cross[axis] >> LOW_BITS) * c[axis];
        low += (wide_integer)(int64_t)(cross[axis] & low_mask) * c[axis];
    }
    high += low >> LOW_BITS;
    if (high != 0) {
        return high > 0 ? 1 : -1;
    }
    return (low & low_mask) != 0;
}

/* The sign of the point's height above the plane in which a, b and c run anticlockwise. */
static inline int grid_side(const grid_point a, const grid_point b, const grid_point c,
                            const grid_point point) {
    grid_point to_b;
    grid_point to_c;
    grid_point to_point;
    grid_subtract(b, a, to_b);
    grid_subtract(c, a, to_c);
    grid_subtract(point, a, to_point);
    return grid_turn(to_b, to_c, to_point);
}

/* The vector from `start` to `end`, in float64. */
static inline void grid_offset(const grid_point start, const grid_point end, double result[3]) {
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = (double)(end[axis] - start[axis]);
    }
}

/* (b - a) × (c - a), rounded once. Its length is twice the triangle's area. */
static inline void grid_normal(const grid_point a, const grid_point b, const grid_point c,
                               double result[3]) {
    grid_point to_b;
    grid_point to_c;
    wide_integer cross[3];
    grid_subtract(b, a, to_b);
    grid_subtract(c, a, to_c);
    grid_cross(to_b, to_c, cross);
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = (double)cross[axis];
    }
}

#endif
