/* A static geom's rotation is kept in every format, since the kernels read it in each step's own.
 */
#include "scene/static_poses.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "abi/field.h"
#include "abi/pair_fields.h"
#include "abi/scene_records.h"
#include "abut/contact.h"
#include "abut/core.h"
#include "abut/scene.h"
#include "core/arguments.h"
#include "core/error.h"
#include "core/fields.h"
#include "core/quaternions.h"
#include "core/vectors.h"
#include "scene/reading.h"
#include "scene/state.h"

/* As for any pose, RᵀR may be this far from I. */
#define ORTHONORMAL_TOLERANCE 1e-3
/* Each round of R ← R (3I - RᵀR)/2 squares that error. */
#define ORTHONORMAL_ROUNDS 3
/* Farther out, a sum of coordinates would overflow float32. */
#define MAX_COORDINATE 1e37

/* Shepperd's method. Each row of this matrix is a multiple of the quaternion, and the row with the
 * greatest diagonal entry is the most accurate. */
static void set_quaternion(double m[3][3], double q[4]) {
    const double trace = m[0][0] + m[1][1] + m[2][2];
    const double rows[4][4] = {
        {1 + trace, m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]},
        {m[2][1] - m[1][2], 1 + 2 * m[0][0] - trace, m[0][1] + m[1][0], m[0][2] + m[2][0]},
        {m[0][2] - m[2][0], m[0][1] + m[1][0], 1 + 2 * m[1][1] - trace, m[1][2] + m[2][1]},
        {m[1][0] - m[0][1], m[0][2] + m[2][0], m[1][2] + m[2][1], 1 + 2 * m[2][2] - trace}};
    int best = 0;
    for (int k = 1; k < 4; k++) {
        best = rows[k][k] > rows[best][best] ? k : best;
    }
    memcpy(q, rows[best], sizeof rows[best]);
    (void)abut_normalise_quaternion(q);
}

/* Takes one round towards the nearest rotation, and returns how far RRᵀ was from I. */
static double orthonormalise(double m[3][3]) {
    double next[3][3];
    double error = 0;
    memcpy(next, m, sizeof next);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            const double excess = vector_dot(m[i], m[j]) - (i == j);
            vector_add_scaled(next[i], -excess / 2, m[j]);
            error += j >= i ? excess * excess : 0;
        }
    }
    memcpy(m, next, sizeof next);
    return sqrt(error);
}

static bool make_rotation(double m[3][3]) {
    double normal[3];
    vector_cross(m[0], m[1], normal);
    const bool is_right_handed = vector_dot(normal, m[2]) > 0;
    const bool is_near = orthonormalise(m) < ORTHONORMAL_TOLERANCE;
    for (int round = 1; round < ORTHONORMAL_ROUNDS; round++) {
        (void)orthonormalise(m);
    }
    return is_right_handed && is_near;
}

/* Returns false if it is no rotation. */
static bool read_rotation(const abut_scene *scene, const abut_static_state *given, int64_t item,
                          double *pose) {
    double m[3][3];
    double q[4] = {1, 0, 0, 0};
    bool is_rotation = true;
    if (given->rot.data && given->rotation_format == ABUT_ROTATION_MATRIX) {
        for (int k = 0; k < 9; k++) {
            m[k / 3][k % 3] = abut_read_real(&given->rot, scene->precision, item, k);
        }
        is_rotation = make_rotation(m);
        set_quaternion(m, q);
    } else {
        const int first = given->rotation_format == ABUT_ROTATION_XYZW ? 1 : 0;
        for (int k = 0; k < 4 && given->rot.data; k++) {
            q[(first + k) % 4] = abut_read_real(&given->rot, scene->precision, item, k);
        }
        is_rotation = abut_normalise_quaternion(q);
        abut_quaternion_matrix(q, m);
    }
    memcpy(pose + STATIC_MATRIX, m, sizeof m);
    memcpy(pose + STATIC_WXYZ, q, sizeof q);
    pose[STATIC_XYZW + 3] = q[0];
    return is_rotation;
}

void abut_write_identities(const abut_scene *scene, void *table) {
    const abut_static_state none = abut_default_static();
    double pose[STATIC_POSE_VALUES] = {0};
    (void)read_rotation(scene, &none, 0, pose);
    for (int64_t row = 0; row < scene->tables.static_count; row++) {
        abut_store_reals(table, scene->precision, row * STATIC_POSE_VALUES, pose,
                         STATIC_POSE_VALUES);
    }
}

static abut_result read_pose(const abut_scene *scene, const abut_static_state *given, int64_t item,
                             void *table, abut_error *error) {
    const int geom = abut_info_integer(&given->geom_idx, item, 0, 0);
    if (geom < 0 || geom >= scene->job.geom_count || !scene->tables.geoms[geom].is_static) {
        return REFUSE(error, "poses.geom_idx[%lld] is %d, which info.is_static did not mark",
                      (long long)item, geom);
    }
    double pose[STATIC_POSE_VALUES];
    for (int k = 0; k < 3; k++) {
        pose[STATIC_POSITION + k] = abut_read_real(&given->pos, scene->precision, item, k);
        if (!(fabs(pose[STATIC_POSITION + k]) <= MAX_COORDINATE)) {
            return REFUSE(error, "poses.pos[%lld], of geom %d, is not finite", (long long)item,
                          geom);
        }
    }
    if (!read_rotation(scene, given, item, pose)) {
        return REFUSE(error, "poses.rot[%lld], of geom %d, is not a rotation", (long long)item,
                      geom);
    }
    abut_store_reals(table, scene->precision,
                     (int64_t)scene->tables.geoms[geom].row * STATIC_POSE_VALUES, pose,
                     STATIC_POSE_VALUES);
    return ABUT_OK;
}

abut_result abut_read_static_poses(const abut_scene *scene, const abut_static_state *given,
                                   void *table, abut_error *error) {
    const int64_t count = given->n_geoms;
    TRY(abut_check_count("poses", "n_geoms", count, 0, ABUT_MAX_GEOMS, error));
    TRY(abut_check_count("poses", "rotation_format", given->rotation_format, 0,
                         ABUT_ROTATION_MATRIX, error));
    if (count > 0 && !given->geom_idx.data) {
        return REFUSE(error, "poses.geom_idx is NULL");
    }
    const field_use uses[] = {
        {"poses.geom_idx", given->geom_idx, count, 1, ELEMENT_INT32, FIELD_READ},
        {"poses.pos", given->pos, count, 3, ELEMENT_REAL, FIELD_READ},
        {"poses.rot", given->rot, count, rotation_components(given->rotation_format), ELEMENT_REAL,
         FIELD_READ}};
    for (size_t k = 0; k < sizeof uses / sizeof *uses; k++) {
        if (uses[k].array.data) {
            TRY(abut_check_field(&uses[k], 1, scene->precision, error));
        }
    }
    for (int64_t item = 0; item < count; item++) {
        TRY(read_pose(scene, given, item, table, error));
    }
    return ABUT_OK;
}
