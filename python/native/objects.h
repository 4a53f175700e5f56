// The C API's contexts, shape tables and scenes, and the keys by which calls name them.
#ifndef ABUT_PYTHON_OBJECTS_H
#define ABUT_PYTHON_OBJECTS_H

#include <abut/abut.h>

#include <exception>
#include <memory>
#include <mutex>

template <typename Object> using Owned = std::unique_ptr<Object, void (*)(Object *)>;

// What `check` throws for ABUT_ERROR_STOPPED.
struct Stopped : std::exception {};

// Throws the error, unless the result is ABUT_OK.
void check(abut_result result, const abut_error &error);

// The GPU's context follows whichever device a call's arrays are on.
abut_context *shared_context(bool on_gpu);

// A table's key is a hash of its contents, so it means the same in every process.
struct Table {
    Owned<abut_shapes> shapes{nullptr, abut_shapes_destroy};
};

// Takes ownership of `shapes`. If the key already has a table, that one is returned instead.
std::shared_ptr<Table> add_table(int64_t key, abut_shapes *shapes);

// The first returns null if the key has no table, and the second throws.
std::shared_ptr<Table> find_table(int64_t key);
std::shared_ptr<Table> require_table(int64_t key);

// Keeps a table for good: compiled programs and CUDA graphs use it without telling Python.
void pin_table(int64_t key);

constexpr int cpu_device = -1;

struct Scene {
    Owned<abut_context> gpu_context{nullptr, abut_context_destroy};
    Owned<abut_scene> scene{nullptr, abut_scene_destroy};
    std::mutex busy; // A scene takes one call at a time.
    int64_t key = 0;
};

// `device` is a GPU's number, or cpu_device.
std::shared_ptr<Scene> create_scene(const abut_scene_info &info, const abut_scene_options &options,
                                    int device);

std::shared_ptr<Scene> require_scene(int64_t key);

// Lets a forked child use every object, whatever the parent's other threads were doing with it.
void guard_against_forks();

#endif
