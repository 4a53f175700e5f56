#!/bin/sh
# Runs a test on the real driver, or reports it as skipped where there is no GPU.
nvidia-smi -L >/dev/null 2>&1 || { echo "no GPU" && exit 77; }
exec "$@"
