"""What scripts/wheel promises. These skip unless texelink was installed from such a wheel."""

import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

import texelink

PACKAGE = Path(texelink.__file__).parent
LIBRARIES = PACKAGE / "_libraries"
BINARIES = sorted(path for path in PACKAGE.rglob("*") if ".so" in path.suffixes)

pytestmark = pytest.mark.skipif(not (LIBRARIES / "licenses").exists(), reason="texelink is not from scripts/wheel")


def test_it_knows_no_path_on_the_machine_that_built_it():
    checkout = re.escape(bytes(Path(__file__).resolve().parents[2]))
    local = re.compile(rb"/build-[0-9a-f]{12}/|" + checkout + rb"/(build|cuda|engine|python|tools)/")
    assert len(BINARIES) > 10
    assert [path.name for path in BINARIES if local.search(path.read_bytes())] == []


def test_its_tag_names_a_glibc_that_is_new_enough():
    promised = re.search(r"Tag: \S+-manylinux_2_(\d+)_x86_64", distribution("texelink").read_text("WHEEL"))
    needed = [int(minor) for path in BINARIES for minor in re.findall(rb"\0GLIBC_2\.(\d+)", path.read_bytes())]
    assert max(needed) <= int(promised[1])


def test_it_has_the_licences_of_what_it_carries():
    for name in ("openexr", "libpng", "libjpeg-turbo", "glfw", "imgui", "nanobind", "inter", "libvulkan-loader"):
        assert any(path.stat().st_size > 500 for path in (LIBRARIES / "licenses" / name).iterdir()), name
    assert (LIBRARIES / "licenses" / "libstdcxx" / "COPYING3").exists()


@pytest.mark.parametrize("others_first", [True, False])
def test_its_libraries_keep_to_themselves(tmp_path, others_first):
    others = "for name in ('libstdc++.so.6', 'libz.so.1'): ctypes.CDLL(name, ctypes.RTLD_GLOBAL)"
    ours = "sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL); import texelink"
    script = "\n".join(["import ctypes, os, sys", *([others, ours] if others_first else [ours, others])])
    environment = os.environ | {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(tmp_path / "log")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)

    log = "".join(path.read_text() for path in tmp_path.glob("log.*"))
    bindings = set(re.findall(r"binding file (.+?) \[\d+\] to (.+?) \[\d+\]", log))
    private = re.compile(r"/(libtexelink-[^/]*|_native\.[^/]*)$")
    shared = re.compile(r"(^|/)(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux|(lib)?python)[^/]*$")
    assert any(private.search(user) and "libtexelink-stdc++" in source for user, source in bindings)
    lent = [(user, source) for user, source in bindings if private.search(source) and not private.search(user)]
    borrowed = [source for user, source in bindings if private.search(user) and not private.search(source)]
    assert lent == []
    assert [source for source in borrowed if not shared.search(source)] == []


@pytest.mark.skipif("TEXELINK_NVRTC" in os.environ, reason="another NVRTC has been chosen")
def test_nvidias_wheels_compile_a_kernel_with_headers(run_script):
    ran = run_script(
        '''
        import sys
        import numpy as np

        SOURCE = """
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <cuda_fp8.h>
        #include <texelink/texture.cuh>
        __global__ void read(texelink::Texture2D<> image, __half* to) { *to = __float2half(image.fetch({1, 0}).x); }
        """
        context = texelink.Context()
        half = np.zeros(1, np.float16)
        context.compile(SOURCE).kernel()(context.image(np.float32([[1, 2.5]])).texture(), half, grid=1, block=1)
        assert half[0] == 2.5
        assert not {"torch", "jax", "cupy", "PIL"} & sys.modules.keys()
        print(*{line.split(maxsplit=5)[-1] for line in open("/proc/self/maps") if "libnvrtc" in line}, sep="", end="")
        ''',
        TEXELINK_KERNEL_CACHE="off",
    )
    assert ran.returncode == 0, ran.stderr
    folders = {Path(line).parent for line in ran.stdout.splitlines()}
    assert folders == {Path(distribution("nvidia-cuda-nvrtc").locate_file("nvidia/cu13/lib")).resolve()}


def test_with_no_vulkan_driver_the_error_names_the_package(run_script, tmp_path):
    ran = run_script("texelink.Context('cpu')", VK_DRIVER_FILES=str(tmp_path / "none.json"))
    assert "texelink.Error" in ran.stderr
    assert "mesa-vulkan-drivers" in ran.stderr
