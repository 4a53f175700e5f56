/* Embeds the fat binaries that nvcc made. */
#define EMBED(bits)                                                     \
    __asm__(".pushsection .rodata\n"                                    \
            ".balign 64\n"                                              \
            ".globl abut_cuda_image_" #bits "\n"                        \
            ".hidden abut_cuda_image_" #bits "\n"                       \
            "abut_cuda_image_" #bits ":\n"                              \
            ".incbin \"" ABUT_IMAGE_FOLDER "/cuda_" #bits ".fatbin\"\n" \
            ".popsection\n")

EMBED(32);
EMBED(64);
