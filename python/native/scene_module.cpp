// The scenes and the tree of abut._native.
#include <nanobind/stl/shared_ptr.h>

#include <cstring>

#include "binding.h"
#include "scene.h"

namespace {

struct BoxTree {
    std::unique_ptr<abut_tree, void (*)(abut_tree *)> tree{abut_tree_create(nullptr),
                                                           abut_tree_destroy};
};

// `given` holds the info and the options by name. The arrays are on the host, as [item, ...].
std::shared_ptr<Scene> make_scene(const Table &shapes, const nb::dict &given, int device) {
    abut_scene_info info = abut_default_scene_info();
    abut_scene_options options = abut_default_scene_options();
    std::vector<AnyArray> held;
    auto array = [&](const char *name, abut_field &to) {
        if (given.contains(name)) {
            const Array from = read_array(name, given[name], false, held);
            to = abut_strided(from.data, from.strides[0], 0,
                              from.shape.rank > 1 ? from.strides[1] : 1);
        }
    };
    auto number = [&](const char *name, auto &to) {
        using Type = std::decay_t<decltype(to)>;
        to = static_cast<Type>(
            nb::cast<std::conditional_t<std::is_floating_point_v<Type>, double, int64_t>>(
                given[name]));
    };
#define ARRAY(name) array(#name, info.name)
#define NUMBER(owner, name) number(#name, (owner).name)
    ARRAY(shape_idx), ARRAY(link_idx), ARRAY(contype), ARRAY(conaffinity), ARRAY(is_fixed),
        ARRAY(parent_idx), ARRAY(weld_idx);
    ARRAY(excluded), ARRAY(pairs), ARRAY(pair_margin), ARRAY(dof_start), ARRAY(dof_count),
        ARRAY(root_idx), ARRAY(dof_group);
    array("geom_margin", info.margin);
    NUMBER(info, n_geoms), NUMBER(info, n_envs), NUMBER(info, precision), NUMBER(info, host),
        NUMBER(info, n_links), NUMBER(info, keep_parents);
    NUMBER(info, n_excluded), NUMBER(info, n_pairs), NUMBER(info, pairs_only), NUMBER(info, n_dofs);
    NUMBER(options, signs), NUMBER(options, broad_phase), NUMBER(options, margin),
        NUMBER(options, manifold_angle);
    NUMBER(options, max_points), NUMBER(options, max_pairs), NUMBER(options, dense),
        NUMBER(options, least_time_constant);
    info.shapes = shapes.shapes;
    const nb::gil_scoped_release released;
    return create_scene(info, options, device);
}

void run(const std::array<int64_t, sizeof(SceneCall) / sizeof(int64_t)> &numbers,
         const std::vector<int64_t> &places, const nb::list &sources, bool on_gpu,
         uintptr_t stream) {
    SceneCall call{};
    std::memcpy(&call, numbers.data(), sizeof call);
    std::vector<AnyArray> held;
    std::vector<Array> arrays;
    for (size_t k = 0; k < std::min(places.size(), sources.size()); k++) {
        arrays.push_back(read_array(scene_fields().at(places[k]).name, sources[k], on_gpu, held));
    }
    const nb::gil_scoped_release released;
    run_scene(call, places.data(), arrays, on_gpu,
              reinterpret_cast<void *>(stream)); // NOLINT(performance-no-int-to-ptr)
}

std::vector<int32_t> query(const BoxTree &own, Triple lower, Triple upper) {
    std::vector<int32_t> ids(64);
    for (;;) {
        abut_error error;
        int64_t count = 0, room = static_cast<int64_t>(ids.size());
        check(abut_tree_query(own.tree.get(), lower.data(), upper.data(), ids.data(), room, &count,
                              &error),
              error);
        ids.resize(count);
        if (count <= room) {
            return ids;
        }
    }
}

} // namespace

void define_scenes(nb::module_ &m) {
    nb::class_<Scene>(m, "Scene").def_ro("key", &Scene::key).def("pairs", [](const Scene &own) {
        std::vector<int32_t> pairs(2 * abut_scene_pairs(own.scene.get(), nullptr, 0));
        abut_scene_pairs(own.scene.get(), reinterpret_cast<int32_t(*)[2]>(pairs.data()),
                         static_cast<int64_t>(pairs.size() / 2));
        return nb::bytes(pairs.data(), pairs.size() * sizeof(int32_t));
    });
    m.def("make_scene", make_scene);
    m.def("run_scene", run);
    nb::list names;
    for (const SceneField &field : scene_fields()) {
        names.append(field.name);
    }
    m.attr("SCENE_FIELDS") = nb::tuple(names);

    nb::class_<BoxTree>(m, "Tree")
        .def(nb::init<>())
        .def("insert",
             [](BoxTree &own, Triple lower, Triple upper) {
                 abut_error error;
                 int32_t id = -1;
                 check(abut_tree_insert(own.tree.get(), lower.data(), upper.data(), &id, &error),
                       error);
                 return id;
             })
        .def("update",
             [](BoxTree &own, int32_t id, Triple lower, Triple upper) {
                 abut_error error;
                 check(abut_tree_update(own.tree.get(), id, lower.data(), upper.data(), &error),
                       error);
             })
        .def("remove",
             [](BoxTree &own, int32_t id) {
                 abut_error error;
                 check(abut_tree_remove(own.tree.get(), id, &error), error);
             })
        .def("query", query);
}
