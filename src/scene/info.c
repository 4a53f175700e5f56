/* Reads and checks a scene's constant description: its shapes, its filters and its joints. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "abi/pair_filter.h"
#include "core/arguments.h"
#include "core/error.h"
#include "scene/scene.h"

#define MAX_LISTED (1 << 27)
#define MAX_DOFS 32768
#define SMALL_SCENE 256 /* geoms, up to which the list is faster than the tree */

static int whole_at(const abut_field *f, int64_t item, int component, int otherwise) {
    return f->data
               ? ((const int32_t *)f->data)[item * f->pair_stride + component * f->component_stride]
               : otherwise;
}

static double real_at(const abut_scene_info *info, const abut_field *f, int64_t item,
                      int component) {
    int64_t at = item * f->pair_stride + component * f->component_stride;
    return !f->data                          ? 0
           : info->precision == ABUT_FLOAT32 ? (double)((const float *)f->data)[at]
                                             : ((const double *)f->data)[at];
}

static abut_result allocate_zeros(void *pointer, int64_t count, size_t bytes, abut_error *error) {
    void *memory = calloc((size_t)count + 1, bytes);
    memcpy(pointer, (const void *)&memory, sizeof memory);
    return memory ? ABUT_OK : FAIL(error, ABUT_ERROR_MEMORY, "no memory for a scene's tables");
}

static abut_result check_index(const char *name, int64_t item, int value, int64_t count,
                               abut_error *error) {
    return value >= 0 && value < count
               ? ABUT_OK
               : REFUSE(error, "info.%s[%lld] is %d; it must be from 0 to %lld", name,
                        (long long)item, value, (long long)count - 1);
}

static abut_result check_margin(const char *name, int64_t item, double margin, abut_error *error) {
    return margin >= 0 && margin <= MAX_LENGTH
               ? ABUT_OK
               : REFUSE(error, "info.%s[%lld] is %g; it must be finite and not negative", name,
                        (long long)item, margin);
}

/* Genesis gives a root the parent -1, and MuJoCo gives its world itself. */
static int parent_of(const abut_scene_info *info, int link) {
    int parent = whole_at(&info->parent_idx, link, 0, -1);
    return parent >= 0 && parent < link ? parent : -1;
}

static abut_result check_parents(const abut_scene_info *info, int links, abut_error *error) {
    for (int link = 0; link < links && info->parent_idx.data; link++) {
        int parent = whole_at(&info->parent_idx, link, 0, -1);
        if (parent < -1 || parent > link) {
            return REFUSE(error, "info.parent_idx[%d] is %d; it must be an earlier link, or -1",
                          link, parent);
        }
    }
    return ABUT_OK;
}

static abut_result read_geom(const abut_scene_info *info, int links, int geom, geom_record *to,
                             abut_error *error) {
    to->link = whole_at(&info->link_idx, geom, 0, geom);
    TRY(check_index("link_idx", geom, to->link, links, error));
    to->weld = whole_at(&info->weld_idx, to->link, 0, to->link);
    TRY(check_index("weld_idx", to->link, to->weld, links, error));
    to->root = whole_at(&info->root_idx, to->link, 0, to->link);
    TRY(check_index("root_idx", to->link, to->root, links, error));
    int parent = parent_of(info, to->weld);
    to->parent_weld =
        parent < 0 || info->keep_parents ? -1 : whole_at(&info->weld_idx, parent, 0, parent);
    to->fixed = info->is_fixed.data &&
                ((const uint8_t *)info->is_fixed.data)[geom * info->is_fixed.pair_stride];
    to->contype = (unsigned)whole_at(&info->contype, geom, 0, 1);
    to->conaffinity = (unsigned)whole_at(&info->conaffinity, geom, 0, 1);
    to->shape = !info->pairs_only && to->contype | to->conaffinity ? 0 : -1;
    to->margin = real_at(info, &info->margin, geom, 0);
    return check_margin("margin", geom, to->margin, error);
}

/* Genesis gives full lengths, and MuJoCo halves. */
static abut_shapes *make_shape(const abut_scene_info *info, int geom, abut_error *error) {
    enum { PLANE, SPHERE, ELLIPSOID, CYLINDER, CAPSULE, BOX, MESH, TERRAIN };
    static const int from_mujoco[] = {PLANE,     TERRAIN,  SPHERE, CAPSULE,
                                      ELLIPSOID, CYLINDER, BOX,    MESH};
    bool mujoco = info->host == ABUT_HOST_MUJOCO;
    int given = whole_at(&info->type, geom, 0, -1);
    double size[3];
    double half = mujoco ? 1 : 0.5;
    for (int k = 0; k < 3; k++) {
        size[k] = real_at(info, &info->data, geom, k);
    }
    switch (mujoco && given >= 0 && given < 8 ? from_mujoco[given] : given) {
    case PLANE:
        return abut_plane(mujoco ? (const double[]){0, 0, 1} : size, NULL, error);
    case SPHERE:
        return abut_sphere(size[0], error);
    case ELLIPSOID:
        return abut_ellipsoid(size, error);
    case CYLINDER:
        return abut_cylinder(size[0], half * size[1], error);
    case CAPSULE:
        return abut_capsule(size[0], half * size[1], error);
    case BOX:
        return abut_box((const double[]){half * size[0], half * size[1], half * size[2]}, error);
    case MESH:
        (void)REFUSE(error,
                     "it is a mesh; give its hull in info.shapes, and its row in info.shape_idx");
        return NULL;
    case TERRAIN:
        (void)REFUSE(error, "it is a terrain, which is not convex");
        return NULL;
    default:
        (void)REFUSE(error, "it has no row in info.shapes, and its type, %d, is no convex shape",
                     given);
        return NULL;
    }
}

static abut_result read_shapes(abut_scene *scene, const abut_scene_info *info, abut_error *error) {
    abut_shapes **parts = NULL;
    TRY(allocate_zeros((void *)&parts, info->n_geoms + 1, sizeof(abut_shapes *), error));
    int given = abut_shapes_count(info->shapes);
    int made = 0;
    abut_error cause = {ABUT_OK, ""};
    abut_result result = ABUT_OK;
    for (int geom = 0; geom < info->n_geoms && result == ABUT_OK; geom++) {
        int *row = &scene->tables.geoms[geom].shape;
        int own = given ? whole_at(&info->shape_idx, geom, 0, geom) : -1;
        if (*row >= 0 && own >= 0) {
            result = check_index("shape_idx", geom, *row = own, given, error);
        } else if (*row >= 0) {
            *row = given + made;
            parts[++made] = make_shape(info, geom, &cause);
            result = parts[made] ? ABUT_OK
                                 : FAIL(error, cause.code, "geom %d: %.230s", geom, cause.message);
        }
    }
    if (result == ABUT_OK) {
        abut_shapes *spare =
            given + made ? NULL : abut_sphere(1, error);        /* a table is never empty */
        parts[0] = given ? (abut_shapes *)info->shapes : spare; /* which is only read */
        scene->shapes = abut_shapes_join(parts + !parts[0], made + !!parts[0], &cause);
        result = scene->shapes ? ABUT_OK : FAIL(error, cause.code, "%s", cause.message);
        abut_shapes_destroy(spare);
    }
    for (int k = 1; k <= made; k++) {
        abut_shapes_destroy(parts[k]);
    }
    free((void *)parts);
    return result;
}

static int compare_keys(const void *a, const void *b) {
    return (*(const unsigned long long *)a > *(const unsigned long long *)b) -
           (*(const unsigned long long *)a < *(const unsigned long long *)b);
}

static int compare_pairs(const void *first, const void *second) {
    const pair_record *a = first;
    const pair_record *b = second;
    unsigned long long keys[2] = {pair_key(a->a, a->b), pair_key(b->a, b->b)};
    return compare_keys(keys, keys + 1);
}

static abut_result read_excluded(scene_tables *t, const abut_scene_info *info, abut_error *error) {
    TRY(allocate_zeros((void *)&t->excluded, info->n_excluded, sizeof *t->excluded, error));
    for (; t->excluded_count < info->n_excluded; t->excluded_count++) {
        int links[2];
        for (int side = 0; side < 2; side++) {
            links[side] = whole_at(&info->excluded, t->excluded_count, side, -1);
            TRY(check_index("excluded", t->excluded_count, links[side], t->link_count, error));
        }
        t->excluded[t->excluded_count] = pair_key(links[0], links[1]);
    }
    qsort(t->excluded, (size_t)t->excluded_count, sizeof *t->excluded, compare_keys);
    return ABUT_OK;
}

static abut_result read_given_pairs(scene_tables *t, const abut_scene_info *info, double margin,
                                    abut_error *error) {
    TRY(allocate_zeros((void *)&t->pairs, info->n_pairs, sizeof *t->pairs, error));
    for (int k = 0; k < info->n_pairs; k++, t->pair_count++) {
        int a = whole_at(&info->pairs, k, 0, -1);
        int b = whole_at(&info->pairs, k, 1, -1);
        TRY(check_index("pairs", k, a < b ? a : b, info->n_geoms, error));
        TRY(check_index("pairs", k, a < b ? b : a, info->n_geoms, error));
        double own = real_at(info, &info->pair_margin, k, 0);
        TRY(check_margin("pair_margin", k, own, error));
        own = info->pair_margin.data ? own + margin : t->geoms[a].margin + t->geoms[b].margin;
        t->pairs[k] = (pair_record){a < b ? a : b, a < b ? b : a, k, a > b, own};
        for (int side = 0; side < 2; side++) {
            geom_record *geom = &t->geoms[side ? b : a];
            geom->shape = 0;
            geom->reach = info->pair_margin.data ? fmax(geom->reach, own / 2) : geom->reach;
        }
    }
    qsort(t->pairs, (size_t)t->pair_count, sizeof *t->pairs, compare_pairs);
    for (const pair_record *pair = t->pairs; pair < t->pairs + t->pair_count; pair++) {
        if (pair->a == pair->b || (pair > t->pairs && compare_pairs(pair, pair - 1) == 0)) {
            return REFUSE(error, "info.pairs holds (%d, %d), which is one geom or is there twice",
                          pair->a, pair->b);
        }
    }
    return ABUT_OK;
}

/* Adds the pairs that the filters leave, whatever their shapes, which a step may change. */
static abut_result list_pairs(scene_tables *t, int geoms, abut_error *error) {
    int given = t->pair_count;
    int room = given;
    for (int a = 0; a < geoms; a++) {
        for (int b = a + 1; b < geoms && t->geoms[a].shape >= 0; b++) {
            const geom_record *first = &t->geoms[a];
            const geom_record *second = &t->geoms[b];
            if (!passes_filters(first, second, t->excluded, t->excluded_count) ||
                find_listed(t->pairs, given, a, b)) {
                continue;
            }
            if (t->pair_count == room) {
                if (room >= MAX_LISTED) {
                    return REFUSE(error,
                                  "the filters leave over %d pairs to list; use the tree without "
                                  "the dense mode, or give info.pairs",
                                  MAX_LISTED);
                }
                pair_record *larger =
                    realloc(t->pairs, (size_t)(room = 2 * room + 64) * sizeof *larger);
                if (!larger) {
                    return FAIL(error, ABUT_ERROR_MEMORY, "no memory for %d pairs", room);
                }
                t->pairs = larger;
            }
            t->pairs[t->pair_count] =
                (pair_record){a, b, t->pair_count, 0, first->margin + second->margin};
            t->pair_count++;
        }
    }
    qsort(t->pairs, (size_t)t->pair_count, sizeof *t->pairs, compare_pairs);
    return ABUT_OK;
}

static abut_result read_joints(scene_tables *t, const abut_scene_info *info, abut_error *error) {
    size_t dofs = (size_t)info->n_dofs;
    TRY(allocate_zeros((void *)&t->dof_groups, info->n_dofs, sizeof(int), error));
    for (int dof = 0; dof < info->n_dofs; dof++) {
        t->dof_groups[dof] = whole_at(&info->dof_group, dof, 0, dof);
    }
    if (!info->dof_start.data || !info->dof_count.data) {
        return ABUT_OK;
    }
    TRY(allocate_zeros((void *)&t->moves, t->link_count * info->n_dofs, 1, error));
    for (int link = 0; link < t->link_count; link++) {
        int first = whole_at(&info->dof_start, link, 0, 0);
        int count = whole_at(&info->dof_count, link, 0, 0);
        int parent = parent_of(info, link);
        unsigned char *row = t->moves + (size_t)link * dofs;
        if (parent >= 0) {
            memcpy(row, t->moves + (size_t)parent * dofs, dofs);
        }
        if (count != 0 && (count < 0 || first < 0 || (int64_t)first + count > info->n_dofs ||
                           memchr(row + first, 1, dofs - (size_t)first))) {
            return REFUSE(error,
                          "link %d has %d degrees of freedom from %d on; they must be among "
                          "info.n_dofs, and after its parent's",
                          link, count, first);
        }
        memset(row + (count ? first : 0), 1, (size_t)count);
    }
    return ABUT_OK;
}

static abut_result check_counts(const abut_scene_info *info, abut_error *error) {
    const struct {
        const char *name;
        int64_t count, least, most;
    } counts[] = {{"n_geoms", info->n_geoms, 1, ABUT_MAX_GEOMS},
                  {"n_envs", info->n_envs, 1, 1 << 30},
                  {"n_links", info->n_links, info->link_idx.data != NULL, 1 << 30},
                  {"n_excluded", info->n_excluded, 0, MAX_LISTED},
                  {"n_pairs", info->n_pairs, 0, MAX_LISTED},
                  {"n_dofs", info->n_dofs, 0, MAX_DOFS},
                  {"precision", info->precision, 0, ABUT_FLOAT32},
                  {"host", info->host, 0, ABUT_HOST_MUJOCO}};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        TRY(abut_check_count("info", counts[k].name, counts[k].count, counts[k].least,
                             counts[k].most, error));
    }
    return ABUT_OK;
}

abut_result abut_read_scene(abut_scene *scene, const abut_scene_info *info,
                            const abut_scene_options *options, abut_error *error) {
    TRY(check_counts(info, error));
    scene_tables *t = &scene->tables;
    int geoms = (int)info->n_geoms;
    t->link_count = info->n_links ? (int)info->n_links : geoms;
    TRY(check_parents(info, t->link_count, error));
    TRY(allocate_zeros((void *)&t->geoms, geoms, sizeof *t->geoms, error));
    for (int geom = 0; geom < geoms; geom++) {
        TRY(read_geom(info, t->link_count, geom, &t->geoms[geom], error));
        t->geoms[geom].reach = t->geoms[geom].margin += options->margin / 2;
    }
    TRY(read_excluded(t, info, error));
    TRY(read_given_pairs(t, info, options->margin, error));
    TRY(read_shapes(scene, info, error));
    bool large =
        info->pairs_only ? info->n_pairs > SMALL_SCENE / 2 * info->n_geoms : geoms > SMALL_SCENE;
    t->tree = options->broad_phase == ABUT_BROAD_PHASE_AUTO
                  ? large
                  : options->broad_phase == ABUT_BROAD_PHASE_TREE;
    if (!info->pairs_only && (!t->tree || options->dense)) {
        TRY(list_pairs(t, geoms, error));
    }
    return options->dense ? read_joints(t, info, error) : ABUT_OK;
}
