"""Any tensor's values on the host, for calls that are given no context."""

from __future__ import annotations

import functools
import numbers
import os
from typing import Any

import numpy as np
import numpy.typing as npt

from texelink import _native
from texelink._buffer import Buffer
from texelink._image import Image
from texelink._session import open_session
from texelink._tensor import Tensor, as_array, copy_of

# PyTorch's names for the types that NumPy lacks, and the narrow formats that they are.
_NARROW = {
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
    "float8_e8m0fnu": "ue8m0",
    "float8_ue5m3": "ue5m3",
}


@functools.cache
def own_session(device: str = "cpu", job: str = "") -> _native.Session:
    """One of the package's own. Each job has another, so that none waits for another's turn."""
    return open_session(device, cpu_threads=1)


os.register_at_fork(after_in_child=own_session.cache_clear)


def is_plain(source: object) -> bool:
    """Whether it is Python's or NumPy's own numbers, with no array around them."""
    return isinstance(source, list | tuple | range | numbers.Number | np.generic)


def to_numpy(source: object, what: str = "it", session: _native.Session | None = None) -> npt.NDArray[Any]:
    """Perhaps with no copy. Types that NumPy lacks become float32. `what` names the argument."""
    if isinstance(source, list | tuple) and not all(isinstance(item, numbers.Number) for item in source):
        return np.array([to_numpy(item, what, session) for item in source])
    if is_plain(source) or (isinstance(source, np.ndarray) and source.dtype.name not in _NARROW):
        array = np.asarray(source)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"{what} takes real numbers, not {array.dtype}")
        return array
    if isinstance(source, Image | Buffer):
        source = source.tensor()
    if not isinstance(source, Tensor):
        session = session or own_session()
        source = copy_of(session, as_array(session, source, what), on_host=True)
    if source.dtype not in _NARROW:
        return source.numpy()
    values = np.empty(source.shape, np.float32)
    _native.narrow_decode(_NARROW[source.dtype], np.frombuffer(source.tobytes(), np.uint8), values.reshape(-1))
    return values
