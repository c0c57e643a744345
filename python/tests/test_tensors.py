"""DLPack and the array interfaces in both directions, and buffers."""

import array
import gc
import sys
import threading

import numpy as np
import pytest
import torch
from driver_double import Borrowed
from numpy.testing import assert_array_equal

import texelink

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
DOUBLE = "__global__ void twice(float* values) { values[threadIdx.x] *= 2; }"


class Legacy:
    """A producer from before DLPack's first version."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class Versioned(Legacy):
    def __dlpack__(self, **how):
        return self.inner.__dlpack__(**how)


class Interface:
    def __init__(self, inner):
        self.inner = inner
        self.__array_interface__ = inner.__array_interface__


@pytest.mark.parametrize("dress", [Legacy, Versioned, Interface, memoryview, lambda values: values.__dlpack__()])
def test_any_producer_is_read_and_written_in_place(context, kernel, dress):
    values = VALUES.copy()
    assert_array_equal(context.tensor(dress(values)).numpy(), VALUES, strict=True)
    kernel(DOUBLE)(dress(values), grid=1, block=24)
    assert_array_equal(values, VALUES * 2)


def test_other_objects_with_numbers(context):
    assert context.tensor(array.array("h", [1, -2])).numpy().tolist() == [1, -2]
    assert context.tensor(b"ab").tobytes() == b"ab"
    assert context.tensor(torch.tensor(2.5)).numpy() == np.float32(2.5)
    assert context.tensor(np.zeros((0, 3))).numpy().shape == (0, 3)
    picture = pytest.importorskip("PIL.Image").new("RGB", (3, 2), (9, 8, 7))
    assert_array_equal(context.image(picture).numpy(), np.full((2, 3, 4), (9, 8, 7, 255)))


def test_a_capsule_is_used_once(context):
    capsule = VALUES.__dlpack__()
    context.tensor(capsule)
    with pytest.raises(ValueError, match="used already"):
        context.tensor(capsule)


def test_strided_copies_match_numpy(context):
    random = np.random.default_rng(3)
    for dtype in (np.uint8, np.int16, np.float32, np.int64) * 20:
        whole = random.integers(0, 100, random.integers(1, 6, random.integers(1, 6))).astype(dtype)
        view = whole[tuple(slice(None, None, random.choice([-2, -1, 1, 1, 2])) for _ in whole.shape)]
        view = view.transpose(random.permutation(view.ndim))
        assert_array_equal(context.tensor(view).numpy(), view, strict=True)


def test_consumers_share_the_memory(cpu):
    tensor = cpu.tensor(VALUES)
    views = [np.asarray(tensor), np.from_dlpack(tensor), torch.from_dlpack(tensor), np.from_dlpack(Legacy(tensor))]
    copies = [tensor.numpy(), np.array(tensor), np.from_dlpack(tensor, copy=True), tensor.__array__(copy=True)]
    views[0] += 1
    del tensor
    gc.collect()
    for view in views:
        assert_array_equal(view, VALUES + 1)
    for copy in copies:
        assert_array_equal(copy, VALUES)


def test_the_arguments_of_dlpack(cpu):
    tensor = cpu.tensor(VALUES)
    assert tensor.__dlpack_device__() == (1, 0)
    assert '"dltensor"' in repr(tensor.__dlpack__())
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(tensor.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=False))
    with pytest.raises(BufferError, match="cpu"):
        tensor.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="streams"):
        tensor.__dlpack__(stream=7)
    assert not hasattr(tensor, "__cuda_array_interface__")


def test_a_deleter_may_run_on_any_thread_without_the_gil():
    borrowed = Borrowed(texelink.Context("cpu").tensor(VALUES))
    assert [borrowed.managed.tensor.strides[axis] for axis in range(3)] == [12, 4, 1]
    thread = threading.Thread(target=borrowed.release)
    thread.start()
    thread.join()


def test_nothing_is_kept_of_an_argument(cpu):
    twice = cpu.compile(DOUBLE).kernel()
    for values in (VALUES.copy(), Interface(VALUES.copy()), torch.zeros(24)):
        before = sys.getrefcount(values)
        twice(values, grid=1, block=24)
        with pytest.raises(texelink.Error):
            twice(values, grid=1, block=32)
        assert sys.getrefcount(values) == before


def test_large_memory_is_reused_only_once_its_last_view_has_gone(cpu):
    ones, zeros = (cpu.image(np.full((256, 256), value, np.float32)) for value in (1, 0))
    view = torch.from_dlpack(ones.tensor())[1:]
    for _ in range(20):
        zeros.tensor()
    assert view.eq(1).all()


def test_jax(context, kernel):
    numpy_of_jax = pytest.importorskip("jax.numpy")
    values = numpy_of_jax.asarray(VALUES)
    image = context.image(values)
    assert_array_equal(numpy_of_jax.from_dlpack(image.tensor()), VALUES)
    assert_array_equal(numpy_of_jax.asarray(image.tensor()), VALUES)
    with pytest.raises(ValueError, match="JAX"):
        kernel(DOUBLE)(values, grid=1, block=24)
    with pytest.raises(ValueError, match="JAX"):
        image.tensor(out=values)
    assert_array_equal(values, VALUES)
    halves = np.asarray(values.astype("bfloat16"))
    assert torch.equal(torch.from_dlpack(context.tensor(halves)).cpu(), torch.from_numpy(VALUES).bfloat16())


def test_a_buffer_is_lent_with_no_copy(context, kernel):
    buffer = context.buffer((2, 3, 4))
    assert_array_equal(buffer.numpy(), np.zeros_like(VALUES), strict=True)
    with buffer.lend() as tensor:
        view = torch.from_dlpack(tensor)
        view += torch.from_numpy(VALUES).to(context.device)
        kernel(DOUBLE)(tensor, grid=1, block=24)
        assert_array_equal(view.cpu(), VALUES * 2)
        with pytest.raises(ValueError, match="lend"):
            kernel(DOUBLE)(buffer, grid=1, block=24)
        with pytest.raises(ValueError, match="lent"):
            buffer.numpy()
    with pytest.raises(ValueError, match="has ended"):
        torch.from_dlpack(tensor)
    kernel(DOUBLE)(buffer, grid=1, block=24)
    with buffer.lend() as tensor:
        assert torch.from_dlpack(tensor).data_ptr() == view.data_ptr()
    assert_array_equal(buffer.tensor().numpy(), VALUES * 4)


@pytest.mark.parametrize("transport", ["shared", "host"])
def test_loans_end_in_any_order_and_after_an_error(transport):
    context = texelink.Context("cpu", transport=transport)
    first, second = context.buffer(VALUES), context.buffer(-VALUES)
    loan = first.lend()
    np.asarray(loan.__enter__())[0] = 5
    with pytest.raises(KeyError), second.lend() as tensor:
        kept = np.asarray(tensor)
        loan.__exit__(None, None, None)
        kept[1] = 6
        raise KeyError
    assert_array_equal(first.numpy(), [np.full((3, 4), 5), VALUES[1]])
    assert_array_equal(second.numpy(), [-VALUES[0], np.full((3, 4), 6)])
    del context, first, second, loan, tensor
    gc.collect()
    kept[:] = 0  # It is still memory.


def test_a_buffer_as_a_texture(context, kernel):
    source = "__global__ void fetch(cudaTextureObject_t row, float* out) { *out = tex1Dfetch<float>(row, 1); }"
    buffer = context.buffer(4, "uint8")
    buffer.write(np.array([0, 51, 0, 0], np.uint8))
    out = np.zeros(1, np.float32)
    kernel(source)(buffer.texture("r8_unorm"), out, grid=1, block=1)
    assert out[0] == pytest.approx(0.2)
    with pytest.raises(ValueError, match=r"shape \(3\)"):
        buffer.write(np.zeros(3, np.uint8))
    assert buffer.numpy().tolist() == [0, 51, 0, 0]
