"""Images, and their way to and from tensors."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np

from texelink import _native
from texelink._arrays import HOST, TensorLike
from texelink._checks import dtype_name, text, whole, wholes
from texelink._native import Surface, Texture
from texelink._tensor import NoTensor, Tensor, as_array

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from texelink._context import Context

Layout: TypeAlias = Literal["hwc", "chw", "nhw"]
Shape: TypeAlias = Literal["1d", "2d", "3d", "1d_array", "2d_array", "cube", "cube_array"]
Filter: TypeAlias = Literal["linear", "point"]
_Out = TypeVar("_Out")

_TEXTURES_KEPT = 32


class Conversion(TypedDict, total=False):
    """How texels and a tensor's elements relate: an element is `(value * scale - mean) / std`.

    `value` is what a shader reads, so from 0 to 1 for `_unorm`. In a tensor of 8-bit or 16-bit integers, the largest
    stands for 1.

    Attributes:
        channels: For each of the tensor's channels, one of r, g, b and a, such as "bgr"; or a count of the first ones.
        scale: 1 by default.
        mean: One number, or one for each of the tensor's channels.
        std: The same.
        linear: For an `_srgb` image, the tensor holds linear light. By default it holds what is stored.
        filter: "linear" or "point", where the sizes differ.
        level: The image's mip level.
        layer: The layer, face or depth slice for the first of a batch.
    """

    channels: str | int
    scale: float
    mean: float | Sequence[float]
    std: float | Sequence[float]
    linear: bool
    filter: Filter
    level: int
    layer: int


class Image(NoTensor):
    """An image that Vulkan and kernels share. `Context.image` makes one."""

    __module__ = "texelink"

    def __init__(self, context: Context, native: _native.Image, *, two_axes: bool = False) -> None:
        self._context = context
        self._session = context._session
        self._native = native
        self._two_axes = two_axes
        self._facts = native.describe()
        self._textures: dict[tuple[object, ...], Texture] = {}
        self._surfaces: dict[int, Surface] = {}

    @property
    def context(self) -> Context:
        """The context that it belongs to."""
        return self._context

    @property
    def size(self) -> tuple[int, ...]:
        """(width, height), or for a 3D image (width, height, depth)."""
        return tuple(self._facts["extent"][: 3 if self.shape == "3d" else 2])

    @property
    def width(self) -> int:
        """In texels."""
        return self.size[0]

    @property
    def height(self) -> int:
        """In texels."""
        return self.size[1]

    @property
    def format(self) -> str:
        """Such as "rgba8_unorm"."""
        return str(self._facts["format"])

    @property
    def shape(self) -> str:
        """Its kind: "1d", "2d", "3d", "1d_array", "2d_array", "cube" or "cube_array"."""
        return str(self._facts["shape"])

    @property
    def layers(self) -> int:
        """The length of an array, which for a cube array counts cubes."""
        return int(self._facts["layers"])

    @property
    def levels(self) -> int:
        """The number of mip levels."""
        return int(self._facts["levels"])

    @property
    def name(self) -> str:
        """What errors call it, or "" if it has no name."""
        return str(self._facts["name"])

    def __repr__(self) -> str:
        kind = "" if self.shape == "2d" else f", shape={self.shape!r}, layers={self.layers}"
        levels = "" if self.levels == 1 else f", levels={self.levels}"
        return f"texelink.Image(size={self.size}, format={self.format!r}{kind}{levels})"

    def texture(
        self,
        *,
        address: str | Sequence[str] = "clamp",
        filter: Filter = "linear",
        mip: Filter = "linear",
        coords: Literal["normalized", "texel"] = "normalized",
        border: float | str | Sequence[float] = 0,
        bias: float = 0,
        min_lod: float = 0,
        max_lod: float = 1000,
        seamless: bool = True,
        read: Literal["float", "element"] = "float",
    ) -> Texture:
        """The argument through which a kernel samples the image: a `cudaTextureObject_t`, or a typed texture.

        Args:
            address: "clamp", "wrap", "mirror" or "border"; or one of them for each axis.
            filter: Within a level. Integers are always point sampled.
            mip: Between levels.
            coords: Whether coordinates run from 0 to 1, or count texels.
            border: Red, green, blue and alpha; those that are left out are 0.
            bias: Added to the level of detail.
            min_lod: The lowest level of detail that is read.
            max_lod: The highest.
            seamless: Whether to filter across the edges of a cube's faces.
            read: "element" gives the integer codes of a normalized format.
        """
        values: tuple[object, ...] = (address, filter, mip, coords, border, bias, min_lod, max_lod, seamless, read)
        try:
            return self._textures[values]
        except KeyError:
            pass
        except TypeError:  # A list cannot be a key.
            values = tuple(map(_key_text, values))
        names = ("address", "filter", "mip", "coords", "border", "bias", "min_lod", "max_lod", "seamless", "read")
        texture = self._native.texture(dict(zip(names, map(_key_text, values), strict=True)))
        if len(self._textures) >= _TEXTURES_KEPT:
            self._textures.clear()
        self._textures[values] = texture
        return texture

    def surface(self, level: int = 0) -> Surface:
        """The argument through which a kernel loads and stores texels: a `cudaSurfaceObject_t`, or a typed surface."""
        surface = self._surfaces.get(level)
        if surface is None:
            surface = self._surfaces[level] = self._native.surface(whole(level, "level"))
        return surface

    @overload
    def tensor(
        self,
        layout: Layout = ...,
        *,
        dtype: Any = ...,
        size: Sequence[int] | None = ...,
        out: None = ...,
        **conversion: Unpack[Conversion],
    ) -> Tensor: ...
    @overload
    def tensor(
        self,
        layout: Layout = ...,
        *,
        dtype: Any = ...,
        size: Sequence[int] | None = ...,
        out: _Out,
        **conversion: Unpack[Conversion],
    ) -> _Out: ...
    def tensor(
        self,
        layout: Layout = "hwc",
        *,
        dtype: Any = None,
        size: Sequence[int] | None = None,
        out: Any = None,
        **conversion: Unpack[Conversion],
    ) -> Any:
        """Copies the image into a new `Tensor` on the context's device, converting it on the way, in one kernel.

        Layers, faces and depth slices are a batch axis in front. An image that was made from (H, W) gives that back.

        Args:
            layout: "hwc", "chw", or "nhw" for a batch of one channel.
            dtype: A name, or any library's type. By default it is that of the image's texels, or float32 with `mean`,
                `std`, `scale` or `linear`.
            size: (width, height) to resize to.
            out: Any library's tensor to fill and return instead, on any device. It gives the type, size and channels.
            **conversion: `channels`, `mean`, `std` and the rest of `Conversion`. Three means choose three channels.
        """
        if out is None:
            shape, dtype = self._describe_tensor(layout, dtype, size, conversion)
            array = _native.allocate(self._session, shape, dtype, False)
        else:
            array = as_array(self._session, out, "out")
            _require_agreement(array, layout, dtype, size)
        self._native.read(array, _conversion(layout, array.shape, conversion))
        return Tensor(self._session, array, layout) if out is None else out

    def numpy(
        self,
        layout: Layout = "hwc",
        *,
        dtype: Any = None,
        size: Sequence[int] | None = None,
        **conversion: Unpack[Conversion],
    ) -> NDArray[Any]:
        """A copy on the host. It takes what `tensor` takes."""
        tensor = self.tensor(layout, dtype=dtype, size=size, **conversion)
        return tensor._as_numpy() if self._session.device == HOST else tensor.numpy()

    def write(self, tensor: TensorLike, layout: Layout = "hwc", **conversion: Unpack[Conversion]) -> None:
        """Fills the image from any library's tensor, resized if need be, in one kernel.

        One channel fills red, green and blue, and a missing alpha is opaque.

        Args:
            tensor: (H, W), or three axes in the order of `layout`, with or without a batch axis in front.
            layout: "hwc", "chw", or "nhw" for a batch of one channel.
            **conversion: As for `tensor`, and undone: the texel gets `(element * std + mean) / scale`.
        """
        self._write(as_array(self._session, tensor, "write()"), layout, conversion)

    def save(self, path: str | os.PathLike[str], *, format: str | None = None, allow_loss: bool = False) -> None:
        """Writes it to a .png, .exr, .ktx2, .npy or .bin file, as `texelink.save_image` does."""
        from texelink._files import save_image  # That module imports this one.

        save_image(path, self, format=format, allow_loss=allow_loss)

    def _repr_png_(self) -> bytes:
        """Its picture, for a notebook."""
        from texelink._snapshot import take_snapshot  # That module imports this one.

        return take_snapshot(self).png()

    def _write(self, array: _native.Array, layout: Layout, conversion: Conversion) -> None:
        self._native.write(array, _conversion(layout, array.shape, conversion))

    def _fill_levels(self) -> None:
        """Halves each level into the next."""
        dtype = None if self.format.endswith("int") else "float32"
        linear = self.format.endswith("srgb")
        for level in range(1, self.levels):
            above = self.tensor(dtype=dtype, level=level - 1, linear=linear)
            self.write(above, level=level, linear=linear)

    def _describe_tensor(
        self, layout: Layout, dtype: Any, size: Sequence[int] | None, conversion: Conversion
    ) -> tuple[list[int], str]:
        shape, own_dtype = self._native.tensor_shape(text(layout, "layout"), whole(conversion.get("level", 0), "level"))
        rows = _row_axis(layout, shape)
        if size is not None:
            shape[rows + 1], shape[rows] = wholes(size, "size", range(2, 3), least=1)
        if len(shape) == 4 or layout == "nhw":
            shape[0] = max(shape[0] - whole(conversion.get("layer", 0), "layer"), 1)
        if layout != "nhw":
            axis = -1 if layout == "hwc" else -3
            shape[axis] = _channels_asked(conversion) or shape[axis]
            if self._two_axes and layout == "hwc" and shape[2:] == [1]:
                shape.pop()
        if dtype is not None:
            return shape, dtype_name(dtype)
        leaves_range = conversion.keys() & {"mean", "std", "scale"} or conversion.get("linear")
        return shape, "float32" if leaves_range else own_dtype


def _key_text(value: Any) -> str:
    """A sampler's key as the command line spells it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, Sequence) or np.ndim(value) > 0:
        return "/".join(map(_key_text, value))
    return str(value.item() if hasattr(value, "item") else value)


def _row_axis(layout: Layout, shape: Sequence[int]) -> int:
    """The axis of the height. That of the width follows it."""
    return len(shape) - (3 if layout == "hwc" and len(shape) > 2 else 2)


def _channel_count(layout: Layout, shape: Sequence[int]) -> int:
    if layout == "nhw" or len(shape) < 3:
        return 1
    return shape[-1 if layout == "hwc" else -3]


def _numbers(value: Any, what: str) -> list[float]:
    """One number or several, from a list or from any library's tensor."""
    try:
        return [float(number) for number in np.ravel(value.tolist() if hasattr(value, "tolist") else value)]
    except (TypeError, ValueError):
        raise TypeError(f"{what} takes a number, or one for each channel, not {value!r}") from None


def _letters(channels: str | int) -> str:
    if isinstance(channels, str):
        return channels
    if whole(channels, "channels", least=1) > 4:
        raise ValueError(f"an image has four channels at most, not {channels}")
    return "rgba"[:channels]


def _channels_asked(conversion: Conversion) -> int:
    """0 where the conversion leaves it open."""
    if "channels" in conversion:
        return len(_letters(conversion["channels"]))
    count = max((len(_numbers(value, key)) for key, value in conversion.items() if key in ("mean", "std")), default=1)
    return count if count > 1 else 0


def _conversion(layout: Layout, shape: Sequence[int], given: Conversion) -> _native.Conversion:
    unknown = given.keys() - Conversion.__optional_keys__
    if unknown:
        raise TypeError(
            f"there is no argument {min(unknown)!r}; a conversion has {', '.join(Conversion.__annotations__)}"
        )
    count = _channel_count(layout, shape)

    def for_each_channel(value: Any, what: str) -> list[float]:
        numbers = [float(value)] if isinstance(value, int | float) else _numbers(value, what)
        # Three leave the alpha as it is.
        if len(numbers) not in (1, count) and (len(numbers), count) != (3, 4):
            raise ValueError(f"{what} has {len(numbers)} numbers, and the tensor's channels are {count}")
        if not all(map(math.isfinite, numbers)) or (what != "mean" and 0 in numbers):
            raise ValueError(f"{what} cannot be {value!r}")
        return numbers * 4 if len(numbers) == 1 else numbers

    scale = _numbers(given["scale"], "scale") if "scale" in given else [1.0]
    if len(scale) != 1:
        raise TypeError(f"scale takes one number, not {given['scale']!r}")
    return _native.Conversion(
        text(layout, "layout"),
        _letters(given.get("channels", "")),
        for_each_channel(scale[0], "scale")[0],
        for_each_channel(given.get("mean", 0), "mean"),
        for_each_channel(given.get("std", 1), "std"),
        bool(given.get("linear", False)),
        text(given.get("filter", "linear"), "filter"),
        whole(given.get("level", 0), "level"),
        whole(given.get("layer", 0), "layer"),
    )


def _require_agreement(out: _native.Array, layout: Layout, dtype: Any, size: Sequence[int] | None) -> None:
    if dtype is not None and dtype_name(dtype) != out.dtype:
        raise ValueError(f"dtype is {dtype_name(dtype)}, but out holds {out.dtype}")
    rows = _row_axis(layout, out.shape)
    if size is not None and list(wholes(size, "size", range(2, 3))[::-1]) != out.shape[rows : rows + 2]:
        raise ValueError(f"size is {tuple(size)}, but out has the shape {tuple(out.shape)}")
