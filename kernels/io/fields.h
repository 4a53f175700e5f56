/* Moving lanes to and from the caller's strided arrays. */
#ifndef ABUT_IO_FIELDS_H
#define ABUT_IO_FIELDS_H

#include "abi/pair_job.h"
#include "math/vector3.h"

/* Which pair each lane holds. Spare lanes repeat another's pair, and so store the same bits. */
typedef struct {
    long long inner[LANES], outer[LANES];
    bool consecutive; /* along the inner axis */
} lane_items;

INLINE long long offset_of(const field *f, const lane_items *pairs, int lane) {
    return pairs->inner[lane] * f->inner_stride + pairs->outer[lane] * f->outer_stride;
}

INLINE void reload_addresses(lane_items *pairs) { pairs->inner[0] = opaque_index(pairs->inner[0]); }

INLINE bool contiguous(const field *f, const lane_items *pairs) {
    return LANES == 1 || (pairs->consecutive && f->inner_stride == 1);
}

/* A solve walks more planes at once than a processor can follow by itself. */
INLINE void fetch_ahead(const scalar *at) {
#if LANES > 1
    __builtin_prefetch((const char *)at + 128);
#else
    (void)at;
#endif
}

/* Where each lane's part of a field starts. */
INLINE void locate_lanes(const field *f, const lane_items *pairs, scalar *data, scalar **result) {
    scalar *first = data + offset_of(f, pairs, 0);
    if (pairs->consecutive) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            result[lane] = first + lane * f->inner_stride;
        }
    } else {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            result[lane] = data + offset_of(f, pairs, lane);
        }
    }
}

/* Reads the first `count` components. */
STAGE void read_reals(const field *f, const lane_items *pairs, int count, real *result) {
    const scalar *data = (const scalar *)f->data;
    if (contiguous(f, pairs)) {
        data += offset_of(f, pairs, 0);
        for (int k = 0; k < count; k++) {
            result[k] = load_lanes(data + k * f->component_stride);
            fetch_ahead(data + k * f->component_stride);
        }
        return;
    }
    scalar *from[LANES];
    locate_lanes(f, pairs, (scalar *)f->data, from);
    int k = 0;
    for (; k < count && count >= 4 && f->component_stride == 1; k += 4) {
        k = k + 4 <= count ? k : count - 4; /* the last four may overlap those before */
        const scalar *four[LANES];
        UNROLLED for (int lane = 0; lane < LANES; lane++) { four[lane] = from[lane] + k; }
        gather_fours(four, result + k);
    }
    for (; k < count; k++) {
        real value = REAL(0);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            LANE(value, lane) = from[lane][k * f->component_stride];
        }
        result[k] = value;
    }
}

INLINE void read_reals_from(const field *f, const lane_items *pairs, int first, int count,
                            real *result) {
    field rest = *f;
    rest.data = (scalar *)f->data + first * f->component_stride;
    read_reals(&rest, pairs, count, result);
}

/* Writes components first, first + step, and so on. Lanes that are not `ok` get `otherwise`. */
STAGE void write_reals(const field *f, const lane_items *pairs, int first, int step, int count,
                       const real *values, mask ok, real otherwise) {
    scalar *data = (scalar *)f->data + first * f->component_stride;
    long long stride = step * f->component_stride;
    if (contiguous(f, pairs)) {
        data += offset_of(f, pairs, 0);
        for (int k = 0; k < count; k++) {
            store_lanes(data + k * stride, choose(ok, values[k], otherwise));
            fetch_ahead(data + k * stride);
        }
        return;
    }
    scalar *to[LANES];
    locate_lanes(f, pairs, data, to);
    int k = 0;
    for (; k < count && count >= 4 && stride == 1; k += 4) {
        k = k + 4 <= count ? k : count - 4;
        scalar *four[LANES];
        real kept[4];
        UNROLLED for (int lane = 0; lane < LANES; lane++) { four[lane] = to[lane] + k; }
        UNROLLED for (int part = 0; part < 4; part++) {
            kept[part] = choose(ok, values[k + part], otherwise);
        }
        scatter_fours(four, kept);
    }
    for (; k < count; k++) {
        real value = choose(ok, values[k], otherwise);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            to[lane][k * stride] = LANE(value, lane);
        }
    }
}

/* An absent field reads as zero. */
INLINE vector read_vector(const field *f, const lane_items *pairs) {
    if (!f->data) {
        return zero_vector();
    }
    real parts[3];
    read_reals(f, pairs, 3, parts);
    return make_vector(parts[0], parts[1], parts[2]);
}

/* A failed pair's derivatives are zero. */
INLINE void write_derivatives(const field *f, const lane_items *pairs, int first, int step,
                              int count, const real *values, mask ok) {
    if (f->data) {
        write_reals(f, pairs, first, step, count, values, ok, REAL(0));
    }
}

INLINE void store_integer(void *data, bool is_byte, long long at, scalar value) {
    if (is_byte) {
        ((unsigned char *)data)[at] = (unsigned char)(int)value;
    } else {
        ((int *)data)[at] = (int)value;
    }
}

INLINE void write_integer_field(const field *f, const lane_items *pairs, bool are_bytes,
                                real values) {
    void *data = f->data;
    if (data && contiguous(f, pairs)) {
        long long first = offset_of(f, pairs, 0);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            store_integer(data, are_bytes, first + lane, LANE(values, lane));
        }
    } else if (data) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            store_integer(data, are_bytes, offset_of(f, pairs, lane), LANE(values, lane));
        }
    }
}

INLINE void write_integers(const field *f, const lane_items *pairs, real values) {
    write_integer_field(f, pairs, false, values);
}

INLINE void write_booleans(const field *f, const lane_items *pairs, mask truths) {
    write_integer_field(f, pairs, true, one_if(truths));
}

#endif
