"""Stands in for CuPy where there is no GPU, on the emulator of the CUDA driver.

Its arrays are NumPy's. One that is exported goes to the second device, and comes back when the
`with` of that device ends. The emulator aborts if a kernel ran on another device or stream.
"""

import ctypes
import types

import numpy as np

_DEVICE = 1
_NON_BLOCKING = 1
_DLPACK_CUDA = 2
_DLPACK_DEVICE_OFFSET = 8  # A tensor's device follows its pointer.

_driver = ctypes.CDLL("libcuda.so.1")
_exported = []
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _call(name, *arguments):
    words = [ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments]
    assert getattr(_driver, name)(*words) == 0, name


def _make(name, *arguments):
    made = ctypes.c_uint64()
    _call(name, ctypes.byref(made), *arguments)
    return made.value


_call("cuInit", 0)
_call("cuCtxPushCurrent_v2", _make("cuDevicePrimaryCtxRetain", _DEVICE))
_stream = types.SimpleNamespace(ptr=_make("cuStreamCreate", _NON_BLOCKING), capturing=False)
_stream.is_capturing = lambda: _stream.capturing
cuda = types.SimpleNamespace(get_current_stream=lambda: _stream)


class _Device:
    id = _DEVICE

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while _exported:
            _, start, address, size = _exported.pop()
            _call("cuMemcpyAsync", start, address, size, _stream.ptr)
            _call("cuStreamSynchronize", _stream.ptr)
            _call("cuMemFree_v2", address)


class ndarray(np.ndarray):
    device = _Device()

    def get(self):
        return np.array(self)

    def __dlpack__(self, *, stream):
        assert stream == -1  # Any other would make CuPy wait.
        start, end = np.lib.array_utils.byte_bounds(self)
        size = end - start
        address = _make("cuMemAlloc_v2", size)
        _call("cuMemcpyAsync", address, start, size, _stream.ptr)
        _exported.append((self, start, address, size))
        memory = (ctypes.c_char * size).from_address(address)
        offset = self.ctypes.data - start
        capsule = np.ndarray(self.shape, self.dtype, memory, offset, self.strides).__dlpack__()
        place = _capsule_pointer(capsule, b"dltensor") + _DLPACK_DEVICE_OFFSET
        (ctypes.c_int32 * 2).from_address(place)[:] = _DLPACK_CUDA, _DEVICE
        return capsule


def __getattr__(name):
    if name not in ("asarray", "empty", "where", "broadcast_to", "concatenate", "zeros_like"):
        raise AttributeError(name)
    return lambda *arguments: getattr(np, name)(*arguments).view(ndarray)
