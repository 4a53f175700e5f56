/* The CUDA kernels that the build embeds in the library. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_IMAGES_H
#define ABUT_SOURCE_BACKENDS_CUDA_IMAGES_H

enum { KERNEL_NEWTON, KERNEL_CONVEX, KERNEL_SCENE, KERNEL_COMPOSITE, KERNEL_MOTION, KERNEL_COUNT };

typedef struct {
    const void *binary; /* a fat binary, with PTX for GPUs that it has no code for */
    const char *source; /* preprocessed into one text, for NVRTC to compile with users' shapes */
} cuda_image;

/* By kernel, then abut_precision. All are NULL in a build without CUDA. */
extern const cuda_image abut_cuda_images[KERNEL_COUNT][2];

#endif
