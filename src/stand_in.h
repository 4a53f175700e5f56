/* The ellipsoid that stands in for a body at the start of a solve, and sets its unit frame. */
#ifndef ABUT_SOURCE_STAND_IN_H
#define ABUT_SOURCE_STAND_IN_H

typedef struct {
    double basis[3][3]; /* a rotation, whose rows are the axes' directions */
    double axes[3];
} stand_in;

/* The multiple of `direction` that reaches the body's surface from its centre. */
typedef double surface_reach(const void *body, const double direction[3]);

/* Finds the frame in which the body's surface, seen from its centre, is roundest. */
stand_in abut_fit_stand_in(surface_reach *reach, const void *body);

#endif
