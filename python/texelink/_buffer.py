"""Buffers that Vulkan and kernels share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from texelink import _native
from texelink._arrays import TensorLike
from texelink._checks import text
from texelink._native import Texture
from texelink._tensor import NoTensor, Tensor, as_array

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from texelink._context import Context


class Buffer(NoTensor):
    """Memory with a shape and a type that Vulkan and kernels share. `Context.buffer` makes one.

    Give it to a kernel for a pointer, or lend it to another library.
    """

    __module__ = "texelink"

    def __init__(self, context: Context, shape: tuple[int, ...], dtype: str, name: str) -> None:
        self._context = context
        self._session = context._session
        self._native = _native.create_buffer(self._session, shape, dtype, name)
        self._shape = shape
        self._dtype = dtype

    @property
    def context(self) -> Context:
        """The context that it belongs to."""
        return self._context

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> str:
        """The type of its elements as PyTorch names it."""
        return self._dtype

    def __repr__(self) -> str:
        return f"texelink.Buffer(shape={self.shape}, dtype={self.dtype!r})"

    @contextmanager
    def lend(self) -> Iterator[Tensor]:
        """Lends its memory, with no copy, for the length of a `with` block.

            with buffer.lend() as tensor:
                torch.from_dlpack(tensor).mul_(2)

        Until the block ends, give kernels the tensor and not the buffer. Afterwards the memory is Vulkan's again:
        a view that you keep is safe to touch, but its contents are undefined.
        """
        lent = self._native.begin_loan()
        tensor = Tensor(self._session, lent)
        try:
            yield tensor
        finally:
            tensor._end_loan()
            self._native.end_loan(lent)

    def write(self, tensor: TensorLike) -> None:
        """Copies any library's tensor of the same shape and type into it."""
        self._native.copy(as_array(self._session, tensor, "write()"), True)

    def tensor(self) -> Tensor:
        """A copy on the context's device."""
        return self._copy(on_host=False)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        return self._copy(on_host=True)._as_numpy()

    def texture(self, format: str, *, read: Literal["float", "element"] = "float") -> Texture:
        """The buffer as a row of texels in a format such as "rgba8_unorm", for `tex1Dfetch`."""
        return self._native.texture(text(format, "format"), {"read": text(read, "read")})

    def _copy(self, on_host: bool) -> Tensor:
        copy = _native.allocate(self._session, self._shape, self._dtype, on_host)
        self._native.copy(copy, False)
        return Tensor(self._session, copy)
