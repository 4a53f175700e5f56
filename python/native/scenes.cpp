#include "scenes.h"

#include <pthread.h>

#include <atomic>
#include <new>
#include <stdexcept>

#include "registry.h"

namespace {

void send_poses(Workspace &to, const StaticPoses &poses) {
    if (poses.geoms.empty()) {
        return;
    }
    abut_static_state state = abut_default_static();
    state.n_geoms = static_cast<int64_t>(poses.geoms.size());
    state.geom_idx = abut_rows(poses.geoms.data(), 1);
    state.pos = abut_rows(poses.positions.data(), 3);
    state.rot = abut_rows(poses.quaternions.data(), 4);
    const std::lock_guard<std::mutex> held(to.busy);
    abut_error error;
    check(abut_scene_set_static(to.scene.get(), &state, nullptr, &error), error);
}

std::string save_state(Workspace &from) {
    const std::lock_guard<std::mutex> held(from.busy);
    abut_error error;
    size_t size = 0;
    check(abut_scene_save(from.scene.get(), nullptr, 0, &size, nullptr, &error), error);
    std::string saved(size, '\0');
    check(abut_scene_save(from.scene.get(), saved.data(), size, &size, nullptr, &error), error);
    return saved;
}

// Takes the workspace's own state out of `states`.
void restore_state(Workspace &to, DeviceAndEnvs which, Scene::SavedStates &states) {
    const auto own = states.extract(which);
    const std::string saved = own ? own.mapped() : std::string();
    const std::lock_guard<std::mutex> held(to.busy);
    abut_error error;
    check(abut_scene_restore(to.scene.get(), saved.data(), saved.size(), nullptr, &error), error);
}

} // namespace

std::unique_ptr<Workspace> Scene::make_workspace(DeviceAndEnvs which) const {
    const auto [device, n_envs] = which;
    auto made = std::make_unique<Workspace>();
    if (device > cpu_device) {
        made->gpu_context.reset(create_context(ABUT_BACKEND_CUDA, device));
    }
    abut_context *context = made->gpu_context ? made->gpu_context.get() : shared_context(false);
    abut_scene_info sized = info;
    sized.n_envs = n_envs;
    abut_error error{};
    made->scene.reset(abut_scene_create(context, &sized, &options, &error));
    check(error.code, error);
    return made;
}

Workspace &Scene::workspace(DeviceAndEnvs which) {
    const std::lock_guard<std::mutex> held(lock);
    auto found = workspaces.find(which);
    if (found == workspaces.end()) {
        std::unique_ptr<Workspace> made = make_workspace(which);
        send_poses(*made, static_poses);
        if (waiting.count(which) != 0) {
            restore_state(*made, which, waiting);
        }
        found = workspaces.emplace(which, std::move(made)).first;
    }
    return *found->second;
}

void Scene::set_static(StaticPoses poses) {
    const std::lock_guard<std::mutex> held(lock);
    for (const auto &[which, own] : workspaces) {
        send_poses(*own, poses);
    }
    static_poses = std::move(poses);
}

Scene::SavedStates Scene::save() {
    const std::lock_guard<std::mutex> held(lock);
    SavedStates states = waiting;
    for (const auto &[which, own] : workspaces) {
        states[which] = save_state(*own);
    }
    return states;
}

void Scene::restore(SavedStates states) {
    const std::lock_guard<std::mutex> held(lock);
    for (const auto &[which, own] : workspaces) {
        restore_state(*own, which, states);
    }
    waiting = std::move(states);
}

void Scene::unlock_in_child() {
    new (&lock) std::mutex;
    for (const auto &[which, own] : workspaces) {
        new (&own->busy) std::mutex;
    }
}

void add_scene(const std::shared_ptr<Scene> &scene) {
    static std::atomic<int64_t> last_key{0};
    scene->key = ++last_key;
    Registry<Scene>::instance().add(scene->key, scene);
}

std::shared_ptr<Scene> find_scene(int64_t key) { return Registry<Scene>::instance().find(key); }

std::shared_ptr<Scene> require_scene(int64_t key) {
    std::shared_ptr<Scene> scene = find_scene(key);
    if (!scene) {
        throw std::invalid_argument("a compiled program uses a Scene that no longer exists, or "
                                    "that has since had more geoms made static");
    }
    return scene;
}

void pin_scene(int64_t key) { Registry<Scene>::instance().pin(key, require_scene(key)); }

void guard_scenes_against_forks() {
    pthread_atfork(
        [] { Registry<Scene>::instance().freeze(); }, [] { Registry<Scene>::instance().thaw(); },
        [] {
            Registry<Scene>::instance().for_each([](Scene &scene) { scene.unlock_in_child(); });
            Registry<Scene>::instance().thaw();
        });
}
