// The shape tables of abut._native. Each family in the library's list gets a constructor, whose
// arguments are read by the types in its C declaration. A new family therefore needs nothing here.
#include <algorithm>
#include <tuple>

#include "abi/families.h"
#include "binding.h"
#include "objects.h"

namespace {

// One argument of a C constructor, read from Python.
template <typename Type> struct Argument {
    Type value;

    explicit Argument(nb::handle source) : value(nb::cast<Type>(source)) {}
    Type get() const { return value; }
};

// An array comes as tuples nested to any depth, whose lengths the shape's class has checked.
template <typename Number> struct Argument<const Number *> {
    std::vector<Number> numbers;

    explicit Argument(nb::handle source) { append(source); }
    const Number *get() const { return numbers.data(); }

    void append(nb::handle source) { // NOLINT(misc-no-recursion): it goes as deep as the rank.
        if (!nb::isinstance<nb::tuple>(source)) {
            numbers.push_back(nb::cast<Number>(source));
            return;
        }
        for (const nb::handle part : nb::borrow<nb::tuple>(source)) {
            append(part);
        }
    }
};

// A string points into the Python object, which outlives the call.
template <> struct Argument<const char *> {
    const char *text;

    explicit Argument(nb::handle source) : text(nb::cast<const char *>(source)) {}
    const char *get() const { return text; }
};

// Runs `construct` without the GIL, since a large hull takes a while, and registers its table.
template <typename Construct> std::shared_ptr<Table> make_table(int64_t key, Construct construct) {
    abut_error error;
    abut_shapes *shapes = nullptr;
    {
        const nb::gil_scoped_release released;
        shapes = construct(&error);
    }
    if (!shapes) {
        PyErr_SetString(error.code == ABUT_ERROR_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        error.message);
        throw nb::python_error();
    }
    return add_table(key, shapes);
}

// `places` counts the constructor's parameters, less the abut_error that comes last.
template <typename... Parameters, size_t... places>
std::shared_ptr<Table> call_constructor(abut_shapes *(*constructor)(Parameters...), int64_t key,
                                        const nb::tuple &given, std::index_sequence<places...>) {
    if (given.size() != sizeof...(places)) {
        throw nb::type_error("a shape's constructor was given the wrong number of arguments");
    }
    const std::tuple arguments{
        Argument<std::tuple_element_t<places, std::tuple<Parameters...>>>(given[places])...};
    return make_table(key, [&](abut_error *error) {
        return constructor(std::get<places>(arguments).get()..., error);
    });
}

template <typename... Parameters>
nb::object bind_constructor(abut_shapes *(*constructor)(Parameters...)) {
    return nb::cpp_function([constructor](int64_t key, const nb::tuple &given) {
        return call_constructor(constructor, key, given,
                                std::make_index_sequence<sizeof...(Parameters) - 1>());
    });
}

// The user's family is made from a struct. This gives it a constructor like the others'.
abut_shapes *abut_user(uintptr_t function, const char *source, const char *name,
                       const double *parameters, int64_t n_parameters, const double *center,
                       double scale, abut_error *error) {
    abut_user_shape_info info = abut_default_user_shape_info();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes gives the address as an integer.
    info.function = reinterpret_cast<abut_shape_function *>(function);
    info.source = source;
    info.name = name;
    info.parameters = parameters;
    info.n_parameters = n_parameters;
    std::copy_n(center, std::size(info.center), info.center);
    info.scale = scale;
    return abut_user_shape(&info, error);
}

// `parts` holds the keys of the tables to join.
std::shared_ptr<Table> join(int64_t key, const nb::tuple &parts) {
    std::vector<std::shared_ptr<Table>> held;
    std::vector<abut_shapes *> tables;
    for (const nb::handle part : parts) {
        held.push_back(require_table(nb::cast<int64_t>(part)));
        tables.push_back(held.back()->shapes.get());
    }
    return make_table(key, [&](abut_error *error) {
        return abut_shapes_join(tables.data(), static_cast<int>(tables.size()), error);
    });
}

} // namespace

void bind_shapes(nb::module_ &module) {
    nb::class_<Table>(module, "Table").def_prop_ro("size_count", [](const Table &table) {
        return abut_shapes_size_count(table.shapes.get());
    });
    const nb::dict constructors;
#define ADD_CONSTRUCTOR(NAME, name, ...) constructors[#name] = bind_constructor(abut_##name);
    ALL_FAMILIES(ADD_CONSTRUCTOR)
    constructors["join"] = nb::cpp_function(join);
    module.attr("CONSTRUCTORS") = constructors;
    module.def("find_table", find_table);
    module.def("pin_table", pin_table);
}
