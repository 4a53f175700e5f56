#include "batch.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string>
#include <unordered_map>

#define GROWTH(kind, name) offsetof(abut_contact##kind, name)
#define BOTH(kind, name, distance_name) \
    { GROWTH(kind, name), offsetof(abut_distance##kind, distance_name) }
#define INPUT(name, ...)                                                                       \
    {                                                                                          \
#name, Owner::pairs,                                                                   \
            {offsetof(abut_pairs_state, name), offsetof(abut_pairs_state, name) }, __VA_ARGS__ \
    }
#define RENAMED(name, distance_name, ...) \
    { #name, Owner::contacts, BOTH(s_state, name, distance_name), __VA_ARGS__ }
#define OUTPUT(name, ...) RENAMED(name, name, __VA_ARGS__)
#define GRADIENT(name, rows) \
    { "by_" #name, Owner::gradients, BOTH(_gradients, name, name), rows }
#define QUANTITY(name, distance_name, rows, per_point)                                     \
    RENAMED(name, distance_name, rows, 0, Element::real, per_point),                       \
        RENAMED(d_##name, d_##distance_name, rows, 6, Element::real, per_point),           \
        RENAMED(d_##name##_a, d_##distance_name##_a, rows, 6, Element::real, per_point), { \
        "by_" #name, Owner::cotangents, BOTH(_gradients, name, distance_name), rows, 0,    \
            Element::real, per_point                                                       \
    }
#define GROWTH_QUANTITY(name, rows)                                                     \
    {#name, Owner::contacts, {GROWTH(s_state, name)}, rows},                            \
        {"d_" #name, Owner::contacts, {GROWTH(s_state, d_##name)}, rows, 6},            \
        {"d_" #name "_a", Owner::contacts, {GROWTH(s_state, d_##name##_a)}, rows, 6}, { \
        "by_" #name, Owner::cotangents, {GROWTH(_gradients, name)}, rows                \
    }

// The distance goes by alpha's name until a result is made.
const std::vector<Field> &fields() {
    static const std::vector<Field> all = {
        INPUT(index_a, 0, 0, Element::int32),
        INPUT(index_b, 0, 0, Element::int32),
        INPUT(pos_a, 3),
        INPUT(rot_a, by_rotation),
        INPUT(pos_b, 3),
        INPUT(rot_b, by_rotation),
        INPUT(size_a, by_size_a),
        INPUT(size_b, by_size_b),
        INPUT(warm, by_warm),
        QUANTITY(alpha, distance, 0, false),
        QUANTITY(point, point, 3, false),
        QUANTITY(normal, normal, 3, false),
        QUANTITY(witness_a, witness_a, 3, false),
        QUANTITY(witness_b, witness_b, 3, false),
        GROWTH_QUANTITY(gap, 0),
        GROWTH_QUANTITY(separation, 0),
        GROWTH_QUANTITY(multipliers, 2),
        QUANTITY(manifold_points, manifold_points, 3, true),
        QUANTITY(manifold_witness_a, manifold_witness_a, 3, true),
        QUANTITY(manifold_witness_b, manifold_witness_b, 3, true),
        QUANTITY(manifold_gap, manifold_gap, 0, true),
        OUTPUT(iterations, 0, 0, Element::int32),
        OUTPUT(status, 0, 0, Element::int32),
        OUTPUT(ok, 0, 0, Element::boolean),
        OUTPUT(manifold_count, 0, 0, Element::int32),
        OUTPUT(manifold_dim, 0, 0, Element::int32),
        OUTPUT(normal_cone_dim, 0, 0, Element::int32),
        {"next_warm", Owner::contacts, BOTH(s_state, warm, warm), by_warm},
        RENAMED(dd_alpha, dd_distance, 6, 6),
        RENAMED(dd_alpha_a, dd_distance_a, 6, 6),
        RENAMED(dd_alpha_ab, dd_distance_ab, 6, 6),
        RENAMED(d_alpha_size_a, d_distance_size_a, by_size_a),
        RENAMED(d_alpha_size_b, d_distance_size_b, by_size_b),
        GRADIENT(pos_a, 3),
        GRADIENT(rot_a, by_rotation),
        GRADIENT(pos_b, 3),
        GRADIENT(rot_b, by_rotation)};
    return all;
}

namespace {

[[noreturn]] void refuse(const Array &array, const char *reason) {
    throw std::invalid_argument(std::string(array.field->name) + reason);
}

// A field, with a stride for each axis of the batch.
struct Walk {
    abut_field *field;
    char *data;
    int element_bytes;
    std::array<int64_t, most_axes> strides;
};

// Merges each axis into the next where every array allows it, leaving an extent of 1 behind.
void merge_axes(Extents &axes, std::vector<Walk> &walks) {
    int outer = -1;
    for (int axis = 0; axis < axes.rank; axis++) {
        if (axes.of[axis] == 1) {
            continue;
        }
        auto continues = [&](const Walk &walk) {
            return walk.strides[outer] == walk.strides[axis] * axes.of[axis];
        };
        if (outer >= 0 && std::all_of(walks.begin(), walks.end(), continues)) {
            axes.of[axis] *= axes.of[outer], axes.of[outer] = 1;
        }
        outer = axis;
    }
}

// Hands the longest axis that is left to the C API.
int64_t take_longest(Extents &axes, std::vector<Walk> &walks, int64_t abut_field::*stride) {
    if (axes.rank == 0) {
        return 1;
    }
    auto axis = std::max_element(axes.of.begin(), axes.of.begin() + axes.rank) - axes.of.begin();
    int64_t extent = axes.of[axis];
    axes.of[axis] = 1;
    for (Walk &walk : walks) {
        walk.field->*stride = walk.strides[axis];
    }
    return extent;
}

struct Pinned {
    std::mutex lock;
    std::unordered_map<int64_t, const abut_shapes *> tables;
};

Pinned &pinned() {
    static auto *const all = new Pinned;
    return *all;
}

} // namespace

void check(abut_result result, const abut_error &error) {
    if (result == ABUT_ERROR_ARGUMENT) {
        throw std::invalid_argument(error.message);
    }
    if (result != ABUT_OK) {
        throw std::runtime_error(error.message);
    }
}

abut_context *create_context(abut_backend backend, int device) {
    abut_context_options options = abut_default_context_options();
    abut_error error{};
    options.backend = backend, options.device = device;
    abut_context *context = abut_context_create(&options, &error);
    check(error.code, error);
    return context;
}

// Made on first use and never destroyed, since a framework's threads may outlive the interpreter.
abut_context *context_for(bool on_gpu) {
    if (on_gpu) {
        static abut_context *const gpu = create_context(ABUT_BACKEND_CUDA, -1);
        return gpu;
    }
    static abut_context *const cpu = create_context(ABUT_BACKEND_CPU, -1);
    return cpu;
}

void Extents::append(int64_t extent) {
    if (rank == most_axes) {
        throw std::invalid_argument("an array has more than " + std::to_string(most_axes) +
                                    " axes");
    }
    of[rank++] = extent;
}

void Array::make_contiguous() {
    int64_t stride = 1;
    for (int axis = shape.rank - 1; axis >= 0; stride *= shape.of[axis--]) {
        strides[axis] = stride;
    }
}

Batch::Batch(const abut_shapes *a, const abut_shapes *b, const int64_t *settings)
    : distance(settings[2] != 0) {
    pairs.shapes_a = a, pairs.shapes_b = b;
    pairs.rotation_format = static_cast<abut_rotation_format>(settings[0]);
    options.threads = settings[1];
    pairs.max_points = settings[3], pairs.manifold_angle = static_cast<double>(settings[4]) / 1e9;
}

Extents Batch::trailing_axes(const Field &field) const {
    int rows = field.rows, columns = field.columns;
    if (rows == by_rotation) {
        rows = pairs.rotation_format == ABUT_ROTATION_MATRIX ? 3 : 4, columns = rows == 3 ? 3 : 0;
    } else if (rows < 0) {
        rows = rows == by_warm
                   ? abut_warm_size()
                   : abut_shapes_size_count(rows == by_size_a ? pairs.shapes_a : pairs.shapes_b);
    }
    Extents axes;
    for (int extent : {field.per_point ? static_cast<int>(pairs.max_points) : 0, rows, columns}) {
        if (extent > 0) {
            axes.append(extent);
        }
    }
    return axes;
}

Extents Batch::leading_axes() const {
    Extents reversed;
    for (const Array &array : arrays) {
        Extents trailing = trailing_axes(*array.field);
        int rank = array.shape.rank - trailing.rank;
        if (rank < 0 || !std::equal(trailing.of.begin(), trailing.of.begin() + trailing.rank,
                                    array.shape.of.begin() + rank)) {
            refuse(array, " has the wrong last axes");
        }
        for (int back = 0; back < rank; back++) {
            int64_t extent = array.shape.of[rank - 1 - back];
            if (back == reversed.rank) {
                reversed.append(extent);
            } else if (reversed.of[back] == 1) {
                reversed.of[back] = extent;
            } else if (extent != 1 && extent != reversed.of[back]) {
                refuse(array, " does not broadcast with the other arrays");
            }
        }
    }
    std::reverse(reversed.of.begin(), reversed.of.begin() + reversed.rank);
    return reversed;
}

void Batch::solve() {
    if (distance) {
        solve_as(abut_default_distances(), abut_default_distance_gradients(), abut_distance,
                 abut_distance_vjp);
    } else {
        solve_as(abut_default_contacts(), abut_default_contact_gradients(), abut_contact,
                 abut_contact_vjp);
    }
}

template <typename Results, typename Gradients, typename Query, typename Product>
void Batch::solve_as(Results results, Gradients gradients, Query query, Product pull_back) {
    Extents axes = leading_axes();
    if (std::count(axes.of.begin(), axes.of.begin() + axes.rank, 0) > 0) {
        return;
    }

    std::vector<Walk> walks;
    walks.reserve(arrays.size());
    int real_bytes = 0;
    bool product = false;
    for (const Array &array : arrays) {
        const Field &field = *array.field;
        real_bytes =
            real_bytes == 0 && field.element == Element::real ? array.element_bytes : real_bytes;
        if (array.element != field.element ||
            (field.element == Element::real && array.element_bytes != real_bytes)) {
            refuse(array, " has the wrong dtype");
        }
        int last = array.shape.rank - 1, trailing = trailing_axes(field).rank,
            rank = array.shape.rank - trailing;
        for (int axis = rank; axis < last; axis++) {
            if (array.shape.of[axis] > 1 &&
                array.strides[axis] != array.strides[axis + 1] * array.shape.of[axis + 1]) {
                refuse(array, " has matrices that are not stored by rows");
            }
        }
        size_t member = field.offsets[distance];
        if (member == 0) {
            refuse(array, " is not a field of this query");
        }
        product |= field.owner == Owner::gradients;
        void *owner = field.owner == Owner::pairs      ? static_cast<void *>(&pairs)
                      : field.owner == Owner::contacts ? static_cast<void *>(&results)
                                                       : &gradients;
        Walk walk{reinterpret_cast<abut_field *>(static_cast<char *>(owner) + member),
                  static_cast<char *>(array.data),
                  array.element_bytes,
                  {}};
        walk.field->component_stride = trailing > 0 ? array.strides[last] : 1;
        for (int axis = 0; axis < rank; axis++) {
            walk.strides[axes.rank - rank + axis] =
                array.shape.of[axis] == 1 ? 0 : array.strides[axis];
        }
        walks.push_back(walk);
    }
    pairs.precision = real_bytes == 4 ? ABUT_FLOAT32 : ABUT_FLOAT64;

    // The C API takes two axes. Any others that would not merge are looped over.
    merge_axes(axes, walks);
    pairs.n_pairs = take_longest(axes, walks, &abut_field::pair_stride);
    pairs.n_envs = take_longest(axes, walks, &abut_field::env_stride);
    abut_context *context = context_for(on_gpu);
    std::array<int64_t, most_axes> place{};
    for (bool more = true; more;) {
        for (Walk &walk : walks) {
            int64_t offset = 0;
            for (int axis = 0; axis < axes.rank; axis++) {
                offset += place[axis] * walk.strides[axis];
            }
            walk.field->data = walk.data + offset * walk.element_bytes;
        }
        abut_error error;
        check(product ? pull_back(context, &pairs, &gradients, &options, &error)
                      : query(context, &pairs, &results, &options, &error),
              error);
        int axis = axes.rank - 1;
        for (; axis >= 0 && ++place[axis] == axes.of[axis]; axis--) {
            place[axis] = 0;
        }
        more = axis >= 0;
    }
}

void pin_table(int64_t key, const abut_shapes *shapes) {
    const std::lock_guard<std::mutex> held(pinned().lock);
    pinned().tables.emplace(key, shapes);
}

const abut_shapes *pinned_table(int64_t key) {
    const std::lock_guard<std::mutex> held(pinned().lock);
    auto found = pinned().tables.find(key);
    if (found == pinned().tables.end()) {
        throw std::invalid_argument(
            "a compiled program uses a shape that this process has not solved with");
    }
    return found->second;
}
