#!/bin/sh
# Reads ptxas's report on the float32 kernels: no spills, no stack, no float64, 128 registers at most.
# usage: resources.sh SOURCE NVCC FLAGS...
set -eu
source=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$@" -DABUT_BITS=32 -ptx "$source" -o "$work/kernel.ptx"
if grep -m 3 '\.f64' "$work/kernel.ptx"; then
    echo "the float32 kernels hold float64 instructions" && exit 1
fi
for chip in sm_80 sm_90; do
    "$@" -DABUT_BITS=32 -code=$chip -cubin -Xptxas=-v,--warn-on-double-precision-use "$source" \
        -o "$work/kernel.cubin" 2>&1 | tee "$work/report"
    awk '/Compiling entry function/ { kernels++ }
         /^ +0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads/ { clean++ }
         /Used [0-9]+ registers/ && $5 <= 128 { small++ }
         /warning|error/ { bad++ }
         END { exit !(kernels > 0 && clean == kernels && small == kernels && !bad) }' "$work/report"
done
