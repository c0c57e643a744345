"""Comparing pictures with golden images."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from texelink import _native
from texelink._files import encoded_path, host_image
from texelink._image import Layout


def _file_name(name: str) -> str:
    """The name itself if every file system takes it, and otherwise one that stays apart from its neighbours."""
    plain = re.sub(r"[^\w.\[\]=+-]", "_", name)[:120]
    return plain if plain == name else f"{plain}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"


def _extension_for(picture: _native.HostImage) -> str:
    """That of the most common type of file that keeps the picture exactly."""
    if picture.is_flat and re.fullmatch(r"(r|rgba|bgra)(8|16)_(unorm|srgb)", picture.format):
        return ".png"
    return ".exr" if picture.is_flat and picture.format.endswith("_float") else ".ktx2"


class Screenshots:
    """Compares pictures with the golden images in a folder. pytest's fixture `texelink_screenshot` is one."""

    __module__ = "texelink"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        test: str,
        *,
        evidence: str | os.PathLike[str] = ".",
        update: bool = False,
    ) -> None:
        """`test` names the golden images, and `evidence` is the folder for what a failure leaves.

        With `update`, or with TEXELINK_UPDATE_SCREENSHOTS=1 in the environment, pictures become the golden images.
        """
        self._folder = Path(folder)
        self._test = test
        self._evidence = Path(evidence)
        self._update = update
        self._unnamed = 0

    def __call__(
        self,
        picture: object,
        name: str | os.PathLike[str] | None = None,
        *,
        layout: Layout = "hwc",
        across_rasterisers: bool = False,
        tolerance: float | None = None,
        outlier_share: float | None = None,
        outlier_reach: float | None = None,
        cluster_share: float | None = None,
        drift: float | None = None,
    ) -> None:
        """Raises AssertionError unless an Image or a tensor matches its golden image.

        `name` is a file in the folder, such as "blurred.png". By default it is the test's name, with a number from the
        second picture on, and an extension that suits the values.

        By default no channel may be off by more than one 8-bit code. `across_rasterisers` allows for a golden image
        that another Vulkan driver drew, and the other arguments each replace one allowance.
        """
        __tracebackhide__ = True
        image = host_image(picture, layout)
        if name is None:
            self._unnamed += 1
            number = f".{self._unnamed}" if self._unnamed > 1 else ""
            name = _file_name(self._test) + number + _extension_for(image)
        golden = self._folder / name
        allowances = (tolerance, outlier_share, outlier_reach, cluster_share, drift)
        objection = _native.check_screenshot(
            image,
            encoded_path(golden),
            encoded_path(self._evidence / golden.stem),
            self._update,
            across_rasterisers,
            allowances,
        )
        if objection is not None:
            raise AssertionError(objection)
