"""Measure the Python package against other ways to do the same jobs. It needs PyTorch, and no network.

Each job alternates with its baseline, and their outputs are compared. The status is 1 only if outputs disagree.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn.functional import grid_sample, normalize

import texelink
from race import Result, SkippedError, Track, disagreement
from sapien_cameras import SapienCameras

HERE = Path(__file__).resolve().parent
ASSETS = HERE.parents[1] / "assets"

WARP = """
__global__ void warp(cudaTextureObject_t source, const float2* grid, float* planes, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const int at = y * width + x, plane = width * height;
    const float2 from = grid[at];
    const float4 color = tex2D<float4>(source, 0.5f * from.x + 0.5f, 0.5f * from.y + 0.5f);
    planes[at] = color.x;
    planes[at + plane] = color.y;
    planes[at + 2 * plane] = color.z;
    planes[at + 3 * plane] = color.w;
}
"""


def noise(track: Track, rows: int) -> torch.Tensor:
    """(H, W, 4) bytes on the context's device."""
    width, height = track.frame(rows)
    return torch.randint(256, (height, width, 4), dtype=torch.uint8).to(track.context.device)


def upload(track: Track) -> Result:
    """A 4K RGBA8 CUDA tensor into a Vulkan image, against .cpu() and an upload"""
    if not track.on_gpu:
        raise SkippedError("it needs a GPU")
    tensor = noise(track, 2160)
    direct, through_host = (track.context.image(size=track.frame(2160)) for _ in range(2))
    result = track.compare(lambda: direct.write(tensor), lambda: through_host.write(tensor.cpu()), goal=20)
    for image in direct, through_host:
        result.disagreement += disagreement("The image", torch.from_numpy(image.numpy()), tensor, 0)
    return result


def normalized(track: Track) -> Result:
    """A 1080p RGBA8 image to a normalized CHW half tensor, against PyTorch from an HWC tensor"""
    mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    pixels = noise(track, 1080)
    image = track.context.image(pixels)
    rgb = pixels[..., :3].contiguous()
    shift, spread = (255 * torch.tensor(values, device=rgb.device).view(3, 1, 1) for values in (mean, std))

    def ours() -> torch.Tensor:
        return torch.from_dlpack(image.tensor("chw", dtype="float16", mean=mean, std=std))

    def theirs() -> torch.Tensor:
        planes = rgb.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format)
        return planes.sub_(shift).div_(spread).half()

    result = track.compare(ours, theirs, goal=2)
    # One step of a half between 2 and 4.
    result.disagreement = disagreement("The tensor", ours(), theirs(), 2**-9)
    return result


def warp(track: Track, strips: int = 1) -> Result:
    """A bilinear warp of 1080p RGBA floats through a texture, against grid_sample on the same grid"""
    width, height = track.frame(1080)
    planes = (noise(track, 1080).permute(2, 0, 1) / 255).contiguous()
    turn = 0.9 * torch.tensor([[[math.cos(0.3), -math.sin(0.3), 0], [math.sin(0.3), math.cos(0.3), 0]]])
    grid = torch.nn.functional.affine_grid(turn, [1, 4, height, width], align_corners=False).to(planes.device)
    texture = track.context.image(planes, layout="chw").texture(address="clamp")
    kernel = track.context.compile(WARP).kernel()
    blocks = (math.ceil(width / 16), math.ceil(height / 16))

    def ours() -> torch.Tensor:
        warped = torch.empty_like(planes)
        kernel(texture, grid, warped, width, height, grid=blocks, block=(16, 16))
        return warped

    def theirs() -> torch.Tensor:
        batch = planes.expand(strips, -1, -1, -1)
        return grid_sample(batch, grid.view(strips, -1, width, 2), padding_mode="border", align_corners=False)

    result = track.compare(ours, theirs, goal=2 if strips == 1 else None)
    # The texture unit's weights have eight bits, on each of two axes.
    result.disagreement = disagreement("The warp", ours(), torch.cat(list(theirs()), dim=1), 2 / 256)
    return result


def warp_in_strips(track: Track) -> Result:
    """The same, with grid_sample given a batch of strips, since on a CPU it has one thread for each picture"""
    if track.on_gpu:
        raise SkippedError("it is for the CPU")
    height = track.frame(1080)[1]
    return warp(track, next(count for count in range(torch.get_num_threads(), height + 1) if height % count == 0))


def launch(track: Track) -> Result:
    """A launch with a texture, a surface and a number, against the same from C++"""
    built = HERE.parents[1] / "build" / "conda" / "bin"
    program = shutil.which("texelink-launches") or shutil.which("texelink-launches", path=built)
    if program is None:
        raise SkippedError("texelink-launches is not on PATH; it is built with the texelink program")
    calls = 2000
    kernel = track.context.compile(HERE / "count.cu").kernel()
    start, total = (track.context.image(size=(1, 1), format="r32_float") for _ in range(2))
    texture, surface = start.texture(), total.surface()
    totals = []

    with subprocess.Popen([program, track.executor], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cpp:

        def in_cpp() -> float:
            assert cpp.stdin is not None and cpp.stdout is not None
            print(calls, file=cpp.stdin, flush=True)
            seconds, so_far = map(float, cpp.stdout.readline().split())
            totals.append(so_far)
            return seconds

        ours, theirs = track.race(track.timed(lambda: kernel(texture, surface, 1.0, grid=1, block=1), calls), in_cpp)

    more = (ours.median - theirs.median) * 1e6
    lines = [f"Python    {ours}", f"C++       {theirs}", f"more      {more:.2f} us, goal 10 at most"]
    counted = torch.tensor([total.numpy().item(), totals[-1]])
    return Result(lines, more <= 10, disagreement("The count", counted, torch.full([2], calls * len(totals)), 0))


def spiral(count: int, distance: float) -> torch.Tensor:
    """World-to-camera matrices that look at the origin, from low to high."""
    index = torch.arange(count)
    yaw, pitch = 2.4 * index, 0.2 + (index + 0.5) / count
    back = torch.stack([pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos()], dim=1)
    right = normalize(torch.linalg.cross(torch.tensor([[0.0, 1, 0]]), back))
    matrices = torch.eye(4).repeat(count, 1, 1)
    matrices[:, :3, :3] = torch.stack([right, torch.linalg.cross(back, right), back], dim=1)
    matrices[:, 2, 3] = -distance
    return matrices


def cameras(track: Track) -> Result:
    """64 cameras of 128x128 on the tea set, with colour, depth and ids in tensors, against SAPIEN"""
    file = ASSETS / "tea_set" / "tea_set_01_1k.gltf"
    count, side, fov = max(64 // track.shrink**2, 1), 128, 45
    poses = spiral(count, 0.9).to(track.context.device)
    sapien = SapienCameras(file, poses, fov, side, track.on_gpu)
    if sapien.device_name != track.context.info.vulkan_device:
        raise SkippedError(f"SAPIEN chose another device, {sapien.device_name}")
    scene = track.context.load_scene(file)

    def ours() -> list[torch.Tensor]:
        views = scene.render(poses, fov=fov, size=(side, side), outputs=["color", "depth", "ids"])
        return [torch.from_dlpack(output) for output in (views.color, views.depth, views.ids)]

    result = track.compare(ours, sapien.draw, goal=2)
    _, depth, ids = ours()
    _, place = sapien.draw()
    # The two light a scene differently, so colours are not compared. SAPIEN cuts its depths to whole millimetres, and
    # the rounding of the matrices moves a few edges across a pixel's centre.
    result.disagreement = disagreement("Depth", depth, place[..., 2] / -1000, 0.002, share=0.002)
    result.disagreement += disagreement("An id", ids, place[..., 3], 0, share=0.002)
    return result


def round_trips(track: Track) -> Result:
    """100,000 round trips of a tensor through a new image, and the memory in use after each tenth"""
    context = track.context
    first = torch.rand(16, 16, 4, device=context.device)
    tensor = first
    used = []
    for _ in range(10):
        for _ in range(10_000 // track.shrink**2):
            tensor = torch.from_dlpack(context.image(tensor).tensor())
        context.wait()
        host = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        free, whole = torch.cuda.mem_get_info(context.device) if track.on_gpu else (0, 0)
        used.append((host + whole - free) / 2**20)

    growth = used[-1] - used[0]
    lines = ["MiB       " + " ".join(f"{size:.1f}" for size in used), f"growth    {growth:.1f} MiB, goal 2 at most"]
    return Result(lines, growth <= 2, disagreement("The tensor", tensor, first, 0))


ROWS: dict[str, Callable[[Track], Result]] = {
    "upload": upload,
    "normalize": normalized,
    "warp": warp,
    "warp-in-strips": warp_in_strips,
    "launch": launch,
    "cameras": cameras,
    "round-trips": round_trips,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"some of {', '.join(ROWS)}; by default all")
    parser.add_argument("--executor", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--shrink", type=int, choices=[1, 2, 4], default=1, help="smaller jobs, for a trial run")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)!r}; there are {', '.join(ROWS)}")
    if options.rounds < 2:
        parser.error("--rounds is 2 or more")

    torch.manual_seed(1)
    context = texelink.Context(options.executor)
    track = Track(context, context.executor, options.rounds, options.shrink)
    print(f"{context}, with PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    agreed = True
    for name in options.rows or ROWS:
        print(f"\n{name}: {ROWS[name].__doc__}", flush=True)
        try:
            result = ROWS[name](track)
        except SkippedError as reason:
            print(f"  skipped, since {reason}")
            continue
        verdict = {None: "", True: ": met", False: ": NOT MET"}[result.met if options.shrink == 1 else None]
        print("  " + "\n  ".join(result.lines) + verdict)
        print(f"  outputs   {'DISAGREE. ' + result.disagreement if result.disagreement else 'agree'}", flush=True)
        agreed = agreed and not result.disagreement
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
