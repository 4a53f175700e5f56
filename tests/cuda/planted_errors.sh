#!/bin/sh
# Shows that the proofs of the CUDA kernels can fail. Each error is planted in one stage of the built
# float32 PTX, so nothing is compiled, and the emulator runs that in place of the original.
# usage: planted_errors.sh READ_IMAGE_PROGRAM IMAGE_FOLDER CHECK_PROGRAM
set -eu
read_image=$1
images=$2
check=$3
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export EMULATOR_ORIGINAL_PTX="$work/original.ptx" EMULATOR_PLANTED_PTX="$work/planted.ptx"

# Factors, as PTX writes them.
unchanged=0f3F800000 # 1
slight=0f3F800400    # 1 + 2^-13
small=0f3F840000     # 1 + 2^-5
gross=0f3FC00000     # 1.5

run_planted() { # functions, opcode, factor
    awk -v functions="$1" -v opcode="$2" -v factor="$3" -f "$here/plant_error.awk" \
        "$EMULATOR_ORIGINAL_PTX" >"$EMULATOR_PLANTED_PTX" || exit 1
    "$check" cuda 1 "$kernel" 32 >"$work/log" 2>&1
}

# A factor of 1 must pass, or else a failure would say nothing about the error.
begin_kernel() {
    kernel=$1
    "$read_image" ptx "$images/${kernel}_32.fatbin" >"$EMULATOR_ORIGINAL_PTX"
    if ! run_planted . fma $unchanged; then
        cat "$work/log"
        echo "the $kernel kernel fails with no error planted"
        exit 1
    fi
}

plant() { # stage, functions, opcode, factor, and what the failure must say
    printf '%s, %s: ' "$kernel" "$1"
    if run_planted "$2" "$3" "$4" || ! grep -m 1 -E "^FAILED.*$5" "$work/log"; then
        cat "$work/log"
        echo "the planted error was not caught as expected"
        exit 1
    fi
}

begin_kernel newton
plant "arithmetic" kernel fma $slight "float32"
plant "outputs" kernel st $slight "float32"

# Refinement mends a small error of the search before it, so those errors have to be gross. A search
# finds a cube map's cell with a multiply-add, and an error in that would be a wild address.
begin_kernel convex
plant "GJK" gjk sub $gross "distance"
plant "EPA" '^epa' fma $gross "distance"
plant "growth LP" growth_lp sub $gross "growth"
plant "refinement" step_features fma $slight ""
plant "manifold" 'find_manifold' fma $small "manifold"
plant "Jacobians" 'columns' fma $small ": (dd?_|the product)"
plant "size gradient" 'size_gradient' st $small "d_measure_size"

begin_kernel scene
plant "placing" 'abut_place' fma $gross ""
plant "pair list" 'abut_pair_list' setp $gross "list.*missing"
plant "BVH" 'abut_bvh_(count|fill)' sub $gross "BVH.*missing"
plant "static BVH" 'abut_static_query' sub $gross "static.*missing"
plant "closed forms" 'abut_closed_form' fma $small ""
plant "narrow phase" 'solve_candidates' fma $small ""
plant "manifolds" 'add_manifold_points' fma $small ""
plant "contacts" 'abut_contacts' st $small ""
plant "dense mode" 'write_measures' fma $small "dense"

begin_kernel composite
plant "nearest pieces" 'make_triangle_piece' st $small "distances"
plant "pieces' contacts" 'store_found' st $small "contacts"
plant "capsules on a field" 'measure_waiting_cells' fma $small "contacts"
plant "derivatives" 'write_tangents' st $small "contacts"
plant "rays at a field" 'cast_at_field' div $small "rays"
plant "rays at a convex body" 'cast_at_convex' fma $small "rays"
