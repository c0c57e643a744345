"""Compiled CUDA C++, and its kernels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from texelink import _native
from texelink._buffer import Buffer
from texelink._checks import text, whole, wholes
from texelink._image import Image
from texelink._native import Surface
from texelink._tensor import as_array, find_array

Counts: TypeAlias = int | tuple[int, ...] | list[int]


class Tap(NamedTuple):
    """One texel that an access read or wrote.

    Attributes:
        texel: (x, y, slice, level), or None for the border.
        weight: Its share in the result.
        value: Red, green, blue and alpha.
    """

    texel: tuple[int, int, int, int] | None
    weight: float
    value: tuple[float, float, float, float]


@dataclass(frozen=True)
class Access:
    """One instruction's access to an image, or its read by pointer.

    Attributes:
        kind: "load" and "store" are a surface's, and "read" is by pointer.
        source: The file and line.
        resource: The name of the image or the memory.
        coordinates: As the kernel gave them, but with a surface's x in texels.
        taps: The texels that it touched.
        value: What it returned or stored.
    """

    kind: Literal["sample", "fetch", "gather", "load", "store", "read"]
    source: str
    resource: str
    coordinates: tuple[float, ...]
    taps: tuple[Tap, ...]
    value: tuple[float, ...]


@dataclass(frozen=True)
class Explanation:
    """The thread that wrote a pixel, and all that it read. Print it for the whole story.

    Attributes:
        block: The thread's `blockIdx`.
        thread: Its `threadIdx`.
        value: The pixel's red, green, blue and alpha.
        accesses: In the order in which it made them.
        text: What `str` gives.
    """

    block: tuple[int, int, int]
    thread: tuple[int, int, int]
    value: tuple[float, float, float, float]
    accesses: tuple[Access, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


class Kernel:
    """One `__global__` function. Call it to launch it. `Module.kernel` finds one."""

    __module__ = "texelink"

    def __init__(self, session: _native.Session, native: _native.Kernel) -> None:
        self._native = native
        self._adapt = partial(_adapt, session)

    @property
    def name(self) -> str:
        """As in the source, such as "blur<3>"."""
        return self._native.name

    @property
    def parameters(self) -> tuple[str, ...]:
        """The type of each parameter. For `extern "C"`, it is what the compiled code tells."""
        return tuple(self._native.parameters())

    def __repr__(self) -> str:
        return f"<texelink.Kernel {self.name}({', '.join(self.parameters)})>"

    def __call__(
        self, *arguments: Any, grid: Counts | None = None, block: Counts | None = None, shared: int = 0
    ) -> None:
        """Launches it. Each argument is checked against its parameter, and converted to that type.

        | Parameter | Takes |
        |---|---|
        | A texture or a surface | `image.texture()` or `image.surface()` |
        | A pointer | Any library's tensor of that type, a `Buffer`, or None |
        | `cudaSurfaceObject_t*` | An `Image`, for one surface a level |
        | A number, or a vector such as `float4` | A number, or a sequence of them |
        | A struct | Its bytes, a `ctypes.Structure`, or a NumPy value |

        The kernel sees a tensor with no gaps, and its writes reach the tensor. One that is strided or on another device
        is copied in and back. A read-only one is refused, unless the pointer is `const` or the code shows that it only
        reads.

        With tensors on the context's GPU, the launch is queued, in order with their library's current stream. With any
        other memory, and always on `cpu`, it has ended when this returns.

        Args:
            *arguments: One for each parameter.
            grid: In blocks. By default it covers the first surface.
            block: In threads. By default (16, 16); but 256 for a grid of one number, or to cover a 1D surface.
            shared: The bytes of dynamic shared memory.

        Raises:
            Error: The kernel has a fault. On `cpu` the message has the source line and the thread.
        """
        self._native.launch(arguments, self._adapt, grid, block, shared and whole(shared, "shared"))

    def explain(
        self,
        *arguments: Any,
        pixel: Sequence[int],
        surface: Surface | None = None,
        grid: Counts | None = None,
        block: Counts | None = None,
        shared: int = 0,
    ) -> Explanation | None:
        """Launches it as a call does, and tells how one pixel came about. None if no thread stores to that pixel.

        Args:
            *arguments: As for a call.
            pixel: (x, y), or (x, y, slice) for a layer, face or depth slice.
            surface: The one among the arguments that the pixel is in. By default it is the first.
            grid: As for a call.
            block: As for a call.
            shared: As for a call.
        """
        x, y, z = (*wholes(pixel, "pixel", range(2, 4)), 0)[:3]
        found = self._native.explain(arguments, self._adapt, grid, block, whole(shared, "shared"), surface, x, y, z)
        if found is None:
            return None
        story, block_index, thread_index, value, accesses = found
        return Explanation(block_index, thread_index, value, tuple(_access(**access) for access in accesses), story)


class Module:
    """Compiled source with its kernels and variables. `Context.compile` makes one."""

    __module__ = "texelink"

    def __init__(self, session: _native.Session, native: _native.Module) -> None:
        self._session = session
        self._native = native

    @property
    def kernel_names(self) -> tuple[str, ...]:
        """Of all its kernels."""
        return tuple(self._native.kernel_names())

    def __repr__(self) -> str:
        return f"<texelink.Module with {', '.join(self.kernel_names) or 'no kernels'}>"

    def kernel(self, name: str = "") -> Kernel:
        """The kernel with that name in the source; or with no name, the only one."""
        return Kernel(self._session, self._native.kernel(text(name, "kernel()")))

    def set(self, name: str, value: Any) -> None:
        """Sets the whole of a `__constant__` or `__device__` variable, for later launches.

        Args:
            name: As in the source.
            value: A tensor or a NumPy scalar of the variable's type and size, or its bytes.
        """
        source = np.asarray(value) if isinstance(value, np.generic) else value
        if isinstance(source, int | float | list | tuple):
            raise TypeError(f"{name} needs a value with a type of its own, such as numpy.float32({value!r})")
        self._native.set(text(name, "set()"), as_array(self._session, source, "set()"))


def _adapt(session: _native.Session, value: object) -> _native.Array | _native.Buffer | _native.Image | None:
    """For a pointer's argument that the binding cannot take by itself."""
    return value._native if isinstance(value, Buffer | Image) else find_array(session, value)


def _access(coordinates: list[float], taps: list[Any], value: Sequence[float], **names: Any) -> Access:
    return Access(coordinates=tuple(coordinates), taps=tuple(map(Tap._make, taps)), value=tuple(value), **names)
