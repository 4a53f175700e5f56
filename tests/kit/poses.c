/* The poses that tests and benchmarks solve. */
#include "batch.h"
#include "oracle.h"

static void choose_shapes(batch *b, int64_t pair, uint64_t *seed) {
    int shapes = b->set->count;
    int64_t kinds = (int64_t)shapes * shapes;
    int64_t kind = kinds <= b->count ? pair * kinds / b->count : pick(seed, (int)kinds);
    int64_t first = kind / shapes;
    *edit(b, INDEX_A, pair) = (double)first;
    *edit(b, INDEX_B, pair) = (double)(kind % shapes);
}

/* A third of these directions lie along an axis or in a coordinate plane, as in a stack. */
static void align(uint64_t *seed, double *rotation, double *direction) {
    int decade = pick(seed, 7);
    int zeros = pick(seed, 6);
    int axis = pick(seed, 3);
    double half_angle = decade == 0 ? 0 : pow(10, -decade) / 2;
    random_unit(seed, rotation + 1, 3);
    combine(sin(half_angle), rotation + 1, 0, rotation + 1, rotation + 1);
    rotation[0] = cos(half_angle);
    for (int k = 0; k < zeros && zeros < 3; k++) {
        direction[(axis + k) % 3] = 0;
    }
    normalise(direction, 3);
}

batch random_batch(const shape_set *set, pose_kind kind, int64_t count, uint64_t seed) {
    batch b = {.set = set, .count = count};
    for (int64_t pair = 0; pair < count; pair++) {
        choose_shapes(&b, pair, &seed);
        double *position = edit(&b, POS_B, pair);
        double *rotation = edit(&b, ROT_B, pair);
        double reach = shape_of(&b, 0, pair)->outer + shape_of(&b, 1, pair)->outer;
        random_unit(&seed, position, 3);
        random_unit(&seed, rotation, 4);
        if (kind == ALIGNED_POSES) {
            align(&seed, rotation, position);
        }
        combine(reach * log_uniform(&seed, 0.2, 1.5), position, 0, position, position);
        if (kind == FREE_POSES) {
            double *origin = edit(&b, POS_A, pair);
            random_unit(&seed, edit(&b, ROT_A, pair), 4);
            random_unit(&seed, origin, 3);
            combine(reach, origin, 0, origin, origin);
            combine(1, origin, 1, position, position);
        }
    }
    return b;
}

/* The least and greatest distance from the centre to the surface, over a spread of directions. */
static void radial_range(const shape_spec *shape, double range[2]) {
    uint64_t seed = 1;
    range[0] = INFINITY;
    range[1] = 0;
    for (int k = 0; k < 4096; k++) {
        double direction[3];
        double gradient[3];
        random_unit(&seed, direction, 3);
        double radius = 1 / shape_gauge(shape, direction, gradient);
        range[0] = fmin(range[0], radius);
        range[1] = fmax(range[1], radius);
    }
}

batch sweep_batch(const shape_set *set, int64_t count, double time) {
    batch b = {.set = set, .count = count};
    double(*ranges)[2] = zeroed(set->count, sizeof *ranges);
    for (int k = 0; k < set->count; k++) {
        radial_range(&set->specs[k], ranges[k]);
    }
    uint64_t seed = 1;
    for (int64_t pair = 0; pair < count; pair++) {
        choose_shapes(&b, pair, &seed);
        const double *first = ranges[(int)*row(&b, INDEX_A, pair)];
        const double *second = ranges[(int)*row(&b, INDEX_B, pair)];
        double phase = 2 * M_PI * (100 * uniform(&seed) + time);
        double share = (1 + sin(sqrt(2) * phase)) / 2;
        double near = pow(0.1 * fmin(first[0], second[0]), 3);
        double far = pow(2 * fmax(first[1], second[1]), 3);
        double distance = cbrt(near + share * (far - near));
        double elevation = M_PI / 2 * sin(sqrt(3) * phase);
        double *position = edit(&b, POS_B, pair);
        double *rotation = edit(&b, ROT_B, pair);
        position[0] = distance * cos(elevation) * cos(sqrt(5) * phase);
        position[1] = distance * cos(elevation) * sin(sqrt(5) * phase);
        position[2] = distance * sin(elevation);
        rotation[0] = sin(sqrt(7) * phase);
        rotation[1] = cos(sqrt(11) * phase);
        rotation[2] = sin(sqrt(13) * phase);
        rotation[3] = cos(sqrt(17) * phase);
        normalise(rotation, 4);
    }
    free(ranges);
    return b;
}

batch shuffled(const batch *from, uint64_t seed, int64_t *order) {
    int64_t *list = order ? order : zeroed(from->count, sizeof *list);
    for (int64_t k = 0; k < from->count; k++) {
        int64_t other = pick(&seed, (int)k + 1);
        list[k] = other == k ? k : list[other];
        list[other] = k;
    }
    batch b = select_pairs(from, list, from->count);
    if (!order) {
        free(list);
    }
    return b;
}

void random_cotangents(batch *b, uint64_t seed) {
    for (int field = COTANGENT; field < ALPHA; field++) {
        double *values = edit(b, field, 0);
        for (int64_t k = 0; k < b->count * field_width(b, field); k++) {
            values[k] = (float)gaussian(&seed);
        }
    }
}
