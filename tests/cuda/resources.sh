#!/bin/sh
# Holds each built kernel, on every chip that it was built for, to a budget of registers and stack.
# usage: resources.sh READ_IMAGE_PROGRAM IMAGE_FOLDER
set -eu
read_image=$1
images=$2
failed=0

# Spills go on the stack, so a stack of 0 means that there are none. The driver reserves the stack for
# every thread that could be resident, so each kilobyte of it costs hundreds of megabytes.
check() { # kernel, most registers, most stack bytes, and for float32 the most float64 instructions
    report=$("$read_image" resources "$images/$1.fatbin")
    echo "$report" | awk -v kernel="$1" -v registers="$2" -v stack="$3" '
        { print kernel, $4, $1 ":", $2, "of", registers, "registers,", $3, "of", stack, "stack bytes" }
        $2 > registers || $3 > stack { print "FAILED: that is over the budget"; over = 1 }
        END { exit over }' || failed=1
    if [ $# -gt 3 ]; then
        ptx=$("$read_image" ptx "$images/$1.fatbin")
        count=$(echo "$ptx" | awk '$1 != ".reg" && /\.f64/ { count++ } END { print count + 0 }')
        if [ "$count" -gt "$4" ]; then
            echo "FAILED: $1 has $count float64 instructions, and may have $4"
            failed=1
        fi
    fi
}

# The budgets are the greatest figures from sm_75 to sm_120, with CUDA 13.0. The float32 scene
# kernel reads its margins and options as float64. Two blocks of a float64 kernel fit in any count
# of registers.
check newton_32 128 0 0
check newton_64 255 0
check convex_32 128 9264 0
check convex_64 255 16096
check scene_32 128 10064 22
check scene_64 255 17632
exit $failed
