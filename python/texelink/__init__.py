"""Vulkan images and CUDA kernels for tensors."""

from texelink._native import __version__

__all__ = ["__version__"]
