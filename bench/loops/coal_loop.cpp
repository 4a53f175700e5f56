// Calls Coal's distance in a loop, for bench/exact.py to time.
#include <coal/distance.h>
#include <coal/shape/geometric_shapes.h>

#include <memory>

namespace {

enum Kind { BOX, CAPSULE, CYLINDER, CONE, ELLIPSOID };
constexpr int SIZES_PER_SHAPE = 3;
constexpr int NUMBERS_PER_POSE = 12;

// The sizes are radii and half lengths, where Coal takes whole lengths.
std::unique_ptr<coal::CollisionGeometry> make_shape(int kind, const double *size) {
    switch (kind) {
    case BOX:
        return std::make_unique<coal::Box>(2 * size[0], 2 * size[1], 2 * size[2]);
    case CAPSULE:
        return std::make_unique<coal::Capsule>(size[0], 2 * size[1]);
    case CYLINDER:
        return std::make_unique<coal::Cylinder>(size[0], 2 * size[1]);
    case CONE:
        return std::make_unique<coal::Cone>(size[0], 2 * size[1]);
    case ELLIPSOID:
    default:
        return std::make_unique<coal::Ellipsoid>(size[0], size[1], size[2]);
    }
}

} // namespace

// Each pose is b's: a position and then a matrix by columns. The request is Coal's default, and the
// functor is its fastest way to repeat one pair of shapes.
extern "C" void coal_distances(const int *kinds, const double *sizes, const double *poses,
                               long count, double *distances) {
    const auto a = make_shape(kinds[0], sizes);
    const auto b = make_shape(kinds[1], sizes + SIZES_PER_SHAPE);
    const coal::ComputeDistance solve(a.get(), b.get());
    const coal::DistanceRequest request;
    const coal::Transform3s identity;
    coal::DistanceResult result;
    for (long k = 0; k < count; k++) {
        const double *numbers = poses + k * NUMBERS_PER_POSE;
        const coal::Transform3s pose(coal::Matrix3s(numbers + 3),
                                     coal::Vec3s(numbers[0], numbers[1], numbers[2]));
        result.clear();
        distances[k] = solve(identity, pose, request, result);
    }
}
