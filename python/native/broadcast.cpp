#include "broadcast.h"

#include <algorithm>

namespace {

[[noreturn]] void refuse(const Array &array, const char *reason) {
    throw std::invalid_argument(array.field->name + reason);
}

// The C API steps over all of a pair's components with one stride.
void check_layout(const Array &array, int batch_rank, int real_bytes) {
    const Element wanted = array.field->element;
    if (array.element != wanted || (wanted == Element::real && array.element_bytes != real_bytes)) {
        refuse(array, " has the wrong dtype");
    }
    for (int axis = batch_rank; axis < array.shape.rank - 1; axis++) {
        if (array.shape.of[axis] > 1 &&
            array.strides[axis] != array.strides[axis + 1] * array.shape.of[axis + 1]) {
            refuse(array, " has matrices that are not stored by rows");
        }
    }
}

} // namespace

Extents item_axes(const Field &field, const Settings &settings) {
    Extents axes;
    for (const int axis : field.axes) {
        switch (axis) {
        case axis_of_points:
            axes.append(settings.max_points);
            break;
        case axis_of_sizes_a:
            axes.append(settings.size_count_a);
            break;
        case axis_of_sizes_b:
            axes.append(settings.size_count_b);
            break;
        case axis_of_rotation:
            if (settings.rotation_format == ABUT_ROTATION_MATRIX) {
                axes.append(3);
                axes.append(3);
            } else {
                axes.append(4);
            }
            break;
        default:
            axes.append(axis);
        }
    }
    return axes;
}

Extents batch_axes(const Call &call) {
    // Broadcasting lines up the last axes, so they are gathered from the back.
    Extents reversed;
    for (const Array &array : call.arrays) {
        const Extents item = item_axes(*array.field, call.settings);
        const int rank = array.shape.rank - item.rank;
        if (rank < 0 || !std::equal(item.begin(), item.end(), array.shape.begin() + rank)) {
            refuse(array, " has the wrong last axes");
        }
        for (int back = 0; back < rank; back++) {
            const int64_t extent = array.shape.of[rank - 1 - back];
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

Blocks::Blocks(const Call &call, void *const *owners) : axes(batch_axes(call)) {
    finished = std::count(axes.begin(), axes.end(), 0) > 0;
    if (finished) {
        return;
    }
    const int real_bytes = call.real_bytes();
    cursors.reserve(call.arrays.size());
    for (const Array &array : call.arrays) {
        const Field &field = *array.field;
        const int item_rank = item_axes(field, call.settings).rank;
        const int rank = array.shape.rank - item_rank;
        check_layout(array, rank, real_bytes);
        Cursor cursor{&member_at(owners[field.owner], field.offset), &array, {}};
        cursor.field->component_stride = item_rank > 0 ? array.strides[array.shape.rank - 1] : 1;
        for (int axis = 0; axis < rank; axis++) {
            const bool repeats = array.shape.of[axis] == 1;
            cursor.strides[axes.rank - rank + axis] = repeats ? 0 : array.strides[axis];
        }
        cursors.push_back(cursor);
    }
    merge_axes();
    n_pairs = take_longest_axis(&abut_field::pair_stride);
    n_envs = take_longest_axis(&abut_field::env_stride);
}

// Merges each axis into the next, wherever one stride steps over both in every array.
void Blocks::merge_axes() {
    int outer = -1;
    for (int axis = 0; axis < axes.rank; axis++) {
        if (axes.of[axis] == 1) {
            continue;
        }
        auto continues = [&](const Cursor &cursor) {
            return cursor.strides[outer] == cursor.strides[axis] * axes.of[axis];
        };
        if (outer >= 0 && std::all_of(cursors.begin(), cursors.end(), continues)) {
            axes.of[axis] *= axes.of[outer];
            axes.of[outer] = 1;
        }
        outer = axis;
    }
}

// Hands the longest axis that is left to the C API as `stride`, and returns its extent.
int64_t Blocks::take_longest_axis(int64_t abut_field::*stride) {
    if (axes.rank == 0) {
        return 1;
    }
    const auto axis = std::max_element(axes.begin(), axes.end()) - axes.begin();
    const int64_t extent = axes.of[axis];
    axes.of[axis] = 1;
    for (const Cursor &cursor : cursors) {
        cursor.field->*stride = cursor.strides[axis];
    }
    return extent;
}

bool Blocks::next() {
    if (finished) {
        return false;
    }
    for (const Cursor &cursor : cursors) {
        int64_t offset = 0;
        for (int axis = 0; axis < axes.rank; axis++) {
            offset += index[axis] * cursor.strides[axis];
        }
        const Array &array = *cursor.array;
        cursor.field->data = static_cast<char *>(array.data) + offset * array.element_bytes;
    }

    // The index counts like an odometer over the axes that the C API was not given.
    int axis = axes.rank - 1;
    while (axis >= 0 && ++index[axis] == axes.of[axis]) {
        index[axis] = 0;
        axis--;
    }
    finished = axis < 0;
    return true;
}
