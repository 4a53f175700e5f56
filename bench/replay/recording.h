/* A recording: a scene, its poses over consecutive steps, and the contacts that they should give.
 * bench/real_robots/recording.py writes it.
 *
 * The file is a header and then the arrays of `recording`, in their order there, little-endian and
 * with no gaps. A world is one step of one environment, and worlds are ordered [step][env]. Any
 * change to these structs needs a new RECORDING_VERSION. */
#ifndef RECORDING_H
#define RECORDING_H

#include <abut/abut.h>

#define RECORDING_MAGIC "abut-rec"
#define RECORDING_VERSION 2
#define RECORDING_SUFFIX ".recording"

typedef struct {
    char magic[sizeof RECORDING_MAGIC - 1];
    int32_t version;
    int32_t n_envs, n_steps;
    int32_t n_warm_up_steps; /* the first steps, which are not timed */
    int32_t n_geoms, n_moving, n_links, n_shapes, n_vertices, n_triangles;
    int32_t n_excluded, n_pairs, n_touching;
    int32_t max_contacts, max_pairs, keep_parents; /* the other options are the defaults */
    float depth_tolerance;                         /* metres */
} recording_header;

/* These are MuJoCo's numbers for the types of geom. */
typedef enum {
    RECORDED_PLANE = 0,
    RECORDED_HEIGHT_FIELD = 1,
    RECORDED_SPHERE = 2,
    RECORDED_CAPSULE = 3,
    RECORDED_ELLIPSOID = 4,
    RECORDED_CYLINDER = 5,
    RECORDED_BOX = 6,
    RECORDED_HULL = 7
} recorded_type;

typedef struct {
    int32_t type;
    int32_t n_vertices, n_triangles; /* of a hull; they follow those of the hull before */
    int32_t n_y;                     /* of a height field, whose vertices are its samples by rows */
    double size[3]; /* of a primitive, as MuJoCo's geom_size; or a height field's spacing */
} recorded_shape;

typedef struct {
    float pos[3], quat[4]; /* wxyz */
} recorded_pose;

typedef struct {
    int32_t shape, link, contype, conaffinity;
    uint8_t is_fixed, unused[3];
    float margin;
    recorded_pose pose; /* in every world, unless it is one of the moving geoms */
} recorded_geom;

typedef struct {
    int32_t parent, weld;
} recorded_link;

/* An explicit pair, which is kept whatever the filters say. */
typedef struct {
    int32_t geoms[2];
    float margin;
} recorded_pair;

typedef struct {
    int32_t n_touching, n_contacts;
} recorded_world;

/* A pair that has contacts. Each world's follow those of the one before, in order of geoms. */
typedef struct {
    int32_t geoms[2];
    float depth;        /* of its deepest contact; positive in overlap */
    int32_t is_grazing; /* within depth_tolerance of its margin, so that it may have no contact */
} recorded_touch;

typedef struct {
    recording_header header;
    recorded_shape *shapes;   /* [n_shapes] */
    double (*vertices)[3];    /* [n_vertices] */
    int32_t (*triangles)[3];  /* [n_triangles]: indices of their own hull's vertices */
    recorded_geom *geoms;     /* [n_geoms] */
    recorded_link *links;     /* [n_links] */
    int32_t (*excluded)[2];   /* [n_excluded]: links */
    recorded_pair *pairs;     /* [n_pairs] */
    int32_t *moving;          /* [n_moving]: the geoms that both move and collide */
    recorded_pose *poses;     /* [world][n_moving] */
    recorded_world *worlds;   /* [world] */
    recorded_touch *touching; /* [n_touching] */

    /* These are not in the file. */
    const char *path;
    int64_t *first_touch; /* [world]: where its pairs start in `touching` */
} recording;

/* Each of these ends the program, with the file's name and the cause, if the file is unfit. */
recording read_recording(const char *path);
abut_scene *create_recorded_scene(const recording *r, abut_context *context, int64_t n_envs);

void free_recording(recording *r);

#endif
