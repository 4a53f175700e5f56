/* A hull is the true convex hull of its mesh, in whatever form that comes, or it is refused. */
#include "common.h"

#define MAX_VERTICES 4000
#define MAX_TRIANGLES 1300

typedef struct {
    double vertices[MAX_VERTICES][3];
    int32_t triangles[MAX_TRIANGLES][3];
    int vertex_count, triangle_count;
} mesh;

static abut_hull_info info_of(const mesh *m) {
    abut_hull_info info = abut_default_hull_info();
    info.vertices = *m->vertices;
    info.n_vertices = m->vertex_count;
    info.triangles = *m->triangles;
    info.n_triangles = m->triangle_count;
    return info;
}

static int add_vertex(mesh *m, double x, double y, double z) {
    memcpy(m->vertices[m->vertex_count], (double[]){x, y, z}, sizeof *m->vertices);
    return m->vertex_count++;
}

static void add_triangle(mesh *m, int a, int b, int c) {
    memcpy(m->triangles[m->triangle_count++], (int32_t[]){a, b, c}, sizeof *m->triangles);
}

/* A surface of revolution through the points (radius, height) of an outline that starts and ends on
 * the axis. Like a CAD program's, it has equal vertices and triangles of no area at the poles. */
static void revolve(mesh *m, const double *outline, int rings, int sides) {
    m->vertex_count = 0;
    m->triangle_count = 0;
    for (int ring = 0; ring < rings; ring++, outline += 2) {
        for (int side = 0; side < sides; side++) {
            double angle = 2 * M_PI * (side + 0.5) / sides;
            int own = add_vertex(m, outline[0] * cos(angle), outline[0] * sin(angle), outline[1]);
            int beside = ring * sides + (side + 1) % sides;
            if (ring > 0) {
                add_triangle(m, own - sides, beside - sides, beside);
                add_triangle(m, own - sides, beside, own);
            }
        }
    }
}

/* A prism, with vertices within each of its lids and along each of its upright edges. */
static void make_can(mesh *m, int sides) {
    static const double outline[][2] = {{0, -1}, {0.5, -1}, {1, -1},  {1, -0.3}, {1, 0.4},
                                        {1, 1},  {0.7, 1},  {0.2, 1}, {0, 1}};
    revolve(m, *outline, COUNT(outline), sides);
}

static void turn_and_move(mesh *m, uint64_t *seed, double thickness, double offset) {
    double quat[4];
    random_unit(seed, quat, 4);
    for (int k = 0; k < m->vertex_count; k++) {
        double *vertex = m->vertices[k];
        rotate(quat, 1, (double[]){vertex[0], vertex[1], thickness * vertex[2]}, vertex);
        vertex[0] += offset;
    }
}

static void round_to_float32(mesh *m) {
    for (int k = 0; k < m->vertex_count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            m->vertices[k][axis] = (float)m->vertices[k][axis];
        }
    }
}

static void mix_windings(mesh *m, uint64_t *seed) {
    for (int k = 0; k < m->triangle_count; k++) {
        int32_t *triangle = m->triangles[k];
        int other = pick(seed, 2);
        int32_t first = triangle[0];
        triangle[0] = triangle[other];
        triangle[other] = first;
    }
}

/* Gives each triangle vertices of its own, as an STL file does. */
static void separate(const mesh *joined, mesh *m) {
    m->vertex_count = 0;
    m->triangle_count = 0;
    for (int k = 0; k < joined->triangle_count; k++) {
        for (int place = 0; place < 3; place++) {
            const double *vertex = joined->vertices[joined->triangles[k][place]];
            add_vertex(m, vertex[0], vertex[1], vertex[2]);
        }
        add_triangle(m, 3 * k, 3 * k + 1, 3 * k + 2);
    }
}

/* What is read back from a table. */
typedef struct {
    abut_polytope_mesh counts;
    double vertices[MAX_VERTICES][3];
    double planes[MAX_TRIANGLES][4];
    int32_t face_sizes[MAX_TRIANGLES];
    int32_t indices[3 * MAX_TRIANGLES];
} body;

static const body *make_body(const abut_hull_info *info) {
    static body made;
    abut_error error = {ABUT_OK, ""};
    abut_shapes *hull = abut_hull(info, &error);
    cr_assert(hull, "%s", error.message);
    made.counts = abut_default_polytope_mesh();
    cr_assert(abut_shapes_read_polytope(hull, 0, &made.counts, NULL) == ABUT_OK);
    made.counts.vertices = *made.vertices;
    made.counts.face_planes = *made.planes;
    made.counts.face_sizes = made.face_sizes;
    made.counts.indices = made.indices;
    cr_assert(abut_shapes_read_polytope(hull, 0, &made.counts, NULL) == ABUT_OK);
    abut_shapes_destroy(hull);
    return &made;
}

/* Every vertex of the body is one of the mesh's, every face lies in a plane that the mesh touches
 * and does not cross, and every edge has one reverse. That makes it the hull. */
static void assert_is_hull_of(const mesh *m, const body *b, double tolerance) {
    for (int k = 0; k < b->counts.n_vertices; k++) {
        double nearest = INFINITY;
        for (int other = 0; other < m->vertex_count; other++) {
            nearest = fmin(nearest, distance_between(b->vertices[k], m->vertices[other]));
        }
        ASSERT_NEAR(nearest, 0, tolerance);
    }
    int64_t count = b->counts.n_vertices;
    char *uses = zeroed(count * count, 1);
    const int32_t *loop = b->indices;
    for (int face = 0; face < b->counts.n_faces; loop += b->face_sizes[face++]) {
        const double *plane = b->planes[face];
        ASSERT_NEAR(norm(plane), 1, 1e-15);
        for (int k = 0; k < m->vertex_count; k++) {
            cr_assert(dot(plane, m->vertices[k]) <= plane[3] + tolerance, "a vertex is outside");
        }
        for (int k = 0; k < b->face_sizes[face]; k++) {
            ASSERT_NEAR(dot(plane, b->vertices[loop[k]]), plane[3], tolerance);
            uses[loop[k] * count + loop[(k + 1) % b->face_sizes[face]]]++;
        }
    }
    bool is_closed = count - b->counts.n_indices / 2 + b->counts.n_faces == 2;
    for (int64_t edge = 0; edge < count * count; edge++) {
        is_closed &= uses[edge] <= 1 && uses[edge] == uses[edge % count * count + edge / count];
    }
    free(uses);
    cr_assert(is_closed, "the faces do not close up");
}

static void assert_counts(const abut_hull_info *info, int vertices, int faces) {
    const abut_polytope_mesh *counts = &make_body(info)->counts;
    cr_assert(counts->n_vertices == vertices && counts->n_faces == faces,
              "it has %d vertices and %d faces, not %d and %d", (int)counts->n_vertices,
              (int)counts->n_faces, vertices, faces);
}

static void assert_refused(const abut_hull_info *info, abut_result code, const char *words) {
    abut_error error = {ABUT_OK, ""};
    cr_assert(!abut_hull(info, &error) && error.code == code, "\"%s\" was not refused", words);
    ASSERT_SAYS(error, words);
}

static void assert_mesh_refused(const mesh *m, const char *words) {
    abut_hull_info info = info_of(m);
    assert_refused(&info, ABUT_ERROR_ARGUMENT, words);
}

#define FORMS 2
static mesh shape;
static mesh other_form;

Test(hulls, flat_faces_are_merged_in_every_form_of_a_mesh) {
    uint64_t seed = 1;
    for (int sides = 3; sides <= 48; sides += 5) {
        make_can(&shape, sides);
        turn_and_move(&shape, &seed, sides % 2 ? 1 : 1e-4, 10 * pick(&seed, 2));
        mix_windings(&shape, &seed);
        separate(&shape, &other_form);
        const mesh *forms[FORMS] = {&shape, &other_form};
        for (int k = 0; k < FORMS; k++) {
            abut_hull_info info = info_of(forms[k]);
            assert_counts(&info, 2 * sides, sides + 2);
            assert_is_hull_of(&shape, make_body(&info), 1e-13);
        }
    }
}

/* A ball's distance must be that of a plane which touches the vertices, and of its witness. */
static void assert_queries_see_hull_of(const mesh *m, uint64_t *seed) {
    enum { DIRECTIONS = 50 };
    const double tolerance = 1e-8;
    abut_hull_info info = info_of(m);
    abut_shapes *hull = abut_hull(&info, NULL);
    abut_shapes *ball = abut_sphere(1, NULL);
    cr_assert(hull);
    const body *b = make_body(&info);
    for (int trial = 0; trial < DIRECTIONS; trial++) {
        /* Every second ball is over a face, where the dents are. */
        double position[3];
        random_unit(seed, position, 3);
        const double *direction =
            trial % 2 ? position : b->planes[pick(seed, (int)b->counts.n_faces)];
        for (int axis = 0; axis < 3; axis++) {
            position[axis] = b->counts.center[axis] + 4 * direction[axis];
        }
        abut_pairs_state pairs = abut_default_pairs();
        pairs.shapes_a = hull;
        pairs.shapes_b = ball;
        pairs.pos_b = abut_single(position);
        double distance = NAN;
        double normal[3];
        double witness[3];
        abut_distances_state distances = abut_default_distances();
        distances.distance = abut_single(&distance);
        distances.normal = abut_rows(normal, 3);
        distances.witness_a = abut_rows(witness, 3);
        cr_assert(abut_distance(NULL, &pairs, &distances, NULL, NULL) == ABUT_OK);
        double highest = -INFINITY;
        for (int k = 0; k < m->vertex_count; k++) {
            highest = fmax(highest, dot(normal, m->vertices[k]));
        }
        ASSERT_NEAR(dot(normal, position) - 1 - highest, distance, tolerance);
        ASSERT_NEAR(distance_between(witness, position) - 1, distance, tolerance);
    }
    abut_shapes_destroy(hull);
    abut_shapes_destroy(ball);
}

/* Rounding leaves dents, which stay in the faces that are read back, but not in the body. */
Test(hulls, a_mesh_that_was_rounded_afterwards_gives_the_hull_of_its_vertices) {
    const double thicknesses[] = {1, 1e-2, 1e-4, 1e-7};
    uint64_t seed = 2;
    for (int trial = 0; trial < 40 / SAMPLE_DIVISOR; trial++) {
        make_can(&shape, 3 + pick(&seed, 40));
        turn_and_move(&shape, &seed, thicknesses[trial % COUNT(thicknesses)], 10 * pick(&seed, 2));
        round_to_float32(&shape);
        mix_windings(&shape, &seed);
        assert_queries_see_hull_of(&shape, &seed);
    }
}

Test(hulls, vertices_that_no_triangle_uses_are_left_out) {
    make_can(&shape, 4);
    add_vertex(&shape, 0.1, 0.2, 0.3);
    add_vertex(&shape, 5, 5, 5);
    abut_hull_info info = info_of(&shape);
    assert_counts(&info, 8, 6);
    ASSERT_NEAR(norm(make_body(&info)->counts.center), 0, 1e-15);
}

Test(hulls, may_be_flat_a_segment_or_a_point) {
    uint64_t seed = 3;
    const double one_side[][2] = {{0, 0}, {0.4, 0}, {1, 0}};
    revolve(&shape, *one_side, COUNT(one_side), 7);
    make_can(&other_form, 7);
    mesh *forms[FORMS] = {&shape, &other_form};
    for (int k = 0; k < FORMS; k++) {
        turn_and_move(forms[k], &seed, 0, 10);
        abut_hull_info info = info_of(forms[k]);
        assert_counts(&info, 7, 2);
        assert_is_hull_of(forms[k], make_body(&info), 1e-13);
    }
    abut_hull_info info = abut_default_hull_info();
    info.vertices = (const double[]){1, 2, 3, 1, 2, 3, 3, 6, 9, 2, 4, 6};
    info.n_vertices = 4;
    assert_counts(&info, 2, 0);
    ASSERT_NEAR(distance_between(make_body(&info)->counts.center, (double[]){2, 4, 6}), 0, 1e-15);
    info.n_vertices = 2;
    assert_counts(&info, 1, 0);
}

Test(hulls, bare_points_need_qhull) {
    uint64_t seed = 4;
    const double thicknesses[] = {1, 1e-4, 1e-9, 0};
    for (int k = 0; k < COUNT(thicknesses); k++) {
        make_can(&shape, 20);
        add_vertex(&shape, 0.1, 0.2, 0.3);
        turn_and_move(&shape, &seed, thicknesses[k], 10);
        shape.triangle_count = 0;
        abut_hull_info info = info_of(&shape);
        if (!HAS_QHULL) {
            assert_refused(&info, ABUT_ERROR_UNAVAILABLE, "needs Qhull");
            continue;
        }
        assert_counts(&info, thicknesses[k] > 0 ? 40 : 20, thicknesses[k] > 0 ? 22 : 2);
        round_to_float32(&shape);
        assert_is_hull_of(&shape, make_body(&info), 1e-13);
    }
}

Test(hulls, the_scale_leaves_the_radius_as_it_is) {
    make_can(&shape, 5);
    abut_hull_info info = info_of(&shape);
    info.scale = 2;
    for (int sizes = 1; sizes <= 2; sizes++) {
        abut_shapes *hull = abut_hull(&info, NULL);
        abut_shapes *ball = abut_sphere(1, NULL);
        cr_assert(abut_shapes_size_count(hull) == sizes);
        abut_pairs_state pairs = abut_default_pairs();
        pairs.shapes_a = hull;
        pairs.shapes_b = ball;
        pairs.pos_b = abut_single((const double[]){0.1, 0.2, 5});
        double distance = NAN;
        abut_distances_state distances = abut_default_distances();
        distances.distance = abut_single(&distance);
        cr_assert(abut_distance(NULL, &pairs, &distances, NULL, NULL) == ABUT_OK);
        ASSERT_NEAR(distance, 2 - info.radius, 1e-12);
        abut_shapes_destroy(hull);
        abut_shapes_destroy(ball);
        info.radius = 0.25;
    }
}

Test(hulls, meshes_that_are_not_convex_are_refused) {
    const double cup[][2] = {{0, -1}, {1, -1}, {1, 1}, {0.5, 1}, {0, 0.9}};
    revolve(&shape, *cup, COUNT(cup), 8);
    assert_mesh_refused(&shape, "not convex: it has a dent");

    /* No one edge of this waist has a dent of a thousandth of its length. */
    double spool[40][2] = {{0, -1}, [39] = {0, 1}};
    for (int ring = 1; ring < COUNT(spool) - 1; ring++) {
        spool[ring][1] = (ring - 19.5) / 18.5;
        spool[ring][0] = 0.9 + 0.1 * spool[ring][1] * spool[ring][1];
    }
    revolve(&shape, *spool, COUNT(spool), 8);
    assert_mesh_refused(&shape, "not convex: it has a hollow");

    const double ring[][2] = {{1, 0}, {2, 0}, {2, 1}, {1, 0}};
    revolve(&shape, *ring, COUNT(ring), 8);
    assert_mesh_refused(&shape, "not convex: it has a hole");

    const double washer[][2] = {{1, 0}, {2, 0}};
    revolve(&shape, *washer, COUNT(washer), 8);
    assert_mesh_refused(&shape, "not convex: it is flat");

    const double twins[][2] = {{0, 0}, {1, 1}, {0, 2}, {0, 3}, {1, 4}, {0, 5}};
    revolve(&shape, *twins, COUNT(twins), 8);
    assert_mesh_refused(&shape, "not convex: it is in more than one piece");
}

Test(hulls, meshes_that_are_not_closed_are_refused) {
    const double open_can[][2] = {{0, -1}, {1, -1}, {1, 1}};
    revolve(&shape, *open_can, COUNT(open_can), 8);
    assert_mesh_refused(&shape, "is in only one triangle");
    make_can(&shape, 8);
    const int32_t *repeated = shape.triangles[shape.triangle_count / 2];
    add_triangle(&shape, repeated[0], repeated[1], repeated[2]);
    assert_mesh_refused(&shape, "is in more than two triangles");
}

#define ASSERT_REFUSED_WITH(member, value, words)             \
    do {                                                      \
        abut_hull_info changed = info_of(&shape);             \
        changed.member = value;                               \
        assert_refused(&changed, ABUT_ERROR_ARGUMENT, words); \
    } while (0)

Test(hulls, bad_arguments_are_refused) {
    make_can(&shape, 4);
    assert_refused(NULL, ABUT_ERROR_ARGUMENT, "info is NULL");
    ASSERT_REFUSED_WITH(struct_size, 0, "struct_size");
    ASSERT_REFUSED_WITH(vertices, NULL, "vertices is NULL");
    ASSERT_REFUSED_WITH(triangles, NULL, "triangles is NULL");
    ASSERT_REFUSED_WITH(n_vertices, 0, "n_vertices is 0");
    ASSERT_REFUSED_WITH(n_vertices, ABUT_MAX_MESH_SIZE + 1, "16777216");
    ASSERT_REFUSED_WITH(n_triangles, -1, "n_triangles is -1");
    ASSERT_REFUSED_WITH(n_triangles, ABUT_MAX_MESH_SIZE + 1, "16777216");
    ASSERT_REFUSED_WITH(n_vertices, 5, "triangle 0 has the index 5");
    ASSERT_REFUSED_WITH(scale, 0, "scale is 0");
    ASSERT_REFUSED_WITH(radius, NAN, "radius");
    ASSERT_REFUSED_WITH(center, ((const double[]){0, 0, 1}), "not inside the hull");
    ASSERT_REFUSED_WITH(center, ((const double[]){0, NAN, 0}), "center must be finite");
    shape.triangles[3][1] = -1;
    assert_mesh_refused(&shape, "triangle 3 has the index -1");
    shape.vertices[2][1] = INFINITY;
    assert_mesh_refused(&shape, "vertex 2 has the coordinate inf");
}

Test(hulls, only_a_polytope_is_read_back_and_only_into_enough_room) {
    make_can(&shape, 4);
    abut_hull_info info = info_of(&shape);
    abut_shapes *parts[] = {abut_sphere(1, NULL), abut_hull(&info, NULL)};
    abut_shapes *table = abut_shapes_join(parts, 2, NULL);
    abut_polytope_mesh read = abut_default_polytope_mesh();
    abut_error error = {ABUT_OK, ""};
    cr_assert(abut_shapes_read_polytope(table, 0, &read, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, "shape 0 is not a hull");
    cr_assert(abut_shapes_read_polytope(table, 2, &read, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, "index is 2");
    double vertices[8][3];
    read.vertices = *vertices;
    read.n_vertices = 7;
    cr_assert(abut_shapes_read_polytope(table, 1, &read, &error) == ABUT_ERROR_ARGUMENT);
    ASSERT_SAYS(error, "n_vertices is 7, but the polytope has 8");
    read.n_vertices = 8;
    cr_assert(abut_shapes_read_polytope(table, 1, &read, &error) == ABUT_OK);
    ASSERT_NEAR(norm(vertices[7]), sqrt(2), 1e-15);
    abut_shapes_destroy(parts[0]);
    abut_shapes_destroy(parts[1]);
    abut_shapes_destroy(table);
}
