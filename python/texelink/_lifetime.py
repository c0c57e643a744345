"""What the binding must know of the process: its exit, and forks."""

import atexit
import os
import time

from texelink import _native


def _end_other_threads_calls() -> None:
    """A daemon thread must not be inside a driver as the process is torn down. Its calls now raise SystemExit."""
    _native.begin_exit()
    while _native.calls_under_way():
        time.sleep(0.002)


def watch_process() -> None:
    """Called once, as the package is imported."""
    atexit.register(_end_other_threads_calls)
    os.register_at_fork(after_in_child=_native.note_fork)
