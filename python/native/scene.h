// Runs the C API's scene calls on arrays of [env, item, ...], whose extents Python has checked.
#ifndef ABUT_PYTHON_SCENE_H
#define ABUT_PYTHON_SCENE_H

#include <memory>
#include <mutex>

#include "batch.h"

enum class SceneOwner { geoms, collisions, joints, measures, bounds };

struct SceneField {
    const char *name;
    SceneOwner owner;
    size_t offset;
};

// Python names a field by its place in this list.
const std::vector<SceneField> &scene_fields();

struct Scene {
    std::unique_ptr<abut_context, void (*)(abut_context *)> gpu{nullptr, abut_context_destroy};
    std::unique_ptr<abut_scene, void (*)(abut_scene *)> scene{nullptr, abut_scene_destroy};
    std::mutex busy;
    int64_t key = 0; // that a compiled program holds
};

// `device` is -1 for the CPU.
std::shared_ptr<Scene> create_scene(const abut_scene_info &info, const abut_scene_options &options,
                                    int device);

// The numbers that python/abut/_scene_calls.py lists.
struct SceneCall {
    int64_t kind, key, n_geoms, n_envs, precision, rotation_format, threads, max_contacts, pad,
        distance;
};

void run_scene(const SceneCall &call, const int64_t *places, const std::vector<Array> &arrays,
               bool on_gpu, void *stream);

#endif
