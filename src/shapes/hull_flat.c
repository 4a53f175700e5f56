/* Finds the two faces of a flat hull.
 *
 * A flat mesh may have one side or two, so its triangles need not close up, and they tell only
 * which vertices it has and how much they cover. Those vertices are put in order round the frame's
 * origin, and then any that is not a corner of the outline is dropped. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_frame.h"

typedef struct {
    double x, y;  /* along the frame's first two axes */
    double angle; /* about the origin, with each axis measured in its own extent */
    int point;
} outline_vertex;

static int compare_angles(const void *left, const void *right) {
    const outline_vertex *a = left;
    const outline_vertex *b = right;
    if (a->angle != b->angle) {
        return a->angle < b->angle ? -1 : 1;
    }
    return a->point - b->point;
}

static outline_vertex in_plane(const hull_mesh *mesh, int point) {
    return (outline_vertex){.x = abut_frame_coordinate(&mesh->frame, mesh->points[point], 0),
                            .y = abut_frame_coordinate(&mesh->frame, mesh->points[point], 1),
                            .point = point};
}

/* This is positive if they run anticlockwise. */
static double signed_area(const outline_vertex *a, const outline_vertex *b,
                          const outline_vertex *c) {
    return ((b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x)) / 2;
}

/* Whether b stands out by more than `height` from the triangle of a, c and the origin. It may do so
 * beyond an end of that triangle's side, at the tip of a thin outline. */
static bool is_corner(const outline_vertex *a, const outline_vertex *b, const outline_vertex *c,
                      double height) {
    double area = signed_area(a, b, c);
    if (hypot(b->x - a->x, b->y - a->y) <= height || hypot(b->x - c->x, b->y - c->y) <= height) {
        return false;
    }
    if (2 * area > height * hypot(c->x - a->x, c->y - a->y)) {
        return true;
    }
    bool turns_back = (b->x - a->x) * (c->x - b->x) + (b->y - a->y) * (c->y - b->y) < 0;
    return turns_back && hypot(b->x, b->y) > fmax(hypot(a->x, a->y), hypot(c->x, c->y));
}

/* Leaves the outline at the start of `vertices`, anticlockwise, and returns its count. The first
 * anchor is a corner for certain, so the order starts there. The array has one spare place. */
static int find_outline(const hull_mesh *mesh, outline_vertex *vertices) {
    const hull_frame *frame = &mesh->frame;
    outline_vertex anchor = in_plane(mesh, frame->anchors[0]);
    double anchor_x = anchor.x / frame->extents[0];
    double anchor_y = anchor.y / frame->extents[1];
    for (int k = 0; k < mesh->point_count; k++) {
        vertices[k] = in_plane(mesh, k);
        double x = vertices[k].x / frame->extents[0];
        double y = vertices[k].y / frame->extents[1];
        double angle = atan2(anchor_x * y - anchor_y * x, anchor_x * x + anchor_y * y);
        vertices[k].angle = angle < 0 ? angle + 2 * M_PI : angle;
    }
    vertices[anchor.point].angle = -1;
    qsort(vertices, (size_t)mesh->point_count, sizeof *vertices, compare_angles);
    vertices[mesh->point_count] = anchor;
    int count = 1;
    for (int k = 1; k <= mesh->point_count; k++) {
        while (count > 1 && !is_corner(&vertices[count - 2], &vertices[count - 1], &vertices[k],
                                       mesh->flat_height)) {
            count--;
        }
        vertices[count++] = vertices[k];
    }
    return count - 1;
}

/* Refuses triangles that cover the outline neither once nor twice. */
static abut_result check_cover(const hull_mesh *mesh, double outline_area, abut_error *error) {
    double area = 0;
    for (int first = 0; first < 3 * mesh->triangle_count; first += 3) {
        outline_vertex a = in_plane(mesh, mesh->triangles[first]);
        outline_vertex b = in_plane(mesh, mesh->triangles[first + 1]);
        outline_vertex c = in_plane(mesh, mesh->triangles[first + 2]);
        area += fabs(signed_area(&a, &b, &c));
    }
    double slack = 2 * M_PI * mesh->frame.extents[0] * mesh->dent_depth;
    if (fabs(area - outline_area) > slack && area < 2 * outline_area - slack) {
        return REFUSE(error, "Polytope: the mesh is not convex: it is flat, and its triangles do "
                             "not fill its outline");
    }
    return ABUT_OK;
}

/* Returns the outline's area. */
static double find_centroid(const hull_frame *frame, const outline_vertex *outline, int count,
                            double centroid[3]) {
    static const outline_vertex origin = {0};
    double area = 0;
    double moment[2] = {0};
    for (int k = 0; k < count; k++) {
        const outline_vertex *next = &outline[(k + 1) % count];
        double part = signed_area(&origin, &outline[k], next);
        area += part;
        moment[0] += part * (outline[k].x + next->x) / 3;
        moment[1] += part * (outline[k].y + next->y) / 3;
    }
    memcpy(centroid, frame->origin, sizeof frame->origin);
    vector_add_scaled(centroid, moment[0] / area, frame->axes[0]);
    vector_add_scaled(centroid, moment[1] / area, frame->axes[1]);
    return area;
}

abut_result abut_find_flat_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error) {
    outline_vertex *outline = calloc((size_t)mesh->point_count + 1, sizeof *outline);
    if (!outline) {
        return FAIL(error, ABUT_ERROR_MEMORY, "Polytope: no memory for %d vertices",
                    mesh->point_count);
    }
    int count = find_outline(mesh, outline);
    double area = find_centroid(&mesh->frame, outline, count, faces->centroid);
    for (int k = 0; k < count; k++) {
        faces->loop_points[k] = outline[k].point;
        faces->loop_points[2 * count - 1 - k] = outline[k].point;
    }
    free(outline);
    for (int axis = 0; axis < 3; axis++) {
        faces->planes[0][axis] = mesh->frame.axes[2][axis] / vector_length(mesh->frame.axes[2]);
        faces->planes[1][axis] = -faces->planes[0][axis];
    }
    faces->loops[0] = (table_range){0, count};
    faces->loops[1] = (table_range){count, count};
    faces->face_count = 2;
    faces->loop_point_count = 2 * count;
    return check_cover(mesh, area, error);
}
