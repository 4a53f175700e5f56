/* Describes how a call uses one of the caller's strided arrays, and checks that it can. */
#ifndef ABUT_SOURCE_CORE_FIELDS_H
#define ABUT_SOURCE_CORE_FIELDS_H

#include <stdint.h>

#include "abi/pair_fields.h"
#include "abut/contact.h"
#include "abut/core.h"

/* The length of an array that is indexed by abut_precision. */
#define PRECISION_COUNT 2

typedef enum { FIELD_READ, FIELD_WRITTEN } field_access;

typedef struct {
    const char *name; /* as errors give it, such as "pairs.pos_a" */
    abut_field array;
    int64_t items;  /* along pair_stride: pairs, geoms, contacts and so on */
    int components; /* of one item */
    int element;    /* ELEMENT_REAL, ELEMENT_INT32 or ELEMENT_BOOLEAN */
    field_access access;
} field_use;

static inline int bytes_per_real(abut_precision precision) {
    return (int)(precision == ABUT_FLOAT32 ? sizeof(float) : sizeof(double));
}

static inline int bytes_per_element(int element, abut_precision precision) {
    if (element == ELEMENT_REAL) {
        return bytes_per_real(precision);
    }
    return (int)(element == ELEMENT_INT32 ? sizeof(int32_t) : sizeof(uint8_t));
}

/* A matrix has nine components, and a quaternion four. */
static inline int rotation_components(abut_rotation_format format) {
    return format == ABUT_ROTATION_MATRIX ? 9 : 4;
}

/* Refuses an array that is misaligned, whose offsets would overflow, or that is written and has two
 * elements at one address. It cannot tell whether the caller's memory is large enough. */
abut_result abut_check_field(const field_use *use, int64_t n_envs, abut_precision precision,
                             abut_error *error);

#endif
