// The operations on geoms. Their arrays are [env, item, ...], and Python has checked the extents.
#include "objects.h"
#include "operation.h"

namespace {

enum : uint8_t { in_geoms, in_collisions, in_joints, in_measures, in_bounds, owner_count };

constexpr int env_axis = 0;
constexpr int item_axis = 1;
constexpr int first_component_axis = 2;

abut_field to_field(const Array &array) {
    // An axis that is missing, or has an extent of 1, repeats its value.
    auto stride = [&](int axis) {
        return axis < array.shape.rank && array.shape.of[axis] > 1 ? array.strides[axis] : 0;
    };
    // A last axis of extent 1 may have any stride, so the components' is that of the axis before.
    int last = array.shape.rank - 1;
    while (last > first_component_axis && array.shape.of[last] == 1) {
        last--;
    }
    const int64_t component_stride = last >= first_component_axis ? array.strides[last] : 1;
    return abut_strided(array.data, stride(item_axis), stride(env_axis), component_stride);
}

// The C structs, filled in from a call.
struct Arguments {
    abut_geoms_state geoms = abut_default_geoms();
    abut_collisions_state collisions = abut_default_collisions();
    abut_joints_state joints = abut_default_joints();
    abut_measures_state measures = abut_default_measures();
    abut_bounds_state bounds = abut_default_bounds();
    abut_solve_options options;

    explicit Arguments(const Call &call) : options(call.solve_options()) {
        const std::array<void *, owner_count> owners = {&geoms, &collisions, &joints, &measures,
                                                        &bounds};
        for (const Array &array : call.arrays) {
            member_at(owners.at(array.field->owner), array.field->offset) = to_field(array);
        }
        geoms.n_geoms = call.settings.n_geoms;
        geoms.n_envs = call.settings.n_envs;
        geoms.moving_rows_only = call.settings.moving_rows_only;
        geoms.sizes_scale_meshes = call.settings.sizes_scale_meshes;
        geoms.precision = call.precision();
        geoms.rotation_format = call.rotation_format();
    }
};

std::shared_ptr<Scene> scene_of(const Call &call) {
    std::shared_ptr<Scene> scene = require_scene(call.settings.scene);
    if (call.on_gpu != static_cast<bool>(scene->gpu_context)) {
        throw std::invalid_argument("a Scene was traced for one kind of device and run on another");
    }
    return scene;
}

void collide(const Call &call) {
    Arguments given(call);
    given.collisions.max_contacts = call.settings.max_contacts;
    given.geoms.n_excluded = call.settings.n_excluded;
    given.collisions.pad = call.settings.pad;
    const std::shared_ptr<Scene> scene = scene_of(call);
    const std::lock_guard<std::mutex> held(scene->busy);
    abut_error error;
    check(abut_scene_collide(scene->scene.get(), &given.geoms, &given.collisions, &given.options,
                             &error),
          error);
}

void measure(const Call &call) {
    Arguments given(call);
    given.measures.distance = call.settings.measure_is_distance;
    const std::shared_ptr<Scene> scene = scene_of(call);
    const std::lock_guard<std::mutex> held(scene->busy);
    abut_error error;
    check(abut_scene_measure(scene->scene.get(), &given.geoms, &given.joints, &given.measures,
                             &given.options, &error),
          error);
}

void bounds(const Call &call) {
    const Arguments given(call);
    const std::shared_ptr<Table> table = require_table(call.settings.table);
    abut_error error;
    check(abut_bounds(shared_context(call.on_gpu), table->shapes.get(), &given.geoms, &given.bounds,
                      &given.options, &error),
          error);
}

#define NAMED(name, owner, member) (Field{name, in_##owner, offsetof(abut_##owner##_state, member)})
#define FIELD(owner, member) NAMED(#member, owner, member)
// A geom's field takes a prefix where a contact has one of the same name.
#define GEOM_FIELD(member) NAMED("geom_" #member, geoms, member)

// Every one of these operations reads where the geoms are and what shapes they have.
std::vector<Field> with_geoms(std::vector<Field> fields) {
    fields.push_back(GEOM_FIELD(pos));
    fields.push_back(FIELD(geoms, rot));
    fields.push_back(FIELD(geoms, shape_idx));
    fields.push_back(FIELD(geoms, size));
    return fields;
}

} // namespace

std::vector<Operation> scene_operations() {
    const std::vector<Field> collide_fields = with_geoms({
        GEOM_FIELD(friction),
        GEOM_FIELD(friction_torsional),
        GEOM_FIELD(friction_rolling),
        GEOM_FIELD(sol_params),
        FIELD(geoms, friction_ratio),
        FIELD(geoms, active),
        FIELD(geoms, reset),
        FIELD(geoms, excluded),
        FIELD(collisions, n_contacts),
        FIELD(collisions, n_contacts_needed),
        FIELD(collisions, n_pairs_needed),
        FIELD(collisions, status),
        FIELD(collisions, geom_a),
        FIELD(collisions, geom_b),
        FIELD(collisions, link_a),
        FIELD(collisions, link_b),
        FIELD(collisions, pair_idx),
        FIELD(collisions, pos),
        FIELD(collisions, normal),
        FIELD(collisions, penetration),
        FIELD(collisions, friction),
        FIELD(collisions, friction_torsional),
        FIELD(collisions, friction_rolling),
        FIELD(collisions, sol_params),
        FIELD(collisions, condim),
    });
    const std::vector<Field> measure_fields = with_geoms({
        FIELD(joints, cdof_ang),
        FIELD(joints, cdof_vel),
        FIELD(joints, link_jacobians),
        FIELD(joints, root_com),
        FIELD(measures, value),
        FIELD(measures, status),
        FIELD(measures, d_value),
        FIELD(measures, dd_value),
    });
    const std::vector<Field> bounds_fields = with_geoms({
        FIELD(bounds, aabb_min),
        FIELD(bounds, aabb_max),
        FIELD(bounds, center),
        FIELD(bounds, radius),
    });
    return {
        {"collide", collide_fields, collide},
        {"measure", measure_fields, measure},
        {"bounds", bounds_fields, bounds},
    };
}
