/* Embeds the fat binaries that nvcc made, and the kernels' source for NVRTC. */
#define EMBED(symbol, file)                                \
    __asm__(".pushsection .rodata\n"                       \
            ".balign 64\n"                                 \
            ".globl " #symbol "\n"                         \
            ".hidden " #symbol "\n" #symbol ":\n"          \
            ".incbin \"" ABUT_IMAGE_FOLDER "/" file "\"\n" \
            ".byte 0\n"                                    \
            ".popsection\n")

EMBED(abut_cuda_image_32, "cuda_32.fatbin");
EMBED(abut_cuda_image_64, "cuda_64.fatbin");
EMBED(abut_cuda_source_32, "cuda_32.source");
EMBED(abut_cuda_source_64, "cuda_64.source");
