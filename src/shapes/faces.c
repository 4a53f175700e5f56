/* Normalises the rows of A y <= b, and checks that they enclose a body about its centre. */
#include "shapes/faces.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "abi/shape_table.h"
#include "abut/core.h"
#include "abut/shapes.h"
#include "core/error.h"
#include "core/vectors.h"
#include "shapes/checks.h"

/* A face stops a ray if the cosine between its normal and the ray is above this. So a body that is
 * a billion times longer than its faces are far from the centre counts as unbounded. */
#define MIN_STOPPING_COSINE 1e-9

/* Two faces meet in a line if the sine between their normals is above this. */
#define MIN_EDGE_SINE 1e-12

/* Appends the face row·y <= offset, in which y is measured from the origin. */
static abut_result read_face(face_list *list, const double *row, int columns, double offset,
                             abut_error *error) {
    int index = list->count++;
    face *added = &list->faces[index];
    double length = hypot(hypot(row[0], row[1]), columns == 3 ? row[2] : 0);
    if (!(length > 0 && isfinite(length)) || !isfinite(offset)) {
        return REFUSE(error, "%s: row %d of A and b must be finite, with a normal that is not zero",
                      list->name, index);
    }
    for (int axis = 0; axis < columns; axis++) {
        added->normal[axis] = row[axis] / length;
    }
    added->distance = offset / length - vector_dot(added->normal, list->center);
    if (!(added->distance > 0)) {
        return REFUSE(error,
                      "%s: the centre is not inside face %d (b[%d] is %g); give a center that is "
                      "inside every face",
                      list->name, index, index, offset);
    }
    return abut_check_length(list->name, "a face's distance from the centre (b)", added->distance,
                             error);
}

/* Refuses the faces unless one of them stops the ray along `sign` times `line`. The search starts
 * at `stopper` and leaves it at the face that it found, which often stops the next ray too. */
static abut_result check_ray(const face_list *list, const double line[3], double sign, int *stopper,
                             abut_error *error) {
    double length = vector_length(line);
    for (int tried = 0; tried < list->count; tried++) {
        if (sign * vector_dot(list->faces[*stopper].normal, line) > MIN_STOPPING_COSINE * length) {
            return ABUT_OK;
        }
        *stopper = (*stopper + 1) % list->count;
    }
    /* Adding zero keeps -0 out of the message. */
    double to_unit = sign / length;
    return REFUSE(error,
                  "%s: A leaves it unbounded along (%.3g, %.3g, %.3g); add a face on that side",
                  list->name, to_unit * line[0] + 0, to_unit * line[1] + 0, to_unit * line[2] + 0);
}

/* If any ray from the centre escapes, so does one that is parallel to two of the faces. */
static abut_result check_bounded(const face_list *list, abut_error *error) {
    int forward_stopper = 0;
    int backward_stopper = 0;
    bool has_edge = false;
    for (int i = 0; i < list->count; i++) {
        for (int j = 0; j < i; j++) {
            double line[3];
            vector_cross(list->faces[i].normal, list->faces[j].normal, line);
            if (vector_length(line) > MIN_EDGE_SINE) {
                has_edge = true;
                TRY(check_ray(list, line, 1, &forward_stopper, error));
                TRY(check_ray(list, line, -1, &backward_stopper, error));
            }
        }
    }
    if (!has_edge) {
        return REFUSE(error, "%s: A leaves it unbounded, as all its rows are parallel; add faces",
                      list->name);
    }
    return ABUT_OK;
}

abut_result abut_read_faces(face_list *list, const double *A, const double *b, int rows,
                            int columns, const double *center, abut_error *error) {
    if (rows <= columns) {
        return REFUSE(error, "%s: A has %d faces, which leaves it unbounded; give at least %d",
                      list->name, rows, columns + 1);
    }
    if (rows > ABUT_MAX_FACES) {
        return REFUSE(error, "%s: A has %d faces; the limit is %d", list->name, rows,
                      ABUT_MAX_FACES);
    }
    if (!A || !b) {
        return REFUSE(error, "%s: %s is NULL", list->name, A ? "b" : "A");
    }
    for (int axis = 0; center && axis < columns; axis++) {
        list->center[axis] = center[axis];
    }
    if (!(vector_length(list->center) <= MAX_LENGTH)) {
        return REFUSE(error, "%s: center must be finite, and within %g of the origin", list->name,
                      MAX_LENGTH);
    }
    list->faces = calloc((size_t)rows + POLYGON_FLAT_FACES, sizeof(face));
    if (!list->faces) {
        return FAIL(error, ABUT_ERROR_MEMORY, "%s: no memory for %d faces", list->name, rows);
    }
    for (int row = 0; row < rows; row++) {
        TRY(read_face(list, A + (size_t)row * (size_t)columns, columns, b[row], error));
    }
    if (columns == 2) {
        list->faces[list->count++] = (face){.normal = {0, 0, 1}};
        list->faces[list->count++] = (face){.normal = {0, 0, -1}};
    }
    return check_bounded(list, error);
}
