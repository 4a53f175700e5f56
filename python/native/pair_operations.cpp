// The queries on pairs and their vector-Jacobian products, made from the library's list of fields.
#include "abi/pair_fields.h"
#include "broadcast.h"
#include "objects.h"

namespace {

// Each of these C functions takes an abut_pairs_state, and one struct of its own.
constexpr int in_pairs = 0;
constexpr int in_own_struct = 1;

const char *role_name(int role) {
    switch (role) {
    case ROLE_INPUT:
        return "input";
    case ROLE_COTANGENT:
        return "cotangent";
    case ROLE_VALUE:
        return "value";
    case ROLE_REPORT:
        return "report";
    case ROLE_JACOBIAN:
        return "jacobian";
    case ROLE_HESSIAN:
        return "hessian";
    case ROLE_SIZE_GRADIENT:
        return "size_gradient";
    default:
        return "pose_gradient";
    }
}

// An operation's fields share one namespace, so those that would clash with an input's name take a
// prefix: "by_" for a loss's gradient by the member, and "next_" for the warm state written.
std::string field_name(const std::string &member, int role) {
    if (role == ROLE_COTANGENT || role == ROLE_POSE_GRADIENT) {
        return "by_" + member;
    }
    return role == ROLE_REPORT && member == "warm" ? "next_warm" : member;
}

int axis_for(int rows) {
    switch (rows) {
    case ROWS_OF_ROTATION:
        return axis_of_rotation;
    case ROWS_OF_SIZE_A:
        return axis_of_sizes_a;
    case ROWS_OF_SIZE_B:
        return axis_of_sizes_b;
    default:
        return rows;
    }
}

// The arguments after `offset` are the columns of PAIR_FIELD.
Field describe(const char *member, size_t offset, int role, int element, int per, int rows,
               int columns, int stages) {
    Field field{field_name(member, role), role == ROLE_INPUT ? in_pairs : in_own_struct, offset};
    field.role = role_name(role);
    if (element != ELEMENT_REAL) {
        field.element = element == ELEMENT_INT32 ? Element::int32 : Element::boolean;
    }
    for (const int axis :
         {per == PER_POINT ? axis_of_points : 0, axis_for(rows), axis_for(columns)}) {
        if (axis != 0) {
            field.axes.push_back(axis);
        }
    }
    field.of_manifold = (stages & WANT_MANIFOLD) != 0;
    return field;
}

// A list of fields expands to statements that add them to `fields`, as members of `Struct`.
#define PAIR_FIELD(member, target, ...) \
    fields.push_back(describe(#member, offsetof(Struct, member), __VA_ARGS__));

std::vector<Field> input_fields() {
    using Struct = abut_pairs_state;
    std::vector<Field> fields;
    PAIR_INPUT_FIELDS
    return fields;
}

template <auto make_own_struct, auto solve> void run(const Call &call) {
    const std::shared_ptr<Table> table_a = require_table(call.settings.table_a);
    const std::shared_ptr<Table> table_b = require_table(call.settings.table_b);
    abut_pairs_state pairs = abut_default_pairs();
    pairs.shapes_a = table_a->shapes.get();
    pairs.shapes_b = table_b->shapes.get();
    pairs.precision = call.precision();
    pairs.rotation_format = call.rotation_format();
    pairs.max_points = call.settings.max_points;
    pairs.manifold_angle = call.settings.manifold_angle;
    auto own_struct = make_own_struct();
    const abut_solve_options options = call.solve_options();

    const std::array<void *, 2> owners = {&pairs, &own_struct};
    Blocks blocks(call, owners.data());
    pairs.n_pairs = blocks.n_pairs;
    pairs.n_envs = blocks.n_envs;
    while (blocks.next()) {
        abut_error error;
        check(solve(shared_context(call.on_gpu), &pairs, &own_struct, &options, &error), error);
    }
}

} // namespace

// The operation `name` calls abut_name, with the struct that `make_own_struct` returns.
#define ADD_OPERATION(name, make_own_struct, OWN_FIELDS)                          \
    {                                                                             \
        using Struct = decltype(make_own_struct());                               \
        std::vector<Field> fields = input_fields();                               \
        OWN_FIELDS                                                                \
        operations.push_back({#name, fields, run<make_own_struct, abut_##name>}); \
    }

std::vector<Operation> pair_operations() {
    std::vector<Operation> operations;
    ADD_OPERATION(contact, abut_default_contacts, GROWTH_RESULT_FIELDS)
    ADD_OPERATION(contact_vjp, abut_default_contact_gradients, GROWTH_GRADIENT_FIELDS)
    ADD_OPERATION(distance, abut_default_distances, DISTANCE_RESULT_FIELDS)
    ADD_OPERATION(distance_vjp, abut_default_distance_gradients, DISTANCE_GRADIENT_FIELDS)
    return operations;
}
