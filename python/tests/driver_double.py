"""The stand-in for NVIDIA's driver, and a small CUDA array library on top of it that plays CuPy's part."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np

from texelink import _native

DEFAULT_STREAM = 1


class Driver:
    def __init__(self, path, gpus=1, timeline_interop=True):
        self.library = ctypes.CDLL(path)
        self.library.double_vulkan_loader.restype = c_void_p
        self.library.double_cuda_loader.restype = c_void_p
        self.library.double_follows.restype = c_bool
        self.library.double_finish.restype = c_char_p
        self.library.double_start(gpus, c_bool(timeline_interop))
        cuda_loader = ctypes.cast(self.library.double_cuda_loader, c_void_p).value
        _native.use_drivers(self.library.double_vulkan_loader(), cuda_loader)
        self.ordinal = gpus - 1
        self.context = c_void_p()
        self.to_free = []
        self.call_without_context("cuInit", 0)
        self.call_without_context("cuDevicePrimaryCtxRetain", byref(self.context), self.ordinal)

    def finish(self):
        """The rules that were broken, and the objects that were never destroyed."""
        self.hold(False)
        self.call("cuCtxSynchronize")
        for name, handle in self.to_free:
            self.call(name, c_void_p(handle))
        self.call_without_context("cuDevicePrimaryCtxRelease_v2", self.ordinal)
        _native.use_drivers(0, 0)
        return self.library.double_finish().decode().splitlines()

    def call_without_context(self, name, *arguments):
        status = ctypes.CFUNCTYPE(c_int)(self.library.double_cuda_loader(name.encode()))(*arguments)
        assert status == 0, f"{name} gave {status}"

    def call(self, name, *arguments):
        self.call_without_context("cuCtxPushCurrent_v2", self.context)
        try:
            self.call_without_context(name, *arguments)
        finally:
            self.call_without_context("cuCtxPopCurrent_v2", byref(c_void_p()))

    def create(self, maker, destroyer, *arguments):
        handle = c_void_p()
        self.call(maker, byref(handle), *arguments)
        self.to_free.append((destroyer, handle.value))
        return handle.value

    def stream(self):
        return self.create("cuStreamCreate", "cuStreamDestroy_v2", 1)

    def destroy_stream(self, stream):
        self.call("cuCtxSynchronize")
        self.to_free.remove(("cuStreamDestroy_v2", stream))
        self.call("cuStreamDestroy_v2", c_void_p(stream))

    def order(self, first, then):
        event = c_void_p(self.create("cuEventCreate", "cuEventDestroy_v2", 2))
        self.call("cuEventRecord", event, c_void_p(first))
        self.call("cuStreamWaitEvent", c_void_p(then), event, 0)

    def fill(self, address, byte, size, stream):
        self.call("cuMemsetD8Async", c_uint64(address), c_uint8(byte), c_size_t(size), c_void_p(stream))

    def read(self, address, shape, dtype, stream=DEFAULT_STREAM):
        values = np.empty(shape, dtype)
        host = c_void_p(values.ctypes.data)
        self.call("cuMemcpyDtoHAsync_v2", host, c_uint64(address), c_size_t(values.nbytes), c_void_p(stream))
        return values

    def hold(self, held):
        """While held, no stream does any work."""
        self.library.double_set_held(c_bool(held))

    def follows(self, later, earlier):
        """Whether CUDA promises that new work on one stream comes after all that another has queued."""
        return self.library.double_follows(c_void_p(later), c_void_p(earlier))

    def calls(self, name):
        return self.library.double_calls(name.encode())


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int),
        ("device_id", c_int),
        ("ndim", c_int),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class DLManagedTensor(ctypes.Structure):
    _fields_ = (("tensor", DLTensor), ("context", c_void_p), ("deleter", Deleter))


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename_capsule = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))
FRESH, USED = b"dltensor", b"used_dltensor"


class Borrowed:
    """What a consumer holds of a DLPack capsule. ctypes calls the deleter without the GIL."""

    def __init__(self, tensor, **how):
        capsule = tensor.__dlpack__(**how)
        self.pointer = capsule_pointer(capsule, FRESH)
        rename_capsule(capsule, USED)
        self.managed = DLManagedTensor.from_address(self.pointer)
        self.address = self.managed.tensor.data

    def release(self):
        self.managed.deleter(self.pointer)


class DeviceArray:
    """A copy of `values` on the GPU, or `view` of that copy. Its library works on `stream`."""

    def __init__(self, driver, values, stream=DEFAULT_STREAM, view=lambda whole: whole):
        self.driver = driver
        self.stream = stream
        self.whole = np.ascontiguousarray(values)
        self.part = view(self.whole)
        size = c_size_t(self.whole.nbytes)
        self.base = driver.create("cuMemAlloc_v2", "cuMemFree_v2", size)
        self.address = self.base + self.part.ctypes.data - self.whole.ctypes.data
        host = c_void_p(self.whole.ctypes.data)
        driver.call("cuMemcpyHtoDAsync_v2", c_uint64(self.base), host, size, c_void_p(stream))

    def get(self):
        """The whole allocation."""
        return self.driver.read(self.base, self.whole.shape, self.whole.dtype, self.stream)


class InterfaceArray(DeviceArray):
    @property
    def __cuda_array_interface__(self):
        return self.part.__array_interface__ | {"data": (self.address, False), "stream": self.stream}


class DLPackArray(DeviceArray):
    """It speaks the protocol from before its first version, and counts its capsules that are still in use."""

    lent = 0

    def __dlpack_device__(self):
        return 2, self.driver.ordinal

    def __dlpack__(self, *, stream=None):
        self.driver.order(self.stream, stream or DEFAULT_STREAM)
        part = self.part
        shape = (c_int64 * part.ndim)(*part.shape)
        strides = (c_int64 * part.ndim)(*(stride // part.itemsize for stride in part.strides))
        code = "iuf".index(part.dtype.kind)
        tensor = DLTensor(self.address, 2, self.driver.ordinal, part.ndim, code, 8 * part.itemsize, 1, shape, strides)

        def give_back(_):
            self.lent -= 1

        managed = DLManagedTensor(tensor, None, Deleter(give_back))
        kept.append(managed)
        self.lent += 1
        return new_capsule(ctypes.addressof(managed), FRESH, None)


class CuPyLikeArray(DLPackArray, InterfaceArray):
    pass


kept = []
