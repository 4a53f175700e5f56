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

need_test_tools() {
    need_compiler
    need c++:g++ git:git pkg-config:pkg-config
    has_criterion || install_packages libcriterion-dev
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
