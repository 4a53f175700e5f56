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

enum { BODIES = 10, ROOM = 64, STEPS = 600, SWEEPS = 8, OUTLINE = 48, FRAMES = 3 };
#define STEP 0.002   /* seconds */
#define MARGIN 0.02  /* contacts this far apart already limit the closing speed */
#define INERTIA 0.02 /* of a unit mass, about any axis */

typedef struct {
    double pos[3], quat[4], velocity[3], spin[3];
} body;

typedef struct {
    double pos[3], normal[3], penetration, impulse;
    int32_t a, b;
} contact;

typedef struct {
    body bodies[BODIES];
    contact contacts[ROOM];
    int32_t count, status;
} world;

static abut_error error;

static void check(bool fine) {
    if (!fine) {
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

/* The normal points from b to a. It bounds the closing speed, and undoes a fifth of any overlap. */
static void push_apart(world *w, contact *c) {
    body *bodies[2] = {&w->bodies[c->a], &w->bodies[c->b]};
    double torques[2][3];
    double parting = 0;
    double mobility = 2;
    for (int side = 0; side < 2; side++) {
        const body *b = bodies[side];
        const double arm[3] = {c->pos[0] - b->pos[0], c->pos[1] - b->pos[1], c->pos[2] - b->pos[2]};
        for (int k = 0; k < 3; k++) {
            torques[side][k] = cross(arm, c->normal, k);
            parting +=
                (1 - 2 * side) * (c->normal[k] * b->velocity[k] + torques[side][k] * b->spin[k]);
            mobility += torques[side][k] * torques[side][k] / INERTIA;
        }
    }
    double wanted = c->penetration * (c->penetration > 0 ? 0.2 : 1) / STEP;
    double change = fmax((wanted - parting) / mobility, -c->impulse);
    c->impulse += change;
    for (int k = 0; k < 6; k++) {
        double push = k < 3 ? change : -change;
        bodies[k / 3]->velocity[k % 3] += push * c->normal[k % 3];
        bodies[k / 3]->spin[k % 3] += push * torques[k / 3][k % 3] / INERTIA;
    }
}

/* Returns the deepest overlap. abut normalises the quaternions. */
static double advance(world *w) {
    double deepest = 0;
    for (int k = 0; k < w->count; k++) {
        w->contacts[k].impulse = 0;
        deepest = fmax(deepest, w->contacts[k].penetration);
    }
    for (int k = 0; k < SWEEPS * w->count; k++) {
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

/* Linear for k below 3, and then angular. */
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
    double turns[OUTLINE][4] = {{0}};
    double points[OUTLINE][3];
    for (int k = 0; k < OUTLINE; k++) {
        turns[k][0] = cos(M_PI * k / OUTLINE);
        turns[k][3] = sin(M_PI * k / OUTLINE);
    }
    abut_pairs_state pairs = abut_default_pairs();
    abut_distances_state found = abut_default_distances();
    pairs.n_pairs = OUTLINE;
    pairs.shapes_a = wall;
    pairs.shapes_b = shapes;
    pairs.rot_a = abut_rows(turns, 4);
    found.witness_b = abut_rows(points, 3);
    for (int32_t geom = 0; geom < BODIES; geom++) {
        pairs.index_b = abut_single(&geom);
        pairs.pos_b = abut_single(w->bodies[geom].pos);
        pairs.rot_b = abut_single(w->bodies[geom].quat);
        check(abut_distance(NULL, &pairs, &found, NULL, &error) == ABUT_OK);
        (void)fprintf(svg, "<polygon fill='hsl(%d,65%%,55%%)' fill-opacity='.8' points='",
                      36 * geom);
        for (int k = 0; k < OUTLINE; k++) {
            (void)fprintf(svg, "%.3f,%.3f ", points[k][0] + 3.4 * frame, points[k][1]);
        }
        (void)fputs("'/>\n", svg);
    }
    abut_shapes_destroy(wall);
}

int main(int argc, char **argv) {
    abut_context_options where = abut_default_context_options();
    const char *picture = "ten_bodies.svg";
    int envs = 1024;
    where.backend = ABUT_BACKEND_CPU;
    for (int k = 1; k < argc; k++) {
        const char *value = k + 1 < argc ? argv[k + 1] : "";
        if (strcmp(argv[k], "--small") == 0) {
            envs = 16;
        } else if (strcmp(argv[k], "--device") == 0 &&
                   (strcmp(value, "cpu") == 0 || strcmp(value, "cuda") == 0)) {
            where.backend = strcmp(argv[++k], "cpu") == 0 ? ABUT_BACKEND_CPU : ABUT_BACKEND_CUDA;
        } else if (strcmp(argv[k], "--picture") == 0 && *value) {
            picture = argv[++k];
        } else {
            (void)fputs("usage: abut_ten_bodies [--device cpu|cuda] [--small] [--picture FILE]\n",
                        stderr);
            return 2;
        }
    }
    FILE *svg = fopen(picture, "w");
    if (!svg) {
        perror(picture);
        return 1;
    }
    abut_context *context = abut_context_create(&where, &error);
    check(context);
    abut_shapes *shapes = make_shapes();
    abut_scene_info info = abut_default_scene_info();
    abut_scene_options options = abut_default_scene_options();
    info.n_geoms = BODIES;
    info.n_envs = envs;
    info.shapes = shapes;
    options.margin = MARGIN;
    abut_scene *scene = abut_scene_create(context, &info, &options, &error);
    size_t bytes = (size_t)envs * sizeof(world);
    world *worlds = calloc(2, bytes);
    world *theirs = abut_allocate(context, bytes, &error);
    check(scene && theirs && worlds);

    /* A field is a member of the first item, and the strides to the next item and world. */
#define FIELD(member, item)                                             \
    abut_strided(&theirs->member, sizeof(item) / sizeof theirs->member, \
                 sizeof(world) / sizeof theirs->member, 1)
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = BODIES;
    geoms.n_envs = envs;
    geoms.pos = FIELD(bodies->pos[0], body);
    geoms.rot = FIELD(bodies->quat[0], body);
    abut_collisions_state found = abut_default_collisions();
    found.max_contacts = ROOM;
    found.n_contacts = FIELD(count, world);
    found.status = FIELD(status, world);
    found.geom_a = FIELD(contacts->a, contact);
    found.geom_b = FIELD(contacts->b, contact);
    found.pos = FIELD(contacts->pos[0], contact);
    found.normal = FIELD(contacts->normal[0], contact);
    found.penetration = FIELD(contacts->penetration, contact);

    for (int env = 0; env < envs; env++) {
        throw_together(&worlds[env]);
        worlds[envs + env] = worlds[env];
    }
    (void)fprintf(
        svg, "<svg xmlns='http://www.w3.org/2000/svg' width='900' viewBox='-1.7 -1.7 %g 3.4'>\n",
        3.4 * FRAMES);
    double deepest = 0;
    double drift = 0;
    long contacts = 0;
    for (int step = 0; step <= STEPS; step++) {
        if (step % (STEPS / (FRAMES - 1)) == 0) {
            draw(svg, shapes, worlds, step / (STEPS / (FRAMES - 1)));
        }
        check(!abut_copy(context, theirs, worlds, bytes, NULL, &error) &&
              !abut_scene_collide(scene, &geoms, &found, NULL, &error) &&
              !abut_copy(context, worlds, theirs, bytes, NULL, &error));
        for (int env = 0; env < envs; env++) {
            deepest = fmax(deepest, advance(&worlds[env]));
            contacts += worlds[env].count;
        }
        if (step % 100 == 0) {
            printf("step %3d: %ld contacts so far, the deepest %.2f mm\n", step, contacts,
                   1000 * deepest);
        }
    }
    for (int k = 0; k < 6 * envs; k++) {
        drift +=
            fabs(momentum(&worlds[k / 6], k % 6) - momentum(&worlds[envs + k / 6], k % 6)) / envs;
    }
    bool written = fputs("</svg>\n", svg) >= 0 && fclose(svg) == 0;
    printf("Momentum changed by %.1e in the mean world. Wrote %s\n", drift, picture);
    free(worlds);
    abut_free(context, theirs);
    abut_scene_destroy(scene);
    abut_shapes_destroy(shapes);
    abut_context_destroy(context);
    return !(written && drift < 1e-9 && deepest < 0.005 && contacts > 100L * envs);
}
