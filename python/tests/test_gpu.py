"""PyTorch's and CuPy's own streams and allocators, which need a GPU."""

import numpy as np
import pytest
import torch

import texelink

TWICE = "__global__ void twice(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }"
SIZE = 256


@pytest.fixture
def device(cuda):
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return cuda.device


@pytest.fixture(params=["default", "side"])
def stream(request, device):
    chosen = torch.cuda.Stream(device) if request.param == "side" else torch.cuda.default_stream(device)
    with torch.cuda.stream(chosen):
        yield chosen


def delay():
    """Keeps PyTorch's stream busy for some tens of milliseconds, so that work out of order shows."""
    torch.cuda._sleep(100_000_000)


@pytest.mark.parametrize("view", [lambda values: values, lambda values: values.T])
def test_a_launch_is_in_order_with_pytorch(cuda, device, stream, view):
    twice = cuda.compile(TWICE).kernel()
    values = torch.zeros(SIZE, SIZE, device=device)
    twice(view(values), grid=SIZE)
    delay()
    values += 1
    twice(view(values), grid=SIZE)
    assert (values + 1).eq(3).all()


def test_a_tensors_memory_is_not_reused_under_pytorchs_work(cuda, device, stream):
    ones, zeros = (cuda.image(torch.full((SIZE, SIZE), value, device=device)) for value in (1.0, 0.0))
    view = torch.from_dlpack(ones.tensor())
    delay()
    copy = view.clone()
    del view
    for _ in range(300):
        zeros.tensor()
    assert copy.eq(1).all()


def test_a_lent_buffer_waits_for_pytorch(cuda, device, stream):
    buffer = cuda.buffer(SIZE)
    with buffer.lend() as tensor:
        view = torch.from_dlpack(tensor)
        delay()
        view += 3
    assert (buffer.numpy() == 3).all()


def test_tensors_on_other_devices_are_copied_in_and_back(cpu, cuda, device):
    for context in (cpu, cuda):
        twice = context.compile(TWICE).kernel()
        for other in ["cpu", *(f"cuda:{ordinal}" for ordinal in range(torch.cuda.device_count()))]:
            values = torch.ones(SIZE, 2, device=other)
            twice(values[:, 1], grid=1)
            assert values.cpu().eq(torch.tensor([1, 2])).all()


def test_a_context_on_the_second_gpu(device):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is one GPU")
    values = torch.rand(4, 4, device="cuda:1")
    assert torch.equal(torch.from_dlpack(texelink.Context("cuda:1").image(values).tensor()), values)


def test_cupy(cuda):
    cupy = pytest.importorskip("cupy")
    twice = cuda.compile(TWICE).kernel()
    with cupy.cuda.Stream(non_blocking=True):
        values = cupy.arange(SIZE * SIZE, dtype=cupy.float32).reshape(SIZE, SIZE)
        twice(values, grid=SIZE)
        tensor = cuda.image(values + 1).tensor()
        for view in (cupy.from_dlpack(tensor), cupy.asarray(tensor)):
            np.testing.assert_array_equal(view.get().ravel(), np.arange(SIZE * SIZE) * 2 + 1)
