/* Ten bodies of mixed shapes fly together and collide, in each of 1,024 environments. abut finds
 * the contacts of the 45 pairs, warm from the last step, and equal and opposite impulses part them.
 *
 *   abut_ten_bodies [--device cpu|cuda] [--small] [--picture FILE] */
#include <abut/abut.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENVS = 1024, FEW_ENVS = 16, BODIES = 10, MAX_CONTACTS = 64 };
enum { STEPS = 600, SOLVER_ITERATIONS = 8 };
#define STEP 0.002   /* seconds */
#define MARGIN 0.02  /* contacts this far apart already limit the closing speed */
#define INERTIA 0.02 /* of a unit mass, about any axis */
#define RECOVERY 0.2 /* the share of an overlap that one step undoes */

/* The picture shows the first world at a few times, side by side. */
enum { FRAMES = 3, STEPS_PER_FRAME = STEPS / (FRAMES - 1), OUTLINE_POINTS = 48 };
#define FRAME_WIDTH 3.4 /* metres */

/* The program fails outside these. */
#define MOST_OVERLAP 0.005  /* metres */
#define MOST_DRIFT 1e-9     /* of momentum */
#define LEAST_CONTACTS 100L /* in the mean world, over all steps */

typedef struct {
    double pos[3], quat[4], velocity[3], spin[3];
} body;

typedef struct {
    double pos[3], normal[3], penetration, impulse;
    int32_t a, b;
} contact;

typedef struct {
    body bodies[BODIES];
    contact contacts[MAX_CONTACTS];
    int32_t count, status;
} world;

static abut_error error;

static void check(bool succeeded) {
    if (!succeeded) {
        (void)fprintf(stderr, "error: %s\n", error.message);
        exit(1);
    }
}

/* Component k of a × b. */
static double cross(const double *a, const double *b, int k) {
    return a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

static abut_shapes *make_shapes(void) {
    static const double A[] = {1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1};
    static const double b[] = {0.2, 0.2, 0.2, 0.2};
    static const double edges[] = {1, 0, 0, 1, -1, 0, 0, -1};
    static const double slab[] = {0.25, 0.15, 0.1};
    static const double cube[] = {0.16, 0.16, 0.16};
    abut_shapes *each[BODIES] = {abut_box(slab, NULL),
                                 abut_sphere(0.18, NULL),
                                 abut_capsule(0.1, 0.2, NULL),
                                 abut_cylinder(0.15, 0.18, NULL),
                                 abut_cone(0.45, 0.45, NULL),
                                 abut_ellipsoid(slab, NULL),
                                 abut_polytope(A, b, 4, NULL, 1, NULL),
                                 abut_truncated_cone(0.2, 0.1, 0.15, NULL),
                                 abut_polygon(edges, b, 4, NULL, 1, 0.05, NULL),
                                 abut_box(cube, NULL)};
    abut_shapes *table = abut_shapes_join(each, BODIES, &error);
    for (int k = 0; k < BODIES; k++) {
        abut_shapes_destroy(each[k]);
    }
    check(table);
    return table;
}

/* From a ring, each body flies towards its centre. */
static void throw_together(world *w) {
    for (int k = 0; k < BODIES; k++) {
        double angle = 2 * M_PI * k / BODIES;
        double speed = 1 + drand48();
        w->bodies[k] = (body){{1.3 * cos(angle), 1.3 * sin(angle), 0.3 * drand48()},
                              {1, drand48(), drand48(), drand48()},
                              {-speed * cos(angle), -speed * sin(angle), 0},
                              {drand48(), drand48(), drand48()}};
    }
}

/* One Gauss-Seidel update of a contact's impulse, which acts along its normal, from b to a. Bodies
 * that are apart may close the gap within the step, and bodies that overlap must move apart. */
static void push_apart(world *w, contact *c) {
    body *bodies[2] = {&w->bodies[c->a], &w->bodies[c->b]};
    double torques[2][3];
    double parting_speed = 0;
    double inverse_mass =
        2; /* along the normal: two unit masses, to which their turning is added */
    for (int side = 0; side < 2; side++) {
        const body *b = bodies[side];
        const double arm[3] = {c->pos[0] - b->pos[0], c->pos[1] - b->pos[1], c->pos[2] - b->pos[2]};
        for (int k = 0; k < 3; k++) {
            torques[side][k] = cross(arm, c->normal, k);
            parting_speed +=
                (1 - 2 * side) * (c->normal[k] * b->velocity[k] + torques[side][k] * b->spin[k]);
            inverse_mass += torques[side][k] * torques[side][k] / INERTIA;
        }
    }
    double wanted_speed = c->penetration * (c->penetration > 0 ? RECOVERY : 1) / STEP;
    double change = fmax((wanted_speed - parting_speed) / inverse_mass, -c->impulse);
    c->impulse += change;
    for (int side = 0; side < 2; side++) {
        double push = side == 0 ? change : -change;
        for (int k = 0; k < 3; k++) {
            bodies[side]->velocity[k] += push * c->normal[k];
            bodies[side]->spin[k] += push * torques[side][k] / INERTIA;
        }
    }
}

/* Solves for the impulses and moves the bodies. Returns the deepest overlap, or infinity if abut
 * reported a failure. The quaternions are left to drift in length, since abut normalises them. */
static double advance(world *w) {
    double deepest = 0;
    for (int k = 0; k < w->count; k++) {
        w->contacts[k].impulse = 0;
        deepest = fmax(deepest, w->contacts[k].penetration);
    }
    for (int k = 0; k < SOLVER_ITERATIONS * w->count; k++) {
        push_apart(w, &w->contacts[k % w->count]);
    }
    for (body *b = w->bodies; b < w->bodies + BODIES; b++) {
        const body before = *b;
        for (int k = 0; k < 3; k++) {
            b->pos[k] += STEP * b->velocity[k];
            b->quat[0] -= STEP / 2 * b->spin[k] * before.quat[k + 1];
            b->quat[k + 1] +=
                STEP / 2 * (b->spin[k] * before.quat[0] + cross(b->spin, before.quat + 1, k));
        }
    }
    return w->status ? INFINITY : deepest;
}

/* Component k of the total momentum: linear for k below 3, and then angular. */
static double momentum(const world *w, int k) {
    double sum = 0;
    for (const body *b = w->bodies; b < w->bodies + BODIES; b++) {
        sum +=
            k < 3 ? b->velocity[k] : cross(b->pos, b->velocity, k - 3) + INERTIA * b->spin[k - 3];
    }
    return sum;
}

/* Seen from above. A body's outline is where upright planes touch it. */
static void draw(FILE *svg, const abut_shapes *shapes, const world *w, int frame) {
    abut_shapes *wall = abut_plane((const double[]){1, 0, 0}, NULL, NULL);
    double turns[OUTLINE_POINTS][4] = {{0}};
    double points[OUTLINE_POINTS][3];
    for (int k = 0; k < OUTLINE_POINTS; k++) {
        turns[k][0] = cos(M_PI * k / OUTLINE_POINTS);
        turns[k][3] = sin(M_PI * k / OUTLINE_POINTS);
    }
    abut_pairs_state pairs = abut_default_pairs();
    abut_distances_state distances = abut_default_distances();
    pairs.n_pairs = OUTLINE_POINTS;
    pairs.shapes_a = wall;
    pairs.shapes_b = shapes;
    pairs.rot_a = abut_rows(turns, 4);
    distances.witness_b = abut_rows(points, 3);
    for (int32_t geom = 0; geom < BODIES; geom++) {
        pairs.index_b = abut_single(&geom);
        pairs.pos_b = abut_single(w->bodies[geom].pos);
        pairs.rot_b = abut_single(w->bodies[geom].quat);
        check(abut_distance(NULL, &pairs, &distances, NULL, &error) == ABUT_OK);
        (void)fprintf(svg, "<polygon fill='hsl(%d,65%%,55%%)' fill-opacity='.8' points='",
                      36 * geom);
        for (int k = 0; k < OUTLINE_POINTS; k++) {
            (void)fprintf(svg, "%.3f,%.3f ", points[k][0] + FRAME_WIDTH * frame, points[k][1]);
        }
        (void)fputs("'/>\n", svg);
    }
    abut_shapes_destroy(wall);
}

typedef struct {
    abut_backend backend;
    int envs;
    const char *picture;
} settings;

/* Returns false at an argument that it does not know. */
static bool read_arguments(int argc, char **argv, settings *chosen) {
    for (int k = 1; k < argc; k++) {
        const char *value = k + 1 < argc ? argv[k + 1] : "";
        bool is_device = strcmp(value, "cpu") == 0 || strcmp(value, "cuda") == 0;
        if (strcmp(argv[k], "--small") == 0) {
            chosen->envs = FEW_ENVS;
        } else if (strcmp(argv[k], "--device") == 0 && is_device) {
            chosen->backend = strcmp(value, "cpu") == 0 ? ABUT_BACKEND_CPU : ABUT_BACKEND_CUDA;
            k++;
        } else if (strcmp(argv[k], "--picture") == 0 && *value) {
            chosen->picture = value;
            k++;
        } else {
            return false;
        }
    }
    return true;
}

/* abut reads and writes the simulator's own structs. A field is a member of the first item of the
 * first world, with the strides to the next item and to the next world. */
#define FIELD(worlds, member, item)                                        \
    abut_strided(&(worlds)->member, sizeof(item) / sizeof(worlds)->member, \
                 sizeof(world) / sizeof(worlds)->member, 1)

/* `worlds` is in the back end's memory. */
static void find_contacts(abut_scene *scene, world *worlds, int envs) {
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = BODIES;
    geoms.n_envs = envs;
    geoms.pos = FIELD(worlds, bodies->pos[0], body);
    geoms.rot = FIELD(worlds, bodies->quat[0], body);
    abut_collisions_state collisions = abut_default_collisions();
    collisions.max_contacts = MAX_CONTACTS;
    collisions.n_contacts = FIELD(worlds, count, world);
    collisions.status = FIELD(worlds, status, world);
    collisions.geom_a = FIELD(worlds, contacts->a, contact);
    collisions.geom_b = FIELD(worlds, contacts->b, contact);
    collisions.pos = FIELD(worlds, contacts->pos[0], contact);
    collisions.normal = FIELD(worlds, contacts->normal[0], contact);
    collisions.penetration = FIELD(worlds, contacts->penetration, contact);
    check(abut_scene_collide(scene, &geoms, &collisions, NULL, &error) == ABUT_OK);
}

/* Steps the worlds, and draws the first. Returns whether the bodies met and hardly overlapped. */
static bool simulate(abut_context *context, const abut_shapes *shapes, world *worlds, int envs,
                     FILE *svg) {
    abut_scene_info info = abut_default_scene_info();
    info.n_geoms = BODIES;
    info.n_envs = envs;
    info.shapes = shapes;
    abut_scene_options options = abut_default_scene_options();
    options.margin = MARGIN;
    abut_scene *scene = abut_scene_create(context, &info, &options, &error);
    check(scene);
    size_t bytes = (size_t)envs * sizeof(world);
    world *on_device = abut_allocate(context, bytes, &error);
    check(on_device);

    double deepest = 0;
    long contacts = 0;
    for (int step = 0; step <= STEPS; step++) {
        if (step % STEPS_PER_FRAME == 0) {
            draw(svg, shapes, worlds, step / STEPS_PER_FRAME);
        }
        check(abut_copy(context, on_device, worlds, bytes, NULL, &error) == ABUT_OK);
        find_contacts(scene, on_device, envs);
        check(abut_copy(context, worlds, on_device, bytes, NULL, &error) == ABUT_OK);
        for (int env = 0; env < envs; env++) {
            deepest = fmax(deepest, advance(&worlds[env]));
            contacts += worlds[env].count;
        }
        if (step % 100 == 0) {
            printf("step %3d: %ld contacts so far, the deepest %.2f mm\n", step, contacts,
                   1000 * deepest);
        }
    }
    abut_free(context, on_device);
    abut_scene_destroy(scene);
    return deepest < MOST_OVERLAP && contacts > LEAST_CONTACTS * envs;
}

int main(int argc, char **argv) {
    settings chosen = {ABUT_BACKEND_CPU, ENVS, "ten_bodies.svg"};
    if (!read_arguments(argc, argv, &chosen)) {
        (void)fputs("usage: abut_ten_bodies [--device cpu|cuda] [--small] [--picture FILE]\n",
                    stderr);
        return 2;
    }
    FILE *svg = fopen(chosen.picture, "w");
    if (!svg) {
        perror(chosen.picture);
        return 1;
    }
    abut_context_options options = abut_default_context_options();
    options.backend = chosen.backend;
    abut_context *context = abut_context_create(&options, &error);
    check(context);
    abut_shapes *shapes = make_shapes();

    static world worlds[ENVS];
    static world at_start[ENVS];
    for (int env = 0; env < chosen.envs; env++) {
        throw_together(&worlds[env]);
        at_start[env] = worlds[env];
    }
    (void)fprintf(svg,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='900' viewBox='%g %g %g %g'>\n",
                  -FRAME_WIDTH / 2, -FRAME_WIDTH / 2, FRAME_WIDTH * FRAMES, FRAME_WIDTH);
    bool collided = simulate(context, shapes, worlds, chosen.envs, svg);
    bool written = fputs("</svg>\n", svg) >= 0 && fclose(svg) == 0;

    double drift = 0;
    for (int env = 0; env < chosen.envs; env++) {
        for (int k = 0; k < 6; k++) {
            drift += fabs(momentum(&worlds[env], k) - momentum(&at_start[env], k)) / chosen.envs;
        }
    }
    printf("Momentum changed by %.1e in the mean world. Wrote %s\n", drift, chosen.picture);
    abut_shapes_destroy(shapes);
    abut_context_destroy(context);
    return written && collided && drift < MOST_DRIFT ? 0 : 1;
}
