/* Proves a back end's AABBs and bounding spheres from the oracle. */
#ifndef BOUNDS_CHECK_H
#define BOUNDS_CHECK_H

#include "mirror.h"
#include "proof.h"

/* Bounds every body of the oracle but the plane, hulls included, in `rounds` poses each. The first
 * is square to the axes, where whole faces tie for the support point. */
proof check_bounds(backend on, int64_t rounds);

#endif
