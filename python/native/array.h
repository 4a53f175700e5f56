// A strided array of any rank, whichever framework it came from.
#ifndef ABUT_PYTHON_ARRAY_H
#define ABUT_PYTHON_ARRAY_H

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

constexpr int max_axes = 16;

enum class Element : uint8_t { real, int32, boolean };

struct Extents {
    int rank = 0;
    std::array<int64_t, max_axes> of{};

    const int64_t *begin() const { return of.data(); }
    const int64_t *end() const { return of.data() + rank; }

    void append(int64_t extent) {
        if (rank == max_axes) {
            throw std::invalid_argument("an array has more than " + std::to_string(max_axes) +
                                        " axes");
        }
        of[rank++] = extent;
    }
};

struct Field;

struct Array {
    const Field *field = nullptr; // This says what the array is to its operation.
    void *data = nullptr;
    Extents shape;
    std::array<int64_t, max_axes> strides{}; // These count elements.
    Element element = Element::real;
    int element_bytes = 0;

    void set_row_major_strides() {
        int64_t stride = 1;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= shape.of[axis];
        }
    }
};

#endif
