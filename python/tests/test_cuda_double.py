"""The `cuda` executor on the stand-in for NVIDIA's driver, which follows the order that CUDA would promise."""

import _thread
import contextlib
import gc
import os
import signal
import threading

import numpy as np
import pytest
from driver_double import DEFAULT_STREAM, Borrowed, CuPyLikeArray, DLPackArray, Driver, InterfaceArray
from numpy.testing import assert_array_equal
from test_scenes import SIZE, assert_sees, cameras_at, cast, lens_of, write_squares

import texelink

VALUES = np.arange(48, dtype=np.float32).reshape(3, 4, 4)
SOURCE = "__global__ void twice(float* values) { values[threadIdx.x] *= 2; }"


@contextlib.contextmanager
def started(**settings):
    if "TEXELINK_TEST_DOUBLE" not in os.environ:
        pytest.skip("TEXELINK_TEST_DOUBLE does not name the stand-in for NVIDIA's driver")
    driver = Driver(os.environ["TEXELINK_TEST_DOUBLE"], **settings)
    yield driver
    gc.collect()
    assert driver.finish() == []


@pytest.fixture
def driver(request):
    with started(**getattr(request, "param", {})) as running:
        yield running


def open_context(executor="cuda", **options):
    """A context, its stream, and `twice`."""
    context = texelink.Context(executor, vulkan_device="llvmpipe", **options)
    return context, context._session.stream_on(context._session.device), context.compile(SOURCE).kernel()


@contextlib.contextmanager
def busy(driver):
    """The GPU makes no progress, so a call that waited for it would not return."""
    driver.hold(True)
    try:
        yield
    finally:
        driver.hold(False)


@pytest.mark.parametrize("driver", [{"gpus": 2}], indirect=True)
def test_a_context_on_the_second_gpu(driver):
    context, _, _ = open_context("cuda:1")
    tensor = context.image(VALUES).tensor()
    assert (context.executor, context.device, tensor.device) == ("cuda", "cuda:1", "cuda:1")
    assert tensor.__dlpack_device__() == (2, 1)
    assert not hasattr(tensor, "__array_interface__")
    assert_array_equal(np.asarray(tensor), VALUES)
    assert_array_equal(np.from_dlpack(tensor, device="cpu"), VALUES)
    with pytest.raises(BufferError):
        np.from_dlpack(tensor, device="cpu", copy=False)


@pytest.mark.parametrize("kind", [CuPyLikeArray, InterfaceArray])
def test_a_launch_is_in_order_with_the_producers_stream_and_does_not_block(driver, kind):
    context, ours, twice = open_context()
    theirs = driver.stream()
    values = kind(driver, VALUES, theirs)
    assert not driver.follows(ours, theirs)
    with busy(driver):
        twice(values, grid=1, block=48)
        assert driver.follows(ours, theirs)
        assert driver.follows(theirs, ours)
        if kind is CuPyLikeArray:
            assert values.lent == 1, "the memory is kept while the kernel may use it"
    assert_array_equal(values.get(), VALUES * 2)
    context.wait()
    assert getattr(values, "lent", 0) == 0


def test_the_host_waits_where_the_producers_stream_is_not_known(driver):
    _, ours, twice = open_context()
    values = DLPackArray(driver, VALUES, driver.stream())
    driver.hold(True)
    is_released = threading.Event()
    threading.Timer(0.1, lambda: (is_released.set(), driver.hold(False))).start()
    twice(values, grid=1, block=48)
    assert is_released.is_set()
    assert driver.follows(ours, values.stream)
    assert_array_equal(values.get(), VALUES * 2)


def every_other_backwards(whole):
    return whole[::-1, ::2].transpose(2, 0, 1)


@pytest.mark.parametrize("executor", ["cuda", "cpu"])
@pytest.mark.parametrize("view", [lambda whole: whole[1:], every_other_backwards])
def test_arrays_are_copied_in_and_back_across_strides_and_devices(driver, executor, view):
    context, _, twice = open_context(executor)
    wanted = VALUES.copy()
    view(wanted)[...] *= 2
    on_gpu, on_host = CuPyLikeArray(driver, VALUES, driver.stream(), view), VALUES.copy()
    for values in (on_gpu, view(on_host)):
        twice(values, grid=1, block=on_gpu.part.size)
        assert_array_equal(context.tensor(values).numpy(), view(wanted))
    assert_array_equal(on_gpu.get(), wanted)
    assert_array_equal(on_host, wanted)


def test_out_is_in_order_with_the_producers_stream(driver):
    context, ours, _ = open_context()
    out = CuPyLikeArray(driver, np.zeros_like(VALUES), driver.stream())
    context.image(VALUES).tensor(out=out)
    assert driver.follows(ours, out.stream)
    assert driver.follows(out.stream, ours)
    assert_array_equal(out.get(), VALUES)


def test_a_consumers_stream_waits_as_it_asks(driver):
    context, ours, _ = open_context()
    image = context.image(VALUES)
    image.tensor()
    theirs = driver.stream()
    with busy(driver):
        tensor = image.tensor()
        tensor.__dlpack__(stream=-1)
        assert not driver.follows(DEFAULT_STREAM, ours)
        borrowed = Borrowed(tensor, stream=theirs)
        assert driver.follows(theirs, ours)
        assert not driver.follows(DEFAULT_STREAM, ours)
        tensor.__dlpack__()
        assert driver.follows(DEFAULT_STREAM, ours)
    assert_array_equal(driver.read(borrowed.address, VALUES.shape, np.float32, theirs), VALUES)
    interface = tensor.__cuda_array_interface__
    assert (interface["data"][0], interface["shape"], interface["typestr"]) == (borrowed.address, (3, 4, 4), "<f4")
    borrowed.release()


def test_memory_is_reused_only_after_the_consumers_work(driver):
    context, _, _ = open_context()
    image = context.image(VALUES)
    theirs = driver.stream()
    borrowed = Borrowed(image.tensor(), stream=theirs)
    context.wait()
    waits = driver.calls("cuCtxSynchronize")
    with busy(driver):
        driver.fill(borrowed.address, 0, VALUES.nbytes, theirs)
        deleter = threading.Thread(target=borrowed.release)
        deleter.start()
        deleter.join()
        assert image.tensor()._array.address != borrowed.address
    assert driver.calls("cuCtxSynchronize") == waits
    driver.destroy_stream(theirs)

    waits, allocations = driver.calls("cuCtxSynchronize"), driver.calls("cuMemAlloc")
    reuses = 0
    for _ in range(300):
        later = Borrowed(image.tensor())
        if later.address == borrowed.address:
            assert driver.calls("cuCtxSynchronize") > waits + reuses
            reuses += 1
        later.release()
    assert reuses > 0
    assert driver.calls("cuCtxSynchronize") - waits < 20
    assert driver.calls("cuMemAlloc") - allocations < 120


def test_out_waits_for_those_who_have_its_memory(driver):
    context, ours, _ = open_context()
    image = context.image(VALUES)
    tensor = image.tensor()
    borrowed = Borrowed(tensor)
    driver.fill(borrowed.address, 0, VALUES.nbytes, DEFAULT_STREAM)
    image.tensor(out=tensor)
    assert driver.follows(ours, DEFAULT_STREAM)
    assert driver.follows(DEFAULT_STREAM, ours)
    assert driver.calls("cuCtxSynchronize") == 0
    tensor.__dlpack__(stream=driver.stream())
    image.tensor(out=tensor)
    assert driver.calls("cuCtxSynchronize") == 1
    borrowed.release()


def test_a_tensor_outlives_its_context(driver):
    borrowed = Borrowed(open_context()[0].image(VALUES).tensor())
    assert driver.calls("cuStreamDestroy") == 1
    assert_array_equal(driver.read(borrowed.address, VALUES.shape, np.float32), VALUES)
    borrowed.release()


@pytest.mark.parametrize(
    ("driver", "transport"),
    [({}, "shared"), ({}, "host"), ({"timeline_interop": False}, "shared")],
    indirect=["driver"],
)
def test_a_buffer_is_lent(driver, transport):
    context, _, twice = open_context(transport=transport)
    buffer = context.buffer(VALUES)
    with buffer.lend() as tensor:
        twice(tensor, grid=1, block=48)
        borrowed = Borrowed(tensor)
        driver.fill(borrowed.address, 0, VALUES[0].nbytes, DEFAULT_STREAM)
    borrowed.release()
    twice(buffer, grid=1, block=48)
    assert_array_equal(buffer.numpy(), [0 * VALUES[0], *(4 * VALUES[1:])])


def test_a_scene_is_drawn_with_poses_on_the_gpu(driver, tmp_path):
    context, _, _ = open_context()
    scene = context.load_scene(write_squares(tmp_path / "squares.gltf"))
    eye = (0, 0, 4)
    poses = CuPyLikeArray(driver, cameras_at(eye), driver.stream())
    views = scene.render(poses, size=SIZE, outputs=["depth", "ids"])
    assert views.depth.device == "cuda:0"
    assert_sees(views, 0, cast(eye, lens_of(45)))


def test_ctrl_c_ends_a_wait_for_the_gpu(driver):
    context, _, twice = open_context(timeout=20)
    buffer = context.buffer(VALUES)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with busy(driver):
        twice(buffer, grid=1, block=48)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, _thread.interrupt_main).start()
            context.wait()
    signal.signal(signal.SIGINT, previous)
    assert_array_equal(buffer.numpy(), VALUES * 2)


def test_a_launch_with_host_memory_raises_its_fault(driver):
    _, _, twice = open_context()
    with pytest.raises(texelink.Error, match="twice"):
        twice(np.zeros(1, np.float32), grid=1, block=1024)
