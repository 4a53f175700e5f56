/* A composite as a whole, which is loaded as the box that holds it. Only bounds use that box. The
 * solvers take the composite's pieces, which the folder `composite` loads. */
#ifndef ABUT_SHAPES_CONVEX_COMPOSITE_BOX_H
#define ABUT_SHAPES_CONVEX_COMPOSITE_BOX_H

#include "abi/families.h"
#include "abi/shape_table.h"
#include "math/vector3.h"
#include "shapes/common/shape.h"
#include "simd/lanes.h"

INLINE mask composite_load(loaded_shape *shape, const shape_rows *rows) {
    real half_extents[4];
    read_values(rows, VALUE_PROXY_AXES, 4, half_extents);
    set_vector(shape->parameters, vector_at(half_extents));
    return all_lanes();
}

#endif
