/* The shapes and the contact, written again from their definitions without the kernels' code. */
#ifndef ORACLE_H
#define ORACLE_H

#include "catalogue.h"

/* φ at y, measured from the centre. The gradient and the 3×3 Hessian may be NULL. */
double shape_function(const shape_spec *shape, const double *y, double *gradient, double *hessian);

/* The scale at which the surface passes through p, and its gradient. */
double shape_gauge(const shape_spec *shape, const double *p, double *gradient);

typedef struct {
    const shape_spec *shape[2];
    const double *rotation[2]; /* wxyz */
    double r[3];               /* between the centres */
} oracle_pair;

/* A bound on the relative error of α. It is proved from the witnesses, given from each centre,
 * where that gives less than `enough`, and otherwise by solving afresh with the ellipsoid method.
 */
double alpha_error(const oracle_pair *pair, double alpha, const double arms[2][3], double enough);

#endif
