// Broadcasts arrays of any rank against each other, for a C API that takes two batch axes.
#ifndef ABUT_PYTHON_BROADCAST_H
#define ABUT_PYTHON_BROADCAST_H

#include "operation.h"

// Returns the axes of one pair's part of the field.
Extents item_axes(const Field &field, const Settings &settings);

// Returns the axes that come before those, by NumPy's rule over all of the call's arrays.
Extents batch_axes(const Call &call);

// Cuts a batch into blocks of n_pairs × n_envs. Nearly every batch is a single block.
class Blocks {
  public:
    // `owners` holds the structs that Field::owner numbers. This sets the strides of their fields.
    Blocks(const Call &call, void *const *owners);

    // Points the fields at the next block, or returns false if there is none left.
    bool next();

    int64_t n_pairs = 1;
    int64_t n_envs = 1;

  private:
    // A field, with a stride for each axis of the batch.
    struct Cursor {
        abut_field *field;
        const Array *array;
        std::array<int64_t, max_axes> strides;
    };

    void merge_axes();
    int64_t take_longest_axis(int64_t abut_field::*stride);

    Extents axes; // An axis that has been merged or taken is left with an extent of 1.
    std::vector<Cursor> cursors;
    std::array<int64_t, max_axes> index{};
    bool finished = false;
};

#endif
