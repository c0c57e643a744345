"""Other libraries' arrays, as the binding takes them. Plain NumPy arrays and PyTorch's tensors need none of this."""

import sys
from typing import Any, TypeAlias

import numpy as np

from texelink import _native

TensorLike: TypeAlias = Any
"""Anything with DLPack or an array interface: a tensor of PyTorch, NumPy, CuPy, JAX or texelink, say."""

HOST = -1
DLPACK_CPU = 1
DLPACK_CUDA = 2
_DLPACK_ON_GPU = (DLPACK_CUDA, 13)  # The second is managed memory.
_DLPACK_VERSION = (1, 3)

# These never change an array, though DLPack's older capsules cannot say so.
_IMMUTABLE = {"jax": "JAX", "jaxlib": "JAX", "tensorflow": "TensorFlow"}


def import_array(session: _native.Session, source: Any) -> _native.Array | None:
    """`source` with no copy, where that can be done, and ordered before the session's next work. None if no array."""
    array = _native.import_quickly(source)
    if array is not None:
        return array
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return _from_torch(session, torch, source)
    if isinstance(source, np.ndarray):
        return _from_numpy(session, source)
    if hasattr(source, "__dlpack__"):
        return _from_dlpack(session, source)
    if type(source).__name__ == "PyCapsule":
        return _from_bare_capsule(source)
    if hasattr(source, "__cuda_array_interface__"):
        return _from_cuda_interface(session, source)
    return None if isinstance(source, np.generic) else _from_host_protocols(session, source)


def _from_torch(session: _native.Session, torch: Any, tensor: Any) -> _native.Array:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise TypeError("the tensor is sparse, nested or quantized; make a plain one of it first")
    if tensor.device.type not in ("cpu", "cuda"):
        raise ValueError(f"the tensor is on '{tensor.device}'; move it to the host or to CUDA")
    plain = tensor.detach().resolve_conj().resolve_neg()
    array = _native.import_quickly(plain)
    if array is None:
        array = _native.from_capsule(torch.utils.dlpack.to_dlpack(plain))
        if plain.is_cuda:
            array.set_stream(torch.cuda.current_stream(plain.device).cuda_stream)
    if tensor.is_neg():
        array.write_obstacle = "is a negated view; call resolve_neg() first"
    if tensor.requires_grad:
        array.write_obstacle = "requires grad, and autograd would not see the change; pass its detach()"
    return array


def _from_numpy(session: _native.Session, source: np.ndarray[Any, Any]) -> _native.Array:
    obstacle = "" if source.flags.writeable else "is read-only"
    if source.dtype.names is not None and not source.dtype.hasobject:
        source = source[..., np.newaxis].view(np.uint8)  # Structs go as their bytes.
    if not source.dtype.isnative:
        source = source.astype(source.dtype.newbyteorder("="))
        obstacle = "is byte-swapped"
    if source.itemsize and any(stride % source.itemsize for stride in source.strides):
        source = source.copy()
        obstacle = "has strides that are not whole elements"
    strides = [stride // max(source.itemsize, 1) for stride in source.strides]
    array = _native.from_address(session, source, source.ctypes.data, False, source.dtype.name, source.shape, strides)
    array.write_obstacle = obstacle
    return array


def _from_dlpack(session: _native.Session, source: Any) -> _native.Array:
    kind, ordinal = source.__dlpack_device__()
    on_gpu = kind in _DLPACK_ON_GPU
    order = {"stream": session.stream_on(ordinal)} if on_gpu else {}
    try:
        capsule = source.__dlpack__(max_version=_DLPACK_VERSION, **order)
    except TypeError:  # The protocol's way to find a producer from before its first version.
        capsule = source.__dlpack__(**order)
    array = _native.from_capsule(capsule)
    package = type(source).__module__.partition(".")[0]
    if package in _IMMUTABLE:
        array.write_obstacle = f"is an array of {_IMMUTABLE[package]}'s, and those never change"
    elif on_gpu and package != "texelink":
        # DLPack cannot tell which stream should wait for our writes. CuPy and Numba tell it here.
        stream = getattr(source, "__cuda_array_interface__", {}).get("stream")
        if stream is not None:
            array.set_stream(stream)
    return array


def _from_bare_capsule(capsule: object) -> _native.Array:
    array = _native.from_capsule(capsule)
    if array.device != HOST:
        raise TypeError("a DLPack capsule cannot tell when its GPU's work is done; pass the tensor itself")
    return array


def _from_cuda_interface(session: _native.Session, source: Any) -> _native.Array:
    interface = source.__cuda_array_interface__
    dtype = np.dtype(interface["typestr"])
    strides = interface.get("strides") or ()
    if not dtype.isnative or interface.get("mask") is not None or any(step % dtype.itemsize for step in strides):
        raise ValueError("the CUDA array is byte-swapped or masked, or its strides are not whole elements")
    address, read_only = interface["data"]
    steps = [stride // dtype.itemsize for stride in strides]
    array = _native.from_address(session, source, address, True, dtype.name, interface["shape"], steps)
    if read_only:
        array.write_obstacle = "is read-only"
    if interface.get("stream") is not None:
        array.set_stream(interface["stream"])
    return array


def _from_host_protocols(session: _native.Session, source: Any) -> _native.Array | None:
    if hasattr(source, "__array_interface__"):
        return _from_numpy(session, np.asarray(source))
    try:
        return _from_numpy(session, np.asarray(memoryview(source)))
    except TypeError:
        if not hasattr(source, "__array__"):
            return None
    array = _from_numpy(session, np.asarray(source))
    array.write_obstacle = "may give only a copy of itself"
    return array
