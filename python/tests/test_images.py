"""Images, and their way to and from tensors. NumPy and PyTorch give the expected values."""

import gc

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.nn.functional import avg_pool2d, interpolate

import texelink

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def noise(*shape, dtype=np.uint8):
    values = np.random.default_rng(7).random(shape)
    if np.issubdtype(dtype, np.integer):
        values *= min(np.iinfo(dtype).max, 2**31 - 1)
    return values.astype(dtype)


def to_torch(tensor):
    return torch.from_dlpack(tensor).cpu()


@pytest.mark.parametrize(
    ("shape", "dtype", "format"),
    [
        ((5, 7), np.uint8, "r8_unorm"),
        ((5, 7, 1), np.float32, "r32_float"),
        ((5, 7, 2), np.uint16, "rg16_unorm"),
        ((5, 7, 4), np.float16, "rgba16_float"),
        ((5, 7), np.int32, "r32_sint"),
        ((3, 5, 7, 4), np.uint8, "rgba8_unorm"),
    ],
)
def test_a_tensor_comes_back_as_it_went_in(context, shape, dtype, format):
    values = noise(*shape, dtype=dtype)
    image = context.image(values)
    assert (image.format, image.size) == (format, (7, 5))
    assert_array_equal(image.numpy(), values, strict=True)


def test_three_channels_gain_an_opaque_alpha(context):
    values = noise(4, 6, 3)
    assert_array_equal(context.image(values).numpy(), np.dstack([values, np.full((4, 6), 255)]))


def test_an_image_of_a_size_is_zeros(context):
    image = context.image(size=(6, 4), format="rg32_float", name="flow")
    assert (image.width, image.height, image.name, image.levels) == (6, 4, "flow", 1)
    assert_array_equal(image.numpy(), np.zeros((4, 6, 2), np.float32), strict=True)
    assert "rg32_float" in texelink.formats()


def test_a_normalized_chw_half_tensor(context):
    values = torch.from_numpy(noise(9, 13, 3))
    got = to_torch(context.image(values).tensor(layout="chw", dtype=torch.half, mean=MEAN, std=torch.tensor(STD)))
    wanted = ((values / 255 - torch.tensor(MEAN)) / torch.tensor(STD)).permute(2, 0, 1)
    torch.testing.assert_close(got, wanted.half())


def test_a_mean_makes_floats_and_writing_undoes_it(context):
    values = noise(4, 5, 3)
    tensor = context.image(values).tensor("chw", mean=MEAN, std=STD)
    assert (tensor.shape, tensor.dtype, tensor.device) == ((3, 4, 5), "float32", context.device)
    again = context.image(tensor, layout="chw", format="rgba8_unorm", mean=MEAN, std=STD)
    assert_array_equal(again.numpy(channels=3), values)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2, torch.float64])
def test_types_of_pytorch(context, dtype):
    values = torch.from_numpy(noise(4, 5, 4, dtype=np.float32))
    got = to_torch(context.image(values).tensor(dtype=dtype))
    assert got.dtype == dtype
    assert torch.equal(got.float(), values.to(dtype).float())
    assert torch.equal(to_torch(context.image(got).tensor(dtype="float32")), got.float())


def test_channels_and_size(context):
    values = noise(8, 12, 4, dtype=np.float32)
    image = context.image(values)
    assert_array_equal(image.numpy(channels="bgr"), values[..., 2::-1])
    wanted = interpolate(torch.from_numpy(values).permute(2, 0, 1)[None], (16, 6), mode="bilinear")[0]
    assert_allclose(image.numpy("chw", size=(6, 16)), wanted, atol=1 / 128)
    assert_allclose(context.image(values, size=(6, 16)).numpy("chw"), wanted, atol=1 / 128)


def test_mips_are_made_from_a_tensor(context):
    values = noise(4, 8, 8, dtype=np.float32)
    image = context.image(values, layout="chw", levels="all")
    assert image.levels == 4
    assert_allclose(image.numpy("chw", level=2), avg_pool2d(torch.from_numpy(values), 4), atol=1e-6)


@pytest.mark.parametrize(("shape", "layers"), [("2d_array", 6), ("cube", 1), ("3d", 1)])
def test_a_batch_is_layers_faces_or_slices(context, shape, layers):
    values = noise(6, 4, 4, 4)
    image = context.image(values, shape=shape)
    assert (image.shape, image.layers) == (shape, layers)
    assert_array_equal(image.numpy(), values)
    image.write(values[0], layer=5)
    assert_array_equal(image.numpy(layer=4), values[[4, 0]])


@pytest.mark.parametrize(
    "make",
    [
        lambda values: values[::-1, ::2, ::-1],
        np.asfortranarray,
        lambda values: np.broadcast_to(values[:1], values.shape),
        lambda values: values.astype(">f4"),
        lambda values: values.astype(np.float64),
        lambda values: values > 0.5,
        lambda values: np.frombuffer(b"?" + values.tobytes(), np.float32, offset=1).reshape(values.shape),
        lambda values: np.rec.fromarrays([values, values > 0], names="x,y").x,
    ],
    ids=["reversed", "fortran", "broadcast", "byte-swapped", "float64", "bool", "unaligned", "field"],
)
def test_odd_arrays(context, make):
    values = make(noise(6, 8, 4, dtype=np.float32))
    assert_array_equal(context.image(values).numpy(dtype="float32"), values.astype(np.float32))


def test_odd_tensors_of_pytorch(context):
    weights = torch.nn.Parameter(torch.rand(3, 4))
    assert_array_equal(context.image(weights * 2).numpy(), weights.detach() * 2)
    negated = torch.rand(3, 4, dtype=torch.cfloat).conj().imag
    assert_array_equal(context.image(negated).numpy(), negated.resolve_neg())
    with pytest.raises(TypeError, match="sparse"):
        context.image(torch.eye(3).to_sparse())
    with pytest.raises(ValueError, match="meta"):
        context.image(torch.empty(3, 3, device="meta"))


def test_out_is_filled_in_place(context):
    values = noise(4, 5, 3)
    image = context.image(values)
    batch = torch.zeros(2, 3, 4, 5)
    part = batch[1]
    assert image.tensor("chw", out=part) is part
    assert_allclose(batch[1], values.transpose(2, 0, 1) / 255, atol=1e-7)
    assert not batch[0].any()

    wide = np.zeros((4, 10, 3), np.uint8)
    image.tensor(out=wide[:, ::2])
    assert_array_equal(wide[:, ::2], values)
    assert not wide[:, 1::2].any()

    own = image.tensor()
    view = torch.from_dlpack(own)
    image.write(255 - values)
    image.tensor(out=own)
    assert_array_equal(view.cpu()[..., :3], 255 - values)


def test_a_tensor_owns_its_memory():
    context = texelink.Context()
    values = noise(32, 32, 4)
    image = context.image(values)
    held = torch.from_dlpack(image.tensor())
    unread = image.tensor()
    copy = image.numpy()
    image.write(np.zeros_like(values))
    for _ in range(8):
        image.tensor()
    del image, context
    gc.collect()
    for kept in (held.cpu(), unread.numpy(), copy):
        assert_array_equal(kept, values)


def test_the_source_is_not_kept(context):
    values = noise(4, 4)
    before = values.copy()
    image = context.image(values)
    values[:] = 0
    values.resize(100)  # NumPy refuses this while anything refers to the array.
    assert_array_equal(image.numpy(), before)


FLOATS = np.zeros((4, 4, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda context: context.image(), TypeError, "size="),
        (lambda context: torch.from_dlpack(context.image(FLOATS)), TypeError, r"its tensor\(\)"),
        (lambda context: np.asarray(context.buffer(FLOATS)), TypeError, r"its numpy\(\)"),
        (lambda context: context.image([[1, 2]]), TypeError, "list"),
        (lambda context: context.image(np.zeros((0, 4), np.uint8)), ValueError, "0"),
        (lambda context: context.image(np.zeros(4, np.uint8)), ValueError, r"\(H, W\)"),
        (lambda context: context.image(np.zeros((3, 8, 8), np.uint8)), ValueError, "channels"),
        (lambda context: context.image(np.zeros((4, 4), np.complex64)), TypeError, "complex"),
        (lambda context: context.image(np.full((4, 4), "a")), TypeError, "str"),
        (lambda context: context.image(FLOATS, layout="whc"), ValueError, "chw"),
        (lambda context: context.image(FLOATS, shape="cube"), ValueError, "needs 6"),
        (lambda context: context.image(size=(0, 4)), ValueError, "size"),
        (lambda context: context.image(size=(4.5, 4)), TypeError, "size"),
        (lambda context: context.image(size=(10**6, 10**6)), ValueError, "1000000"),
        (lambda context: context.image(size=(4, 4), format="rgb8"), ValueError, "rgb8"),
        (lambda context: context.image(FLOATS).texture(address="repeat"), ValueError, "wrap"),
        (lambda context: context.image(FLOATS).texture(adress="wrap"), TypeError, "adress"),
        (lambda context: context.image(FLOATS).surface(1), ValueError, "level"),
        (lambda context: context.image(FLOATS).tensor(maen=1), TypeError, "maen"),
        (lambda context: context.image(FLOATS).tensor(std=0), ValueError, "std"),
        (lambda context: context.image(FLOATS).tensor(mean=MEAN, channels=2), ValueError, "mean"),
        (lambda context: context.image(FLOATS).tensor(dtype="real"), TypeError, "dtype"),
        (lambda context: context.image(FLOATS).numpy(dtype="bfloat16"), TypeError, "NumPy has no bfloat16"),
        (lambda context: context.image(FLOATS).tensor(out=FLOATS, dtype="uint8"), ValueError, "out holds"),
        (lambda context: context.image(FLOATS).tensor(out=FLOATS, size=(2, 2)), ValueError, "out has"),
        (lambda context: context.image(FLOATS).tensor(out=np.broadcast_to(FLOATS, (4, 4, 4))), ValueError, "read-only"),
        (lambda context: context.image(FLOATS).tensor(out=torch.zeros(4).expand(4, 4, 4)), ValueError, "share memory"),
    ],
)
def test_bad_arguments(context, call, error, words):
    with pytest.raises(error, match=words):
        call(context)
