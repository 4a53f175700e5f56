/* Reads a recording, and makes the scene that it describes. */
#include "recording.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "numbers.h"

/* The field for one member of every record in an array. */
#define MEMBER(records, member) \
    abut_strided(&(records)->member, sizeof *(records) / sizeof(records)->member, 0, 1)

typedef struct {
    FILE *file;
    const char *path;
    int64_t bytes_left;
} reader;

static void require_of(const char *path, bool condition, const char *cause) {
    if (!condition) {
        (void)fprintf(stderr, "error: %s: %s\n", path, cause);
        exit(1);
    }
}

/* The count is held to the file's length first, so a damaged one cannot ask for much memory. */
static void *read_array(reader *from, int64_t count, size_t item_bytes) {
    require_of(from->path, count >= 0, "it is damaged: a count is negative");
    require_of(from->path, count <= from->bytes_left / (int64_t)item_bytes,
               "it is truncated: it is shorter than its header says");
    void *array = zeroed(count, item_bytes);
    require_of(from->path, fread(array, item_bytes, (size_t)count, from->file) == (size_t)count,
               "it could not be read");
    from->bytes_left -= count * (int64_t)item_bytes;
    return array;
}

static recording_header read_header(reader *from) {
    recording_header header = {0};
    size_t bytes = fread(&header, 1, sizeof header, from->file);
    require_of(from->path, memcmp(header.magic, RECORDING_MAGIC, sizeof header.magic) == 0,
               "it is not a recording from `./run bench robots --save`");
    require_of(from->path, bytes == sizeof header, "it is truncated within its header");
    require_of(from->path, header.version == RECORDING_VERSION,
               "it has another version of the format; save it again");
    require_of(from->path,
               header.n_envs > 0 && header.n_warm_up_steps >= 0 &&
                   header.n_steps > header.n_warm_up_steps &&
                   (int64_t)header.n_envs * header.n_steps <= INT32_MAX,
               "it is damaged: its counts of environments and steps are unfit");
    require_of(from->path, header.max_contacts > 0 && isfinite(header.depth_tolerance),
               "it is damaged: its room for contacts or its tolerance is unfit");
    from->bytes_left -= (int64_t)bytes;
    return header;
}

/* Checks the indices that the replay follows itself. abut_scene_create checks the others. */
static void index_arrays(recording *r, int64_t worlds) {
    const recording_header *header = &r->header;
    int64_t vertices_left = header->n_vertices;
    int64_t triangles_left = header->n_triangles;
    for (int k = 0; k < header->n_shapes; k++) {
        const recorded_shape *shape = &r->shapes[k];
        vertices_left -= shape->n_vertices;
        triangles_left -= shape->n_triangles;
        require_of(r->path, shape->n_vertices >= 0 && vertices_left >= 0,
                   "it is damaged: its hulls have more vertices than it holds");
        require_of(r->path, shape->n_triangles >= 0 && triangles_left >= 0,
                   "it is damaged: its hulls have more triangles than it holds");
    }
    for (int k = 0; k < header->n_moving; k++) {
        require_of(r->path, r->moving[k] >= 0 && r->moving[k] < header->n_geoms,
                   "it is damaged: a moving geom is not one of its geoms");
    }
    r->first_touch = zeroed(worlds, sizeof *r->first_touch);
    int64_t next_touch = 0;
    for (int64_t world = 0; world < worlds; world++) {
        r->first_touch[world] = next_touch;
        next_touch += r->worlds[world].n_touching;
        require_of(r->path, next_touch >= r->first_touch[world] && next_touch <= header->n_touching,
                   "it is damaged: its worlds have more touching pairs than it holds");
    }
}

recording read_recording(const char *path) {
    FILE *file = fopen(path, "rb");
    struct stat about;
    bool opened = file && fstat(fileno(file), &about) == 0;
    require_of(path, opened, strerror(errno));
    reader from = {file, path, about.st_size};
    recording r = {.header = read_header(&from), .path = path};
    const recording_header *header = &r.header;
    int64_t worlds = (int64_t)header->n_steps * header->n_envs;
    r.shapes = read_array(&from, header->n_shapes, sizeof *r.shapes);
    r.vertices = read_array(&from, header->n_vertices, sizeof *r.vertices);
    r.triangles = read_array(&from, header->n_triangles, sizeof *r.triangles);
    r.geoms = read_array(&from, header->n_geoms, sizeof *r.geoms);
    r.links = read_array(&from, header->n_links, sizeof *r.links);
    r.excluded = read_array(&from, header->n_excluded, sizeof *r.excluded);
    r.pairs = read_array(&from, header->n_pairs, sizeof *r.pairs);
    r.moving = read_array(&from, header->n_moving, sizeof *r.moving);
    r.poses = read_array(&from, worlds * header->n_moving, sizeof *r.poses);
    r.worlds = read_array(&from, worlds, sizeof *r.worlds);
    r.touching = read_array(&from, header->n_touching, sizeof *r.touching);
    require_of(path, from.bytes_left == 0, "it is damaged: it is longer than its header says");
    (void)fclose(file);
    index_arrays(&r, worlds);
    return r;
}

static abut_shapes *create_height_field(const recording *r, const recorded_shape *shape,
                                        const double *samples, abut_error *error) {
    require_of(r->path, shape->n_y > 0 && shape->n_vertices >= shape->n_y,
               "it is damaged: a height field has no samples");
    double *heights = zeroed(shape->n_vertices, sizeof *heights);
    for (int64_t k = 0; k < shape->n_vertices; k++) {
        heights[k] = samples[3 * k + 2];
    }
    abut_height_field_info info = abut_default_height_field_info();
    info.heights = heights;
    info.n_x = shape->n_vertices / shape->n_y;
    info.n_y = shape->n_y;
    memcpy(info.spacing, shape->size, sizeof info.spacing);
    memcpy(info.origin, samples, sizeof info.origin);
    abut_shapes *field = abut_height_field(&info, error);
    free(heights);
    return field;
}

static abut_shapes *create_shape(const recording *r, const recorded_shape *shape,
                                 const abut_hull_info *hull, abut_error *error) {
    switch (shape->type) {
    case RECORDED_PLANE:
        return abut_plane((const double[]){0, 0, 1}, NULL, error);
    case RECORDED_HEIGHT_FIELD:
        return create_height_field(r, shape, hull->vertices, error);
    case RECORDED_SPHERE:
        return abut_sphere(shape->size[0], error);
    case RECORDED_CAPSULE:
        return abut_capsule(shape->size[0], shape->size[1], error);
    case RECORDED_ELLIPSOID:
        return abut_ellipsoid(shape->size, error);
    case RECORDED_CYLINDER:
        return abut_cylinder(shape->size[0], shape->size[1], error);
    case RECORDED_BOX:
        return abut_box(shape->size, error);
    default:
        require_of(r->path, shape->type == RECORDED_HULL,
                   "it is damaged: a shape's type is unknown");
        return abut_hull(hull, error);
    }
}

static abut_shapes *create_table(const recording *r) {
    int count = r->header.n_shapes;
    abut_error error = {ABUT_OK, ""};
    abut_shapes **shapes = (abut_shapes **)zeroed(count, sizeof(abut_shapes *));
    abut_hull_info hull = abut_default_hull_info();
    hull.vertices = *r->vertices;
    hull.triangles = *r->triangles;
    for (int k = 0; k < count; k++) {
        hull.n_vertices = r->shapes[k].n_vertices;
        hull.n_triangles = r->shapes[k].n_triangles;
        shapes[k] = create_shape(r, &r->shapes[k], &hull, &error);
        require_of(r->path, shapes[k], error.message);
        hull.vertices += 3 * hull.n_vertices;
        hull.triangles += 3 * hull.n_triangles;
    }
    abut_shapes *table = abut_shapes_join(shapes, count, &error);
    require_of(r->path, table, error.message);
    for (int k = 0; k < count; k++) {
        abut_shapes_destroy(shapes[k]);
    }
    free((void *)shapes);
    return table;
}

abut_scene *create_recorded_scene(const recording *r, abut_context *context, int64_t n_envs) {
    abut_shapes *table = create_table(r);
    abut_scene_info info = abut_default_scene_info();
    info.n_envs = n_envs;
    info.precision = ABUT_FLOAT32;
    info.host = ABUT_HOST_MUJOCO;

    info.n_geoms = r->header.n_geoms;
    info.shapes = table;
    info.shape_idx = MEMBER(r->geoms, shape);
    info.link_idx = MEMBER(r->geoms, link);
    info.contype = MEMBER(r->geoms, contype);
    info.conaffinity = MEMBER(r->geoms, conaffinity);
    info.is_fixed = MEMBER(r->geoms, is_fixed);
    info.margin = MEMBER(r->geoms, margin);

    info.n_links = r->header.n_links;
    info.parent_idx = MEMBER(r->links, parent);
    info.weld_idx = MEMBER(r->links, weld);
    info.keep_parents = r->header.keep_parents;
    info.n_excluded = r->header.n_excluded;
    info.excluded = abut_rows(r->excluded, 2);

    info.n_pairs = r->header.n_pairs;
    info.pairs = MEMBER(r->pairs, geoms[0]);
    info.pair_margin = MEMBER(r->pairs, margin);

    abut_scene_options options = abut_default_scene_options();
    options.max_pairs = r->header.max_pairs;
    abut_error error = {ABUT_OK, ""};
    abut_scene *scene = abut_scene_create(context, &info, &options, &error);
    require_of(r->path, scene, error.message);
    abut_shapes_destroy(table);
    return scene;
}

void free_recording(recording *r) {
    void *arrays[] = {r->shapes, r->vertices, r->triangles, r->geoms,  r->links,    r->excluded,
                      r->pairs,  r->moving,   r->poses,     r->worlds, r->touching, r->first_touch};
    for (int k = 0; k < COUNT(arrays); k++) {
        free(arrays[k]);
    }
}
