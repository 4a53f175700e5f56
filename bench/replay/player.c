#include "player.h"

#include <string.h>

#include "numbers.h"

enum { NUMBER_BYTES = 4 }; /* of an int32 and of a float32 */

static void *allocate(const player *p, int64_t numbers) {
    abut_error error = {ABUT_OK, ""};
    void *memory = abut_allocate(p->context, (size_t)numbers * NUMBER_BYTES, &error);
    require(memory, error.message);
    return memory;
}

static void copy(const player *p, void *to, const void *from, int64_t bytes) {
    abut_error error = {ABUT_OK, ""};
    require(abut_copy(p->context, to, from, (size_t)bytes, NULL, &error) == ABUT_OK, error.message);
}

/* A simulator such as MuJoCo gives matrices, by rows. The file has quaternions to stay small. */
static void unpack_pose(const recorded_pose *pose, float *pos, float *matrix) {
    const double quat[4] = {pose->quat[0], pose->quat[1], pose->quat[2], pose->quat[3]};
    memcpy(pos, pose->pos, sizeof pose->pos);
    for (int column = 0; column < 3; column++) {
        const double axis[3] = {column == 0, column == 1, column == 2};
        double turned[3];
        rotate(quat, 1, axis, turned);
        for (int row = 0; row < 3; row++) {
            matrix[3 * row + column] = (float)turned[row];
        }
    }
}

static void upload_poses(const player *p, int step) {
    const recording *r = p->recording;
    int64_t n_geoms = r->header.n_geoms;
    int64_t n_poses = p->n_envs * n_geoms;
    float(*pos)[3] = zeroed(n_poses, sizeof *pos);
    float(*rot)[9] = zeroed(n_poses, sizeof *rot);
    for (int64_t env = 0; env < p->n_envs; env++) {
        int64_t first = env * n_geoms;
        for (int geom = 0; geom < n_geoms; geom++) {
            unpack_pose(&r->geoms[geom].pose, pos[first + geom], rot[first + geom]);
        }
        int64_t world = (int64_t)step * r->header.n_envs + env % r->header.n_envs;
        const recorded_pose *poses = &r->poses[world * r->header.n_moving];
        for (int k = 0; k < r->header.n_moving; k++) {
            unpack_pose(&poses[k], pos[first + r->moving[k]], rot[first + r->moving[k]]);
        }
    }
    copy(p, p->pos + 3 * n_poses * step, pos, n_poses * (int64_t)sizeof *pos);
    copy(p, p->rot + 9 * n_poses * step, rot, n_poses * (int64_t)sizeof *rot);
    free(pos);
    free(rot);
}

static abut_field by_environment(const player *p) {
    return abut_strided(allocate(p, p->n_envs), 0, 1, 1);
}

abut_field allocate_rows(const player *p, int64_t items, int64_t components) {
    int64_t per_env = items * components;
    return abut_strided(allocate(p, p->n_envs * per_env), components, per_env, 1);
}

static abut_field by_contact(const player *p, int64_t components) {
    return allocate_rows(p, p->recording->header.max_contacts, components);
}

player open_player(const recording *r, abut_context *context, int64_t n_envs) {
    player p = {.recording = r, .context = context, .n_envs = n_envs};
    p.scene = create_recorded_scene(r, context, n_envs);

    int64_t n_poses = r->header.n_steps * n_envs * r->header.n_geoms;
    p.pos = allocate(&p, 3 * n_poses);
    p.rot = allocate(&p, 9 * n_poses);
    for (int step = 0; step < r->header.n_steps; step++) {
        upload_poses(&p, step);
    }
    const uint8_t yes = 1;
    p.reset = allocate(&p, 1);
    copy(&p, p.reset, &yes, sizeof yes);

    p.collisions = abut_default_collisions();
    p.collisions.max_contacts = r->header.max_contacts;
    p.collisions.n_contacts = by_environment(&p);
    p.collisions.n_contacts_needed = by_environment(&p);
    p.collisions.n_pairs_needed = by_environment(&p);
    p.collisions.status = by_environment(&p);
    p.collisions.geom_a = by_contact(&p, 1);
    p.collisions.geom_b = by_contact(&p, 1);
    p.collisions.link_a = by_contact(&p, 1);
    p.collisions.link_b = by_contact(&p, 1);
    p.collisions.pair_idx = by_contact(&p, 1);
    p.collisions.pos = by_contact(&p, 3);
    p.collisions.normal = by_contact(&p, 3);
    p.collisions.penetration = by_contact(&p, 1);
    return p;
}

void close_player(player *p) {
    wait_for_steps(p);
    const abut_collisions_state *c = &p->collisions;
    const abut_field outputs[] = {c->n_contacts,     c->n_contacts_needed,
                                  c->n_pairs_needed, c->status,
                                  c->geom_a,         c->geom_b,
                                  c->link_a,         c->link_b,
                                  c->pair_idx,       c->pos,
                                  c->normal,         c->penetration};
    for (int k = 0; k < COUNT(outputs); k++) {
        abut_free(p->context, outputs[k].data);
    }
    abut_free(p->context, p->pos);
    abut_free(p->context, p->rot);
    abut_free(p->context, p->reset);
    abut_scene_destroy(p->scene);
}

abut_geoms_state geoms_of_step(const player *p, int step) {
    int64_t n_geoms = p->recording->header.n_geoms;
    int64_t first_pose = step * p->n_envs * n_geoms;
    abut_geoms_state geoms = abut_default_geoms();
    geoms.n_geoms = n_geoms;
    geoms.n_envs = p->n_envs;
    geoms.precision = ABUT_FLOAT32;
    geoms.rotation_format = ABUT_ROTATION_MATRIX;
    geoms.pos = abut_strided(p->pos + 3 * first_pose, 3, 3 * n_geoms, 1);
    geoms.rot = abut_strided(p->rot + 9 * first_pose, 9, 9 * n_geoms, 1);
    geoms.reset = abut_single(step == 0 ? p->reset : NULL);
    return geoms;
}

void play_step(const player *p, int step) {
    const abut_geoms_state geoms = geoms_of_step(p, step);
    abut_error error = {ABUT_OK, ""};
    require(abut_scene_collide(p->scene, &geoms, &p->collisions, NULL, &error) == ABUT_OK,
            error.message);
}

/* A copy follows the work that is already on the stream. */
void wait_for_steps(const player *p) {
    int32_t status = 0;
    copy(p, &status, p->collisions.status.data, sizeof status);
}

void *download(const player *p, abut_field field, int64_t numbers_per_env) {
    int64_t numbers = p->n_envs * numbers_per_env;
    void *on_host = zeroed(numbers, NUMBER_BYTES);
    copy(p, on_host, field.data, numbers * NUMBER_BYTES);
    return on_host;
}
