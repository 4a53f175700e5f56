"""One adapter for each of NumPy, PyTorch and JAX, which runs any operation on its arrays."""
