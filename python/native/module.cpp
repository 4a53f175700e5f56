// abut._native: shape tables, and solves on DLPack arrays. _native.pyi describes it.
#include "binding.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

namespace {

using Numbers = std::vector<double>;
using Pair = std::array<double, 2>;
using Settings = std::array<int64_t, setting_count>;

template <typename Constructor, typename... Arguments>
Table *make(Constructor constructor, Arguments... arguments) {
    abut_error error;
    abut_shapes *shapes = nullptr;
    {
        const nb::gil_scoped_release released;
        shapes = constructor(arguments..., &error);
    }
    if (!shapes) {
        PyErr_SetString(error.code == ABUT_ERROR_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        error.message);
        throw nb::python_error();
    }
    return new Table(shapes);
}

// Rows of A, one for each number of b.
template <typename Row> const double *faces(const std::vector<Row> &A, const Numbers &b) {
    if (A.size() != b.size()) {
        throw nb::value_error("b must have one number for each row of A");
    }
    return reinterpret_cast<const double *>(A.data());
}

void define_exact_constructors(nb::module_ &m) {
    m.def("Box", [](Triple extents) { return make(abut_box, extents.data()); });
    m.def("Capsule", [](double radius, double half) { return make(abut_capsule, radius, half); });
    m.def("Cylinder", [](double radius, double half) { return make(abut_cylinder, radius, half); });
    m.def("Cone", [](double height, double angle) { return make(abut_cone, height, angle); });
    m.def("TruncatedCone", [](double bottom, double top, double half) {
        return make(abut_truncated_cone, bottom, top, half);
    });
    m.def("Polytope",
          [](const std::vector<Triple> &A, const Numbers &b, Triple center, double scale) {
              return make(abut_polytope, faces(A, b), b.data(), static_cast<int>(b.size()),
                          center.data(), scale);
          });
    m.def("Polygon", [](const std::vector<Pair> &A, const Numbers &b, Pair center, double scale,
                        double radius) {
        return make(abut_polygon, faces(A, b), b.data(), static_cast<int>(b.size()), center.data(),
                    scale, radius);
    });
    m.def("Plane", [](Triple normal, Triple point) {
        return make(abut_plane, normal.data(), point.data());
    });
}

void define_constructors(nb::module_ &m) {
    m.def("Sphere", [](double radius) { return make(abut_sphere, radius); });
    m.def("Ellipsoid", [](Triple axes) { return make(abut_ellipsoid, axes.data()); });
    m.def("Superellipsoid",
          [](Triple axes, int n) { return make(abut_superellipsoid, axes.data(), n); });
    m.def("SuperCylinder", [](double radius, double half_length, int n) {
        return make(abut_supercylinder, radius, half_length, n);
    });
    m.def("SmoothBox",
          [](Triple extents, double beta) { return make(abut_smooth_box, extents.data(), beta); });
    m.def("SmoothCone", [](double bottom, double top, double below, double above, double beta) {
        return make(abut_smooth_cone, bottom, top, below, above, beta);
    });
    m.def("SmoothPolytope", [](const std::vector<Triple> &A, const Numbers &b, double beta,
                               bool relative, Triple center, double scale) {
        return make(abut_smooth_polytope, faces(A, b), b.data(), static_cast<int>(b.size()), beta,
                    static_cast<int>(relative), center.data(), scale);
    });
    m.def("UserShape", [](uintptr_t function, const char *source, const char *name,
                          const Numbers &parameters, Triple center, double scale) {
        abut_user_shape_info info = abut_default_user_shape_info();
        // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes gives the address as an integer
        info.function = reinterpret_cast<abut_shape_function *>(function);
        info.scale = scale, info.source = source, info.name = name;
        info.parameters = parameters.data(),
        info.n_parameters = static_cast<int64_t>(parameters.size());
        std::copy(center.begin(), center.end(), info.center);
        return make(abut_user_shape, &info);
    });
    m.def("join", [](const nb::list &tables) {
        std::vector<abut_shapes *> each;
        for (nb::handle table : tables) {
            each.push_back(nb::cast<Table &>(table).shapes);
        }
        return make(abut_shapes_join, each.data(), static_cast<int>(each.size()));
    });
}

// One call's arrays, which stay alive and in place until it ends.
struct Call {
    Batch batch;
    std::vector<AnyArray> held;

    Call(const Table &a, const Table &b, const Settings &settings)
        : batch(a.shapes, b.shapes, settings.data()) {
        batch.arrays.reserve(24);
    }

    void add(const Field &field, nb::handle source) {
        batch.arrays.push_back(read_array(field.name, source, batch.on_gpu, held));
        batch.arrays.back().field = &field;
    }

    void solve() {
        const nb::gil_scoped_release released;
        batch.solve();
    }
};

const Field &field_at(nb::handle place) { return fields().at(nb::cast<size_t>(place)); }

void solve(const Table &a, const Table &b, const Settings &settings, const nb::list &places,
           const nb::list &arrays, bool on_gpu, uintptr_t stream) {
    Call call(a, b, settings);
    call.batch.on_gpu = on_gpu;
    call.batch.options.stream =
        reinterpret_cast<void *>(stream); // NOLINT(performance-no-int-to-ptr)
    for (size_t k = 0; k < std::min(places.size(), arrays.size()); k++) {
        call.add(field_at(places[k]), arrays[k]);
    }
    call.solve();
}

nb::object allocate(Batch &batch, const Field &field, const Extents &leading, int real_bytes) {
    int bytes = field.element == Element::real    ? real_bytes
                : field.element == Element::int32 ? 4
                                                  : 1;
    int type = bytes == 8                       ? NPY_FLOAT64
               : bytes == 1                     ? NPY_BOOL
               : field.element == Element::real ? NPY_FLOAT32
                                                : NPY_INT32;
    Array array{&field, nullptr, leading, {}, field.element, bytes};
    Extents trailing = batch.trailing_axes(field);
    for (int axis = 0; axis < trailing.rank; axis++) {
        array.shape.append(trailing.of[axis]);
    }
    array.make_contiguous();
    std::array<npy_intp, most_axes> shape{};
    std::copy(array.shape.of.begin(), array.shape.of.end(), shape.begin());
    nb::object result = nb::steal(PyArray_SimpleNew(array.shape.rank, shape.data(), type));
    if (!result.is_valid()) {
        throw nb::python_error();
    }
    array.data = PyArray_DATA(reinterpret_cast<PyArrayObject *>(result.ptr()));
    batch.arrays.push_back(array);
    return result;
}

// The whole of a NumPy call, so that one pair costs microseconds.
nb::list solve_numpy(const Table &a, const Table &b, const Settings &settings,
                     const nb::tuple &inputs, const nb::tuple &outputs) {
    Call call(a, b, settings);
    int real_bytes = 8;
    Extents leading;
    for (size_t place = 0; place < inputs.size(); place++) {
        const Field &field = fields().at(place);
        leading = field.rows == by_warm ? call.batch.leading_axes() : leading;
        if (!inputs[place].is_none()) {
            call.add(field, inputs[place]);
            const Array &added = call.batch.arrays.back();
            real_bytes = added.element == Element::real ? added.element_bytes : real_bytes;
            if (field.rows == by_warm &&
                (added.shape.rank != leading.rank + 1 ||
                 !std::equal(leading.of.begin(), leading.of.begin() + leading.rank,
                             added.shape.of.begin()))) {
                throw std::invalid_argument("warm is for another batch");
            }
        }
    }
    nb::list results;
    for (nb::handle place : outputs) {
        results.append(allocate(call.batch, field_at(place), leading, real_bytes));
    }
    call.solve();
    return results;
}

} // namespace

Array read_array(const char *name, nb::handle source, bool on_gpu, std::vector<AnyArray> &held) {
    AnyArray from;
    if (!nb::try_cast(source, from, false)) {
        throw std::invalid_argument(std::string(name) + " cannot be read through DLPack");
    }
    nb::dlpack::dtype type = from.dtype();
    bool real = type == nb::dtype<float>() || type == nb::dtype<double>(),
         whole = type == nb::dtype<int32_t>();
    if (!(real || whole || type == nb::dtype<bool>()) ||
        (from.device_type() == nb::device::cpu::value) == on_gpu) {
        throw std::invalid_argument(std::string(name) + " has the wrong dtype or device");
    }
    Array array{nullptr,
                const_cast<void *>(from.data()),
                {},
                {},
                real    ? Element::real
                : whole ? Element::int32
                        : Element::boolean,
                type.bits / 8};
    for (size_t axis = 0; axis < from.ndim(); axis++) {
        array.shape.append(static_cast<int64_t>(from.shape(axis)));
        array.strides[axis] = from.stride(axis);
    }
    held.push_back(std::move(from));
    return array;
}

NB_MODULE(_native, m) {
    if (_import_array() < 0) {
        throw nb::python_error();
    }
    nb::set_leak_warnings(false); // pinned tables outlive the interpreter on purpose
    nb::class_<Table>(m, "Table", nb::is_weak_referenceable())
        .def_prop_ro("size_count",
                     [](const Table &table) { return abut_shapes_size_count(table.shapes); })
        .def("pin", [](Table &table, int64_t key) {
            table.pinned = true;
            pin_table(key, table.shapes);
        });
    define_constructors(m);
    define_exact_constructors(m);
    define_scenes(m);
    m.def("solve", solve);
    m.def("solve_numpy", solve_numpy);
    m.def("xla_handler",
          [](bool for_scene, bool on_gpu) { return nb::capsule(xla_handler(for_scene, on_gpu)); });

    nb::list described;
    for (const Field &field : fields()) {
        described.append(nb::make_tuple(field.name, field.rows, field.columns,
                                        static_cast<int>(field.element), field.per_point));
    }
    m.attr("FIELDS") = nb::tuple(described);
    m.attr("MAX_POINTS") = ABUT_MAX_POINTS;
    m.attr("MAX_FACES") = ABUT_MAX_FACES;
    m.attr("WARM_SIZE") = abut_warm_size();
    m.attr("HAS_CUDA_KERNELS") = ABUT_CUDA_MAJOR > 0;
    m.attr("VERSION") = abut_version();
}
