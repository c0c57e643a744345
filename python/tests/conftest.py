import functools
import os
import subprocess
import sys
import textwrap

import pytest
import torch

import texelink

# Its threads spin while they wait, which makes small jobs very slow on a busy machine.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXELINK_KERNEL_CACHE", str(tmp_path_factory.mktemp("kernels")))
        yield


def context_on(executor):
    try:
        return texelink.Context(executor)
    except texelink.Error as error:
        if executor == "cuda" and error.code == "device_missing":
            pytest.skip(f"there is no NVIDIA GPU: {str(error).splitlines()[0]}")
        raise


@pytest.fixture(scope="session")
def cpu():
    return context_on("cpu")


@pytest.fixture(scope="session")
def cuda():
    return context_on("cuda")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def context(request):
    """Each executor that this machine has."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def kernel(context):
    """Finds a kernel of some source on `context`, and compiles each source once."""
    compile_once = functools.cache(context.compile)
    return lambda source, name="": compile_once(source).kernel(name)


@pytest.fixture
def run_script(tmp_path):
    """Runs a script in a Python of its own, in which nanobind reports what is left at exit."""

    def run(script, **environment):
        path = tmp_path / "script.py"
        path.write_text("import texelink\ntexelink._native.report_leaks_at_exit(True)\n" + textwrap.dedent(script))
        command = [sys.executable, str(path)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environment)

    return run
