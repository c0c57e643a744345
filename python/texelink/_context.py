"""The context, from which everything else is made."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

from texelink import _native
from texelink._arrays import TensorLike
from texelink._buffer import Buffer
from texelink._checks import dtype_name, text, whole, wholes
from texelink._files import FileKeys, encoded_path, read_file
from texelink._image import Conversion, Image, Layout, Shape
from texelink._kernel import Module
from texelink._load import load_nvrtc
from texelink._scene import Environment, Scene
from texelink._session import open_session
from texelink._tensor import Tensor, as_array, copy_of, device_name, find_array

_MOST_AXES = 32
_C_HEADERS = Path(__file__).with_name("_include")


@dataclass(frozen=True)
class ContextInfo:
    """What a context chose, and why.

    Attributes:
        executor: "cuda" or "cpu".
        executor_device: The GPU, or the CPU's threads and instruction set.
        executor_reason: Why it is that one.
        vulkan_device: The device that holds the images.
        vulkan_driver: Its driver.
        problems: What keeps this machine's NVIDIA GPU from running kernels or sharing images, each with its remedy.
    """

    executor: Literal["cuda", "cpu"]
    executor_device: str
    executor_reason: str
    vulkan_device: str
    vulkan_driver: str
    problems: list[str]


class Context:
    """A Vulkan device, paired with something that runs CUDA kernels: an NVIDIA GPU, or else the CPU.

    Threads may share one, and take turns. What is made from it keeps it alive, so objects may go in any order. Its
    waits release the GIL, and Ctrl-C ends them; on `cpu` that also stops the kernel.

    Args:
        executor: "auto" takes a GPU if there is one. "cuda", "cuda:1" and "cpu" are demands.
        device: The same, as a PyTorch device: `Context(device=tensor.device)`.
        timeout: The seconds that a kernel may take.
        checked: Chooses `cpu`, and makes faults of races and of other mistakes that would pass there.
        cpu_threads: For `cpu`. By default, one a core.
        transport: How images reach kernels. By default it is the cheapest that works.
        vulkan_device: Part of a device's name. By default it is the GPU that runs CUDA, or else the best one.
        validation: Turns on Vulkan's validation layer.
    """

    __module__ = "texelink"

    def __init__(
        self,
        executor: str = "auto",
        *,
        device: Any = None,
        timeout: float = 60,
        checked: bool = False,
        cpu_threads: int = 0,
        transport: Literal["auto", "shared", "buffer", "host"] = "auto",
        vulkan_device: str = "",
        validation: bool = False,
    ) -> None:
        self._session = open_session(
            executor,
            device,
            timeout=timeout,
            checked=checked,
            cpu_threads=cpu_threads,
            transport=transport,
            vulkan_device=vulkan_device,
            validation=validation,
        )
        self._info = ContextInfo(**self._session.info())

    @property
    def executor(self) -> Literal["cuda", "cpu"]:
        """What runs its kernels."""
        return self._info.executor

    @property
    def device(self) -> str:
        """Where a tensor needs no copy, as PyTorch names it: "cpu", or "cuda:0" say."""
        return device_name(self._session.device)

    @property
    def info(self) -> ContextInfo:
        """The devices that it chose, and why."""
        return self._info

    def __repr__(self) -> str:
        return f"<texelink.Context on {self.device} ({self._info.executor_device}) and {self._info.vulkan_device}>"

    def image(
        self,
        tensor: TensorLike = None,
        layout: Layout = "hwc",
        *,
        size: Sequence[int] | None = None,
        format: str | None = None,
        shape: Shape | None = None,
        layers: int | None = None,
        levels: int | Literal["all"] = 1,
        name: str = "",
        **conversion: Unpack[Conversion],
    ) -> Image:
        """Makes an image from any library's tensor, or else one of zeros.

        Args:
            tensor: (H, W), or three axes in the order of `layout`. A batch axis in front gives layers. It is copied.
            layout: "hwc", "chw", or "nhw" for a batch of one channel.
            size: (width, height) or (width, height, depth). A tensor is resized to it.
            format: One of `formats()`. By default it is "rgba8_unorm", or suits the tensor: 8-bit and 16-bit integers
                become `_unorm` or `_snorm`, 64-bit numbers are rounded or clamped to 32 bits, and three channels gain
                an opaque alpha.
            shape: By default "2d", or what the size and layers imply. A batch may be a cube's faces or depth slices.
            layers: The length of an array.
            levels: Of mips. From a tensor, each is made by halving the one before.
            name: What errors call it.
            **conversion: As for `Image.write`.
        """
        if tensor is None and size is None:
            raise TypeError("image() needs a tensor, or size=(width, height)")
        if tensor is None and conversion:
            raise TypeError(f"image() has no tensor to apply {min(conversion)!r} to")
        keys = {"levels": levels if levels == "all" else str(whole(levels, "levels", least=1))}
        if size is not None:
            keys["size"] = "x".join(map(str, wholes(size, "size", range(1, 4), least=1)))
        if format is not None:
            keys["format"] = text(format, "format")
        if shape is not None:
            keys["shape"] = text(shape, "shape")
        if layers is not None:
            keys["layers"] = str(whole(layers, "layers", least=1))
        array = None if tensor is None else as_array(self._session, tensor, "image()")
        native = _native.create_image(self._session, keys, array, text(layout, "layout"), text(name, "name"))
        image = Image(self, native, two_axes=array is not None and len(array.shape) == 2)
        if array is not None:
            if image.shape == "3d" and image.levels > 1:
                raise ValueError("the mips of a 3D image cannot be made from a tensor; write() each level")
            image._write(array, layout, conversion)
            image._fill_levels()
        return image

    def load_image(self, path: str | os.PathLike[str], *, layout: Layout = "hwc", **keys: Unpack[FileKeys]) -> Image:
        """Makes an image from a PNG, JPEG, OpenEXR, HDR, PNM, PFM, .npy, KTX2 or DDS file.

        What the image cannot keep of the file, such as further layers of an OpenEXR file, is a warning.

        Args:
            path: The file.
            layout: The order of a .npy file's axes: "hwc", "chw", or "nhw" for a batch of one channel.
            **keys: `format`, `levels` and the rest of `FileKeys`. By default the image is as the file has it.

        Raises:
            Error: The file cannot be read, or is damaged.
        """
        return Image(self, read_file(path, layout, keys).upload(self._session))

    def load_scene(
        self, path: str | os.PathLike[str], *, allow_outside: bool = False, shadow_size: int = 2048
    ) -> Scene:
        """Reads a .gltf or .glb file. What it has that cannot be drawn is a warning.

        Args:
            path: The file.
            allow_outside: Lets it name buffers and images outside its own folder.
            shadow_size: The side of each light's shadow maps, in texels, or 0 for no shadows.

        Raises:
            Error: The file cannot be read, or is damaged.
        """
        return Scene(self, path, allow_outside, shadow_size)

    def environment(self, light: str | os.PathLike[str] | Image | TensorLike) -> Environment:
        """Makes the light around a scene, for `Scene.render`. That takes a while, so keep it.

        Args:
            light: A panorama or a cube, as a file, an `Image` or an (H, W, C) tensor; or one number or (r, g, b).
        """
        return Environment(self, light)

    def buffer(self, contents: TensorLike | int | Sequence[int], dtype: Any = None, *, name: str = "") -> Buffer:
        """Makes a buffer that is a copy of any library's tensor, or else one of zeros.

        Args:
            contents: A tensor, or a shape.
            dtype: For a shape: a name, or any library's type. By default it is float32.
            name: What errors call it.
        """
        array = find_array(self._session, contents)
        if array is None:
            shape = wholes(contents, "a buffer's shape", range(_MOST_AXES + 1), least=1)
            return Buffer(self, shape, "float32" if dtype is None else dtype_name(dtype), text(name, "name"))
        if dtype is not None and dtype_name(dtype) != array.dtype:
            raise ValueError(f"dtype is {dtype_name(dtype)}, but the tensor holds {array.dtype}")
        buffer = Buffer(self, tuple(array.shape), array.dtype, text(name, "name"))
        buffer._native.copy(array, True)
        return buffer

    def tensor(self, source: TensorLike) -> Tensor:
        """A packed copy of any library's tensor, on this context's device."""
        return copy_of(self._session, as_array(self._session, source, "tensor()"))

    def compile(
        self,
        source: str | os.PathLike[str],
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        instances: Iterable[str] = (),
        flags: Iterable[str] = (),
        name: str = "kernel.cu",
    ) -> Module:
        """Compiles CUDA C++, which needs no GPU. Source whose name ends in `.ptx` is loaded as it is.

        Args:
            source: The text, or a `pathlib.Path`, whose folder is then searched for includes.
            defines: Macros and their values. None defines one with no value.
            include_dirs: CUDA's headers and texelink's need no entry.
            instances: Kernel templates to instantiate, such as "blur<3>".
            flags: For NVRTC, such as "--use_fast_math".
            name: What errors call source that is given as text.

        Raises:
            Error: It cannot be read or does not compile. The message has the compiler's log.
        """
        if not isinstance(source, str | os.PathLike):
            raise TypeError(f"compile() takes text or a pathlib.Path, not a value of type {type(source).__name__}")
        if isinstance(source, str) and re.fullmatch(r"[^\n;{#]+\.(cu|cuh|ptx)", source):
            raise ValueError(f"a string is the source itself; for a file, pass pathlib.Path({source!r})")
        code, path = (text(source, "compile()"), Path(name)) if isinstance(source, str) else (None, Path(source))
        load_nvrtc()
        native = _native.compile(
            self._session,
            code,
            encoded_path(path),
            path.suffix.lower() == ".ptx",
            [encoded_path(folder) for folder in (*_several(include_dirs), _C_HEADERS)],
            [_define(macro, value) for macro, value in dict(defines or {}).items()],
            _several(flags),
            _several(instances),
        )
        return Module(self._session, native)

    def wait(self) -> None:
        """Waits for all its work so far, and raises a GPU's fault. Results are in order without it."""
        self._session.wait()

    def interrupt(self) -> None:
        """From any thread: stops the launch that is running on `cpu`, which raises `Error`. A GPU's runs on."""
        self._session.interrupt()


def formats() -> tuple[str, ...]:
    """The names of all the formats that an image may have."""
    return tuple(_native.formats())


def _several(values: Any) -> list[Any]:
    """A lone string or path counts as a list of one."""
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def _define(macro: str, value: object) -> str:
    if value is None:
        return macro
    return f"{macro}={int(value) if isinstance(value, bool) else value}"
