// Calls Coal in loops, for bench/exact.py, bench/hulls.py and bench/terrain.py to time.
#include <coal/BVH/BVH_model.h>
#include <coal/collision.h>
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

// Each pose is b's: a position and then a matrix by columns.
coal::Transform3s read_pose(const double *poses, long k) {
    const double *numbers = poses + k * NUMBERS_PER_POSE;
    return {coal::Matrix3s(numbers + 3), coal::Vec3s(numbers[0], numbers[1], numbers[2])};
}

std::vector<coal::Vec3s> read_points(const double *vertices, unsigned count) {
    std::vector<coal::Vec3s> points;
    points.reserve(count);
    for (size_t k = 0; k < count; k++) {
        points.emplace_back(vertices + 3 * k);
    }
    return points;
}

std::vector<coal::Triangle> read_triangles(const int *triangles, unsigned count) {
    std::vector<coal::Triangle> faces;
    faces.reserve(count);
    for (size_t k = 0; k < count; k++) {
        faces.emplace_back(triangles[3 * k], triangles[3 * k + 1], triangles[3 * k + 2]);
    }
    return faces;
}

// The request is Coal's default, and the functor is its fastest way to repeat one pair of shapes.
void solve_poses(const coal::CollisionGeometry *a, const coal::CollisionGeometry *b,
                 const double *poses, long count, double *distances) {
    const coal::ComputeDistance solve(a, b);
    const coal::DistanceRequest request;
    const coal::Transform3s identity;
    coal::DistanceResult result;
    for (long k = 0; k < count; k++) {
        result.clear();
        distances[k] = solve(identity, read_pose(poses, k), request, result);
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
    const auto points =
        std::make_shared<std::vector<coal::Vec3s>>(read_points(vertices, vertex_count));
    const auto faces =
        std::make_shared<std::vector<coal::Triangle>>(read_triangles(triangles, triangle_count));
    return new coal::Convex<coal::Triangle>(points, vertex_count, faces, triangle_count);
}

// OBBRSS is the tree that Coal's own loader makes, and the one that it has for distances.
extern "C" coal::CollisionGeometry *coal_open_mesh(const double *vertices, unsigned vertex_count,
                                                   const int *triangles, unsigned triangle_count) {
    auto *mesh = new coal::BVHModel<coal::OBBRSS>;
    mesh->beginModel(triangle_count, vertex_count);
    mesh->addSubModel(read_points(vertices, vertex_count),
                      read_triangles(triangles, triangle_count));
    mesh->endModel();
    return mesh;
}

extern "C" coal::CollisionGeometry *coal_open_shape(int kind, const double *size) {
    return make_shape(kind, size).release();
}

extern "C" void coal_close_body(const coal::CollisionGeometry *body) { delete body; }

extern "C" void coal_body_distances(const coal::CollisionGeometry *a,
                                    const coal::CollisionGeometry *b, const double *poses,
                                    long count, double *distances) {
    solve_poses(a, b, poses, count, distances);
}

// Gives each pose's count of contacts. Coal stops once it has `most`.
extern "C" void coal_body_contacts(const coal::CollisionGeometry *a,
                                   const coal::CollisionGeometry *b, const double *poses,
                                   long count, int most, int *counts) {
    const coal::ComputeCollision solve(a, b);
    const coal::CollisionRequest request(coal::CONTACT, most);
    const coal::Transform3s identity;
    coal::CollisionResult result;
    for (long k = 0; k < count; k++) {
        result.clear();
        counts[k] = static_cast<int>(solve(identity, read_pose(poses, k), request, result));
    }
}
