/* The checks that the shape constructors share. */
#include "shapes/checks.h"

#include "abi/shape_table.h"
#include "abut/core.h"
#include "core/error.h"

/* At this β, an edge is rounded over about a ten-thousandth of the body's size. A body that must be
 * sharper should be an exact shape. */
#define MAX_BETA 1e4

abut_result abut_check_length(const char *shape, const char *name, double length,
                              abut_error *error) {
    if (!(length >= MIN_LENGTH && length <= MAX_LENGTH)) {
        return REFUSE(error, "%s: %s is %g; it must be finite and positive, from %g to %g", shape,
                      name, length, MIN_LENGTH, MAX_LENGTH);
    }
    return ABUT_OK;
}

abut_result abut_check_beta(const char *shape, double beta, double least, abut_error *error) {
    if (!(beta > 0 && beta <= MAX_BETA)) {
        return REFUSE(error, "%s: beta is %g; it must be finite and positive, at most %g", shape,
                      beta, MAX_BETA);
    }
    if (!(beta > least)) {
        return REFUSE(error,
                      "%s: beta is %g, so small that the smoothed body no longer holds its "
                      "centre; raise beta above %.4g",
                      shape, beta, least);
    }
    return ABUT_OK;
}
