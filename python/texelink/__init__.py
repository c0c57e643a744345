"""Vulkan images and CUDA kernels for tensors. The same script runs on an NVIDIA GPU, and without one.

context = texelink.Context()
photo = context.image(tensor)
result = context.image(size=photo.size, format="rgba32_float")
blur = context.compile(source).kernel("blur")
blur(photo.texture(address="mirror"), result.surface(), 2.5)
torch.from_dlpack(result.tensor(layout="chw"))
"""

from texelink._buffer import Buffer
from texelink._context import Context, ContextInfo, formats
from texelink._error import Error
from texelink._image import Conversion, Image
from texelink._kernel import Access, Explanation, Kernel, Module, Tap
from texelink._lifetime import watch_process
from texelink._native import Surface, Texture, __version__
from texelink._tensor import Tensor

__all__ = [
    "Access",
    "Buffer",
    "Context",
    "ContextInfo",
    "Conversion",
    "Error",
    "Explanation",
    "Image",
    "Kernel",
    "Module",
    "Surface",
    "Tap",
    "Tensor",
    "Texture",
    "__version__",
    "formats",
]

watch_process()
del watch_process
