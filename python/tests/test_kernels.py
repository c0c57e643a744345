"""Compiling, arguments, grids, faults and explanations."""

import ctypes
import math
import os

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import texelink

SOURCE = r"""
__global__ void shift(cudaTextureObject_t from, cudaSurfaceObject_t to, float by) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= 20 || y >= 18) return;
    surf2Dwrite(tex2D<float>(from, (x + 0.5f + by) / 20, (y + 0.5f) / 18), to, 4 * x, y);
}
__global__ void add(const float* a, float* b, float* sum, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) sum[i] = a[i] + b[i];
}
extern "C" __global__ void add_c(const float* a, float* b, float* sum, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) sum[i] = a[i] + b[i];
}
__device__ __noinline__ void set_one(float* to) { *to = 1; }
extern "C" __global__ void by_call(float* to) { set_one(to + threadIdx.x); }
extern "C" __global__ void by_atomic(float* to) { atomicAdd(to, 1); }
extern "C" __global__ void by_choice(float* to, float* other) { *(threadIdx.x & 1 ? other : to) = 1; }
__global__ void in_place(float* first, const volatile float* second) {
    *first = 5;
    __threadfence();
    first[1] = *second;
}
__global__ void quads(float4* values) { values[0] = make_float4(values[0].w, values[0].z, values[0].y, values[0].x); }
__global__ void is_null(const float* pointer, int* out) { *out = pointer == nullptr; }

__global__ void numbers(double* out, bool a, signed char b, unsigned short c, int d, unsigned long long e, float f,
                        double g, int2 h, float3 i) {
    double all[] = {1.0 * a, 1.0 * b, 1.0 * c, 1.0 * d, 1.0 * e, f, g, 1.0 * h.x, 1.0 * h.y, i.x, i.y, i.z};
    for (int n = 0; n < 12; ++n) out[n] = all[n];
}
extern "C" __global__ void numbers_c(float* out, int a, float b) { out[0] = a; out[1] = b; }
struct Light { float power; int count; };
__global__ void by_struct(float* out, Light light, const Light* more) {
    *out = light.power * light.count + more[1].count;
}
struct Matrix { float m[2][2]; };
__global__ void determinant(float* out, Matrix a) { *out = a.m[0][0] * a.m[1][1] - a.m[0][1] * a.m[1][0]; }

__global__ void shape(int* out, cudaSurfaceObject_t) {
    out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z; out[3] = blockDim.x; out[4] = blockDim.y;
}
__global__ void corners(cudaSurfaceObject_t* levels, int count) {
    for (int level = 0; level < count; ++level) surf2Dwrite(level + 1.0f, levels[level], 0, 0);
}
__global__ void reverse(int* values) {
    extern __shared__ int room[];
    room[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = room[blockDim.x - 1 - threadIdx.x];
}
__constant__ float table[2];
__global__ void look_up(float* out) { *out = table[1]; }
"""

ONE = {"grid": 1, "block": 1}
PICTURE = np.random.default_rng(1).random((18, 20), np.float32)


def floats(*values):
    return np.array(values, np.float32)


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(("address", "mode"), [("mirror", "symmetric"), (["wrap", "clamp"], "wrap"), ("clamp", "edge")])
def test_a_texture_into_a_surface(context, kernel, address, mode):
    result = context.image(size=(20, 18), format="r32_float")
    kernel(SOURCE, "shift")(context.image(PICTURE).texture(address=address), result.surface(), 3)
    assert_allclose(result.numpy()[..., 0], np.pad(PICTURE, ((0, 0), (0, 3)), mode)[:, 3:], atol=1e-6)


def test_the_usual_c_headers_can_be_included(kernel):
    source = """
    #include <assert.h>
    #include <math.h>
    #include <stdio.h>
    #include <cstdint>
    __global__ void round_pi(uint8_t* out, std::int64_t times) { assert(times > 0); *out = lround(M_PI * times); }
    """
    out = np.zeros(1, np.uint8)
    kernel(source)(out, 10, **ONE)
    assert out[0] == 31


def test_a_border(context, kernel):
    result = context.image(size=(20, 18), format="r32_float")
    texture = context.image(PICTURE).texture(address="border", border=(np.float32(0.25), 0), filter="point")
    kernel(SOURCE, "shift")(texture, result.surface(), 20)
    assert_array_equal(result.numpy(), 0.25)


@pytest.mark.parametrize("name", ["add", "add_c"])
def test_strided_tensors_are_copied_in_and_back(kernel, name):
    a = torch.rand(4, 3).T
    b = torch.rand(4).expand(3, 4)
    whole = torch.zeros(3, 8)
    kernel(SOURCE, name)(a, b, whole[:, ::2], 12, grid=1)
    assert torch.equal(whole[:, ::2], a + b)
    assert not whole[:, 1::2].any()


def test_a_strided_tensor_that_is_given_twice_is_one(kernel):
    values = np.zeros(4, np.float32)
    kernel(SOURCE, "in_place")(values[::2], values[::2], **ONE)
    assert values.tolist() == [5, 0, 5, 0]


def test_a_vector_pointer_may_start_anywhere(kernel):
    values = np.arange(6, dtype=np.float32)
    kernel(SOURCE, "quads")(values[1:5], **ONE)
    assert values.tolist() == [0, 4, 3, 2, 1, 5]


def test_none_and_an_empty_tensor_are_null(kernel):
    out = np.zeros(1, np.int32)
    for pointer, is_null in [(None, 1), (floats(1), 0), (torch.empty(0), 1)]:
        kernel(SOURCE, "is_null")(pointer, out, **ONE)
        assert out[0] == is_null


UNWRITABLE = {
    "read-only": lambda: read_only(floats(1, 2)),
    "byte-swapped": lambda: floats(1, 2).astype(">f4"),
    "requires grad": lambda: torch.tensor([1.0, 2.0], requires_grad=True),
}


@pytest.mark.parametrize("name", ["add", "add_c"])
@pytest.mark.parametrize("why", UNWRITABLE)
def test_what_cannot_be_written_can_be_read(kernel, name, why):
    values, out = UNWRITABLE[why](), floats(0, 0)
    kernel(SOURCE, name)(values, values, out, 2, grid=1)
    assert out.tolist() == [2, 4]
    with pytest.raises(ValueError, match=f"argument 3 .* would be written.* {why}"):
        kernel(SOURCE, name)(out, out, values, 2, grid=1)
    assert values.tolist() == [1, 2]


@pytest.mark.parametrize("name", ["by_call", "by_atomic", "by_choice"])
def test_indirect_writes_are_seen(kernel, name):
    others = [floats(0)] if name == "by_choice" else []
    with pytest.raises(ValueError, match="read-only"):
        kernel(SOURCE, name)(read_only(floats(0)), *others, **ONE)
    values = floats(0, 0, 0)
    kernel(SOURCE, name)(values[::2], *others, **ONE)
    assert values.tolist() == [1, 0, 0]


NUMBERS = [True, -128, 65535, -(2**31), 2**64 - 1, 1.5, math.pi, (-1, 2), [0.5, 1, -math.inf]]


def test_numbers_take_their_parameters_types(kernel):
    out = np.zeros(12)
    kernel(SOURCE, "numbers")(out, *NUMBERS, **ONE)
    assert out.tolist() == [1, -128, 65535, -(2**31), 2.0**64, 1.5, math.pi, -1, 2, 0.5, 1, -math.inf]
    others = [np.True_, np.int64(3), True, torch.tensor(4), 5, 6, np.float32(7), np.array([8, 9]), torch.ones(3)]
    kernel(SOURCE, "numbers")(out, *others, **ONE)
    assert out.tolist() == [1, 3, 1, 4, 5, 6, 7, 8, 9, 1, 1, 1]
    pair = floats(0, 0)
    kernel(SOURCE, "numbers_c")(pair, -3, 2, **ONE)
    assert pair.tolist() == [-3, 2]


@pytest.mark.parametrize(
    ("index", "value", "error"),
    [
        (0, 2, ValueError),
        (1, 128, ValueError),
        (1, -129, ValueError),
        (2, -1, ValueError),
        (3, 2**31, ValueError),
        (3, 1.0, TypeError),
        (3, None, TypeError),
        (4, 2**64, ValueError),
        (5, 1e39, ValueError),
        (5, 10**400, ValueError),
        (5, "1", TypeError),
        (5, [1.0], TypeError),
        (7, (1, 2, 3), TypeError),
        (7, (1, 2.5), TypeError),
        (8, 1.0, TypeError),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_number_that_does_not_fit(kernel, index, value, error):
    arguments = [*NUMBERS[:index], value, *NUMBERS[index + 1 :]]
    with pytest.raises(error, match=f"argument {index + 2} of numbers"):
        kernel(SOURCE, "numbers")(np.zeros(12), *arguments, **ONE)


@pytest.mark.skipif("TEXELINK_NVRTC" in os.environ, reason="that NVRTC may have no headers beside it")
def test_halves(kernel):
    source = """#include <cuda_fp16.h>
        __global__ void scale(__half* values, __half by) { *values = __half2float(*values) * __half2float(by); }"""
    values = torch.tensor([3.0]).half()
    kernel(source)(values, 0.5, **ONE)
    assert values.item() == 1.5
    with pytest.raises(TypeError, match="float16, but the tensor holds bfloat16"):
        kernel(source)(values.bfloat16(), 0.5, **ONE)
    with pytest.raises(ValueError, match="too large"):
        kernel(source)(values, 1e6, **ONE)


class Light(ctypes.Structure):
    _fields_ = (("power", ctypes.c_float), ("count", ctypes.c_int))


def test_structs(kernel):
    lights = np.array([(1.5, 4), (0, 100)], [("power", "f4"), ("count", "i4")])
    for light in (Light(1.5, 4), lights[0], lights[0].tobytes()):
        out = floats(0)
        kernel(SOURCE, "by_struct")(out, light, lights, **ONE)
        assert out[0] == 106
    for wrong, words in [((1.5, 4), "ctypes"), (b"1234", "has 8 bytes, but got 4")]:
        with pytest.raises(TypeError, match=words):
            kernel(SOURCE, "by_struct")(out, wrong, lights, **ONE)
    kernel(SOURCE, "determinant")(out, np.array([[1.0, 2], [3, 4]]), **ONE)
    assert out[0] == -2


def test_wrong_arguments(context, kernel):
    image, values = context.image(PICTURE), floats(0)
    add, shift = kernel(SOURCE, "add"), kernel(SOURCE, "shift")
    foreign = texelink.Context("cpu").image(PICTURE)
    for call, error, words in [
        (lambda: add(values, values, **ONE), TypeError, r"4 arguments \(float const\*, float\*, float\*, int\)"),
        (lambda: add(np.zeros(1), values, values, 1, **ONE), TypeError, "float32, but the tensor holds float64"),
        (lambda: add(values > 0, values, values, 1, **ONE), TypeError, "holds bool"),
        (lambda: add(4096, values, values, 1, **ONE), TypeError, "give it a tensor"),
        (lambda: add([1.0], values, values, 1, **ONE), TypeError, "list"),
        (lambda: add(image.texture(), values, values, 1, **ONE), ValueError, "texture"),
        (lambda: add(values, values, values, 1), TypeError, "grid="),
        (lambda: add(values, values, values, 1, grid=0), ValueError, "grid"),
        (lambda: add(values, values, values, 1, grid=1.0), TypeError, "grid"),
        (lambda: add(values, values, values, 1, grid=(1, 1, 1, 1)), ValueError, "grid"),
        (lambda: add(values, values, values, 1, grid=1, block=2048), ValueError, "1024"),
        (lambda: shift(image, image.surface(), 1), TypeError, r"texture\(\)"),
        (lambda: shift(7, image.surface(), 1), TypeError, r"texture\(\)"),
        (lambda: shift(image.surface(), image.surface(), 1), ValueError, "surface"),
        (lambda: shift(foreign.texture(), image.surface(), 1), ValueError, "another context"),
    ]:
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize(
    ("how", "wanted"),
    [
        ({}, [3, 2, 5, 16, 16]),
        ({"block": (8, 4)}, [5, 5, 5, 8, 4]),
        ({"grid": 7}, [7, 1, 1, 256, 1]),
        ({"grid": (7, 2)}, [7, 2, 1, 16, 16]),
        ({"grid": [1, 2, np.int64(3)], "block": 32}, [1, 2, 3, 32, 1]),
    ],
)
def test_the_grid(context, kernel, how, wanted):
    out = np.zeros(5, np.int32)
    kernel(SOURCE, "shape")(out, context.image(size=(66, 34), layers=5, levels=2).surface(1), **how)
    assert out.tolist() == wanted


def test_an_image_gives_a_surface_for_each_level(context, kernel):
    image = context.image(size=(4, 4), format="r32_float", levels=3)
    kernel(SOURCE, "corners")(image, 3)
    assert [image.numpy(level=level)[0, 0, 0] for level in range(3)] == [1, 2, 3]


def test_shared_memory_and_variables(context):
    module = context.compile(SOURCE)
    values = np.arange(64, dtype=np.int32)
    module.kernel("reverse")(values, grid=1, block=64, shared=256)
    assert_array_equal(values, np.arange(64)[::-1])
    out = floats(0)
    module.set("table", floats(1, 2.5))
    module.kernel("look_up")(out, **ONE)
    assert out[0] == 2.5
    with pytest.raises(ValueError, match="8 bytes"):
        module.set("table", np.zeros(2))
    with pytest.raises(ValueError, match="look_up"):
        module.kernel("look")


def test_a_file_as_people_save_it(context, tmp_path):
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    (folder / "base.cuh").write_text("constexpr int base = 100;\n")
    text = '#include "base.cuh"\r\ntemplate <int N> __global__ void put(int* out) { *out = base + N + EXTRA; }\r\n'
    (folder / "é.cu").write_bytes(text.encode("utf-8-sig"))
    module = context.compile(folder / "é.cu", defines={"EXTRA": 20}, instances=["put<3>"])
    assert module.kernel_names == ("put<3>",)
    assert module.kernel().parameters == ("int*",)
    out = np.zeros(1, np.int32)
    module.kernel("put<3>")(out, **ONE)
    assert out[0] == 123


def test_bad_source(context, tmp_path):
    with pytest.raises(texelink.Error, match=r"mine\.cu\(2\).*nothing") as raised:
        context.compile("\n__global__ void k() { nothing(); }", name="mine.cu")
    assert raised.value.code == "kernel_source"
    with pytest.raises(texelink.Error, match=r"absent\.cu") as raised:
        context.compile(tmp_path / "absent.cu")
    assert raised.value.code == "file"
    with pytest.raises(ValueError, match="Path"):
        context.compile("kernels/blur.cu")


def test_a_fault_names_its_line_and_the_context_goes_on(cpu):
    fill = cpu.compile("__global__ void fill(float* out) {\n\n    out[threadIdx.x] = 1;\n}", name="fill.cu").kernel()
    whole = np.zeros(8, np.float32)
    with pytest.raises(texelink.Error, match=r"(?s)fill\.cu:3") as raised:
        fill(whole[:4], grid=1, block=5)
    assert raised.value.code == "kernel_fault"
    assert "argument 1" in str(raised.value)
    assert not whole[4:].any()
    fill(whole, grid=1, block=8)
    assert whole.all()


def test_a_pixel_is_explained(context, kernel):
    photo, result = context.image(PICTURE, name="photo"), context.image(size=(20, 18), format="r32_float")
    shift = kernel(SOURCE, "shift")
    told = shift.explain(photo.texture(), result.surface(), 0.25, pixel=(17, 2))
    assert (told.block, told.thread) == ((1, 0, 0), (1, 2, 0))
    sample, store = told.accesses
    assert (sample.kind, store.kind) == ("sample", "store")
    assert {tap.texel[:2]: tap.weight for tap in sample.taps if tap.weight} == {(17, 2): 0.75, (18, 2): 0.25}
    assert told.value[0] == pytest.approx(0.75 * PICTURE[2, 17] + 0.25 * PICTURE[2, 18])
    assert "photo" in str(told)
    assert "kernel.cu:" in sample.source
    assert shift.explain(photo.texture(), result.surface(), 0, pixel=(17, 2), grid=(1, 1)) is None
    with pytest.raises(ValueError, match="outside"):
        shift.explain(photo.texture(), result.surface(), 0, pixel=(20, 0))


def test_a_pixel_that_came_from_a_tensor_is_explained(context, kernel):
    source = "__global__ void put(const float* in, cudaSurfaceObject_t out) { surf2Dwrite(in[1], out, 0, 0); }"
    told = kernel(source).explain(floats(1, 7), context.image(PICTURE).surface(), pixel=(0, 0), **ONE)
    assert (told.accesses[0].kind, told.accesses[0].value, told.value[0]) == ("read", (7,), 7)
