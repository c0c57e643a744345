"""Image files, against Pillow and NumPy."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import texelink

ASSETS = Path(__file__).resolve().parents[2] / "assets"
CODES = np.random.default_rng(1).integers(0, 256, (5, 7, 3), np.uint8)


@pytest.fixture
def pillow():
    return pytest.importorskip("PIL.Image")


def test_a_photograph_reads_as_pillow_reads_it(context, pillow):
    wanted = np.asarray(pillow.open(ASSETS / "coffee.png").convert("RGBA"))
    assert_array_equal(texelink.load_image(ASSETS / "coffee.png"), wanted)
    assert_array_equal(texelink.load_image(str(ASSETS / "coffee.png"), layout="chw"), wanted.transpose(2, 0, 1))
    image = context.load_image(ASSETS / "coffee.png", format="rgba8_srgb", levels="all")
    assert (image.format, image.levels) == ("rgba8_srgb", 10)
    assert_array_equal(image.numpy(), wanted)


def test_pillow_reads_what_is_saved(context, pillow, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9, size=2.png")
    floats = torch.from_numpy(CODES).permute(2, 0, 1).to(context.device) / 255
    for save in [
        lambda: texelink.save_image(path, CODES),
        lambda: texelink.save_image(path, floats.requires_grad_(), layout="chw", format="rgba8_unorm"),
        lambda: context.image(CODES).save(path),
    ]:
        save()
        assert_array_equal(pillow.open(path).convert("RGB"), CODES)
        path.unlink()


@pytest.mark.parametrize(
    ("name", "tensor", "layout"),
    [
        ("a.exr", torch.randn(4, 6, 4), "hwc"),
        ("a.exr", torch.randn(1, 4, 6).bfloat16(), "chw"),
        ("a.ktx2", torch.randint(-(2**31), 2**31 - 1, (3, 4, 6), dtype=torch.int32), "nhw"),
        ("a.npy", torch.randn(2, 4, 5, 6).half(), "chw"),
    ],
)
def test_values_come_back_exactly(tmp_path, name, tensor, layout):
    texelink.save_image(tmp_path / name, tensor, layout=layout)
    assert_array_equal(texelink.load_image(tmp_path / name, layout=layout), tensor.double().numpy())


def test_a_numpy_file_has_the_order_of_the_layout(context, tmp_path):
    planes = np.random.default_rng(2).random((2, 4, 5, 6), np.float32)
    texelink.save_image(tmp_path / "ours.npy", planes, layout="chw")
    assert_array_equal(np.load(tmp_path / "ours.npy"), planes)
    np.save(tmp_path / "theirs.npy", planes)
    assert_array_equal(context.load_image(tmp_path / "theirs.npy", layout="chw").numpy(), planes.transpose(0, 2, 3, 1))


def test_a_loss_is_refused_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(b"old")
    with pytest.raises(texelink.Error, match="allow_loss"):
        texelink.save_image(path, np.float32([[0.2, 1.5]]))
    assert path.read_bytes() == b"old"
    texelink.save_image(path, np.float32([[0.2, 1.5]]), allow_loss=True)
    assert texelink.load_image(path).ravel().tolist() == [13107, 65535]


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="layout='chw'"):
        texelink.save_image(tmp_path / "a.png", torch.zeros(3, 8, 8))
    with pytest.raises(TypeError, match="'fromat'"):
        texelink.load_image(ASSETS / "coffee.png", fromat="r8_unorm")
    with pytest.raises(texelink.Error, match=r"\.png"):
        texelink.save_image(tmp_path / "a.gif", CODES)
    (tmp_path / "cut.png").write_bytes((ASSETS / "coffee.png").read_bytes()[:5000])
    with pytest.raises(texelink.Error, match=r"cut\.png"):
        texelink.load_image(tmp_path / "cut.png")
