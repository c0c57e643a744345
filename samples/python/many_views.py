"""Renders 64 views of a tea set, and teaches a small network to find its pieces in them.

The renderer's ids give the labels. The network sees colour and depth, and is then tried on 64 other views.
"""

import argparse
import re
from pathlib import Path

import torch

import texelink

ASSETS = Path(__file__).resolve().parents[2] / "assets"


def random_cameras(scene: texelink.Scene, count: int) -> object:
    """World-to-camera matrices that look down on the scene, from all round it."""
    low, high = torch.from_numpy(scene.bounds())
    centre = (low + high) / 2
    yaw = 2 * torch.pi * torch.rand(count)
    pitch = 0.4 + 0.7 * torch.rand(count)
    ways = torch.stack([pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos()], dim=-1)
    return texelink.look_at(centre + (high - low).norm() * ways, target=centre)


def observe(scene: texelink.Scene, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Colour and depth as (64, 4, H, W), and the ids as (64, H, W), on the context's device."""
    views = scene.render(
        random_cameras(scene, 64),
        fov=45,
        size=(size, size),
        outputs=["color", "depth", "ids"],
        layout="chw",
        dtype="float32",
    )
    seen = torch.cat([torch.from_dlpack(views.color), torch.from_dlpack(views.depth)[:, None]], dim=1)
    return seen, torch.from_dlpack(views.ids).long()


def segmenter(classes: int, width: int = 24) -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for inputs, reach in [(4, 1), (width, 2), (width, 4), (width, 8)]:
        convolution = torch.nn.Conv2d(inputs, width, 3, padding=reach, dilation=reach)
        layers += [convolution, torch.nn.BatchNorm2d(width, momentum=0.5), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers, torch.nn.Conv2d(width, classes, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", type=Path, default=ASSETS / "tea_set" / "tea_set_01_1k.gltf")
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--size", type=int, default=64, help="the side of a view, in pixels")
    options = parser.parse_args()

    torch.manual_seed(0)
    context = texelink.Context()
    scene = context.load_scene(options.scene)

    # An id is 1 + the index of a node, and 0 is the backdrop. Nodes whose names differ only in numbers are one kind.
    kinds = ["backdrop", *(re.sub(r"_\d+", "", name) for name in scene.node_names)]
    label_of_id = torch.tensor([kinds.index(kind) for kind in kinds], device=context.device)

    seen, ids = observe(scene, options.size)
    labels = label_of_id[ids]
    model = segmenter(len(kinds)).to(context.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
    for _ in range(options.steps):
        batch = torch.randint(len(seen), (8,))
        loss = torch.nn.functional.cross_entropy(model(seen[batch]), labels[batch])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()

    seen, ids = observe(scene, options.size)
    labels = label_of_id[ids]
    with torch.no_grad():
        found = model.eval()(seen).argmax(dim=1)
    right = (found == labels).float()
    print(f"{len(seen)} new views: {right.mean():.1%} of all pixels are right,", end=" ")
    print(f"and {right[labels > 0].mean():.1%} of those on a piece")

    texelink.show(seen[:, :3], "colour")
    texelink.show(labels, "labels")
    texelink.show(found, "found")


if __name__ == "__main__":
    main()
