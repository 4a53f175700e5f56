// The scenes and the BVH of abut._native.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "binding.h"
#include "objects.h"

namespace {

// Fills members of the C structs from a dict that holds them by name.
struct InfoReader {
    nb::dict given;
    HeldArrays held;

    // An array is in host memory, as [item] or [item, component]. It may be left out.
    void read(const char *name, abut_field &member) {
        if (given.contains(name)) {
            const Array array = read_array(name, given[name], false, held);
            const int64_t component_stride = array.shape.rank > 1 ? array.strides[1] : 1;
            member = abut_strided(array.data, array.strides[0], 0, component_stride);
        }
    }

    void read(const char *name, double &member) { member = nb::cast<double>(given[name]); }

    template <typename Integer> void read(const char *name, Integer &member) {
        member = static_cast<Integer>(nb::cast<int64_t>(given[name]));
    }
};

std::shared_ptr<Scene> make_scene(const Table &table, const nb::dict &given, int device) {
    InfoReader reader{given, {}};
#define READ(owner, member) reader.read(#member, (owner).member)
    abut_scene_info info = abut_default_scene_info();
    info.shapes = table.shapes.get();
    READ(info, n_geoms);
    READ(info, n_envs);
    READ(info, precision);
    READ(info, host);
    READ(info, shape_idx);
    READ(info, link_idx);
    READ(info, contype);
    READ(info, conaffinity);
    READ(info, is_fixed);
    reader.read("geom_margin", info.margin); // The options have a margin too.
    READ(info, n_links);
    READ(info, parent_idx);
    READ(info, weld_idx);
    READ(info, keep_parents);
    READ(info, n_excluded);
    READ(info, excluded);
    READ(info, n_pairs);
    READ(info, pairs_only);
    READ(info, pairs);
    READ(info, pair_margin);
    READ(info, n_dofs);
    READ(info, dof_start);
    READ(info, dof_count);
    READ(info, root_idx);
    READ(info, dof_group);
    READ(info, is_static);
    READ(info, greater_margin);
    READ(info, friction_mix);
    READ(info, solver_mix);
    READ(info, priority);
    READ(info, condim);
    READ(info, solmix);
    READ(info, pair_condim);
    READ(info, pair_friction);
    READ(info, pair_sol_params);

    abut_scene_options options = abut_default_scene_options();
    READ(options, signs);
    READ(options, broad_phase);
    READ(options, margin);
    READ(options, manifold_angle);
    READ(options, max_points);
    READ(options, max_pairs);
    READ(options, dense);
    READ(options, least_friction);
    READ(options, least_time_constant);

    const nb::gil_scoped_release released;
    return create_scene(info, options, device);
}

// Returns the two geoms of each pair, as int32.
nb::bytes list_pairs(const Scene &own) {
    const int64_t count = abut_scene_pairs(own.scene.get(), nullptr, 0);
    std::vector<int32_t> geoms(2 * count);
    abut_scene_pairs(own.scene.get(), reinterpret_cast<int32_t(*)[2]>(geoms.data()), count);
    return nb::bytes(geoms.data(), geoms.size() * sizeof(int32_t));
}

template <typename... Extents>
using HostArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu, Extents...>;

// The reals are in the scene's precision, and the quaternions are wxyz.
void set_static(Scene &own, const HostArray<int32_t, nb::ndim<1>> &geoms,
                const HostArray<nb::shape<-1, 3>> &pos, const HostArray<nb::shape<-1, 4>> &quats) {
    abut_static_state poses = abut_default_static();
    poses.n_geoms = static_cast<int64_t>(geoms.size());
    poses.geom_idx = abut_rows(geoms.data(), 1);
    poses.pos = abut_rows(pos.data(), 3);
    poses.rot = abut_rows(quats.data(), 4);
    const nb::gil_scoped_release released;
    const std::lock_guard<std::mutex> held(own.busy);
    abut_error error;
    check(abut_scene_set_static(own.scene.get(), &poses, nullptr, &error), error);
}

nb::bytes save(Scene &own) {
    std::vector<char> saved;
    {
        const nb::gil_scoped_release released;
        const std::lock_guard<std::mutex> held(own.busy);
        abut_error error;
        size_t size = 0;
        check(abut_scene_save(own.scene.get(), nullptr, 0, &size, nullptr, &error), error);
        saved.resize(size);
        check(abut_scene_save(own.scene.get(), saved.data(), size, &size, nullptr, &error), error);
    }
    return nb::bytes(saved.data(), saved.size());
}

void restore(Scene &own, const nb::bytes &saved) {
    const void *data = saved.data();
    const size_t size = saved.size();
    const nb::gil_scoped_release released;
    const std::lock_guard<std::mutex> held(own.busy);
    abut_error error;
    check(abut_scene_restore(own.scene.get(), data, size, nullptr, &error), error);
}

using Point = std::array<double, 3>;

// A query that finds more AABBs than this runs a second time.
constexpr size_t first_query_capacity = 64;

struct Tree {
    Owned<abut_tree> tree{abut_tree_create(nullptr), abut_tree_destroy};

    int32_t insert(Point lower, Point upper) {
        abut_error error;
        int32_t id = -1;
        check(abut_tree_insert(tree.get(), lower.data(), upper.data(), &id, &error), error);
        return id;
    }

    void update(int32_t id, Point lower, Point upper) {
        abut_error error;
        check(abut_tree_update(tree.get(), id, lower.data(), upper.data(), &error), error);
    }

    void remove(int32_t id) {
        abut_error error;
        check(abut_tree_remove(tree.get(), id, &error), error);
    }

    std::vector<int32_t> query(Point lower, Point upper) const {
        std::vector<int32_t> ids(first_query_capacity);
        for (;;) {
            const auto capacity = static_cast<int64_t>(ids.size());
            int64_t count = 0;
            abut_error error;
            check(abut_tree_query(tree.get(), lower.data(), upper.data(), ids.data(), capacity,
                                  &count, &error),
                  error);
            ids.resize(count);
            if (count <= capacity) {
                return ids;
            }
        }
    }
};

} // namespace

void bind_scenes(nb::module_ &module) {
    nb::class_<Scene>(module, "Scene")
        .def_ro("key", &Scene::key)
        .def("pairs", list_pairs)
        .def("set_static", set_static)
        .def("save", save)
        .def("restore", restore);
    module.def("make_scene", make_scene);
    nb::class_<Tree>(module, "Tree")
        .def(nb::init<>())
        .def("insert", &Tree::insert)
        .def("update", &Tree::update)
        .def("remove", &Tree::remove)
        .def("query", &Tree::query);
}
