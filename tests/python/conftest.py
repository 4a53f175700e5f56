import os

# Two CPU devices, for sharding. These must be set before JAX starts.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
os.environ.setdefault("JAX_ENABLE_X64", "1")
