#!/usr/bin/env bash
# Compiles each header of the kernels and the host alone, so that each includes what it uses.
# usage: check_headers.sh BUILD_FOLDER
set -euo pipefail

# The targets' headers are parts of lanes.h, and the other exception is CUDA C++.
ls kernels/*/*.h kernels/*/*/*.h src/*/*.h |
    grep -vE 'simd/(avx|cuda|neon|portable|single|vector)|entry/cuda_' |
    xargs -n 8 -P "$(nproc)" cc -std=c11 -fsyntax-only -Wall -Werror -Wno-unused-function -D_GNU_SOURCE \
        -DABUT_BITS=64 -DABUT_BACKEND=scalar -Iinclude -Ikernels -Isrc -I"$1/generated"
