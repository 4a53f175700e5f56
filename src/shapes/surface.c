/* The local changes of a surface. None of them looks at the points. */
#include "shapes/surface.h"

#include <stdbool.h>
#include <stdlib.h>

void abut_surface_free(surface *mesh) {
    free(mesh->start);
    free(mesh->twin);
    free(mesh->first_spoke);
    free(mesh->changed);
    free(mesh->is_changed);
}

void abut_surface_mark_changed(surface *mesh, int edge) {
    if (!mesh->is_changed[edge]) {
        mesh->is_changed[edge] = true;
        mesh->changed[mesh->changed_count++] = edge;
    }
}

int abut_surface_take_changed(surface *mesh) {
    while (mesh->changed_count > 0) {
        int edge = mesh->changed[--mesh->changed_count];
        mesh->is_changed[edge] = false;
        if (mesh->start[edge] != ABSENT) {
            return edge;
        }
    }
    return ABSENT;
}

/* Makes a half-edge leave this vertex, with this twin. */
static void set_edge(surface *mesh, int edge, int vertex, int twin) {
    mesh->start[edge] = vertex;
    mesh->first_spoke[vertex] = edge;
    mesh->twin[edge] = twin;
    mesh->twin[twin] = edge;
    abut_surface_mark_changed(mesh, edge);
}

/* Reversing a triangle swaps its last two vertices, and so its first and last half-edges. */
static int reversed_edge(int edge) { return edge + 2 - 2 * (edge % 3); }

void abut_surface_reverse(surface *mesh) {
    for (int first = 0; first < mesh->edge_count; first += 3) {
        if (mesh->start[first] == ABSENT) {
            continue;
        }
        const int vertices[3] = {mesh->start[first], mesh->start[first + 2],
                                 mesh->start[first + 1]};
        const int twins[3] = {mesh->twin[first + 2], mesh->twin[first + 1], mesh->twin[first]};
        for (int k = 0; k < 3; k++) {
            mesh->start[first + k] = vertices[k];
            mesh->twin[first + k] = reversed_edge(twins[k]);
            mesh->first_spoke[vertices[k]] = first + k;
            abut_surface_mark_changed(mesh, first + k);
        }
    }
}

/* The triangles (a, b, c) and (b, a, d) become (d, c, a) and (c, d, b). */
void abut_surface_flip(surface *mesh, int edge) {
    int other = mesh->twin[edge];
    int a = mesh->start[edge];
    int b = mesh->start[other];
    int c = apex_vertex(mesh, edge);
    int d = apex_vertex(mesh, other);
    int beyond_bc = mesh->twin[next_edge(edge)];
    int beyond_ca = mesh->twin[previous_edge(edge)];
    int beyond_ad = mesh->twin[next_edge(other)];
    int beyond_db = mesh->twin[previous_edge(other)];
    set_edge(mesh, edge, d, other);
    set_edge(mesh, next_edge(edge), c, beyond_ca);
    set_edge(mesh, previous_edge(edge), a, beyond_ad);
    set_edge(mesh, other, c, edge);
    set_edge(mesh, next_edge(other), d, beyond_db);
    set_edge(mesh, previous_edge(other), b, beyond_bc);
}

static void free_triangle(surface *mesh, int edge) {
    int first = edge - edge % 3;
    for (int k = 0; k < 3; k++) {
        mesh->start[first + k] = ABSENT;
    }
    mesh->twin[first] = mesh->spare;
    mesh->spare = first;
}

/* The triangles (v, a, b), (v, b, c) and (v, c, a) become (c, a, b). */
void abut_surface_remove(surface *mesh, int vertex) {
    int to_a = mesh->first_spoke[vertex];
    int to_b = next_spoke(mesh, to_a);
    int to_c = next_spoke(mesh, to_b);
    int ab = next_edge(to_a);
    set_edge(mesh, ab, mesh->start[ab], mesh->twin[ab]);
    set_edge(mesh, previous_edge(to_a), end_vertex(mesh, to_b), mesh->twin[next_edge(to_b)]);
    set_edge(mesh, to_a, end_vertex(mesh, to_c), mesh->twin[next_edge(to_c)]);
    free_triangle(mesh, to_b);
    free_triangle(mesh, to_c);
    mesh->first_spoke[vertex] = ABSENT;
}

static int take_spare_triangle(surface *mesh) {
    int first = mesh->spare;
    mesh->spare = mesh->twin[first];
    return first;
}

/* The triangle (a, b, c) becomes (a, b, v), (b, c, v) and (c, a, v). */
void abut_surface_insert(surface *mesh, int vertex, int edge) {
    const int old[3] = {edge, next_edge(edge), previous_edge(edge)};
    int vertices[3];
    int beyond[3];
    int outer[3];
    for (int k = 0; k < 3; k++) {
        vertices[k] = mesh->start[old[k]];
        beyond[k] = mesh->twin[old[k]];
        outer[k] = k == 0 ? edge : take_spare_triangle(mesh);
    }
    for (int k = 0; k < 3; k++) {
        int after = (k + 1) % 3;
        set_edge(mesh, outer[k], vertices[k], beyond[k]);
        set_edge(mesh, next_edge(outer[k]), vertices[after], previous_edge(outer[after]));
        set_edge(mesh, previous_edge(outer[after]), vertex, next_edge(outer[k]));
    }
}

void abut_surface_replace(surface *mesh, int old_vertex, int vertex) {
    int first = mesh->first_spoke[old_vertex];
    int spoke = first;
    do {
        set_edge(mesh, spoke, vertex, mesh->twin[spoke]);
        abut_surface_mark_changed(mesh, next_edge(spoke));
        spoke = next_spoke(mesh, spoke);
    } while (spoke != first);
    mesh->first_spoke[old_vertex] = ABSENT;
}
