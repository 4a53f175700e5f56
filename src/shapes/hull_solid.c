/* Finds the faces of a solid hull: its triangles are joined, checked and merged.
 *
 * Shallow dents stay in the faces. The body is the hull of the vertices all the same, since its
 * support function reads nothing else. */
#include <math.h>
#include <string.h>

#include "abut/core.h"
#include "core/error.h"
#include "shapes/hull_faces.h"
#include "shapes/hull_mesh.h"
#include "shapes/surface.h"
#include "shapes/surface_dents.h"
#include "shapes/surface_measures.h"
#include "shapes/surface_merge.h"

/* A ball that the surface wraps round is within the hull, whatever the faces' planes are. A plate
 * that is thinner than its file's rounding passes through itself, and may hold no ball at all. */
static abut_result find_center(const surface *joined, const hull_mesh *mesh, hull_faces *faces,
                               abut_error *error) {
    if (mesh->given_center) {
        memcpy(faces->center, mesh->given_center, sizeof faces->center);
    } else {
        abut_surface_centroid(joined, &mesh->frame, faces->center);
    }
    int winding = abut_winding_number(joined, &mesh->frame, faces->center);
    if (winding != 0) {
        double distance = abut_distance_to_surface(joined, faces->center);
        faces->inner_radius = fmax(distance - mesh->flat_height, 0);
    } else if (!mesh->given_center) {
        mesh_shadow shadow = abut_mesh_shadow(mesh);
        memcpy(faces->center, shadow.centroid, sizeof faces->center);
    }
    if (winding != 1 && faces->inner_radius > mesh->dent_depth) {
        return REFUSE(error, "Polytope: the mesh is not convex: it passes through itself");
    }
    return ABUT_OK;
}

static abut_result find_faces(surface *joined, const hull_mesh *mesh, hull_faces *faces,
                              abut_error *error) {
    TRY(abut_surface_join(joined, mesh, error));
    TRY(abut_check_dents(joined, mesh, error));
    TRY(find_center(joined, mesh, faces, error));
    return abut_merge_triangles(joined, mesh, faces, error);
}

abut_result abut_find_solid_faces(const hull_mesh *mesh, hull_faces *faces, abut_error *error) {
    surface joined = {0};
    abut_result result = find_faces(&joined, mesh, faces, error);
    abut_surface_free(&joined);
    return result;
}
