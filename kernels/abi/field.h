/* The strided arrays that every job reads and writes, and the meaning of the integers in them.
 *
 * This folder is all that the host hands a kernel, and all of the kernels that the host sees. It
 * has no system headers on a GPU, so that NVRTC can read it. */
#ifndef ABUT_ABI_FIELD_H
#define ABUT_ABI_FIELD_H

/* Component k of item (inner, outer) is
 *
 *   data[inner * inner_stride + outer * outer_stride + k * component_stride].
 *
 * The host makes the inner axis the one that is closer in memory. An absent field has NULL data. */
typedef struct {
    void *data;
    long long inner_stride, outer_stride, component_stride;
} field;

/* The two bodies of a pair. Normals point from a to b. */
enum { SIDE_A, SIDE_B };

/* These are the public ABUT_ROTATION_ and ABUT_STATUS_ values, which the host checks. */
enum { ROTATION_WXYZ, ROTATION_XYZW, ROTATION_MATRIX };
enum {
    STATUS_BAD_POSE = 1 << 0,
    STATUS_BAD_SHAPE = 1 << 1,
    STATUS_NOT_CONVERGED = 1 << 2,
    STATUS_COINCIDENT = 1 << 8,
    STATUS_WITNESS_JACOBIAN_INVALID = 1 << 9,
    STATUS_NORMAL_JACOBIAN_INVALID = 1 << 10,
    STATUS_DEEP = 1 << 11,
    STATUS_CONTACTS_FULL = 1 << 12,
    STATUS_PAIRS_FULL = 1 << 13
};

#endif
