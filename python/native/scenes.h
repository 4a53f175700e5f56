// A Python Scene's side in native code: a description, and the C API's scenes that are made from
// it.
//
// A compiled program learns its device only when it runs, and vmap multiplies the environments. So
// a C scene is made at the first call for each device and count of environments.
#ifndef ABUT_PYTHON_SCENES_H
#define ABUT_PYTHON_SCENES_H

#include <abut/abut.h>

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "objects.h"

using DeviceAndEnvs = std::pair<int, int64_t>;

// One C scene, which takes one call at a time.
struct Workspace {
    Owned<abut_context> gpu_context{nullptr, abut_context_destroy};
    Owned<abut_scene> scene{nullptr, abut_scene_destroy};
    std::mutex busy;
};

// The reals are in the scene's precision, and the quaternions are wxyz.
struct StaticPoses {
    std::vector<int32_t> geoms;
    std::vector<std::byte> positions, quaternions;
};

class Scene {
  public:
    // Whoever makes a scene fills in these. `info` points into `table` and `arrays`.
    int64_t key = 0;
    abut_scene_info info = abut_default_scene_info();
    abut_scene_options options = abut_default_scene_options();
    std::shared_ptr<Table> table;
    std::list<std::vector<std::byte>> arrays;

    // Makes a workspace that no call will use.
    std::unique_ptr<Workspace> make_workspace(DeviceAndEnvs which) const;

    // Makes it if need be. It lasts as long as the scene.
    Workspace &workspace(DeviceAndEnvs which);

    // These are all of the static geoms' poses, for every workspace now and later.
    void set_static(StaticPoses poses);

    // A state whose workspace does not exist yet waits for it. A workspace that has none goes cold.
    using SavedStates = std::map<DeviceAndEnvs, std::string>;
    SavedStates save();
    void restore(SavedStates states);

    // The threads that hold the locks do not exist in a forked child, and only they could unlock.
    void unlock_in_child();

  private:
    std::mutex lock; // of the members below
    std::map<DeviceAndEnvs, std::unique_ptr<Workspace>> workspaces;
    SavedStates waiting;
    StaticPoses static_poses;
};

// Gives the scene its key. The other four are as for tables.
void add_scene(const std::shared_ptr<Scene> &scene);
std::shared_ptr<Scene> find_scene(int64_t key);
std::shared_ptr<Scene> require_scene(int64_t key);
void pin_scene(int64_t key);
void guard_scenes_against_forks();

#endif
