#include "objects.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

namespace {

// Finds objects by key from any thread. It keeps alive only those that are pinned.
template <typename Object> class Registry {
  public:
    // The registry is never destroyed, since a framework's threads may outlive the interpreter.
    static Registry &instance() {
        static auto *const only = new Registry;
        return *only;
    }

    // Returns the key's object, which is `made` unless the key already had one.
    std::shared_ptr<Object> add(int64_t key, const std::shared_ptr<Object> &made) {
        const std::lock_guard<std::mutex> held(lock);
        if (entries.size() >= size_to_sweep_at) {
            forget_the_destroyed();
        }
        Entry &entry = entries[key];
        if (std::shared_ptr<Object> earlier = entry.object.lock()) {
            return earlier;
        }
        entry.object = made;
        return made;
    }

    std::shared_ptr<Object> find(int64_t key) {
        const std::lock_guard<std::mutex> held(lock);
        const auto found = entries.find(key);
        return found == entries.end() ? nullptr : found->second.object.lock();
    }

    void pin(int64_t key, const std::shared_ptr<Object> &object) {
        const std::lock_guard<std::mutex> held(lock);
        entries[key].pinned = object;
    }

    // A fork happens between these two calls, so that no other thread is changing the entries.
    void freeze() { lock.lock(); }
    void thaw() { lock.unlock(); }

    // The registry must be frozen.
    template <typename Visit> void for_each(Visit visit) {
        for (const auto &[key, entry] : entries) {
            if (const std::shared_ptr<Object> object = entry.object.lock()) {
                visit(*object);
            }
        }
    }

  private:
    struct Entry {
        std::weak_ptr<Object> object;
        std::shared_ptr<Object> pinned;
    };

    // Sweeping only when the size has doubled keeps the mean cost of `add` constant.
    void forget_the_destroyed() {
        for (auto each = entries.begin(); each != entries.end();) {
            each = each->second.object.expired() ? entries.erase(each) : std::next(each);
        }
        size_to_sweep_at = 2 * entries.size();
    }

    std::mutex lock;
    std::unordered_map<int64_t, Entry> entries;
    size_t size_to_sweep_at = 0;
};

constexpr int any_device = -1;

abut_context *create_context(abut_backend backend, int device) {
    abut_context_options options = abut_default_context_options();
    options.backend = backend;
    options.device = device;
    abut_error error{};
    abut_context *context = abut_context_create(&options, &error);
    check(error.code, error);
    return context;
}

// It is the fastest, unless the environment names another.
abut_backend chosen_cpu_backend() {
    const char *name = std::getenv("ABUT_CPU_BACKEND"); // NOLINT(concurrency-mt-unsafe)
    if (name == nullptr || *name == '\0') {
        return ABUT_BACKEND_CPU;
    }
    for (const abut_backend backend :
         {ABUT_BACKEND_SCALAR, ABUT_BACKEND_AVX2, ABUT_BACKEND_AVX512, ABUT_BACKEND_NEON}) {
        if (std::string_view(name) == abut_backend_name(backend)) {
            return backend;
        }
    }
    throw std::runtime_error(std::string("ABUT_CPU_BACKEND is \"") + name +
                             "\"; expected scalar, avx2, avx512 or neon");
}

void before_fork() {
    Registry<Table>::instance().freeze();
    Registry<Scene>::instance().freeze();
}

void after_fork() {
    Registry<Scene>::instance().thaw();
    Registry<Table>::instance().thaw();
}

// The thread that holds a scene's lock does not exist in the child, and only it could unlock it.
void after_fork_in_child() {
    Registry<Scene>::instance().for_each([](Scene &scene) { new (&scene.busy) std::mutex; });
    after_fork();
}

} // namespace

void guard_against_forks() { pthread_atfork(before_fork, after_fork, after_fork_in_child); }

void check(abut_result result, const abut_error &error) {
    if (result == ABUT_ERROR_ARGUMENT) {
        throw std::invalid_argument(error.message);
    }
    if (result == ABUT_ERROR_STOPPED) {
        throw Stopped();
    }
    if (result != ABUT_OK) {
        throw std::runtime_error(error.message);
    }
}

// Each is made on first use and, like the registries, never destroyed.
abut_context *shared_context(bool on_gpu) {
    if (on_gpu) {
        static abut_context *const gpu = create_context(ABUT_BACKEND_CUDA, any_device);
        return gpu;
    }
    static abut_context *const cpu = create_context(chosen_cpu_backend(), any_device);
    return cpu;
}

std::shared_ptr<Table> add_table(int64_t key, abut_shapes *shapes) {
    const auto made = std::make_shared<Table>();
    made->shapes.reset(shapes);
    return Registry<Table>::instance().add(key, made);
}

std::shared_ptr<Table> find_table(int64_t key) { return Registry<Table>::instance().find(key); }

std::shared_ptr<Table> require_table(int64_t key) {
    std::shared_ptr<Table> table = find_table(key);
    if (!table) {
        throw std::invalid_argument(
            "a compiled program uses a shape that this process has not solved with");
    }
    return table;
}

void pin_table(int64_t key) { Registry<Table>::instance().pin(key, require_table(key)); }

std::shared_ptr<Scene> create_scene(const abut_scene_info &info, const abut_scene_options &options,
                                    int device) {
    static std::atomic<int64_t> last_key{0};
    const auto made = std::make_shared<Scene>();
    if (device != cpu_device) {
        made->gpu_context.reset(create_context(ABUT_BACKEND_CUDA, device));
    }
    abut_context *context = made->gpu_context ? made->gpu_context.get() : shared_context(false);
    abut_error error{};
    made->scene.reset(abut_scene_create(context, &info, &options, &error));
    check(error.code, error);
    made->key = ++last_key;
    return Registry<Scene>::instance().add(made->key, made);
}

std::shared_ptr<Scene> require_scene(int64_t key) {
    std::shared_ptr<Scene> scene = Registry<Scene>::instance().find(key);
    if (!scene) {
        throw std::invalid_argument("a compiled program uses a Scene that no longer exists, or "
                                    "that has since had more geoms made static");
    }
    return scene;
}
