"""pytest's fixtures for screenshot tests.

pytest imports this in every run, so it stands outside the package, which it imports only for a test that asks.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    import texelink


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("texelink").addoption(
        "--texelink-update", action="store_true", help="make each screenshot the golden image of its test"
    )


def pytest_unconfigure() -> None:
    # A window that a test has opened would keep the process from ending.
    windows = sys.modules.get("texelink._window")
    if windows is not None:
        windows.close_all()


@pytest.fixture
def texelink_context() -> Iterator[texelink.Context]:
    """A context in checked mode, where a kernel that would race on a GPU is a fault."""
    import texelink

    context = texelink.Context(checked=True)
    yield context
    context.wait()


@pytest.fixture
def texelink_screenshot(request: pytest.FixtureRequest, tmp_path: Path) -> texelink.Screenshots:
    """Call it with an image or a tensor, to compare that with the test's golden image."""
    import texelink

    test = request.node.nodeid.partition("::")[2].replace("::", ".")
    return texelink.Screenshots(
        request.path.parent / "golden" / request.path.stem,
        test,
        evidence=tmp_path,
        update=request.config.getoption("--texelink-update"),
    )
