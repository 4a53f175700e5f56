/* What the derivatives of one pair's contacts start from, whichever way the pair was solved. */
#ifndef ABUT_SCENE_DERIVATIVES_PAIR_MOTION_H
#define ABUT_SCENE_DERIVATIVES_PAIR_MOTION_H

#include "abi/families.h"
#include "abi/field.h"
#include "abi/pair_fields.h"
#include "math/twist.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* A contact that is found again must be within this share of the pair's size of where the step put
 * it, and its normal within this many radians. */
#define CONTACT_TOLERANCE BY_PRECISION(1e-4, 1e-9)
/* It may also be off by this share of its coordinates. */
#define CONTACT_ROUNDING (16 * ROUNDING)

/* One direction of change of both geoms. */
typedef struct {
    twist of[2];  /* in the world's axes, and about each geom's origin */
    bool resizes; /* if not, `sizes` is not read */
    real sizes[2][MAX_SIZES];
} pair_motion;

INLINE void hold_still(pair_motion *motion) {
    const twist still = {zero_vector(), zero_vector()};
    motion->resizes = false;
    UNROLLED for (int side = 0; side < 2; side++) {
        motion->of[side] = still;
        UNROLLED for (int k = 0; k < MAX_SIZES; k++) { motion->sizes[side][k] = REAL(0); }
    }
}

/* The contacts that the step wrote for a pair. A lane repeats its last up to `max_count`. */
typedef struct {
    int max_count;
    vector normal; /* from a to b */
    vector points[MAX_POINTS];
} written_contacts;

/* Whether a point or a normal that is found again is the one that was written. */
INLINE mask is_as_written(vector found, vector written, real size) {
    const real allowed =
        REAL(CONTACT_TOLERANCE) * size + REAL(CONTACT_ROUNDING) * largest(magnitudes(written));
    return less(length_squared(subtract(found, written)), square(allowed));
}

#endif
