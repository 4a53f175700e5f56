#include "scene.h"

#include <stdexcept>
#include <unordered_map>

#define FIELD(owner, name) \
    { #name, SceneOwner::owner, offsetof(abut_##owner##_state, name) }
#define RENAMED(owner, name, label) \
    { #label, SceneOwner::owner, offsetof(abut_##owner##_state, name) }
#define BOTH(name) RENAMED(geoms, name, geom_##name), FIELD(collisions, name)

const std::vector<SceneField> &scene_fields() {
    static const std::vector<SceneField> all = {BOTH(pos),
                                                BOTH(friction),
                                                BOTH(friction_torsional),
                                                BOTH(friction_rolling),
                                                BOTH(sol_params),
                                                FIELD(geoms, rot),
                                                FIELD(geoms, shape_idx),
                                                FIELD(geoms, size),
                                                FIELD(geoms, friction_ratio),
                                                FIELD(geoms, active),
                                                FIELD(geoms, reset),
                                                FIELD(collisions, n_contacts),
                                                FIELD(collisions, n_contacts_needed),
                                                FIELD(collisions, n_pairs_needed),
                                                FIELD(collisions, status),
                                                FIELD(collisions, geom_a),
                                                FIELD(collisions, geom_b),
                                                FIELD(collisions, link_a),
                                                FIELD(collisions, link_b),
                                                FIELD(collisions, pair_idx),
                                                FIELD(collisions, normal),
                                                FIELD(collisions, penetration),
                                                FIELD(joints, cdof_ang),
                                                FIELD(joints, cdof_vel),
                                                FIELD(joints, link_jacobians),
                                                FIELD(joints, root_com),
                                                FIELD(measures, value),
                                                RENAMED(measures, status, pair_status),
                                                FIELD(measures, d_value),
                                                FIELD(measures, dd_value),
                                                FIELD(bounds, aabb_min),
                                                FIELD(bounds, aabb_max),
                                                FIELD(bounds, center),
                                                FIELD(bounds, radius),
                                                RENAMED(bounds, status, geom_status)};
    return all;
}

namespace {

enum { collide, measure, find_bounds };

struct Registry {
    std::mutex lock;
    std::unordered_map<int64_t, std::weak_ptr<Scene>> scenes;
    int64_t last = 0;
};

Registry &registry() {
    static auto *const all = new Registry;
    return *all;
}

std::shared_ptr<Scene> find_scene(int64_t key) {
    const std::lock_guard<std::mutex> held(registry().lock);
    auto found = registry().scenes.find(key);
    std::shared_ptr<Scene> scene =
        found == registry().scenes.end() ? nullptr : found->second.lock();
    if (!scene) {
        throw std::invalid_argument("a compiled program uses a Scene that no longer exists");
    }
    return scene;
}

abut_field to_field(const Array &array) {
    auto stride = [&](int axis) {
        return axis < array.shape.rank && array.shape.of[axis] > 1 ? array.strides[axis] : 0;
    };
    int last = array.shape.rank - 1;
    for (; last > 2 && array.shape.of[last] == 1; last--) {
    }
    return abut_strided(array.data, stride(1), stride(0), last >= 2 ? array.strides[last] : 1);
}

} // namespace

std::shared_ptr<Scene> create_scene(const abut_scene_info &info, const abut_scene_options &options,
                                    int device) {
    auto made = std::make_shared<Scene>();
    abut_error error{};
    made->gpu.reset(device < 0 ? nullptr : create_context(ABUT_BACKEND_CUDA, device));
    made->scene.reset(abut_scene_create(device < 0 ? context_for(false) : made->gpu.get(), &info,
                                        &options, &error));
    check(error.code, error);
    const std::lock_guard<std::mutex> held(registry().lock);
    auto &scenes = registry().scenes;
    for (auto each = scenes.begin(); each != scenes.end();) {
        each = each->second.expired() ? scenes.erase(each) : std::next(each);
    }
    scenes.emplace(made->key = ++registry().last, made);
    return made;
}

void run_scene(const SceneCall &call, const int64_t *places, const std::vector<Array> &arrays,
               bool on_gpu, void *stream) {
    abut_geoms_state geoms = abut_default_geoms();
    abut_collisions_state collisions = abut_default_collisions();
    abut_joints_state joints = abut_default_joints();
    abut_measures_state measures = abut_default_measures();
    abut_bounds_state bounds = abut_default_bounds();
    abut_solve_options options = abut_default_solve_options();
    const std::array<void *, 5> owners = {&geoms, &collisions, &joints, &measures, &bounds};
    for (const Array &array : arrays) {
        const SceneField &field = scene_fields().at(*places++);
        char *owner = static_cast<char *>(owners.at(static_cast<size_t>(field.owner)));
        *reinterpret_cast<abut_field *>(owner + field.offset) = to_field(array);
    }
    geoms.n_geoms = call.n_geoms, geoms.n_envs = call.n_envs;
    geoms.precision = static_cast<abut_precision>(call.precision);
    geoms.rotation_format = static_cast<abut_rotation_format>(call.rotation_format);
    collisions.max_contacts = call.max_contacts, collisions.pad = call.pad,
    measures.distance = call.distance;
    options.threads = call.threads, options.stream = stream;

    abut_error error;
    if (call.kind == find_bounds) {
        check(abut_bounds(context_for(on_gpu), pinned_table(call.key), &geoms, &bounds, &options,
                          &error),
              error);
        return;
    }
    const std::shared_ptr<Scene> own = find_scene(call.key);
    if (on_gpu != static_cast<bool>(own->gpu)) {
        throw std::invalid_argument("a Scene was traced for one kind of device and run on another");
    }
    const std::lock_guard<std::mutex> held(own->busy);
    check(call.kind == collide
              ? abut_scene_collide(own->scene.get(), &geoms, &collisions, &options, &error)
              : abut_scene_measure(own->scene.get(), &geoms, &joints, &measures, &options, &error),
          error);
}
