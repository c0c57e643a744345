"""Copies of tensors that are to be shown. Taking one does not wait for a GPU; fetching it, on another thread, does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from texelink import _native
from texelink._arrays import DLPACK_CUDA, HOST
from texelink._buffer import Buffer
from texelink._error import Error
from texelink._host import is_plain, own_session, to_numpy
from texelink._image import Image
from texelink._tensor import Tensor, as_array, copy_of

ShownLayout: TypeAlias = Literal["hwc", "chw", "nhw", "hw", "nhwc", "nchw"]
Display: TypeAlias = Literal["linear", "srgb", "signed", "false", "ids"]

_unfit_gpus: set[int] = set()


@dataclass(frozen=True)
class Snapshot:
    """A tensor as it was, on its own device. An empty layout or display is left to the inspector."""

    tensor: Tensor
    layout: str
    display: str

    def on_host(self) -> _native.Array:
        """Waits for the GPU on a stream and a session apart, and so holds up neither the program nor its work."""
        array = self.tensor._array
        if array.device == HOST:
            return array
        reader = own_session(self.tensor.device, "fetch")
        # Through DLPack the memory would count as lent, and its next use would wait for the whole GPU.
        view = _native.from_address(reader, self.tensor, array.address, True, array.dtype, array.shape, ())
        view.set_stream(self.tensor._session.stream_on(array.device))
        return copy_of(reader, view, on_host=True)._array

    def picture(self) -> _native.HostImage:
        """As the inspector would first show it."""
        return _native.picture_of(own_session("cpu", "draw"), self.on_host(), self.layout, self.display)

    def png(self) -> bytes:
        """The contents of a file with that picture."""
        return self.picture().encode(b"picture.png", {})[0]


def take_snapshot(source: object, layout: str | None = None, display: str | None = None) -> Snapshot:
    """Of an Image, a Buffer, any library's tensor, or plain numbers."""
    for what, value, choices in [("layout", layout, get_args(ShownLayout)), ("display", display, get_args(Display))]:
        if value is not None and value not in choices:
            raise ValueError(f"{what} is one of {', '.join(map(repr, choices))}, not {value!r}")
    if isinstance(source, Image):
        tensor, layout = source.tensor(), "hwc"
    elif isinstance(source, Buffer):
        tensor = source.tensor()
    elif isinstance(source, Tensor):
        tensor, layout = source._copy(on_host=False), layout or source._layout
    else:
        tensor = _copy(to_numpy(source, "show()") if is_plain(source) else source)
    if 0 in tensor.shape:
        raise ValueError(f"a tensor of the shape {tensor.shape} has nothing to show")
    if layout is not None and tensor.ndim < 2:
        raise ValueError(f"the shape {tensor.shape} has no layout {layout!r}")
    return Snapshot(tensor, "hw" if layout is not None and tensor.ndim == 2 else layout or "", display or "")


def _copy(source: Any) -> Tensor:
    if hasattr(source, "__dlpack_device__"):
        kind, ordinal = source.__dlpack_device__()
        device = ordinal if kind == DLPACK_CUDA else HOST
    else:
        device = as_array(own_session(), source, "show()").device
    session = own_session() if device == HOST else _copier_for(device)
    return copy_of(session, as_array(session, source, "show()"))


def _copier_for(ordinal: int) -> _native.Session:
    """A session on that GPU; or on the host, if the GPU is too old to run our kernels."""
    if ordinal not in _unfit_gpus:
        try:
            return own_session(f"cuda:{ordinal}")
        except Error:
            _unfit_gpus.add(ordinal)
    return own_session()
