"""The tensors that the package hands out."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from texelink import _native
from texelink._arrays import DLPACK_CPU, DLPACK_CUDA, HOST, TensorLike, import_array

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import CapsuleType

_DEFAULT_STREAM = 1
_NO_STREAM = -1


class Tensor:
    """Packed memory on a context's device, for `torch.from_dlpack`, `numpy.asarray`, CuPy, JAX or a kernel.

    Those take it with no copy. It owns its memory, so it and they stay valid and unchanged when the image that it came
    from is drawn again, or when the image or the context goes.
    """

    __module__ = "texelink"

    def __init__(self, session: _native.Session, array: _native.Array, layout: str | None = None) -> None:
        self._session = session
        self._layout = layout  # Where it is known, show() need not guess it.
        self._memory: _native.Array | None = array
        self._shape = tuple(array.shape)
        self._dtype = array.dtype
        self._device = array.device

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def dtype(self) -> str:
        """The type of its elements as PyTorch names it, such as "float16"."""
        return self._dtype

    @property
    def device(self) -> str:
        """Where it lies as PyTorch names it: "cpu", or "cuda:0" say."""
        return device_name(self._device)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. NumPy has no bfloat16 or float8, so those raise `TypeError`."""
        return self._copy(on_host=True)._as_numpy()

    def tobytes(self) -> bytes:
        """A copy of its elements on the host, whatever their type."""
        array = self._array if self._device == HOST else self._copy(on_host=True)._array
        return np.asarray(_HostView(array, (array.nbytes,), "|u1")).tobytes()

    def __repr__(self) -> str:
        return f"texelink.Tensor(shape={self.shape}, dtype={self.dtype!r}, device={self.device!r})"

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's type of device, and its number."""
        return (DLPACK_CPU, 0) if self._device == HOST else (DLPACK_CUDA, self._device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType:
        """A DLPack capsule, as the array API standard describes it. On a GPU, `stream` waits for the contents."""
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moves and (copy is False or tuple(dl_device or ()) != (DLPACK_CPU, 0)):
            raise BufferError(f"the tensor is on {self.device}, and can leave it only as a copy on the host")
        given = self._copy(on_host=moves) if moves or copy else self
        if given._device != HOST:
            if stream is not None and (not isinstance(stream, int) or stream < _NO_STREAM):
                raise ValueError(f"stream takes a CUDA stream as an integer, or -1 or None, not {stream!r}")
            waiter = None if stream == _NO_STREAM else stream or _DEFAULT_STREAM
            _native.share(self._session, given._array, waiter, False)
        elif self._device == HOST and stream not in (None, _NO_STREAM):
            raise ValueError("the tensor is on the host, which has no streams")
        return given._array.to_capsule(max_version is not None and max_version[0] >= 1, given is not self)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """NumPy's view of a tensor on the host."""
        if self._device != HOST:
            raise AttributeError(f"a tensor on {self.device} has no __array_interface__")
        return self._interface()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The view of a tensor on a GPU. This waits for the contents, since some readers ignore a stream."""
        if self._device == HOST:
            raise AttributeError("a tensor on the host has no __cuda_array_interface__")
        if self._dtype.startswith(("bfloat", "float8")):
            raise AttributeError(f"__cuda_array_interface__ cannot describe {self._dtype}; use DLPack")
        _native.share(self._session, self._array, None, True)
        return self._interface() | {"stream": None}

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """For `numpy.asarray`, which gets a copy of a tensor on a GPU."""
        if self._device == HOST:
            return np.array(self, dtype) if copy else np.asarray(self, dtype)
        if copy is False:
            raise ValueError(f"the tensor is on {self.device}, so NumPy can have only a copy")
        return np.asarray(self.numpy(), dtype)

    def __jax_array__(self) -> Any:
        """For `jax.numpy.asarray`."""
        return sys.modules["jax"].numpy.from_dlpack(self)

    @property
    def _array(self) -> _native.Array:
        if self._memory is None:
            raise ValueError("the tensor was lent by a `with` block that has ended")
        return self._memory

    def _end_loan(self) -> None:
        # A NumPy array that was made in the block keeps only this object, and needs the memory.
        self._kept, self._memory = self._memory, None

    def _copy(self, on_host: bool) -> Tensor:
        return copy_of(self._session, self._array, on_host)

    def _as_numpy(self) -> NDArray[Any]:
        """For a tensor on the host: a view that keeps the memory, but not the context."""
        return np.asarray(_HostView(self._array, self._shape, self._typestr()))

    def _typestr(self) -> str:
        if self._dtype.startswith(("bfloat", "float8")):
            raise TypeError(f"NumPy has no {self._dtype}; ask for float32, or use torch.from_dlpack")
        return np.dtype(self._dtype).str

    def _interface(self) -> dict[str, Any]:
        data = (self._array.address, False)
        return {"version": 3, "shape": self._shape, "typestr": self._typestr(), "data": data, "strides": None}


class NoTensor:
    """For what other libraries cannot take as it is. They would give a puzzling error, or an array of one object."""

    def __dlpack__(self, *arguments: object, **options: object) -> NoReturn:
        """Raises TypeError, and names the remedy."""
        raise TypeError(f"a texelink.{type(self).__name__} is not a tensor; pass its tensor() or its numpy()")

    __dlpack_device__ = __array__ = __dlpack__


class _HostView:
    """What a NumPy array of our memory stands on."""

    def __init__(self, array: _native.Array, shape: tuple[int, ...], typestr: str) -> None:
        self._array = array
        self.__array_interface__ = {"version": 3, "shape": shape, "typestr": typestr, "data": (array.address, False)}


def device_name(device: int) -> str:
    """As PyTorch has it."""
    return "cpu" if device == HOST else f"cuda:{device}"


def find_array(session: _native.Session, source: object) -> _native.Array | None:
    """Any tensor as the binding takes it, or None for something else."""
    if isinstance(source, Tensor) and (source._session is session or source._device == HOST):
        return source._array
    return import_array(session, source)


def as_array(session: _native.Session, source: TensorLike, what: str) -> _native.Array:
    """The same, but raises `TypeError`. `what` names the argument."""
    array = find_array(session, source)
    if array is None:
        raise TypeError(f"{what} takes a tensor or an array, not a value of type {type(source).__name__}")
    return array


def copy_of(session: _native.Session, array: _native.Array, on_host: bool = False) -> Tensor:
    """A packed copy, on the session's device or on the host."""
    copy = _native.allocate(session, array.shape, array.dtype, on_host)
    _native.copy(session, array, copy)
    return Tensor(session, copy)
