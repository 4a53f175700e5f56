#!/bin/sh
# Runs clang-tidy on all C. The kernels are checked in each precision and with each lanes header.
# usage: tidy.sh BUILD_FOLDER
set -eu
{
    sed -n 's/^ *"file": "\(.*\.c\)",\?$/\1/p' "$1/compile_commands.json" | grep -v /kernels/ | sort -u |
        sed "s|^|-p $1 |"
    kernel="kernels/cpu.c -- -std=c11 -DABUT_KERNEL=abut_contact_scalar_32"
    lanes='-DABUT_LANES_HEADER=\"lanes'
    echo "$kernel -DABUT_BITS=64"
    if [ "$(uname -m)" = x86_64 ]; then
        echo "$kernel -DABUT_BITS=32 $lanes/avx2.h\\\" -mavx2 -mfma"
        echo "$kernel -DABUT_BITS=64 $lanes/avx512.h\\\" -mavx512f -mavx512dq"
    fi
    echo "$kernel -DABUT_BITS=32 $lanes/neon.h\\\" --target=aarch64-linux-gnu"
} | xargs -L 1 -P "$(nproc)" clang-tidy --quiet 2>&1 >&2 | grep -v 'warnings\? generated' >"$1/tidy.log" || true
cat "$1/tidy.log"
! grep -q . "$1/tidy.log"
