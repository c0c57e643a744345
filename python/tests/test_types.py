"""The stubs and the docstrings are complete."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import texelink


def test_the_stub_matches_the_module(tmp_path):
    pytest.importorskip("mypy")
    allowed = tmp_path / "allowed.txt"
    # nanobind's classes have a metaclass of their own.
    allowed.write_text(r"texelink\._native\.[A-Z]\w+" + "\n")
    command = [sys.executable, "-m", "mypy.stubtest", "--concise", "--allowlist", allowed, "texelink._native"]
    checked = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout
    assert Path(texelink.__file__).with_name("py.typed").exists()


def test_all_that_is_public_is_described():
    public = {name: getattr(texelink, name) for name in texelink.__all__ if name != "__version__"}
    for name, value in list(public.items()):
        members = vars(value).items() if inspect.isclass(value) else ()
        described = inspect.isfunction, lambda member: isinstance(member, property)
        public |= {f"{name}.{own}": one for own, one in members if own[0] != "_" and any(is_(one) for is_ in described)}
    assert "Image.tensor" in public
    assert [name for name, value in public.items() if not value.__doc__] == []
