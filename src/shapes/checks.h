/* Checks that the shape constructors share. */
#ifndef ABUT_SOURCE_SHAPES_CHECKS_H
#define ABUT_SOURCE_SHAPES_CHECKS_H

#include "abut/core.h"

abut_result abut_check_length(const char *shape, const char *name, double length,
                              abut_error *error);

/* `least` is the β at which the smoothed body shrinks to its centre. */
abut_result abut_check_beta(const char *shape, double beta, double least, abut_error *error);

#endif
