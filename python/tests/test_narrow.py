"""Narrow formats, against PyTorch's own conversions and the formats' definitions."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from texelink import narrow

TYPES = {"e4m3": torch.float8_e4m3fn, "e5m2": torch.float8_e5m2, "f16": torch.float16, "bf16": torch.bfloat16}
E2M1 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])


@pytest.mark.parametrize("name", TYPES)
def test_codes_and_values_are_pytorchs(name):
    generator = torch.Generator().manual_seed(1)
    values = (torch.randn(50, 40, generator=generator) * torch.logspace(-4, 2, 40)).clamp(-448, 448).T
    wanted = values.to(TYPES[name])
    codes = narrow.encode(values, name)
    assert_array_equal(codes, wanted.view(torch.uint8 if wanted.itemsize == 1 else torch.uint16))
    assert_array_equal(narrow.decode(codes, name), wanted.float())
    assert_array_equal(narrow.quantize(wanted, name), wanted.float())


def test_modes():
    assert_array_equal(narrow.decode(range(16), "e2m1"), [*E2M1, *-E2M1])
    assert narrow.quantize([2.9, -2.9, 100], "e2m1", rounding="rz", relu=True).tolist() == [2, 0, 6]
    assert narrow.quantize(1e9, "f16", satfinite=True) == 65504
    assert narrow.quantize([11], "e2m1", scale=3).tolist() == [12]
    random = narrow.quantize(np.full(4000, 2.25), "e2m1", rounding="rs", seed=3)
    assert set(random) == {2, 3}
    assert random.mean() == pytest.approx(2.25, abs=0.03)


def test_mx_blocks_share_a_power_of_two():
    values = np.random.default_rng(2).normal(size=(5, 32)).astype(np.float32) * 10.0 ** np.arange(-2, 3)[:, None]
    scales = 2 ** (np.floor(np.log2(abs(values).max(axis=1, keepdims=True))) - 2)
    nearest = E2M1[abs(abs(values / scales)[..., None] - E2M1).argmin(axis=-1)]
    assert_array_equal(narrow.quantize(values, "e2m1", block="mx"), np.sign(values) * nearest * scales)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="e4m3, e5m2"):
        narrow.encode([1], "fp8")
    with pytest.raises(ValueError, match="has no rm"):
        narrow.encode([1], "e4m3", rounding="rm")
    with pytest.raises(ValueError, match="0 to 15"):
        narrow.decode([16], "e2m1")
    with pytest.raises(TypeError, match="integers"):
        narrow.decode([0.5], "e2m1")
