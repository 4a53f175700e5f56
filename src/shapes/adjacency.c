/* Finds a polytope's adjacency from its faces' loops. */
#include "shapes/adjacency.h"

#include <stdbool.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "shapes/polytope_items.h"

#define SEGMENT_VERTICES 2

static int next_in_loop(const polytope_items *items, table_range loop, int k) {
    return items->loop_vertices[loop.first + (k + 1 < loop.count ? k + 1 : 0)];
}

/* Sorts the loops' edges by the vertex that they leave, by counting. */
static void list_half_edges(const polytope_items *items, polytope_adjacency *adjacency) {
    table_range *ranges = adjacency->vertex_edges;
    for (int place = 0; place < items->loop_vertex_count; place++) {
        ranges[items->loop_vertices[place]].count++;
    }
    for (int vertex = 0; vertex < items->vertex_count; vertex++) {
        ranges[vertex].first = adjacency->half_edge_count;
        adjacency->half_edge_count += ranges[vertex].count;
        ranges[vertex].count = 0;
    }
    for (int face = 0; face < items->face_count; face++) {
        table_range loop = items->face_loops[face];
        for (int k = 0; k < loop.count; k++) {
            table_range *range = &ranges[items->loop_vertices[loop.first + k]];
            adjacency->half_edges[range->first + range->count++] =
                (polytope_half_edge){next_in_loop(items, loop, k), face};
        }
    }
}

static int by_destination(const void *first, const void *second) {
    return ((const polytope_half_edge *)first)->to - ((const polytope_half_edge *)second)->to;
}

/* Where rounding has left an edge with no reverse, its face is its own neighbour. Each vertex's
 * edges are sorted and then bisected, since a cone's apex has as many as there are vertices. */
static void match_reverse_edges(const polytope_items *items, polytope_adjacency *adjacency) {
    polytope_half_edge *edges = adjacency->half_edges;
    for (int vertex = 0; vertex < items->vertex_count; vertex++) {
        table_range range = adjacency->vertex_edges[vertex];
        qsort(edges + range.first, (size_t)range.count, sizeof *edges, by_destination);
    }
    for (int face = 0; face < items->face_count; face++) {
        table_range loop = items->face_loops[face];
        for (int k = 0; k < loop.count; k++) {
            table_range range = adjacency->vertex_edges[next_in_loop(items, loop, k)];
            const polytope_half_edge wanted = {.to = items->loop_vertices[loop.first + k]};
            const polytope_half_edge *reverse = bsearch(
                &wanted, edges + range.first, (size_t)range.count, sizeof *edges, by_destination);
            adjacency->loop_neighbors[loop.first + k] = reverse ? reverse->face : face;
        }
    }
}

bool abut_find_adjacency(const polytope_items *items, polytope_adjacency *adjacency) {
    size_t edge_room = (size_t)items->loop_vertex_count + SEGMENT_VERTICES;
    adjacency->vertex_edges = calloc((size_t)items->vertex_count, sizeof *adjacency->vertex_edges);
    adjacency->half_edges = calloc(edge_room, sizeof *adjacency->half_edges);
    adjacency->loop_neighbors = calloc(edge_room, sizeof *adjacency->loop_neighbors);
    if (!adjacency->vertex_edges || !adjacency->half_edges || !adjacency->loop_neighbors) {
        return false;
    }
    if (items->vertex_count == SEGMENT_VERTICES) {
        for (int end = 0; end < SEGMENT_VERTICES; end++) {
            adjacency->vertex_edges[end] = (table_range){end, 1};
            adjacency->half_edges[end] = (polytope_half_edge){1 - end, NO_INDEX};
        }
        adjacency->half_edge_count = SEGMENT_VERTICES;
        return true;
    }
    list_half_edges(items, adjacency);
    match_reverse_edges(items, adjacency);
    return true;
}

void abut_free_adjacency(polytope_adjacency *adjacency) {
    free(adjacency->vertex_edges);
    free(adjacency->half_edges);
    free(adjacency->loop_neighbors);
}
