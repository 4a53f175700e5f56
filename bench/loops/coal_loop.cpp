// Calls Coal's distance in a loop, for bench/exact.py and bench/hulls.py to time.
#include <coal/distance.h>
#include <coal/shape/convex.h>
#include <coal/shape/geometric_shapes.h>

#include <memory>
#include <vector>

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

// Each pose is b's: a position and then a matrix by columns. The request is Coal's default, and the
// functor is its fastest way to repeat one pair of shapes.
void solve_poses(const coal::CollisionGeometry *a, const coal::CollisionGeometry *b,
                 const double *poses, long count, double *distances) {
    const coal::ComputeDistance solve(a, b);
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

} // namespace

extern "C" void coal_distances(const int *kinds, const double *sizes, const double *poses,
                               long count, double *distances) {
    const auto a = make_shape(kinds[0], sizes);
    const auto b = make_shape(kinds[1], sizes + SIZES_PER_SHAPE);
    solve_poses(a.get(), b.get(), poses, count, distances);
}

// The triangles give Coal each vertex's neighbours, by which it climbs a hull of over 32 vertices.
extern "C" coal::CollisionGeometry *coal_open_hull(const double *vertices, unsigned vertex_count,
                                                   const int *triangles, unsigned triangle_count) {
    const auto points = std::make_shared<std::vector<coal::Vec3s>>();
    for (size_t k = 0; k < vertex_count; k++) {
        points->emplace_back(vertices + 3 * k);
    }
    const auto faces = std::make_shared<std::vector<coal::Triangle>>();
    for (size_t k = 0; k < triangle_count; k++) {
        faces->emplace_back(triangles[3 * k], triangles[3 * k + 1], triangles[3 * k + 2]);
    }
    return new coal::Convex<coal::Triangle>(points, vertex_count, faces, triangle_count);
}

extern "C" void coal_close_hull(const coal::CollisionGeometry *hull) { delete hull; }

extern "C" void coal_hull_distances(const coal::CollisionGeometry *a,
                                    const coal::CollisionGeometry *b, const double *poses,
                                    long count, double *distances) {
    solve_poses(a, b, poses, count, distances);
}
