# ./run gpu: everything that only a GPU can show. It installs nothing.

if ! nvidia-smi --query-gpu=name,driver_version --format=csv,noheader; then
    echo "There is no GPU here. ./run test runs the CUDA kernels on an emulator instead." >&2
    exit 1
fi
incomplete=()

if has_criterion; then
    build build-gpu all -DABUT_CUDA=ON -DABUT_TESTS=ON
    ctest --test-dir build-gpu -R 'cuda_gpu|cuda_resources' --output-on-failure --no-tests=error -j 4
else
    incomplete+=("Criterion is missing, so the tests of driver use did not run; the comparison did.")
    build build-gpu all -DABUT_CUDA=ON -DABUT_TESTS=OFF
    build-gpu/abut_check_backend cuda 200
fi

if command -v compute-sanitizer >/dev/null; then
    for tool in "memcheck --leak-check full" initcheck racecheck; do
        echo "compute-sanitizer --tool $tool"
        compute-sanitizer --error-exitcode 1 --tool $tool build-gpu/abut_check_backend cuda 3
    done
else
    incomplete+=("compute-sanitizer is missing, so it did not run.")
fi

if python3 -c 'import jax, nanobind, pytest, scikit_build_core, scipy, torch' 2>/dev/null; then
    install_package python3 --no-index --upgrade --target build-gpu/site -Cbuild-dir=build-gpu/python
    PYTHONPATH=build-gpu/site XLA_PYTHON_CLIENT_PREALLOCATE=false python3 -m pytest -q -k cuda \
        tests/python/test_torch.py tests/python/test_jax.py tests/python/test_devices.py \
        tests/python/test_warp_arrays.py tests/python/test_cupy.py
    PYTHONPATH=build-gpu/site XLA_PYTHON_CLIENT_PREALLOCATE=false python3 bench/python.py cuda
else
    incomplete+=("python3 lacks torch, jax, scipy, pytest, nanobind or scikit-build-core, so the Python tests did not run.")
fi

build-gpu/abut_bench cuda "$@"

replay_status=0
if compgen -G 'build-recordings/*.recording' >/dev/null; then
    build-gpu/abut_bench replay --backend cuda || replay_status=$?
    build-gpu/abut_bench backward --backend cuda || replay_status=$?
    if has_criterion; then
        # The budgets are counted on the emulator even here. A miss is shown, and stops nothing.
        LD_LIBRARY_PATH=$PWD/build-gpu/tests/cuda/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
            build-gpu/abut_bench budgets || incomplete+=("A budget of a scene's step was missed.")
    fi
else
    incomplete+=("There are no recordings, so the robots were not timed.")
    incomplete+=("To make them, run ./run bench robots --save with a network, and copy build-recordings/ here.")
fi

for message in "${incomplete[@]}"; do
    echo "NOTE: $message" >&2
done
exit "$replay_status"
