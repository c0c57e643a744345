"""Reading and writing image files."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
import numpy.typing as npt

from texelink import _native
from texelink._arrays import TensorLike
from texelink._checks import text
from texelink._error import Error
from texelink._host import to_numpy
from texelink._image import Image, Layout, Shape


class FileKeys(TypedDict, total=False):
    """What an image from a file is to be. These are the keys that the command line takes after a file's name."""

    format: str
    shape: Shape
    size: tuple[int, ...]
    layers: int
    levels: int | Literal["all"]
    exr_layer: str
    alpha: Literal["straight", "premultiplied"]


def encoded_path(path: str | os.PathLike[str]) -> bytes:
    """As the binding takes it."""
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"a path cannot have a null character, as {path!r} has")
    return encoded


def _check_layout(layout: str) -> None:
    if layout not in ("hwc", "chw", "nhw"):
        raise ValueError(f"layout is 'hwc', 'chw' or 'nhw', not {layout!r}")


def _axes_of(path: str | os.PathLike[str], layout: Layout) -> dict[str, str]:
    """The key for the order of a file's axes. Only .npy has a choice."""
    _check_layout(layout)
    return {"layout": layout} if layout != "hwc" and Path(path).suffix.lower() == ".npy" else {}


def _as_text(keys: Mapping[str, object]) -> dict[str, str]:
    for key in keys.keys() - FileKeys.__annotations__.keys():
        raise TypeError(f"an image file has no key {key!r}; there are {', '.join(FileKeys.__annotations__)}")
    given = {key: value for key, value in keys.items() if value is not None}
    return {key: "x".join(map(str, v)) if isinstance(v, tuple | list) else str(v) for key, v in given.items()}


def read_file(path: str | os.PathLike[str], layout: Layout, keys: Mapping[str, object]) -> _native.HostImage:
    """Warns the caller's caller of what the image could not keep."""
    image, loss = _native.HostImage.read(encoded_path(path), _as_text(keys) | _axes_of(path, layout))
    if loss:
        warnings.warn(f"{os.fspath(path)}: {loss}", stacklevel=3)
    return image


def host_image(source: object, layout: Layout) -> _native.HostImage:
    """The exact values of an Image or a tensor, but that float64 becomes float32."""
    _check_layout(layout)
    if isinstance(source, Image):
        return _native.HostImage.download(source._native)
    array = to_numpy(source, "an image")
    given = array.shape
    if layout == "nhw" or array.ndim == 2:
        array = array[..., np.newaxis]
    elif layout == "chw" and array.ndim > 2:
        array = np.moveaxis(array, -3, -1)
    if array.ndim not in (3, 4) or array.size == 0 or array.shape[-1] > 4:
        advice = "; for channels first give layout='chw', and for a batch of one channel 'nhw'" * (len(given) > 2)
        raise ValueError(f"the shape {given} is not that of an image in the layout {layout!r}{advice}")
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    image, loss = _native.HostImage.from_npy(np.frombuffer(file.getbuffer(), np.uint8))
    if loss:
        raise ValueError(f"an image cannot hold this tensor: {loss}")
    return image


def load_image(path: str | os.PathLike[str], *, layout: Layout = "hwc", **keys: Unpack[FileKeys]) -> npt.NDArray[Any]:
    """Reads PNG, JPEG, OpenEXR, HDR, PNM, PFM, .npy, KTX2 or DDS into a NumPy array, with the values that it stores.

    The array is (H, W, C), or (C, H, W) with `layout="chw"`, which is then also the order of a .npy file's axes. Grey
    has one channel, and RGB gains an opaque alpha. Layers, faces and slices are a first axis. Of several levels it has
    the largest. `format` converts the values, as in `format="rgba32_float"`. What the array cannot keep, such as
    further layers of an OpenEXR file, is a warning.
    """
    if "levels" in keys:
        raise TypeError("an array has one level; Context.load_image() takes levels")
    file, _ = read_file(path, layout, {**keys, "levels": 1}).encode(b"array.npy", {})
    array: npt.NDArray[Any] = np.load(io.BytesIO(file), allow_pickle=False)
    if layout == "nhw":
        if array.shape[-1] != 1:
            raise ValueError(f"the layout 'nhw' is for one channel, and {os.fspath(path)} has {array.shape[-1]}")
        return array.reshape(-1, *array.shape[-3:-1])
    return np.ascontiguousarray(np.moveaxis(array, -1, -3)) if layout == "chw" else array


def save_image(
    path: str | os.PathLike[str],
    image: Image | TensorLike,
    *,
    layout: Layout = "hwc",
    format: str | None = None,
    allow_loss: bool = False,
) -> None:
    """Writes an Image, or a tensor from any device, to a .png, .exr, .ktx2, .npy or .bin file, whole or not at all.

    A PNG takes floats from 0 to 1 as they are, in 16 bits. `format` converts first: "rgba8_unorm" makes those 8 bits,
    and "rgba8_srgb" takes them as linear light. If values would be clamped, or a batch become one strip, it raises
    texelink.Error and writes nothing, unless `allow_loss` is true. A .npy file keeps the order of `layout`.
    """
    host, loss = host_image(image, layout), ""
    if format is not None:
        host, loss = host.convert({"format": text(format, "format")})
    write_host_image(path, host, layout, loss, allow_loss)


def write_host_image(
    path: str | os.PathLike[str],
    image: _native.HostImage,
    layout: Layout = "hwc",
    loss_so_far: str = "",
    allow_loss: bool = False,
) -> None:
    """Raises Error if anything is lost, unless that is allowed."""
    file, loss_in_file = image.encode(encoded_path(path), _axes_of(path, layout))
    loss = "; ".join(filter(None, [loss_so_far, loss_in_file]))
    if loss and not allow_loss:
        raise Error(f"{os.fspath(path)} was not written, since {loss}; allow_loss=True writes it all the same", "file")
    _native.write_file(encoded_path(path), file)
