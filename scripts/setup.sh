# What the jobs of ./run need, installed with apt-get if it is missing.

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Please install the equivalents of these Debian packages, and run this again: $*" >&2
        exit 1
    fi
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing $*" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need COMMAND:PACKAGE...
need() {
    local missing=() each
    for each in "$@"; do
        command -v "${each%%:*}" >/dev/null || missing+=("${each#*:}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

need_compiler() { need cc:build-essential make:make cmake:cmake; }

has_criterion() { pkg-config --exists criterion 2>/dev/null; }

need_qhull() {
    need pkg-config:pkg-config
    pkg-config --exists qhull_r || install_packages libqhull-dev
}

need_test_tools() {
    need_compiler
    need c++:g++ git:git pkg-config:pkg-config
    has_criterion || install_packages libcriterion-dev
    need_qhull
    if [ "$(uname -m)" = x86_64 ]; then
        need aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu qemu-aarch64:qemu-user
        [ -e /usr/aarch64-linux-gnu/include/stdio.h ] || install_packages libc6-dev-arm64-cross
    fi
}

# build FOLDER TARGET [CMAKE OPTIONS...] shows its log only if it fails.
build() {
    local folder=$1 target=$2
    shift 2
    mkdir -p "$folder"
    echo "Building $target in $folder/" >&2
    if ! { cmake -S . -B "$folder" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" &&
        cmake --build "$folder" --target "$target" -j "$(nproc)"; } >"$folder/build.log" 2>&1; then
        cat "$folder/build.log" >&2
        exit 1
    fi
}

# build_here TARGET [CMAKE OPTIONS...] builds in build/, with machine code for one GPU: this machine's, or
# else an H100. That is far sooner than for all five. A driver compiles the PTX for any other.
build_here() {
    local chip
    chip=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .) || true
    nvcc --list-gpu-code 2>/dev/null | grep -x "sm_$chip" >/dev/null || chip=90
    build build "$@" -DABUT_CUDA_ARCHITECTURES="$chip"
}

# A private Python with CPU builds of the frameworks. PyPI's torch is several GB, so conda-forge's is
# preferred where micromamba is at hand.
python_bin=$PWD/build-python/env/bin
need_python() {
    need_compiler
    need c++:g++
    cmp -s scripts/requirements.txt build-python/requirements.txt && return
    echo "Setting up Python in build-python/env" >&2
    rm -rf build-python/env
    if command -v micromamba >/dev/null; then
        micromamba create -y -q -p "$PWD/build-python/env" -c conda-forge python=3.12 pip pytorch-cpu >/dev/null
    else
        python3 -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
            install_packages python3-venv python3-dev
        python3 -m venv build-python/env
        "$python_bin/python" -m pip install -q torch
    fi
    "$python_bin/python" -m pip install -q --root-user-action=ignore -r scripts/requirements.txt
    cp scripts/requirements.txt build-python/
}

# install_package PYTHON [PIP OPTIONS...] builds abut with that Python's own build tools.
install_package() {
    echo "Building the Python package" >&2
    "$1" -m pip install -q --root-user-action=ignore --no-build-isolation --no-deps \
        -Ccmake.define.ABUT_WERROR=ON "${@:2}" .
}

# The package links the library that the C tests use, so that the kernels are compiled only once.
need_package() {
    need_python
    build_here abut_static
    install_package "$python_bin/python" -Cbuild-dir=build-python/cmake \
        -Ccmake.define.ABUT_PREBUILT_LIBRARY="$PWD/build/libabut.a"
}

need_ipopt() {
    need pkg-config:pkg-config
    pkg-config --exists ipopt || install_packages coinor-libipopt-dev
    "$python_bin/python" -m pip install -q --root-user-action=ignore cyipopt
}
