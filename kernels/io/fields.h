/* Moving lanes to and from the caller's strided arrays. */
#ifndef ABUT_IO_FIELDS_H
#define ABUT_IO_FIELDS_H

#include "abi/field.h"
#include "math/vector3.h"
#include "simd/lanes.h"

/* Which item of the fields each lane holds: a pair, a geom or a candidate. Spare lanes repeat
 * another lane's item, and so store the same bits. */
typedef struct {
    long long inner[LANES], outer[LANES];
    bool consecutive; /* along the inner axis */
} lane_items;

INLINE void set_consecutive_items(long long inner, long long outer, lane_items *items) {
    for (long long lane = 0; lane < LANES; lane++) {
        items->inner[lane] = inner + lane;
        items->outer[lane] = outer;
    }
    items->consecutive = true;
}

INLINE long long offset_of(const field *f, const lane_items *items, int lane) {
    return items->inner[lane] * f->inner_stride + items->outer[lane] * f->outer_stride;
}

/* Makes a GPU work out every address from these items again, rather than hold them in registers. */
INLINE void reload_addresses(lane_items *items) { items->inner[0] = opaque_index(items->inner[0]); }

/* Whether each component is one vector in memory, as in a structure of arrays. */
INLINE bool contiguous(const field *f, const lane_items *items) {
    return LANES == 1 || (items->consecutive && f->inner_stride == 1);
}

/* Whether the lanes' x, y and z are packed together, as in an array of [item, 3]. */
INLINE bool has_packed_triples(const field *f, const lane_items *items) {
    return LANES > 1 && items->consecutive && f->inner_stride == 3 && f->component_stride == 1;
}

/* A solve walks more arrays at once than a processor can follow by itself. */
#define CACHE_LINE 64
#define PREFETCH_BYTES (2LL * CACHE_LINE)

INLINE void fetch_ahead(const scalar *at) {
#if LANES > 1
    __builtin_prefetch((const char *)at + PREFETCH_BYTES);
#else
    (void)at;
#endif
}

/* Where each lane's part of a field starts. */
INLINE void locate_lanes(const field *f, const lane_items *items, scalar *data, scalar **result) {
    scalar *first = data + offset_of(f, items, 0);
    if (items->consecutive) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            result[lane] = first + lane * f->inner_stride;
        }
    } else {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            result[lane] = data + offset_of(f, items, lane);
        }
    }
}

/* Reads the first `count` components. */
OUTLINED_ON_CPU void read_reals(const field *f, const lane_items *items, int count, real *result) {
    const scalar *data = (const scalar *)f->data;
    if (contiguous(f, items)) {
        data += offset_of(f, items, 0);
        for (int k = 0; k < count; k++) {
            result[k] = load_lanes(data + k * f->component_stride);
            fetch_ahead(data + k * f->component_stride);
        }
        return;
    }
    if (count == 3 && has_packed_triples(f, items)) {
        load_triples(data + offset_of(f, items, 0), result);
        return;
    }
    if (items->consecutive && f->inner_stride == 0) {
        data += offset_of(f, items, 0);
        for (int k = 0; k < count; k++) {
            result[k] = splat(data[k * f->component_stride]);
        }
        return;
    }
    scalar *from[LANES];
    locate_lanes(f, items, (scalar *)f->data, from);
    if (count == 3 && f->component_stride == 1) {
        gather_threes((const scalar *const *)from, result);
        return;
    }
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

/* Reads `count` components from `first` on. */
INLINE void read_reals_from(const field *f, const lane_items *items, int first, int count,
                            real *result) {
    field rest = *f;
    rest.data = (scalar *)f->data + first * f->component_stride;
    read_reals(&rest, items, count, result);
}

/* Writes a row of `count` components for each lane, where the rows follow each other in memory. It
 * fetches the rows of the next call but one, since these stores do not come in order. */
INLINE void write_rows(scalar *first, int count, const real *values, mask ok, real otherwise) {
    const int block = count * LANES;
    for (int k = 0; k < block; k += CACHE_LINE / (int)sizeof(scalar)) {
        fetch_ahead(first + 2LL * block + k);
    }
    if (count == 3) {
        const real kept[3] = {choose(ok, values[0], otherwise), choose(ok, values[1], otherwise),
                              choose(ok, values[2], otherwise)};
        store_triples(first, kept);
        return;
    }
    for (int k = 0; k < count && count < 3; k++) {
        const real value = choose(ok, values[k], otherwise);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            first[lane * count + k] = LANE(value, lane);
        }
    }
    for (int k = 0; k < count && count > 3; k += 4) {
        k = k + 4 <= count ? k : count - 4;
        scalar *four[LANES];
        real kept[4];
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            four[lane] = first + (lane * count + k);
        }
        UNROLLED for (int part = 0; part < 4; part++) {
            kept[part] = choose(ok, values[k + part], otherwise);
        }
        scatter_fours(four, kept);
    }
}

/* Writes components first, first + step, and so on. Lanes that are not `ok` get `otherwise`. */
OUTLINED_ON_CPU void write_reals(const field *f, const lane_items *items, int first, int step,
                                 int count, const real *values, mask ok, real otherwise) {
    scalar *data = (scalar *)f->data + first * f->component_stride;
    long long stride = step * f->component_stride;
    if (contiguous(f, items)) {
        data += offset_of(f, items, 0);
        for (int k = 0; k < count; k++) {
            store_lanes(data + k * stride, choose(ok, values[k], otherwise));
            fetch_ahead(data + k * stride);
        }
        return;
    }
    if (items->consecutive && stride == 1 && f->inner_stride == count) {
        write_rows(data + offset_of(f, items, 0), count, values, ok, otherwise);
        return;
    }
    scalar *to[LANES];
    locate_lanes(f, items, data, to);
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
INLINE vector read_vector(const field *f, const lane_items *items) {
    if (!f->data) {
        return zero_vector();
    }
    real parts[3];
    read_reals(f, items, 3, parts);
    return make_vector(parts[0], parts[1], parts[2]);
}

/* As write_reals, if the field is present, with zeros where it is not `ok`. That is what a failed
 * pair has for its derivatives and its warm state. */
INLINE void write_or_zero(const field *f, const lane_items *items, int first, int step, int count,
                          const real *values, mask ok) {
    if (f->data) {
        write_reals(f, items, first, step, count, values, ok, REAL(0));
    }
}

INLINE void store_integer(void *data, bool is_byte, long long at, scalar value) {
    if (is_byte) {
        ((unsigned char *)data)[at] = (unsigned char)(int)value;
    } else {
        ((int *)data)[at] = (int)value;
    }
}

INLINE void write_integer_field(const field *f, const lane_items *items, bool are_bytes,
                                real values) {
    void *data = f->data;
    if (data && contiguous(f, items)) {
        long long first = offset_of(f, items, 0);
        if (are_bytes) {
            store_as_bytes((unsigned char *)data + first, values);
        } else {
            store_as_integers((int *)data + first, values);
        }
    } else if (data) {
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            store_integer(data, are_bytes, offset_of(f, items, lane), LANE(values, lane));
        }
    }
}

INLINE void write_integers(const field *f, const lane_items *items, real values) {
    write_integer_field(f, items, false, values);
}

INLINE void write_booleans(const field *f, const lane_items *items, mask truths) {
    write_integer_field(f, items, true, one_if(truths));
}

#endif
