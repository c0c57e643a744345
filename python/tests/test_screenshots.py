"""pytest's fixtures, and the comparisons behind them."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import texelink

RAMP = np.tile(np.arange(0, 128, 4, dtype=np.uint8)[:, None], (32, 1, 3))

TESTS = """
import os, sys, numpy, pytest

def test_that_does_not_use_it():
    assert "texelink" not in sys.modules

@pytest.mark.parametrize("name", ["a/b", "a_b"])
def test_grey(texelink_context, texelink_screenshot, name):
    texelink_screenshot(texelink_context.image(numpy.full((4, 4), int(os.environ["GREY"]), numpy.uint8)))
    texelink_screenshot(numpy.float32([[name == "a/b"]]))
"""


def test_the_fixture_stores_compares_and_leaves_other_tests_alone(tmp_path, monkeypatch):
    (tmp_path / "test_pictures.py").write_text(TESTS)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_texelink")

    def run(grey, *options):
        monkeypatch.setenv("GREY", str(grey))
        command = [sys.executable, "-m", "pytest", "-q", "--basetemp", "evidence", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120).stdout

    assert "3 passed" in run(100, "--texelink-update")
    goldens = list((tmp_path / "golden" / "test_pictures").iterdir())
    assert sorted(path.suffix for path in goldens) == [".exr", ".exr", ".png", ".png"]
    assert "3 passed" in run(101)
    report = run(102)
    assert "2 failed, 1 passed" in report
    actual = next((tmp_path / "evidence").glob("*/test_grey?a_b?.actual.png"))
    assert actual.name in report
    assert_array_equal(texelink.load_image(actual), 102)


def test_allowances(tmp_path):
    check = texelink.Screenshots(tmp_path, "ramp", evidence=tmp_path)
    with pytest.raises(AssertionError, match="does not exist"):
        check(RAMP, "ramp.png")
    texelink.Screenshots(tmp_path, "ramp", update=True)(RAMP)

    speckled = RAMP.copy()
    speckled[5, 5] += 6
    with pytest.raises(AssertionError, match=r"ramp\.actual\.png"):
        check(speckled, "ramp.png")
    check(speckled, "ramp.png", across_rasterisers=True)
    check(speckled, "ramp.png", tolerance=7 / 255)
    check(speckled, "ramp.png", outlier_share=0.01)
    with pytest.raises(AssertionError):
        check(RAMP + 6, "ramp.png", across_rasterisers=True)


def test_ids_have_no_tolerance(tmp_path):
    ids = np.full((2, 3, 3), 70000, np.int32)
    texelink.Screenshots(tmp_path, "ids", update=True)(ids, layout="nhw")
    assert (tmp_path / "ids.ktx2").exists()
    with pytest.raises(AssertionError):
        texelink.Screenshots(tmp_path, "ids", evidence=tmp_path)(ids + 1, layout="nhw", tolerance=5)
