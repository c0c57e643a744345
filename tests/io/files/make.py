"""Makes the files in this folder with other people's codecs. The tests need only its results.

    pip install numpy OpenEXR pillow pypng zstandard; python make.py    # and ImageMagick's convert on PATH

Most hold pattern(), which tests/io/fixtures.hpp repeats. NAME.bin is what Pillow decodes from the lossy file NAME.
"""

import struct
import subprocess
import zlib

import numpy as np
import OpenEXR
import png
import zstandard
from PIL import Image, ImageOps


def pattern(channels, bits=8, width=9, height=5):
    y, x, c = np.ogrid[:height, :width, :channels]
    return (7 * x + 13 * y + 29 * c + 3) * 251 % 2**bits


def save(name, data):
    with open(name, "wb") as file:
        file.write(data)


def make_png(name, channels, bits, **options):
    with open(f"{name}{bits}.png", "wb") as file:
        writer = png.Writer(9, 5, bitdepth=bits, interlace=bits in (2, 16), **options)
        writer.write(file, pattern(channels, bits).reshape(5, -1).tolist())


for bits in 1, 2, 4, 8, 16:
    make_png("grey", 1, bits, greyscale=True)
for bits in 1, 2, 4, 8:
    make_png("palette", 1, bits, palette=[(i, 255 - i, 7, i // 2) for i in range(2**bits)])
for bits in 8, 16:
    make_png("grey-alpha", 2, bits, greyscale=True, alpha=True)
    make_png("rgb", 3, bits, greyscale=False)
    make_png("rgba", 4, bits, greyscale=False, alpha=True)
make_png("keyed-grey", 1, 4, greyscale=True, transparent=int(pattern(1, 4)[0, 0, 0]))
make_png("keyed-rgb", 3, 8, greyscale=False, transparent=pattern(3)[0, 0].tolist())


def keep_decoded(name):
    image = ImageOps.exif_transpose(Image.open(name))
    save(name + ".bin", (image if image.mode == "L" else image.convert("RGBA")).tobytes())


colour = Image.fromarray(pattern(3).astype("u1"))
turned = Image.Exif()
turned[0x112] = 6
for name, image, options in (
    ("baseline", colour, {"optimize": True}),
    ("progressive", colour, {"progressive": True}),
    ("grey", colour.convert("L"), {"optimize": True}),
    ("cmyk", Image.frombytes("CMYK", (9, 5), pattern(4).astype("u1").tobytes()), {"optimize": True}),
    ("turned", colour, {"optimize": True, "exif": turned}),
):
    image.save(name + ".jpg", **options)
    keep_decoded(name + ".jpg")

for source, target, *options in (
    ("grey1.png", "binary.pbm"),
    ("grey1.png", "text.pbm", "-compress", "none"),
    ("grey16.png", "binary.pgm"),
    ("grey4.png", "text.pgm", "-compress", "none"),
    ("rgb8.png", "binary.ppm"),
    ("rgb16.png", "text.ppm", "-compress", "none"),
    ("rgba8.png", "rgba.pam"),
    ("grey-alpha8.png", "grey-alpha.pam"),
    ("rgb8.png", "big.pfm", "-endian", "MSB"),
    ("grey8.png", "little.pfm", "-endian", "LSB"),
    ("rgb8.png", "runs.hdr", "-set", "colorspace", "RGB"),
):
    subprocess.run(["convert", source, *options, target], check=True)
Image.fromarray(pattern(4).astype("u1")).save("rgba.dds")
Image.fromarray(pattern(2).astype("u1")).save("grey-alpha.dds")
Image.fromarray(pattern(1)[..., 0].astype("u1")).save("grey.dds")
colour.save("rgb.dds")

np.save("uint8.npy", pattern(3).astype("u1"))
np.save("uint16-big-fortran.npy", np.asfortranarray(pattern(4, 16).astype(">u2")))
np.save("bool.npy", pattern(1, 1)[..., 0].astype(bool))
np.save("float16.npy", pattern(2).astype("f2"))
np.save("int64.npy", pattern(1)[..., 0].astype("i8"))
with open("float64-version2.npy", "wb") as file:
    np.lib.format.write_array(file, pattern(1).astype("f8"), version=(2, 0))
np.save("layers-fortran.npy", np.asfortranarray(pattern(2, 8, 9, 6).astype("i2").reshape(3, 2, 9, 2)))


def exr_part(names, kinds="eeee", header=(), name=""):
    planes = pattern(len(names))
    channels = {n: np.ascontiguousarray(planes[..., c], kinds[c % len(kinds)]) for c, n in enumerate(names)}
    return OpenEXR.Part(
        {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage, **dict(header)}, channels, name
    )


def make_exr(name, *arguments, **options):
    OpenEXR.File([exr_part(*arguments, **options)]).write(name + ".exr")


for method in ["NO", "RLE", "ZIPS", "PIZ", "PXR24", "B44"]:
    make_exr(
        method.lower(), "Y", "f" if method == "B44" else "e", {"compression": getattr(OpenEXR, method + "_COMPRESSION")}
    )
tiles = OpenEXR.TileDescription()
tiles.xSize, tiles.ySize = 4, 3
window = (np.array([-3, 10], "i4"), np.array([5, 14], "i4"))
make_exr("tiled-window", "RGB", header={"type": OpenEXR.tiledimage, "tiles": tiles, "dataWindow": window})
make_exr("grey-alpha", "YA")
make_exr("mixed", "RGBAZ", "efIef")
make_exr("xyz", ["N.X", "N.Y", "N.Z"], "f")
make_exr("uv", "uv", "I")
make_exr("passes", [f"View.{layer}.{c}" for layer in ("Combined", "AO") for c in "RGB"])
OpenEXR.File([exr_part("Z", name="first"), exr_part("RGB", name="second")]).write("parts.exr")

random = np.random.default_rng(1)
for name, dxgi, size in (
    ("bc1", 71, 8),
    ("bc2", 74, 16),
    ("bc3", 77, 16),
    ("bc4", 80, 8),
    ("bc5", 83, 16),
    ("bc7", 98, 16),
):
    blocks = random.integers(0, 256, (12, size), "u1")
    if name == "bc7":
        blocks[:, 0] = [(int(first) | 1) << mode % 8 & 255 for mode, first in enumerate(blocks[:, 0])]
    header = struct.pack(
        "<4s7I44x2I4s20xI16x5I", b"DDS ", 124, 0x1007, 10, 15, 0, 0, 1, 32, 4, b"DX10", 0x1000, dxgi, 3, 0, 1, 0
    )
    save(name + ".dds", header + blocks.tobytes())
    keep_decoded(name + ".dds")

# Levels for KTX2 files, long enough to arrive in several pieces.
level = pattern(1, 2, 512, 300).astype("u1").tobytes()
save("level.zst", zstandard.compress(level))
save("level.zlib", zlib.compress(level))
