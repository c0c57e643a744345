"""Load the libraries that the compiled module opens by name, where the system's loader would not find them."""

import ctypes
import functools
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path


@functools.cache
def load_nvrtc() -> None:
    """Call it before compiling."""
    try:
        folder = Path(str(distribution("nvidia-cuda-nvrtc").locate_file("nvidia/cu13/lib")))
    except PackageNotFoundError:
        return  # A CUDA toolkit's may serve. If there is none, compiling says so.
    # NVRTC opens its built-ins by name too.
    for library in [*folder.glob("libnvrtc-builtins.so.*"), *folder.glob("libnvrtc.so.*")]:
        ctypes.CDLL(str(library))


@functools.cache
def load_vulkan() -> None:
    """Call it before a context is made."""
    carried = Path(__file__).parent / "_libraries" / "vulkan" / "libvulkan.so.1"
    if not carried.exists():
        return
    # The system's own loader knows best where its drivers are, and others in the process may share it.
    try:
        ctypes.CDLL(carried.name)
    except OSError:
        ctypes.CDLL(str(carried))
