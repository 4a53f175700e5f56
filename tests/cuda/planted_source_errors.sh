#!/bin/sh
# Plants errors in the source of the float32 Newton kernel, each of which must be caught. These are
# slips that planted_errors.sh cannot make in PTX. Each takes a compile, so this is a slow test.
# usage: planted_source_errors.sh READ_IMAGE_PROGRAM IMAGE_FOLDER CHECK_PROGRAM KERNELS_FOLDER NVCC FLAGS...
set -eu
read_image=$1
images=$2
check=$3
kernels=$4
shift 4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export EMULATOR_ORIGINAL_PTX="$work/original.ptx" EMULATOR_PLANTED_PTX="$work/planted.ptx"
"$read_image" ptx "$images/newton_32.fatbin" >"$EMULATOR_ORIGINAL_PTX"

plant() { # file, sed script, what the failure says, and then the compiler
    rm -rf "$work/kernels"
    cp -r "$kernels" "$work/kernels"
    sed -i "$2" "$work/kernels/$1"
    if cmp -s "$kernels/$1" "$work/kernels/$1"; then
        echo "the error could not be planted in $1" && exit 1
    fi
    says=$3
    shift 3
    "$@" -DABUT_BITS=32 -I"$work/kernels" -ptx "$work/kernels/entry/cuda_newton.cu" -o "$EMULATOR_PLANTED_PTX"
    if "$check" cuda 1 newton 32 >"$work/log" 2>&1; then
        echo "the planted error was not caught" && exit 1
    fi
    grep -m 1 -E "$says" "$work/log" || { cat "$work/log" && exit 1; }
}

plant entry/cuda_thread.h 's/if (pair >= /if (pair > /' 'guard zone|may not|race' "$@"
plant newton/jacobians.h 's/put_column(to, &s->items, column/put_column(to, \&s->items, 5 - column/' 'FAILED.*float32: d_' "$@"
plant shapes/smooth/smooth_cone.h 's/REAL(1) + taper \* at.y.z/REAL(1.0001) + taper * at.y.z/' 'FAILED.*float32' "$@"
