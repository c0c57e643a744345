"""show() with no display, in a notebook, in a real window, and with a busy GPU."""

import functools
import io
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import types

import numpy as np
import pytest
import torch
from driver_double import CuPyLikeArray, InterfaceArray
from numpy.testing import assert_allclose, assert_array_equal
from test_cuda_double import busy, started

import texelink
from texelink import _host, _window

CODES = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
COLOURS = torch.from_numpy(CODES) / 255


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WAYLAND_DISPLAY", "texelink-has-no-such-display")


@pytest.fixture
def picture(tmp_path):
    """What show() makes of a tensor, as (H, W, 3)."""

    def saved(*arguments, **options):
        with texelink.show(*arguments, **options) as window:
            window.save(tmp_path / "picture.png")
        return texelink.load_image(tmp_path / "picture.png")[..., :3].astype(int)

    return saved


@pytest.mark.parametrize(
    "tensor",
    [
        CODES,
        COLOURS,
        COLOURS.double().numpy(),
        COLOURS.permute(2, 0, 1).requires_grad_(),
        COLOURS.permute(2, 0, 1)[None].half(),
        COLOURS.bfloat16(),
        torch.cat([COLOURS, torch.ones(6, 8, 1)], dim=-1),
        COLOURS.tolist(),
    ],
    ids=["uint8", "float", "double", "chw", "nchw", "bfloat16", "rgba", "list"],
)
def test_a_colour_picture_looks_the_same_in_any_form(context, picture, tensor):
    assert_allclose(picture(tensor.to(context.device) if torch.is_tensor(tensor) else tensor), CODES, atol=1)


def test_other_ranges_are_fitted(picture):
    stretched = 255 * (CODES - CODES.min()).astype(float) / np.ptp(CODES)
    assert_allclose(picture(255 * COLOURS), stretched, atol=1)
    assert_allclose(picture((COLOURS - 0.45) / 0.22), stretched, atol=1)
    assert_allclose(picture(COLOURS[..., 0])[..., 1], CODES[..., 0], atol=1)
    assert picture(torch.tensor([[0.001, 0.002, 0.006]]))[0, :, 0].tolist() == [0, 51, 255]
    assert picture(torch.tensor([[True, False]]))[0, :, 0].tolist() == [255, 0]
    below, zero, above, nan = picture(torch.tensor([[-1, 0, 1, torch.nan]]))[0]
    assert below[2] > below[0]
    assert above[0] > above[2]
    assert_allclose(zero, 127.5, atol=1)
    assert nan.tolist() == [255, 0, 255]


def test_batches_are_tiles_and_labels_have_colours(picture):
    greys = torch.tensor([0, 0.2, 0.4, 1])[:, None, None].expand(4, 8, 8)
    assert picture(greys, layout="nhw")[::8, ::8, 0].tolist() == [[0, 51], [102, 255]]
    assert_allclose(picture(COLOURS.expand(2, 6, 8, 3)), np.hstack([CODES, CODES]), atol=1)
    labels = picture(torch.arange(3).repeat_interleave(4).expand(8, 12))[0, ::4]
    assert labels[0].tolist() == [0, 0, 0]
    assert np.ptp(labels[1]) > 50
    assert abs(labels[1] - labels[2]).max() > 50
    assert picture(torch.tensor(0.6)).tolist() == [[[153] * 3]]


def test_it_is_the_tensor_as_it_was(tmp_path):
    tensor = COLOURS.clone()
    with texelink.Window() as window:
        window.update(tensor, "first")
        window.update(tensor.zero_(), "second")
        assert (window.closed, window.on_screen, window.wait()) == (False, False, True)
    window.save(tmp_path / "first.png", "first")
    assert_array_equal(texelink.load_image(tmp_path / "first.png")[..., :3], CODES)


def test_mistakes_are_named():
    for error, words, tensor, options in [
        (TypeError, "show.. takes a tensor", "photo.png", {}),
        (ValueError, "nothing to show", torch.zeros(0, 3), {}),
        (ValueError, "'hwc'", COLOURS, {"layout": "whc"}),
        (ValueError, "no layout", torch.zeros(5), {"layout": "chw"}),
        (ValueError, "'ids'", COLOURS, {"display": "jet"}),
    ]:
        with pytest.raises(error, match=words):
            texelink.show(tensor, **options)


def test_with_no_display_it_says_once_how_to_write_a_picture(run_script, monkeypatch):
    for name in ("WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    done = run_script("for _ in range(3): texelink.show([[0, 1]]).wait()\nprint('ran on')")
    assert (done.returncode, done.stdout) == (0, "ran on\n")
    assert done.stderr.count('.save("picture.png")') == 1
    assert done.stderr.startswith("texelink: nothing is shown, since there is no display.")


def test_in_a_notebook_pictures_go_to_the_cell(context, monkeypatch):
    pillow = pytest.importorskip("PIL.Image")
    outputs = []

    def display(bundle, raw, display_id):
        outputs.append(bundle)
        return types.SimpleNamespace(update=lambda newer, raw: bundle.update(newer))

    def pixels(png):
        return np.asarray(pillow.open(io.BytesIO(png)).convert("RGB"))

    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    texelink.show(COLOURS)
    with texelink.show(COLOURS) as window:
        for step in range(1, 256):
            window.update(torch.full((2, 2, 3), step // 5 / 255))
    assert len(outputs) == 2
    assert_array_equal(pixels(outputs[0]["image/png"]), CODES)
    assert_array_equal(pixels(outputs[1]["image/png"]), 51)
    assert_array_equal(pixels(context.image(CODES)._repr_png_()), CODES)


@pytest.mark.parametrize("kind", [CuPyLikeArray, InterfaceArray])
def test_an_update_neither_waits_for_the_gpu_nor_copies_to_the_host(monkeypatch, kind):
    """While the double is held, a wait for it would never end."""
    fetched = []

    class Place(_window._Cell):
        pause = 0

        def introduce(self, name, snapshot):
            return False

        def show(self, name, snapshot):
            fetched.append(np.asarray(texelink.Tensor(None, snapshot.on_host())))

    monkeypatch.setattr(_window._process, "open_place", lambda *_: Place())
    monkeypatch.setattr(_host, "open_session", functools.partial(_host.open_session, vulkan_device="llvmpipe"))
    _host.own_session.cache_clear()
    with started() as driver:
        theirs = driver.stream()
        steps = [kind(driver, CODES // step, theirs) for step in range(1, 9)]
        with texelink.Window() as window:
            window.update(steps[0])
            wait_until(lambda: fetched)
            with busy(driver):
                for step in steps[1:]:
                    window.update(step)
                assert len(fetched) == 1
        assert_array_equal(fetched[-1], CODES // 8)
        assert len(fetched) <= 3
        del window
        _host.own_session.cache_clear()


def wait_until(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def x_server(tmp_path_factory):
    """Its name, and the file that is its screen."""
    if not all(map(shutil.which, ["Xvfb", "xdotool"])):
        pytest.skip("it needs Xvfb and xdotool")
    folder = tmp_path_factory.mktemp("screen")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1100x640x24", "-nolisten", "tcp", "-noreset"]
    command += ["-fbdir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}", folder / "Xvfb_screen0"
        server.terminate()


@pytest.fixture
def desktop(x_server, tmp_path):
    """Runs a script on a private X server, and plays its user."""

    display, screen = x_server

    class Desktop:
        environment = os.environ | {"DISPLAY": display}
        script = None

        def start(self, text, **more):
            (tmp_path / "script.py").write_text("import numpy, texelink\n" + textwrap.dedent(text))
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            command = [sys.executable, "-u", tmp_path / "script.py"]
            self.script = subprocess.Popen(command, env=self.environment | more, text=True, **pipes)
            return self.script

        def run(self, *command):
            return subprocess.run(command, env=self.environment, capture_output=True, check=True, timeout=60).stdout

        def wait_for(self, colour):
            def is_shown():
                assert self.script.poll() is None, self.script.stderr.read()
                # The file ends with its pixels, as BGRA.
                pixels = np.frombuffer(screen.read_bytes()[-4 * 1100 * 640 :], np.uint8)
                return pixels.reshape(640, 1100, 4)[250, 750, 2::-1].tolist() == colour

            wait_until(is_shown)

        def press(self, key):
            window = self.run("xdotool", "search", "--sync", "--onlyvisible", "--name", "texelink").split()[0]
            self.run("xdotool", "windowfocus", "--sync", window, "key", key)

    user = Desktop()
    yield user
    user.script.kill()
    user.script.communicate()


def test_a_window_shows_the_last_update_answers_a_busy_program_and_outlasts_it(desktop):
    script = desktop.start("""
        import ctypes
        for step in range(201):
            texelink.show(numpy.full((64, 64, 3), [step, 100, 50], numpy.uint8))
        input()
        ctypes.PyDLL(None).getchar()  # It keeps the GIL.
        """)
    desktop.wait_for([200, 100, 50])
    print(file=script.stdin, flush=True)
    desktop.press("g")
    desktop.wait_for([100, 100, 100])
    print(file=script.stdin, flush=True)
    while "close the window" not in script.stderr.readline():
        assert script.poll() is None
    desktop.press("q")
    assert script.wait(60) == 0


def test_a_loop_runs_on_without_the_window_that_the_user_has_closed(desktop):
    script = desktop.start("""
        import time
        def step(red):
            return texelink.show(numpy.full((64, 64, 3), [red, 100, 50], numpy.uint8))
        with texelink.Window("other", (200, 100)):
            while not step(10).closed:
                time.sleep(0.05)
        assert not step(20).on_screen
        texelink.show(numpy.full((64, 64, 3), [30, 100, 50], numpy.uint8)).wait()
        """)
    desktop.wait_for([10, 100, 50])
    desktop.press("q")
    desktop.wait_for([30, 100, 50])
    script.send_signal(signal.SIGINT)
    assert script.wait(60) == -signal.SIGINT


def test_in_ci_a_script_does_not_wait_at_its_end(desktop):
    script = desktop.start("assert texelink.show(numpy.eye(4)).on_screen", CI="true")
    assert script.wait(60) == 0
