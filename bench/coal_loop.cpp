// Calls Coal's distance in a loop, for bench/exact.py to time.
#include <coal/distance.h>
#include <coal/shape/geometric_shapes.h>

#include <memory>

namespace {

std::unique_ptr<coal::CollisionGeometry> make(int kind, const double *size) {
    switch (kind) {
    case 0:
        return std::make_unique<coal::Box>(2 * size[0], 2 * size[1], 2 * size[2]);
    case 1:
        return std::make_unique<coal::Capsule>(size[0], 2 * size[1]);
    case 2:
        return std::make_unique<coal::Cylinder>(size[0], 2 * size[1]);
    case 3:
        return std::make_unique<coal::Cone>(size[0], 2 * size[1]);
    default:
        return std::make_unique<coal::Ellipsoid>(size[0], size[1], size[2]);
    }
}

} // namespace

// Each pose is a position and then a matrix by columns. The request is Coal's default, and the
// functor is its fastest way to repeat one pair of shapes.
extern "C" void coal_distances(const int *kinds, const double *sizes, const double *poses,
                               long count, double *distances) {
    auto a = make(kinds[0], sizes), b = make(kinds[1], sizes + 3);
    const coal::ComputeDistance solve(a.get(), b.get());
    const coal::DistanceRequest request;
    const coal::Transform3s identity;
    coal::DistanceResult result;
    for (long k = 0; k < count; k++, poses += 12) {
        const coal::Transform3s pose(coal::Matrix3s(poses + 3),
                                     coal::Vec3s(poses[0], poses[1], poses[2]));
        result.clear();
        distances[k] = solve(identity, pose, request, result);
    }
}
