"""The samples and the manual's examples run as they stand, with no display."""

import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import texelink

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def newcomer(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("WAYLAND_DISPLAY", "texelink-has-no-such-display")


def in_checkout(name):
    if not (ROOT / name).exists():
        pytest.skip(f"there is no {name} beside the tests")
    return ROOT / name


@pytest.fixture
def run_sample(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(in_checkout(f"samples/python/{name}")), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_network_learns_the_image(run_sample):
    report = run_sample("fit_image.py", "--steps", "40", "--height", "24", "-o", "learnt.png")
    first, last = map(float, re.findall(r"([\d.]+) dB", report))
    assert last > first + 6
    assert texelink.load_image("learnt.png").shape == (24, 36, 4)


def test_the_model_finds_pieces_in_new_views(run_sample):
    report = run_sample("many_views.py", "--steps", "40", "--size", "24")
    of_all, of_pieces = map(float, re.findall(r"([\d.]+)%", report))
    assert report.startswith("64 new views")
    assert of_all > 85
    assert of_pieces > 15


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/python-kernels.md", "docs/python-scenes.md"])
def test_a_pages_examples_run_in_order(request, monkeypatch, page):
    text = in_checkout(page).read_text()
    shutil.copytree(ROOT / "assets", "assets")
    names = {}
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert blocks
    for block in blocks:
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), names)

    for name in [name for name in names if name.startswith("test_")]:
        for update in (True, False):
            screenshot = texelink.Screenshots("golden", name, update=update)
            names[name](texelink_context=request.getfixturevalue("texelink_context"), texelink_screenshot=screenshot)
