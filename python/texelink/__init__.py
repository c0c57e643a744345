"""Windows, scenes and CUDA kernels for tensors. The same script runs on an NVIDIA GPU, and without one.

texelink.show(tensor)

context = texelink.Context()
views = context.load_scene("tea_set.gltf").render(world_to_camera, size=(128, 128), outputs=["color", "depth"])
torch.from_dlpack(views.depth)

photo = context.image(tensor)
result = context.image(size=photo.size, format="rgba32_float")
blur = context.compile(source).kernel("blur")
blur(photo.texture(address="mirror"), result.surface(), 2.5)
torch.from_dlpack(result.tensor(layout="chw"))
"""

from texelink import narrow
from texelink._buffer import Buffer
from texelink._context import Context, ContextInfo, formats
from texelink._error import Error
from texelink._files import FileKeys, load_image, save_image
from texelink._image import Conversion, Image
from texelink._kernel import Access, Explanation, Kernel, Module, Tap
from texelink._lifetime import watch_process
from texelink._native import Surface, Texture, __version__
from texelink._scene import Environment, Scene, Views, look_at
from texelink._screenshots import Screenshots
from texelink._tensor import Tensor
from texelink._window import Window, show

__all__ = [
    "Access",
    "Buffer",
    "Context",
    "ContextInfo",
    "Conversion",
    "Environment",
    "Error",
    "Explanation",
    "FileKeys",
    "Image",
    "Kernel",
    "Module",
    "Scene",
    "Screenshots",
    "Surface",
    "Tap",
    "Tensor",
    "Texture",
    "Views",
    "Window",
    "__version__",
    "formats",
    "load_image",
    "look_at",
    "narrow",
    "save_image",
    "show",
]

watch_process()
del watch_process
