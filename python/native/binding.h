// What the module's files share.
#ifndef ABUT_PYTHON_BINDING_H
#define ABUT_PYTHON_BINDING_H

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "batch.h"

namespace nb = nanobind;

using Triple = std::array<double, 3>;
using AnyArray = nb::ndarray<nb::ro>;

struct Table {
    abut_shapes *shapes;
    bool pinned = false;

    explicit Table(abut_shapes *made) : shapes(made) {}
    Table(const Table &) = delete;
    Table &operator=(const Table &) = delete;
    ~Table() { abut_shapes_destroy(pinned ? nullptr : shapes); }
};

// Reads an array through DLPack, and adds to `held` what keeps it alive and in place.
Array read_array(const char *name, nb::handle source, bool on_gpu, std::vector<AnyArray> &held);

void define_scenes(nb::module_ &m);

#endif
