"""Tensors in a window, or in a notebook's cell."""

from __future__ import annotations

import atexit
import logging
import math
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any, Protocol, Self

from texelink import _native
from texelink._arrays import TensorLike
from texelink._checks import text, wholes
from texelink._error import Error
from texelink._files import write_host_image
from texelink._scene import Views
from texelink._snapshot import Display, ShownLayout, Snapshot, take_snapshot

_log = logging.getLogger("texelink")
_DISPLAYS = {"depth": "false", "normal": "signed", "ids": "ids", "motion": "signed"}


class _Place(Protocol):
    """Where pictures appear."""

    pause: float
    """The least seconds between two rounds of show()."""

    def introduce(self, name: str, snapshot: Snapshot) -> bool:
        """On the program's thread. Returns whether it has shown the snapshot."""

    def show(self, name: str, snapshot: Snapshot) -> None:
        """On the window's thread."""

    def has_closed(self) -> bool:
        """Whether the user has closed it."""

    def close(self) -> None:
        """Takes it off the screen."""


class _Desktop:
    pause = 0.03

    def __init__(self, title: str, size: tuple[int, ...]) -> None:
        self._native = _native.Window(title, *size)

    def introduce(self, name: str, snapshot: Snapshot) -> bool:
        return False

    def show(self, name: str, snapshot: Snapshot) -> None:
        self._native.show(name, snapshot.on_host(), snapshot.layout, snapshot.display)

    def has_closed(self) -> bool:
        try:
            return self._native.has_closed()
        except Error as error:
            _log.error("texelink: a window has failed: %s", error)
            return True

    def close(self) -> None:
        self._native.close()


class _Cell:
    pause = 0.25

    def __init__(self) -> None:
        self._outputs: dict[str, Any] = {}

    def introduce(self, name: str, snapshot: Snapshot) -> bool:
        # Only the program's thread knows which cell is running.
        if name in self._outputs:
            return False
        display = sys.modules["IPython.display"].display
        self._outputs[name] = display(self._bundle(name, snapshot), raw=True, display_id=True)
        return True

    def show(self, name: str, snapshot: Snapshot) -> None:
        self._outputs[name].update(self._bundle(name, snapshot), raw=True)

    def has_closed(self) -> bool:
        return False

    def close(self) -> None:
        pass

    @staticmethod
    def _bundle(name: str, snapshot: Snapshot) -> dict[str, object]:
        return {"image/png": snapshot.png(), "text/plain": f"<{name}: {snapshot.tensor.shape} {snapshot.tensor.dtype}>"}


class _Process:
    """What all the windows share."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.windows: list[Window] = []
        self.own: Window | None = None  # That of show().
        self.desktop_pid: int | None = None
        self.has_told_of_no_display = False

    def open_place(self, title: str, size: tuple[int, ...]) -> _Place | None:
        if _is_in_notebook():
            return _Cell()
        if self.desktop_pid is None:
            self.desktop_pid = os.getpid()
            atexit.register(self._at_exit)
        try:
            if self.desktop_pid != os.getpid():
                raise Error("a forked process cannot have windows beside its parent's", "device_missing")
            # With none of these, Wayland's library would print an error of its own.
            if not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"}:
                raise Error("there is no display", "device_missing")
            return _Desktop(title, size)
        except Error as error:
            if error.code != "device_missing":
                raise
            if not self.has_told_of_no_display:
                _log.warning(
                    "texelink: nothing is shown, since %s.\nTo write a picture instead, call "
                    'texelink.show(tensor).save("picture.png"), or for the exact values '
                    'texelink.save_image("picture.exr", tensor).',
                    str(error).rstrip("."),
                )
            self.has_told_of_no_display = True
            return None

    def forget_parent(self) -> None:
        for window in self.windows:
            window._place = None
            window._lock = threading.RLock()
        self.windows.clear()
        self.own = None
        self.lock = threading.RLock()

    def _at_exit(self) -> None:
        if self.desktop_pid != os.getpid():
            return
        has_failed = getattr(sys, "last_value", None) is not None
        is_watched = not has_failed and not _is_interactive() and not os.environ.get("CI")
        try:
            if is_watched and self.own is not None and self.own.on_screen:
                _log.warning("texelink: close the window, or press Ctrl-C, to end the program")
                self.own.wait()
        except KeyboardInterrupt:
            pass
        finally:
            close_all()
            _native.end_windows()


_process = _Process()
os.register_at_fork(after_in_child=_process.forget_parent)


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and getattr(ipython.get_ipython(), "kernel", None) is not None


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)


class Window:
    """The inspector, showing tensors that the program may update as often as it likes.

    It has threads of its own, so it answers the mouse whatever the program is doing. In a notebook it is the output of
    a cell. With no display it says so once, and the program runs on. It closes when the program ends.

    Args:
        title: Of the window.
        size: (width, height) at first.
    """

    __module__ = "texelink"

    def __init__(self, title: str = "texelink", size: tuple[int, int] = (1100, 640)) -> None:
        self._title = text(title, "title")
        self._name = "tensor"
        self._latest: dict[str, Snapshot] = {}
        self._waiting: dict[str, Snapshot] = {}
        self._lock = threading.RLock()
        self._ended = threading.Event()
        self._is_done_with = False  # The program has closed it, or has waited until the user did.
        self._thread: threading.Thread | None = None
        with _process.lock:
            self._place = _process.open_place(title, wholes(size, "size", range(2, 3), least=1))
            if isinstance(self._place, _Desktop):
                _process.windows.append(self)

    @property
    def closed(self) -> bool:
        """Whether the user or the program has closed it. With no display, it stays False until `close`."""
        with self._lock:
            if not self._ended.is_set() and self._place is not None and self._place.has_closed():
                self._ended.set()
        return self._ended.is_set()

    @property
    def on_screen(self) -> bool:
        """Whether it is an open window on a display."""
        return isinstance(self._place, _Desktop) and not self.closed

    def update(
        self,
        tensor: TensorLike,
        name: str | None = None,
        *,
        layout: ShownLayout | None = None,
        display: Display | None = None,
    ) -> None:
        """Shows a tensor, in place of the last one with that name. The arguments are those of `texelink.show`.

        It queues one copy on the tensor's own device, and returns; the tensor may then be changed. Another thread
        takes the newest copy to the window, when that is ready for one. By default the name is the last one given.
        """
        for own_name, snapshot in _snapshots(tensor, name, self._name, layout, display).items():
            self._put(own_name, snapshot)

    def save(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """Writes the picture of a tensor as it is first shown, at a pixel an element. It needs no display.

        Args:
            path: Such as "picture.png".
            name: By default, that of the last update.
        """
        snapshot = self._latest.get(name or self._name)
        if snapshot is None:
            raise ValueError(f"the window has no {name or self._name!r}; it has {list(self._latest) or 'nothing'}")
        write_host_image(path, snapshot.picture())

    def wait(self, timeout: float | None = None) -> bool:
        """Returns when the user has closed it, or after `timeout` seconds; with no window, at once.

        Returns:
            False if it is still on the screen.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self.on_screen:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        self._is_done_with = self.closed
        return True

    def close(self) -> None:
        """Takes it off the screen. Later updates show nothing, but `save` still works."""
        self._is_done_with = True
        self._ended.set()
        thread = self._thread
        if self._place is not None:
            if thread is not None:
                thread.join()
            self._place.close()
        with _process.lock:
            _process.windows = [window for window in _process.windows if not window.closed]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<texelink.Window {self._title!r} with {', '.join(self._latest) or 'nothing'}>"

    def _ipython_display_(self) -> None:
        """Its pictures are in the cell already."""

    def _put(self, name: str, snapshot: Snapshot) -> None:
        self._name = name
        self._latest[name] = snapshot
        if self._place is None or self.closed or self._place.introduce(name, snapshot):
            return
        with self._lock:
            self._waiting[name] = snapshot
            if self._thread is None:
                self._thread = threading.Thread(target=self._carry, args=(self._place,), name="texelink", daemon=True)
                self._thread.start()

    def _carry(self, place: _Place) -> None:
        """Takes the newest snapshots to the place, until no more come."""
        while True:
            with self._lock:
                waiting, self._waiting = self._waiting, {}
                if not waiting:
                    self._thread = None
                    return
            start = time.thread_time()
            for name in list(waiting):
                try:
                    place.show(name, waiting.pop(name))
                except (Error, ValueError) as error:
                    _log.error("texelink: %r cannot be shown: %s", name, error)
            # Large tensors come less often, so that this takes a third of a core at most.
            self._ended.wait(min(max(place.pause, 2 * (time.thread_time() - start)), 1))


def _snapshots(
    source: TensorLike, name: str | None, default_name: str, layout: str | None, display: str | None
) -> dict[str, Snapshot]:
    """By name. The last comes into view, and so for Views that is the first output."""
    if name is not None and not text(name, "name"):
        raise ValueError("a name cannot be empty")
    if not isinstance(source, Views):
        return {name or default_name: take_snapshot(source, layout, display)}
    prefix = "" if name is None else f"{name} "
    return {
        prefix + output: take_snapshot(source[output], source._layouts[output], display or _DISPLAYS.get(output))
        for output in reversed(source.outputs)
    }


def show(
    tensor: TensorLike, name: str | None = None, *, layout: ShownLayout | None = None, display: Display | None = None
) -> Window:
    """Shows a tensor in the inspector, and returns at once. Call it again, in a loop say, to update the picture.

    A script that reaches its end waits until the window is closed, unless it has failed or the environment has CI set.
    In a notebook each call adds a picture to the cell. With no display it says how to write one, and returns.

    Args:
        tensor: Any library's tensor, of any shape and type and on any device; or an `Image`, a `Buffer` or `Views`.
        name: Each name is a picture of its own in the window. By default it is the file and line of the call.
        layout: "hwc", "chw", or "nhw" for pictures of one channel. Axes in front of those are laid out as tiles. By
            default the shape decides.
        display: "linear" for values as they are, "srgb" for linear light, "signed", "false" for false colour, or "ids"
            for a colour for each number. By default the values decide.

    Returns:
        The window, which all calls share.
    """
    caller = sys._getframe(1)
    file = Path(caller.f_code.co_filename).name.encode(errors="replace").decode()
    place_of_call = "tensor" if file.startswith("<") or _is_in_notebook() else f"{file}:{caller.f_lineno}"
    snapshots = _snapshots(tensor, name, place_of_call, layout, display)
    with _process.lock:
        window = _process.own
        # One that the user has closed stays away while a loop goes on updating it.
        is_news = window is not None and (_is_interactive() or not snapshots.keys() <= window._latest.keys())
        if window is None or window._is_done_with or (window.closed and is_news) or _is_in_notebook():
            window = _process.own = Window()
    for own_name, snapshot in snapshots.items():
        window._put(own_name, snapshot)
    return window


def close_all() -> None:
    """Closes every window."""
    for window in list(_process.windows):
        window.close()
