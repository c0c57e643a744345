"""How the package reports a failure."""

from typing import Literal

ErrorCode = Literal[
    "file", "kernel_source", "unsupported", "kernel_fault", "timeout", "device_missing", "device_lost", "out_of_memory"
]


class Error(RuntimeError):
    """A kernel's fault, source that does not compile, a bad file, or a device that is missing or lost.

    A wrong argument raises `TypeError` or `ValueError` instead.

    Attributes:
        code: The kind of failure, such as "kernel_fault".
    """

    __module__ = "texelink"

    def __init__(self, message: str, code: ErrorCode = "unsupported") -> None:
        super().__init__(message)
        self.code: ErrorCode = code
