// Broadcasts arrays of any rank against each other, and solves them through the C API.
#ifndef ABUT_PYTHON_BATCH_H
#define ABUT_PYTHON_BATCH_H

#include <abut/abut.h>

#include <array>
#include <cstdint>
#include <vector>

constexpr int most_axes = 16, setting_count = 5;

enum class Owner { pairs, cotangents, contacts, gradients };
enum class Element { real, int32, boolean };

// Trailing extents that depend on the call.
enum : int { by_rotation = -1, by_size_a = -2, by_size_b = -3, by_warm = -4 };

struct Field {
    const char *name;
    Owner owner;
    std::array<size_t, 2>
        offsets;               // in the growth query's struct and the distance's; 0 if it lacks it
    int rows = 0, columns = 0; // 0 is no such axis
    Element element = Element::real;
    bool per_point = false; // an axis for the manifold's points comes first
};

// Python names a field by its place in this list.
const std::vector<Field> &fields();

struct Extents {
    int rank = 0;
    std::array<int64_t, most_axes> of{};

    void append(int64_t extent);
};

struct Array {
    const Field *field;
    void *data;
    Extents shape;
    std::array<int64_t, most_axes> strides; // in elements
    Element element;
    int element_bytes;

    void make_contiguous();
};

// Bad arguments throw std::invalid_argument.
struct Batch {

    abut_pairs_state pairs = abut_default_pairs();
    bool distance = false;
    abut_solve_options options = abut_default_solve_options();
    bool on_gpu = false;
    std::vector<Array> arrays;

    // `settings` are those of a Python Setting, from the rotation format on.
    Batch(const abut_shapes *a, const abut_shapes *b, const int64_t *settings);

    Extents trailing_axes(const Field &field) const;
    Extents leading_axes() const;
    void solve();

  private:
    template <typename Results, typename Gradients, typename Query, typename Product>
    void solve_as(Results results, Gradients gradients, Query query, Product pull_back);
};

// Throws the error, unless the result is ABUT_OK.
void check(abut_result result, const abut_error &error);

abut_context *create_context(abut_backend backend, int device);
abut_context *context_for(bool on_gpu);

// Keeps a table for good, under a key that compiled programs can hold in place of its address.
void pin_table(int64_t key, const abut_shapes *shapes);
const abut_shapes *pinned_table(int64_t key);

void *xla_handler(bool for_scene, bool on_gpu);

#endif
