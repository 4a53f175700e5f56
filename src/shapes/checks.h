/* The checks that the shape constructors share. In each, `shape` is what errors call the shape. */
#ifndef ABUT_SOURCE_SHAPES_CHECKS_H
#define ABUT_SOURCE_SHAPES_CHECKS_H

#include "abut/core.h"

/* Refuses a length that is not from MIN_LENGTH to MAX_LENGTH. */
abut_result abut_check_length(const char *shape, const char *name, double length,
                              abut_error *error);

/* Checks the β of a log-sum-exp. `least` is the β at which the body shrinks to its centre. */
abut_result abut_check_beta(const char *shape, double beta, double least, abut_error *error);

#endif
