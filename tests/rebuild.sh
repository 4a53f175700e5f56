#!/bin/sh
# Runs tests in a second build: with sanitizers, or for NEON under emulation.
# usage: rebuild.sh address|thread|neon SOURCE_FOLDER BUILD_FOLDER
set -eu
kind=$1 source=$2 folder=$3
configure() { cmake -S "$source" -B "$folder" -DABUT_WERROR=ON "$@" >/dev/null; }

case $kind in
address)
    configure -DABUT_SANITIZE=address,undefined,float-cast-overflow -DABUT_TESTS=ON -DABUT_CUDA_ARCHITECTURES=75
    cmake --build "$folder" >/dev/null
    ctest --test-dir "$folder" --output-on-failure --no-tests=error -E cuda_gpu
    ;;
thread)
    # Criterion maps memory where this sanitizer keeps its own, so the threads have a plain program.
    configure -DABUT_SANITIZE=thread -DABUT_CUDA=OFF
    cmake --build "$folder" --target abut_check_threads >/dev/null
    TSAN_OPTIONS=die_after_fork=0 setarch -R "$folder/abut_check_threads"
    ;;
neon)
    configure -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DABUT_CUDA=OFF
    cmake --build "$folder" --target abut_check_backend >/dev/null
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$folder/abut_check_backend" neon
    ;;
esac
