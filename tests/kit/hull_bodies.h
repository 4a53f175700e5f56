/* Hulls of many vertices, described to the library and to the oracle from the same triangles. They
 * are convex as they are made, so neither needs Qhull. */
#ifndef HULL_BODIES_H
#define HULL_BODIES_H

#include "convex_oracle.h"

abut_shapes *make_hull(body_kind kind, abut_error *error);

/* Fills in a body that has only its kind, but for its outer radius and least width. */
void describe_hull(convex_body *body);

#endif
