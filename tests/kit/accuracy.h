/* The accuracy that docs/limits.md promises, in each precision. L is the larger of |r| and the sum
 * of the two outer radii. */
#ifndef ACCURACY_H
#define ACCURACY_H

#include <abut/abut.h>
#include <float.h>

typedef struct {
    double rounding;         /* the precision's unit */
    double alpha;            /* relative; and of the gap, over L */
    double separation;       /* over L */
    double paper_separation; /* the same on the set `paper` */
    double distance;         /* over the smaller radius, before LENGTH_ROUNDINGS are added */
    double direction;        /* of normals; and of witnesses, over L */
    double derivative;       /* over the largest entry, or its natural scale */
} accuracy;

/* A length may also be out by this many roundings of L. */
#define LENGTH_ROUNDINGS 16

static inline accuracy accuracy_of(abut_precision precision) {
    const accuracy float64 = {DBL_EPSILON, 1e-9, 1e-8, 1e-8, 1e-8, 1e-7, 1e-6};
    const accuracy float32 = {FLT_EPSILON, 1e-5, 1e-3, 3e-5, 1e-4, 1e-3, 1e-2};
    return precision == ABUT_FLOAT32 ? float32 : float64;
}

#endif
