"""Floats of 16 bits or fewer, such as fp8 and fp4, with the results of PTX's `cvt`.

Each function takes a tensor from any device, and returns a NumPy array of the same shape. Values are taken as float32.
"""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

import numpy as np
import numpy.typing as npt

from texelink import _native
from texelink._checks import whole
from texelink._host import to_numpy

__all__ = ["FORMATS", "Block", "Format", "Rounding", "decode", "encode", "quantize"]

Format: TypeAlias = Literal["ue5m3", "e4m3", "e5m2", "ue8m0", "e2m3", "e3m2", "e2m1", "f16", "bf16"]
Rounding: TypeAlias = Literal["rn", "rz", "rm", "rp", "rs"]
Block: TypeAlias = Literal["mx", "mx-up", "nvfp4"]

FORMATS: tuple[Format, ...] = get_args(Format)
"""The name of every format."""


def _floats(values: object) -> npt.NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return to_numpy(values).astype(np.float32, order="C", casting="same_kind", copy=False)


def _code_type(format: Format) -> type[np.uint8] | type[np.uint16]:
    return np.uint16 if _native.narrow_bits(format) > 8 else np.uint8


def encode(
    values: object, format: Format, *, rounding: Rounding | None = None, satfinite: bool = False, relu: bool = False
) -> npt.NDArray[np.uint8 | np.uint16]:
    """The code of each value, in the low bits of a uint8, or of a uint16 for f16 and bf16.

    `rounding` is to nearest even by default, except for ue8m0, which rounds toward zero. `satfinite` clamps to the
    largest finite value, and `relu` makes negative values 0.
    """
    floats = _floats(values)
    codes: npt.NDArray[np.uint8 | np.uint16] = np.empty(floats.shape, _code_type(format))
    quantizer = _native.Quantizer(format, rounding or "", satfinite, relu, None, "none", 0)
    quantizer.encode(floats.reshape(-1), codes.reshape(-1).view(np.uint8))
    return codes


def decode(codes: object, format: Format) -> npt.NDArray[np.float32]:
    """The value of each code."""
    given = to_numpy(codes)
    bits = _native.narrow_bits(format)
    if given.dtype.kind not in "iu":
        raise TypeError(f"codes are integers, not {given.dtype}")
    if given.size > 0 and not 0 <= int(given.min()) <= int(given.max()) < 1 << bits:
        raise ValueError(f"{format} has codes from 0 to {(1 << bits) - 1}, not from {given.min()} to {given.max()}")
    values = np.empty(given.shape, np.float32)
    packed = given.astype(_code_type(format), order="C", copy=False)
    _native.narrow_decode(format, packed.reshape(-1).view(np.uint8), values.reshape(-1))
    return values


def quantize(
    values: object,
    format: Format,
    *,
    rounding: Rounding | None = None,
    satfinite: bool = False,
    relu: bool = False,
    block: Block | None = None,
    scale: int | None = None,
    seed: int = 0,
) -> npt.NDArray[np.float32]:
    """What each value becomes in the format: `encode`, and then `decode`.

    With `block`, each run of 32 values shares a scale, or of 16 for "nvfp4". Runs go along the last axis, and on into
    the next row. Or else `scale` divides all values by that power of two, and multiplies them back. `seed` is for the
    stochastic rounding "rs".
    """
    if block is None and scale is None and rounding != "rs":
        return decode(encode(values, format, rounding=rounding, satfinite=satfinite, relu=relu), format)
    floats = _floats(values)
    result = np.empty(floats.shape, np.float32)
    quantizer = _native.Quantizer(format, rounding or "", satfinite, relu, scale, block or "none", whole(seed, "seed"))
    quantizer.round(floats.reshape(-1), result.reshape(-1))
    return result
