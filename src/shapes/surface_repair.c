/* Repairs a nearly convex surface with local changes, as seen from the origin inside it.
 *
 * 1. A sliver that rounding has folded over faces the origin. Its middle vertex is set aside.
 * 2. Each reflex edge is flipped, or if one of its ends has sunk below its neighbours then that end
 *    is removed. Either adds volume or takes a vertex, so this ends. It is the flip-flop of Gao,
 *    Cao, Tan and Huang (2013), who show that it cannot get stuck.
 * 3. The vertices that were set aside go back, if they stand out.
 * 4. The vertices that lie within a face or an edge are removed. */
#include "shapes/surface_repair.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/grid.h"
#include "shapes/hull_frame.h"
#include "shapes/surface.h"
#include "shapes/surface_measures.h"

/* A linear congruential generator, from Numerical Recipes. Its low bits are poor. */
#define RANDOM_MULTIPLIER 1664525U
#define RANDOM_INCREMENT 1013904223U
#define RANDOM_SHIFT 16

static bool is_folded(const surface *mesh, int edge) {
    return grid_turn(start_point(mesh, edge), end_point(mesh, edge), apex_point(mesh, edge)) <= 0;
}

/* The turn of the triangle that flipping this edge would leave at its start. */
static int turn_after_flip(const surface *mesh, int edge) {
    return grid_turn(apex_point(mesh, mesh->twin[edge]), apex_point(mesh, edge),
                     start_point(mesh, edge));
}

/* Whether the other diagonal is not yet an edge. It goes round both ends of that diagonal in step,
 * so as to cost only the lesser of their degrees. */
static bool can_flip(const surface *mesh, int edge) {
    const int first[2] = {previous_edge(edge), previous_edge(mesh->twin[edge])};
    int spokes[2] = {first[0], first[1]};
    for (int side = 0;; side = 1 - side) {
        if (end_vertex(mesh, spokes[side]) == mesh->start[first[1 - side]]) {
            return false;
        }
        spokes[side] = next_spoke(mesh, spokes[side]);
        if (spokes[side] == first[side]) {
            return true;
        }
    }
}

/* The spoke to flip, of a vertex that has more than three. Some spoke can always be flipped, and
 * unless a triangle is folded already there is one that folds none. */
static int spoke_to_flip(const surface *mesh, int vertex) {
    enum { FOLDS_OUTER, FOLDS_INNER, FOLDS_NONE };
    int best = ABSENT;
    int best_kind = -1;
    int spoke = mesh->first_spoke[vertex];
    do {
        int kind = FOLDS_OUTER;
        if (turn_after_flip(mesh, mesh->twin[spoke]) > 0) {
            kind = turn_after_flip(mesh, spoke) >= 0 ? FOLDS_NONE : FOLDS_INNER;
        }
        if (kind > best_kind && can_flip(mesh, spoke)) {
            best = spoke;
            best_kind = kind;
        }
        spoke = next_spoke(mesh, spoke);
    } while (best_kind != FOLDS_NONE && spoke != mesh->first_spoke[vertex]);
    return best;
}

static void remove_vertex(surface *mesh, int vertex) {
    while (!has_three_spokes(mesh, vertex)) {
        abut_surface_flip(mesh, spoke_to_flip(mesh, vertex));
    }
    abut_surface_remove(mesh, vertex);
}

static void mark_all_changed(surface *mesh) {
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        if (mesh->start[edge] != ABSENT && edge < mesh->twin[edge]) {
            abut_surface_mark_changed(mesh, edge);
        }
    }
}

static bool is_anchor(const int anchors[FRAME_ANCHORS], int vertex) {
    return vertex == anchors[0] || vertex == anchors[1] || vertex == anchors[2] ||
           vertex == anchors[3];
}

/* Of the triangle's vertices that are not anchors, the one across from the longest edge. */
static int middle_vertex(const surface *mesh, int edge, const int anchors[FRAME_ANCHORS]) {
    int middle = ABSENT;
    double longest = -1;
    for (int k = 0; k < 3; k++, edge = next_edge(edge)) {
        double side[3];
        grid_offset(start_point(mesh, edge), end_point(mesh, edge), side);
        if (vector_length(side) > longest && !is_anchor(anchors, apex_vertex(mesh, edge))) {
            longest = vector_length(side);
            middle = apex_vertex(mesh, edge);
        }
    }
    return middle;
}

/* Removes vertices until no triangle is folded, lists them, and returns their count. The anchors
 * stay, so that at worst it ends with their tetrahedron. */
static int unfold(surface *mesh, const int anchors[FRAME_ANCHORS], int *set_aside) {
    for (int first = 0; first < mesh->edge_count; first += 3) {
        abut_surface_mark_changed(mesh, first);
    }
    int count = 0;
    for (int edge; (edge = abut_surface_take_changed(mesh)) != ABSENT;) {
        if (!is_folded(mesh, edge)) {
            continue;
        }
        int vertex = middle_vertex(mesh, edge, anchors);
        if (vertex == ABSENT) {
            /* A triangle of anchors is folded only if the whole surface is inside out. */
            abut_surface_reverse(mesh);
        } else {
            remove_vertex(mesh, vertex);
            set_aside[count++] = vertex;
        }
    }
    return count;
}

static void remove_dents(surface *mesh) {
    for (int edge; (edge = abut_surface_take_changed(mesh)) != ABSENT;) {
        if (!abut_is_reflex(mesh, edge)) {
            continue;
        }
        if (turn_after_flip(mesh, edge) <= 0) {
            remove_vertex(mesh, mesh->start[edge]);
        } else if (turn_after_flip(mesh, mesh->twin[edge]) <= 0) {
            remove_vertex(mesh, end_vertex(mesh, edge));
        } else {
            abut_surface_flip(mesh, edge);
        }
    }
}

static int turn_to_point(const surface *mesh, int edge, const grid_point point) {
    return grid_turn(start_point(mesh, edge), end_point(mesh, edge), point);
}

/* Walks to the triangle that the ray from the origin through the point meets. The way out of each
 * triangle is chosen at random, since a fixed rule can go round in circles on a flat face. */
static int locate(const surface *mesh, int edge, const grid_point point) {
    uint32_t random = 0;
    for (int inside = 0; inside < 3;) {
        if (turn_to_point(mesh, edge, point) >= 0) {
            inside++;
            edge = next_edge(edge);
        } else {
            inside = 0;
            random = random * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
            int twin = mesh->twin[edge];
            edge = random >> RANDOM_SHIFT & 1 ? next_edge(twin) : previous_edge(twin);
        }
    }
    return edge;
}

/* Puts a vertex back if it is outside the convex surface. Returns a half-edge near to it. */
static int put_back(surface *mesh, int vertex, int near) {
    const int64_t *point = mesh->points[vertex];
    int edge = locate(mesh, near, point);
    if (grid_side(start_point(mesh, edge), end_point(mesh, edge), apex_point(mesh, edge), point) <=
        0) {
        return edge;
    }
    /* The ray may pass through an edge of the triangle, or through the start of one. */
    for (int k = 0; k < 2 && turn_to_point(mesh, edge, point) != 0; k++) {
        edge = next_edge(edge);
    }
    if (turn_to_point(mesh, next_edge(edge), point) == 0) {
        edge = next_edge(edge);
    }
    if (turn_to_point(mesh, previous_edge(edge), point) == 0) {
        abut_surface_replace(mesh, mesh->start[edge], vertex);
    } else {
        abut_surface_insert(mesh, vertex, edge);
        if (is_folded(mesh, edge)) {
            abut_surface_flip(mesh, edge);
        }
    }
    remove_dents(mesh);
    return mesh->first_spoke[vertex];
}

static int any_edge(const surface *mesh) {
    int edge = 0;
    while (mesh->start[edge] == ABSENT) {
        edge++;
    }
    return edge;
}

/* Whether the rays through one triangle meet another, as they do if the surface wraps twice round
 * the origin. No triangle may be folded. */
static bool wraps_twice(const surface *mesh) {
    int own = any_edge(mesh);
    grid_point ray;
    for (int axis = 0; axis < 3; axis++) {
        ray[axis] =
            start_point(mesh, own)[axis] + end_point(mesh, own)[axis] + apex_point(mesh, own)[axis];
    }
    for (int first = own + 3; first < mesh->edge_count; first += 3) {
        if (mesh->start[first] != ABSENT && turn_to_point(mesh, first, ray) >= 0 &&
            turn_to_point(mesh, first + 1, ray) >= 0 && turn_to_point(mesh, first + 2, ray) >= 0) {
            return true;
        }
    }
    return false;
}

static void remove_flat_vertices(surface *mesh, double flat_height) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int vertex = 0; vertex < mesh->point_count; vertex++) {
            if (mesh->first_spoke[vertex] != ABSENT &&
                !abut_stands_out(mesh, vertex, flat_height)) {
                remove_vertex(mesh, vertex);
                remove_dents(mesh);
                has_changed = true;
            }
        }
    }
}

/* Joining may have replaced an anchor by another vertex at the same point. */
static abut_result find_anchors(const surface *mesh, const int given[FRAME_ANCHORS],
                                int anchors[FRAME_ANCHORS], abut_error *error) {
    for (int k = 0; k < FRAME_ANCHORS; k++) {
        anchors[k] = given[k];
        for (int vertex = 0; mesh->first_spoke[anchors[k]] == ABSENT; vertex++) {
            if (vertex == mesh->point_count) {
                return REFUSE(error,
                              "Polytope: the mesh is not convex: vertex %d stands out from it, and "
                              "is only in triangles that have no area",
                              given[k]);
            }
            if (memcmp(mesh->points[vertex], mesh->points[given[k]], sizeof(grid_point)) == 0) {
                anchors[k] = vertex;
            }
        }
    }
    return ABUT_OK;
}

/* Removes every vertex but the anchors, lists them, and returns their count. */
static int set_all_aside(surface *mesh, const int anchors[FRAME_ANCHORS], int *set_aside) {
    int count = 0;
    for (int vertex = 0; vertex < mesh->point_count; vertex++) {
        if (mesh->first_spoke[vertex] != ABSENT && !is_anchor(anchors, vertex)) {
            remove_vertex(mesh, vertex);
            set_aside[count++] = vertex;
        }
    }
    if (is_folded(mesh, any_edge(mesh))) {
        abut_surface_reverse(mesh);
    }
    return count;
}

static abut_result make_convex(surface *mesh, const int anchors[FRAME_ANCHORS], abut_error *error) {
    int *set_aside = calloc((size_t)mesh->point_count, sizeof *set_aside);
    if (!set_aside) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d vertices",
                    mesh->point_count);
    }
    int count = unfold(mesh, anchors, set_aside);
    /* A plate that is thinner than its file's rounding passes through itself. */
    if (wraps_twice(mesh)) {
        count += set_all_aside(mesh, anchors, set_aside + count);
    }
    mark_all_changed(mesh);
    remove_dents(mesh);
    int near = any_edge(mesh);
    while (count > 0) {
        near = put_back(mesh, set_aside[--count], near);
    }
    free(set_aside);
    return ABUT_OK;
}

abut_result abut_surface_repair(surface *mesh, const repair_settings *settings, abut_error *error) {
    int anchors[FRAME_ANCHORS];
    TRY(find_anchors(mesh, settings->anchors, anchors, error));
    surface_size given = abut_surface_size(mesh);
    if (given.volume < 0) {
        abut_surface_reverse(mesh);
        given.volume = -given.volume;
    }
    for (int edge = 0; edge < mesh->edge_count; edge++) {
        if (edge < mesh->twin[edge] && abut_is_reflex(mesh, edge) &&
            abut_dent_depth(mesh, edge) > settings->dent_depth) {
            return REFUSE(error,
                          "Polytope: the mesh is not convex: it has a dent at the edge from vertex "
                          "%d to vertex %d",
                          mesh->start[edge], end_vertex(mesh, edge));
        }
    }
    TRY(make_convex(mesh, anchors, error));

    /* A fine mesh can have a deep hollow with only a shallow dent at each edge. Filling one adds
     * volume, or in a thin plate it adds area. */
    surface_size repaired = abut_surface_size(mesh);
    double volume_slack = settings->dent_depth * repaired.area;
    if (given.volume - repaired.volume > volume_slack) {
        return REFUSE(error, "Polytope: the mesh is not convex: it passes through itself");
    }
    if (repaired.volume - given.volume > volume_slack ||
        repaired.area - given.area > AREA_PER_DENT * settings->dent_depth * settings->length) {
        return REFUSE(error, "Polytope: the mesh is not convex: it has a hollow");
    }
    remove_flat_vertices(mesh, settings->flat_height);
    return ABUT_OK;
}
