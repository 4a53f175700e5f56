/* A box is loose round a curved body or a hull. So once a solve has found a direction in which the
 * body faces the composite, its supporting plane there is added to the box. */
#ifndef ABUT_COMPOSITE_SUPPORT_PLANES_H
#define ABUT_COMPOSITE_SUPPORT_PLANES_H

#include "composite/composite_pair.h"
#include "composite/query_box.h"
#include "convex/pair.h"
#include "convex/support.h"
#include "math/triple.h"
#include "math/vector3.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* The outer pieces' support points along these directions, all in their own axes. */
OUTLINED vector outer_support(const composite_pair *c, vector direction, mask wanted) {
    return support_of(shape_of(&c->pair, c->outer), direction, wanted);
}

/* The pair's pieces have been loaded. `outward` is a unit vector in the outer piece's own axes. */
INLINE void add_support_planes(composite_pair *c, unsigned due, vector outward) {
    const vector top = outer_support(c, outward, mask_of_lanes(due));
    const real height = c->pair.unit * (dot(outward, top) + c->pair.size[c->outer].convex_radius);
    FOR_EACH_BIT (lane, due) {
        query_box *box = &c->lanes[lane].walk.search.query;
        const oriented_part *body = &box->body;
        const triple n =
            triple_opposite(direction_from(&body->frame, triple_of_lane(&outward, lane)));
        box->has_support = true;
        box->support_normal = n;
        box->support_offset = triple_dot(n, triple_subtract(body->center, body->frame.origin)) -
                              LANE(height, lane) + body->radius;
    }
}

#endif
