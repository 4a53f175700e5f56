/* Rays against a triangle mesh or a compound, in its own axes.
 *
 * The lanes go down the tree together. A lane's hit is never nearer than its entry into any node
 * above it, and ties go to the lesser part. So the order of the nodes cannot change its result. */
#ifndef ABUT_RAYS_TREE_CAST_H
#define ABUT_RAYS_TREE_CAST_H

#include "abi/composite_table.h"
#include "abi/shape_table.h"
#include "composite/item_search.h"
#include "composite/pieces.h"
#include "composite/view.h"
#include "io/load_body.h"
#include "math/matrix3.h"
#include "math/triple.h"
#include "math/vector2.h"
#include "math/vector3.h"
#include "rays/convex_cast.h"
#include "rays/field_cast.h"
#include "rays/span.h"
#include "simd/bits.h"
#include "simd/lanes.h"

/* A triangle is widened by this share of its distance from the ray's origin, so that rounding opens
 * no crack between two. A box is widened by the second share of the coordinates. */
#define TRIANGLE_RAY_SLACK (2 * ROUNDING)
#define BOX_RAY_SLACK (16 * ROUNDING)

/* Rays that are ready to be tried against many AABBs. */
typedef struct {
    vector origin, inverse;
    real slack;
} slab_ray;

INLINE slab_ray prepare_slabs(const ray *line, real size) {
    const vector d = line->direction;
    const slab_ray slabs = {line->origin,
                            {reciprocal_slope(d.x), reciprocal_slope(d.y), reciprocal_slope(d.z)},
                            REAL(BOX_RAY_SLACK) * (largest(magnitudes(line->origin)) + size)};
    return slabs;
}

/* The lanes that enter the AABB within `limit`, and where they do. */
INLINE mask enter_aabb(const slab_ray *slabs, triple lower, triple upper, real limit, real *enter) {
    const vector low = subtract(splat_triple(lower), all_three(slabs->slack));
    const vector high = add(splat_triple(upper), all_three(slabs->slack));
    *enter = REAL(0);
    clip_to_slab(slabs->origin.x, slabs->inverse.x, low.x, high.x, enter, &limit);
    clip_to_slab(slabs->origin.y, slabs->inverse.y, low.y, high.y, enter, &limit);
    clip_to_slab(slabs->origin.z, slabs->inverse.z, low.z, high.z, enter, &limit);
    return mask_not(greater(*enter, limit));
}

/* Keeps the `found` lanes' hits where they are the best. */
INLINE void offer_hits(ray_crossing *best, mask found, real distance, vector normal, int part) {
    unsigned better = lane_bits(found & less(distance, best->distance));
    FOR_EACH_BIT (lane, lane_bits(found & mask_not(greater(distance, best->distance))) & ~better) {
        better |= (unsigned)(best->parts[lane] < 0 || part < best->parts[lane]) << lane;
    }
    FOR_EACH_BIT (lane, better) {
        best->parts[lane] = part;
    }
    const mask is_better = mask_of_lanes(better);
    best->distance = choose(is_better, distance, best->distance);
    best->normal = choose_vector(is_better, normal, best->normal);
    best->hit |= is_better;
}

/* The triangle is seen along the ray, as in Woop, Benthin and Wald, "Watertight Ray/Triangle
 * Intersection", 2013. `across` has two axes at right angles to the ray. */
INLINE void cast_at_triangle(const composite_view *view, int item, const ray *line,
                             const vector *across, real enter, mask wanted, ray_crossing *best) {
    const mesh_triangle *triangle = triangle_of(view, item);
    triple vertices[3];
    vector2 seen[3];
    real depths[3];
    real far = REAL(0);
    UNROLLED for (int k = 0; k < 3; k++) {
        vertices[k] = mesh_vertex(view, triangle->vertices[k]);
        const vector offset = subtract(splat_triple(vertices[k]), line->origin);
        seen[k] = to_plane(across, offset);
        depths[k] = dot(line->direction, offset);
        far = maximum(far, absolute(depths[k]) + sum_of_magnitudes(seen[k]));
    }
    const real slack = REAL(TRIANGLE_RAY_SLACK) * far;
    wanted &= less(minimum(minimum(seen[0].x, seen[1].x), seen[2].x), slack) &
              less(minimum(minimum(seen[0].y, seen[1].y), seen[2].y), slack) &
              greater(maximum(maximum(seen[0].x, seen[1].x), seen[2].x), -slack) &
              greater(maximum(maximum(seen[0].y, seen[1].y), seen[2].y), -slack);
    if (!any_lane(wanted)) {
        return;
    }

    real areas[3];
    real doubts[3];
    UNROLLED for (int k = 0; k < 3; k++) {
        const vector2 edge = from_to(seen[(k + 1) % 3], seen[(k + 2) % 3]);
        areas[k] = cross2(seen[(k + 1) % 3], edge);
        doubts[k] = slack * sum_of_magnitudes(edge);
    }
    const real area = areas[0] + areas[1] + areas[2];
    /* One that is seen edge on is left to its neighbours. */
    wanted &=
        greater(absolute(area), REAL(0.5) * maximum(maximum(doubts[0], doubts[1]), doubts[2]));
    real weight = REAL(0);
    real sum = REAL(0);
    UNROLLED for (int k = 0; k < 3; k++) {
        const real own = with_sign_of(area, areas[k]);
        wanted &= greater(own, -doubts[k]);
        weight += maximum(own, REAL(0));
        sum += maximum(own, REAL(0)) * depths[k];
    }
    const real distance = sum * reciprocal(weight);
    wanted &= mask_not(less(distance, REAL(0)));
    if (any_lane(wanted)) {
        const vector normal = splat_triple(normal_of_triangle(vertices));
        offer_hits(best, wanted, maximum(distance, enter),
                   scale(with_sign_of(dot(normal, line->direction), REAL(-1)), normal),
                   triangle->number);
    }
}

OUTLINED void cast_at_part(const composite_view *view, int item, const ray *line, real enter,
                           mask wanted, ray_crossing *best) {
    const piece part = piece_of_part(view, item);
    const piece *pieces[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) { pieces[lane] = &part; }
    loaded_body body;
    body.place.origin = zero_vector();
    body.place.rotation = identity();
    load_pieces(view->table, pieces, &body);
    ray_crossing own;
    start_crossing(&own, best->distance);
    cast_at_convex(&body, line, wanted, &own);
    best->failed |= own.failed;
    if (any_lane(own.hit)) {
        offer_hits(best, own.hit, maximum(own.distance, enter), own.normal,
                   number_of_item(view, item));
    }
}

/* `crossing` has been started. */
OUTLINED void cast_at_tree(const composite_view *view, const ray *line, mask wanted,
                           ray_crossing *crossing) {
    const tree_node *nodes = nodes_of(view);
    const scalar size = greater_of(triple_largest(triple_magnitudes(corner_of_node(nodes->lower))),
                                   triple_largest(triple_magnitudes(corner_of_node(nodes->upper))));
    const slab_ray slabs = prepare_slabs(line, splat(size));
    const vector first_across = perpendicular(line->direction);
    const vector across[2] = {first_across, cross(line->direction, first_across)};
    tree_cursor cursor;
    clear_cursor(&cursor);
    push_node(&cursor, 0);
    ROLLED while (cursor.top > 0) {
        const tree_node *node = &nodes[cursor.stack[--cursor.top]];
        real enter;
        const mask inside =
            wanted & enter_aabb(&slabs, corner_of_node(node->lower), corner_of_node(node->upper),
                                crossing->distance, &enter);
        if (!any_lane(inside)) {
            continue;
        }
        if (node->count == 0) {
            const triple way = triple_of_lane(&line->direction, lowest_bit(lane_bits(inside)));
            const int nearer =
                triple_dot(way, triple_subtract(middle_of_node(&nodes[node->first + 1]),
                                                middle_of_node(&nodes[node->first]))) < 0;
            push_node(&cursor, node->first + 1 - nearer);
            push_node(&cursor, node->first + nearer);
        }
        ROLLED for (int item = node->first; item < node->first + node->count; item++) {
            if (is_sheet(view->family)) {
                cast_at_triangle(view, item, line, across, enter, inside, crossing);
            } else {
                cast_at_part(view, item, line, enter, inside, crossing);
            }
        }
    }
}

#endif
