#include "shapes/faces.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/error.h"
#include "shapes/checks.h"
#include "shapes/proxy_ellipsoid.h"
#include "shapes/table.h"

static abut_result read_face(face_list *shape, const double *row, int columns, double b,
                             abut_error *error) {
    int k = shape->count++;
    face *f = &shape->faces[k];
    double length = hypot(hypot(row[0], row[1]), columns == 3 ? row[2] : 0);
    if (!(length > 0 && isfinite(length)) || !isfinite(b)) {
        return REFUSE(error, "%s: row %d of A and b must be finite, with a normal that is not zero",
                      shape->name, k);
    }
    for (int axis = 0; axis < columns; axis++) {
        f->normal[axis] = row[axis] / length;
    }
    f->distance = b / length - abut_dot(f->normal, shape->center);
    if (!(f->distance > 0)) {
        return REFUSE(error,
                      "%s: the centre is not inside face %d (b[%d] is %g); give a center that is "
                      "inside every face",
                      shape->name, k, k, b);
    }
    return abut_check_length(shape->name, "a face's distance from the centre (b)", f->distance,
                             error);
}

/* Whether some face stops a ray. The face that stopped the last one is tried first. */
static bool is_stopped(const face_list *shape, const double *ray, double sign, int *stopper) {
    double least = 1e-9 * sqrt(abut_dot(ray, ray));
    for (int tried = 0; tried < shape->count; tried++, *stopper = (*stopper + 1) % shape->count) {
        if (sign * abut_dot(shape->faces[*stopper].normal, ray) > least) {
            return true;
        }
    }
    return false;
}

/* If any ray escapes, one that runs along two faces does. */
static abut_result check_bounded(const face_list *shape, abut_error *error) {
    int stoppers[2] = {0, 0};
    bool has_edge = false;
    for (int i = 0; i < shape->count; i++) {
        for (int j = 0; j < i; j++) {
            double ray[3];
            abut_cross(shape->faces[i].normal, shape->faces[j].normal, ray);
            double length = sqrt(abut_dot(ray, ray));
            for (int way = 0; way < 2 && length > 1e-12; way++) {
                double sign = way ? -1 : 1;
                has_edge = true;
                if (!is_stopped(shape, ray, sign, &stoppers[way])) {
                    sign /= length;
                    return REFUSE(error,
                                  "%s: A leaves it unbounded along (%.3g, %.3g, %.3g); add a face "
                                  "on that side",
                                  shape->name, sign * ray[0] + 0, sign * ray[1] + 0,
                                  sign * ray[2] + 0);
                }
            }
        }
    }
    return has_edge
               ? ABUT_OK
               : REFUSE(error, "%s: A leaves it unbounded, as all its rows are parallel; add faces",
                        shape->name);
}

abut_result abut_read_faces(face_list *shape, const double *A, const double *b, int rows,
                            int columns, const double *center, abut_error *error) {
    if (rows <= columns) {
        return REFUSE(error, "%s: A has %d faces, which leaves it unbounded; give at least %d",
                      shape->name, rows, columns + 1);
    }
    if (rows > ABUT_MAX_FACES) {
        return REFUSE(error, "%s: A has %d faces; the limit is %d", shape->name, rows,
                      ABUT_MAX_FACES);
    }
    if (!A || !b) {
        return REFUSE(error, "%s: %s is NULL", shape->name, A ? "b" : "A");
    }
    for (int axis = 0; center && axis < columns; axis++) {
        shape->center[axis] = center[axis];
    }
    if (!(sqrt(abut_dot(shape->center, shape->center)) <= MAX_LENGTH)) {
        return REFUSE(error, "%s: center must be finite, and within %g of the origin", shape->name,
                      MAX_LENGTH);
    }
    shape->faces = calloc((size_t)rows + 2, sizeof(face));
    if (!shape->faces) {
        return FAIL(error, ABUT_ERROR_MEMORY, "%s: no memory for %d faces", shape->name, rows);
    }
    for (int k = 0; k < rows; k++, A += columns) {
        TRY(read_face(shape, A, columns, b[k], error));
    }
    for (int way = 1; columns == 2 && way >= -1; way -= 2) {
        shape->faces[shape->count++].normal[2] = way;
    }
    return check_bounded(shape, error);
}
