/* The two casts: of each ray at its own geom, and of an environment's rays at all of its geoms. */
#ifndef ABUT_RAYS_CAST_H
#define ABUT_RAYS_CAST_H

#include "abi/field.h"
#include "abi/pair_job.h"
#include "abi/scene_job.h"
#include "abi/scene_records.h"
#include "composite/composite_pair.h"
#include "io/fields.h"
#include "io/load_body.h"
#include "math/triple.h"
#include "rays/packet.h"
#include "rays/tree_cast.h"
#include "scene/broad/bvh_build.h"
#include "scene/common/elements.h"
#include "scene/common/placing.h"
#include "scene/common/workspace.h"
#include "simd/lanes.h"

INLINE bool is_absent(const body_fields *from, long long env, long long row) {
    return from->index.data && ELEMENT(int, from->index, env, row) == ABSENT_GEOM;
}

INLINE void load_target(const scene_job *job, const body_fields *from, const lane_items *geoms,
                        int number, ray_target *target) {
    load_body(from, job->rotation_format, job->own_frames_keep_sizes, geoms, &target->body.shape,
              &target->body.place);
    target->view = view_geom(from, geoms, 0);
    target->number = number;
}

/* The geoms' inner axis is the environment. They share one row of the table, or are all absent. */
OUTLINED void cast_at_own_geoms(const scene_job *job, const lane_items *geoms) {
    ray_packet packet;
    bool consecutive = true;
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        packet.items.inner[lane] = geoms->outer[lane];
        packet.items.outer[lane] = geoms->inner[lane];
        consecutive &=
            geoms->inner[lane] == geoms->inner[0] && geoms->outer[lane] == geoms->outer[0] + lane;
    }
    packet.items.consecutive = consecutive;
    open_packet(job, &packet);
    if (!is_absent(&job->geoms, geoms->inner[0], geoms->outer[0])) {
        ray_target target;
        load_target(job, &job->geoms, geoms, 0, &target);
        cast_packets(job, &target, &packet, 1);
    }
    write_packet(job, &packet);
}

OUTLINED void cast_at_geom(const scene_job *job, long long env, int geom, ray_packet *packets,
                           int count) {
    const body_fields *from = source_of(job, geom);
    const int row = row_of_geom(job, geom);
    const field *visible = &job->rays.visible;
    if ((visible->data && !ELEMENT(unsigned char, *visible, env, geom)) ||
        is_absent(from, env, row)) {
        return;
    }
    const lane_items same = same_item(env, row);
    ray_target target;
    load_target(job, from, &same, geom, &target);
    cast_packets(job, &target, packets, count);
}

/* Goes through the static geoms' BVH in the order of its nodes. */
OUTLINED void cast_at_static_geoms(const scene_job *job, long long env, ray_packet *packet) {
    const geom_set *set = &job->in_static_bvh;
    const slab_ray slabs = prepare_slabs(&packet->line, REAL(0));
    int level = set->level_count - 1;
    int node = 0; /* within its level */
    ROLLED while (level < set->level_count) {
        const int place = set->level_start[level] + node;
        const int geom = job->static_bvh.node_tags[place].last_geom;
        const scalar *bounds = bounds_of_node(&job->static_bvh, place);
        const triple lower = {bounds[0], bounds[BVH_FAN_OUT], bounds[2LL * BVH_FAN_OUT]};
        const triple upper = {bounds[3LL * BVH_FAN_OUT], bounds[4LL * BVH_FAN_OUT],
                              bounds[5LL * BVH_FAN_OUT]};
        real enter;
        const bool is_entered = geom >= 0 && any_lane(enter_aabb(&slabs, lower, upper,
                                                                 packet->nearest.distance, &enter));
        if (is_entered && level > 0) {
            level--;
            node *= BVH_FAN_OUT;
            continue;
        }
        if (is_entered) {
            cast_at_geom(job, env, geom, packet, 1);
        }
        ROLLED for (; level < set->level_count && node % BVH_FAN_OUT == BVH_FAN_OUT - 1; level++) {
            node /= BVH_FAN_OUT;
        }
        node++;
    }
}

/* Casts the environment's rays from `begin` up to `end`. */
OUTLINED void cast_in_scene(const scene_job *job, long long env, int begin, int end) {
    ray_packet packets[PACKETS_AT_ONCE];
    int first = begin;
    ROLLED while (first < end) {
        int count = 0;
        ROLLED for (; count < PACKETS_AT_ONCE && first < end; count++, first += LANES) {
            lane_items *items = &packets[count].items;
            /* The last vector repeats some earlier rays, so that it too is read and written whole.
             */
            first = first + LANES > end && end - LANES >= begin ? end - LANES : first;
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                items->inner[lane] = first + lane < end ? first + lane : first;
                items->outer[lane] = env;
            }
            items->consecutive = first + LANES <= end;
            open_packet(job, &packets[count]);
        }
        ROLLED for (int slot = 0; slot < job->placed.count; slot++) {
            cast_at_geom(job, env, job->placed.geoms[slot], packets, count);
        }
        ROLLED for (int k = 0; k < count; k++) {
            if (job->in_static_bvh.count > 0) {
                cast_at_static_geoms(job, env, &packets[k]);
            }
            write_packet(job, &packets[k]);
        }
    }
}

#endif
