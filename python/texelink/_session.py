"""Opening the binding's side of a context."""

import re

from texelink import _native
from texelink._checks import text, whole
from texelink._load import load_vulkan


def open_session(
    executor: object,
    device: object = None,
    *,
    timeout: float = 60,
    checked: bool = False,
    cpu_threads: int = 0,
    transport: str = "auto",
    vulkan_device: str = "",
    validation: bool = False,
) -> _native.Session:
    """The arguments are those of `Context`."""
    kind, ordinal = _choose_executor(executor, device)
    load_vulkan()
    return _native.Session(
        kind,
        ordinal,
        float(timeout),
        whole(cpu_threads, "cpu_threads"),
        bool(checked),
        bool(validation),
        text(transport, "transport"),
        text(vulkan_device, "vulkan_device"),
    )


def _choose_executor(executor: object, device: object) -> tuple[str, int | None]:
    """The kind, and the ordinal of the GPU if one is named."""
    kind, ordinal = _parse_device(executor, "executor")
    if device is None:
        return kind, ordinal
    device_kind, device_ordinal = _parse_device(device, "device")
    if kind not in ("auto", device_kind) or ordinal not in (None, device_ordinal):
        raise ValueError(f"executor={executor!r} and device={device!r} disagree")
    return device_kind, device_ordinal


def _parse_device(device: object, what: str) -> tuple[str, int | None]:
    name = f"cuda:{device}" if type(device) is int else str(device)
    if name in ("auto", "cpu", "cuda"):
        return name, None
    if re.fullmatch(r"cuda:[0-9]{1,4}", name):
        return "cuda", int(name.removeprefix("cuda:"))
    raise ValueError(f"{what} is 'auto', 'cpu', 'cuda' or one such as 'cuda:1', not {device!r}")
