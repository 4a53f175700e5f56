// The keys by which calls name objects.
#ifndef ABUT_PYTHON_REGISTRY_H
#define ABUT_PYTHON_REGISTRY_H

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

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

#endif
