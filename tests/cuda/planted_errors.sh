#!/bin/sh
# Shows that the comparison can fail: each error planted in the float32 kernel must be caught.
# usage: planted_errors.sh KERNELS_FOLDER CHECK_PROGRAM NVCC FLAGS...
set -eu
kernels=$1 check=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

plant() { # file, sed script, what the failure says, and then the compiler
    rm -rf "$work/kernels"
    cp -r "$kernels" "$work/kernels"
    sed -i "$2" "$work/kernels/$1"
    if cmp -s "$kernels/$1" "$work/kernels/$1"; then
        echo "the error could not be planted in $1" && exit 1
    fi
    says=$3
    shift 3
    "$@" -DABUT_BITS=32 -I"$work/kernels" -ptx "$work/kernels/entry/cuda_newton.cu" -o "$work/planted.ptx"
    if EMULATOR_FLOAT32_PTX=$work/planted.ptx "$check" cuda 1 >"$work/log" 2>&1; then
        echo "the planted error was not caught" && exit 1
    fi
    grep -m 1 -E "$says" "$work/log" || { cat "$work/log" && exit 1; }
}

plant entry/cuda_thread.h 's/if (pair >= /if (pair > /' 'guard zone|may not' "$@"
plant newton/jacobians.h 's/put_column(to, &s->pairs, column/put_column(to, \&s->pairs, 5 - column/' 'FAILED.*float32: d_' "$@"
plant shapes/smooth/smooth_cone.h 's/REAL(1) + taper \* at.y.z/REAL(1.0001) + taper * at.y.z/' 'FAILED.*float32' "$@"
