"""Contexts, threads, Ctrl-C, and the end of objects and of the process."""

import _thread
import gc
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import texelink

# `spin` sets flags[0], and then waits until flags[1] is set.
SOURCE = """
__global__ void spin(volatile int* flags) { flags[0] = 1; while (flags[1] == 0) {} }
__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
"""
ONE = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def module(cpu):
    return cpu.compile(SOURCE)


def once_it_spins(action):
    """The flags for `spin`. Another thread can act while that runs only if the GIL is released."""
    flags = np.zeros(2, np.int32)

    def wait_and_act():
        while not flags[0]:
            time.sleep(0.001)
        action(flags)

    threading.Thread(target=wait_and_act, daemon=True).start()
    return flags


def assert_usable(module):
    values = np.zeros(1, np.int32)
    module.kernel("add")(values, 3, **ONE)
    assert values[0] == 3


def test_the_choice_of_a_device(context):
    assert torch.device(context.device).type == context.executor
    assert context.info.vulkan_device in repr(context)
    assert texelink.Context(device=torch.device(context.device)).device == context.device
    with pytest.raises(ValueError, match="gpu"):
        texelink.Context("gpu")
    with pytest.raises(ValueError, match="disagree"):
        texelink.Context("cpu", device="cuda:1")
    with pytest.raises(texelink.Error):
        texelink.Context("cuda:99")


@pytest.mark.parametrize("press", [lambda: os.kill(os.getpid(), signal.SIGINT), _thread.interrupt_main])
def test_ctrl_c_stops_a_runaway_kernel(module, press):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            module.kernel("spin")(once_it_spins(lambda _: press()), **ONE)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert raised.value.__context__ is None, "it came only after the time-out"
    assert_usable(module)


def test_a_handler_that_raises_nothing_lets_the_kernel_run_on(cpu, module):
    refusals = []

    def handler(*_):
        try:
            cpu.wait()
        except texelink.Error as error:
            refusals.append(str(error))
        flags[1] = 1

    previous = signal.signal(signal.SIGUSR1, handler)
    try:
        flags = once_it_spins(lambda _: os.kill(os.getpid(), signal.SIGUSR1))
        module.kernel("spin")(flags, **ONE)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert "signal handler" in refusals[0]


def test_another_thread_can_interrupt(cpu, module):
    with pytest.raises(texelink.Error, match="interrupt"):
        module.kernel("spin")(once_it_spins(lambda _: cpu.interrupt()), **ONE)
    assert_usable(module)


def test_the_time_out():
    module = texelink.Context("cpu", timeout=0.2).compile(SOURCE)
    with pytest.raises(texelink.Error, match=r"kernel\.cu:2") as raised:
        module.kernel("spin")(np.zeros(2, np.int32), **ONE)
    assert raised.value.code == "timeout"


def test_threads_share_a_context(context, kernel):
    add = kernel(SOURCE, "add")
    total = context.buffer(4, "int32")

    def work(number):
        for _ in range(40):
            values = np.full((2, 2), number, np.int32)
            tensor = context.image(values).tensor()
            add(tensor, 1, grid=1, block=4)
            add(total, 1, grid=1, block=4)
            assert_array_equal(tensor.numpy(), values + 1)
            total.numpy()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert total.numpy().tolist() == [160] * 4


def test_objects_go_in_any_order():
    for order in itertools.islice(itertools.permutations(range(4)), 0, None, 5):
        context = texelink.Context()
        image = context.image(np.full((2, 2), 7, np.int32))
        objects = [context, (image, image.texture()), context.compile(SOURCE).kernel("add"), image.tensor()]
        view = torch.from_dlpack(objects[3])
        del context, image
        for index in order:
            objects[index] = None
            if objects[2] is not None:
                objects[2](view, 1, grid=1, block=4)
        assert view.cpu().flatten().tolist() == [7 + order.index(2)] * 4


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_round_trips_leave_memory_flat(context):
    """TEXELINK_TEST_ROUND_TRIPS=100000 makes it the long run."""
    trips = int(os.environ.get("TEXELINK_TEST_ROUND_TRIPS", "10000"))
    values = torch.rand(8, 8, 4, device=context.device)
    image = context.image(values)

    def run(count, values):
        for _ in range(count):
            image.write(values)
            values = torch.from_dlpack(image.tensor())
            image.tensor().__dlpack__()
        return values

    run(1000, values)
    before = resident_bytes()
    assert torch.equal(run(trips, values), values)
    assert resident_bytes() - before < 2**18


def test_exit_with_everything_alive(run_script):
    ended = run_script(f"""
        import atexit, os, threading, numpy as np
        context = texelink.Context("cpu")
        image = context.image(np.ones((4, 4), np.float32))
        texture, surface, array, capsule = image.texture(), image.surface(), image.numpy(), image.tensor().__dlpack__()
        image.cycle = [image, context, context.compile({SOURCE!r}).kernel("add")]
        loan = context.buffer(4).lend()
        lent = np.from_dlpack(loan.__enter__())
        atexit.register(lambda: print(image.numpy().sum()))
    """)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "16.0\n", "")


def test_exit_while_daemon_threads_work(run_script):
    ended = run_script(f"""
        import threading, time, numpy as np
        texelink._native.report_leaks_at_exit(False)  # What their frames hold is never freed.
        flags = np.zeros(2, np.int32)
        spin = texelink.Context("cpu", timeout=1000).compile({SOURCE!r}).kernel("spin")
        image = texelink.Context("cpu").image(size=(64, 64))
        def convert():
            while True:
                image.write(image.numpy())
        threading.Thread(target=convert, daemon=True).start()
        threading.Thread(target=lambda: spin(flags, grid=1, block=1), daemon=True).start()
        while not flags[0]:
            time.sleep(0.01)
    """)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_forked_child_is_told_and_can_exit(run_script):
    ended = run_script("""
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        image = texelink.Context("cpu").image(size=(4, 4))
        if os.fork() == 0:
            try:
                image.numpy()
            except texelink.Error as error:
                print(error, flush=True)
            del image
            os._exit(0)
        assert os.wait()[1] == 0 and image.numpy().shape == (4, 4, 4)
    """)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "spawn" in ended.stdout
