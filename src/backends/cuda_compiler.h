/* Compiles the kernels together with users' own shapes, through NVRTC, which is loaded at run time.
 */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_COMPILER_H
#define ABUT_SOURCE_BACKENDS_CUDA_COMPILER_H

#include "abut/contact.h"

/* PTX for the pairs' precision and every user's shape in their two tables. The caller frees it. */
abut_result abut_compile_user_shapes(const char *kernel, const abut_pairs_state *pairs, char **ptx,
                                     abut_error *error);

#endif
