/* The memory of a hull's faces. */
#include "shapes/hull_faces.h"

#include <stdbool.h>
#include <stdlib.h>

/* A flat hull has two faces, each of which may have every point. */
#define FLAT_FACES 2

bool abut_reserve_faces(hull_faces *faces, size_t point_count, size_t triangle_count) {
    faces->planes = calloc(triangle_count + FLAT_FACES, sizeof *faces->planes);
    faces->loops = calloc(triangle_count + FLAT_FACES, sizeof *faces->loops);
    faces->loop_points =
        calloc(3 * triangle_count + FLAT_FACES * point_count, sizeof *faces->loop_points);
    return faces->planes && faces->loops && faces->loop_points;
}

void abut_free_faces(hull_faces *faces) {
    free(faces->planes);
    free(faces->loops);
    free(faces->loop_points);
}
