/* Compiles a kernel together with users' own shapes, through NVRTC. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_COMPILER_H
#define ABUT_SOURCE_BACKENDS_CUDA_COMPILER_H

#include "abut/core.h"
#include "abut/shapes.h"

/* Makes PTX from a kernel's source and every user's shape in the two sides' tables. The caller sets
 * `ptx` to NULL first, and frees it even after a failure. */
abut_result abut_compile_user_shapes(const char *kernel_source, const abut_shapes *const tables[2],
                                     char **ptx, abut_error *error);

#endif
