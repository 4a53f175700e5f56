#!/bin/sh
# Holds each built kernel, on every chip that it was built for, to a budget of registers and stack.
# usage: resources.sh READ_IMAGE_PROGRAM IMAGE_FOLDER
set -eu
read_image=$1
images=$2
failed=0

# Spills go on the stack, so a stack of 0 means that there are none. The driver reserves the stack for
# every thread that could be resident, so each kilobyte of it costs hundreds of megabytes.
check() { # image, a pattern of its kernels' names, most registers, most stack bytes
    report=$("$read_image" resources "$images/$1.fatbin")
    echo "$report" | awk -v image="$1" -v kernels="$2" -v registers="$3" -v stack="$4" '
        $4 !~ kernels { next }
        { print image, $4, $1 ":", $2, "of", registers, "registers,", $3, "of", stack, "stack bytes" }
        { found = 1 }
        $2 > registers || $3 > stack { print "FAILED: that is over the budget"; over = 1 }
        END { if (!found) print "FAILED:", image, "has no kernel", kernels; exit over || !found }' ||
        failed=1
}

check_float64() { # a float32 image, and its most float64 instructions
    ptx=$("$read_image" ptx "$images/$1.fatbin")
    count=$(echo "$ptx" | awk '$1 != ".reg" && /\.f64/ { count++ } END { print count + 0 }')
    if [ "$count" -gt "$2" ]; then
        echo "FAILED: $1 has $count float64 instructions, and may have $2"
        failed=1
    fi
}

# The budgets are the greatest figures from sm_75 to sm_120, with CUDA 13.0. Two blocks of a float64
# kernel fit in any count of registers. No budget of a float32 kernel of pairs or of
# scenes may go over 2048 bytes.
every=.
without_solver='^abut_(place|pair_list|bvh_.*|static_query|recall|closed_form|contacts|gather|.*_touching|.*_warm)$'
check newton_32 $every 128 0
check newton_64 $every 255 0
check convex_32 $every 128 2016
check convex_64 $every 255 3520
check scene_32 $every 128 1984
check scene_32 "$without_solver" 64 0
check scene_64 $every 255 3360
check scene_64 "$without_solver" 128 0
check composite_32 $every 128 2048
check composite_64 $every 255 3264

# A motion's search calls the convex solver, and so adds to its stack. These have been measured on sm_90 alone.
check motion_32 $every 128 3200
check motion_64 $every 255 5376

# A scene reads its margins and options as float64.
check_float64 newton_32 0
check_float64 convex_32 0
check_float64 scene_32 22
check_float64 composite_32 12
check_float64 motion_32 16
exit $failed
