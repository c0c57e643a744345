"""Checks of plain arguments, with errors that name them."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

_MOST = 2**32 - 1


def whole(value: SupportsIndex, what: str, least: int = 0) -> int:
    """An integer that fits 32 bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} takes an integer, not {value!r}") from None
    if not least <= number <= _MOST:
        raise ValueError(f"{what} must be from {least} to {_MOST}, not {number}")
    return number


def wholes(values: Any, what: str, counts: range, least: int = 0) -> tuple[int, ...]:
    """A few such integers. A lone one counts as a tuple of one."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    numbers = tuple(whole(value, what, least) for value in (values if several else [values]))
    if len(numbers) not in counts:
        wanted = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        raise ValueError(f"{what} takes {wanted} integers, not {values!r}")
    return numbers


def text(value: object, what: str) -> str:
    """A string that UTF-8 can hold."""
    if not isinstance(value, str):
        raise TypeError(f"{what} takes a string, not {value!r}")
    value.encode()  # Its error is a ValueError that names the character.
    return value


def dtype_name(dtype: Any) -> str:
    """PyTorch's name for a type, given as a name or as any library's type."""
    name = str(dtype).removeprefix("torch.")
    if name.startswith(("bfloat", "float8")):
        return name
    # To PyTorch, "float" has 32 bits.
    if isinstance(dtype, str) and name == "float":
        return "float32"
    try:
        return np.dtype(name if type(dtype).__module__ == "torch" else dtype).name
    except TypeError:
        raise TypeError(f"dtype takes a type such as 'float16' or torch.uint8, not {dtype!r}") from None
